#include "timeline/formats/chrome_lines.h"

#include <stdlib.h>

#include "io/generator.h"
#include "timeline/formats/chrome_events.h"

typedef struct EventLines {
    ChromeReader *reader;
    Damage damage;
} EventLines;

static bool write_next(void *context, Buffer *out, ReadReport *report) {
    EventLines *lines = context;
    const ChromeBatch *batch = chrome_next(lines->reader, &report->error);
    damage_merge(&report->damage, &lines->damage, 0);
    lines->damage.kinds = 0;
    for (size_t i = 0; batch && i < batch->events.count; i++) {
        const ChromeEvent *event = &batch->events.items[i];
        if (event->source.kind != VALUE_OBJECT || event->flags & EVENT_IS_EMPTY) continue;
        // In valid JSON a line feed can only be white space.
        for (Text rest = value_source(event->source), line; text_split(&rest, '\n', &line);)
            buffer_text(out, line);
        buffer_char(out, '\n');
    }
    return batch != NULL;
}

static void release(void *context) {
    chrome_close(((EventLines *)context)->reader);
    free(context);
}

Source *chrome_as_lines(Source *chrome, const ReadOptions *options, ws_error *error) {
    ReadOptions quiet = *options;
    quiet.progress = NULL; // this reader runs on whichever thread wants more lines
    EventLines *lines = calloc(1, sizeof *lines);
    if (lines) lines->reader = chrome_open(chrome, &quiet, &lines->damage, error);
    if (lines && lines->reader) return source_of_generator((Generator){lines, write_next, release}, error);
    free(lines);
    fail_memory(error);
    return NULL;
}
