// The lines that describe a launch. Keys stand in byte order, as CUTracer writes them.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "call_stack.h"
#include "channel.h"
#include "json/emit.h"

#define THREE(values) (values)[0], (values)[1], (values)[2]

static void add_text(Buffer *out, const char *key, const char *text) {
    buffer_format(out, ",\"%s\":", key);
    emit_string(out, text_of(text));
}

static void add_stack(Buffer *out, const CallStack *stack) {
    if (!stack) return;
    buffer_string(out, ",\"cpu_callstack\":");
    buffer_text(out, buffer_view(&stack->frames));
    add_text(out, "cpu_callstack_source", stack->source);
}

static void add_names(Buffer *out, const char *const *names, unsigned chosen) {
    buffer_char(out, '[');
    for (unsigned i = 0; names[i]; i++)
        if (chosen >> i & 1) buffer_format(out, "\"%s\"%s", names[i], chosen >> i > 1 ? "," : "");
    buffer_char(out, ']');
}

// The points are named only if one is unusual, since older validators know no such key.
static void add_modes(Buffer *out, const Settings *settings) {
    unsigned modes = 0, moved = 0;
    for (Mode mode = 0; mode < MODES; mode++) {
        modes |= (unsigned)settings->has_mode[mode] << mode;
        if (!settings->has_mode[mode] || mode == MODE_SYNC || settings->is_after[mode] == (mode == MODE_VALUES))
            continue;
        buffer_format(out, "%s\"%s\":\"%s\"", moved++ ? "," : ",\"instrument_ipoints\":{", MODE_NAMES[mode],
                      settings->is_after[mode] ? "after" : "before");
    }
    buffer_format(out, "%s,\"instrument_modes\":", moved ? "}" : "");
    add_names(out, MODE_NAMES, modes);
}

// Readers need these to know that the trace is partial.
static void add_focus(Buffer *out, const Focus *focus) {
    if (focus->categories) {
        buffer_string(out, ",\"trace_instr_categories\":");
        add_names(out, CATEGORY_NAMES, focus->categories);
    }
    if (focus->has_launch) buffer_format(out, ",\"trace_launch_id\":%" PRIu64, focus->launch);
    for (size_t i = 0; i < focus->pc_count; i++)
        buffer_format(out, "%s%u%s", i ? "," : ",\"trace_pc_offsets\":[", focus->pcs[i],
                      i + 1 < focus->pc_count ? "" : "]");
    if (focus->warps) buffer_format(out, ",\"trace_warp_mask\":%u", focus->warps);
}

void kernel_write_header(Buffer *out, const TracedKernel *kernel, const LaunchFacts *launch) {
    static const char *const SOURCES[] = {"unknown", "launch_attribute", "required_function_attribute"};
    const Settings *settings = &kernel->channel->tracer->settings;
    const KernelFacts *facts = &kernel->facts;
    uint32_t cluster[3];
    for (size_t i = 0; i < 3; i++)
        cluster[i] = MAX(launch->cluster.size[i], 1U);
    buffer_format(
        out, "{\"block\":[%u,%u,%u],\"cluster_dim\":[%u,%u,%u],\"cluster_dim_source\":\"%s\",\"cluster_size\":%u",
        THREE(launch->block), THREE(cluster), SOURCES[launch->cluster.source], cluster[0] * cluster[1] * cluster[2]);
    if (settings->first_instruction || settings->end_instruction != UINT32_MAX)
        buffer_format(out, ",\"capture_config\":{\"instr_begin\":%u,\"instr_end\":%u}", settings->first_instruction,
                      settings->end_instruction);
    add_stack(out, launch->stack);
    if (kernel->cubin_path.length) add_text(out, "cubin_path", kernel->cubin_path.data);
    buffer_format(out, ",\"func_addr\":\"0x%" PRIx64 "\",\"grid\":[%u,%u,%u],\"instr_categories\":", facts->address,
                  THREE(launch->grid));
    if (settings->categories)
        add_names(out, CATEGORY_NAMES, settings->categories);
    else
        buffer_string(out, "null");
    buffer_string(out, ",\"instructions\":{");
    buffer_text(out, buffer_view(&kernel->table));
    buffer_char(out, '}');
    add_modes(out, settings);
    buffer_format(out, ",\"kernel_checksum\":\"%" PRIx64 "\"", facts->checksum);
    add_text(out, "mangled_name", facts->mangled_name);
    buffer_format(out, ",\"nregs\":%u,\"shmem_dynamic\":%u,\"shmem_static\":%u,\"sm_family\":%u", facts->registers,
                  launch->dynamic_shared_bytes, facts->static_shared_bytes, kernel->channel->sm_family);
    add_focus(out, &settings->focus);
    add_text(out, "type", "kernel_metadata");
    add_text(out, "unmangled_name", facts->name);
    buffer_string(out, "}\n");
}

static void define_stack(Buffer *out, Tracer *tracer, const CallStack *stack) {
    if (map_get(&tracer->defined_stacks, stack->hash) != NONE) return;
    out->failed |= !map_put(&tracer->defined_stacks, stack->hash, 0);
    buffer_format(out,
                  "{\"callstack_id\":\"%" PRIx64 "\",\"frames\":%.*s,\"source\":\"%s\",\"type\":\"callstack_def\"}\n",
                  stack->hash, TEXT_ARGS(buffer_view(&stack->frames)), stack->source);
}

static void write_event(Tracer *tracer, const KernelFacts *facts, const LaunchFacts *launch, uint64_t id) {
    EventsMode mode = tracer->settings.events;
    Buffer out = {0};
    if (mode == EVENTS_DEDUP && launch->stack) define_stack(&out, tracer, launch->stack);
    buffer_format(&out, "{\"block\":[%u,%u,%u]", THREE(launch->block));
    if (mode == EVENTS_DEDUP && launch->stack)
        buffer_format(&out, ",\"callstack_id\":\"%" PRIx64 "\"", launch->stack->hash);
    if (mode == EVENTS_DEDUP && !launch->stack) buffer_string(&out, ",\"callstack_id\":null");
    if (mode == EVENTS_FULL) add_stack(&out, launch->stack);
    buffer_format(&out, ",\"grid\":[%u,%u,%u],\"kernel_checksum\":\"%" PRIx64 "\",\"kernel_launch_id\":%" PRIu64,
                  THREE(launch->grid), facts->checksum, id);
    add_text(&out, "kernel_name", facts->name);
    buffer_format(&out, ",\"nregs\":%u,\"shmem\":%u,\"stream_id\":%" PRIu64 ",\"type\":\"kernel_launch\"}\n",
                  facts->registers, facts->static_shared_bytes + launch->dynamic_shared_bytes, launch->stream);
    int error = out.failed ? ENOMEM : file_append_whole_to(tracer->events, buffer_view(&out));
    if (error) {
        main_log_warn(&tracer->log, "kernel events: %s. They stop here; the program goes on.", strerror(error));
        close(tracer->events);
        tracer->events = -1;
    }
    buffer_free(&out);
}

void kernel_log_launch(const TracedKernel *kernel, const LaunchFacts *launch, uint64_t id) {
    Tracer *tracer = kernel->channel->tracer;
    const KernelFacts *facts = &kernel->facts;
    char which[64] = "grid launch id";
    if (!launch->is_graph_node)
        snprintf(which, sizeof which, "kernel hash 0x%" PRIx64 " - kernel launch id", facts->checksum);
    main_log_say(&tracer->log,
                 "CUTracer: CTX 0x%016" PRIx64 " - LAUNCH - Kernel pc 0x%016" PRIx64 " - Kernel name %s - %s %" PRIu64
                 " - grid size %u,%u,%u - block size %u,%u,%u - nregs %u - shmem %u - cuda stream id %" PRIu64,
                 kernel->channel->context, facts->address, facts->name, which, id, THREE(launch->grid),
                 THREE(launch->block), facts->registers, facts->static_shared_bytes + launch->dynamic_shared_bytes,
                 launch->stream);
    if (tracer->events >= 0) write_event(tracer, facts, launch, id);
}
