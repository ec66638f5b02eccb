// A schema as JSON Schema, draft 7.
// NOLINTBEGIN(misc-no-recursion): it goes only as deep as a schema does
#include <inttypes.h>

#include "compat/cutracer/schema.h"
#include "json/emit.h"

// Members and items are each written with a comma after them, and this takes the last one back.
static void close_with(Buffer *out, const char *closer) {
    out->length -= text_ends(buffer_view(out), ",");
    buffer_format(out, "%s,", closer);
}

static void add_rule(Buffer *out, const char *key, const Rule *rule);

static void add_types(Buffer *out, unsigned types) {
    bool are_several = types & (types - 1);
    buffer_format(out, "\"type\":%s", are_several ? "[" : "");
    for (unsigned type = 0; type < JSON_TYPES; type++)
        if (types >> type & 1) buffer_format(out, "\"%s\",", JSON_TYPE_NAMES[type]);
    if (are_several) close_with(out, "]");
}

static void add_properties(Buffer *out, const Rule *rule) {
    size_t list = 0;
    buffer_string(out, "\"required\":[");
    for (const Property *property = NULL; (property = rule_next_property(rule, &list, property));)
        if (property->is_required) buffer_format(out, "\"%s\",", property->key);
    close_with(out, "]");
    list = 0;
    buffer_string(out, "\"properties\":{");
    for (const Property *property = NULL; (property = rule_next_property(rule, &list, property));)
        add_rule(out, property->key, property->rule);
    close_with(out, "}");
}

static void add_keywords(Buffer *out, const Rule *rule) {
    if (rule->types) add_types(out, rule->types);
    if (rule->choices) {
        buffer_string(out, "\"enum\":[");
        for (Text choices = text_of(rule->choices), choice; text_split(&choices, '|', &choice);)
            buffer_format(out, "%.*s,", TEXT_ARGS(choice));
        close_with(out, "]");
    }
    if (rule->has_minimum) buffer_format(out, "\"minimum\":%" PRId64 ",", rule->minimum);
    if (rule->has_maximum) buffer_format(out, "\"maximum\":%" PRId64 ",", rule->maximum);
    if (rule->is_non_empty) buffer_string(out, "\"minLength\":1,");
    if (rule->pattern) {
        buffer_string(out, "\"pattern\":");
        emit_string(out, text_of(rule->pattern->expression));
        buffer_char(out, ',');
    }
    if (rule->properties[0]) add_properties(out, rule);
    if (rule->items) add_rule(out, rule->types & IS_LIST ? "items" : "additionalProperties", rule->items);
    if (rule->fewest_items) buffer_format(out, "\"minItems\":%zu,", rule->fewest_items);
    if (rule->has_most_items) buffer_format(out, "\"maxItems\":%zu,", rule->most_items);
    if (rule->is_closed) buffer_string(out, "\"additionalProperties\":false,");
    if (rule->consequence) {
        Property condition[] = {{rule->condition.key, rule->condition.rule, true}, {0}};
        add_rule(out, "if", &(Rule){.properties = {condition}});
        add_rule(out, "then", rule->consequence);
    }
}

static void add_rule(Buffer *out, const char *key, const Rule *rule) {
    buffer_format(out, "\"%s\":{", key);
    add_keywords(out, rule);
    close_with(out, "}");
}

void schema_print(const Schema *schema, Buffer *out) {
    Buffer compact = {0};
    buffer_format(&compact, "{\"$schema\":\"http://json-schema.org/draft-07/schema#\",\"title\":\"%s\",", schema->name);
    add_keywords(&compact, &schema->rule);
    close_with(&compact, "}");
    if (buffer_seal(&compact)) emit_indented(out, (Value){compact.data, (uint32_t)compact.length - 1, VALUE_OBJECT}, 0);
    buffer_char(out, '\n');
    out->failed |= compact.failed;
    buffer_free(&compact);
}
// NOLINTEND(misc-no-recursion)
