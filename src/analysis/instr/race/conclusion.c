#include "analysis/instr/race/conclusion.h"

static bool merge(Clashes *clashes, const Rerun *rerun, const BlockFacts *facts, Doubts doubts, Clashes *into) {
    for (size_t i = 0; i < clashes->pairs.count; i++) {
        Clash *clash = &clashes->pairs.items[i];
        bool has_copy = clash_has_copy(clash, rerun->memory.setting.trace);
        clash_doubt(clash, doubts | (has_copy ? rerun->vague & DOUBT_COPY_WAITS : 0));
        if (clash->doubts & DOUBT_UNPAIRED) clash->doubts |= rerun->vague; // the likely reason
        for (Witness *witness = clash->witnesses; witness < clash->witnesses + LEVELS; witness++) {
            witness->launch = facts->launch;
            for (int side = 0; side < 2; side++) {
                witness->blocks[side] = facts->key;
                witness->slots[side] = rerun->warps.items[witness->threads[side] / LANES].slot;
            }
        }
    }
    return clashes_merge(into, clashes);
}

// What may order accesses without the rerun knowing.
static Doubts doubts_about_order(const Rerun *rerun, const BlockFacts *facts, const Kernel *kernel) {
    Doubts doubts =
        (facts->sees_sync ? facts->hidden & DOUBT_BARRIERS : DOUBT_BARRIERS) | (rerun->vague & DOUBT_POLLED);
    if (mbarriers_are_ambiguous(&rerun->mbarriers)) doubts |= DOUBT_UNPAIRED;
    if (kernel && kernel->is_sampled) doubts |= DOUBT_SAMPLED;
    // Through an mbarrier, one lane can pass on to other warps what a sync of unknown lanes gave it.
    if (rerun->has_blind_sync && rerun->mbarriers.all.count) doubts |= DOUBT_OPERANDS;
    if (!facts->sees_all && facts->sees_sync && kernel && kernel->traits & CODE_FENCES && rerun->has_polls)
        doubts |= DOUBT_BARRIERS;
    return doubts;
}

// Order that the rerun has assumed may hide a race.
static Doubts doubts_about_silence(const Rerun *rerun, const Shadow *shadow) {
    Doubts doubts = shadow->was_crowded ? DOUBT_CROWDED : 0;
    if (!shadow->has_writes) return doubts;
    if (mbarriers_are_ambiguous(&rerun->mbarriers) || rerun->guessed) doubts |= DOUBT_UNPAIRED | rerun->vague;
    return doubts | (rerun->flags.is_ambiguous ? DOUBT_FLAGS : 0);
}

static bool conclude_contents(Rerun *rerun, const BlockFacts *facts, Doubts hidden, RaceSummary *summary) {
    const InstrTrace *trace = rerun->memory.setting.trace;
    const Kernel *kernel = launch_kernel(trace, facts->launch);
    Contents *contents = &rerun->memory.contents;
    contents_settle(contents, trace, facts->is_finished);
    bool is_sampled = kernel && kernel->is_sampled;
    bool sees_writes = !(hidden & ~(Doubts)(DOUBT_DESCRIPTORS | DOUBT_LAYOUTS)) && !is_sampled && !rerun->guessed &&
                       !(rerun->vague & DOUBT_POLLED) && !(kernel && kernel->traits & CODE_CLUSTER);
    bool sees_fences = facts->sees_all && !is_sampled;
    summary->skips_unwritten |= !sees_writes && contents->lines.count;
    summary->skips_fences |= !sees_fences && kernel && kernel->traits & (CODE_BULK_COPIES | CODE_DESCRIPTORS);
    return (!sees_writes || merge(&contents->unwritten, rerun, facts, 0, &summary->unwritten)) &&
           (!sees_fences || hidden & DOUBT_BULK_COPIES ||
            merge(&contents->unfenced, rerun, facts, 0, &summary->unfenced));
}

bool conclude_block(Rerun *rerun, const BlockFacts *facts, RaceSummary *summary) {
    Memory *memory = &rerun->memory;
    const Kernel *kernel = launch_kernel(memory->setting.trace, facts->launch);
    Doubts doubts = doubts_about_order(rerun, facts, kernel), hidden = facts->hidden;
    unsigned unseen = facts->sees_all || !kernel ? 0 : kernel->traits;
    if (unseen & CODE_BULK_COPIES && !rerun->has_bulk_copies) hidden |= DOUBT_BULK_COPIES;
    if (unseen & CODE_DESCRIPTORS && !rerun->has_products) hidden |= DOUBT_DESCRIPTORS;
    if (unseen & CODE_BULK_COPIES) summary->hidden_global |= DOUBT_COPIED_GLOBAL;
    summary->hidden |= hidden | doubts_about_silence(rerun, &memory->shared);
    summary->hidden_global |=
        facts->hidden_global | (hidden & DOUBT_BARRIERS) | doubts_about_silence(rerun, &memory->global);
    summary->unfinished_blocks += !facts->is_finished;
    summary->has_flags |= rerun->has_polls && rerun->flags.all.count;
    return !rerun->failed && merge(&memory->shared.clashes, rerun, facts, doubts, &summary->shared) &&
           merge(&memory->global.clashes, rerun, facts, doubts, &summary->global) &&
           conclude_contents(rerun, facts, hidden, summary);
}
