// Ending a recording.
#include <inttypes.h>

#include "record/folder.h"
#include "record/session.h"
#include "result/result.h"
#include "timeline/formats/chrome/export.h"
#include "timeline/formats/vocabulary.h"
#include "warpsight/recording.h"

static const Column SOURCE_COLUMNS[] = {{"source", WS_TYPE_TEXT, "source"},
                                        {"events", WS_TYPE_COUNT, "events"},
                                        {"problem", WS_TYPE_TEXT, "problem", COLUMN_FLEXIBLE | COLUMN_OPTIONAL}};
static const TableKind SOURCES = {"sources", "Sources", COLUMNS(SOURCE_COLUMNS), LAYOUT_GRID};

bool spool_folder_write(const char *path, Output *output, SpoolReport *report, Damage *damage, ws_error *error) {
    size_t largest = pages_largest();
    pages_set_largest(LARGEST_BOUNDED_ARRAY);
    Builder builder;
    Buffer text = {0};
    bool ok = builder_init(&builder, NEEDS_READ) && spool_folder_read(&(Reading){path}, &builder, report, error) &&
              finish_with_vocabulary(&builder);
    if (!ok) fail_memory(error);
    // What the events show is found again when the trace is read.
    *damage = builder.timeline.damage;
    damage->kinds &= ~(BIT(DAMAGE_DROPPED_RECORDS) | BIT(DAMAGE_STREAM_OVERLAP) | BIT(DAMAGE_ZEROED_TIME));
    Source *source = ok && output ? chrome_export(&builder.timeline, NULL, error) : NULL;
    while (source && source_append(source, &text, damage, error) && output_write(output, buffer_view(&text)))
        text.length = 0;
    source_close(source);
    buffer_free(&text);
    builder_free(&builder);
    pages_set_largest(largest);
    error_name_file(error, path);
    return error->status == WS_OK;
}

static bool write_trace(const char *folder, const char *path, SpoolReport *report, Damage *damage, ws_error *error) {
    OutputOptions options = {.compression = compression_of_name(path, NULL), .frame_bytes = PARALLEL_FRAME_BYTES};
    Output *output = output_open(path, options, error);
    bool ok = output && spool_folder_write(folder, output, report, damage, error) && output_commit(output, error);
    output_close(output);
    return ok;
}

static void add_outcome(const char *folder, const SpoolReport *report, ws_result *result) {
    SpoolSession *session = session_join(folder);
    ws_table *table = result_add_table(result, &SOURCES);
    for (SpoolSource source = 0; source < SPOOL_SOURCES; source++) {
        const SourceReport *own = &report->sources[source];
        if (!session || session->sources & BIT(source))
            TABLE_ADD(table, cell_string(SPOOL_SOURCE_NAMES[source]), cell_uint(own->events),
                      cell_string(*own->reason ? own->reason : NULL));
    }
    ws_error stopped = {WS_OK}, dropped = {WS_OK};
    if (session && session->failure) {
        error_set_system(&stopped, session->failure, "recording stopped early, since its spool could not be written");
        result_add_warning(result, text_of(damage_code(DAMAGE_INCOMPLETE_CAPTURE)), text_of(stopped.message), 1);
    }
    if (report->dropped) {
        error_set(&dropped, WS_ERROR_IO, "records dropped: %" PRIu64, report->dropped);
        result_add_warning(result, text_of(damage_code(DAMAGE_DROPPED_RECORDS)), text_of(dropped.message),
                           report->dropped);
    }
    session_close(session);
}

ws_result *ws_recording_save(const char *folder, const char *path, ws_error *error) {
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    SpoolReport report = {0};
    Damage damage = {0};
    ws_result *result = write_trace(folder, path, &report, &damage, error) ? result_new("record", error) : NULL;
    if (!result) return NULL;
    add_outcome(folder, &report, result);
    const char *compression = compression_name(compression_of_name(path, NULL));
    result_add_input(result, (Input){text_of(path), "chrome", "Chrome trace", compression, WS_TIMELINE, report.events},
                     &damage);
    if (!damage.kinds) spool_folder_remove(folder);
    return result_check(result, error);
}
