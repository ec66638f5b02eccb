#include "query/warp_summary.h"

#include <inttypes.h>

#include "base/sort.h"
#include "instr/warp_ids.h"
#include "json/emit.h"

static bool add_range(WarpSummary *summary, WarpStatus status, int64_t first, int64_t last) {
    if (first > last) return true;
    size_t count = summary->ranges[status].count;
    summary->counts[status] += last - first + 1;
    if (!count || summary->ranges[status].items[count - 1].last + 1 != first)
        return ARRAY_ADD(summary->ranges[status], (WarpRange){first, last});
    summary->ranges[status].items[count - 1].last = last;
    return true;
}

// By id, and then by when it was last seen.
static bool sort_seen_warps(const InstrTrace *trace, const WarpProgresses *warps, KeyedArray *order) {
    GridGuess guess = instr_guess_grid(trace);
    for (uint32_t slot = 0; slot < warps->by_slot.count; slot++)
        if (warps->by_slot.items[slot].is_seen && !ARRAY_ADD(*order, (Keyed){warps->by_slot.items[slot].turn, slot}))
            return false;
    if (!sort_keyed(order)) return false;
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = MIN(instr_grid_warp(trace, &guess, order->items[i].index), INT64_MAX - 1);
    return sort_keyed(order);
}

bool warp_summary_make(WarpSummary *summary, const InstrTrace *trace, const WarpProgresses *warps,
                       const WarpChoice *chosen) {
    *summary = (WarpSummary){0};
    KeyedArray order = {0};
    bool ok = sort_seen_warps(trace, warps, &order), is_chosen = false;
    int64_t unseen_from = 0;
    for (size_t i = 0; ok && i < order.count; i++) {
        int64_t id = order.items[i].key;
        uint32_t slot = order.items[i].index;
        summary->expected = MAX(MAX(summary->expected, id + 1),
                                (int64_t)kernel_warps(launch_kernel(trace, instr_warp(trace, slot).launch)));
        is_chosen |= !chosen || (slot < chosen->count && chosen->items[slot]);
        if (i + 1 < order.count && order.items[i + 1].key == id) continue;
        ok = add_range(summary, WARPS_MISSING, unseen_from, id - 1);
        unseen_from = id + 1;
        if (!is_chosen) continue;
        is_chosen = false;
        if (!summary->observed++) summary->lowest = id;
        summary->highest = id;
        ok = ok &&
             add_range(summary, warp_has_finished(&warps->by_slot.items[slot]) ? WARPS_COMPLETED : WARPS_IN_PROGRESS,
                       id, id);
    }
    ARRAY_FREE(order);
    return ok && add_range(summary, WARPS_MISSING, unseen_from, summary->expected - 1);
}

static double percentage(const WarpSummary *summary, WarpStatus status) {
    return (double)summary->counts[status] / (double)(status == WARPS_MISSING ? summary->expected : summary->observed) *
           100;
}

void warp_summary_as_text(const WarpSummary *summary, Buffer *out) {
    enum { RULE_WIDTH = 50 };
    static const char *const TITLES[] = {"Completed (EXIT):", "In-progress:", "Missing (never seen):"};
    buffer_char(out, '\n');
    buffer_repeat(out, "─", RULE_WIDTH);
    buffer_string(out, "\nWarp Summary\n");
    buffer_repeat(out, "─", RULE_WIDTH);
    buffer_format(out, "\n  Total warps observed:   %" PRId64 "\n  Warp ID range:          %" PRId64 " - %" PRId64,
                  summary->observed, summary->lowest, summary->highest);
    for (WarpStatus status = 0; status < WARP_STATUSES; status++) {
        buffer_format(out, "\n\n  %-24s%6" PRId64 "  (%.1f%%)\n    IDs: ", TITLES[status], summary->counts[status],
                      percentage(summary, status));
        if (!summary->ranges[status].count) buffer_string(out, "(none)");
        for (size_t i = 0; i < summary->ranges[status].count; i++) {
            WarpRange range = summary->ranges[status].items[i];
            buffer_format(out, "%s%" PRId64, i ? ", " : "", range.first);
            if (range.last > range.first) buffer_format(out, "-%" PRId64, range.last);
        }
    }
}

void warp_summary_as_json(const WarpSummary *summary, size_t level, Buffer *out) {
    static const char *const KEYS[] = {"completed", "in_progress", "missing"};
    Buffer compact = {0};
    buffer_format(&compact, "{\"total_observed\":%" PRId64 ",\"warp_id_range\":[%" PRId64 ",%" PRId64 "]",
                  summary->observed, summary->lowest, summary->highest);
    for (WarpStatus status = 0; status < WARP_STATUSES; status++) {
        buffer_format(&compact, ",\"%s\":{\"count\":%" PRId64 ",\"percentage\":%.1f,\"ranges\":[", KEYS[status],
                      summary->counts[status], percentage(summary, status));
        for (size_t i = 0; i < summary->ranges[status].count; i++)
            buffer_format(&compact, "%s[%" PRId64 ",%" PRId64 "]", i ? "," : "", summary->ranges[status].items[i].first,
                          summary->ranges[status].items[i].last);
        buffer_string(&compact, "]}");
    }
    buffer_char(&compact, '}');
    if (buffer_seal(&compact)) emit_indented(out, (Value){compact.data, (uint32_t)compact.length, VALUE_OBJECT}, level);
    out->failed |= compact.failed;
    buffer_free(&compact);
}

void warp_summary_free(WarpSummary *summary) {
    for (WarpStatus status = 0; status < WARP_STATUSES; status++)
        ARRAY_FREE(summary->ranges[status]);
}
