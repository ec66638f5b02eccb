#include "analysis/instr/hang/stall.h"

#include "instr/code.h"

enum { MOST_STEPS = 192, MOST_DETOUR_STEPS = 64, MOST_REJOINS = 4, PREDICATE_WORD = REGISTER_NUMBERS / 64 };

typedef struct Variables {
    uint64_t words[PREDICATE_WORD + 1];
} Variables;

typedef struct Step {
    const Sass *sass;
    const Operands *operands;
    uint32_t index;
    uint32_t other_way; // of a conditional branch; or NONE
    bool is_executed, changes;
    bool is_root; // it can leave the loop, or others can see what it does
    // The other way of a branch that is no root comes back at these steps. The choice affects only `chosen`.
    uint8_t rejoin_count, rejoins[MOST_REJOINS];
    Variables chosen;
    Variables needed; // before it
} Step;

typedef struct Turn {
    Code code;
    const OperandTable *operands;
    Step steps[MOST_STEPS];
    size_t count;
} Turn;

static Variables variables_of(const Operands *operands, bool are_written) {
    Variables set = {0};
    FOR_EACH_OPERAND (operand, operands)
        for (unsigned i = 0;
             operand->is_written == are_written && !is_zero_register(operand->number) && i < operand->span; i++)
            set.words[(operand->number + i) / 64] |= BIT((operand->number + i) % 64);
    set.words[PREDICATE_WORD] = are_written ? operands->predicates_written : operands->predicates_read;
    return set;
}

// True if that added any.
static bool unite(Variables *into, Variables from) {
    uint64_t added = 0;
    for (size_t i = 0; i <= PREDICATE_WORD; i++) {
        added |= from.words[i] & ~into->words[i];
        into->words[i] |= from.words[i];
    }
    return added;
}

static bool overlap(const Variables *a, const Variables *b) {
    uint64_t common = 0;
    for (size_t i = 0; i <= PREDICATE_WORD; i++)
        common |= a->words[i] & b->words[i];
    return common;
}

static const Operands *operands_of(const Turn *turn, const Sass *sass) {
    return &turn->operands->items[sass - turn->code.trace->sass.items];
}

static bool polls(const Sass *sass) {
    return sass->role == ROLE_MBARRIER_WAIT ||
           (sass->role == ROLE_ACCESS && (sass->access == ACCESS_LOAD || sass->access == ACCESS_ATOMIC));
}

static bool is_private(const Sass *sass) {
    return (sass->role == ROLE_PLAIN && !is_listed(sass_family(sass), "BPT KILL")) || sass->role == ROLE_NOP ||
           sass->role == ROLE_FENCE || sass->role == ROLE_WARP_SYNC || branch_target(sass) != NONE ||
           (polls(sass) && sass->access != ACCESS_ATOMIC);
}

static bool add_step(Turn *turn, uint32_t index, uint32_t other_way, const TurnStep *executed) {
    const Sass *sass = code_at(turn->code, index);
    if (turn->count == MOST_STEPS) return false;
    turn->steps[turn->count++] = (Step){sass,
                                        operands_of(turn, sass),
                                        index,
                                        other_way,
                                        executed != NULL,
                                        executed && executed->changes,
                                        !is_private(sass)};
    return true;
}

// Whether a warp can get from one to the other without a record.
static bool is_silent(Code code, uint32_t from, uint32_t to) {
    while (from < to && code_at(code, from) && code_at(code, from)->is_guarded)
        from++;
    return from == to;
}

// With the instructions that no lane executed.
static bool retrace(Turn *turn, const TurnStep *steps, size_t count, const InstrTrace *trace) {
    for (size_t i = 0; i < count; i++) {
        uint32_t index = code_of_site(trace, steps[i].site, &turn->code),
                 next = code_of_site(trace, steps[(i + 1) % count].site, &turn->code);
        if (index == NONE || next == NONE) return false;
        const Sass *sass = code_at(turn->code, index);
        uint32_t target = branch_target(sass), from = is_silent(turn->code, target, next) ? target : index + 1;
        uint32_t other_way = target == NONE || !branch_is_conditional(sass) ? NONE
                             : from == target                               ? index + 1
                                                                            : target;
        if (!is_silent(turn->code, from, next) || !add_step(turn, index, other_way, &steps[i])) return false;
        for (; from < next; from++)
            if (!add_step(turn, from, branch_target(code_at(turn->code, from)), NULL)) return false;
    }
    return true;
}

// True if the instruction is in the turn. What the turn writes on its way there is then chosen by the branch too.
static bool rejoin(Turn *turn, Step *branch, uint32_t index) {
    Variables passed = {0};
    for (size_t i = 1; i <= turn->count; i++) {
        size_t at = ((size_t)(branch - turn->steps) + i) % turn->count;
        if (turn->steps[at].index != index) {
            unite(&passed, variables_of(turn->steps[at].operands, true));
            continue;
        }
        unite(&branch->chosen, passed);
        if (memchr(branch->rejoins, (int)at, branch->rejoin_count)) return true;
        branch->is_root |= branch->rejoin_count == MOST_REJOINS;
        if (!branch->is_root) branch->rejoins[branch->rejoin_count++] = (uint8_t)at;
        return true;
    }
    return false;
}

// A branch is an exit unless every way from its other side soon comes back, having done nothing that others can see.
static void follow_other_way(Turn *turn, Step *branch) {
    uint32_t ways[MOST_DETOUR_STEPS + 2] = {branch->other_way};
    for (size_t count = 1, steps = 0; count && !branch->is_root; steps++) {
        uint32_t index = ways[--count];
        if (rejoin(turn, branch, index)) continue;
        const Sass *sass = code_at(turn->code, index);
        branch->is_root = steps >= MOST_DETOUR_STEPS || !sass || !is_private(sass);
        if (branch->is_root) return;
        unite(&branch->chosen, variables_of(operands_of(turn, sass), true));
        if (branch_target(sass) != NONE) ways[count++] = branch_target(sass);
        if (branch_target(sass) == NONE || branch_is_conditional(sass)) ways[count++] = index + 1;
    }
}

static bool matters(const Turn *turn, const Step *step, const Variables *after) {
    Variables written = variables_of(step->operands, true);
    bool does = step->is_root || overlap(&written, after);
    for (size_t i = 0; i < step->rejoin_count; i++)
        does |= overlap(&step->chosen, &turn->steps[step->rejoins[i]].needed);
    return does;
}

// A trace may lack the uniform registers, so a count that is kept in one is taken to change.
static bool may_change(const Step *step) {
    const Operands *operands = step->operands;
    return step->is_executed &&
           (step->changes || operands->varies || (operands->reads_result && operands->items->number >= FIRST_UNIFORM));
}

bool turn_is_stalled(const TurnStep *steps, size_t count, const InstrTrace *trace, const OperandTable *operands) {
    Turn turn;
    turn.operands = operands;
    turn.count = 0;
    if (count > MOST_STEPS || !retrace(&turn, steps, count, trace)) return false;
    for (Step *step = turn.steps; step < turn.steps + turn.count; step++)
        if (step->other_way != NONE) follow_other_way(&turn, step);
    bool has_poll = false, has_exit = false;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t at = turn.count; at--;) {
            Step *step = &turn.steps[at];
            Variables needed = turn.steps[(at + 1) % turn.count].needed;
            if (matters(&turn, step, &needed)) {
                if (may_change(step)) return false;
                has_poll |= step->is_executed && polls(step->sass);
                has_exit |= step->is_root;
                Variables written = variables_of(step->operands, true);
                for (size_t i = 0; step->is_executed && !step->sass->is_guarded && i <= PREDICATE_WORD; i++)
                    needed.words[i] &= ~written.words[i];
                unite(&needed, variables_of(step->operands, false));
            }
            has_grown |= unite(&step->needed, needed);
        }
    }
    return has_poll || !has_exit;
}
