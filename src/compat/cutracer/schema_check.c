// NOLINTBEGIN(misc-no-recursion): it goes only as deep as a schema does
#include <inttypes.h>
#include <math.h>

#include "compat/cutracer/schema.h"
#include "json/python.h"

// Finishes the message that has been begun, and hands it over. Always false.
static bool PRINTF_LIKE(2) report(SchemaCheck *check, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vformat(&check->message, format, args);
    va_end(args);
    if (!check->has_stopped)
        check->has_stopped = !check->found(check->context, buffer_view(&check->path), buffer_view(&check->message));
    check->message.length = 0;
    return false;
}

// Begins a message with the value, if anyone wants one.
static bool name(SchemaCheck *check, Value value) {
    if (check->found) python_repr(&check->message, value);
    return check->found != NULL;
}

static bool goes_on(const SchemaCheck *check, bool is_fine) {
    return is_fine || (check->found && !check->has_stopped);
}

static unsigned type_of(Value value) {
    static const uint8_t TYPES[] = {
        [VALUE_NULL] = IS_NULL,       [VALUE_BOOLEAN] = IS_BOOLEAN, [VALUE_DIGITS] = IS_INTEGER,
        [VALUE_PLAIN] = IS_STRING,    [VALUE_ESCAPED] = IS_STRING,  [VALUE_LIST] = IS_LIST,
        [VALUE_DIGIT_LIST] = IS_LIST, [VALUE_OBJECT] = IS_OBJECT};
    double real;
    if (UNLIKELY(value.kind == VALUE_NUMBER))
        return value_to_real(value, &real) && real == floor(real) ? IS_INTEGER : 0;
    return TYPES[value.kind];
}

static NOINLINE bool fail_type(SchemaCheck *check, const Rule *rule, Value value) {
    if (!name(check, value)) return false;
    const char *before = " is not of type ";
    for (unsigned type = 0; type < JSON_TYPES; type++) {
        if (!(rule->types >> type & 1)) continue;
        buffer_format(&check->message, "%s'%s'", before, JSON_TYPE_NAMES[type]);
        before = ", ";
    }
    return report(check, "%s", "");
}

static bool check_choices(SchemaCheck *check, const Rule *rule, Value value) {
    Text text = value_text(value, &check->scratch), choices = text_of(rule->choices), choice;
    while (text_split(&choices, '|', &choice)) {
        bool is_quoted = choice.data[0] == '"';
        if (is_quoted == value_is_string(value) &&
            text_equal(text, (Text){choice.data + is_quoted, choice.length - 2UL * is_quoted}))
            return true;
    }
    if (!name(check, value)) return false;
    const char *before = " is not one of [";
    for (choices = text_of(rule->choices); text_split(&choices, '|', &choice); before = ", ") {
        ValueKind kind = choice.data[0] == '"' ? VALUE_PLAIN : is_digit(choice.data[0]) ? VALUE_DIGITS : VALUE_BOOLEAN;
        buffer_string(&check->message, before);
        python_repr(&check->message, (Value){choice.data, (uint32_t)choice.length, kind});
    }
    return report(check, "]");
}

static bool check_number(SchemaCheck *check, const Rule *rule, Value value) {
    if (value.kind == VALUE_DIGITS && rule->minimum <= 0 && !rule->has_maximum) return true;
    uint64_t small;
    double number = *value.data == '-' ? -INFINITY : INFINITY;
    if (value_to_uint(value, &small))
        number = (double)small;
    else
        value_to_real(value, &number);
    if (rule->has_minimum && number < (double)rule->minimum)
        return name(check, value) && report(check, " is less than the minimum of %" PRId64, rule->minimum);
    if (rule->has_maximum && number > (double)rule->maximum)
        return name(check, value) && report(check, " is greater than the maximum of %" PRId64, rule->maximum);
    return true;
}

static bool check_string(SchemaCheck *check, const Rule *rule, Value value) {
    if (rule->is_non_empty && !value_inside(value).length)
        return name(check, value) && report(check, " should be non-empty");
    if (!rule->pattern || rule->pattern->matches(value_text(value, &check->scratch))) return true;
    if (!name(check, value)) return false;
    buffer_string(&check->message, " does not match ");
    python_repr_text(&check->message, text_of(rule->pattern->expression));
    return report(check, "%s", "");
}

// Checks a part of the current value, under its index if `key` has no data.
static bool check_part(SchemaCheck *check, const Rule *rule, Value part, Text key, size_t index) {
    if (!check->found) return schema_check(check, rule, part);
    size_t length = check->path.length;
    if (length) buffer_char(&check->path, '.');
    if (key.data)
        buffer_text(&check->path, key);
    else
        buffer_uint(&check->path, index);
    bool is_fine = schema_check(check, rule, part);
    check->path.length = length;
    return is_fine;
}

static bool allows_count(const Rule *rule, size_t count) {
    return count >= rule->fewest_items && (!rule->has_most_items || count <= rule->most_items);
}

// The scanner has already seen that these are all digits, so their counts are all that is left to check.
static bool passes_by_shape(const SchemaCheck *check, const Rule *rule, Value list) {
    bool is_nested = list.data[1] == '[';
    const Rule *inner = rule->items;
    if (is_nested ? !(inner->types & IS_LIST) || !rule_allows_all_digits(inner->items) : !rule_allows_all_digits(inner))
        return false;
    ListShape shape = check->code->measure_list(list);
    return allows_count(rule, shape.count) &&
           (!is_nested || (allows_count(inner, shape.shortest) && allows_count(inner, shape.longest)));
}

static bool check_list(SchemaCheck *check, const Rule *rule, Value list) {
    if (list.kind == VALUE_DIGIT_LIST && passes_by_shape(check, rule, list)) return true;
    bool is_fine = true;
    size_t count = 0;
    Value item;
    for (Cursor items = cursor_of_list(list); goes_on(check, is_fine) && cursor_item(&items, &item); count++)
        is_fine &= check_part(check, rule->items, item, (Text){0}, count);
    if (allows_count(rule, count) || !goes_on(check, is_fine)) return is_fine;
    const char *words = count < rule->fewest_items ? (rule->fewest_items == 1 ? "should be non-empty" : "is too short")
                                                   : (rule->most_items ? "is too long" : "is expected to be empty");
    return name(check, list) && report(check, " %s", words);
}

enum { MOST_PROPERTIES = 48 };

typedef struct Members {
    const Property *properties[MOST_PROPERTIES];
    Value values[MOST_PROPERTIES];
    size_t count, others;
} Members;

static size_t find_property(SchemaCheck *check, const Members *members, Value key) {
    Text current = field_current_key(value_text(key, &check->scratch));
    size_t at = 0;
    while (at < members->count && !text_is(current, members->properties[at]->key) &&
           !value_is(key, members->properties[at]->key))
        at++;
    return at;
}

static void gather_members(SchemaCheck *check, const Rule *rule, Value object, Members *members) {
    size_t list = 0;
    members->count = members->others = 0;
    for (const Property *property = NULL;
         (property = rule_next_property(rule, &list, property)) && members->count < MOST_PROPERTIES;) {
        members->values[members->count] = (Value){0};
        members->properties[members->count++] = property;
    }
    Value key, value;
    for (Cursor cursor = cursor_of_object(object); cursor_member(&cursor, &key, &value);) {
        size_t at = find_property(check, members, key);
        if (at < members->count) members->values[at] = value;
        members->others += at == members->count;
    }
}

static int by_text(const void *left, const void *right) {
    return text_compare(value_inside(*(const Value *)left), value_inside(*(const Value *)right));
}

static bool fail_other_members(SchemaCheck *check, Value object, const Members *members) {
    if (!check->found) return false;
    ARRAY(Value) others = {0};
    Value key, value;
    for (Cursor cursor = cursor_of_object(object); cursor_member(&cursor, &key, &value);)
        if (find_property(check, members, key) == members->count) check->message.failed |= !ARRAY_ADD(others, key);
    ARRAY_SORT(others, by_text);
    for (size_t i = 0; i < others.count; i++) {
        buffer_string(&check->message, i ? ", " : "Additional properties are not allowed (");
        python_repr(&check->message, others.items[i]);
    }
    ARRAY_FREE(others);
    return report(check, " %s unexpected)", members->others == 1 ? "was" : "were");
}

static bool meets_condition(SchemaCheck *check, const Rule *rule, Value object) {
    Value member = rule->consequence ? value_member(object, rule->condition.key) : (Value){0};
    SchemaFaultFn *found = check->found;
    check->found = NULL;
    bool is_met = member.kind && schema_check(check, rule->condition.rule, member);
    check->found = found;
    return is_met;
}

static bool check_object(SchemaCheck *check, const Rule *rule, Value object) {
    Members members;
    gather_members(check, rule, object, &members);
    bool is_fine = true;
    for (size_t i = 0; i < members.count; i++)
        if (members.properties[i]->is_required && !members.values[i].kind)
            is_fine = check->found && report(check, "'%s' is a required property", members.properties[i]->key);
    for (size_t i = 0; i < members.count && goes_on(check, is_fine); i++)
        if (members.values[i].kind)
            is_fine &= check_part(check, members.properties[i]->rule, members.values[i],
                                  text_of(members.properties[i]->key), 0);
    Value key, value;
    for (Cursor cursor = cursor_of_object(object);
         rule->items && goes_on(check, is_fine) && cursor_member(&cursor, &key, &value);)
        if (find_property(check, &members, key) == members.count)
            is_fine &= check_part(check, rule->items, value, value_text(key, &check->scratch), 0);
    if (rule->is_closed && members.others) is_fine = fail_other_members(check, object, &members);
    if (meets_condition(check, rule, object)) is_fine &= check_object(check, rule->consequence, object);
    return is_fine;
}

bool schema_check(SchemaCheck *check, const Rule *rule, Value value) {
    if (!rule->types) return true;
    bool is_fine = LIKELY(rule->types & type_of(value)) || fail_type(check, rule, value);
    if (rule->choices) is_fine &= check_choices(check, rule, value);
    if (value_is_number(value)) return check_number(check, rule, value) && is_fine;
    if (!is_fine) return false;
    if (value_is_string(value)) return check_string(check, rule, value);
    if (value_is_list(value)) return check_list(check, rule, value);
    return value.kind != VALUE_OBJECT || check_object(check, rule, value);
}

bool schema_check_free(SchemaCheck *check) {
    bool ok = !check->path.failed && !check->message.failed && !check->scratch.failed;
    buffer_free(&check->path);
    buffer_free(&check->message);
    buffer_free(&check->scratch);
    return ok;
}
// NOLINTEND(misc-no-recursion)
