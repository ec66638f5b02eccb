// Whether two runs can be set side by side: the same work, on the same devices.
#include <math.h>

#include "analysis/timeline/diff.h"
#include "base/cxx_name.h"
#include "base/units.h"
#include "json/value.h"

#define NOTABLE_CALLS 0.01
#define NOTABLE_ROWS 0.05

void diff_write_row_name(const LedgerRow *row, Buffer *out) {
    if (row->second.length)
        cxx_short_name(out, row->second);
    else
        buffer_text(out, row->first);
}

// Rows that are swapped for others are taken for the same work done another way.
WorkDone diff_weigh_work(const Ledger *ledger) {
    double common = 0, expected = 0, taken = 0, removed = 0, added = 0, most = 0;
    WorkDone work = {0};
    for (const LedgerRow *row = ledger->rows.items; row < ledger->rows.items + ledger->rows.count; row++) {
        const Account *a = &row->of[0], *b = &row->of[1];
        double scaled = a->calls ? (double)a->time / (double)a->calls * (double)b->calls : 0;
        if (fabs(scaled - (double)a->time) > most) work.most_changed = row;
        most = fmax(most, fabs(scaled - (double)a->time));
        *(b->calls ? &common : &removed) += (double)a->time;
        *(a->calls ? &taken : &added) += (double)b->time;
        expected += scaled;
    }
    bool has_dropped_rows = added == 0 && removed > NOTABLE_ROWS * (common + removed);
    work.is_comparable = common > removed && taken > added && fmax(expected, taken) < (double)TIME_LIMIT;
    work.ratio = has_dropped_rows ? expected / (common + removed) : common > 0 ? expected / common : 1;
    work.is_unequal = fabs(work.ratio - 1) >= NOTABLE_CALLS;
    work.is_less = work.is_unequal && work.ratio < 1;
    if (work.is_comparable) work.expected = llround(expected), work.taken = llround(taken);
    return work;
}

void diff_note_unequal_work(const Comparison *comparison, const WorkDone *work, const ws_table *evidence) {
    Buffer name = {0};
    const LedgerRow *row = work->most_changed;
    diff_write_row_name(row, &name);
    result_add_finding(comparison->result,
                       (Finding){"unequal-work", WS_SEVERITY_WARNING, .table = evidence,
                                 .advice = "Sums say little then. Compare the time for each call, or record the same "
                                           "number of steps, marked as ProfilerStep#N."},
                       "B does %s %s work than A; calls of %.*s went from %s to %s.",
                       figure_share(fabs(work->ratio - 1)).text, work->is_less ? "less" : "more",
                       TEXT_ARGS(buffer_view(&name)), figure_count(row->of[0].calls).text,
                       figure_count(row->of[1].calls).text);
    comparison->result->failed |= name.failed;
    buffer_free(&name);
}

// The model that the device's properties name. Other names are only those of its process.
static Text model_of(const Selection *selection, size_t index) {
    const Device *device = &selection->devices.items[index];
    return timeline_text(selection->timeline, device->properties != NO_NAME ? device->name : NO_NAME);
}

// One that `side` has and `other` has not; empty if there is none, or it cannot be told.
static Text model_only_in(const Selection *side, const Selection *other) {
    for (size_t i = 0; i < side->devices.count; i++) {
        bool may_be_shared = !other->devices.count || !model_of(side, i).length;
        for (size_t j = 0; j < other->devices.count; j++)
            may_be_shared |= !model_of(other, j).length || text_equal(model_of(side, i), model_of(other, j));
        if (!may_be_shared) return model_of(side, i);
    }
    return TEXT("");
}

void diff_note_other_device(const Comparison *comparison) {
    const Selection *parts = comparison->parts;
    Finding finding = {"other-device", WS_SEVERITY_WARNING,
                       .advice = "The differences are those of the hardware as well as of the program. To judge a "
                                 "change, run both on one model."};
    Text a = model_only_in(&parts[0], &parts[1]), b = model_only_in(&parts[1], &parts[0]),
         makers[] = {selection_maker(&parts[0]), selection_maker(&parts[1])};
    if (a.length || b.length)
        result_add_finding(comparison->result, finding, "A ran on %.*s, and B on %.*s.",
                           TEXT_ARGS(a.length ? a : model_of(&parts[0], 0)),
                           TEXT_ARGS(b.length ? b : model_of(&parts[1], 0)));
    else if (makers[0].length && makers[1].length && !text_equal(makers[0], makers[1]))
        result_add_finding(comparison->result, finding, "A and B ran on devices of different makers.");
}
