// The scanner. Each version includes this after defining what scan_steps.h needs, and its own:
//   digit_run(at)         the first byte that is not a digit
//   digit_list(at, kind)  the end of a list of digits, or NULL to leave it to the general loop. May change `kind`
//   measure_list(value)   as in ScanCode
// and SCAN_CODE, the name of the resulting ScanCode.
#include "json/scan_steps.h"

// `at` is a digit.
ALWAYS_INLINE const char *number_at(Scanner *scanner, const char *at, ValueKind *kind) {
    const char *after = digit_run(at);
    *kind = VALUE_DIGITS;
    if (UNLIKELY((*at == '0') & (after != at + 1))) return scan_fail(scanner, FAULT_NUMBER, at + 1);
    if (LIKELY(*after == ',')) return after;
    if (*after == '.' && is_digit(after[1])) {
        after = digit_run(after + 1);
        *kind = VALUE_NUMBER;
    }
    if (LIKELY(*after != '.' && (*after | 0x20) != 'e')) return after;
    *kind = VALUE_NUMBER;
    return scan_any_number(scanner, at);
}

ALWAYS_INLINE const char *scalar_at(Scanner *scanner, const char *at, ValueKind *kind) {
    if (*at == '"') return string_at(scanner, at, kind);
    if (is_digit(*at)) return number_at(scanner, at, kind);
    *kind = VALUE_NUMBER;
    return *at == '-' ? scan_any_number(scanner, at) : scan_word(scanner, at, kind);
}

// After a value: closes what ends here, and returns where the next member or item starts.
ALWAYS_INLINE const char *close_levels(Scanner *scanner, const char *at, const char *closers, unsigned *depth) {
    for (; *depth; --*depth, at++) {
        at = scan_space(scanner, at);
        if (*at == ',') return scan_space(scanner, at + 1);
        if (*at != closers[*depth - 1]) return scan_fail(scanner, FAULT_COMMA, at);
    }
    return at;
}

static NOINLINE const char *container_at(Scanner *scanner, const char *at) {
    char closers[DEEPEST_NESTING];
    unsigned depth = 0;
    do {
        Value unused;
        if (depth && closers[depth - 1] == '}') at = scan_key(scanner, at, &unused);
        if (!at) return NULL;
        if (*at == '[' || *at == '{') {
            if (scanner->depth + depth >= DEEPEST_NESTING) return scan_fail(scanner, FAULT_DEPTH, at);
            closers[depth++] = *at == '[' ? ']' : '}';
            at = scan_space(scanner, at + 1);
            if (*at != closers[depth - 1]) continue;
        } else {
            at = scalar_at(scanner, at, &unused.kind);
        }
        if (at) at = close_levels(scanner, at, closers, &depth);
    } while (at && depth);
    return at;
}

// Such as the types of an operator's inputs. NULL leaves the list to the general loop.
static NOINLINE const char *list_of_plain_strings(const char *at) {
    for (at++; *at == '"'; at += 2 + (at[2] == ' ')) {
        at = plain_run(at + 1);
        if (*at != '"' || at[1] != ',') return *at == '"' && at[1] == ']' ? at + 2 : NULL;
    }
    return NULL;
}

ALWAYS_INLINE const char *any_value(Scanner *scanner, const char *at, Value *value) {
    const char *after;
    ValueKind kind;
    if (*at == '[') {
        kind = VALUE_LIST;
        after = at[1] == '"' ? list_of_plain_strings(at) : digit_list(at, &kind);
        if (!after) after = container_at(scanner, at);
    } else if (*at == '{') {
        after = container_at(scanner, at);
        kind = VALUE_OBJECT;
    } else {
        after = scalar_at(scanner, at, &kind);
    }
    if (LIKELY(after)) store_value(value, at, (uint32_t)(after - at), kind);
    return after;
}

static const char *known_shape(Scanner *scanner, Shapes *shapes, const char *at, Record *record) {
    return follow_steps(scanner, shapes, at, record, any_value);
}

const ScanCode SCAN_CODE = {measure_list, any_value, known_shape};
