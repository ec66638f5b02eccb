#include "timeline/formats/chrome_load.h"

// Until the metadata has been read, which may come last.
enum { DEVICE_OF_PROCESS = -2 };

static Allocation allocation_of(const LinkedEvent *event) {
    return (Allocation){.time = event->parsed->time,
                        .bytes = -1,
                        .total_allocated = -1,
                        .reserved = -1,
                        .track = event->track,
                        .record = event->record};
}

// An address is a number in any spelling. Only what is no number is compared as text.
static bool read_address(Loader *loader, Value value, Allocation *allocation) {
    int64_t with_sign;
    if (value.kind <= VALUE_NULL) return true;
    allocation->address_kind = ADDRESS_NUMBER;
    Text text = value_inside(value);
    if (value_to_address(value, &allocation->address) || text_to_uint(text, 10, &allocation->address)) return true;
    if (text_skip(&text, "0X") && text_to_uint(text, 16, &allocation->address)) return true;
    if (value_to_int(value, &with_sign)) {
        allocation->address = (uint64_t)with_sign;
        return true;
    }
    allocation->address_kind = ADDRESS_NAME;
    allocation->address = chrome_intern(loader, value);
    return allocation->address != NONE;
}

static bool add(Loader *loader, Allocation allocation, Pool pool) {
    Timeline *timeline = loader->timeline;
    pool.process = timeline->tracks.items[allocation.track].process;
    allocation.pool = pool.kind == NONE || allocation.stack == NONE ? NONE : timeline_pool(timeline, pool);
    return allocation.pool != NONE && ARRAY_ADD(timeline->allocations, allocation);
}

static int32_t device_number(int64_t number) {
    return (int32_t)MAX(MIN(number, INT32_MAX), 0);
}

// "Kind", "Stack", "Held" and "Whole life" are ours: `convert` writes what other formats know beyond PyTorch's keys.
bool chrome_add_allocator_event(Loader *loader, const LinkedEvent *event, bool *is_one) {
    enum { KINETO_CPU = 0 };
    Text name = timeline_text(loader->timeline, event->name);
    bool is_exhausted = text_is(name, "[OutOfMemory]"), is_held = false, has_bytes = false;
    if (!is_exhausted && !text_is(name, "[memory]")) return true;
    Allocation allocation = allocation_of(event);
    Pool pool = {.is_window = true};
    int64_t type = KINETO_CPU, device = 0, bytes = 0;
    Value key, value;
    for (Cursor members = cursor_of_object(value_member(event->parsed->source, "args"));
         cursor_member(&members, &key, &value);) {
        if (value_is(key, "Bytes")) has_bytes = value_to_int(value, &bytes) && bytes > INT64_MIN;
        if (value_is(key, "Device Type")) value_to_int(value, &type);
        if (value_is(key, "Device Id")) value_to_int(value, &device);
        if (value_is(key, "Total Allocated")) value_to_int(value, &allocation.total_allocated);
        if (value_is(key, "Total Reserved")) value_to_int(value, &allocation.reserved);
        if (value_is(key, "Addr") && !read_address(loader, value, &allocation)) return false;
        if (value_is(key, "Kind")) pool.kind = chrome_intern(loader, value);
        if (value_is(key, "Stack")) allocation.stack = chrome_intern(loader, value);
        if (value_is(key, "Held")) is_held = value_is_true(value);
        if (value_is(key, "Whole life")) pool.is_window = !value_is_true(value);
    }
    *is_one = has_bytes;
    if (!has_bytes) return true;
    allocation.bytes = bytes < 0 ? -bytes : bytes;
    allocation.action = is_exhausted ? MEMORY_EXHAUSTED
                        : is_held    ? MEMORY_HELD
                        : bytes < 0  ? MEMORY_FREE
                        : bytes      ? MEMORY_ALLOC
                                     : MEMORY_RESERVE;
    pool.device = type == KINETO_CPU ? -1 : device_number(device);
    if (pool.kind == NO_NAME)
        pool.kind = symbols_id(&loader->timeline->names, pool.device < 0 ? TEXT("host") : TEXT("device"));
    return add(loader, allocation, pool);
}

// A stack is text, or a list of frames of which the first says enough.
static Value first_frame(Value stack) {
    Cursor frames = cursor_of_list(stack);
    return !value_is_list(stack) || cursor_item(&frames, &stack) ? stack : (Value){0};
}

bool chrome_add_alloc_or_free(Loader *loader, const LinkedEvent *event) {
    Timeline *timeline = loader->timeline;
    char phase = event->parsed->phase;
    if (!strchr("XBiI", phase)) return true;
    Value args = value_member(event->parsed->source, "args");
    Allocation allocation = allocation_of(event);
    allocation.action = event->name == loader->alloc_name ? MEMORY_ALLOC : MEMORY_FREE;
    allocation.stack = chrome_intern(loader, first_frame(value_member(args, "stack")));
    if (!value_to_int(value_member(args, "bytes"), &allocation.bytes) || allocation.bytes < 0) allocation.bytes = -1;
    if (!read_address(loader, value_member(args, "addr"), &allocation)) return false;
    loader->has_addressed_allocation |=
        allocation.address_kind || allocation.bytes >= 0 || phase == 'i' || phase == 'I';
    int32_t device = event->parsed->flags & EVENT_HAS_DEVICE ? event->parsed->device : DEVICE_OF_PROCESS;
    return add(loader, allocation, (Pool){.kind = symbols_id(&timeline->names, TEXT("device")), .device = device});
}

// Any program's trace may have slices called "free". They are memory events only if some of them look the part.
void chrome_finish_allocations(Loader *loader) {
    Timeline *timeline = loader->timeline;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->allocations.count; i++)
        if (loader->has_addressed_allocation || timeline->allocations.items[i].bytes >= 0)
            timeline->allocations.items[kept++] = timeline->allocations.items[i];
    timeline->allocations.count = kept;
    for (size_t i = 0; i < timeline->pools.count; i++) {
        Pool *pool = &timeline->pools.items[i];
        pool->is_window |= loader->is_piece;
        if (pool->device == DEVICE_OF_PROCESS)
            pool->device = chrome_device_of_process(timeline, &timeline->processes.items[pool->process], false);
    }
}
