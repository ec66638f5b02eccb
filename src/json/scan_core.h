// The scanner's hot loops. Each version includes this after defining its own:
//   plain_run(at)        the first quote, backslash, control byte or byte past ASCII
//   digit_run(at)        the first byte that is not a digit
//   step_matches(at, s)  whether the step's text stands at `at`
//   steady_value_matches(at, s)
//   digit_list(at)       the end of a VALUE_DIGIT_LIST, or NULL to leave the list to the general loop
//   measure_list(value)  as in ScanCode
// and SCAN_CODE, the name of the resulting ScanCode.

ALWAYS_INLINE const char *string_at(Scanner *scanner, const char *at, ValueKind *kind) {
    *kind = VALUE_PLAIN;
    for (at = plain_run(at + 1); UNLIKELY(*at != '"'); at = plain_run(at)) {
        if (*at == '\\') *kind = VALUE_ESCAPED;
        at = scan_escape_or_rune(scanner, at);
        if (!at) return NULL;
    }
    return at + 1;
}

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

static const char *scalar_at(Scanner *scanner, const char *at, ValueKind *kind) {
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

// Length and kind go in one store, since they are soon read back in one load.
ALWAYS_INLINE void store_value(Value *value, const char *at, uint32_t length, ValueKind kind) {
    uint64_t both = length | (uint64_t)kind << 32;
    value->data = at;
    memcpy((char *)value + offsetof(Value, length), &both, sizeof both);
}

ALWAYS_INLINE const char *value_at(Scanner *scanner, const char *at, Value *value) {
    const char *after;
    ValueKind kind;
    if (*at == '"') {
        after = string_at(scanner, at, &kind);
    } else if (is_digit(*at)) {
        after = number_at(scanner, at, &kind);
    } else if (*at == '[') {
        after = digit_list(at);
        kind = after ? VALUE_DIGIT_LIST : VALUE_LIST;
        if (!after) after = container_at(scanner, at);
    } else if (*at == '{') {
        after = container_at(scanner, at);
        kind = VALUE_OBJECT;
    } else {
        ValueKind other; // keeps `kind` in a register
        after = scalar_at(scanner, at, &other);
        kind = other;
    }
    if (LIKELY(after)) store_value(value, at, (uint32_t)(after - at), kind);
    return after;
}

static const char *any_value(Scanner *scanner, const char *at, Value *value) {
    return value_at(scanner, at, value);
}

// Finding the end of a value takes some twenty cycles, and the next key has to wait for it. So a value that keeps its
// length is expected instead: one comparison confirms it, and the processor can run ahead of that.
ALWAYS_INLINE const char *step_value(Scanner *scanner, Step *step, const char *at, Value *value) {
    if (step->action == STEP_STEADY_VALUE) {
        if (LIKELY(steady_value_matches(at, step))) {
            store_value(value, at, step->last_length, step->last_kind);
            return at + step->last_length;
        }
        step->action = STEP_VALUE;
    }
    const char *after = value_at(scanner, at, value);
    if (UNLIKELY(!after)) return NULL;
    uint32_t length = (uint32_t)(after - at);
    step->streak = (uint8_t)((step->streak + 1) & -(length == step->last_length));
    step->last_length = length;
    if (UNLIKELY(step->streak == STEADY_STREAK)) step_make_steady(step, *value);
    return after;
}

static const char *known_shape(Scanner *scanner, Shapes *shapes, const char *at, Record *record) {
    for (Step *step = shapes->steps[0].next; LIKELY(step);) {
        if (UNLIKELY(!step_matches(at, step))) {
            step = step->sibling;
            continue;
        }
        at += step->length;
        if (LIKELY(step->action <= STEP_VALUE)) {
            at = step_value(scanner, step, at, &record->values[step->slot]);
            if (UNLIKELY(!at)) break;
        } else if (step->action == STEP_END) {
            record->present = step->present;
            return at;
        }
        step = step->next;
    }
    return NULL;
}

const ScanCode SCAN_CODE = {measure_list, any_value, known_shape};
