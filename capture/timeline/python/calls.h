// Python calls as spool records. Callers hold Python's lock.
#pragma once

#include "codes.h"

// False, with an exception set.
bool calls_prepare(void);
// Each gives false while recording is off.
bool calls_enter(PyObject *code);
bool calls_leave(void);
bool calls_leave_by_exception(PyObject *code);
// For the interpreter's own work, which has no frame.
void calls_note(uint32_t function, bool is_start);
// Ends the thread's calls. Its next event begins again with the frames that are then on its stack.
void calls_forget_stack(void);
// The frames that are on the thread's stack now are not to be recorded.
void calls_hide_stack(void);

// Each way of hooking records all threads, and leaves other profilers be. They give the reason if they cannot.
const char *monitoring_set(bool is_on);              // from Python 3.12
const char *profile_hook_set(bool is_on, int minor); // before
// Has garbage collections recorded, or no longer.
void garbage_watch(bool is_on);
