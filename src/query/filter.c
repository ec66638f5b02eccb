#include "query/filter.h"

#include "instr/sass.h"
#include "json/emit.h"

static const char *const SIGNS[OPERATORS] = {"!=", "<=", ">=", "=", "<", ">", "~"};

// An integer as Python writes one, in any of its four bases.
static bool parse_integer(Text text, Number *number) {
    bool is_negative = text_starts(text, "-");
    text = text_from(text, is_negative || text_starts(text, "+"));
    int prefix = text.length > 2 && text.data[0] == '0' ? text.data[1] | 0x20 : 0;
    unsigned base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
    uint64_t size;
    if (!text_to_uint(text_from(text, base == 10 ? 0 : 2), base, &size)) return false;
    *number = (Number){true, is_negative && size, size, is_negative ? -(double)size : (double)size};
    return true;
}

// Of strings, only those such as "0x1f" are numbers.
static bool number_of(Value value, Number *number) {
    *number = (Number){.is_integer = true};
    if (value.kind == VALUE_BOOLEAN) number->size = value_is_true(value);
    if (value.kind == VALUE_BOOLEAN || value_to_address(value, &number->size)) {
        number->real = (double)number->size;
        return true;
    }
    number->is_integer = false;
    if (!value_is_number(value)) return false;
    if (parse_integer(value_source(value), number)) return true;
    number->has_thousandths = value_to_nanoseconds(value, &number->thousandths);
    return value_to_real(value, &number->real);
}

static bool in_thousandths(Number *number) {
    if (!number->is_integer || number->size > TIME_LIMIT / 1000) return number->has_thousandths;
    number->thousandths = (int64_t)number->size * (number->is_negative ? -1000 : 1000);
    return true;
}

static int compare_numbers(Number a, Number b) {
    if (a.real == b.real && in_thousandths(&a) && in_thousandths(&b)) return COMPARE(a.thousandths, b.thousandths);
    if (!a.is_integer || !b.is_integer) return COMPARE(a.real, b.real);
    if (a.is_negative != b.is_negative) return a.is_negative ? -1 : 1;
    return a.is_negative ? COMPARE(b.size, a.size) : COMPARE(a.size, b.size);
}

static size_t count_members(Value object) {
    size_t count = 0;
    Value key, value;
    for (Cursor members = cursor_of_object(object); cursor_member(&members, &key, &value);)
        count++;
    return count;
}

// NOLINTBEGIN(misc-no-recursion): the scanner's limit on nesting bounds the depth
static bool are_equal(Value a, Value b, Buffer *scratch);

static bool has_member(Value object, Value key, Value value, Buffer *scratch) {
    Value other_key, other_value;
    for (Cursor members = cursor_of_object(object); cursor_member(&members, &other_key, &other_value);)
        if (are_equal(key, other_key, scratch)) return are_equal(value, other_value, scratch);
    return false;
}

static bool are_equal(Value a, Value b, Buffer *scratch) {
    if (text_equal(value_source(a), value_source(b))) return true;
    if (a.kind == VALUE_DIGIT_LIST && b.kind == VALUE_DIGIT_LIST) return false;
    Value key, x, y;
    if (value_is_list(a) && value_is_list(b)) {
        for (Cursor as = cursor_of_list(a), bs = cursor_of_list(b);;) {
            bool has_x = cursor_item(&as, &x), has_y = cursor_item(&bs, &y);
            if (!has_x || !has_y || !are_equal(x, y, scratch)) return !has_x && !has_y;
        }
    }
    if (a.kind == VALUE_OBJECT && b.kind == VALUE_OBJECT) {
        for (Cursor members = cursor_of_object(a); cursor_member(&members, &key, &x);)
            if (!has_member(b, key, x, scratch)) return false;
        return count_members(a) == count_members(b);
    }
    if (value_is_string(a) && value_is_string(b)) {
        scratch->length = 0;
        value_unescape(a, scratch);
        size_t length = scratch->length;
        value_unescape(b, scratch);
        return text_equal((Text){scratch->data, length}, text_from(buffer_view(scratch), length));
    }
    Number m, n;
    return value_is_number(a) && value_is_number(b) && number_of(a, &m) && number_of(b, &n) && !compare_numbers(m, n);
}
// NOLINTEND(misc-no-recursion)

static bool is_equal(const Filter *filter, Value value, Buffer *scratch) {
    Number number;
    if (filter->is_number && number_of(value, &number)) return !compare_numbers(number, filter->number);
    if (value.kind == VALUE_BOOLEAN) return text_is_any_case(filter->text, value_is_true(value) ? "true" : "false");
    if (value.kind == VALUE_NULL) return text_is(filter->text, "null") || text_is(filter->text, "None");
    if (!value_is_string(value)) return filter->structure.kind && are_equal(value, filter->structure, scratch);
    Text text = value_text(value, scratch);
    return text_equal(filter->is_sass ? sass_without_semicolon(text) : text, filter->text);
}

static bool matches(const Filter *filter, Value value, size_t thread, Buffer *scratch) {
    scratch->length = 0;
    if (value_is_string(value))
        value_unescape(value, scratch);
    else
        emit_compact(scratch, value);
    return !scratch->failed && pattern_matches(filter->pattern, buffer_view(scratch), thread);
}

bool filter_accepts(const Filter *filter, Value value, size_t thread, Buffer *scratch) {
    Operator sign = filter->sign;
    if (!value.kind) return sign == OP_NOT_EQUAL;
    if (sign == OP_EQUAL || sign == OP_NOT_EQUAL) return is_equal(filter, value, scratch) == (sign == OP_EQUAL);
    if (sign == OP_MATCHES) return matches(filter, value, thread, scratch);
    Number number;
    // Some profilers write their times in quotes.
    double real;
    if (filter->is_number && value.kind == VALUE_PLAIN && value.data[2] != 'x' && value_to_real(value, &real))
        value = (Value){value.data + 1, value.length - 2, VALUE_NUMBER};
    if (filter->is_number ? !number_of(value, &number) : !value_is_string(value)) return false;
    int order = filter->is_number ? compare_numbers(number, filter->number)
                                  : text_compare(value_text(value, scratch), filter->text);
    return order ? (order < 0) == (sign == OP_LESS || sign == OP_AT_MOST) : sign == OP_AT_MOST || sign == OP_AT_LEAST;
}

static bool add_condition(Filters *filters, Text condition, size_t threads, ws_error *error) {
    size_t at = 0;
    Operator sign = OPERATORS;
    for (; at < condition.length && sign == OPERATORS; at += sign == OPERATORS)
        for (sign = 0; sign < OPERATORS && !text_starts(text_from(condition, at), SIGNS[sign]);)
            sign++;
    if (sign == OPERATORS)
        return FAIL(error, WS_ERROR_ARGUMENT,
                    "Invalid filter expression: '%.*s'. Expected 'field=value', or one of != < > <= >= ~ in place of =",
                    TEXT_ARGS(condition));
    if (!at)
        return FAIL(error, WS_ERROR_ARGUMENT, "Invalid filter expression: '%.*s'. The field name is empty",
                    TEXT_ARGS(condition));
    size_t sign_length = text_starts(text_from(condition, at), "==") ? 2 : strlen(SIGNS[sign]);
    Filter filter = {.field = arena_copy(&filters->arena, text_trim((Text){condition.data, at})).data,
                     .sign = sign,
                     .text = arena_copy(&filters->arena, text_trim(text_from(condition, at + sign_length)))};
    if (!filter.field || !filter.text.data) return fail_memory(error);
    Value json = value_parse(filter.text);
    filter.is_sass = !strcmp(filter.field, "sass");
    filter.is_number =
        parse_integer(filter.text, &filter.number) || (value_is_number(json) && number_of(json, &filter.number));
    if (value_is_list(json) || json.kind == VALUE_OBJECT) filter.structure = json;
    if (!ARRAY_ADD(filters->all, filter)) return fail_memory(error);
    return sign != OP_MATCHES ||
           (filters->all.items[filters->all.count - 1].pattern = pattern_new(filter.text, threads, error));
}

bool filters_add(Filters *filters, const char *expression, size_t threads, ws_error *error) {
    size_t before = filters->all.count;
    for (Text rest = text_of(expression), condition; text_split(&rest, ';', &condition);)
        if (text_trim(condition).length && !add_condition(filters, text_trim(condition), threads, error)) return false;
    return filters->all.count > before || FAIL(error, WS_ERROR_ARGUMENT, "Filter expression cannot be empty");
}

bool filters_check(const Filters *filters, ws_error *error) {
    for (size_t i = 0; i < filters->all.count; i++)
        if (filters->all.items[i].pattern && !pattern_check(filters->all.items[i].pattern, error)) return false;
    return true;
}

void filters_free(Filters *filters) {
    for (size_t i = 0; i < filters->all.count; i++)
        pattern_free(filters->all.items[i].pattern);
    ARRAY_FREE(filters->all);
    arena_free(&filters->arena);
}
