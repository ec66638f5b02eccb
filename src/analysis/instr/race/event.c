#include "analysis/instr/race/event.h"

#include "instr/memory_use.h"

void draft_begin(Draft *draft, const InstrRecord *record) {
    memset(&draft->event, 0, offsetof(Event, rows));
    draft->event.site = record->site;
    draft->event.mask = record->mask;
    draft->hides = draft->value_rows = 0;
    draft->is_open = true;
    draft->is_final = false;
}

// They leave no record of synchronisation, and so need one of every instruction.
static bool lacks_copy_waits(const Kernel *kernel) {
    return kernel && kernel->traces_sync && (!kernel->traces_all || kernel->is_filtered);
}

// Where the trace does not give the window, any address that would fit in one may be in it.
static uint32_t lanes_in_window(const Kernel *kernel, const Addresses *addresses, uint32_t lanes, uint16_t *doubts) {
    enum { RESERVED = 1024, LARGEST = 256 << 10 };
    uint64_t size = kernel && kernel->shared_bytes >= 0 ? (uint64_t)kernel->shared_bytes : LARGEST;
    uint64_t base = kernel ? kernel->shared_base : 0;
    uint32_t inside = 0;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t address = addresses->of[lane];
        inside |= (uint32_t)(base ? address - base < SHARED_WINDOW : size && address % SHARED_WINDOW < size + RESERVED)
                  << lane;
    }
    if (!base) *doubts |= DOUBT_GENERIC;
    return inside;
}

static void add_addresses(Draft *draft, const InstrTrace *trace, const InstrRecord *record) {
    Event *event = &draft->event;
    const Addresses *addresses = record->addresses;
    const Kernel *kernel = launch_kernel(trace, record->launch);
    MemoryUse use = memory_use(trace, record);
    if (use.space == SPACE_GENERIC) use.lanes = lanes_in_window(kernel, addresses, use.lanes, &event->doubts);
    if (use.space != SPACE_SHARED && use.space != SPACE_GENERIC) return;
    if (!event->kind) {
        unsigned zeros = 0;
        for (unsigned lane = 0; lane < LANES; lane++) {
            event->rows[0][lane] = (uint32_t)(addresses->of[lane] % SHARED_WINDOW);
            zeros += !addresses->of[lane];
        }
        if (!record->has_mask && zeros > 1) event->doubts |= DOUBT_MASKS;
        if (use.access == ACCESS_COPY && lacks_copy_waits(kernel)) event->doubts |= DOUBT_COPY_WAITS;
        draft->hides = use.lanes & addresses->remote_lanes ? DOUBT_REMOTE : 0;
        event->mask = use.lanes & ~addresses->remote_lanes;
        event->kind = event->mask ? EVENT_ACCESS : EVENT_NONE;
        event->access = (uint8_t)use.access;
        event->width = (uint8_t)use.width;
        event->row_count = 1 + draft->value_rows;
    }
    if (use.access != ACCESS_STORE || use.is_matrix || draft->value_rows || addresses->words * 4U < use.width) return;
    memcpy(event->rows + 1, addresses->values, addresses->words * sizeof(LaneWords));
    event->row_count = 1 + addresses->words;
}

// They say what was stored. Memory that is read again may hold another thread's value by then.
static void add_stored_registers(Draft *draft, const Sass *sass, const Operands *operands, const Registers *registers) {
    const Operand *data = &operands->items[MAX(operands->count, 1) - 1];
    if (sass->access != ACCESS_STORE || sass->matrices || sass->width > 4 * MOST_VALUE_WORDS || !operands->count ||
        data->is_address || data->is_descriptor)
        return;
    RegisterNumbers numbers;
    registers_number(registers, operands, &numbers);
    uint8_t words = (uint8_t)((sass->width + 3) / 4);
    uint32_t positions[MOST_VALUE_WORDS];
    for (unsigned i = 0; i < words; i++)
        if ((positions[i] = registers_find(registers, &numbers, MIN(data->number + i, data->number | 0xffU))) >=
            registers->count)
            return;
    for (unsigned i = 0; i < words; i++)
        memcpy(draft->event.rows[1 + i], registers->values[positions[i]], sizeof(LaneWords));
    draft->value_rows = words;
    draft->event.row_count = 1 + words;
}

static void add_access(Draft *draft, const InstrTrace *trace, const OperandTable *operands, const InstrRecord *record) {
    const Sass *sass = record_sass(trace, record);
    if (sass && sass->space != SPACE_SHARED && sass->space != SPACE_GENERIC) return;
    if (record->is_execution) draft->hides = DOUBT_ADDRESSES | (sass ? 0 : DOUBT_BARRIERS);
    if (record_has_addresses(record)) {
        if (!sass && record->addresses->space) draft->hides = 0;
        add_addresses(draft, trace, record);
    } else if (sass && record->kind == RECORD_REGISTERS && record->registers) {
        add_stored_registers(draft, sass, &operands->items[record->sass], record->registers);
    }
}

static void settle(Draft *draft, EventKind kind, uint8_t row_count) {
    draft->event.kind = (uint8_t)kind;
    draft->event.row_count = row_count;
    draft->event.doubts = draft->hides = 0;
    draft->is_final = true;
}

// Unless a later record tells more.
static void assume(Draft *draft, EventKind kind, uint16_t doubts) {
    draft->event.kind = (uint8_t)kind;
    draft->event.doubts = doubts;
}

static void add_barrier(Draft *draft, BarrierUse use, bool waits) {
    draft->event.barrier = use;
    draft->event.waits = waits;
    if (use.id != NONE)
        settle(draft, EVENT_BARRIER, 0);
    else if (waits)
        assume(draft, EVENT_OPAQUE_WAIT, DOUBT_OPERANDS);
}

static void add_mbarrier(Draft *draft, const Sass *sass, const InstrRecord *record, EventKind kind) {
    const Sync *sync = record->kind == RECORD_SYNC ? record->sync : NULL;
    Event *event = &draft->event;
    if (!sync || (!sync->role && kind != EVENT_COPY_ARRIVE)) {
        if (kind == EVENT_MBARRIER_WAIT) assume(draft, EVENT_OPAQUE_WAIT, DOUBT_OPERANDS);
        if (kind == EVENT_MBARRIER_ARRIVE) assume(draft, EVENT_NONE, DOUBT_OPERANDS);
        if (kind == EVENT_COPY_ARRIVE) assume(draft, EVENT_NONE, DOUBT_COPY_WAITS);
        return;
    }
    memcpy(event->rows[0], sync->objects, sizeof(LaneWords));
    memcpy(event->rows[1], sync->operands, sizeof(LaneWords));
    // One form of it counts as an arrival. The other only holds the phase open until the copies are done.
    for (unsigned lane = 0; kind == EVENT_COPY_ARRIVE && lane < LANES; lane++)
        event->rows[1][lane] = sass && sass_has_modifier(sass, "ARVCNT");
    if (kind == EVENT_MBARRIER_WAIT) event->mask &= sync->passed;
    settle(draft, event->mask ? kind : EVENT_NONE, 2);
}

static void add_bulk_copy(Draft *draft, const InstrTrace *trace, const InstrRecord *record) {
    draft->hides = DOUBT_BULK_COPIES;
    if (record->kind != RECORD_TMA || !record->copy) return;
    const Kernel *kernel = launch_kernel(trace, record->launch);
    draft->event.bulk = *record->copy;
    settle(draft, record->copy->bytes ? EVENT_BULK_COPY : EVENT_NONE, 0);
    if (record->copy->is_write ? record->copy->mbarrier == NONE : lacks_copy_waits(kernel))
        draft->event.doubts = record->copy->is_write ? DOUBT_OPERANDS : DOUBT_COPY_WAITS;
}

static void add_copy_wait(Draft *draft, const Sass *sass) {
    if (copy_wait_depth(sass, &draft->event.depth))
        settle(draft, EVENT_COPY_WAIT, 0);
    else if (sass->is_outline)
        assume(draft, EVENT_OPAQUE_WAIT, DOUBT_COPY_WAITS);
}

void draft_add(Draft *draft, const InstrTrace *trace, const OperandTable *operands, const InstrRecord *record) {
    const Sass *sass = record_sass(trace, record);
    Role role = record->kind == RECORD_TMA ? ROLE_BULK_COPY : record_role(trace, record);
    if (!sass && !role && record->kind != RECORD_SYNC) role = ROLE_ACCESS;
    switch (role) {
    case ROLE_ACCESS: add_access(draft, trace, operands, record); break;
    case ROLE_EXIT: settle(draft, record_ends_lanes(trace, record) ? EVENT_EXIT : EVENT_NONE, 0); break;
    case ROLE_BARRIER:
    case ROLE_BARRIER_ARRIVE: add_barrier(draft, barrier_use(trace, record), role == ROLE_BARRIER); break;
    case ROLE_CLUSTER_ARRIVE: add_barrier(draft, (BarrierUse){CLUSTER_BARRIER}, false); break;
    case ROLE_CLUSTER_WAIT: settle(draft, EVENT_CLUSTER_WAIT, 0); break;
    case ROLE_WARP_SYNC:
        assume(draft, EVENT_BLIND_WARP_SYNC, DOUBT_OPERANDS);
        if (warp_sync_members(trace, record, draft->event.rows[0])) settle(draft, EVENT_WARP_SYNC, 1);
        break;
    case ROLE_MBARRIER_INIT: add_mbarrier(draft, sass, record, EVENT_MBARRIER_INIT); break;
    case ROLE_MBARRIER_ARRIVE: add_mbarrier(draft, sass, record, EVENT_MBARRIER_ARRIVE); break;
    case ROLE_MBARRIER_WAIT: add_mbarrier(draft, sass, record, EVENT_MBARRIER_WAIT); break;
    case ROLE_COPY_ARRIVE: add_mbarrier(draft, sass, record, EVENT_COPY_ARRIVE); break;
    case ROLE_POLLED_ARRIVE: assume(draft, EVENT_NONE, DOUBT_POLLED); break;
    case ROLE_COPY_COMMIT: settle(draft, EVENT_COPY_COMMIT, 0); break;
    case ROLE_COPY_WAIT:
        if (sass) add_copy_wait(draft, sass);
        break;
    case ROLE_BULK_COPY: add_bulk_copy(draft, trace, record); break;
    case ROLE_CLUSTER_STORE: draft->hides = DOUBT_REMOTE; break;
    default: break;
    }
}

static size_t event_words(const Event *event) {
    return (offsetof(Event, rows) + event->row_count * sizeof(LaneWords)) / sizeof(uint32_t);
}

bool queue_push(EventQueue *queue, const Event *event) {
    size_t words = event_words(event);
    if (queue->head > queue->words.count / 2) {
        queue->words.count -= queue->head;
        memmove(queue->words.items, queue->words.items + queue->head, queue->words.count * sizeof(uint32_t));
        queue->head = 0;
    }
    if (!ARRAY_RESERVE(queue->words, queue->words.count + sizeof *event / sizeof(uint32_t))) return false;
    memcpy(queue->words.items + queue->words.count, event, words * sizeof(uint32_t));
    queue->words.count += words;
    return true;
}

void queue_pop(EventQueue *queue) {
    queue->head += event_words(queue_head(queue));
}
