// A thread's part of the recording. Python calls are so many that writing them is inlined into their hooks.
#pragma once

#include "clock.h"
#include "record/writer.h"

typedef struct RecorderThread {
    SpoolStream stream;
    uint32_t generation;
    uint32_t trailing_calls; // how many records at the end of the chunk are short calls
    int64_t base;            // what short records count from; 0 if the chunk has no such time yet
    ThreadClock clock;
} RecorderThread;

// False if it has to be written in full.
ALWAYS_INLINE bool thread_put_short(RecorderThread *thread, SpoolKind kind, uint32_t function, int64_t time) {
    SpoolStream *stream = &thread->stream;
    uint64_t delay = (uint64_t)(time - thread->base);
    if (UNLIKELY(delay >= SPOOL_SHORT_DELAYS || !thread->base) || !spool_stream_has_room(stream, sizeof(SpoolShort)))
        return false;
    SpoolShort record = {(uint32_t)(kind | delay << 8), function};
    memcpy((char *)stream->chunk + stream->used, &record, sizeof record);
    spool_stream_set_used(stream, stream->used + (uint32_t)sizeof record);
    return true;
}

// A call that proves too short is taken back, so that the spool stays small too. The reader drops the others.
ALWAYS_INLINE bool thread_take_back_call(RecorderThread *thread, uint32_t function, int64_t after) {
    SpoolStream *stream = &thread->stream;
    if (!thread->trailing_calls) return false;
    const SpoolShort *call = (const SpoolShort *)((char *)stream->chunk + stream->used) - 1;
    if (function && function != call->id) return true;
    if (thread->base + (call->kind_and_delay >> 8) <= after) return false;
    thread->trailing_calls--;
    spool_stream_set_used(stream, stream->used - (uint32_t)sizeof *call);
    return true;
}
