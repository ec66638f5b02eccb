// What device work waits for, and when the host waits for it. Activities are given by their index.
#pragma once

#include "timeline/timeline.h"

// Begins zeroed. Each of these is an activity or NONE, by activity.
typedef struct Dependencies {
    ARRAY(uint32_t) previous; // on its stream
    ARRAY(uint32_t) awaited; // the last to end of those that it has a recorded wait on, or that its graph ran before it
    size_t streams, recorded_waits;
} Dependencies;

bool dependencies_find(Dependencies *dependencies, const Timeline *timeline) MUST_CHECK;
void dependencies_free(Dependencies *dependencies);

// An API call that waits for the device, and during which some of its process's work ended.
typedef struct BlockingCall {
    int64_t end;
    uint32_t process, slice;
    uint32_t activity; // the last to end during it
} BlockingCall;

// By process, and then by end.
typedef ARRAY(BlockingCall) BlockingCalls;

bool blocking_calls_find(BlockingCalls *calls, const Timeline *timeline) MUST_CHECK;
// The last that had returned by `time`, or NULL.
const BlockingCall *blocking_call_before(const BlockingCalls *calls, uint32_t process, int64_t time);
