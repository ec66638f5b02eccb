// Why each device was idle, how long launches took to start, and what the host was doing in the longest gaps.
#include "analysis/analysis.h"
#include "analysis/timeline/breakdown.h"
#include "analysis/timeline/gaps.h"
#include "base/cxx_name.h"
#include "base/map.h"
#include "base/sort.h"
#include "timeline/nesting.h"

enum { MOST_GAPS = 100, MOST_FRAMES = 12 };

static const Column IDLE_COLUMNS[] = {
    {"device", WS_TYPE_ID, "device", COLUMN_HEADING},
    {"name", WS_TYPE_TEXT, "name", COLUMN_HEADING | COLUMN_FLEXIBLE | COLUMN_OPTIONAL},
    {"span_ns", WS_TYPE_TIME, "span", COLUMN_OPTIONAL},
    {"idle_ns", WS_TYPE_TIME, "idle", COLUMN_WHOLE},
    {"gaps", WS_TYPE_COUNT, "gaps", COLUMN_OPTIONAL},
    {"host_ns", WS_TYPE_TIME, "before launch", COLUMN_BAR},
    {"call_ns", WS_TYPE_TIME, "in launch call", COLUMN_BAR},
    {"queued_ns", WS_TYPE_TIME, "queued", COLUMN_BAR},
    {"unknown_ns", WS_TYPE_TIME, "unknown", COLUMN_BAR | COLUMN_OPTIONAL},
};
static const TableKind IDLE = {"idle", "Idle time", COLUMNS(IDLE_COLUMNS), LAYOUT_PANELS, 16};

static const Column LAUNCH_COLUMNS[] = {
    {"launches", WS_TYPE_COUNT, "launches", 0},
    {"least_latency_ns", WS_TYPE_TIME, "least", 0},
    {"median_latency_ns", WS_TYPE_TIME, "median", 0},
    {"most_latency_ns", WS_TYPE_TIME, "most", 0},
    {"skewed", WS_TYPE_COUNT, NULL, 0},
};
static const TableKind LAUNCHES = {"launches", "Launch latency", COLUMNS(LAUNCH_COLUMNS), LAYOUT_GRID, 0};

static const Column GAP_COLUMNS[] = {
    {"duration_ns", WS_TYPE_TIME, "length", 0},
    {"start_ns", WS_TYPE_TIME, "at", 0},
    {"cause", WS_TYPE_TEXT, "mostly", 0},
    {"device", WS_TYPE_ID, "device", COLUMN_OPTIONAL},
    {"host_ns", WS_TYPE_TIME, NULL, 0},
    {"call_ns", WS_TYPE_TIME, NULL, 0},
    {"queued_ns", WS_TYPE_TIME, NULL, 0},
    {"unknown_ns", WS_TYPE_TIME, NULL, 0},
    {"next", WS_TYPE_TEXT, NULL, 0},
    {"frames", WS_TYPE_TEXT, "host frames, innermost first", COLUMN_FLEXIBLE},
};
static const TableKind GAPS = {"gaps", "Longest gaps", COLUMNS(GAP_COLUMNS), LAYOUT_GRID, 10};

typedef struct Longest {
    Gap gaps[MOST_GAPS]; // in order
    size_t count;
} Longest;

static void keep_if_long(Longest *longest, const Gap *gap) {
    size_t at = longest->count;
    while (at && longest->gaps[at - 1].end - longest->gaps[at - 1].start < gap->end - gap->start)
        at--;
    if (at == MOST_GAPS) return;
    longest->count += longest->count < MOST_GAPS;
    memmove(longest->gaps + at + 1, longest->gaps + at, (longest->count - at - 1) * sizeof *gap);
    longest->gaps[at] = *gap;
}

static void add_device(const Selection *selection, const Device *device, Longest *longest, ws_table *table) {
    const Timeline *timeline = selection->timeline;
    Breakdown parts = break_down(selection, device);
    int64_t of[IDLE_CAUSES] = {0}, count = 0;
    Gap gap;
    for (Gaps gaps = gaps_of(selection, device); gaps_next(&gaps, &gap); count++) {
        for (IdleCause cause = 0; cause < IDLE_CAUSES; cause++)
            of[cause] += gap.of[cause];
        keep_if_long(longest, &gap);
    }
    if (parts.is_placed)
        TABLE_ADD(table, cell_int(device->id), cell_name(timeline, device->name), cell_int(parts.span),
                  cell_int(parts.idle), cell_int(count), cell_int(of[IDLE_HOST]), cell_int(of[IDLE_CALL]),
                  cell_int(of[IDLE_QUEUED]), cell_int(of[IDLE_UNKNOWN]));
    else
        table_add_note(table, "No activity of device %lld has a usable start.", (long long)device->id);
}

static bool add_launches(const Selection *selection, ws_result *result) {
    KeyedArray latencies = {0};
    Map places = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < selection->activities.count; i++) {
        const Activity *activity = &selection->activities.items[i];
        if (activity->launch == NONE || !activity_is_placed(activity)) continue;
        int64_t latency = activity->start - activity->launch_start;
        uint32_t place = map_get(&places, activity->launch);
        if (place == NONE)
            ok =
                map_put(&places, activity->launch, (uint32_t)latencies.count) && ARRAY_ADD(latencies, (Keyed){latency});
        else if (place < latencies.count)
            latencies.items[place].key = MIN(latencies.items[place].key, latency);
    }
    ok = ok && sort_keyed(&latencies);
    size_t count = latencies.count, skewed = 0;
    while (skewed < count && latencies.items[skewed].key < 0)
        skewed++;
    ws_table *table = result_add_table(result, &LAUNCHES);
    if (count)
        TABLE_ADD(table, cell_uint(count), cell_int(latencies.items[0].key),
                  cell_int(latencies.items[(count - 1) / 2].key), cell_int(latencies.items[count - 1].key),
                  cell_uint(skewed));
    else
        TABLE_ADD(table, cell_int(0), CELL_UNKNOWN, CELL_UNKNOWN, CELL_UNKNOWN, cell_int(0));
    if (skewed)
        table_add_note(table, "Work that starts before its launch shows skew between the clocks. Such launches: %zu.",
                       skewed);
    if (!count && selection->activities.count)
        table_add_note(table, "The trace links no activity to one launch, so the causes of idle time are not known.");
    ARRAY_FREE(latencies);
    map_free(&places);
    return ok;
}

static size_t depth_of(const Nesting *nesting, uint32_t place) {
    size_t depth = 0;
    for (; place != NONE && depth < MOST_FRAMES; place = nesting->parent.items[place])
        depth++;
    return depth;
}

static bool says_more(const Timeline *timeline, uint32_t place, uint32_t other) {
    const Track *tracks = timeline->tracks.items;
    uint32_t a = timeline->nesting.order.items[place], b = timeline->nesting.order.items[other];
    int order = COMPARE(depth_of(&timeline->nesting, place), depth_of(&timeline->nesting, other));
    if (!order) order = COMPARE(slice_start(timeline, a), slice_start(timeline, b));
    if (!order)
        order = text_compare(timeline_text(timeline, tracks[slice_track(timeline, b)].id),
                             timeline_text(timeline, tracks[slice_track(timeline, a)].id));
    return order > 0;
}

// On the launching thread. If nothing is open there, as in a backward thread that has no work yet, then on the thread
// of that process, or of any if the launch is not known, that is deepest in calls.
static uint32_t frame_at(const Timeline *timeline, uint32_t launch, int64_t time) {
    const Nesting *nesting = &timeline->nesting;
    uint32_t best = launch == NONE ? NONE : nesting_at(nesting, timeline, slice_track(timeline, launch), time);
    if (best != NONE) return best;
    for (uint32_t track = 0; track < timeline->tracks.count; track++) {
        if (launch != NONE && timeline->tracks.items[track].process != slice_process(timeline, launch)) continue;
        uint32_t place = nesting_at(nesting, timeline, track, time);
        if (place != NONE && slice_is_host_work(timeline, nesting->order.items[place]) &&
            (best == NONE || says_more(timeline, place, best)))
            best = place;
    }
    return best;
}

// The frames are those in the middle of the gap's largest part.
static void add_gap(const Timeline *timeline, const Gap *gap, Buffer *text, ws_table *table) {
    static const char *const CAUSES[] = {"host", "call", "queued", "unknown"};
    IdleCause most = IDLE_HOST;
    int64_t time = gap->start;
    for (IdleCause cause = 0; cause < IDLE_CAUSES; cause++)
        if (gap->of[cause] > gap->of[most]) most = cause;
    for (IdleCause cause = 0; cause <= most; cause++)
        time += gap->of[cause] / (cause == most ? 2 : 1);
    text->length = 0;
    cxx_short_name(text, activity_name(timeline, gap->next));
    size_t next_length = text->length, depth = 0;
    for (uint32_t place = frame_at(timeline, gap->next->launch, time); place != NONE && depth < MOST_FRAMES;
         place = timeline->nesting.parent.items[place]) {
        if (depth++) buffer_string(text, " < ");
        buffer_text(text, slice_name(timeline, timeline->nesting.order.items[place]));
    }
    if (text->failed) return;
    TABLE_ADD(table, cell_int(gap->end - gap->start), cell_int(gap->start - timeline->facts.start),
              cell_string(CAUSES[most]), cell_int(activity_device(timeline, gap->next)->id),
              cell_int(gap->of[IDLE_HOST]), cell_int(gap->of[IDLE_CALL]), cell_int(gap->of[IDLE_QUEUED]),
              cell_int(gap->of[IDLE_UNKNOWN]), cell_text((Text){buffer_view(text).data, next_length}),
              cell_if(depth > 0, cell_text(text_from(buffer_view(text), next_length))));
}

static bool run(const Timeline *timeline, const Request *request, ws_result *result) {
    const Selection *selection = request->selection;
    Longest longest = {.count = 0};
    ws_table *table = result_add_table(result, &IDLE);
    for (size_t i = 0; i < selection->devices.count; i++)
        add_device(selection, &selection->devices.items[i], &longest, table);
    if (why_no_device_work(request->selection)) table_add_note(table, "%s", why_no_device_work(request->selection));
    if (!add_launches(selection, result)) return false;
    table = result_add_table(result, &GAPS);
    Buffer text = {0};
    for (size_t i = 0; i < longest.count; i++)
        add_gap(timeline, &longest.gaps[i], &text, table);
    bool ok = !text.failed;
    buffer_free(&text);
    return ok;
}

static const TimelinePass PASS = {run, NEEDS_NESTING};

const Analysis IDLE_ANALYSIS = {
    "idle",
    "Show why devices were idle, and what the host did meanwhile",
    "trace.json --device 0",
    .traits = ANALYSIS_IN_REPORT,
    .timeline = {&PASS},
};
