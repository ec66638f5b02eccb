// What the Python module takes from the recorder library. The two are built and installed together.
#pragma once

#include "recorder.h"

typedef struct RecorderInterface {
    SpoolSession *(*session)(void);
    uint64_t (*epoch)(void);
    const RecorderState *(*state)(void);
    RecorderThread *(*thread)(void);
    void (*write_call)(SpoolKind kind, uint32_t function, int64_t time);
    void (*write)(const void *fields, size_t field_bytes, Text text);
    uint32_t (*function)(Text name, Text file, uint32_t line);
    bool (*start_thread)(void *(*run)(void *), void *context);
    void (*wait)(SpoolSession *session, uint32_t seen, int milliseconds);
    bool (*attach_torch)(void);
    // A recording that the process makes of itself. False with errno set, to EALREADY if one is going on.
    bool (*start)(const char *folder, SessionOptions options);
    void (*stop)(void);
} RecorderInterface;

EXPORTED extern const RecorderInterface WARPSIGHT_RECORDER;
// Also called through ctypes, by a Python that cannot load the module.
EXPORTED void warpsight_recorder_status(SpoolSource source, const char *reason);
