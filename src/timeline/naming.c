#include "timeline/naming.h"

bool is_pageable_copy(const Timeline *timeline, const Activity *activity) {
    return activity->work == WORK_MEMORY && text_find(slice_name(timeline, activity->slice), "Pageable");
}

// The first letters of an API call will do: "cu" or "hi".
Text timeline_maker(const Timeline *timeline) {
    for (size_t i = 0; i < timeline->activities.count; i++) {
        uint32_t launch = timeline->activities.items[i].launch;
        if (launch == NONE) continue;
        Text name = slice_name(timeline, launch);
        return slice_kind(timeline, launch) == SLICE_API_CALL ? (Text){name.data, MIN(name.length, (size_t)2)}
                                                              : TEXT("another");
    }
    return TEXT("");
}

bool take_collective_name(Text *name) {
    return text_skip(name, "nccl:") || text_skip(name, "rccl:") || text_skip(name, "hccl:") || text_skip(name, "xccl:");
}
