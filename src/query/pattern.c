#include "query/pattern.h"

enum { MOST_COPIES = 500, DEEPEST_GROUP = 32 };

// People bring \d, \w and \s along from Python. POSIX has none of them.
static void spell_out_classes(Text pattern, Buffer *out) {
    bool in_brackets = false;
    for (size_t i = 0; i < pattern.length; i++) {
        Text rest = text_from(pattern, i);
        const char *set = text_starts(rest, "\\d")   ? "0-9"
                          : text_starts(rest, "\\w") ? "[:alnum:]_"
                          : text_starts(rest, "\\s") ? "[:space:]"
                                                     : NULL;
        if (set)
            buffer_format(out, "%s%s%s", in_brackets ? "" : "[", set, in_brackets ? "" : "]");
        else
            buffer_add(out, rest.data, rest.data[0] == '\\' ? MIN(rest.length, (size_t)2) : 1);
        if (rest.data[0] == '[' || rest.data[0] == ']') in_brackets = rest.data[0] == '[';
        i += rest.data[0] == '\\';
    }
}

// After "[".
static void skip_brackets(Text *rest) {
    text_skip(rest, "^");
    text_skip(rest, "]");
    while (rest->length && !text_skip(rest, "]")) {
        char closing[] = {rest->data[rest->length > 1], ']', '\0'};
        const char *end = text_starts(*rest, "[:") || text_starts(*rest, "[=") || text_starts(*rest, "[.")
                              ? text_find(text_from(*rest, 2), closing)
                              : NULL;
        *rest = end ? text_between(end + 2, text_end(*rest)) : text_from(*rest, 1);
    }
}

// After "{": the larger of its numbers.
static size_t take_bound(Text *rest) {
    uint64_t least = 0, most = 0;
    text_to_uint(text_take_digits(rest, 10), 10, &least);
    if (text_skip(rest, ",")) text_to_uint(text_take_digits(rest, 10), 10, &most);
    text_skip(rest, "}");
    return MIN(MAX(least, most), MOST_COPIES + 1U);
}

// regcomp makes a copy of whatever is repeated, for each time, and repeats of repeats multiply.
static bool is_affordable(Text rest) {
    size_t starts[DEEPEST_GROUP], depth = 0, size = 0, last = 0, copies = 0;
    while (rest.length && copies <= MOST_COPIES) {
        char c = rest.data[0];
        rest = text_from(rest, c == '\\' && rest.length > 1 ? 2 : 1);
        if (c == '(' && depth == DEEPEST_GROUP) return false;
        if (c == '(') starts[depth++] = size;
        if (c == '[') skip_brackets(&rest);
        size_t added = c == '+' ? last : c == '{' ? last * take_bound(&rest) : 0;
        copies += added;
        size += added + 1;
        last = strchr("+{*?", c) ? last + added + 1 : c == ')' && depth ? size - starts[--depth] : 1;
    }
    return copies <= MOST_COPIES;
}

bool pattern_prepare(Text given, Buffer *out, ws_error *error) {
    spell_out_classes(given, out);
    if (!buffer_seal(out)) return fail_memory(error);
    return is_affordable(buffer_view(out)) ||
           FAIL(error, WS_ERROR_LIMIT,
                "the regular expression passes the limit of %d repeated parts or %d nested groups", MOST_COPIES,
                DEEPEST_GROUP);
}
