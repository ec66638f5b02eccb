// Perfetto's protobuf. Its packets are decoded in order, and its events are then made in shares, on all threads.
#include <inttypes.h>

#include "timeline/formats/perfetto/translate.h"
#include "timeline/formats/readers.h"
#include "timeline/formats/unread.h"

enum { EVENTS_IN_SHARE = 4096 };

// Text begins with the same byte, a line feed, but has no bytes as low as protobuf's tags and lengths.
bool perfetto_recognize(const Reading *reading) {
    Wire trace = wire_of(reading->head);
    bool is_whole = wire_next(&trace), is_binary = false;
    if (trace.tag != TRACE_PACKET || (is_whole && trace.at < trace.end && *trace.at != TRACE_PACKET)) return false;
    Wire packet = wire_of(trace.bytes);
    while (wire_next(&packet)) {
    }
    if (packet.fault && (is_whole || packet.fault == WIRE_GARBLED)) return false;
    for (size_t i = 0; i < MIN(reading->head.length, 256U); i++)
        is_binary |= reading->head.data[i] > 0 && reading->head.data[i] < '\t';
    return is_binary && trace.value && (is_whole || packet.tag >= PACKET_CLOCKS);
}

static size_t event_count(const Decoded *trace) {
    return trace->metadata.count + trace->items.count + trace->arrows.count;
}

static size_t shares_of_events(const Decoded *trace) {
    return (event_count(trace) + EVENTS_IN_SHARE - 1) / EVENTS_IN_SHARE;
}

static bool add_events(Translator *translator, size_t share) {
    const Decoded *trace = translator->trace;
    size_t first_item = trace->metadata.count, first_arrow = first_item + trace->items.count;
    bool ok = true;
    for (size_t i = share * EVENTS_IN_SHARE; ok && i < MIN((share + 1) * EVENTS_IN_SHARE, event_count(trace)); i++)
        ok = i < first_item    ? translate_metadata(translator, trace->metadata.items[i])
             : i < first_arrow ? translate_item(translator, &trace->items.items[i - first_item], i)
                               : translate_arrow(translator, &trace->arrows.items[i - first_arrow]);
    return ok;
}

static bool add_share(void *context, size_t share, ChromeSegment *segment, ChromeWorker *worker) {
    const Decoded *trace = context;
    Translator translator = {trace, segment, worker, segment->segment.builder.needs & NEEDS_ARGUMENTS};
    bool ok = share < shares_of_events(trace)
                  ? add_events(&translator, share)
                  : translate_run(&translator, &trace->runs.items[share - shares_of_events(trace)]);
    buffer_free(&translator.text);
    return ok && !worker->scratch.failed;
}

static Value root_of(Decoded *trace) {
    if (trace->root.kind) return trace->root;
    trace->scratch.length = 0;
    buffer_string(&trace->scratch, "{\"convertedFrom\":\"Perfetto\"");
    if (trace->epoch > 0) buffer_format(&trace->scratch, ",\"baseTimeNanoseconds\":%" PRId64, trace->epoch);
    buffer_char(&trace->scratch, '}');
    return decoded_json(trace, buffer_view(&trace->scratch));
}

bool perfetto_load(const Reading *reading, Builder *builder, ws_error *error) {
    Decoded trace = {.epoch = NO_TIME, .latest = NO_TIME, .damage = &builder->timeline.damage};
    if (source_read_whole(reading->source, &trace.file, trace.damage, error) && perfetto_decode(&trace, error)) {
        ChromeFeed feed = {&trace, shares_of_events(&trace) + trace.runs.count, add_share, root_of(&trace)};
        if (!feed.root.kind || !chrome_load_feed(feed, reading->options, builder, error) ||
            (!trace.root.kind && !builder_keep_dropped(builder)) || !unread_remark(builder, TEXT(""), &trace.unread))
            fail_memory(error);
    }
    decoded_free(&trace);
    return error->status == WS_OK;
}
