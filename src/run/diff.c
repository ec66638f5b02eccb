// Comparing two traces.
#include "analysis/timeline/diff.h"
#include "run/choice.h"
#include "run/instructions.h"

static bool select_side(ws_trace *trace, Choice choice, Selection *selection, ws_error *error) {
    if (trace_select(trace, choice, NEEDS_FOR_DIFF, selection, error)) return true;
    error_name_file(error, trace->path);
    return false;
}

static void diff_timelines(ws_trace *a, ws_trace *b, const ws_analyze_options *options, ws_result *result,
                           ws_error *error) {
    DiffRequest request = {options->flags & WS_ANALYZE_BY_OPERATOR ? JOIN_OPERATORS
                           : options->flags & WS_ANALYZE_BY_KERNEL ? JOIN_KERNELS
                                                                   : JOIN_AS_FITS,
                           options->flags & WS_ANALYZE_GATE, options->regression_percent};
    Selection parts[SIDES] = {0};
    Choice choice;
    if (choice_of_options(options, &choice, error) && select_side(a, choice, &parts[0], error) &&
        select_side(b, choice, &parts[1], error)) {
        result->failed |= !timeline_diff(parts, request, result);
        trace_add_input(a, "A", result);
        trace_add_input(b, "B", result);
    }
    selection_free(&parts[0]);
    selection_free(&parts[1]);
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
    pthread_mutex_t *locks[] = {a < b ? &a->lock : &b->lock, a < b ? &b->lock : &a->lock};
    pthread_mutex_lock(locks[0]);
    pthread_mutex_lock(locks[1]);
    if (ws_trace_kind(a) == WS_TIMELINE)
        diff_timelines(a, b, &known, result, error);
    else
        diff_instructions(a, b, result, error);
    if (error->status == WS_OK)
        result_note_loss(result, known.flags & WS_ANALYZE_GATE ? WS_SEVERITY_ERROR : WS_SEVERITY_WARNING,
                         "what it lacks may pass for a difference, or hide one");
    pthread_mutex_unlock(locks[1]);
    pthread_mutex_unlock(locks[0]);
    return result_check(result, error);
}
