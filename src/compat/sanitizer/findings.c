#include <inttypes.h>
#include <stdlib.h>

#include "compat/sanitizer/problems.h"

enum { MOST_FINDINGS = 20 };

static const Column VERDICT_COLUMNS[] = {
    {"verdict", WS_TYPE_TEXT, "Verdict"},
    {"problems", WS_TYPE_COUNT, "Problems"},
    {"counted_errors", WS_TYPE_COUNT, "Errors, as the sanitizer counts"},
    {"unprinted_errors", WS_TYPE_COUNT, "Not printed"},
};
static const Column PROBLEM_COLUMNS[] = {
    {"code", WS_TYPE_TEXT, "Problem"},
    {"severity", WS_TYPE_TEXT},
    {"reports", WS_TYPE_COUNT, "Reports"},
    {"hazards", WS_TYPE_COUNT},
    {"bytes", WS_TYPE_BYTES},
    {"what", WS_TYPE_TEXT},
    {"access", WS_TYPE_TEXT},
    {"function", WS_TYPE_TEXT, "Function", COLUMN_FLEXIBLE},
    {"pc", WS_TYPE_TEXT, "PC"},
    {"source", WS_TYPE_TEXT, "Source", COLUMN_OPTIONAL},
    {"other_access", WS_TYPE_TEXT},
    {"other_function", WS_TYPE_TEXT},
    {"other_pc", WS_TYPE_TEXT},
    {"other_source", WS_TYPE_TEXT},
    {"thread", WS_TYPE_TEXT},
    {"block", WS_TYPE_TEXT},
    {"detail", WS_TYPE_TEXT},
    {"host_frame", WS_TYPE_TEXT},
    {"log", WS_TYPE_TEXT},
    {"line", WS_TYPE_ID, "Log line", COLUMN_OPTIONAL},
};
static const TableKind VERDICT = {"verdict", "Compute Sanitizer", COLUMNS(VERDICT_COLUMNS), LAYOUT_FACTS};
static const TableKind PROBLEMS = {"problems", "Problems", COLUMNS(PROBLEM_COLUMNS), LAYOUT_GRID, MOST_FINDINGS};

#define PLACE_CELLS(place)                                                                                             \
    cell_text((place).access), cell_text((place).function), cell_text((place).pc), cell_text((place).source)

static void add_place(Buffer *out, const char *front, const CodePlace *place) {
    if (!place->function.data && !place->pc.data) return;
    buffer_string(out, front);
    if (place->access.data) buffer_format(out, "%.*s ", TEXT_ARGS(place->access));
    buffer_string(out, "at ");
    if (place->source.data) buffer_format(out, "%.*s in ", TEXT_ARGS(place->source));
    buffer_text(out, place->function);
    if (place->function.data && place->pc.data) buffer_char(out, '+');
    buffer_text(out, place->pc);
}

static void add_count(Buffer *out, const Problem *problem) {
    if (problem->hazards > 0)
        buffer_format(out, " (%" PRId64 " hazard%s)", problem->hazards, problem->hazards > 1 ? "s" : "");
    else if (problem->reports > 1 && problem->bytes >= 0)
        buffer_format(out, " (%" PRId64 " reports, of %" PRId64 " bytes in all)", problem->reports, problem->bytes);
    else if (problem->reports > 1)
        buffer_format(out, " (%" PRId64 " reports)", problem->reports);
}

static Text without_full_stop(Text text) {
    text.length -= text_ends(text, ".");
    return text;
}

static const char *code_of(const Problem *problem) {
    bool is_doubtful = !strcmp(problem->kind->code, "data-race") && problem->severity != WS_SEVERITY_ERROR;
    return is_doubtful ? "possible-race" : problem->kind->code;
}

static void add_finding(ws_result *result, const Problem *problem, const ws_table *table, size_t row) {
    Buffer words = {0};
    buffer_text(&words, without_full_stop(problem->title));
    add_place(&words, problem->place.access.data ? ": " : " ", &problem->place);
    add_place(&words, " and ", &problem->other_place);
    if (problem->host_frame.data)
        buffer_format(&words, ", %s from %.*s", problem->place.pc.data ? "launched" : "called",
                      TEXT_ARGS(problem->host_frame));
    if (problem->thread.data && problem->block.data)
        buffer_format(&words, ", first by thread (%.*s) of block (%.*s)", TEXT_ARGS(problem->thread),
                      TEXT_ARGS(problem->block));
    if (problem->detail.data) buffer_format(&words, ": %.*s", TEXT_ARGS(without_full_stop(problem->detail)));
    add_count(&words, problem);
    result_add_finding(result, (Finding){code_of(problem), problem->severity, NULL, problem->kind->advice, table, row},
                       "%.*s.", TEXT_ARGS(buffer_view(&words)));
    result->failed |= words.failed;
    buffer_free(&words);
}

static void add_row(ws_table *table, const Problem *problem) {
    TABLE_ADD(table, cell_string(code_of(problem)), cell_string(severity_name(problem->severity)),
              cell_int(problem->reports), cell_known(problem->hazards), cell_known(problem->bytes),
              cell_text(problem->title), PLACE_CELLS(problem->place), PLACE_CELLS(problem->other_place),
              cell_text(problem->thread), cell_text(problem->block), cell_text(problem->detail),
              cell_text(problem->host_frame), cell_string(problem->path), cell_uint(problem->line));
}

static const char *verdict_of(const Problems *problems) {
    bool has_gap = problems->has_unfinished_log, has_warning = false, has_error = problems->counted_errors > 0;
    for (const Problem *each = problems->list.items; each < problems->list.items + problems->list.count; each++) {
        has_gap |= each->kind->is_gap;
        has_warning |= !each->kind->is_gap && each->severity == WS_SEVERITY_WARNING;
        has_error |= each->severity == WS_SEVERITY_ERROR;
    }
    return has_error ? "error" : has_warning ? "warning" : has_gap ? "unknown" : "clean";
}

void sanitizer_describe(const Problems *problems, ws_result *result) {
    result->is_about_all = true;
    ws_table *verdict = result_add_table(result, &VERDICT), *table = result_add_table(result, &PROBLEMS);
    TABLE_ADD(verdict, cell_string(verdict_of(problems)), cell_uint(problems->list.count),
              cell_if(problems->counted_errors || !problems->has_unfinished_log, cell_sum(problems->counted_errors)),
              cell_sum(problems->unprinted_errors));
    // Within a severity the logs' order stays, since the first fault often causes the rest.
    size_t rows = 0, errors = 0;
    for (int severity = WS_SEVERITY_ERROR; severity >= WS_SEVERITY_INFO; severity--) {
        for (size_t i = 0; i < problems->list.count; i++) {
            const Problem *problem = &problems->list.items[i];
            if ((int)problem->severity != severity) continue;
            errors += severity == WS_SEVERITY_ERROR;
            add_row(table, problem);
            if (rows < MOST_FINDINGS) add_finding(result, problem, table, rows);
            rows++;
        }
    }
    if (rows > MOST_FINDINGS) table_add_note(table, "Only the first %d problems are findings.", MOST_FINDINGS);
    int64_t unseen = problems->unprinted_errors || errors ? problems->unprinted_errors : problems->counted_errors;
    if (unseen)
        result_add_finding(result,
                           (Finding){"unprinted-errors", WS_SEVERITY_ERROR,
                                     .advice = "Run the sanitizer with --print-limit 0 to see all.", verdict},
                           "The sanitizer counted %" PRId64 " error%s that the log does not show as such.", unseen,
                           unseen > 1 ? "s" : "");
}
