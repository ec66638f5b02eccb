#include "analysis/instr/hang/counts.h"

#include "instr/barriers.h"
#include "instr/memory_use.h"
#include "instr/warp_ids.h"

// NULL if memory is short.
static MbarrierCount *find(MbarrierCounts *counts, const InstrTrace *trace, const InstrRecord *record,
                           uint32_t address) {
    uint64_t key[] = {instr_block_place(trace, record->warp_slot).block,
                      key_pair(record->launch, address % SHARED_WINDOW)};
    uint32_t index = symbols_id(&counts->keys, (Text){(const char *)key, sizeof key});
    return index != NONE && ARRAY_EXTEND(counts->all, index + 1U) ? &counts->all.items[index] : NULL;
}

// They are in its last operand.
static uint32_t bytes_in_registers(const Operands *operands, const InstrRecord *record) {
    const Operand *last = &operands->items[MAX(operands->count, 1) - 1];
    if (!operands->count || last->is_address) return NONE;
    if (is_zero_register(last->number)) return 0;
    RegisterNumbers numbers;
    registers_number(record->registers, operands, &numbers);
    uint32_t position = registers_find(record->registers, &numbers, last->number), bytes = 0;
    if (position == NONE) return NONE;
    FOR_EACH_LANE (lane, record->mask)
        bytes += registers_value(record->registers, position, lane);
    return bytes;
}

static void count_bytes(MbarrierCount *count, const Sass *sass, uint32_t bytes) {
    int sign = sass ? sass_byte_sign(sass) : 0;
    count->lacks_bytes |= !sass || (sign && bytes == NONE);
    if (sign && bytes != NONE) *(sign > 0 ? &count->expected_bytes : &count->copied_bytes) += bytes;
}

static void set_up(MbarrierCount *count, const InstrRecord *record, unsigned lane) {
    bool is_repeat = false; // the instruction is uniform, but its mask may have all lanes
    FOR_EACH_LANE (earlier, record->mask & ((1U << lane) - 1))
        is_repeat |= record->sync->objects[earlier] == record->sync->objects[lane];
    count->is_reused |= count->count && !is_repeat;
    count->count = record->sync->operands[lane];
    count->set_up = record->site;
}

static bool add_sync(MbarrierCounts *counts, MbarrierUser *user, const InstrTrace *trace, const InstrRecord *record,
                     Role role) {
    const Sync *sync = record->sync;
    const Sass *sass = record_sass(trace, record);
    unsigned first = first_lane(
        role == ROLE_MBARRIER_WAIT && record->mask & ~sync->passed ? record->mask & ~sync->passed : record->mask);
    MbarrierCount *count = find(counts, trace, record, sync->objects[first]);
    if (!count) return false;
    if (role == ROLE_MBARRIER_WAIT) {
        uint32_t index = (uint32_t)(count - counts->all.items), parity = sync->operands[first];
        bool goes_on = index == user->awaited && parity == user->parity;
        *user = (MbarrierUser){index, parity, sync->passed >> first & 1 ? 0 : (goes_on ? user->failures : 0) + 1, NONE};
        return true;
    }
    count_bytes(count, sass, sync->bytes == NONE ? user->bytes : sync->bytes);
    uint32_t address = sync->objects[first];
    FOR_EACH_LANE (lane, role == ROLE_PRODUCT_ARRIVE ? 1U << first : record->mask) {
        if (sync->objects[lane] != address && !(count = find(counts, trace, record, address = sync->objects[lane])))
            return false;
        if (role == ROLE_MBARRIER_INIT) set_up(count, record, lane);
        if (role == ROLE_MBARRIER_ARRIVE) count->arrivals += sync->operands[lane];
        count->arrivals +=
            role == ROLE_PRODUCT_ARRIVE || (role == ROLE_COPY_ARRIVE && sass && sass_has_modifier(sass, "ARVCNT"));
        // An arrival that drops out changes the count of later phases.
        count->lacks_arrivals |= sass && sass_has_modifier(sass, "OPTOUT");
    }
    return true;
}

bool mbarrier_counts_add(MbarrierCounts *counts, MbarrierUser *user, const InstrTrace *trace,
                         const OperandTable *operands, const InstrRecord *record) {
    if (record->is_execution) user->bytes = NONE;
    if (!record->detail) return true;
    Role role = record_role(trace, record);
    if (record->kind == RECORD_REGISTERS && role == ROLE_MBARRIER_ARRIVE)
        user->bytes = bytes_in_registers(&operands->items[record->sass], record);
    if (record->kind == RECORD_TMA && record->copy->mbarrier != NONE) {
        MbarrierCount *count = find(counts, trace, record, record->copy->mbarrier);
        if (count) count->copied_bytes += record->copy->bytes;
        return count != NULL;
    }
    bool uses_mbarrier = role == ROLE_MBARRIER_INIT || role == ROLE_MBARRIER_ARRIVE || role == ROLE_MBARRIER_WAIT ||
                         role == ROLE_COPY_ARRIVE || role == ROLE_PRODUCT_ARRIVE;
    return record->kind != RECORD_SYNC || !uses_mbarrier || add_sync(counts, user, trace, record, role);
}

void mbarrier_counts_free(MbarrierCounts *counts) {
    ARRAY_FREE(counts->all);
    symbols_free(&counts->keys);
}
