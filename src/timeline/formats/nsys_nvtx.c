// The ranges and marks of an Nsight Systems export.
#include "timeline/formats/nsys.h"

enum { TYPE = 2, TEXT_COLUMN, TEXT_ID, THREAD, END_THREAD, DOMAIN };
enum {
    MARK = 34,
    NAMES_THREAD = 39,
    PUSH_POP = 59,
    START_END = 60,
    FILE_MARK = 65,
    FILE_PUSH_POP = 70,
    FILE_START_END = 71,
    NAMES_DOMAIN = 75
};

#define SEVERAL (NONE - 1)

typedef struct Nvtx {
    Cupti *cupti;
    int64_t raw_start, raw_stop; // of the session, on the machine's own clock; or both 0
    Map domain_names;            // by process and id
    SliceNumbers in_domains;     // ranges of any but the default domain, with that key
} Nvtx;

static uint64_t domain_key(const Rows *rows) {
    return key_pair((uint32_t)(row_integer_or(rows, THREAD, 0) >> 24), (uint32_t)row_integer_or(rows, DOMAIN, 0));
}

static Text text_in(Cupti *cupti, const Rows *rows) {
    Text text = row_text(rows, TEXT_COLUMN);
    return text.data ? text : builder_text(cupti->builder, cupti_string(cupti, rows, TEXT_ID));
}

// Nsight ends a range that was left open by itself, and then forgets to count from the session's start.
static bool is_raw(const Nvtx *nvtx, int64_t time) {
    return time >= nvtx->raw_start && time <= nvtx->raw_stop && time > nvtx->raw_stop - nvtx->raw_start;
}

static void add_range(Nvtx *nvtx, const Rows *rows) {
    Cupti *cupti = nvtx->cupti;
    Timeline *timeline = cupti->timeline;
    CuptiSlice slice = {.correlation = NO_ID, .record = timeline->facts.records};
    bool is_open = row_is_null(rows, 1) || (nvtx->raw_stop && is_raw(nvtx, row_integer_or(rows, 1, 0)));
    if (is_open ? !cupti_read_time(cupti, rows, 0, &slice.start) : !cupti_read_times(cupti, rows, &slice)) return;
    if (is_open && is_raw(nvtx, slice.start)) slice.start -= nvtx->raw_start;
    int64_t thread = row_integer_or(rows, THREAD, 0);
    slice.label.track = nsys_thread(cupti, thread);
    if (is_open || row_integer_or(rows, END_THREAD, thread) == thread) {
        uint32_t row = cupti_add_range(cupti, slice, text_in(cupti, rows), is_open, rows->place);
        if (row != NONE && row_integer_or(rows, DOMAIN, 0))
            cupti_check(cupti, ARRAY_ADD(nvtx->in_domains, (SliceNumber){domain_key(rows), row}));
        return;
    }
    uint32_t label = builder_point_label(cupti->builder, cupti_name(cupti, text_in(cupti, rows)), cupti->range_category,
                                         slice.label.track);
    AsyncSpan span = {slice.start, slice.start + slice.duration, slice.record, slice.record, label, slice.label.track};
    cupti_give_arguments(cupti, TEXTS_OF_SPANS, timeline->async_spans.count);
    cupti_check(cupti, label != NONE && ARRAY_ADD(timeline->async_spans, span));
}

static uint32_t domain_name(Nvtx *nvtx, uint64_t key) {
    Cupti *cupti = nvtx->cupti;
    uint32_t name = map_get(&nvtx->domain_names, key);
    if (name != NONE && name != NO_NAME) return name;
    cupti->scratch.length = 0;
    buffer_format(&cupti->scratch, "domain %u", (uint32_t)key);
    return cupti_name(cupti, buffer_view(&cupti->scratch));
}

// A name that several domains use becomes DOMAIN:NAME, as in Nsight's own tables.
static void tell_domains_apart(Nvtx *nvtx, size_t first_slice) {
    Cupti *cupti = nvtx->cupti;
    Timeline *timeline = cupti->timeline;
    const SliceNumber *rows = nvtx->in_domains.items, *next = rows, *end = rows + nvtx->in_domains.count;
    Map domains = {0}; // by name
    for (size_t slice = first_slice; slice < slice_count(timeline) && cupti->error->status == WS_OK; slice++) {
        uint32_t domain = next < end && next->slice == slice ? domain_name(nvtx, next++->number) : NO_NAME;
        uint32_t name = slice_label(timeline, slice)->name, known = map_get(&domains, name);
        if (known != domain) cupti_check(cupti, map_put(&domains, name, known == NONE ? domain : SEVERAL));
    }
    for (const SliceNumber *row = rows; row < end && cupti->error->status == WS_OK; row++) {
        Label label = *slice_label(timeline, row->slice);
        if (map_get(&domains, label.name) != SEVERAL) continue;
        Text domain = builder_text(cupti->builder, domain_name(nvtx, row->number));
        cupti->scratch.length = 0;
        buffer_format(&cupti->scratch, "%.*s:", TEXT_ARGS(domain));
        buffer_text(&cupti->scratch, builder_text(cupti->builder, label.name));
        label.name = cupti_name(cupti, buffer_view(&cupti->scratch));
        uint32_t index = builder_label(cupti->builder, label);
        cupti_check(cupti, index != NONE);
        if (index != NONE) timeline->slices.label.items[row->slice] = index;
    }
    map_free(&domains);
}

static void read_session(Nvtx *nvtx) {
    Cupti *cupti = nvtx->cupti;
    int64_t start, stop;
    for (Rows rows = rows_open(cupti->database, "ANALYSIS_DETAILS", "startTime stopTime", cupti->error);
         rows_next(&rows);)
        if (row_integer(&rows, 0, &start) && row_integer(&rows, 1, &stop) && start > 0 && stop > start &&
            !nvtx->raw_stop)
            nvtx->raw_start = start, nvtx->raw_stop = stop;
}

void nsys_read_nvtx(Cupti *cupti) {
    Nvtx nvtx = {cupti};
    size_t first_slice = slice_count(cupti->timeline);
    read_session(&nvtx);
    for (Rows rows =
             cupti_open_events(cupti, "NVTX_EVENTS", "start end eventType text textId globalTid endGlobalTid domainId");
         rows_next(&rows);) {
        int64_t type, time;
        if (!row_integer(&rows, TYPE, &type)) type = row_is_null(&rows, 1) ? MARK : PUSH_POP;
        if (type == PUSH_POP || type == START_END || type == FILE_PUSH_POP || type == FILE_START_END)
            add_range(&nvtx, &rows);
        if (type == NAMES_THREAD)
            nsys_name_thread(cupti, row_integer_or(&rows, THREAD, 0), cupti_name(cupti, text_in(cupti, &rows)));
        if (type == NAMES_DOMAIN)
            cupti_check(cupti,
                        map_put(&nvtx.domain_names, domain_key(&rows), cupti_name(cupti, text_in(cupti, &rows))));
        if ((type == MARK || type == FILE_MARK) && cupti_read_time(cupti, &rows, 0, &time))
            cupti_add_mark(cupti, time, cupti_name(cupti, text_in(cupti, &rows)),
                           nsys_thread(cupti, row_integer_or(&rows, THREAD, 0)));
    }
    if (nvtx.in_domains.count) tell_domains_apart(&nvtx, first_slice);
    map_free(&nvtx.domain_names);
    ARRAY_FREE(nvtx.in_domains);
}
