#include "analysis/instr/race/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/instr/places.h"
#include "analysis/instr/race/shadow.h"

static const Column VERDICT_COLUMNS[] = {
    {"verdict", WS_TYPE_TEXT, "race verdict", 0},
    {"blocks", WS_TYPE_COUNT, "blocks", 0},
    {"shared_accesses", WS_TYPE_COUNT, "shared-memory accesses", 0},
};
static const TableKind VERDICT = {"verdict", "Verdict", COLUMNS(VERDICT_COLUMNS), LAYOUT_FACTS, 0};

static const Column RACE_COLUMNS[] = {
    {"verdict", WS_TYPE_TEXT, "verdict", 0},
    {"pc_a", WS_TYPE_ADDRESS, "pc", 0},
    {"access_a", WS_TYPE_TEXT, "access", 0},
    SITE_COLUMNS("_a", "source", NULL),
    {"pc_b", WS_TYPE_ADDRESS, "pc", 0},
    {"access_b", WS_TYPE_TEXT, "access", 0},
    SITE_COLUMNS("_b", "source", NULL),
    {"count", WS_TYPE_COUNT, "words", 0},
    {"launch", WS_TYPE_ID, NULL, 0},
    {"block", WS_TYPE_TEXT, "block", COLUMN_OPTIONAL},
    {"address", WS_TYPE_ADDRESS, "address", COLUMN_OPTIONAL},
    {"warp_a", WS_TYPE_ID, "warp", COLUMN_OPTIONAL},
    {"lane_a", WS_TYPE_ID, "lane", COLUMN_OPTIONAL},
    {"warp_b", WS_TYPE_ID, "warp", COLUMN_OPTIONAL},
    {"lane_b", WS_TYPE_ID, "lane", COLUMN_OPTIONAL},
    KERNEL_COLUMN,
};
static const TableKind RACES = {"races", "Unordered accesses", COLUMNS(RACE_COLUMNS), LAYOUT_GRID, 15};
static const TableKind UNDECIDED = {"undecided", "Accesses whose order the trace does not show", COLUMNS(RACE_COLUMNS),
                                    LAYOUT_GRID, 8};

static const char *const LEVEL_NAMES[] = {
    [LEVEL_WARNING] = "warning", [LEVEL_UNDECIDED] = "unknown", [LEVEL_RACE] = "race"};

// In the order of the bits.
static const struct {
    const char *words;
    bool is_untraced;
} DOUBTS[] = {
    {"barriers were not traced", true},
    {"the operands of an mbarrier, a barrier or a warp sync were not traced", true},
    {"the waits for asynchronous copies were not traced", true},
    {"the instructions or addresses of some accesses were not traced", true},
    {"the ranges of bulk copies were not traced", true},
    {"the arrivals at a barrier cannot be paired into rounds"},
    {"before sm_90 the waits on an mbarrier are plain loads, which cannot be paired with its phases"},
    {"a warp's records end before a barrier that the others passed"},
    {"generic addresses may or may not be in shared memory"},
    {"accesses to other blocks of a cluster are not checked"},
    {"records have no lane masks", true},
    {"records were lost"},
    {"the blocks of some warps are not known", true},
    {"only some pcs or warps were traced", true},
};

static Level level_of(const Clash *clash) {
    return clash->words[LEVEL_RACE] ? LEVEL_RACE : clash->words[LEVEL_UNDECIDED] ? LEVEL_UNDECIDED : LEVEL_WARNING;
}

static int worst_first(const void *left, const void *right, void *trace) {
    const Clash *a = left, *b = right;
    Level level = level_of(a);
    if (level != level_of(b)) return COMPARE(level_of(b), level);
    if (a->words[level] != b->words[level]) return COMPARE(b->words[level], a->words[level]);
    int order = site_compare(trace, a->sites[0], b->sites[0]);
    return order ? order : site_compare(trace, a->sites[1], b->sites[1]);
}

static const char *access_name(Access access) {
    return access == ACCESS_LOAD ? "read" : access == ACCESS_ATOMIC ? "atomic" : "write";
}

static const char *advice_for(const Clash *clash, bool is_same_warp) {
    if (clash_has_copy(clash))
        return "An asynchronous copy may act until the wait that covers it; wait for it, and then synchronise.";
    if (level_of(clash) == LEVEL_RACE)
        return "Put a barrier (__syncthreads) between the two, also from one turn of a loop to the next; or make both "
               "atomic.";
    return is_same_warp ? "Check that the source has a __syncwarp between the two; the compiler may have removed it."
                        : "It is harmless while the values stay equal; one thread could do the store.";
}

static void add_clash(const Clash *clash, const InstrTrace *trace, const GridGuess *guess, ws_table *table,
                      bool has_finding, ws_result *result) {
    Level level = level_of(clash);
    const Witness *witness = &clash->witnesses[level];
    int64_t warp_a = instr_grid_warp(trace, guess, witness->slots[0]),
            warp_b = instr_grid_warp(trace, guess, witness->slots[1]);
    unsigned lane_a = witness->threads[0] % LANES, lane_b = witness->threads[1] % LANES;
    Words block = block_words(witness->block);
    Finding finding = {level == LEVEL_RACE ? "data-race" : "possible-race",
                       level == LEVEL_RACE ? WS_SEVERITY_ERROR : WS_SEVERITY_WARNING,
                       .advice = advice_for(clash, warp_a == warp_b), .table = table,
                       .row = table ? ws_table_row_count(table) : 0};
    TABLE_ADD(table, cell_string(LEVEL_NAMES[level]), cell_pc(trace, clash->sites[0]),
              cell_string(access_name(clash->accesses[0])), SITE_CELLS(trace, clash->sites[0]),
              cell_pc(trace, clash->sites[1]), cell_string(access_name(clash->accesses[1])),
              SITE_CELLS(trace, clash->sites[1]), cell_int(clash->words[level]), cell_launch(trace, witness->launch),
              cell_string(block.text), cell_int(witness->address), cell_int(warp_a), cell_int(lane_a), cell_int(warp_b),
              cell_int(lane_b), cell_kernel(trace, clash->sites[0]));
    if (!has_finding) return;
    result_add_finding(
        result, finding,
        "Nothing orders %s and %s%s. This affects %s word%s of shared memory; one case is lane %u of warp %" PRId64
        " and lane %u of warp %" PRId64 " at address 0x%x in block %s.",
        site_words(trace, clash->sites[0]).text,
        clash->sites[0] == clash->sites[1] ? "the same instruction in another thread"
                                           : site_words(trace, clash->sites[1]).text,
        level == LEVEL_RACE ? ""
        : warp_a == warp_b  ? " within a warp"
                            : ", which store equal values",
        figure_count(clash->words[level]).text, plural(clash->words[level]), lane_a, warp_a, lane_b, warp_b,
        witness->address, block.text);
}

static void add_doubts(uint16_t doubts, ws_table *table, ws_result *result) {
    Buffer text = {0};
    bool is_untraced = false;
    FOR_EACH_LANE (doubt, doubts) {
        buffer_format(&text, "%s%s", text.length ? "; " : "", DOUBTS[doubt].words);
        is_untraced |= DOUBTS[doubt].is_untraced;
    }
    if (is_untraced)
        buffer_format(&text,
                      ". Record it with `trace -i opcode_only,mem_addr_trace,sync_trace%s`, and no filter on "
                      "instructions or warps",
                      doubts & DOUBT_BULK_COPIES ? ",tma_trace" : "");
    Finding finding = {"race-unknown", WS_SEVERITY_WARNING, .table = table && ws_table_row_count(table) ? table : NULL};
    result_add_finding(result, finding, "The trace cannot rule out a race: %.*s.", TEXT_ARGS(buffer_view(&text)));
    result->failed |= text.failed;
    buffer_free(&text);
}

static void add_notes(const RaceSummary *summary, ws_table *table) {
    if (summary->unfinished_blocks)
        table_add_note(table, "%s block%s had not finished; the verdict covers only what was traced.",
                       figure_count(summary->unfinished_blocks).text, plural(summary->unfinished_blocks));
    if (summary->has_hidden_reads)
        table_add_note(table, "Matrix instructions read shared memory through descriptors. No trace has those "
                              "addresses, so those reads are not checked.");
    if (summary->guesses_barriers)
        table_add_note(table, "The trace does not give the barriers' operands; each is taken for the whole block's.");
}

// What was found until then depends on the order of the records, so it is left out.
static void report_limit(const RaceSummary *summary, ws_result *result) {
    ws_table *verdict = result_add_table(result, &VERDICT);
    TABLE_ADD(verdict, cell_string("unknown"), CELL_UNKNOWN, CELL_UNKNOWN);
    result_add_table(result, &RACES);
    result_add_table(result, &UNDECIDED);
    Finding finding = {"race-unknown", WS_SEVERITY_WARNING};
    if (summary->holds_too_many) {
        finding.advice = "A block is let go early only if the trace has a header and exits; `trace -i opcode_only` "
                         "records those. Or trace a smaller grid.";
        result_add_finding(
            result, finding,
            "Races were not checked: the blocks that run at once exceed the limit of %s warps or %s blocks.",
            figure_count(MOST_HELD_WARPS).text, figure_count(MOST_HELD_WARPS / LEAST_HELD_WARPS).text);
        return;
    }
    finding.advice = "Trace a smaller block, or a kernel that is unrolled less.";
    result_add_finding(result, finding,
                       "Races were not checked: the trace exceeds the limit of %s different accesses to one word "
                       "between barriers, or the limit of %s unordered pairs of instructions.",
                       figure_count(MOST_TOUCHES).text, figure_count(MOST_PAIRS).text);
}

bool race_report(RaceSummary *summary, const InstrTrace *trace, ws_result *result) {
    enum { MOST_FINDINGS = 3 };
    if (race_is_over_limit(summary)) {
        report_limit(summary, result);
        return true;
    }
    uint16_t doubts =
        summary->hidden | (instr_has_gaps(trace) ? DOUBT_LOST : 0) | (summary->blocks ? 0 : DOUBT_ADDRESSES);
    size_t count = summary->clashes.pairs.count, findings = 0;
    Clash *clashes = summary->clashes.pairs.items;
    for (size_t i = 0; i < count; i++)
        clash_doubt(&clashes[i], doubts & DOUBT_LOST);
    if (count) qsort_r(clashes, count, sizeof *clashes, worst_first, (void *)trace);
    ws_table *verdict = result_add_table(result, &VERDICT), *races = result_add_table(result, &RACES),
             *undecided = result_add_table(result, &UNDECIDED);
    GridGuess guess = instr_guess_grid(trace);
    for (size_t i = 0; i < count; i++) {
        bool is_decided = level_of(&clashes[i]) != LEVEL_UNDECIDED;
        if (!is_decided) doubts |= clashes[i].doubts;
        add_clash(&clashes[i], trace, &guess, is_decided ? races : undecided, is_decided && findings++ < MOST_FINDINGS,
                  result);
    }
    if (doubts) add_doubts(doubts, undecided, result);
    const char *word = count && level_of(clashes) == LEVEL_RACE ? "race"
                       : doubts                                 ? "unknown"
                       : count                                  ? "warning"
                                                                : "clean";
    TABLE_ADD(verdict, cell_string(word), cell_int(summary->blocks), cell_int(summary->accesses));
    add_notes(summary, verdict);
    return true;
}
