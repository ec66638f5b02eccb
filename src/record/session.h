// The state that all processes of one recording share. This and writer.c are also part of the recorder library.
#pragma once

#include <time.h>

#include "record/format.h"

// How a traced process finds the session, and how NVTX and the CUDA driver find the recorder.
#define SPOOL_VARIABLE "WARPSIGHT_SPOOL"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"
#define CUDA_VARIABLE "CUDA_INJECTION64_PATH"
#define RECORDER_LIBRARY "libwarpsight_record.so"
#define NOT_BUILT_FOR(what) "warpsight was built without " what

// After a window closes, device work has this long to end. The trace is written no sooner than the second time.
enum { SESSION_GRACE_TIME = 400000000, SESSION_DELIVERY_TIME = 1500000000 };

typedef struct SessionOptions {
    uint32_t sources;
    int64_t shortest_call;
    bool has_windows;
    uint32_t details;
} SessionOptions;

static inline int64_t spool_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline int64_t spool_now(void) {
    return spool_clock(CLOCK_MONOTONIC);
}

// Makes the folder, which must not exist. Recording is off at first. These two give NULL, with errno set.
SpoolSession *session_create(const char *folder, SessionOptions options);
SpoolSession *session_join(const char *folder);
void session_close(SpoolSession *session);

static inline bool session_is_on(const SpoolSession *session) {
    return atomic_load(&session->switches) & 1;
}

// Only one thread of one process may switch. False if the session has no room for another window.
bool session_switch(SpoolSession *session, bool is_on);
// Ends every wait early. Safe in a signal handler.
void session_wake(SpoolSession *session);
// Returns once `switches` is no longer `seen`, or after that long.
void session_wait(SpoolSession *session, uint32_t seen, int milliseconds);
