#include "compat/cutracer/shell_words.h"

// Moves `*line` past one word.
static bool take_word(const char **line, Buffer *out, ws_error *error) {
    const char *at = *line;
    char quote = 0;
    for (; *at && (quote || !is_space(*at)); at++) {
        if (quote ? *at == quote : *at == '\'' || *at == '"') {
            quote = (char)(quote ? 0 : *at);
            continue;
        }
        bool escapes = *at == '\\' && (!quote || (quote == '"' && (at[1] == '"' || at[1] == '\\')));
        if (escapes && !*++at) return FAIL(error, WS_ERROR_ARGUMENT, "nothing follows the last backslash");
        buffer_char(out, *at);
    }
    buffer_char(out, '\0');
    *line = at;
    return !quote || FAIL(error, WS_ERROR_ARGUMENT, "a %c is never closed", quote);
}

bool shell_words_split(const char *line, ShellWords *words, ws_error *error) {
    *words = (ShellWords){0};
    while (*line) {
        if (is_space(*line))
            line++;
        else if (!take_word(&line, &words->bytes, error))
            return false;
    }
    if (words->bytes.failed) return fail_memory(error);
    for (size_t at = 0; at < words->bytes.length; at += strlen(words->bytes.data + at) + 1)
        if (!ARRAY_ADD(words->list, words->bytes.data + at)) return fail_memory(error);
    return ARRAY_ADD(words->list, NULL) || fail_memory(error);
}

void shell_words_free(ShellWords *words) {
    ARRAY_FREE(words->list);
    buffer_free(&words->bytes);
}

static bool needs_quotes(const char *word) {
    for (const char *at = word; *at; at++)
        if (!is_letter(*at) && !is_digit(*at) && !strchr("_@%+=:,./-", *at)) return true;
    return !*word;
}

void shell_words_join(const char *const *words, Buffer *out) {
    for (; *words; words++) {
        const char *quote = needs_quotes(*words) ? "'" : "";
        buffer_string(out, quote);
        for (const char *at = *words; *at; at++)
            buffer_text(out, *at == '\'' ? TEXT("'\"'\"'") : (Text){at, 1});
        buffer_format(out, "%s%s", quote, words[1] ? " " : "");
    }
}
