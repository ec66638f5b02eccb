// What all sources in a traced process share: the session, the process's spool file, and a stream for each thread.
// Nothing here prints, exits or changes errno, and a failure only ends the recording.
#pragma once

#include "thread.h"

#define EXPORTED __attribute__((visibility("default")))

typedef struct RecorderState {
    _Atomic(SpoolSession *) session;
    _Atomic uint32_t generation;
} RecorderState;

// As recorder_epoch.
ALWAYS_INLINE uint64_t epoch_of(const RecorderState *state) {
    const SpoolSession *session = state->session;
    uint32_t switches = session ? session->switches : 0;
    return switches & 1 ? (uint64_t)state->generation << 32 | switches : 0;
}

// Joins the session that the environment names, the first time. NULL if there is none. A session stays mapped.
SpoolSession *recorder_session(void);
bool recorder_wants(SpoolSource source);
// Records into this session from now on.
void recorder_attach(SpoolSession *next, const char *folder);
// Says that the process has lived until now, where nothing watches it.
void recorder_note_alive(void);

// 0 while recording is off. It differs for each window and each file; its high half is the generation.
uint64_t recorder_epoch(void);
// Ids belong to a file. This changes with the file: after a fork, and in another session. It is never 0.
uint32_t recorder_generation(void);

// Both last as long as their owners, so they may be kept.
const RecorderState *recorder_state(void);
RecorderThread *recorder_thread(void);
// The time for the calling thread's records, which keeps them in order.
int64_t recorder_now(void);

// To the calling thread's stream, whether or not recording is on.
void recorder_write(const void *fields, size_t field_bytes, Text text);
// A SPOOL_CALL or SPOOL_RETURN, from which the short records after it count.
void recorder_write_call(SpoolKind kind, uint32_t function, int64_t time);
uint64_t recorder_new_span_key(void);
void recorder_count_dropped(uint64_t records);

// To stream 0.
void recorder_describe(const void *fields, size_t field_bytes, Text text);
uint32_t recorder_name(Text name);
uint32_t recorder_function(Text name, Text file, uint32_t line);
void recorder_note_rank(uint32_t rank);
// An empty reason says that the source records.
void recorder_status(SpoolSource source, const char *reason);

// Starts a detached thread that takes none of the program's signals.
bool recorder_start_thread(void *(*run)(void *), void *context);
