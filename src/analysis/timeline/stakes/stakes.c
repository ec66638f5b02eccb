#include "analysis/timeline/stakes/stakes.h"

#include <inttypes.h>

#include "analysis/timeline/summary.h"

enum { MOST_SHOWN = 4 }; // but none that is large enough to be a general loss is left out

static const Column STAKE_COLUMNS[] = {
    {"code", WS_TYPE_TEXT, "finding", 0},
    {"device", WS_TYPE_ID, "device", 0},
    {"step", WS_TYPE_ID, "step", 0},
    {"time_ns", WS_TYPE_TIME, "at stake", 0},
    {"share", WS_TYPE_SHARE, "share", COLUMN_BAR},
    {"cases", WS_TYPE_COUNT, "cases", 0},
};
static const TableKind STAKES = {"stakes", "Time at stake", COLUMNS(STAKE_COLUMNS), LAYOUT_HIDDEN, 0};

static double share_of(const Stake *stake) {
    return (double)stake->time / (double)stake->whole;
}

static Stake *find(const Stakes *stakes, const char *code) {
    for (Stake *stake = stakes->all.items; stake < stakes->all.items + stakes->all.count; stake++)
        if (!strcmp(stake->code, code)) return stake;
    return NULL;
}

static void free_words(Stake *stake) {
    buffer_free(&stake->headline);
    buffer_free(&stake->detail);
    buffer_free(&stake->advice);
}

Stake *stakes_add(Stakes *stakes, Stake stake) {
    Stake *known = find(stakes, stake.code);
    stake.least_share = share_of(&stake);
    if (!known) {
        stakes->failed |= !ARRAY_ADD(stakes->all, stake);
        return find(stakes, stake.code);
    }
    stake.others = ++known->others;
    stake.least_share = known->least_share = MIN(stake.least_share, known->least_share);
    if (share_of(&stake) <= share_of(known)) return NULL;
    free_words(known);
    *known = stake;
    return known;
}

bool stakes_have(const Stakes *stakes, const char *code) {
    return find(stakes, code) != NULL;
}

void stake_write_amount(Stake *stake) {
    buffer_format(&stake->headline, "%s, %s of its %s", figure_time(stake->time).text,
                  figure_share(share_of(stake)).text, stake->device < 0 ? "time" : "span");
}

void stake_locate(Stakes *stakes, Stake *stake, const HostSpans *spans, const char *what) {
    stakes->failed |= !frames_count(&stakes->frames, spans);
    if (!stakes->failed && spans->count) frames_describe(&stakes->frames, what, &stake->detail);
}

static bool is_warning(const Stake *stake) {
    return !stake->is_mild && is_at_least(stake->time, stake->whole, SEVERE_PERCENT);
}

static int largest_first(const void *left, const void *right) {
    const Stake *a = left, *b = right;
    if (is_warning(a) != is_warning(b)) return COMPARE(is_warning(b), is_warning(a));
    return share_of(a) != share_of(b) ? COMPARE(share_of(b), share_of(a)) : strcmp(a->code, b->code);
}

static bool report(Stake *stake, ws_table *table, ws_result *result) {
    if (stake->others)
        buffer_format(&stake->headline, "; the same goes for %" PRId64 " more of the %s", stake->others,
                      stake->device < 0 ? "processes" : "devices");
    if (is_much_lighter(stake->least_share, share_of(stake)))
        buffer_format(&stake->headline, ", but for as little as %s", figure_share(stake->least_share).text);
    if (!table || !buffer_seal(&stake->headline) || !buffer_seal(&stake->detail) || !buffer_seal(&stake->advice))
        return false;
    result_add_finding(result,
                       (Finding){stake->code, is_warning(stake) ? WS_SEVERITY_WARNING : WS_SEVERITY_INFO,
                                 .advice = stake->advice.data, .table = table, .row = ws_table_row_count(table),
                                 .weight = share_of(stake)},
                       "%s.%s", stake->headline.data, stake->detail.data);
    TABLE_ADD(table, cell_string(stake->code), cell_known(stake->device), cell_known(stake->step),
              cell_int(stake->time), cell_share(stake->time, stake->whole), cell_int(stake->cases));
    return true;
}

static void weigh_all(Stakes *stakes) {
    const Selection *selection = stakes->selection;
    BlockingCalls calls = {0};
    stakes->failed |= !blocking_calls_find(&calls, selection);
    for (const Device *device = selection->devices.items;
         !stakes->failed && device < selection->devices.items + selection->devices.count; device++) {
        Breakdown parts = break_down(selection, device);
        if (is_at_least(parts.idle, parts.span, SPECIFIC_PERCENT)) weigh_idle_time(stakes, device, &parts, &calls);
        weigh_device_work(stakes, device, &parts);
    }
    ARRAY_FREE(calls);
    if (!stakes->timeline->activities.count) weigh_host_alone(stakes);
    weigh_steps(stakes);
}

static bool run(const Timeline *timeline, const Request *request, ws_result *result) {
    ws_table *table = result_add_table(result, &STAKES);
    if (timeline->facts.is_summed) return true;
    Stakes stakes = {timeline, request->selection, {{timeline}}};
    weigh_all(&stakes);
    ARRAY_SORT(stakes.all, largest_first);
    bool ok = !stakes.failed;
    for (size_t i = 0; i < stakes.all.count; i++) {
        Stake *stake = &stakes.all.items[i];
        if (i < MOST_SHOWN || is_at_least(stake->time, stake->whole, GENERAL_PERCENT))
            ok = ok && report(stake, table, result);
        free_words(stake);
    }
    frames_free(&stakes.frames);
    ARRAY_FREE(stakes.all);
    return ok;
}

const TimelinePass STAKES_PASS = {run, NEEDS_NESTING};
