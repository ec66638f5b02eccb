// Comparing two traces.
#include "analysis/timeline/diff.h"
#include "trace/instructions.h"

static void add_side(const ws_trace *trace, const char *role, uint64_t records, const Damage *damage,
                     ws_result *result) {
    Input input = trace_as_input(trace, records);
    input.role = role;
    result_add_input(result, input, damage);
}

static bool enter(ws_trace *trace, const ws_analyze_options *options, Part *part, ws_error *error) {
    trace_require(trace, false, true);
    if (trace_enter_part(trace, options, part, error)) return true;
    error_name_file(error, trace->path);
    return false;
}

static void diff_timelines(ws_trace *a, ws_trace *b, const ws_analyze_options *options, ws_result *result,
                           ws_error *error) {
    DiffRequest request = {options->flags & WS_ANALYZE_BY_OPERATOR ? JOIN_OPERATORS
                           : options->flags & WS_ANALYZE_BY_KERNEL ? JOIN_KERNELS
                                                                   : JOIN_AS_FITS,
                           options->flags & WS_ANALYZE_GATE, options->regression_percent};
    Part parts[SIDES];
    if (!enter(a, options, &parts[0], error)) return;
    if (enter(b, options, &parts[1], error)) {
        result->failed |= !timeline_diff(parts, request, result);
        add_side(a, "A", a->timeline->records, &a->timeline->damage, result);
        add_side(b, "B", b->timeline->records, &b->timeline->damage, result);
        part_leave(&parts[1]);
    }
    part_leave(&parts[0]);
}

static bool can_compare(const ws_trace *a, const ws_trace *b, const ws_analyze_options *options, ws_error *error) {
    if (ws_trace_kind(a) != ws_trace_kind(b))
        return FAIL(error, WS_ERROR_ARGUMENT,
                    "%s is a %s and %s is a %s; a diff needs two timelines or two instruction traces", a->path,
                    a->format->title, b->path, b->format->title);
    if (options->flags & WS_ANALYZE_GATE && !(options->regression_percent >= 0))
        return FAIL(error, WS_ERROR_ARGUMENT, "the percentage of a gate cannot be negative");
    return ws_trace_kind(a) == WS_TIMELINE || !(options->flags || options_choose_a_part(options)) ||
           FAIL(error, WS_ERROR_ARGUMENT,
                "instruction traces are compared whole; parts, rows and gates are for timelines");
}

ws_result *ws_trace_diff(ws_trace *a, ws_trace *b, const ws_analyze_options *options, ws_error *error) {
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    ws_analyze_options known;
    if (!options_copy(&known, sizeof known, options, error) || !can_compare(a, b, &known, error)) return NULL;
    ws_result *result = result_new("diff", error);
    if (!result) return NULL;
    result->is_about_all = true;
    if (ws_trace_kind(a) == WS_TIMELINE)
        diff_timelines(a, b, &known, result, error);
    else
        diff_instructions(a, b, result, error);
    return result_check(result, error);
}
