#include "analysis/instr/diff/diff.h"

#include <stdlib.h>

typedef struct PairState {
    ExecutionQueue queues[2];
    Provenance provenance;
    uint32_t live; // lanes that were seen and have not exited
} PairState;

int instr_diff_next_side(const InstrDiff *diff) {
    if (diff->has_ended[0] || diff->has_ended[1]) return !diff->has_ended[0] ? 0 : !diff->has_ended[1] ? 1 : -1;
    return diff->executions[1] < diff->executions[0];
}

static void retire(WarpPair *pair) {
    if (!pair->state) return;
    executions_free(&pair->state->queues[0]);
    executions_free(&pair->state->queues[1]);
    writers_free(&pair->state->provenance.writers);
    free(pair->state);
    pair->state = NULL;
}

// The text format has no pc in some records.
static bool is_same_place(const InstrDiff *diff, const Execution *a, const Execution *b) {
    const Site *left = &diff->traces[0]->sites.items[a->site], *right = &diff->traces[1]->sites.items[b->site];
    if (left->has_pc && right->has_pc) return left->pc == right->pc;
    const Sass *one = site_sass(diff->traces[0], a->site), *other = site_sass(diff->traces[1], b->site);
    return !one || !other || text_equal(one->text, other->text);
}

static bool compare_step(InstrDiff *diff, WarpPair *pair, const Execution *a, const Execution *b,
                         ValueDifference *what) {
    if (!a || !b)
        what->kind = DIFFERENCE_END;
    else if (!is_same_place(diff, a, b))
        what->kind = DIFFERENCE_PATH;
    else if (a->has_mask && b->has_mask && a->mask != b->mask)
        *what = (ValueDifference){DIFFERENCE_LANES, {a->mask, b->mask}};
    if (!a || !b || what->kind) return true;
    const InstrTrace *trace = diff->traces[0];
    const Site *site = &trace->sites.items[a->site];
    ValueComparison comparison = {&pair->state->provenance,
                                  site_sass(trace, a->site),
                                  site->sass == NONE ? NULL : &diff->operands.items[site->sass],
                                  a,
                                  b,
                                  site->code != NONE && trace->kernels.items[site->code].has_late_registers};
    bool ok = compare_values(&comparison);
    *what = comparison.difference;
    diff->excused += comparison.has_excused;
    pair->state->live |= a->mask;
    if (a->ends_lanes) pair->state->live &= ~a->mask;
    return ok;
}

static bool is_empty(const PairState *state) {
    return !executions_head(&state->queues[0], true) && !executions_head(&state->queues[1], true);
}

static bool catch_up(InstrDiff *diff, WarpPair *pair) {
    while (pair->state) {
        ExecutionQueue *queues = pair->state->queues;
        const Execution *a = executions_head(&queues[0], diff->has_ended[0]),
                        *b = executions_head(&queues[1], diff->has_ended[1]);
        if ((!a && !b) || (!a && !diff->has_ended[0]) || (!b && !diff->has_ended[1])) break;
        WarpDifference difference = {.step = pair->steps,
                                     .sites = {a ? a->site : NONE, b ? b->site : NONE},
                                     .before = pair->before,
                                     .side = pair->side,
                                     .slot = pair->slot};
        if (!compare_step(diff, pair, a, b, &difference.what)) return false;
        if (difference.what.kind) {
            pair->has_differed = true;
            retire(pair);
            return ARRAY_ADD(diff->differences, difference);
        }
        pair->before = difference.sites[0];
        pair->steps++;
        executions_pop(&queues[0]);
        executions_pop(&queues[1]);
        if (pair->state->live) continue;
        // Should the warp go on after all, it must not matter whether those records have been read yet.
        writers_free(&pair->state->provenance.writers);
        pair->state->provenance = (Provenance){0};
        if (is_empty(pair->state)) retire(pair);
    }
    return true;
}

bool instr_diff_feed(InstrDiff *diff, int side, InstrBatch batch) {
    const InstrTrace *trace = diff->traces[side];
    if (!operand_table_update(&diff->operands, diff->traces[0])) return false;
    for (const InstrRecord *record = batch.records; batch.count--; record++) {
        if (!record->mask || record->kind == RECORD_OTHER) continue;
        diff->executions[side] += record->is_execution;
        uint32_t index = instr_warp_slot(&diff->names, instr_warp(trace, record->warp_slot));
        if (index == NONE || !ARRAY_EXTEND(diff->pairs, instr_warp_slots(&diff->names))) return false;
        WarpPair *pair = &diff->pairs.items[index];
        if (!pair->is_seen) {
            *pair = (WarpPair){.before = NONE, .side = (uint32_t)side, .slot = record->warp_slot, .is_seen = true};
            diff->warps++;
        }
        if (pair->has_differed || (!pair->state && !record->is_execution)) continue;
        if (!pair->state && !(pair->state = calloc(1, sizeof(PairState)))) return false;
        if (!executions_add(&pair->state->queues[side], trace, record) || !catch_up(diff, pair)) return false;
    }
    return true;
}

bool instr_diff_end(InstrDiff *diff, int side) {
    diff->has_ended[side] = true;
    for (size_t i = 0; i < diff->pairs.count; i++)
        if (!catch_up(diff, &diff->pairs.items[i])) return false;
    return true;
}

void instr_diff_free(InstrDiff *diff) {
    for (size_t i = 0; i < diff->pairs.count; i++)
        retire(&diff->pairs.items[i]);
    ARRAY_FREE(diff->pairs);
    ARRAY_FREE(diff->differences);
    ARRAY_FREE(diff->operands);
    instr_trace_free(&diff->names);
}
