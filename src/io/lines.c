#include "io/lines.h"

#include "io/chunks.h"

bool lines_open(Lines *lines, const char *path, ws_error *error) {
    *lines = (Lines){.source = source_open(path, error)};
    return lines->source != NULL;
}

// Where the line that starts at `taken` ends, once enough has been read.
static size_t find_end(Lines *lines, ws_error *error) {
    Buffer *text = &lines->text;
    for (size_t at = lines->taken;;) {
        while (at < text->length && text->data[at] != '\n' && text->data[at] != '\r')
            at++;
        // A line feed may yet follow a carriage return.
        if (at < text->length && (text->data[at] == '\n' || at + 1 < text->length)) return at;
        buffer_drop_front(text, lines->taken);
        at -= lines->taken;
        lines->taken = 0;
        if (at > LONGEST_RECORD) fail_record_limit(error);
        if (error->status != WS_OK || !source_append(lines->source, text, &lines->damage, error)) return at;
    }
}

bool lines_next(Lines *lines, Text *line, ws_error *error) {
    size_t end = find_end(lines, error);
    Text text = buffer_view(&lines->text), rest = text_from(text, end);
    if (error->status != WS_OK || lines->taken == text.length) return false;
    *line = text_between(text.data + lines->taken, rest.data);
    text_skip(&rest, "\r");
    text_skip(&rest, "\n");
    lines->taken = text.length - rest.length;
    lines->number++;
    return true;
}

void lines_close(Lines *lines) {
    source_close(lines->source);
    buffer_free(&lines->text);
}
