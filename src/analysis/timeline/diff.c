#include "analysis/timeline/diff.h"

#include <math.h>

#include "analysis/timeline/breakdown.h"
#include "analysis/timeline/operators.h"
#include "base/cxx_name.h"
#include "base/units.h"
#include "timeline/dependencies.h"

enum { NOTABLE_PERCENT = 5 };

// Text shows either the sums or the means of a step.
#define CHANGE_COLUMNS(SUM, MEAN)                                                                                      \
    {                                                                                                                  \
        {"change_ns", WS_TYPE_TIME, SUM("B - A"), 0}, {"a_ns", WS_TYPE_TIME, SUM("A"), 0},                             \
            {"b_ns", WS_TYPE_TIME, SUM("B"), 0}, {"step_change_ns", WS_TYPE_TIME, MEAN("B - A"), 0},                   \
            {"a_step_ns", WS_TYPE_TIME, MEAN("A"), 0}, {"b_step_ns", WS_TYPE_TIME, MEAN("B"), 0},                      \
            {"a_calls", WS_TYPE_COUNT, "calls A", COLUMN_OPTIONAL},                                                    \
            {"b_calls", WS_TYPE_COUNT, "calls B", COLUMN_OPTIONAL}, {"status", WS_TYPE_TEXT, "status", 0},             \
            {"operator", WS_TYPE_TEXT, "operator", COLUMN_FLEXIBLE},                                                   \
            {"short_name", WS_TYPE_TEXT, "kernel", COLUMN_FLEXIBLE}, {"kernel", WS_TYPE_TEXT, NULL, 0},                \
    }
#define SHOWN(title) title
#define HIDDEN(title) NULL
static const Column SUM_COLUMNS[] = CHANGE_COLUMNS(SHOWN, HIDDEN), MEAN_COLUMNS[] = CHANGE_COLUMNS(HIDDEN, SHOWN);

// Without steps, and with them.
static const TableKind CHANGES[] = {{"changes", "Device time", COLUMNS(SUM_COLUMNS), LAYOUT_GRID, 15},
                                    {"changes", "Device time, mean of a step", COLUMNS(MEAN_COLUMNS), LAYOUT_GRID, 15}},
                       HOST_CHANGES[] = {
                           {"host_changes", "Self host time", COLUMNS(SUM_COLUMNS), LAYOUT_GRID, 8},
                           {"host_changes", "Self host time, mean of a step", COLUMNS(MEAN_COLUMNS), LAYOUT_GRID, 8}};

static const Column PART_COLUMNS[] = {
    {"part", WS_TYPE_TEXT, "part", 0},
    {"a_ns", WS_TYPE_TIME, "A", 0},
    {"b_ns", WS_TYPE_TIME, "B", 0},
    {"change_ns", WS_TYPE_TIME, "B - A", 0},
    {"change_share", WS_TYPE_SHARE, "change", 0},
};
static const TableKind PARTS = {"parts", "Whole", COLUMNS(PART_COLUMNS), LAYOUT_GRID, 0};

typedef struct Comparison {
    const Part *parts;
    DiffRequest request;
    Ledger device, host, steps;
    ws_table *table; // of parts
    ws_result *result;
} Comparison;

// Processes that share a step's number share the step.
static uint64_t step_key(const Part *part, uint32_t step) {
    if (step == NONE) return NO_STEP;
    int64_t number = part->steps.items[step].number;
    return number >= 0 ? (uint64_t)number : BIT(63) | step;
}

// A profiler often ends with a stub of a step, which holds no work and would halve a mean.
static bool enter_step_lengths(Comparison *comparison, size_t side) {
    const Part *part = &comparison->parts[side];
    const Ledger *work = comparison->device.steps[side] ? &comparison->device : &comparison->host;
    bool ok = true;
    for (uint32_t i = 0; ok && i < part->steps.count; i++)
        if (part_holds_step(part, i) && (!work->steps[side] || map_get(&work->step_index, step_key(part, i)) != NONE))
            ok = ledger_enter(&comparison->steps, side, TEXT(""), TEXT(""), i,
                              part->steps.items[i].end - part->steps.items[i].start);
    return ok;
}

static bool enter_side(Comparison *comparison, size_t side) {
    const Part *part = &comparison->parts[side];
    const Timeline *timeline = part->timeline;
    Operators operators = {0};
    bool ok = operators_find(&operators, timeline);
    for (size_t i = 0; ok && i < timeline->activities.count; i++) {
        const Activity *activity = &timeline->activities.items[i];
        ok = ledger_enter(&comparison->device, side,
                          operator_label(timeline, operator_name(timeline, operator_of(&operators, activity))),
                          comparison->request.join == JOIN_OPERATORS ? TEXT("") : slice_name(timeline, activity->slice),
                          step_key(part, steps_holding(&part->steps, timeline, activity->launch)),
                          slice_duration(timeline, activity->slice));
    }
    for (size_t i = 0; ok && i < operators.nesting.order.count; i++) {
        uint32_t slice = operators.nesting.order.items[i];
        ok = !part_holds_host_slice(part, slice) ||
             ledger_enter(&comparison->host, side, slice_name(timeline, slice), TEXT(""),
                          step_key(part, steps_holding(&part->steps, timeline, slice)),
                          operators.nesting.self.items[slice]);
    }
    operators_free(&operators);
    ok = ok && enter_step_lengths(comparison, side);
    ledger_close_side(&comparison->device, side);
    ledger_close_side(&comparison->host, side);
    ledger_close_side(&comparison->steps, side);
    return ok;
}

static Cell cell_change(int64_t a, int64_t b) {
    return cell_if(MAX(a, b) != INT64_MAX, cell_int(b - a));
}

static const char *status_of(const LedgerRow *row, bool has_steps) {
    const Account *a = &row->of[0], *b = &row->of[1];
    if (!a->calls || !b->calls) return a->calls ? "removed" : "added";
    bool is_stepwise = has_steps && (a->steps_seen || b->steps_seen);
    int order = is_stepwise ? COMPARE(b->mean, a->mean) : COMPARE(b->time, a->time);
    return !order ? "same" : is_stepwise && row_is_noise(row) ? "noise" : order > 0 ? "slower" : "faster";
}

static ws_table *add_changes(Ledger *ledger, const TableKind *kinds, ws_result *result) {
    bool has_steps = ledger_has_steps(ledger);
    ws_table *table = result_add_table(result, &kinds[has_steps]);
    ledger_rank(ledger);
    Buffer short_name = {0};
    for (size_t i = 0; i < ledger->rows.count; i++) {
        const LedgerRow *row = &ledger->rows.items[i];
        const Account *a = &row->of[0], *b = &row->of[1];
        short_name.length = 0;
        cxx_short_name(&short_name, row->second);
        TABLE_ADD(table, cell_change(a->time, b->time), cell_sum(a->time), cell_sum(b->time),
                  cell_if(has_steps, cell_change(a->mean, b->mean)), cell_if(has_steps, cell_sum(a->mean)),
                  cell_if(has_steps, cell_sum(b->mean)), cell_int(a->calls), cell_int(b->calls),
                  cell_string(status_of(row, has_steps)), cell_text(row->first),
                  cell_if(row->second.length, cell_text(buffer_view(&short_name))),
                  cell_if(row->second.length, cell_text(row->second)));
    }
    result->failed |= short_name.failed;
    buffer_free(&short_name);
    if (!has_steps) return table;
    const Account *a = &ledger->total.of[0], *b = &ledger->total.of[1];
    table_add_note(
        table, "Steps with such work: %zu in A, %zu in B.%s", ledger->steps[0], ledger->steps[1],
        MIN(ledger->steps[0], ledger->steps[1]) < 2 ? " One step has no range, so noise can pass for a change." : "");
    if (a->time > a->in_steps || b->time > b->in_steps)
        table_add_note(table, "Outside any step, and so only in the sums: %s in A, %s in B.",
                       figure_time(a->time - a->in_steps).text, figure_time(b->time - b->in_steps).text);
    return table;
}

static void add_part(ws_table *table, const char *name, int64_t a, int64_t b) {
    TABLE_ADD(table, cell_string(name), cell_sum(a), cell_sum(b), cell_change(a, b),
              cell_if(b != INT64_MAX, cell_share(b - a, a)));
}

static void add_breakdown(const Part *parts, ws_table *table) {
    Breakdown a = break_down_all(parts[0].timeline), b = break_down_all(parts[1].timeline);
    for (size_t side = 0; side < SIDES; side++)
        if (why_no_device_work(&parts[side]))
            table_add_note(table, "%c: %s", "AB"[side], why_no_device_work(&parts[side]));
    if (!a.is_placed || !b.is_placed) return;
    add_part(table, "span", a.span, b.span);
    add_part(table, "compute", a.of[WORK_COMPUTE], b.of[WORK_COMPUTE]);
    add_part(table, "exposed communication", a.exposed_communication, b.exposed_communication);
    add_part(table, "exposed memory", a.exposed_memory, b.exposed_memory);
    add_part(table, "idle", a.idle, b.idle);
    if (MAX(parts[0].timeline->devices.count, parts[1].timeline->devices.count) > 1)
        table_add_note(table, "The devices of a run are added together.");
}

// The row that did most to move the total the way it went.
static void name_main_cause(const Ledger *ledger, int direction, Buffer *out) {
    bool has_steps = ledger_has_steps(ledger);
    for (size_t i = 0; i < ledger->rows.count; i++) {
        const LedgerRow *row = &ledger->rows.items[i];
        int64_t change =
            direction * (has_steps ? row->of[1].mean - row->of[0].mean : row->of[1].time - row->of[0].time);
        Text name = text_is(row->first, NO_OPERATOR) && row->second.length ? row->second : row->first;
        if (change <= 0 || !name.length) continue;
        buffer_format(out, "; the largest part, %s, is in ", figure_time(change).text);
        if (name.data == row->first.data)
            buffer_text(out, name);
        else
            cxx_short_name(out, name);
        return;
    }
}

// Adds the ledger's total to the parts, and a finding if it matters. False if one of the runs has no such time.
static bool weigh(Comparison *comparison, const Ledger *ledger, const char *sum_name, const char *mean_name,
                  bool may_report) {
    const LedgerRow *total = &ledger->total;
    bool has_steps = ledger_has_steps(ledger);
    if (!total->of[0].calls || !total->of[1].calls) return false;
    if (sum_name) add_part(comparison->table, sum_name, total->of[0].time, total->of[1].time);
    if (has_steps) add_part(comparison->table, mean_name, total->of[0].mean, total->of[1].mean);
    int64_t a = has_steps ? total->of[0].mean : total->of[0].time,
            b = has_steps ? total->of[1].mean : total->of[1].time;
    double percents = (double)(b - a) * 100;
    bool fails = comparison->request.is_gate && percents > comparison->request.allowed_percent * (double)a,
         is_noise = has_steps && row_is_noise(total);
    if (!may_report || !comparison->table ||
        (!fails && (a == b || is_noise || fabs(percents) < NOTABLE_PERCENT * (double)a)))
        return true;
    Buffer words = {0};
    if (a) buffer_format(&words, " by %s", figure_share(fabs(percents) / 100 / (double)a).text);
    buffer_format(&words, ", from %s to %s", figure_time(a).text, figure_time(b).text);
    if (fails) buffer_format(&words, ", and %g%% is allowed", comparison->request.allowed_percent);
    name_main_cause(ledger, b > a ? 1 : -1, &words);
    result_add_finding(
        comparison->result,
        (Finding){fails   ? "regression"
                  : b > a ? "slower"
                          : "faster",
                  fails ? WS_SEVERITY_ERROR : WS_SEVERITY_INFO,
                  .advice = is_noise
                                ? "The steps of the two runs range over some of the same times, so this may be noise."
                                : NULL,
                  .table = comparison->table, .row = ws_table_row_count(comparison->table) - 1},
        "The %s %s%.*s.", has_steps ? mean_name : sum_name, b > a ? "rose" : "fell", TEXT_ARGS(buffer_view(&words)));
    comparison->result->failed |= words.failed;
    buffer_free(&words);
    return true;
}

static void report(Comparison *comparison, bool has_two_makers) {
    ws_result *result = comparison->result;
    comparison->table = result_add_table(result, &PARTS);
    add_breakdown(comparison->parts, comparison->table);
    ws_table *changes = add_changes(&comparison->device, CHANGES, result);
    if (has_two_makers)
        table_add_note(changes, "The runs used devices of different makers, so rows are joined by operator alone.");
    add_changes(&comparison->host, HOST_CHANGES, result);
    bool has_device = weigh(comparison, &comparison->device, "summed device time", "device time of a step", true),
         has_steps = weigh(comparison, &comparison->steps, NULL, "length of a step", true),
         has_host = weigh(comparison, &comparison->host, "host time in operators", "host time in a step's operators",
                          !has_device && !has_steps);
    // A run that lost its device work must not pass for a fast one.
    bool is_one_sided = !has_device && comparison->device.rows.count;
    if (comparison->request.is_gate && (is_one_sided || (!has_device && !has_steps && !has_host)))
        result_add_finding(result, (Finding){"not-comparable", WS_SEVERITY_ERROR},
                           "The gate cannot be judged, since %s.",
                           is_one_sided ? "only one of the runs has device work"
                                        : "the runs do not both have device work, steps or operators");
}

bool timeline_diff(const Part parts[SIDES], DiffRequest request, ws_result *result) {
    Text a = timeline_maker(parts[0].timeline), b = timeline_maker(parts[1].timeline);
    bool has_two_makers = request.join == JOIN_AS_FITS && a.length && b.length && !text_equal(a, b);
    if (has_two_makers) request.join = JOIN_OPERATORS;
    Comparison comparison = {parts, request, .result = result};
    bool ok = enter_side(&comparison, 0) && enter_side(&comparison, 1);
    if (ok) report(&comparison, has_two_makers);
    ledger_free(&comparison.device);
    ledger_free(&comparison.host);
    ledger_free(&comparison.steps);
    return ok;
}
