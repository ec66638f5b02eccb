#include "timeline/formats/torchtracer.h"

#include <inttypes.h>

bool torchtracer_recognize(const Reading *reading) {
    const Database *database = reading->database;
    return database_has_table(database, "RECORDS") && database_has_table(database, "FUNCTIONS") &&
           database_has_table(database, "FILENAMES");
}

static Map read_names(Cupti *cupti, const Database *database, const char *table) {
    Map names = {0};
    int64_t id;
    for (Rows rows = rows_open(database, table, "id value", cupti->error); rows_next(&rows);)
        if (row_integer(&rows, 0, &id) && row_text(&rows, 1).data)
            cupti_check(cupti, map_put(&names, (uint64_t)id, cupti_name(cupti, row_text(&rows, 1))));
    return names;
}

static bool is_the_tracer(Text file) {
    return text_is(file, "torchtracer.py") || text_ends(file, "/torchtracer.py") || text_ends(file, "\\torchtracer.py");
}

static int by_time(const void *left, const void *right) {
    const PythonEvent *a = left, *b = right;
    if (a->time != b->time) return COMPARE(a->time, b->time);
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->row, b->row);
}

void torchtracer_read_events(Cupti *cupti, const Database *database, PythonEvents *events) {
    enum { ID = 1, FILE_NAME, FUNCTION, LINE, WHAT };
    enum { CALL, EXCEPTION, NEXT_LINE, RETURN, C_CALL, C_EXCEPTION, C_RETURN };
    Map files = read_names(cupti, database, "FILENAMES"), functions = read_names(cupti, database, "FUNCTIONS");
    for (Rows rows = rows_open(database, "RECORDS", "timestamp id filename function line what", cupti->error);
         rows_next(&rows);) {
        int64_t what = row_integer_or(&rows, WHAT, -1);
        PythonEvent event = {0,
                             row_integer_or(&rows, ID, 0),
                             row_integer_or(&rows, LINE, 0),
                             rows.place.value,
                             map_get(&functions, (uint64_t)row_integer_or(&rows, FUNCTION, -1)),
                             map_get(&files, (uint64_t)row_integer_or(&rows, FILE_NAME, -1)),
                             what == CALL || what == C_CALL};
        if (what < CALL || what > C_RETURN || event.function == NONE || event.file == NONE)
            cupti_skip_row(cupti, &rows);
        else if (cupti_read_time(cupti, &rows, 0, &event.time) && what != EXCEPTION && what != NEXT_LINE &&
                 !is_the_tracer(builder_text(cupti->builder, event.file)))
            cupti_check(cupti, ARRAY_ADD(*events, event));
    }
    ARRAY_SORT(*events, by_time);
    map_free(&files);
    map_free(&functions);
}

// The thread that Python ran on is not recorded. It is taken to be that of the first range, or else of the first call.
static uint32_t python_track(Builder *builder) {
    const Timeline *timeline = &builder->timeline;
    size_t best = SIZE_MAX;
    for (size_t slice = 0; slice < slice_count(timeline); slice++) {
        if (!slice_is_host_work(timeline, slice)) continue;
        int by_kind = best == SIZE_MAX ? -1
                                       : (slice_kind(timeline, slice) == SLICE_API_CALL) -
                                             (slice_kind(timeline, best) == SLICE_API_CALL);
        if (by_kind < 0 || (!by_kind && slice_start(timeline, slice) < slice_start(timeline, best))) best = slice;
    }
    return best == SIZE_MAX ? builder_track(builder, TEXT("1"), TEXT("1")) : slice_track(timeline, best);
}

static uint32_t add_frame(Cupti *cupti, const PythonEvent *call, uint32_t track, uint32_t category) {
    cupti->scratch.length = 0;
    buffer_text(&cupti->scratch, builder_text(cupti->builder, call->file));
    buffer_format(&cupti->scratch, ":%" PRId64, call->line);
    Label label = {call->function, category, track, cupti_name(cupti, buffer_view(&cupti->scratch)),
                   .kind = SLICE_PYTHON};
    return cupti_add_slice(cupti, (CuptiSlice){call->time, 0, NO_ID, call->row - 1, label});
}

bool torchtracer_load(const Reading *reading, Builder *builder, ws_error *error) {
    Cupti cupti = cupti_begin(reading->database, builder, error);
    Timeline *timeline = &builder->timeline;
    PythonEvents events = {0};
    uint32_t track = python_track(builder), category = cupti_name(&cupti, TEXT("python_function"));
    size_t open_ranges = builder->unclosed.count;
    cupti_check(&cupti, track != NONE);
    timeline->facts.waiting_track = track;
    timeline->facts.producer =
        cupti_name(&cupti, timeline->facts.producer ? TEXT("torchtracer and nvprof") : TEXT("torchtracer"));
    torchtracer_read_events(&cupti, reading->database, &events);
    for (size_t i = 0; i < events.count && error->status == WS_OK; i++) {
        const PythonEvent *event = &events.items[i];
        if (event->is_call) {
            uint32_t frame = add_frame(&cupti, event, track, category);
            cupti_check(&cupti, frame != NONE && ARRAY_ADD(builder->unclosed, frame));
        } else if (builder->unclosed.count > open_ranges) {
            uint32_t frame = builder->unclosed.items[--builder->unclosed.count];
            timeline->slices.duration.items[frame] = event->time - slice_start(timeline, frame);
        } else {
            damage_note_at(&timeline->damage, DAMAGE_SURPLUS_END, (Place){AT_ROW, event->row, "RECORDS"});
        }
    }
    for (size_t i = open_ranges; i < builder->unclosed.count; i++)
        damage_note_at(&timeline->damage, DAMAGE_UNCLOSED_BEGIN,
                       (Place){AT_ROW, slice_record(timeline, builder->unclosed.items[i]) + 1, "RECORDS"});
    ARRAY_FREE(events);
    return cupti_end(&cupti);
}
