#include "timeline/formats/chrome/events.h"

static Text field_text(ChromeWorker *worker, unsigned slot) {
    return chrome_text(record_get(&worker->record, slot), &worker->scratch);
}

static bool intern_field(ChromeWorker *worker, unsigned slot, Symbol **symbol) {
    Text text = field_text(worker, slot);
    *symbol = text.length ? symbols_intern(&worker->names, text) : NULL;
    return *symbol || !text.length;
}

// A track's key is the length of its pid, its pid and its tid.
void chrome_track_ids(const Symbol *track, Text *pid, Text *tid) {
    uint32_t length;
    memcpy(&length, track->text, sizeof length);
    *pid = (Text){track->text + sizeof length, length};
    *tid = text_between(text_end(*pid), text_end(symbol_text(track)));
}

static Symbol *intern_track(ChromeWorker *worker) {
    Buffer *key = &worker->track_key;
    Text pid = field_text(worker, KEY_PID);
    uint32_t length = (uint32_t)pid.length;
    key->length = 0;
    buffer_add(key, &length, sizeof length);
    buffer_text(key, pid);
    buffer_text(key, field_text(worker, KEY_TID));
    return key->failed ? NULL : symbols_intern(&worker->tracks, buffer_view(key));
}

static bool begin(void *context, void *batch) {
    (void)context;
    ((ChromeEvents *)batch)->count = 0;
    return true;
}

static bool add_event(void *batch, ChromeWorker *worker, Value element) {
    const Record *record = &worker->record;
    ChromeEvents *events = batch;
    ChromeEvent *event = ARRAY_PUSH(*events);
    if (!event) return false;
    *event = (ChromeEvent){element,
                           NO_TIME,
                           NO_TIME,
                           .track = intern_track(worker),
                           .phase = chrome_phase(worker),
                           .is_empty = chrome_is_empty(worker, element)};
    value_to_nanoseconds(record_get(record, KEY_TS), &event->time);
    value_to_nanoseconds(record_get(record, KEY_DUR), &event->duration);
    if (!chrome_numeric_id(record_get(record, KEY_ID), &event->id)) event->id = NO_ID;
    return event->track && intern_field(worker, KEY_NAME, &event->name) &&
           intern_field(worker, KEY_CATEGORY, &event->category) && !worker->scratch.failed;
}

static void release(void *context, void *batch) {
    (void)context;
    ARRAY_FREE(*(ChromeEvents *)batch);
}

ChromeReader *chrome_open_events(Source *source, const ReadOptions *options, Damage *damage, ws_error *error) {
    return chrome_open(source, options, (ChromeSink){NULL, sizeof(ChromeEvents), begin, add_event, NULL, release},
                       damage, error);
}
