#include <stdlib.h>

#include "io/generator.h"
#include "timeline/formats/chrome/export.h"
#include "timeline/texts.h"

typedef struct StoredEvents {
    TextReader texts;
    const Span *span, *end;
    uint64_t next;
    bool has_begun;
} StoredEvents;

static bool write_next(void *context, Buffer *out, ReadReport *report) {
    StoredEvents *events = context;
    const Timeline *timeline = events->texts.timeline;
    while (events->span < events->end && MAX(events->next, events->span->first) >= events->span->end)
        events->span++;
    bool is_at_end = events->span == events->end;
    buffer_string(out, !events->has_begun ? "{\"traceEvents\":[\n" : is_at_end ? "" : ",\n");
    events->has_begun = true;
    if (is_at_end) {
        buffer_string(out, "\n]");
        buffer_add(out, timeline->members.items, timeline->members.count);
        buffer_string(out, "}\n");
        return false;
    }
    events->next = MAX(events->next, events->span->first);
    buffer_text(out, text_reader_get(&events->texts, TEXTS_OF_EVENTS, events->next++));
    return text_reader_check(&events->texts, &report->error);
}

static void release(void *context) {
    text_reader_free(&((StoredEvents *)context)->texts);
    free(context);
}

Source *chrome_stored_events(const Timeline *timeline, const Spans *records, ws_error *error) {
    StoredEvents *events = malloc(sizeof *events);
    if (!events) {
        fail_memory(error);
        return NULL;
    }
    *events = (StoredEvents){{timeline}, records->items, records->items + records->count};
    return source_of_generator((Generator){events, write_next, release}, error);
}
