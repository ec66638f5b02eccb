#include "json/scan.h"

#include "base/error.h"
#include "base/utf8.h"

const char *fault_words(Fault fault) {
    static const char *const WORDS[] = {
        [FAULT_VALUE] = "expected a value",
        [FAULT_KEY] = "expected a key in quotes",
        [FAULT_COLON] = "expected ':'",
        [FAULT_COMMA] = "expected ',' or a closing bracket",
        [FAULT_NUMBER] = "malformed number",
        [FAULT_ESCAPE] = "invalid escape in a string",
        [FAULT_CONTROL_BYTE] = "raw control byte in a string",
        [FAULT_UTF8] = "invalid UTF-8 in a string",
        [FAULT_TRAILING_TEXT] = "unexpected text after the value",
        [FAULT_DEPTH] = "nested too deeply",
    };
    return WORDS[fault];
}

bool fail_depth_limit(ws_error *error) {
    return FAIL(error, WS_ERROR_LIMIT, "JSON is nested deeper than the limit of %d levels", DEEPEST_NESTING);
}

const char *scan_key(Scanner *scanner, const char *at, Value *key) {
    if (*at != '"') return scan_fail(scanner, FAULT_KEY, at);
    at = scan_value(scanner, at, key);
    if (!at) return NULL;
    at = scan_space(scanner, at);
    return *at == ':' ? scan_space(scanner, at + 1) : scan_fail(scanner, FAULT_COLON, at);
}

const char *scan_escape_or_rune(Scanner *scanner, const char *at) {
    if ((uint8_t)*at < 0x20) return scan_fail(scanner, FAULT_CONTROL_BYTE, at);
    if (*at != '\\') {
        Rune rune = utf8_decode(at, 4);
        if (rune.valid) return at + rune.length;
        bool is_cut = at + rune.length >= scanner->end;
        return scan_fail(scanner, FAULT_UTF8, is_cut ? scanner->end : at);
    }
    if (at[1] != 'u') return at[1] && strchr("\"\\/bfnrt", at[1]) ? at + 2 : scan_fail(scanner, FAULT_ESCAPE, at + 1);
    for (int i = 2; i < 6; i++)
        if (hex_digit(at[i]) < 0) return scan_fail(scanner, FAULT_ESCAPE, at + i);
    return at + 6;
}

static const char *scan_digits(Scanner *scanner, const char *at) {
    if (!is_digit(*at)) return scan_fail(scanner, FAULT_NUMBER, at);
    while (is_digit(*at))
        at++;
    return at;
}

const char *scan_any_number(Scanner *scanner, const char *at) {
    at += *at == '-';
    if (*at == '0' && is_digit(at[1])) return scan_fail(scanner, FAULT_NUMBER, at + 1);
    at = scan_digits(scanner, at);
    if (at && *at == '.') at = scan_digits(scanner, at + 1);
    if (at && (*at | 0x20) == 'e') at = scan_digits(scanner, at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

const char *scan_word(Scanner *scanner, const char *at, ValueKind *kind) {
    const char *word = *at == 't' ? "true" : *at == 'f' ? "false" : "null";
    *kind = *word == 'n' ? VALUE_NULL : VALUE_BOOLEAN;
    for (; *word; word++, at++)
        if (*at != *word) return scan_fail(scanner, FAULT_VALUE, at);
    return at;
}
