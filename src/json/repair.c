// Mends structure: missing values, bare inf and nan, and commas that are stray or missing.
#include "json/repair.h"

static bool is_word_byte(char c) {
    return is_letter(c) || is_digit(c) || (c && strchr("+-.#()", c));
}

// As printf, Python and the Microsoft runtime spell them.
static bool is_not_finite(Text word) {
    word = text_from(word, text_starts(word, "-") || text_starts(word, "+"));
    return text_is_any_case(word, "inf") || text_is_any_case(word, "infinity") || text_is_any_case(word, "nan") ||
           text_starts(word, "nan(") || text_starts(word, "1.#");
}

static const char *repair_word(Repair *repair, const char *start) {
    const char *after = start;
    while (is_word_byte(repair_peek(repair, after)))
        after++;
    Text word = text_between(start, after);
    if (is_not_finite(word)) {
        repair->damage |= BIT(DAMAGE_NOT_FINITE);
        buffer_format(&repair->text, "\"%.*s\"", TEXT_ARGS(word));
        return after;
    }
    Scanner scanner = scanner_make(true, false);
    scanner.end = repair->end;
    Value value;
    if (!word.length || scan_value(&scanner, start, &value) != after) return NULL;
    buffer_text(&repair->text, word);
    return after;
}

typedef struct Levels {
    char closers[DEEPEST_NESTING];
    unsigned depth;
    bool is_empty; // the innermost has no member or item yet
} Levels;

static char closer_of(const Levels *levels) {
    return levels->depth ? levels->closers[levels->depth - 1] : '}';
}

// Passes commas and closing brackets, and returns where the next member or item starts.
static const char *repair_between(Repair *repair, const char *at, Levels *levels) {
    while (levels->depth) {
        const char *start = at;
        size_t commas = 0;
        for (at = repair_space(repair, at); repair_peek(repair, at) == ','; at = repair_space(repair, at + 1))
            commas++;
        bool closes = repair_peek(repair, at) == closer_of(levels);
        size_t needed = !closes && !levels->is_empty;
        if (commas > needed) repair->damage |= BIT(DAMAGE_STRAY_COMMA);
        if (commas < needed) repair->damage |= BIT(DAMAGE_MISSING_COMMA);
        // Values that touch are more likely two torn records than one that lacks a comma.
        if (commas < needed && at == start) return NULL;
        if (needed) buffer_char(&repair->text, ',');
        levels->is_empty = false;
        if (!closes) break;
        buffer_char(&repair->text, *at++);
        levels->depth--;
    }
    return at;
}

static const char *repair_key(Repair *repair, const char *at) {
    at = repair_peek(repair, at) == '"' ? repair_string(repair, at, ROLE_KEY) : NULL;
    if (!at) return NULL;
    buffer_char(&repair->text, ':');
    return repair_space(repair, repair_space(repair, at) + 1);
}

static const char *repair_scalar(Repair *repair, const char *at, bool is_member) {
    char first = repair_peek(repair, at);
    if (first == '"') return repair_string(repair, at, is_member ? ROLE_MEMBER : ROLE_ITEM);
    if (!is_member || (first != ',' && first != '}')) return repair_word(repair, at);
    repair->damage |= BIT(DAMAGE_MISSING_VALUE);
    buffer_string(&repair->text, "null");
    return at;
}

const char *repair_lone_key(Repair *repair, const char *at) {
    repair->text.length = repair->damage = 0;
    repair->saw_end = false;
    at = repair_key(repair, at);
    repair->text.length -= at && repair->text.length; // the colon
    return at;
}

RepairOutcome repair_value(Repair *repair, const char *at) {
    Levels levels = {.depth = 0};
    repair->text.length = repair->damage = 0;
    repair->saw_end = false;
    do {
        if (levels.depth && closer_of(&levels) == '}') at = repair_key(repair, at);
        if (!at) break;
        char first = repair_peek(repair, at);
        if (first == '{' || first == '[') {
            if (levels.depth == DEEPEST_NESTING) return REPAIR_TOO_DEEP;
            levels.closers[levels.depth++] = first == '{' ? '}' : ']';
            levels.is_empty = true;
            buffer_char(&repair->text, *at++);
        } else {
            at = repair_scalar(repair, at, closer_of(&levels) == '}');
        }
        if (at) at = repair_between(repair, at, &levels);
    } while (at && levels.depth);
    repair->after = at;
    if (repair->saw_end && !repair->is_last) return REPAIR_NEEDS_MORE;
    return buffer_seal(&repair->text) && at ? REPAIR_DONE : REPAIR_HOPELESS;
}

const char *repair_find_record(Repair *repair, const char *at, Verdict *verdict) {
    for (; at < repair->end && (at = memchr(at, '{', (size_t)(repair->end - at))); at++) {
        *verdict = repair->starts_record(repair->context, at);
        if (*verdict == VERDICT_YES || (*verdict == VERDICT_NEEDS_MORE && !repair->is_last)) return at;
    }
    *verdict = VERDICT_NO;
    return repair->end;
}
