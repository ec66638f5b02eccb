// Hands each record to the rerun of its block, and lets a block go once its warps have exited.
#include <stdlib.h>

#include "analysis/instr/passes.h"
#include "analysis/instr/race/report.h"
#include "analysis/instr/race/rerun.h"
#include "instr/warp_ids.h"

typedef struct RunningBlock {
    Rerun rerun;
    Symbol *name; // its link is its place among the running ones
    uint64_t key;
    uint32_t launch, held_warps;
    uint16_t hidden;
    bool sees_all, sees_sync; // by the kinds of its records
} RunningBlock;

typedef struct Seat {
    RunningBlock *block;
    uint32_t index;
    bool is_counted; // its block is among `names`
} Seat;

typedef struct Races {
    ARRAY(Seat) by_slot;
    ARRAY(RunningBlock *) running;
    Symbols names;
    OperandTable operands;
    RaceSummary summary;
    size_t held_warps;
    uint32_t launch;
    bool is_cut;            // known only at the end of the trace
    bool may_lack_accesses; // in some block, an access without addresses would leave no record
} Races;

static Symbol *name_block(Races *races, uint32_t launch, BlockPlace place) {
    uint64_t key[2] = {launch, place.block};
    return symbols_intern(&races->names, (Text){(const char *)key, sizeof key});
}

static RunningBlock *open_block(Races *races, const InstrTrace *trace, uint32_t launch, BlockPlace place) {
    Symbol *name = name_block(races, launch, place);
    if (!name) return NULL;
    if (name->link != NONE) return races->running.items[name->link];
    uint32_t held = MAX(place.warps, (uint32_t)LEAST_HELD_WARPS);
    races->summary.holds_too_many = races->held_warps + held > MOST_HELD_WARPS;
    if (races->summary.holds_too_many) return NULL;
    RunningBlock *block = calloc(1, sizeof *block);
    if (!block || !ARRAY_ADD(races->running, block)) {
        free(block);
        return NULL;
    }
    name->link = (uint32_t)races->running.count - 1;
    block->rerun.trace = trace;
    block->name = name;
    block->key = place.block;
    block->launch = launch;
    block->held_warps = held;
    races->held_warps += held;
    if (!place.warps) return block; // its warps are known only at the end
    if (!ARRAY_EXTEND(block->rerun.warps, place.warps)) return NULL;
    for (uint32_t i = 0; i < place.warps; i++) {
        block->rerun.warps.items[i].slot = NONE;
        block->rerun.warps.items[i].live = kernel_warp_lanes(launch_kernel(trace, launch), i);
    }
    rerun_start(&block->rerun);
    return block->rerun.failed ? NULL : block;
}

// Leaves the seat empty if the warp's block cannot be told.
static bool take_seat(Races *races, const InstrTrace *trace, const InstrRecord *record) {
    BlockPlace place = instr_block_place(trace, record->warp_slot);
    bool is_known = place.is_known && place.warps <= MOST_WARPS;
    RunningBlock *block = is_known ? open_block(races, trace, record->launch, place) : NULL;
    if (is_known && !block) return false;
    if (!block || (!place.warps && block->rerun.warps.count == MOST_WARPS)) {
        races->summary.hidden |= DOUBT_BLOCKS;
        return true;
    }
    if (!place.warps) place.index = (uint32_t)block->rerun.warps.count;
    if (!ARRAY_EXTEND(block->rerun.warps, place.index + 1U)) return false;
    block->rerun.warps.items[place.index].slot = record->warp_slot;
    races->by_slot.items[record->warp_slot] = (Seat){block, place.index};
    return true;
}

// A trace of addresses alone has no exits, so a block that it opened would be held to the end.
static bool needs_no_seat(const InstrTrace *trace, const InstrRecord *record) {
    const Sass *sass = record_sass(trace, record);
    const Kernel *kernel = launch_kernel(trace, record->launch);
    return record_has_addresses(record) && sass && (sass->space == SPACE_GLOBAL || sass->space == SPACE_LOCAL) &&
           !(kernel && kernel->traits & CODE_BULK_COPIES);
}

static bool count_block(Races *races, const InstrTrace *trace, const InstrRecord *record) {
    BlockPlace place = instr_block_place(trace, record->warp_slot);
    races->by_slot.items[record->warp_slot].is_counted = true;
    return !place.is_known || name_block(races, record->launch, place);
}

static void submit(Races *races, RunningBlock *block, RerunWarp *warp) {
    const Event *event = &warp->draft.event;
    warp->draft.is_open = false;
    block->hidden |= warp->draft.hides;
    if (event->kind == EVENT_NONE || event->kind == EVENT_OPAQUE_WAIT)
        block->rerun.vague |= event->doubts & (uint16_t)~DOUBT_GENERIC;
    if (event->kind == EVENT_NONE) return;
    races->summary.accesses += event->kind == EVENT_ACCESS || event->kind == EVENT_BULK_COPY;
    races->summary.guesses_barriers |= event->kind == EVENT_BARRIER && event->barrier.is_guess;
    if (!queue_push(&warp->queue, event))
        block->rerun.failed = true;
    else
        rerun_advance(&block->rerun, warp);
}

static int by_warp_number(const void *left, const void *right, void *trace) {
    return COMPARE(instr_warp(trace, ((const RerunWarp *)left)->slot).number,
                   instr_warp(trace, ((const RerunWarp *)right)->slot).number);
}

static void run_to_the_end(Races *races, RunningBlock *block, bool sees_exits) {
    Rerun *rerun = &block->rerun;
    const Kernel *kernel = launch_kernel(rerun->trace, block->launch);
    bool is_cut = races->is_cut || (kernel && kernel->is_incomplete), is_finished = true;
    bool has_ended = (kernel && kernel->is_complete) || (!sees_exits && !is_cut);
    for (size_t i = 0; i < rerun->warps.count; i++) {
        RerunWarp *warp = &rerun->warps.items[i];
        if (warp->draft.is_open) submit(races, block, warp);
        warp->may_have_exited |= has_ended;
        is_finished &= warp->may_have_exited;
    }
    races->summary.unfinished_blocks += !is_finished;
    if (!rerun->has_started) {
        qsort_r(rerun->warps.items, rerun->warps.count, sizeof(RerunWarp), by_warp_number, (void *)rerun->trace);
        rerun_start(rerun);
    }
    rerun_end(rerun);
}

static bool conclude(Races *races, RunningBlock *block) {
    Rerun *rerun = &block->rerun;
    Clashes *clashes = &rerun->shadow.clashes;
    const Kernel *kernel = launch_kernel(rerun->trace, block->launch);
    bool sees_all = (block->sees_all || (kernel && kernel->traces_all)) && !(kernel && kernel->is_filtered);
    bool sees_sync = sees_all || block->sees_sync || (kernel && kernel->traces_sync);
    run_to_the_end(races, block, sees_all);
    uint16_t mispaired = rerun->mbarriers.is_ambiguous ? DOUBT_UNPAIRED : 0;
    uint16_t doubts =
        mispaired | (sees_sync ? block->hidden & DOUBT_BARRIERS : DOUBT_BARRIERS) | (rerun->vague & DOUBT_POLLED);
    if (kernel && kernel->is_sampled) doubts |= DOUBT_SAMPLED;
    // Through an mbarrier, one lane can pass on to other warps what a sync of unknown lanes gave it.
    if (rerun->has_blind_sync && rerun->mbarriers.all.count) doubts |= DOUBT_OPERANDS;
    races->summary.hidden |= block->hidden;
    if (!sees_all && !rerun->shadow.bulk.items && kernel && kernel->traits & CODE_BULK_COPIES)
        races->summary.hidden |= DOUBT_BULK_COPIES;
    races->may_lack_accesses |= !sees_all && !(kernel && kernel->traces_addresses);
    if (rerun->shadow.has_writes && (mispaired || rerun->guessed))
        races->summary.hidden |= DOUBT_UNPAIRED | rerun->vague;
    for (size_t i = 0; i < clashes->pairs.count; i++) {
        Clash *clash = &clashes->pairs.items[i];
        clash_doubt(clash, doubts | (clash_has_copy(clash) ? rerun->vague & DOUBT_COPY_WAITS : 0));
        if (clash->doubts & DOUBT_UNPAIRED) clash->doubts |= rerun->vague; // the likely reason
        for (Witness *witness = clash->witnesses; witness < clash->witnesses + LEVELS; witness++) {
            witness->launch = block->launch;
            witness->block = block->key;
            for (int side = 0; side < 2; side++)
                witness->slots[side] = rerun->warps.items[witness->threads[side] / LANES].slot;
        }
    }
    return !rerun->failed && clashes_merge(&races->summary.clashes, clashes);
}

static void discard(Races *races, RunningBlock *block) {
    for (size_t i = 0; i < block->rerun.warps.count; i++)
        if (block->rerun.warps.items[i].slot != NONE)
            races->by_slot.items[block->rerun.warps.items[i].slot].block = NULL;
    RunningBlock *last = races->running.items[--races->running.count];
    races->running.items[block->name->link] = last;
    last->name->link = block->name->link;
    block->name->link = NONE;
    races->held_warps -= block->held_warps;
    races->summary.is_crowded |= block->rerun.shadow.is_crowded || block->rerun.shadow.clashes.is_full;
    rerun_free(&block->rerun);
    free(block);
}

static bool close_block(Races *races, RunningBlock *block) {
    bool ok = conclude(races, block);
    discard(races, block);
    return ok;
}

static bool close_all(Races *races) {
    while (races->running.count)
        if (!close_block(races, races->running.items[races->running.count - 1])) return false;
    return true;
}

// False unless it is for a limit, rather than for want of memory.
static bool give_up(Races *races) {
    while (races->running.count)
        discard(races, races->running.items[races->running.count - 1]);
    return race_is_over_limit(&races->summary);
}

static bool is_done(const RunningBlock *block) {
    for (size_t i = 0; i < block->rerun.warps.count; i++)
        if (!rerun_warp_is_done(&block->rerun.warps.items[i])) return false;
    return block->rerun.has_started;
}

static bool take_record(Races *races, const InstrTrace *trace, const InstrRecord *record) {
    const Seat *seat = &races->by_slot.items[record->warp_slot];
    if (!seat->block && needs_no_seat(trace, record)) return seat->is_counted || count_block(races, trace, record);
    if (!seat->block && record->is_execution && !take_seat(races, trace, record)) return false;
    RunningBlock *block = seat->block;
    if (!block) return true;
    RerunWarp *warp = &block->rerun.warps.items[seat->index];
    const Sass *sass = record_sass(trace, record);
    block->sees_all |= record->kind == RECORD_OPCODE || record->kind == RECORD_REGISTERS;
    block->sees_sync |= record->kind == RECORD_SYNC;
    if (record->is_execution) {
        if (warp->draft.is_open) submit(races, block, warp);
        draft_begin(&warp->draft, record);
        warp->may_have_exited = sass && sass->is_exit;
        races->summary.has_hidden_reads |= sass && sass->role == ROLE_HIDDEN_READ;
        if (!block->rerun.has_started) warp->live |= record->mask;
    }
    if (warp->draft.is_open) draft_add(&warp->draft, trace, &races->operands, record);
    if (warp->draft.is_open && warp->draft.is_final) submit(races, block, warp);
    if (block->rerun.failed) return false;
    return !warp->may_have_exited || !is_done(block) || close_block(races, block);
}

// No record of a launch comes after the next header.
static bool close_earlier_kernels(Races *races, const InstrTrace *trace, uint32_t launch) {
    bool is_new_kernel = trace->launches.items[launch].kernel != trace->launches.items[races->launch].kernel;
    races->launch = launch;
    return !is_new_kernel || close_all(races);
}

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    Races *races = state;
    if (race_is_over_limit(&races->summary)) return true;
    if (!ARRAY_EXTEND(races->by_slot, instr_warp_slots(trace)) || !operand_table_update(&races->operands, trace))
        return false;
    for (const InstrRecord *record = batch.records; batch.count--; record++) {
        if (UNLIKELY(record->launch != races->launch) && !close_earlier_kernels(races, trace, record->launch))
            return give_up(races);
        if (record->mask && record->kind != RECORD_OTHER && !take_record(races, trace, record)) return give_up(races);
    }
    return true;
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    Races *races = state;
    races->is_cut = trace->damage.kinds & (BIT(DAMAGE_CUT) | BIT(DAMAGE_COMPRESSION_CUT));
    if (!close_all(races) && !give_up(races)) return false;
    races->summary.blocks = (int64_t)races->names.by_id.count;
    for (size_t i = 0; i < trace->kernels.count; i++)
        if (trace->kernels.items[i].is_sampled) races->summary.hidden |= DOUBT_SAMPLED;
    if (races->may_lack_accesses && !(trace->kinds & (BIT(RECORD_ADDRESSES) | BIT(RECORD_VALUES))))
        races->summary.hidden |= DOUBT_ADDRESSES;
    return race_report(&races->summary, trace, result);
}

static void release(void *state) {
    Races *races = state;
    give_up(races);
    ARRAY_FREE(races->by_slot);
    ARRAY_FREE(races->running);
    ARRAY_FREE(races->operands);
    symbols_free(&races->names);
    clashes_free(&races->summary.clashes);
}

const InstrPass DATA_RACES = {sizeof(Races), feed, finish, release,
                              WANTS_ADDRESSES | WANTS_MEMORY_VALUES | WANTS_SYNC | WANTS_BLOCKS | WANTS_LINES};
