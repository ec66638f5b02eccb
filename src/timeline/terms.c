#include "timeline/terms.h"

const char *slice_kind_term(SliceKind kind) {
    static const char *const TERMS[SLICE_KINDS] = {"other",    "operator", "range",       "step",    "python",
                                                   "api_call", "activity", "device_note", "profiler"};
    return TERMS[kind];
}

const char *work_term(WorkClass work) {
    static const char *const TERMS[WORK_CLASSES] = {"compute", "communication", "memory"};
    return TERMS[work];
}

const char *memory_action_term(MemoryAction action) {
    static const char *const TERMS[MEMORY_ACTIONS] = {"alloc", "free", "held", "reserve", "out_of_memory"};
    return TERMS[action];
}

bool stream_number(const Timeline *timeline, uint32_t track, int64_t *number) {
    Text id = timeline_text(timeline, timeline->tracks.items[track].id);
    text_skip(&id, "stream ");
    return text_to_int(id, number);
}
