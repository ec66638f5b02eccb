// The findings of the allocation replay, and its comparison with nvidia-smi.
#include <inttypes.h>

#include "analysis/timeline/lint.h"
#include "base/units.h"

enum { LEAK = MEMORY_FAULTS, PROBLEMS, NOT_A_FAULT = -1, TOLERANCE_DIVISOR = 10 };

static const struct {
    const char *code, *what;
    int in_window; // its severity where the trace is only a window on the allocator's life
} PROBLEM[PROBLEMS] = {
    [FAULT_DOUBLE_FREE] = {"double-free", "Frees of a block that was already freed", WS_SEVERITY_ERROR},
    [FAULT_UNKNOWN_FREE] = {"unknown-free", "Frees of an address that was never allocated", NOT_A_FAULT},
    [FAULT_OVERLAP] = {"alloc-overlap", "Allocations that overlap a live block", WS_SEVERITY_ERROR},
    [FAULT_WRONG_SIZE] = {"size-mismatch", "Frees of another size than was allocated", WS_SEVERITY_ERROR},
    [FAULT_NO_ADDRESS] = {"schema", "Allocations or frees without an address", NOT_A_FAULT},
    [LEAK] = {"leak", "Blocks that are never freed", NOT_A_FAULT},
};

typedef struct Tally {
    const Allocation *first;
    int64_t count, bytes;
} Tally;

static void describe_first(const Timeline *timeline, const Allocation *event, Buffer *out) {
    buffer_format(out, "event %" PRIu32, event->record);
    if (event->address_kind) buffer_string(out, ", at ");
    if (event->address_kind == ADDRESS_NUMBER) buffer_hex(out, event->address, 1);
    if (event->address_kind == ADDRESS_NAME) buffer_text(out, timeline_text(timeline, (uint32_t)event->address));
    if (event->stack != NO_NAME) buffer_format(out, ", by %.*s", TEXT_ARGS(timeline_text(timeline, event->stack)));
}

static void report(Lint *lint, const Pool *pool, int problem, Tally tally) {
    int severity = pool->is_window ? PROBLEM[problem].in_window : WS_SEVERITY_ERROR;
    if (severity == NOT_A_FAULT) return;
    // A host allocator is watched only on some threads, so events go missing.
    if (pool->is_window && pool->device < 0) severity = WS_SEVERITY_WARNING;
    Buffer place = {0};
    if (pool->device >= 0) buffer_format(&place, "device %d, ", pool->device);
    buffer_format(&place, "%.*s memory). The first is ", TEXT_ARGS(timeline_text(lint->timeline, pool->kind)));
    describe_first(lint->timeline, tally.first, &place);
    result_add_finding(lint->result,
                       lint_finding(lint, PROBLEM[problem].code, (ws_severity)severity,
                                    problem == LEAK ? "`analyze allocations` shows who allocated them." : NULL),
                       "%s: %" PRId64 ", of %s (%.*s.", PROBLEM[problem].what, tally.count,
                       figure_bytes(tally.bytes).text, TEXT_ARGS(buffer_view(&place)));
    lint->result->failed |= place.failed;
    buffer_free(&place);
}

void lint_memory(Lint *lint, const Replay *replay) {
    const Timeline *timeline = lint->timeline;
    bool has_checked = false;
    for (size_t i = 0; i < replay->pools.count; i++) {
        Tally tallies[PROBLEMS] = {0};
        for (size_t at = replay->pools.items[i].first; at < replay->pools.items[i].end; at++) {
            const ReplayStep *step = &replay->steps.items[at];
            const Allocation *event = step_event(timeline, step);
            bool is_leak = event->action == MEMORY_ALLOC && event->address_kind && step->partner == NONE;
            int found[] = {(int)step->fault, is_leak ? LEAK : FAULT_NONE};
            for (Tally *tally; found[0] || found[1]; found[0] = found[1], found[1] = FAULT_NONE) {
                tally = &tallies[found[0]];
                *tally = (Tally){tally->first ? tally->first : event, tally->count + 1,
                                 add_saturating(tally->bytes, step->bytes)};
            }
        }
        for (int problem = FAULT_NONE + 1; problem < PROBLEMS; problem++)
            if (tallies[problem].count) report(lint, &timeline->pools.items[i], problem, tallies[problem]);
        has_checked |= replay->pools.items[i].has_addresses;
    }
    lint_end_check(lint, "allocations",
                   has_checked                   ? NULL
                   : timeline->allocations.count ? "the memory events have no addresses"
                                                 : "the trace holds no memory events");
}

// nvidia-smi sees what an allocator has reserved, not what is in use. -1 if the device has no memory events.
static int64_t traced_peak(const Timeline *timeline, const Replay *replay, int32_t device) {
    int64_t peak = -1;
    for (size_t i = 0; i < replay->pools.count; i++) {
        const PoolReplay *pool = &replay->pools.items[i];
        if (timeline->pools.items[i].device == device && pool->end > pool->first)
            peak = add_saturating(MAX(peak, 0), MAX(pool->peak_reserved, pool->peak_level));
    }
    return peak;
}

static bool agrees(int64_t traced, int64_t seen) {
    return (double)(traced > seen ? traced - seen : seen - traced) * TOLERANCE_DIVISOR < (double)MAX(seen, 1);
}

// The log's lowest sample is taken for what is not the job's own, if that helps and the user has not said.
static void compare(Lint *lint, int32_t device, int64_t traced, const GpuUse *gpu, int64_t given_baseline) {
    int64_t baseline = given_baseline ? MAX(given_baseline, 0)
                       : !agrees(traced, gpu->highest) && agrees(traced, gpu->highest - gpu->lowest) ? gpu->lowest
                                                                                                     : 0;
    int64_t seen = MAX(gpu->highest - baseline, 0);
    bool is_fine = agrees(traced, seen);
    const char *advice = "nvidia-smi also counts contexts, cached blocks and other processes: give their size as "
                         "--nvml-baseline, and check --nvml-gpus.";
    result_add_finding(lint->result,
                       lint_finding(lint, is_fine ? "nvml-match" : "nvml-mismatch",
                                    is_fine ? WS_SEVERITY_INFO : WS_SEVERITY_ERROR, is_fine ? NULL : advice),
                       "Device %d peaks at %s in the trace, and GPU %" PRId64
                       " at %s in the log, above a baseline of %s: %s 10%%.",
                       device, figure_bytes(traced).text, gpu->index, figure_bytes(seen).text,
                       figure_bytes(baseline).text, is_fine ? "within" : "they differ by at least");
}

static const GpuUse *gpu_of(const Request *request, int32_t device, bool is_only_device) {
    int64_t index = !request->gpu_index_count                   ? device
                    : (size_t)device < request->gpu_index_count ? request->gpu_indexes[device]
                                                                : -1;
    for (size_t i = 0; i < request->gpu_count; i++)
        if (request->gpus[i].index == index) return &request->gpus[i];
    return request->gpu_count == 1 && is_only_device && !request->gpu_index_count ? request->gpus : NULL;
}

// The lowest device above `after` that has a pool, or -1.
static int32_t next_device(const Timeline *timeline, int32_t after) {
    int32_t next = -1;
    for (size_t i = 0; i < timeline->pools.count; i++)
        if (timeline->pools.items[i].device > after && (next < 0 || timeline->pools.items[i].device < next))
            next = timeline->pools.items[i].device;
    return next;
}

void lint_against_nvml(Lint *lint, const Replay *replay, const Request *request) {
    const Timeline *timeline = lint->timeline;
    int32_t first = next_device(timeline, -1);
    bool has_compared = false;
    for (int32_t device = first; request->gpu_count && device >= 0; device = next_device(timeline, device)) {
        const GpuUse *gpu = gpu_of(request, device, next_device(timeline, first) < 0);
        int64_t traced = traced_peak(timeline, replay, device);
        if (traced < 0) continue;
        if (gpu)
            compare(lint, device, traced, gpu, request->baseline);
        else
            result_add_finding(
                lint->result,
                lint_finding(lint, "nvml-missing", WS_SEVERITY_WARNING, "--nvml-gpus says which GPU each device is."),
                "The log has no sample for device %d.", device);
        has_compared |= gpu != NULL;
    }
    lint_end_check(lint, "nvidia-smi",
                   has_compared          ? NULL
                   : !request->gpu_count ? "no --nvml log was given"
                                         : "no device has both memory events and samples");
}
