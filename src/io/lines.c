#include "io/lines.h"

#include "io/chunks.h"

bool lines_open(Lines *lines, const char *path, ws_error *error) {
    *lines = (Lines){.source = source_open(path, error)};
    return lines->source != NULL;
}

bool lines_next(Lines *lines, Text *line, ws_error *error) {
    Buffer *text = &lines->text;
    const char *feed = NULL;
    for (size_t searched = lines->taken;;) {
        if (searched < text->length) feed = memchr(text->data + searched, '\n', text->length - searched);
        if (feed) break;
        buffer_drop_front(text, lines->taken);
        lines->taken = 0;
        searched = text->length;
        if (searched > LONGEST_RECORD) return fail_record_limit(error);
        if (!source_append(lines->source, text, &lines->damage, error)) break;
    }
    if (error->status != WS_OK || lines->taken == text->length) return false;
    *line = text_between(text->data + lines->taken, feed ? feed : text->data + text->length);
    lines->taken += line->length + (feed != NULL);
    lines->number++;
    line->length -= text_ends(*line, "\r");
    return true;
}

void lines_close(Lines *lines) {
    source_close(lines->source);
    buffer_free(&lines->text);
}
