// The side of a recording that stays outside the traced program.
#pragma once

#include "cli/child.h"
#include "cli/inputs.h"
#include "record/folder.h"
#include "record/writer.h"

typedef struct Window {
    int64_t delay, duration; // or NO_TIME
    int signal;              // or 0
} Window;

typedef struct Nvml Nvml;

typedef struct Recording {
    const char *output;
    bool keeps_spool;
    Window window;
    char folder[PATH_MAX]; // absolute
    SpoolSession *session;
    // Our own file. It is the first, so what it says of the others is read before them.
    SpoolFile file;
    SpoolStream descriptions, samples;
    Nvml *nvml;
    ARRAY(uint32_t) living; // the files whose processes have not been seen to end
    uint32_t next_file;
    size_t outliving; // recorded processes that were running when the command ended
    bool is_finished, is_written;
    SpoolReport report;
} Recording;

// environment.c
enum { MOST_VARIABLES = 4 };

typedef struct Environment {
    const char *variables[MOST_VARIABLES + 1];
    size_t count;
    Arena texts;
} Environment;

// What makes the program load each source. Notes those that cannot work. False if memory is short.
bool environment_prepare(Environment *environment, Recording *recording) MUST_CHECK;

// nvml.c
// Notes why if it gives NULL.
Nvml *nvml_open(Recording *recording);
void nvml_sample(Nvml *nvml, Recording *recording);
void nvml_close(Nvml *nvml);

// supervise.c
// Runs the command, opens and closes its windows, and finishes the recording. Gives the command's exit status.
// Without a session it only runs the command.
int supervise(Recording *recording, ChildOptions command);

// recording.c
// False, with errno set. The folder is named `name`, or if that is taken and `may_rename`, something like it.
bool recording_begin(Recording *recording, const char *name, bool may_rename, SessionOptions options);
void recording_note_status(Recording *recording, SpoolSource source, const char *reason);
// Notes which processes have ended, and samples the devices.
void recording_poll(Recording *recording);
// Writes the trace, the first time.
void recording_finish(Recording *recording, bool has_command_ended);
void recording_free(Recording *recording);

// report.c
void report_recording(const Recording *recording, bool shows_summary);
