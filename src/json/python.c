#include "json/python.h"

#include "json/emit.h"

void python_repr_text(Buffer *out, Text text) {
    static const char SPECIAL[] = "\\\n\r\t", LETTERS[] = "\\nrt";
    char quote = text_find(text, "'") && !text_find(text, "\"") ? '"' : '\'';
    buffer_char(out, quote);
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        const char *special = c ? strchr(SPECIAL, c) : NULL;
        if (special || c == quote)
            buffer_format(out, "\\%c", special ? LETTERS[special - SPECIAL] : c);
        else if ((uint8_t)c < 0x20 || c == 0x7f)
            buffer_format(out, "\\x%02x", c);
        else
            buffer_char(out, c);
    }
    buffer_char(out, quote);
}

static void add_scalar(Buffer *out, Value value) {
    double real;
    int64_t integer;
    if (value.kind <= VALUE_NULL) {
        buffer_string(out, "None");
    } else if (value.kind == VALUE_BOOLEAN) {
        buffer_string(out, value_is_true(value) ? "True" : "False");
    } else if (value.kind == VALUE_NUMBER && !value_to_int(value, &integer) && value_to_real(value, &real)) {
        emit_real(out, real);
    } else if (value_is_number(value)) {
        buffer_text(out, value_source(value));
    } else {
        Buffer scratch = {0};
        python_repr_text(out, value_text(value, &scratch));
        out->failed |= scratch.failed;
        buffer_free(&scratch);
    }
}

// Goes token by token, so that depth costs no stack.
void python_repr(Buffer *out, Value value) {
    if (!value_is_list(value) && value.kind != VALUE_OBJECT) {
        add_scalar(out, value);
        return;
    }
    for (Cursor tokens = {value.data, value.data + value.length}; tokens.at < tokens.end;) {
        char c = *tokens.at;
        Value scalar;
        if (c == ',' || c == ':' || c == '[' || c == ']' || c == '{' || c == '}') {
            buffer_add(out, (char[]){c, ' '}, c == ',' || c == ':' ? 2 : 1);
            tokens.at++;
        } else if (is_space(c)) {
            tokens.at++;
        } else if (cursor_item(&tokens, &scalar)) {
            add_scalar(out, scalar);
        }
    }
}

void python_str(Buffer *out, Value value) {
    if (value_is_string(value))
        value_unescape(value, out);
    else
        python_repr(out, value);
}

void python_cell(Buffer *out, Value value) {
    bool is_flat_digits = value.kind == VALUE_DIGIT_LIST && value.data[1] != '[';
    if (is_flat_digits || value.kind == VALUE_BOOLEAN || value.kind == VALUE_OBJECT) {
        emit_compact(out, value);
    } else if (value_is_list(value)) {
        Value item;
        const char *before = "";
        buffer_char(out, '[');
        for (Cursor items = cursor_of_list(value); cursor_item(&items, &item); before = ",") {
            buffer_string(out, before);
            python_str(out, item);
        }
        buffer_char(out, ']');
    } else if (value.kind > VALUE_NULL) {
        python_str(out, value);
    }
}
