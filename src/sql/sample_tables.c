// Counters and allocations, as the SQLite export has them.
#include "analysis/analysis.h"
#include "sql/event_tables.h"
#include "sql/table.h"
#include "timeline/terms.h"

static const Counter *counter_of(const Row *row) {
    return &row->store->timeline->counters.items[row->index];
}

CELL_READER(counter_time) {
    return cell_time(counter_of(row)->time);
}

CELL_READER(counter_name) {
    return cell_name(row->store->timeline, timeline_label(row->store->timeline, counter_of(row)->label)->name);
}

CELL_READER(counter_series) {
    return cell_name(row->store->timeline, counter_of(row)->series);
}

CELL_READER(counter_value) {
    return cell_real(counter_of(row)->value);
}

static size_t count_counters(const Row *any) {
    return store_require(any->store, NEEDS_POINTS) ? any->store->timeline->counters.count : 0;
}

static const SqlColumn COUNTER_COLUMNS[] = {
    {"time_ns", SQL_INTEGER, counter_time, IS_START},
    {"name", SQL_TEXT, counter_name},
    {"series", SQL_TEXT, counter_series},
    {"value", SQL_REAL, counter_value},
};
const SqlTable COUNTERS_TABLE = {
    "counters", "Each sample of each counter", COLUMNS(COUNTER_COLUMNS), WS_TIMELINE, 1e5, 0, count_counters};

static const Allocation *allocation_of(const Row *row) {
    return &row->store->timeline->allocations.items[row->index];
}

static const Pool *pool_of(const Row *row) {
    return &row->store->timeline->pools.items[allocation_of(row)->pool];
}

static Cell unless_negative(int64_t number) {
    return cell_if(number >= 0, cell_int(number));
}

CELL_READER(allocation_time) {
    return cell_time(allocation_of(row)->time);
}

CELL_READER(device) {
    return unless_negative(pool_of(row)->device);
}

CELL_READER(kind) {
    return cell_name(row->store->timeline, pool_of(row)->kind);
}

CELL_READER(action) {
    return cell_string(memory_action_term((MemoryAction)allocation_of(row)->action));
}

CELL_READER(address) {
    return cell_if(allocation_of(row)->address_kind == ADDRESS_NUMBER, cell_uint(allocation_of(row)->address));
}

CELL_READER(bytes) {
    return unless_negative(allocation_of(row)->bytes);
}

CELL_READER(total_allocated) {
    return unless_negative(allocation_of(row)->total_allocated);
}

CELL_READER(reserved) {
    return unless_negative(allocation_of(row)->reserved);
}

CELL_READER(event) {
    return event_of_allocation(row->store, row->index);
}

CELL_READER(stack) {
    return cell_name(row->store->timeline, allocation_of(row)->stack);
}

static size_t count_allocations(const Row *any) {
    return store_require(any->store, NEEDS_MEMORY) ? any->store->timeline->allocations.count : 0;
}

static const SqlColumn ALLOCATION_COLUMNS[] = {
    {"time_ns", SQL_INTEGER, allocation_time, IS_START},
    {"device", SQL_INTEGER, device},
    {"kind", SQL_TEXT, kind},
    {"action", SQL_TEXT, action},
    {"address", SQL_INTEGER, address, REFERS},
    {"bytes", SQL_INTEGER, bytes},
    {"total_allocated", SQL_INTEGER, total_allocated},
    {"reserved", SQL_INTEGER, reserved},
    {"event", SQL_INTEGER, event, REFERS},
    {"stack", SQL_TEXT, stack, IS_EXTRA},
};
const SqlTable ALLOCATIONS_TABLE = {
    "allocations", "Each allocation and free", COLUMNS(ALLOCATION_COLUMNS), WS_TIMELINE, 1e5, 0, count_allocations};
