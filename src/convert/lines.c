#include "convert/lines.h"

#include <stdlib.h>

#include "io/generator.h"

typedef struct EventLines {
    Events *events;
    ReadOptions options;
} EventLines;

static bool write_next(void *context, Buffer *out, ReadReport *report) {
    EventLines *lines = context;
    const ChromePiece *piece = events_next(lines->events, &lines->options, &report->error);
    damage_merge(&report->damage, &lines->events->damage, 0);
    lines->events->damage.kinds = 0;
    for (size_t i = 0; piece && i < chrome_events_of(piece)->count; i++) {
        const ChromeEvent *event = &chrome_events_of(piece)->items[i];
        if (event->source.kind != VALUE_OBJECT || event->is_empty) continue;
        // In valid JSON a line feed can only be white space.
        for (Text rest = value_source(event->source), line; text_split(&rest, '\n', &line);)
            buffer_text(out, line);
        buffer_char(out, '\n');
    }
    return piece != NULL;
}

Source *events_as_lines(Events *events, const ReadOptions *options, ws_error *error) {
    EventLines *lines = malloc(sizeof *lines);
    if (!lines) {
        fail_memory(error);
        return NULL;
    }
    *lines = (EventLines){events, *options};
    lines->options.progress = NULL; // they are read on whichever thread wants more lines
    return source_of_generator((Generator){lines, write_next, free}, error);
}
