#include "timeline/formats/chrome/loading.h"

// Until the metadata has been read, which may come last.
enum { DEVICE_OF_PROCESS = -2 };

static Allocation allocation_of(const Event *event) {
    return (Allocation){.time = event->time,
                        .bytes = -1,
                        .total_allocated = -1,
                        .reserved = -1,
                        .track = event_label(event)->track,
                        .record = event->record};
}

// An address is a number in any spelling. Only what is no number is compared as text.
static bool read_address(const Event *event, Value value, Allocation *allocation) {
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
    allocation->address = 0;
    allocation->address_name = event_name(event, value);
    return allocation->address_name != NONE;
}

static bool add(Builder *builder, Allocation allocation, Pool pool) {
    pool.process = builder_process_of(builder, allocation.track);
    allocation.pool = builder_pool(builder, pool);
    return allocation.pool != NONE && allocation.stack != NONE && ARRAY_ADD(builder->timeline.allocations, allocation);
}

static int32_t device_number(int64_t number) {
    return (int32_t)MAX(MIN(number, INT32_MAX), 0);
}

// "Kind", "Stack", "Held", "cache" and "Whole life" are ours: `convert` writes what other formats know beyond PyTorch's
// keys.
bool chrome_add_allocator_event(const Event *event, bool *is_one) {
    enum { KINETO_CPU = 0 };
    bool is_exhausted = event->roles & ROLE_EXHAUSTED, is_held = false, has_bytes = false;
    Allocation allocation = allocation_of(event);
    Pool pool = {.is_window = true};
    int64_t type = KINETO_CPU, device = 0, bytes = 0;
    Value key, value;
    for (Cursor members = cursor_of_object(event_args(event)); cursor_member(&members, &key, &value);) {
        if (value_is(key, "Bytes")) has_bytes = value_to_int(value, &bytes) && bytes > INT64_MIN;
        if (value_is(key, "Device Type")) value_to_int(value, &type);
        if (value_is(key, "Device Id")) value_to_int(value, &device);
        if (value_is(key, "Total Allocated")) value_to_int(value, &allocation.total_allocated);
        if (value_is(key, "Total Reserved")) value_to_int(value, &allocation.reserved);
        if (value_is(key, "Addr") && !read_address(event, value, &allocation)) return false;
        if (value_is(key, "Kind")) pool.kind = event_name(event, value);
        if (value_is(key, "Stack")) allocation.stack = event_name(event, value);
        if (value_is(key, "Held")) is_held = value_is_true(value);
        if (value_is(key, "cache")) pool.is_cache = value_is_true(value);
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
    if (pool.kind == NO_NAME) pool.kind = builder_name(event->builder, pool.device < 0 ? TEXT("host") : TEXT("device"));
    return add(event->builder, allocation, pool);
}

// A stack is text, or a list of frames of which the first says enough.
static Value first_frame(Value stack) {
    Cursor frames = cursor_of_list(stack);
    return !value_is_list(stack) || cursor_item(&frames, &stack) ? stack : (Value){0};
}

bool chrome_add_alloc_or_free(const Event *event) {
    char phase = event->phase;
    if (!strchr("XBiI", phase)) return true;
    Value args = event_args(event);
    Allocation allocation = allocation_of(event);
    allocation.action = event->roles & ROLE_ALLOC ? MEMORY_ALLOC : MEMORY_FREE;
    allocation.stack = event_name(event, first_frame(value_member(args, "stack")));
    if (!value_to_int(value_member(args, "bytes"), &allocation.bytes) || allocation.bytes < 0) allocation.bytes = -1;
    if (!read_address(event, value_member(args, "addr"), &allocation)) return false;
    event->into->has_addressed_allocation |=
        allocation.address_kind || allocation.bytes >= 0 || phase == 'i' || phase == 'I';
    int32_t named = chrome_device_id(event->fields), device = named >= 0 ? named : DEVICE_OF_PROCESS;
    return add(event->builder, allocation,
               (Pool){.kind = builder_name(event->builder, TEXT("device")),
                      .device = device,
                      .is_cache = value_is_true(value_member(args, "cache"))});
}

// Any program's trace may have slices called "free". They are memory events only if some of them look the part.
void chrome_finish_allocations(Loader *loader) {
    Timeline *timeline = &loader->builder->timeline;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->allocations.count; i++)
        if (loader->has_addressed_allocation || timeline->allocations.items[i].bytes >= 0)
            timeline->allocations.items[kept++] = timeline->allocations.items[i];
    timeline->allocations.count = kept;
    for (size_t i = 0; i < timeline->pools.count; i++) {
        Pool *pool = &timeline->pools.items[i];
        pool->is_window |= loader->is_piece;
        if (pool->device == DEVICE_OF_PROCESS)
            pool->device = chrome_device_of_process(loader->builder, pool->process, false);
    }
}
