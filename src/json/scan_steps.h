// The scanner's hottest loop, which follows the steps of known layouts. Before including it, define:
//   plain_run(at)           the first quote, backslash, control byte or byte past ASCII
//   quick_number(at, kind)  the end of a number before a comma or a brace, or else NULL. A fraction changes `kind`
//   part_matches(at, s, n)  whether part n of step s stands in the text, if the step starts at `at`
#pragma once

#include "json/record.h"

ALWAYS_INLINE const char *string_at(Scanner *scanner, const char *at, ValueKind *kind) {
    *kind = VALUE_PLAIN;
    for (at = plain_run(at + 1); UNLIKELY(*at != '"'); at = plain_run(at)) {
        if (*at == '\\') *kind = VALUE_ESCAPED;
        at = scan_escape_or_rune(scanner, at);
        if (!at) return NULL;
    }
    return at + 1;
}

// Length and kind go in one store, since they are soon read back in one load.
ALWAYS_INLINE void store_value(Value *value, const char *at, uint32_t length, ValueKind kind) {
    uint64_t both = length | (uint64_t)kind << 32;
    value->data = at;
    memcpy((char *)value + offsetof(Value, length), &both, sizeof both);
}

typedef const char *ValueScan(Scanner *scanner, const char *at, Value *value);

ALWAYS_INLINE const char *value_at(Scanner *scanner, const char *at, Value *value, ValueScan *scan_other) {
    ValueKind kind = VALUE_DIGITS;
    const char *after = *at == '"' ? string_at(scanner, at, &kind) : *at <= '9' ? quick_number(at, &kind) : NULL;
    if (UNLIKELY(!after)) return scan_other(scanner, at, value);
    store_value(value, at, (uint32_t)(after - at), kind);
    return after;
}

ALWAYS_INLINE void store_held_values(char *values, const Step *step, const char *at) {
    HeldValue start = {(uintptr_t)at};
#pragma GCC unroll HELD_VALUES
    for (size_t i = 0; i < HELD_VALUES; i++) {
        HeldValue value = start + step->held[i];
        memcpy(values + step->held_places[i], &value, sizeof value);
    }
}

// Returns the byte after the record. NULL if its layout is not known, or it is to be a sample.
ALWAYS_INLINE const char *follow_steps(Scanner *scanner, Shapes *shapes, const char *at, Record *record,
                                       ValueScan *scan_other) {
    char *values = (char *)record->values;
    long patience = shapes->patience;
    const Step *step = shapes->steps[0].next;
    __builtin_prefetch(at + 1024);
    __builtin_prefetch(at + 1088);
    __builtin_prefetch(at + 1152);
    if (UNLIKELY(!step)) return NULL;
    while (LIKELY(--patience >= 0)) {
        if (!part_matches(at, step, 0) ||
            (step->is_wide && !(part_matches(at, step, 1) && part_matches(at, step, 2)))) {
            step = step->sibling;
            if (UNLIKELY(!step)) break;
            continue;
        }
        if (step->is_wide) store_held_values(values, step, at);
        at += step->length;
        if (step->action == STEP_VALUE) {
            at = value_at(scanner, at, (Value *)(values + step->place), scan_other);
            if (UNLIKELY(!at)) break;
        } else if (step->action == STEP_END) {
            record->present = step->present;
            record->layout = step->layout;
            shapes->patience = patience;
            return at;
        }
        step = step->next;
    }
    shapes->patience = patience;
    return NULL;
}
