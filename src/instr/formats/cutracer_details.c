#include "instr/formats/cutracer_details.h"

#include "instr/formats/even_lists.h"

DetailSlots detail_slots_make(FieldList *fields, unsigned wants) {
    DetailSlots slots = {.wants = wants};
    if (wants & WANTS_ADDRESSES) {
        slots.types |= BIT(ENTRY_ADDRESSES) | BIT(ENTRY_OLD_ADDRESSES) | BIT(ENTRY_VALUES);
        slots.addresses = field_list_slot(fields, "addrs");
        slots.space = field_list_slot(fields, "mem_space");
        slots.is_load = field_list_slot(fields, "is_load");
        slots.size = field_list_slot(fields, "access_size");
        slots.values = field_list_slot(fields, "values");
        slots.issuer_rank = field_list_slot(fields, "issuer_cluster_rank");
        slots.target_ranks = field_list_slot(fields, "target_cluster_ranks");
        slots.reading = field_list_slot(fields, "read_mask");
    }
    if (wants & (WANTS_REGISTERS | WANTS_SYNC)) {
        slots.types |= BIT(ENTRY_REGISTERS);
        slots.registers = field_list_slot(fields, "regs");
        slots.numbers = field_list_slot(fields, "regs_indices");
        slots.uniform = field_list_slot(fields, "uregs");
        slots.uniform_numbers = field_list_slot(fields, "uregs_indices");
    }
    if (wants & WANTS_SYNC) {
        slots.types |= BIT(ENTRY_SYNC);
        slots.sync = field_list_slot(fields, "sync");
        slots.objects = field_list_slot(fields, "objects");
        slots.operands = field_list_slot(fields, "operands");
        slots.passed = field_list_slot(fields, "passed_mask");
        slots.bytes = field_list_slot(fields, "bytes");
    }
    if (wants & (WANTS_SYNC | WANTS_BULK_COPIES)) {
        slots.types |= BIT(ENTRY_TMA);
        slots.transfer = field_list_slot(fields, "tma_transfer_info");
    }
    return slots;
}

// Not inlined, so that there is one copy of the loop.
static NOINLINE const char *take_words(const char *at, uint32_t *words, size_t most, size_t *count) {
    return take_integers(at, NULL, words, 1, most, count);
}

// A list with a word for each lane, which lies before `end`. Returns the byte after it, or NULL.
static NOINLINE const char *take_lanes(const char *at, const char *end, LaneWords words) {
    const char *last = *at == '[' ? take_even_lanes(at + 1, end, TEXT(","), NULL, words) : NULL;
    if (last) return last + 1;
    size_t count;
    at = take_words(at, words, LANES, &count);
    return count == LANES ? at : NULL;
}

static bool parse_lanes(Value list, LaneWords words) {
    return value_is_list(list) && take_lanes(list.data, list.data + list.length, words);
}

static bool parse_memory_values(Value list, Addresses *addresses) {
    if (!value_is_list(list)) return false;
    const char *at = list.data + 1, *end = list.data + list.length;
    const char *last = *at == '[' ? take_even_lanes(at + 1, end, TEXT("],["), NULL, addresses->values[0]) : NULL;
    if (last && last + 2 == end) {
        addresses->words = 1;
        return true;
    }
    size_t lane = 0, words;
    for (; (at = next_inner_list(at)); lane++) {
        if (lane == LANES) return false;
        at = take_integers(at, NULL, (uint32_t *)addresses->values + lane, LANES, MOST_VALUE_WORDS, &words);
        if (!at || (lane && words != addresses->words)) return false;
        addresses->words = (uint8_t)words;
    }
    return lane == LANES;
}

// What a record with values says of itself, for when its instruction is not listed.
static void parse_access(const DetailSlots *slots, const Record *record, Addresses *addresses) {
    static const uint8_t SPACES[] = {SPACE_NONE, SPACE_LOCAL, SPACE_GENERIC, SPACE_GLOBAL,
                                     SPACE_SHARED}; // NVBit's order
    enum { WIDEST = 32 };
    uint64_t space, size;
    if (!value_to_uint(record_get(record, slots->space), &space) || space >= COUNT_OF(SPACES) ||
        !value_to_uint(record_get(record, slots->size), &size) || !size || size > WIDEST)
        return;
    addresses->space = SPACES[space];
    addresses->width = (uint8_t)size;
    addresses->access = value_is_true(record_get(record, slots->is_load)) ? ACCESS_LOAD : ACCESS_STORE;
}

static void parse_lane_sets(const DetailSlots *slots, const Record *record, Addresses *addresses) {
    uint64_t own, reading = 0;
    LaneWords targets;
    addresses->tells_reading = value_to_address(record_get(record, slots->reading), &reading);
    addresses->reading_lanes = (uint32_t)reading;
    addresses->remote_lanes = addresses->shared_lanes = 0;
    addresses->tells_shared = value_to_uint(record_get(record, slots->issuer_rank), &own) &&
                              parse_lanes(record_get(record, slots->target_ranks), targets);
    for (unsigned lane = 0; addresses->tells_shared && lane < LANES; lane++) {
        addresses->shared_lanes |= (uint32_t)(targets[lane] != NONE) << lane;
        addresses->remote_lanes |= (uint32_t)(targets[lane] != own && targets[lane] != NONE) << lane;
    }
}

// These give the size of what they wrote, or 0 if it is unusable.
static size_t parse_addresses(const DetailSlots *slots, const Record *record, Addresses *addresses) {
    Value list = record->values[slots->addresses];
    size_t count;
    bool is_even =
        value_is_list(list) && take_even_lanes(list.data + 1, list.data + list.length, TEXT(","), addresses->of, NULL);
    if (!is_even && (!take_integers(list.data, addresses->of, NULL, 1, LANES, &count) || count != LANES)) return 0;
    parse_lane_sets(slots, record, addresses);
    addresses->space = addresses->access = addresses->width = addresses->words = 0;
    parse_access(slots, record, addresses);
    if (slots->wants & WANTS_MEMORY_VALUES && record_has(record, slots->values) &&
        !parse_memory_values(record->values[slots->values], addresses))
        return 0;
    return addresses_size(addresses);
}

static bool parse_numbers(Value list, uint8_t *numbers, size_t wanted) {
    uint32_t words[MOST_REGISTERS];
    size_t count;
    if (!value_is_list(list) || !take_words(list.data, words, MOST_REGISTERS, &count) || count != wanted) return false;
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint8_t)words[i];
    return true;
}

size_t cutracer_parse_registers(const RegisterLists *lists, Registers *registers) {
    Value list = lists->values, uniform = lists->uniform;
    size_t count = 0, uniform_count = 0;
    if (!value_is_list(list)) return 0;
    for (const char *at = list.data + 1; (at = next_inner_list(at)); count++) {
        at = count < MOST_REGISTERS ? take_lanes(at, list.data + list.length, registers->values[count]) : NULL;
        if (!at) return 0;
    }
    if (uniform.data && !take_words(uniform.data, registers->values[count], MOST_REGISTERS, &uniform_count)) return 0;
    registers->count = (uint8_t)count;
    registers->uniform_count = (uint8_t)uniform_count;
    registers->has_numbers = parse_numbers(lists->numbers, registers->numbers, count);
    registers->has_uniform_numbers = parse_numbers(lists->uniform_numbers, registers->uniform_numbers, uniform_count);
    return registers_size(registers);
}

static size_t parse_registers(const DetailSlots *slots, const Record *record, void *room) {
    RegisterLists lists = {record->values[slots->registers], record_get(record, slots->numbers),
                           record_get(record, slots->uniform), record_get(record, slots->uniform_numbers)};
    if (slots->wants & WANTS_REGISTERS) return cutracer_parse_registers(&lists, room);
    memcpy(room, &lists, sizeof lists);
    return sizeof lists;
}

static size_t parse_sync(const DetailSlots *slots, const Record *record, Sync *sync) {
    static const struct {
        const char *name;
        Role role;
    } KINDS[] = {{"bar_sync", ROLE_BARRIER},
                 {"bar_arrive", ROLE_BARRIER_ARRIVE},
                 {"warp_sync", ROLE_WARP_SYNC},
                 {"mbarrier_init", ROLE_MBARRIER_INIT},
                 {"mbarrier_arrive", ROLE_MBARRIER_ARRIVE},
                 {"mbarrier_wait", ROLE_MBARRIER_WAIT}};
    sync->role = ROLE_PLAIN;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (value_is(record->values[slots->sync], KINDS[i].name)) sync->role = (uint8_t)KINDS[i].role;
    uint64_t passed = 0;
    if (sync->role == ROLE_MBARRIER_WAIT && !value_to_address(record_get(record, slots->passed), &passed)) return 0;
    sync->passed = (uint32_t)passed;
    uint64_t bytes;
    sync->bytes = value_to_uint(record_get(record, slots->bytes), &bytes) && bytes < NONE ? (uint32_t)bytes : NONE;
    bool is_whole = parse_lanes(record_get(record, slots->objects), sync->objects) &&
                    parse_lanes(record_get(record, slots->operands), sync->operands);
    return is_whole ? sizeof *sync : 0;
}

static size_t parse_copy(Value transfer, BulkCopy *copy) {
    Value target = value_member(transfer, "dst"), side = target.data ? target : value_member(transfer, "src");
    uint64_t address, bytes, mbarrier;
    *copy = (BulkCopy){.mbarrier = NONE, .is_write = target.data != NULL};
    if (value_is_true(value_member(transfer, "is_prefetch"))) return sizeof *copy;
    if (!value_to_address(value_member(side, "data_address"), &address) ||
        !value_to_uint(value_member(transfer, "byte_count"), &bytes) || bytes > UINT32_MAX)
        return 0;
    copy->address = (uint32_t)address;
    copy->bytes = (uint32_t)bytes;
    if (value_to_address(value_member(side, "mbar_address"), &mbarrier)) copy->mbarrier = (uint32_t)mbarrier;
    return sizeof *copy;
}

bool cutracer_parse_detail(const DetailSlots *slots, const Entry *entry, DetailPool *pool, uint32_t *place) {
    const Record *record = &entry->record;
    uint8_t needed = entry->type == ENTRY_REGISTERS ? slots->registers
                     : entry->type == ENTRY_SYNC    ? slots->sync
                     : entry->type == ENTRY_TMA     ? slots->transfer
                                                    : slots->addresses;
    if (!record_has(record, needed)) return true; // `query --fields` may have left it out
    void *room = detail_room(pool, LARGEST_DETAIL);
    if (!room) return false;
    size_t size = entry->type == ENTRY_REGISTERS ? parse_registers(slots, record, room)
                  : entry->type == ENTRY_SYNC    ? parse_sync(slots, record, room)
                  : entry->type == ENTRY_TMA     ? parse_copy(record->values[needed], room)
                                                 : parse_addresses(slots, record, room);
    if (size)
        *place = detail_keep(pool, size);
    else if (entry->type != ENTRY_TMA) // any object is a valid description of a transfer
        damage_note(entry->damage, DAMAGE_BAD_OPERANDS, AT_LINE, entry->line);
    return true;
}
