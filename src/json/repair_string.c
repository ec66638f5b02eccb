// Mends a string that was written without escaping. The hard part is to tell which quote ends it.
#include "base/utf8.h"
#include "json/repair.h"

enum {
    LONGEST_KEY = 256,
    LONGEST_SEARCH = 4096, // for a better end than one already found
    GAP_ZEROS = 8,         // so many NULs in a row are a hole in the file, not a name
};

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static bool key_follows(Repair *repair, const char *at) {
    if (repair_peek(repair, at) != '"') return false;
    const char *limit = at + LONGEST_KEY;
    for (at++; repair_peek(repair, at) != '"'; at++)
        if (at == limit || (uint8_t)repair_peek(repair, at) < 0x20) return false;
    return repair_peek(repair, repair_space(repair, at + 1)) == ':';
}

// Whether the text after a quote reads as what follows a string.
static bool may_close(Repair *repair, const char *quote, StringRole role) {
    const char *at = repair_space(repair, quote + 1);
    if (role == ROLE_KEY) return repair_peek(repair, at) == ':';
    bool is_apart = at != quote + 1, has_comma = repair_peek(repair, at) == ',';
    for (; repair_peek(repair, at) == ','; is_apart = true)
        at = repair_space(repair, at + 1);
    if (repair_peek(repair, at) == (role == ROLE_MEMBER ? '}' : ']')) {
        at = repair_space(repair, at + 1);
        return is_one_of(repair_peek(repair, at), ",]}{") || at >= repair->end;
    }
    if (role == ROLE_MEMBER) return is_apart && key_follows(repair, at);
    return is_apart && is_one_of(repair_peek(repair, at), has_comma ? "\"[{-0123456789tfn" : "\"");
}

static size_t escape_length(Repair *repair, const char *at) {
    char letter = repair_peek(repair, at + 1);
    if (letter != 'u') return is_one_of(letter, "\"\\/bfnrt") ? 2 : 0;
    for (int i = 2; i < 6; i++)
        if (hex_digit(repair_peek(repair, at + i)) < 0) return 0;
    return 6;
}

typedef struct Search {
    StringRole role;
    bool has_escapes; // false: a backslash is only itself
    const char *fallback;
    size_t bare_quotes, open_brackets, zeros;
    bool has_bad_escape, escaped_quote_may_close;
} Search;

// A quote that could end the string is taken for an inner one while an inner quote and a bracket are both open, as
// in the name {"rows": "4", "mode": "fast"}.
static bool closes(Repair *repair, Search *search, const char *quote) {
    if (may_close(repair, quote, search->role)) {
        if (search->bare_quotes % 2 == 0 || !search->open_brackets) return true;
        if (!search->fallback) search->fallback = quote;
    }
    search->bare_quotes++;
    return false;
}

static bool is_torn_at(Repair *repair, Search *search, const char *at) {
    search->zeros = *at ? 0 : search->zeros + 1;
    if (search->zeros == GAP_ZEROS) return true;
    if (search->fallback && at - search->fallback > LONGEST_SEARCH) return true;
    if (search->role == ROLE_KEY && search->bare_quotes && (*at == '\n' || *at == ',')) return true;
    if (*at != '{') return false;
    Verdict verdict = repair->starts_record(repair->context, at);
    repair->saw_end |= verdict == VERDICT_NEEDS_MORE;
    return verdict == VERDICT_YES;
}

static const char *find_close(Repair *repair, Search *search, const char *at) {
    for (;; at++) {
        char c = repair_peek(repair, at);
        if (at >= repair->end || is_torn_at(repair, search, at)) return search->fallback;
        if (c == '"' && closes(repair, search, at)) return at;
        search->open_brackets += is_one_of(c, "{[(");
        search->open_brackets -= search->open_brackets && is_one_of(c, "}])");
        if (c != '\\' || !search->has_escapes) continue;
        size_t length = escape_length(repair, at);
        search->has_bad_escape = !length;
        if (!length) return NULL;
        if (at[1] == '"' && may_close(repair, at + 1, search->role)) search->escaped_quote_may_close = true;
        at += length - 1;
    }
}

static void copy_escaped(Repair *repair, Text inside, bool has_escapes) {
    Buffer *out = &repair->text;
    buffer_char(out, '"');
    for (size_t length; inside.length; inside = text_from(inside, length)) {
        Rune rune = utf8_decode(inside.data, inside.length);
        length = rune.length;
        if (!rune.valid) {
            repair->damage |= BIT(DAMAGE_UTF8);
            utf8_append(out, REPLACEMENT_CHARACTER);
        } else if (rune.code < 0x20) {
            repair->damage |= BIT(DAMAGE_CONTROL_BYTE);
            buffer_format(out, "\\u%04x", rune.code);
        } else if (rune.code == '"' || (rune.code == '\\' && !has_escapes)) {
            repair->damage |= BIT(rune.code == '"' ? DAMAGE_BARE_QUOTE : DAMAGE_BARE_BACKSLASH);
            buffer_format(out, "\\%c", inside.data[0]);
        } else {
            if (rune.code == '\\') length = 2;
            buffer_add(out, inside.data, length);
        }
    }
    buffer_char(out, '"');
}

const char *repair_string(Repair *repair, const char *at, StringRole role) {
    Search search = {.role = role, .has_escapes = true};
    const char *close = find_close(repair, &search, at + 1);
    // One bad escape shows that the writer escaped nothing, so the "\t" of "C:\src\tools" is no tab either.
    if (search.has_bad_escape || (search.escaped_quote_may_close && (!close || search.bare_quotes))) {
        search = (Search){.role = role};
        close = find_close(repair, &search, at + 1);
    }
    if (!close) return NULL;
    copy_escaped(repair, text_between(at + 1, close), search.has_escapes);
    return close + 1;
}
