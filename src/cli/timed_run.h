// Running a program under a time limit. When it is ended, so is all that it started.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct TimedRun {
    Buffer output, errors; // what it printed
    int status;            // as child_wait gives it; without meaning after either of the next two
    bool has_timed_out;
    bool was_interrupted; // we were told to end, and do so as soon as interruptions are not held
} TimedRun;

typedef enum RunOutput { RUN_COLLECTS_OUTPUT, RUN_SHOWS_OUTPUT } RunOutput;

// It reads no input. False, with the error, if it cannot be started. Free `run` whatever this returns.
bool timed_run(const char *const *words, int64_t seconds, RunOutput output, TimedRun *run, ws_error *error) MUST_CHECK;
// The last lines that it printed, for a run that went wrong.
void timed_run_show_ending(const TimedRun *run);
// The last line of its standard error that is not blank.
Text timed_run_last_complaint(const TimedRun *run);
void timed_run_free(TimedRun *run);

// Between these, SIGHUP, SIGINT, SIGQUIT and SIGTERM end only a timed run, so that the caller can save and tidy up.
void interruptions_hold(void);
void interruptions_release(void);
