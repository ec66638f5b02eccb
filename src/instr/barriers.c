#include "instr/barriers.h"

Role record_role(const InstrTrace *trace, const InstrRecord *record) {
    Role role = record->sass == NONE ? ROLE_PLAIN : trace->sass.items[record->sass].role;
    bool is_finer = role == ROLE_COPY_ARRIVE || role == ROLE_POLLED_ARRIVE || role == ROLE_CLUSTER_ARRIVE ||
                    role == ROLE_CLUSTER_WAIT || role == ROLE_PRODUCT_ARRIVE;
    return record->kind == RECORD_SYNC && record->sync && record->sync->role && !is_finer ? record->sync->role : role;
}

static bool to_immediate(Text text, uint32_t *value) {
    uint64_t wide;
    text = text_trim(text);
    bool is_negative = text_skip(&text, "-");
    unsigned base = text_skip(&text, "0x") ? 16 : 10;
    if (!text_to_uint(text, base, &wide)) return false;
    *value = (uint32_t)(is_negative ? 0 - wide : wide);
    return true;
}

static bool is_register(Text text) {
    return text_starts(text, "R") || text_starts(text, "UR");
}

// The lanes of the record's n-th register, or NULL.
static const uint32_t *recorded_register(const InstrRecord *record, size_t position) {
    bool is_there = record->kind == RECORD_REGISTERS && record->registers && position < record->registers->count;
    return is_there ? record->registers->values[position] : NULL;
}

// An outline keeps only the last immediate: an id, or a count of threads that hides the id.
static BarrierUse outlined_barrier(const Sass *sass) {
    uint32_t id = 0;
    if (sass->operands.length && (!to_immediate(sass->operands, &id) || id >= BARRIER_IDS)) return (BarrierUse){NONE};
    if (sass->role == ROLE_BARRIER_ARRIVE) return (BarrierUse){NONE};
    return (BarrierUse){id, 0, !sass->operands.length};
}

BarrierUse barrier_use(const InstrTrace *trace, const InstrRecord *record) {
    enum { COUNT_SHIFT = 16, COUNT_MASK = 0xfff };
    unsigned lane = first_lane(record->mask);
    if (record->kind == RECORD_SYNC && record->sync && record->sync->role)
        return (BarrierUse){record->sync->objects[lane] % BARRIER_IDS, record->sync->operands[lane]};
    const Sass *sass = record_sass(trace, record);
    if (sass->is_outline) return outlined_barrier(sass);
    uint32_t values[2] = {0};
    size_t count = 0, registers = 0;
    for (Text rest = sass->operands, text; count < 2 && text_split(&rest, ',', &text); count++) {
        text = text_trim(text);
        if (text_is(text, "RZ")) registers++;
        if (text_is(text, "RZ") || to_immediate(text, &values[count]) || !is_register(text)) continue;
        const uint32_t *lanes = text_starts(text, "R") ? recorded_register(record, registers++) : NULL;
        if (!lanes) return (BarrierUse){NONE};
        // If both are in registers, they share one.
        values[count] = registers == 2 && lanes[lane] >> COUNT_SHIFT ? lanes[lane] >> COUNT_SHIFT : lanes[lane];
    }
    return (BarrierUse){values[0] % BARRIER_IDS, values[1] & COUNT_MASK};
}

bool warp_sync_members(const InstrTrace *trace, const InstrRecord *record, LaneWords members) {
    bool is_recorded = record->kind == RECORD_SYNC && record->sync && record->sync->role;
    const uint32_t *lanes = is_recorded ? record->sync->operands : NULL;
    uint32_t mask = ALL_LANES;
    if (!is_recorded && !sass_has_modifier(record_sass(trace, record), "ALL")) {
        Text rest = record_sass(trace, record)->operands, text;
        text_split(&rest, ',', &text);
        if (text_starts(text, "R")) lanes = recorded_register(record, 0);
        if (!lanes && !to_immediate(text, &mask)) return false;
    }
    for (unsigned lane = 0; lane < LANES; lane++)
        members[lane] = lanes ? lanes[lane] : mask;
    return true;
}

bool copy_wait_depth(const Sass *sass, uint32_t *depth) {
    Text rest = sass->operands, text;
    if (!sass->is_outline && !text_skip(&rest, sass->role == ROLE_PRODUCT_WAIT ? "gsb0," : "SB0,")) return false;
    return text_split(&rest, ',', &text) && to_immediate(text, depth);
}
