#include "record/events.h"

#include <stdlib.h>

#include "base/cxx_name.h"
#include "json/emit.h"

int64_t events_window_end(const SpoolEvents *events, int64_t time) {
    const SpoolSession *session = &events->session;
    uint32_t count = atomic_load_explicit(&session->switches, memory_order_relaxed), before = 0;
    for (uint32_t high = count; before < high;) {
        uint32_t middle = (before + high) / 2;
        if (session->switch_times[middle] <= time)
            before = middle + 1;
        else
            high = middle;
    }
    return !(before & 1) ? NO_WINDOW : before < count ? session->switch_times[before] : SPOOL_LATEST_TIME;
}

void events_count(SpoolEvents *events, SpoolSource source) {
    events->report->sources[source].events++;
    events->process.sources |= BIT(source);
}

static void begin_any(SpoolEvents *events, char phase, Text name, EventTrack track) {
    Buffer *out = events->out;
    buffer_string(out, events->has_event ? ",\n{\"ph\":\"" : "{\"ph\":\"");
    events->has_event = true;
    buffer_char(out, phase);
    buffer_string(out, "\",\"name\":");
    buffer_text(out, name);
    buffer_string(out, ",\"pid\":");
    buffer_uint(out, track.pid);
    buffer_string(out, ",\"tid\":");
    buffer_uint(out, track.tid);
}

void event_begin(SpoolEvents *events, char phase, const char *category, Text name, EventTrack track, int64_t time) {
    Buffer *out = events->out;
    events->report->events++;
    begin_any(events, phase, name, track);
    buffer_string(out, ",\"cat\":\"");
    buffer_string(out, category);
    buffer_string(out, "\",\"ts\":");
    emit_microseconds(out, time - events->session.started);
}

void event_begin_slice(SpoolEvents *events, SpoolSource source, const char *category, Text name, EventTrack track,
                       int64_t start, int64_t end) {
    events_count(events, source);
    event_begin(events, 'X', category, name, track, start);
    buffer_string(events->out, ",\"dur\":");
    emit_microseconds(events->out, MAX(end - start, 0));
}

void event_name_track(SpoolEvents *events, const char *what, EventTrack track, Text name) {
    begin_any(events, 'M', text_of(what), track);
    buffer_string(events->out, ",\"args\":{\"name\":");
    emit_string(events->out, name);
    buffer_string(events->out, "}}");
}

Text events_quote(SpoolEvents *events, Text text) {
    events->scratch.length = 0;
    emit_string(&events->scratch, text);
    events->out->failed |= events->scratch.failed;
    return buffer_view(&events->scratch);
}

Text events_keep_quoted(SpoolEvents *events, Arena *arena, Text text) {
    Text kept = arena_copy(arena, events_quote(events, text));
    events->out->failed |= !kept.data;
    return kept.data ? kept : TEXT("\"\"");
}

static Definition define_function(SpoolEvents *events, const SpoolItem *item) {
    Text name = {item->text.data, MIN(item->function.name_length, item->text.length)};
    Buffer location = {0};
    buffer_format(&location, "%.*s:%u", TEXT_ARGS(text_from(item->text, name.length)), item->function.line);
    events->out->failed |= location.failed;
    Definition definition = {events_keep_quoted(events, &events->process.texts, name)};
    definition.location = events_keep_quoted(events, &events->process.texts, buffer_view(&location));
    buffer_free(&location);
    return definition;
}

static Definition define_name(SpoolEvents *events, Text name) {
    char *demangled = cxx_demangle(name);
    Text quoted = events_keep_quoted(events, &events->process.texts, demangled ? text_of(demangled) : name);
    free(demangled);
    return (Definition){quoted, TEXT("\"\"")};
}

void events_define(SpoolEvents *events, const SpoolItem *item) {
    SpoolProcess *process = &events->process;
    Definition definition =
        item->head.kind == SPOOL_FUNCTION ? define_function(events, item) : define_name(events, item->text);
    events->out->failed |=
        !ARRAY_ADD(process->definitions, definition) ||
        !map_put(&process->definition_index, item->head.id, (uint32_t)process->definitions.count - 1);
}

Definition events_definition(const SpoolEvents *events, uint32_t id) {
    uint32_t index = map_get(&events->process.definition_index, id);
    return index == NONE ? (Definition){TEXT("\"(unnamed)\""), TEXT("\"\"")} : events->process.definitions.items[index];
}
