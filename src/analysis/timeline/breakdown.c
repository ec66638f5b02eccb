// Where each device's time went. Compute, exposed communication, exposed memory and idle add up to the span.
#include <inttypes.h>

#include "analysis/analysis.h"
#include "analysis/timeline/coverage.h"

static const Column DEVICE_COLUMNS[] = {
    {"device", WS_TYPE_ID, "device", COLUMN_HEADING},
    {"name", WS_TYPE_TEXT, "name", COLUMN_HEADING | COLUMN_FLEXIBLE | COLUMN_OPTIONAL},
    {"process", WS_TYPE_TEXT, NULL, 0},
    {"span_ns", WS_TYPE_TIME, "span", COLUMN_WHOLE},
    {"busy_ns", WS_TYPE_TIME, "busy", COLUMN_BAR},
    {"idle_ns", WS_TYPE_TIME, "idle", COLUMN_BAR},
    {"compute_ns", WS_TYPE_TIME, "compute", COLUMN_BAR},
    {"communication_ns", WS_TYPE_TIME, "communication", COLUMN_BAR},
    {"memory_ns", WS_TYPE_TIME, "memory", COLUMN_BAR},
    {"overlap_ns", WS_TYPE_TIME, NULL, 0},
    {"activity_ns", WS_TYPE_TIME, "summed", COLUMN_OPTIONAL},
    {"overlap_share", WS_TYPE_SHARE, "comm. overlapped", COLUMN_OPTIONAL},
    {"exposed_communication_ns", WS_TYPE_TIME, NULL, 0},
    {"exposed_memory_ns", WS_TYPE_TIME, NULL, 0},
    {"activities", WS_TYPE_COUNT, NULL, 0},
};
static const TableKind DEVICES = {"devices", "Devices", COLUMNS(DEVICE_COLUMNS), LAYOUT_PANELS, 16};

typedef struct Breakdown {
    Coverage all, kernels, of[WORK_CLASSES];
    int64_t start, summed;
} Breakdown;

static Breakdown break_down(const Timeline *timeline, const Device *device) {
    Breakdown parts = {0};
    const Activity *first = timeline->activities.items + device->first_activity;
    for (const Activity *activity = first; activity < first + device->activity_count; activity++) {
        parts.summed = add_saturating(parts.summed, slice_duration(timeline, activity->slice));
        if (!slice_is_placed(timeline, activity->slice)) continue;
        int64_t start = slice_start(timeline, activity->slice), end = slice_end(timeline, activity->slice);
        if (!parts.all.has_begun) parts.start = start;
        coverage_add(&parts.all, start, end);
        coverage_add(&parts.of[activity->work], start, end);
        if (activity->work != WORK_MEMORY) coverage_add(&parts.kernels, start, end);
    }
    return parts;
}

static void add_device(const Timeline *timeline, const Device *device, ws_table *table) {
    Breakdown parts = break_down(timeline, device);
    bool is_placed = parts.all.has_begun;
    int64_t span = parts.all.until - parts.start, busy = parts.all.length;
    int64_t compute = parts.of[WORK_COMPUTE].length, communication = parts.of[WORK_COMMUNICATION].length;
    int64_t exposed = parts.kernels.length - compute, overlap = communication - exposed;
    TABLE_ADD(table, cell_int(device->id), cell_name(timeline, device->name),
              cell_name(timeline, timeline->processes.items[device->process].id), cell_if(is_placed, cell_int(span)),
              cell_if(is_placed, cell_int(busy)), cell_if(is_placed, cell_int(span - busy)),
              cell_if(is_placed, cell_int(compute)), cell_if(is_placed, cell_int(communication)),
              cell_if(is_placed, cell_int(parts.of[WORK_MEMORY].length)), cell_if(is_placed, cell_int(overlap)),
              cell_sum(parts.summed), cell_share(overlap, communication), cell_if(is_placed, cell_int(exposed)),
              cell_if(is_placed, cell_int(busy - parts.kernels.length)), cell_uint(device->activity_count));
    if (!is_placed) table_add_note(table, "No activity of device %" PRId64 " has a usable start.", device->id);
}

bool timeline_breakdown(Timeline *timeline, const Request *request, ws_result *result) {
    (void)request;
    ws_table *table = result_add_table(result, &DEVICES);
    bool is_classed_by_name = false;
    for (size_t i = 0; i < timeline->devices.count; i++) {
        add_device(timeline, &timeline->devices.items[i], table);
        is_classed_by_name |= timeline->devices.items[i].is_classed_by_name;
    }
    if (is_classed_by_name)
        table_add_note(table, "The trace does not say what kind of work each slice is, so that was told by name.");
    return true;
}
