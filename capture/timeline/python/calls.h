// Python calls as spool records. Callers hold Python's lock.
#pragma once

#include "codes.h"

enum { MOST_TURNS = 63 }; // odd, so that the deepest are left out

// What is known of a thread. An import is one call, and what it calls is left out. That turns back inside the user's
// own files, which may do their work as they are imported.
typedef struct CallStack {
    uintptr_t c_stack_top, c_stack_room; // for evaluation.c
    uint64_t epoch;                      // in which it was written
    RecorderThread *thread;
    int64_t shortest_call;
    uint32_t turn_count;           // calls are left out while it is odd
    const void *turns[MOST_TURNS]; // their frames
} CallStack;

// False, with an exception set.
bool calls_prepare(void);
CallStack *calls_stack(void);
// Each gives false while recording is off.
bool calls_enter(PyObject *code);
bool calls_leave(void);
bool calls_leave_by_exception(PyObject *code);
// For a frame as in frames.h, before it is on the stack and after it has left it.
void calls_enter_frame(CallStack *stack, void *frame);
void calls_leave_frame(CallStack *stack, const void *frame);
// For the interpreter's own work, which has no frame.
void calls_note(uint32_t function, bool is_start);
// Ends the thread's calls. Its next event begins again with the frames that are then on its stack.
void calls_forget_stack(void);
// The frames that are on the thread's stack now are not to be recorded.
void calls_hide_stack(void);

// Each way of hooking records all threads, and leaves other profilers be. They give the reason if they cannot.
const char *monitoring_set(bool is_on);   // from Python 3.12
const char *profile_hook_set(bool is_on); // before
bool profile_hook_has_thread(void);
// Before 3.12 too, for a program that has not started yet. False if it cannot.
bool evaluation_start(void);
void evaluation_stop(void);
bool evaluation_is_displaced(void);
// Has garbage collections recorded, or no longer.
void garbage_watch(bool is_on);
