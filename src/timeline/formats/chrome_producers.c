// Which slices are operators, steps, API calls and device work, for each producer.
#include <stdlib.h>

#include "timeline/formats/chrome_load.h"

static const char *const PRODUCERS[CLUES] = {
    [CLUE_ASCEND] = "Ascend profiler", [CLUE_MTIA] = "PyTorch profiler (MTIA)",
    [CLUE_RPD] = "ROCm rpd",           [CLUE_KINETO] = "PyTorch profiler",
    [CLUE_PROTON] = "Proton",          [CLUE_CLANG] = "clang",
};

// Matched in any case, which also covers PyTorch's older "Kernel", "Runtime" and so on.
static const CategoryRule CATEGORIES[] = {
    {"kernel", SLICE_ACTIVITY, WORK_COMPUTE, false, CLUES},
    {"gpu_memcpy", SLICE_ACTIVITY, WORK_MEMORY, false, CLUE_KINETO},
    {"gpu_memset", SLICE_ACTIVITY, WORK_MEMORY, false, CLUE_KINETO},
    {"memcpy", SLICE_ACTIVITY, WORK_MEMORY, false, CLUES},
    {"memset", SLICE_ACTIVITY, WORK_MEMORY, false, CLUES},
    {"mtia_ccp_events", SLICE_ACTIVITY, WORK_COMPUTE, true, CLUE_MTIA},
    {"cpu_op", SLICE_OPERATOR, 0, false, CLUE_KINETO},
    {"operator", SLICE_OPERATOR, 0, false, CLUE_KINETO},
    {"user_annotation", SLICE_RANGE, 0, false, CLUE_KINETO},
    {"python_function", SLICE_PYTHON, 0, false, CLUE_KINETO},
    {"cuda_runtime", SLICE_API_CALL, 0, false, CLUE_KINETO},
    {"cuda_driver", SLICE_API_CALL, 0, false, CLUE_KINETO},
    {"runtime", SLICE_API_CALL, 0, false, CLUES},
    {"xpu_runtime", SLICE_API_CALL, 0, false, CLUE_KINETO},
    {"mtia_runtime", SLICE_API_CALL, 0, false, CLUE_MTIA},
    {"gpu_user_annotation", SLICE_DEVICE_NOTE, 0, false, CLUE_KINETO},
    {"cuda_sync", SLICE_DEVICE_NOTE, 0, false, CLUE_KINETO},
    {"overhead", SLICE_PROFILER, 0, false, CLUES},
    {"trace", SLICE_PROFILER, 0, false, CLUES},
};
static const CategoryRule UNKNOWN_CATEGORY = {"", SLICE_OTHER, 0, false, CLUES};

// Some producers give their slices no category, and only the name of the process says what they are.
typedef struct ProcessRule {
    const char *name; // a number may follow
    SliceKind kind;
    Clue clue;
    Clue needs; // or CLUES
} ProcessRule;

static const ProcessRule PROCESSES[] = {
    {"Ascend Hardware", SLICE_ACTIVITY, CLUE_ASCEND, CLUES},
    {"GPU", SLICE_ACTIVITY, CLUE_RPD, CLUES},
    {"CANN", SLICE_API_CALL, CLUES, CLUE_ASCEND},
    {"Overlap Analysis", SLICE_PROFILER, CLUES, CLUE_ASCEND},
    {"HCCL", SLICE_DEVICE_NOTE, CLUES, CLUE_ASCEND},
    {"Communication", SLICE_DEVICE_NOTE, CLUES, CLUE_ASCEND},
};

// For device slices that have no telling category. Matched in any case, at the start of the name.
static const char *const WAIT_NAMES[] = {"event_wait", "event_record", "notify_wait", "notify_record", NULL};
static const char *const COPY_NAMES[] = {"memcpy",       "memset",     "dma_request", "CopyHostTo",
                                         "CopyDeviceTo", "FillBuffer", NULL};

const CategoryRule *chrome_look_up_category(Loader *loader, uint32_t category) {
    if (!ARRAY_EXTEND(loader->rules, (size_t)category + 1)) return NULL;
    const CategoryRule *found = CATEGORIES + COUNT_OF(CATEGORIES);
    for (Text list = timeline_text(loader->timeline, category), one; text_split(&list, ',', &one);)
        for (const CategoryRule *rule = CATEGORIES; rule < found; rule++)
            if (text_is_any_case(text_trim(one), rule->name)) found = rule;
    if (found == CATEGORIES + COUNT_OF(CATEGORIES)) found = &UNKNOWN_CATEGORY;
    loader->clues |= BIT(found->clue);
    return loader->rules.items[category] = found;
}

static Text without_number(Text text) {
    while (text.length && is_digit(text.data[text.length - 1]))
        text.length--;
    return text;
}

static bool trailing_number(Text text, int32_t *number) {
    uint64_t value;
    if (!text_to_uint(text_from(text, without_number(text).length), 10, &value) || value > INT32_MAX) return false;
    *number = (int32_t)value;
    return true;
}

static const ProcessRule *process_rule(Loader *loader, const Process *process) {
    Text name = timeline_text(loader->timeline, process->name), stem = without_number(name);
    for (const ProcessRule *rule = PROCESSES; rule < PROCESSES + COUNT_OF(PROCESSES); rule++) {
        // A browser has a process that is called just "GPU".
        if (!text_is(stem, rule->name) || (rule->clue == CLUE_RPD && stem.length == name.length)) continue;
        if (rule->needs != CLUES && !(loader->clues & BIT(rule->needs))) continue;
        loader->clues |= BIT(rule->clue);
        return rule;
    }
    return NULL;
}

static bool starts_with_any(Text name, const char *const *starts) {
    for (; *starts; starts++)
        if (text_is_any_case((Text){name.data, MIN(name.length, strlen(*starts))}, *starts)) return true;
    return false;
}

// WORK_CLASSES for a slice that only waits.
static WorkClass work_by_name(Text name) {
    if (starts_with_any(name, WAIT_NAMES)) return WORK_CLASSES;
    if (text_has_any_case(name, "hccl") || text_has_any_case(name, "hcom")) return WORK_COMMUNICATION;
    return starts_with_any(name, COPY_NAMES) ? WORK_MEMORY : WORK_COMPUTE;
}

// Where work is told by name, the pid is arbitrary.
int32_t chrome_device_of_process(const Timeline *timeline, const Process *process, bool is_classed_by_name) {
    int32_t id = 0;
    if (!is_classed_by_name)
        trailing_number(timeline_text(timeline, process->first_id != NO_NAME ? process->first_id : process->id), &id);
    else if (!trailing_number(timeline_text(timeline, process->name), &id))
        trailing_number(timeline_text(timeline, process->labels), &id);
    return id;
}

static bool add_activity(Loader *loader, uint32_t slice, SliceHint hint) {
    Timeline *timeline = loader->timeline;
    const CategoryRule *rule = loader->rules.items[timeline->slices.category.items[slice]];
    bool by_name = rule->is_classed_by_name || rule->kind != SLICE_ACTIVITY;
    WorkClass work = by_name ? work_by_name(slice_name(timeline, slice)) : rule->work;
    if (work == WORK_CLASSES || (by_name && hint.groups_others)) {
        timeline->slices.kind.items[slice] = SLICE_DEVICE_NOTE;
        return true;
    }
    uint32_t process = slice_process(timeline, slice);
    if (hint.device < 0) hint.device = chrome_device_of_process(timeline, &timeline->processes.items[process], by_name);
    uint32_t device = timeline_device(timeline, process, hint.device);
    if (device == NONE) return false;
    timeline->devices.items[device].is_classed_by_name |= by_name;
    return ARRAY_ADD(timeline->activities, (Activity){slice, device, NONE, work});
}

static SliceKind final_kind(const Loader *loader, const ProcessRule *const *process_rules, size_t slice) {
    const Timeline *timeline = loader->timeline;
    SliceKind kind = slice_kind(timeline, slice);
    if (kind != SLICE_OTHER && kind != SLICE_OPERATOR && kind != SLICE_RANGE) return kind;
    Text name = slice_name(timeline, slice);
    if (kind != SLICE_OTHER) return text_starts(name, "ProfilerStep#") ? SLICE_STEP : kind;
    const ProcessRule *rule = process_rules[slice_process(timeline, slice)];
    if (rule) return rule->kind;
    if (loader->clues & BIT(CLUE_CLANG) && text_starts(name, "Total ")) return SLICE_PROFILER;
    return text_starts(name, "ProfilerStep#") ? SLICE_STEP : kind;
}

static bool classify_slices(Loader *loader, const ProcessRule *const *process_rules) {
    Timeline *timeline = loader->timeline;
    size_t next_hint = 0;
    for (uint32_t slice = 0; slice < timeline->slices.count; slice++) {
        SliceHint hint = {slice, -1, false};
        if (next_hint < loader->hints.count && loader->hints.items[next_hint].slice == slice)
            hint = loader->hints.items[next_hint++];
        SliceKind kind = final_kind(loader, process_rules, slice);
        timeline->slices.kind.items[slice] = (uint8_t)kind;
        if (kind == SLICE_ACTIVITY && !add_activity(loader, slice, hint)) return false;
    }
    return true;
}

static void name_devices(Loader *loader) {
    Timeline *timeline = loader->timeline;
    for (size_t i = 0; i < timeline->devices.count; i++) {
        Device *device = &timeline->devices.items[i];
        const Process *process = &timeline->processes.items[device->process];
        bool is_merged = process->first_id != NO_NAME;
        uint32_t name =
            map_get(&loader->device_names, key_pair(is_merged ? device->process : NONE, (uint32_t)device->id));
        int64_t number;
        if (device->is_classed_by_name)
            device->name = process->name;
        else if (name != NONE)
            device->name = name;
        else if (is_merged)
            device->name = process->labels;
        else if (!text_to_int(timeline_text(timeline, process->id), &number) || number != device->id)
            device->name = process->id; // tells apart the devices of different processes
    }
}

bool chrome_apply_producer_rules(Loader *loader) {
    Timeline *timeline = loader->timeline;
    const ProcessRule **process_rules = calloc(timeline->processes.count + 1, sizeof(ProcessRule *));
    if (!process_rules) return false;
    // Twice, since one process can be the clue that another one needs.
    for (size_t i = 0; i < 2 * timeline->processes.count; i++) {
        size_t process = i % timeline->processes.count;
        process_rules[process] = process_rule(loader, &timeline->processes.items[process]);
    }
    bool ok = classify_slices(loader, process_rules);
    free(process_rules);
    name_devices(loader);
    uint64_t clues = loader->clues & (BIT(CLUES) - 1);
    if (clues && !timeline->producer) timeline->producer = PRODUCERS[__builtin_ctzll(clues)];
    return ok;
}
