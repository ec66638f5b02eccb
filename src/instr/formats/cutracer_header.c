// Entries that describe a kernel or a launch.
#include "instr/code.h"
#include "instr/formats/cutracer.h"

Resolver resolver_make(InstrTrace *trace) {
    return (Resolver){.trace = trace, .kernel = NONE, .code = NONE, .launch = NONE};
}

void resolver_free(Resolver *resolver) {
    map_free(&resolver->launches);
    buffer_free(&resolver->scratch);
}

static bool keep_string(Resolver *resolver, Value value, Text *kept) {
    if (!value_is_string(value)) return true;
    *kept = arena_copy(&resolver->trace->arena, value_text(value, &resolver->scratch));
    return kept->data != NULL;
}

static bool add_instructions(Resolver *resolver, Value table, Kernel *kernel) {
    uint64_t first_nop = UINT64_MAX, last_other = 0;
    Value key, instruction;
    for (Cursor members = cursor_of_object(table); cursor_member(&members, &key, &instruction);) {
        uint64_t index;
        Value text = value_member(instruction, "sass");
        if (!text_to_uint(value_inside(key), 10, &index) || !value_is_string(text)) continue;
        uint32_t sass = instr_add_sass(resolver->trace, value_text(text, &resolver->scratch));
        if (sass == NONE || !map_put(&kernel->instructions, index, sass)) return false;
        const Sass *decoded = &resolver->trace->sass.items[sass];
        kernel->traits |= code_traits(decoded);
        if (decoded->role == ROLE_NOP)
            first_nop = MIN(first_nop, index);
        else
            last_other = MAX(last_other, index);
    }
    if (first_nop < last_other) kernel->traits |= CODE_NOPS;
    return true;
}

static void add_size(int64_t *sum, Value value) {
    uint64_t size;
    if (value_to_uint(value, &size) && size <= UINT32_MAX) *sum = MAX(*sum, 0) + (int64_t)size;
}

static bool has_window(Value config) {
    uint64_t begin = 0, end = UINT32_MAX, count = UINT32_MAX;
    value_to_uint(value_member(config, "instr_begin"), &begin);
    value_to_uint(value_member(config, "instr_end"), &end);
    value_to_uint(value_member(config, "root_instruction_count"), &count);
    return begin || end < count;
}

// The mask has a bit for each warp of a block, or is 0 for all.
static bool leaves_out_warps(const Kernel *kernel, uint64_t mask) {
    uint64_t warps = kernel_warps_per_block(kernel);
    return mask && ~mask & (BIT(warps ? MIN(warps, (uint64_t)MOST_WARPS) : MOST_WARPS) - 1);
}

static void read_capture_setting(Value key, Value value, Kernel *kernel) {
    Value first;
    Cursor items = cursor_of_list(value);
    if (value_is(key, "instr_categories") || value_is(key, "trace_instr_categories"))
        kernel->is_filtered |= cursor_item(&items, &first);
    if (value_is(key, "trace_pc_offsets")) kernel->is_sampled |= cursor_item(&items, &first);
    if (value_is(key, "capture_config")) kernel->is_sampled |= has_window(value);
    for (Value mode; value_is(key, "instrument_modes") && cursor_item(&items, &mode);) {
        kernel->traces_all |= value_is(mode, "opcode_only") || value_is(mode, "reg_trace");
        kernel->traces_addresses |= value_is(mode, "mem_addr_trace") || value_is(mode, "mem_value_trace");
        kernel->traces_sync |= value_is(mode, "sync_trace");
    }
    if (value_is(key, "instrument_ipoints"))
        kernel->has_late_registers = value_is(value_member(value, "reg_trace"), "after");
}

// A header and a launch event say much the same, under different keys.
static bool read_kernel(Resolver *resolver, Value source, Kernel *kernel, Launch *launch) {
    Value key, value;
    bool ok = true, has_grid = false, has_block = false;
    uint64_t warp_mask = 0, number;
    for (Cursor members = cursor_of_object(source); ok && cursor_member(&members, &key, &value);) {
        if (value_is(key, "unmangled_name") || value_is(key, "kernel_name"))
            ok = keep_string(resolver, value, &kernel->name);
        if (value_is(key, "mangled_name")) ok = keep_string(resolver, value, &kernel->mangled);
        if (value_is(key, "cubin_path")) ok = keep_string(resolver, value, &kernel->cubin_path);
        if (value_is(key, "kernel_checksum")) ok = keep_string(resolver, value, &kernel->checksum);
        if (value_is(key, "grid")) has_grid = value_to_uints(value, kernel->grid, 3);
        if (value_is(key, "block")) has_block = value_to_uints(value, kernel->block, 3);
        if (value_is(key, "sm_family") && value_to_uint(value, &number)) kernel->architecture = (uint32_t)number;
        if (value_is(key, "cluster_size") && value_to_uint(value, &number) && number > 1)
            kernel->traits |= CODE_CLUSTER;
        if (value_is(key, "nregs")) add_size(&kernel->registers, value);
        if (value_is(key, "shmem") || value_is(key, "shmem_static") || value_is(key, "shmem_dynamic"))
            add_size(&kernel->shared_bytes, value);
        if (value_is(key, "grid_launch_id") || value_is(key, "kernel_launch_id")) value_to_uint(value, &launch->id);
        if (value_is(key, "instructions")) ok = add_instructions(resolver, value, kernel);
        if (value_is(key, "trace_warp_mask")) value_to_uint(value, &warp_mask);
        read_capture_setting(key, value, kernel);
    }
    if (!kernel->name.data) kernel->name = kernel->mangled;
    kernel->has_geometry = has_grid && has_block;
    kernel->is_sampled |= leaves_out_warps(kernel, warp_mask);
    kernel->is_filtered |= kernel->is_sampled;
    return ok && !resolver->scratch.failed;
}

bool cutracer_resolve_other(Resolver *resolver, EntryType type, Value source) {
    InstrTrace *trace = resolver->trace;
    trace->uninterpreted += type == ENTRY_OBSERVATION;
    if (type != ENTRY_HEADER && type != ENTRY_LAUNCH) return true;
    Launch launch = {(uint32_t)trace->kernels.count, NO_LAUNCH_ID};
    if (!ARRAY_ADD(trace->kernels, (Kernel){.registers = -1, .shared_bytes = -1}) ||
        !read_kernel(resolver, source, &trace->kernels.items[launch.kernel], &launch) ||
        !instr_identify_kernel(trace, launch.kernel) || !ARRAY_ADD(trace->launches, launch))
        return false;
    resolver->kernel = launch.kernel;
    resolver->code = trace->kernels.items[launch.kernel].code;
    resolver->launch = (uint32_t)trace->launches.count - 1;
    map_free(&resolver->launches);
    return launch.id == NO_LAUNCH_ID || map_put(&resolver->launches, launch.id, resolver->launch);
}
