#include "calls.h"

#include "base/array.h"

enum { MOST_TURNS = 63 }; // odd, so that the deepest are left out

// An import is one call, and what it calls is left out. That turns back inside the user's own files, which may do
// their work as they are imported.
typedef struct Stack {
    uint64_t epoch; // in which it was written
    RecorderThread *thread;
    int64_t shortest_call;
    uint32_t turn_count;           // calls are left out while it is odd
    const void *turns[MOST_TURNS]; // their frames
} Stack;

static _Thread_local Stack this_stack;
static const RecorderState *state;

bool calls_prepare(void) {
    state = WARPSIGHT_RECORDER.state();
    return codes_prepare();
}

// Without this the compiler looks the address up at each use, and in a loaded library that is a call.
ALWAYS_INLINE Stack *current_stack(void) {
    Stack *stack = &this_stack;
    __asm__("" : "+r"(stack));
    return stack;
}

ALWAYS_INLINE void write_call(const Stack *stack, uint32_t function) {
    RecorderThread *thread = stack->thread;
    int64_t time = clock_now(&thread->clock);
    if (LIKELY(thread->generation == stack->epoch >> 32 && thread_put_short(thread, SPOOL_SHORT_CALL, function, time)))
        thread->trailing_calls++;
    else
        WARPSIGHT_RECORDER.write_call(SPOOL_CALL, function, time);
}

// Ends the innermost call. With a function other than 0, only if it is a call of that function.
ALWAYS_INLINE void write_return(const Stack *stack, uint32_t function) {
    RecorderThread *thread = stack->thread;
    int64_t time = clock_now(&thread->clock);
    bool is_current = thread->generation == stack->epoch >> 32;
    if (stack->shortest_call && is_current && thread_take_back_call(thread, function, time - stack->shortest_call))
        return;
    thread->trailing_calls = 0;
    if (UNLIKELY(!is_current || !thread_put_short(thread, SPOOL_SHORT_RETURN, function, time)))
        WARPSIGHT_RECORDER.write_call(SPOOL_RETURN, function, time);
}

static NOINLINE void enter_frame(Stack *stack, CodeNote note, PyObject *frame) {
    bool is_left_out = stack->turn_count & 1;
    bool turns = note.role == (is_left_out ? ROLE_OWN_BODY : ROLE_IMPORT) && stack->turn_count < MOST_TURNS;
    if (turns || !is_left_out) write_call(stack, code_function_in(note, frame));
    if (turns) stack->turns[stack->turn_count++] = frame;
}

// False if the frame was left out.
static NOINLINE bool leave_within_import(Stack *stack) {
    if (stack->turns[stack->turn_count - 1] != PyEval_GetFrame()) return !(stack->turn_count & 1);
    stack->turn_count--;
    return true;
}

static void begin_stack(Stack *stack, uint64_t epoch) {
    *stack = (Stack){epoch, WARPSIGHT_RECORDER.thread(), epoch ? state->session->shortest_call : 0};
}

void calls_forget_stack(void) {
    Stack *stack = current_stack();
    if (stack->epoch && stack->epoch == epoch_of(state))
        WARPSIGHT_RECORDER.write(&(SpoolRecord){SPOOL_UNWIND, .time = clock_now(&stack->thread->clock)},
                                 sizeof(SpoolRecord), TEXT(""));
    stack->epoch = 0;
}

void calls_hide_stack(void) {
    begin_stack(current_stack(), epoch_of(state));
}

// A window, or a forked process, begins in the middle of calls. They give the context, so they start now.
static NOINLINE void write_stack(Stack *stack, uint64_t epoch) {
    ARRAY(PyObject *) frames = {0};
    PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
    while (frame && frame != Py_None && ARRAY_ADD(frames, frame))
        frame = PyObject_GetAttrString(frame, "f_back");
    Py_XDECREF(frame);
    PyErr_Clear();
    begin_stack(stack, epoch);
    for (size_t i = frames.count; i--;) {
        PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frames.items[i]);
        enter_frame(stack, code_note(code, (uint32_t)(epoch >> 32)), frames.items[i]);
        Py_DECREF(code);
        Py_DECREF(frames.items[i]);
    }
    ARRAY_FREE(frames);
}

bool calls_enter(PyObject *code) {
    uint64_t epoch = epoch_of(state);
    if (!epoch) return false;
    Stack *stack = current_stack();
    if (UNLIKELY(epoch != stack->epoch)) {
        write_stack(stack, epoch);
        return true;
    }
    CodeNote note = code_note(code, (uint32_t)(epoch >> 32));
    if (UNLIKELY(note.role != ROLE_PLAIN))
        enter_frame(stack, note, (PyObject *)PyEval_GetFrame());
    else if (LIKELY(!(stack->turn_count & 1)))
        write_call(stack, note.function);
    return true;
}

bool calls_leave(void) {
    uint64_t epoch = epoch_of(state);
    if (!epoch) return false;
    Stack *stack = current_stack();
    if (UNLIKELY(epoch != stack->epoch)) write_stack(stack, epoch);
    if (LIKELY(!stack->turn_count) || leave_within_import(stack)) write_return(stack, 0);
    return true;
}

// A signal's handler can raise as a function is entered. From 3.11 Python then tells of the end, but not of the call.
bool calls_leave_by_exception(PyObject *code) {
    uint64_t epoch = epoch_of(state);
    if (!epoch) return false;
    Stack *stack = current_stack();
    if (epoch != stack->epoch) write_stack(stack, epoch);
    uint32_t turn_count = stack->turn_count;
    if (turn_count && !leave_within_import(stack)) return true;
    CodeNote note = code_note(code, (uint32_t)(epoch >> 32));
    // A module cannot be asked for its name here: Python may have cleared the frame.
    write_return(stack, turn_count != stack->turn_count || note.role == ROLE_MODULE_CALL ? 0 : note.function);
    return true;
}

// It shows inside imports too.
void calls_note(uint32_t function, bool is_start) {
    const Stack *stack = current_stack();
    if (!stack->epoch || stack->epoch != epoch_of(state)) return;
    if (is_start)
        write_call(stack, function);
    else
        write_return(stack, function);
}
