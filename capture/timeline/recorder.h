// What all sources in a traced process share: the session, the process's spool file, and a stream for each thread.
// Nothing here prints, exits or changes errno, and a failure only ends the recording.
#pragma once

#include "record/writer.h"

#define EXPORTED __attribute__((visibility("default")))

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

// To the calling thread's stream, whether or not recording is on.
void recorder_write(const void *fields, size_t field_bytes, Text text);
void recorder_call(uint32_t function);
// Ends the innermost call. With a function other than 0, only if it is a call of that function.
void recorder_return(uint32_t function);
uint64_t recorder_new_span_key(void);
void recorder_count_dropped(uint64_t records);

// To stream 0.
void recorder_describe(const void *fields, size_t field_bytes, Text text);
uint32_t recorder_name(Text name);
uint32_t recorder_function(Text name, Text file, uint32_t line);
// An empty reason says that the source records.
void recorder_status(SpoolSource source, const char *reason);

// Starts a detached thread that takes none of the program's signals.
bool recorder_start_thread(void *(*run)(void *), void *context);
