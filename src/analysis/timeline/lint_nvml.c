// Compares the replay of allocations with what nvidia-smi saw.
#include <inttypes.h>

#include "analysis/timeline/lint.h"
#include "base/units.h"

enum { TOLERANCE_DIVISOR = 10 };

// What such an allocator has reserved is counted in the cache already.
static bool draws_on_cache(const Timeline *timeline, const Pool *pool) {
    for (const Pool *other = timeline->pools.items; other < timeline->pools.items + timeline->pools.count; other++)
        if (other != pool && other->is_cache && other->process == pool->process && other->device == pool->device)
            return true;
    return false;
}

// nvidia-smi sees what an allocator has reserved, not what is in use. -1 if the device has no memory events.
static int64_t traced_peak(const Timeline *timeline, const Replay *replay, int32_t device) {
    int64_t peak = -1;
    for (size_t i = 0; i < replay->pools.count; i++) {
        const PoolReplay *pool = &replay->pools.items[i];
        if (timeline->pools.items[i].device == device && pool->end > pool->first &&
            !(pool->peak_reserved > 0 && draws_on_cache(timeline, &timeline->pools.items[i])))
            peak = add_saturating(MAX(peak, 0), MAX(pool->peak_reserved, pool->peak_level));
    }
    return peak;
}

static bool agrees(int64_t traced, int64_t seen) {
    return (double)(traced > seen ? traced - seen : seen - traced) * TOLERANCE_DIVISOR < (double)MAX(seen, 1);
}

// Nobody has asked for a recording's own samples to be compared, and the size of its context is not known.
static void explain_gap(Lint *lint, int32_t device, int64_t traced, int64_t seen) {
    bool is_above = seen > traced;
    result_add_finding(lint->result,
                       lint_finding(lint, "nvml-unchecked", WS_SEVERITY_INFO,
                                    is_above ? "To have it checked, give their size as --nvml-baseline." : NULL),
                       "Device %d peaks at %s in the trace, and at %s in the driver's samples. %s", device,
                       figure_bytes(traced).text, figure_bytes(seen).text,
                       is_above ? "Those also count the CUDA context, loaded code and other processes."
                                : "Those miss a peak that is shorter than 50 ms.");
}

// The log's lowest sample is taken for what is not the job's own, if that helps and the user has not said.
// False if there is no verdict.
static bool compare(Lint *lint, int32_t device, int64_t traced, const GpuUse *gpu, int64_t given_baseline,
                    bool is_asked) {
    int64_t baseline = given_baseline >= 0                                                           ? given_baseline
                       : !agrees(traced, gpu->highest) && agrees(traced, gpu->highest - gpu->lowest) ? gpu->lowest
                                                                                                     : 0;
    int64_t seen = MAX(gpu->highest - baseline, 0);
    bool is_fine = agrees(traced, seen);
    if (!is_fine && !is_asked && given_baseline < 0) {
        explain_gap(lint, device, traced, gpu->highest);
        return false;
    }
    const char *advice = "nvidia-smi also counts contexts, cached blocks and other processes: give their size as "
                         "--nvml-baseline, and check --nvml-gpus.";
    result_add_finding(lint->result,
                       lint_finding(lint, is_fine ? "nvml-match" : "nvml-mismatch",
                                    is_fine ? WS_SEVERITY_INFO : WS_SEVERITY_ERROR, is_fine ? NULL : advice),
                       "Device %d peaks at %s in the trace, and GPU %" PRId64
                       " at %s in the log, above a baseline of %s: %s 10%%.",
                       device, figure_bytes(traced).text, gpu->index, figure_bytes(seen).text,
                       figure_bytes(baseline).text, is_fine ? "within" : "they differ by at least");
    return true;
}

// -1 if it is not given.
static int64_t baseline_of(Settings settings) {
    int64_t mebibytes = setting_integer(settings, "nvml-baseline", -1);
    return setting_integer(settings, "nvml-baseline-bytes", mebibytes < 0 ? -1 : MIN(mebibytes, INT32_MAX) << 20);
}

static const GpuUse *gpu_of(const Request *request, int32_t device, bool is_only_device) {
    const char *list = setting_text(request->settings, "nvml-gpus");
    int64_t index = list ? -1 : device;
    Text rest = list ? text_of(list) : (Text){0}, item;
    for (int32_t position = 0; text_split(&rest, ',', &item); position++)
        if (position == device) text_to_int(text_trim(item), &index);
    for (size_t i = 0; i < request->gpu_count; i++)
        if (request->gpus[i].index == index) return &request->gpus[i];
    return request->gpu_count == 1 && is_only_device && !list ? request->gpus : NULL;
}

// The lowest device above `after` that has a pool, or -1.
static int32_t next_device(const Timeline *timeline, int32_t after) {
    int32_t next = -1;
    for (size_t i = 0; i < timeline->pools.count; i++)
        if (timeline->pools.items[i].device > after && (next < 0 || timeline->pools.items[i].device < next))
            next = timeline->pools.items[i].device;
    return next;
}

void lint_against_nvml(Lint *lint, const Replay *replay, const Request *given) {
    const Timeline *timeline = lint->timeline;
    Request own_samples = {given->selection, given->settings, timeline->gpu_uses.items, timeline->gpu_uses.count};
    const Request *request = given->gpu_count ? given : &own_samples;
    if (request->gpu_count && selection_is_timed(request->selection)) {
        lint_end_check(lint, "nvidia-smi", "its samples are of the whole run, and a part was chosen");
        return;
    }
    int32_t first = next_device(timeline, -1);
    bool has_compared = false, lacks_baseline = false;
    for (int32_t device = first; request->gpu_count && device >= 0; device = next_device(timeline, device)) {
        const GpuUse *gpu = gpu_of(request, device, next_device(timeline, first) < 0);
        int64_t traced = traced_peak(timeline, replay, device);
        if (traced < 0) continue;
        if (gpu)
            lacks_baseline |= !compare(lint, device, traced, gpu, baseline_of(request->settings), request == given);
        else
            result_add_finding(
                lint->result,
                lint_finding(lint, "nvml-missing", WS_SEVERITY_WARNING, "--nvml-gpus says which GPU each device is."),
                "The log has no sample for device %d.", device);
        has_compared |= gpu != NULL;
    }
    lint_end_check(lint, "nvidia-smi",
                   lacks_baseline        ? "the size of the CUDA context is not known"
                   : has_compared        ? NULL
                   : !request->gpu_count ? "no --nvml log was given"
                                         : "no device has both memory events and samples");
}

bool check_nvml_settings(Settings settings, ws_error *error) {
    const char *list = setting_text(settings, "nvml-gpus");
    if (MIN(setting_integer(settings, "nvml-baseline", 0), setting_integer(settings, "nvml-baseline-bytes", 0)) < 0)
        return FAIL(error, WS_ERROR_ARGUMENT, "Invalid value for '--nvml-baseline': it cannot be negative.");
    if (list && !setting_given(settings, "nvml")) return FAIL(error, WS_ERROR_ARGUMENT, "--nvml-gpus requires --nvml.");
    for (Text rest = list ? text_of(list) : (Text){0}, index; text_split(&rest, ',', &index);)
        if (!text_to_int(text_trim(index), &(int64_t){0}))
            return FAIL(error, WS_ERROR_ARGUMENT, "Invalid value for '--nvml-gpus': '%s' is not a list of numbers.",
                        list);
    return true;
}
