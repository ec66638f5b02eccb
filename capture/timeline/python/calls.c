#include "calls.h"

#include "base/array.h"
#include "frames.h"

static _Thread_local CallStack this_stack;
static const RecorderState *state;

bool calls_prepare(void) {
    state = WARPSIGHT_RECORDER.state();
    return codes_prepare();
}

// Without this the compiler looks the address up at each use, and in a loaded library that is a call.
CallStack *calls_stack(void) {
    CallStack *stack = &this_stack;
    __asm__("" : "+r"(stack));
    return stack;
}

ALWAYS_INLINE void write_call(const CallStack *stack, uint32_t function) {
    RecorderThread *thread = stack->thread;
    int64_t time = clock_now(&thread->clock);
    if (LIKELY(thread->generation == stack->epoch >> 32 && thread_put_short(thread, SPOOL_SHORT_CALL, function, time)))
        thread->trailing_calls++;
    else
        WARPSIGHT_RECORDER.write_call(SPOOL_CALL, function, time);
}

// Ends the innermost call. With a function other than 0, only if it is a call of that function.
ALWAYS_INLINE void write_return(const CallStack *stack, uint32_t function) {
    RecorderThread *thread = stack->thread;
    int64_t time = clock_now(&thread->clock);
    bool is_current = thread->generation == stack->epoch >> 32;
    if (stack->shortest_call && is_current && thread_take_back_call(thread, function, time - stack->shortest_call))
        return;
    thread->trailing_calls = 0;
    if (UNLIKELY(!is_current || !thread_put_short(thread, SPOOL_SHORT_RETURN, function, time)))
        WARPSIGHT_RECORDER.write_call(SPOOL_RETURN, function, time);
}

static NOINLINE void enter_any(CallStack *stack, CodeNote note, const void *frame, PyObject *object,
                               PyObject *argument) {
    bool is_left_out = stack->turn_count & 1;
    bool turns = note.role == (is_left_out ? ROLE_OWN_BODY : ROLE_IMPORT) && stack->turn_count < MOST_TURNS;
    if (turns || !is_left_out) write_call(stack, code_function_for(note, object, argument));
    if (turns) stack->turns[stack->turn_count++] = frame;
}

static void enter_object(CallStack *stack, CodeNote note, PyObject *object) {
    enter_any(stack, note, frame_of_object(object), object, NULL);
}

static void *current_frame(void) {
    return frame_of_object((PyObject *)PyEval_GetFrame());
}

// False if the frame was left out.
static bool leave_within_import(CallStack *stack, const void *frame) {
    if (stack->turns[stack->turn_count - 1] != frame) return !(stack->turn_count & 1);
    stack->turn_count--;
    return true;
}

static void begin_stack(CallStack *stack, uint64_t epoch) {
    stack->epoch = epoch;
    stack->thread = WARPSIGHT_RECORDER.thread();
    stack->shortest_call = epoch ? state->session->shortest_call : 0;
    stack->turn_count = 0;
}

void calls_forget_stack(void) {
    CallStack *stack = calls_stack();
    if (stack->epoch && stack->epoch == epoch_of(state))
        WARPSIGHT_RECORDER.write(&(SpoolRecord){SPOOL_UNWIND, .time = clock_now(&stack->thread->clock)},
                                 sizeof(SpoolRecord), TEXT(""));
    stack->epoch = 0;
}

void calls_hide_stack(void) {
    begin_stack(calls_stack(), epoch_of(state));
}

// A window, or a forked process, begins in the middle of calls. They give the context, so they start now.
static NOINLINE void write_stack(CallStack *stack, uint64_t epoch) {
    ARRAY(PyObject *) frames = {0};
    PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
    while (frame && frame != Py_None && ARRAY_ADD(frames, frame))
        frame = PyObject_GetAttrString(frame, "f_back");
    Py_XDECREF(frame);
    PyErr_Clear();
    begin_stack(stack, epoch);
    for (size_t i = frames.count; i--;) {
        PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frames.items[i]);
        enter_object(stack, code_note(code, (uint32_t)(epoch >> 32)), frames.items[i]);
        Py_DECREF(code);
        Py_DECREF(frames.items[i]);
    }
    ARRAY_FREE(frames);
}

bool calls_enter(PyObject *code) {
    uint64_t epoch = epoch_of(state);
    if (!epoch) return false;
    CallStack *stack = calls_stack();
    if (UNLIKELY(epoch != stack->epoch)) {
        write_stack(stack, epoch);
        return true;
    }
    CodeNote note = code_note(code, (uint32_t)(epoch >> 32));
    if (UNLIKELY(note.role != ROLE_PLAIN))
        enter_object(stack, note, (PyObject *)PyEval_GetFrame());
    else if (LIKELY(!(stack->turn_count & 1)))
        write_call(stack, note.function);
    return true;
}

bool calls_leave(void) {
    uint64_t epoch = epoch_of(state);
    if (!epoch) return false;
    CallStack *stack = calls_stack();
    if (UNLIKELY(epoch != stack->epoch)) write_stack(stack, epoch);
    if (LIKELY(!stack->turn_count) || leave_within_import(stack, current_frame())) write_return(stack, 0);
    return true;
}

// A signal's handler can raise as a function is entered. From 3.11 Python then tells of the end, but not of the call.
bool calls_leave_by_exception(PyObject *code) {
    uint64_t epoch = epoch_of(state);
    if (!epoch) return false;
    CallStack *stack = calls_stack();
    if (epoch != stack->epoch) write_stack(stack, epoch);
    uint32_t turn_count = stack->turn_count;
    if (turn_count && !leave_within_import(stack, current_frame())) return true;
    CodeNote note = code_note(code, (uint32_t)(epoch >> 32));
    // A module cannot be asked for its name here: Python may have cleared the frame.
    write_return(stack, turn_count != stack->turn_count || note.role == ROLE_MODULE_CALL ? 0 : note.function);
    return true;
}

void calls_enter_frame(CallStack *stack, void *frame) {
    uint64_t epoch = epoch_of(state);
    if (!epoch) return;
    if (UNLIKELY(epoch != stack->epoch)) write_stack(stack, epoch);
    CodeNote note = code_note(frame_code(frame), (uint32_t)(epoch >> 32));
    if (UNLIKELY(note.role != ROLE_PLAIN))
        enter_any(stack, note, frame, is_python_3_11() ? NULL : frame,
                  is_python_3_11() && note.role != ROLE_OWN_BODY ? frame_first_argument(frame) : NULL);
    else if (LIKELY(!(stack->turn_count & 1)))
        write_call(stack, note.function);
}

void calls_leave_frame(CallStack *stack, const void *frame) {
    uint64_t epoch = epoch_of(state);
    if (!epoch) return;
    if (UNLIKELY(epoch != stack->epoch))
        write_stack(stack, epoch);
    else if (LIKELY(!stack->turn_count) || leave_within_import(stack, frame))
        write_return(stack, 0);
}

void calls_note(uint32_t function, bool is_start) {
    const CallStack *stack = calls_stack();
    if (!stack->epoch || stack->epoch != epoch_of(state) || stack->turn_count & 1) return;
    if (is_start)
        write_call(stack, function);
    else
        write_return(stack, function);
}
