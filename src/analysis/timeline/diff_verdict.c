// Whether a run as a whole got slower.
#include <math.h>

#include "analysis/timeline/breakdown.h"
#include "analysis/timeline/diff.h"
#include "base/units.h"

enum { NOTABLE_PERCENT = 5 };

static const Column PART_COLUMNS[] = {
    {"part", WS_TYPE_TEXT, "part", 0},
    {"a_ns", WS_TYPE_TIME, "A", 0},
    {"b_ns", WS_TYPE_TIME, "B", 0},
    {"change_ns", WS_TYPE_TIME, "B - A", 0},
    {"change_share", WS_TYPE_SHARE, "change", 0},
};
static const TableKind PARTS = {"parts", "Whole", COLUMNS(PART_COLUMNS), LAYOUT_GRID, 0};

static void add_part(ws_table *table, const char *name, int64_t a, int64_t b) {
    TABLE_ADD(table, cell_string(name), cell_sum(a), cell_sum(b), cell_change(a, b),
              cell_if(b != INT64_MAX, cell_share(b - a, a)));
}

// The span comes first.
static void add_breakdown(const Selection *parts, ws_table *table) {
    Breakdown a = break_down_all(&parts[0]), b = break_down_all(&parts[1]);
    for (size_t side = 0; side < SIDES; side++)
        if (why_no_device_work(&parts[side]))
            table_add_note(table, "%c: %s", "AB"[side], why_no_device_work(&parts[side]));
    if (!a.is_placed || !b.is_placed) return;
    add_part(table, "span", a.span, b.span);
    add_part(table, "compute", a.of[WORK_COMPUTE], b.of[WORK_COMPUTE]);
    add_part(table, "exposed communication", a.exposed_communication, b.exposed_communication);
    add_part(table, "exposed memory", a.exposed_memory, b.exposed_memory);
    add_part(table, "idle", a.idle, b.idle);
    if (MAX(parts[0].devices.count, parts[1].devices.count) > 1)
        table_add_note(table, "The devices of a run are added together.");
}

// The row that did most to move the total the way it went.
static void name_main_cause(const Ledger *ledger, int direction, Buffer *out) {
    bool has_steps = ledger_has_steps(ledger);
    for (size_t i = 0; i < ledger->rows.count; i++) {
        const LedgerRow *row = &ledger->rows.items[i];
        int64_t change =
            direction * (has_steps ? row->of[1].mean - row->of[0].mean : row->of[1].time - row->of[0].time);
        if (change <= 0 || !row->first.length) continue;
        buffer_format(out, "; the largest part, %s, is in ", figure_time(change).text);
        diff_write_row_name(row, out);
        return;
    }
}

typedef struct Measure {
    const char *name;
    int64_t a, b;
    const Ledger *causes; // or NULL
    bool is_noise;
} Measure;

static void judge(const Comparison *comparison, Measure measure, const ws_table *table, size_t row) {
    int64_t a = measure.a, b = measure.b;
    double percents = (double)(b - a) * 100;
    bool fails = comparison->request.is_gate && percents > comparison->request.allowed_percent * (double)a;
    if (!fails &&
        (a == b || MAX(a, b) == INT64_MAX || measure.is_noise || fabs(percents) < NOTABLE_PERCENT * (double)a))
        return;
    // What a run has lost makes it look faster than the other.
    if (!fails && comparison->parts[b < a].timeline->damage.kinds & DAMAGE_OF_LOSS) return;
    Buffer words = {0};
    if (a) buffer_format(&words, " by %s", figure_share(fabs(percents) / 100 / (double)a).text);
    buffer_format(&words, ", from %s to %s", figure_time(a).text, figure_time(b).text);
    if (fails) buffer_format(&words, ", and %g%% is allowed", comparison->request.allowed_percent);
    if (measure.causes) name_main_cause(measure.causes, b > a ? 1 : -1, &words);
    Finding finding = {b > a ? "slower" : "faster", WS_SEVERITY_INFO, .table = table, .row = row};
    if (fails) finding.code = "regression", finding.severity = WS_SEVERITY_ERROR;
    if (measure.is_noise)
        finding.advice = "The steps of the two runs range over some of the same times, so this may be noise.";
    result_add_finding(comparison->result, finding, "The %s %s%.*s.", measure.name, b > a ? "rose" : "fell",
                       TEXT_ARGS(buffer_view(&words)));
    comparison->result->failed |= words.failed;
    buffer_free(&words);
}

static void show(const Comparison *comparison, Measure measure, bool is_judged, ws_table *table) {
    size_t row = ws_table_row_count(table);
    add_part(table, measure.name, measure.a, measure.b);
    if (is_judged) judge(comparison, measure, table, row);
}

static bool has_both(const Ledger *ledger) {
    return ledger->total.of[0].calls && ledger->total.of[1].calls;
}

static Measure sum_of(const Ledger *ledger, const char *name) {
    return (Measure){name, ledger->total.of[0].time, ledger->total.of[1].time, ledger};
}

static Measure mean_of(const Ledger *ledger, const char *name) {
    return (Measure){name, ledger->total.of[0].mean, ledger->total.of[1].mean, ledger, row_is_noise(&ledger->total)};
}

// Runs may have different numbers of steps, so sums are judged only where there are none.
static void weigh_device(const Comparison *comparison, bool judges_sums, ws_table *table) {
    const Ledger *device = &comparison->operators, *steps = &comparison->steps;
    const Account *a = &device->total.of[0], *b = &device->total.of[1];
    show(comparison, sum_of(device, "summed device time"),
         judges_sums && !ledger_has_steps(device) && !ledger_has_steps(steps), table);
    if (ledger_has_steps(device)) {
        Measure outside = {"device time outside steps", a->time - a->in_steps, b->time - b->in_steps};
        show(comparison, mean_of(device, "device time of a step"), true, table);
        if (outside.a || outside.b) show(comparison, outside, outside.b > b->time / 100 * NOTABLE_PERCENT, table);
    } else if (ledger_has_steps(steps) && MAX(a->time, b->time) != INT64_MAX) {
        show(comparison,
             (Measure){"device time of a step", a->time / (int64_t)steps->steps[0], b->time / (int64_t)steps->steps[1]},
             true, table);
    }
}

// Doing less must not pass for being fast, so A is scaled to the work that B did.
static void weigh_less_work(const Comparison *comparison, const WorkDone *work, bool has_span, ws_table *table) {
    if (!work->is_comparable) return;
    show(comparison, (Measure){"time for B's calls", work->expected, work->taken}, true, table);
    if (!has_span) return;
    int64_t span = llround((double)table_row(table, 0)[1].integer * work->ratio),
            taken = table_row(table, 0)[2].integer;
    show(comparison, (Measure){"span for B's work", span, taken}, taken > span, table);
}

void diff_judge(const Comparison *comparison) {
    ws_table *table = result_add_table(comparison->result, &PARTS);
    if (!table) return;
    const Ledger *host = &comparison->host;
    bool has_device = has_both(&comparison->device), has_steps = ledger_has_steps(&comparison->steps),
         host_decides = !has_device && !has_steps;
    add_breakdown(comparison->parts, table);
    bool has_span = ws_table_row_count(table) > 0;
    WorkDone work = has_steps || !(has_device || has_both(host))
                        ? (WorkDone){0}
                        : diff_weigh_work(has_device ? &comparison->operators : host);
    diff_note_other_device(comparison);
    if (work.is_unequal) diff_note_unequal_work(comparison, &work, table);
    if (has_span && !has_steps && !work.is_less)
        judge(comparison,
              (Measure){"span of the device work", table_row(table, 0)[1].integer, table_row(table, 0)[2].integer},
              table, 0);
    if (has_device) weigh_device(comparison, !work.is_less, table);
    if (has_steps) show(comparison, mean_of(&comparison->steps, "length of a step"), true, table);
    if (has_both(host)) show(comparison, sum_of(host, "host time in operators"), host_decides && !work.is_less, table);
    if (ledger_has_steps(host)) show(comparison, mean_of(host, "host time in a step's operators"), false, table);
    if (work.is_less) weigh_less_work(comparison, &work, has_span, table);
    // A run that lost its device work must not pass for a fast one.
    bool is_one_sided = !has_device && comparison->device.rows.count;
    if (comparison->request.is_gate &&
        (is_one_sided || (host_decides && !has_both(host)) || (work.is_less && !work.is_comparable)))
        result_add_finding(comparison->result, (Finding){"not-comparable", WS_SEVERITY_ERROR},
                           "The gate cannot be judged, since %s.",
                           is_one_sided   ? "only one of the runs has device work"
                           : work.is_less ? "B does less work, and most of the two runs' time is in different calls"
                                          : "the runs do not both have device work, steps or operators");
}
