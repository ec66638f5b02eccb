// When the host waits for the device.
#pragma once

#include "timeline/selection.h"

// An API call that waits for the device, and during which some of its process's work ended.
typedef struct BlockingCall {
    int64_t start, end;
    uint32_t process, slice;
    uint32_t activity; // of the selection: the last to end during it
} BlockingCall;

// By process, and then by end.
typedef ARRAY(BlockingCall) BlockingCalls;

bool blocking_calls_find(BlockingCalls *calls, const Selection *selection) MUST_CHECK;
// The last that had returned by `time`, or NULL. `near` begins as 0, and is kept between questions.
const BlockingCall *blocking_call_before(const BlockingCalls *calls, uint32_t process, int64_t time, size_t *near);
