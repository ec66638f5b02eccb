// Hooks Python 3.10 and 3.11 by wrapping the evaluation of frames (PEP 523). A profile hook puts the interpreter into
// its tracing mode, which costs more than all the recording. But this sees only frames that start after it, and takes
// C stack for each. So it serves whole runs, and hands over to the profile hook where calls go deep.
#include <dlfcn.h>
#include <pthread.h>

#include "calls.h"
#include "frames.h"

enum { STACK_SHARE = 8, MOST_STACK_BYTES = 1 << 20 };
// Before 3.11.7 code that has been specialised may call `__getitem__` behind the hook's back.
enum { FIRST_SOUND_3_11 = 0x030b0700 };

typedef PyObject *Evaluate(PyThreadState *thread, void *frame, int is_throwing);

static Evaluate *evaluate_plainly, on_frame;
static Evaluate *(*get_evaluator)(PyInterpreterState *interpreter);
static void (*set_evaluator)(PyInterpreterState *interpreter, Evaluate *function);
static PyInterpreterState *interpreter;
static bool is_wrapping, has_handed_over, must_stay_generic;

static NOINLINE void find_stack(CallStack *stack) {
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes)) return;
    if (!pthread_attr_getstack(&attributes, &lowest, &size)) {
        stack->c_stack_room = MIN(size / STACK_SHARE, MOST_STACK_BYTES);
        stack->c_stack_top = (uintptr_t)lowest + size;
    }
    pthread_attr_destroy(&attributes);
}

ALWAYS_INLINE bool is_shallow(const CallStack *stack) {
    return stack->c_stack_top - (uintptr_t)__builtin_frame_address(0) < stack->c_stack_room;
}

// A tool that came after us may have kept our function, and call it.
void evaluation_stop(void) {
    if (is_wrapping && get_evaluator(interpreter) == on_frame) set_evaluator(interpreter, evaluate_plainly);
    is_wrapping = false;
}

// Python's calls and ours must not see an exception that is on its way.
typedef struct Raised {
    PyObject *type, *value, *traceback;
} Raised;

static Raised set_aside(void) {
    Raised raised;
    PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
    return raised;
}

static void put_back(Raised raised) {
    PyErr_Restore(raised.type, raised.value, raised.traceback);
}

static NOINLINE bool may_go_on(CallStack *stack) {
    if (!stack->c_stack_top) find_stack(stack);
    if (is_shallow(stack)) return true;
    Raised raised = set_aside();
    evaluation_stop();
    has_handed_over = true;
    warpsight_recorder_status(SOURCE_PYTHON, profile_hook_set(true));
    put_back(raised);
    return false;
}

static NOINLINE void enter_throwing(void *frame) {
    Raised raised = set_aside();
    calls_enter_frame(calls_stack(), frame);
    put_back(raised);
}

// PyTorch's compiler puts our function back when it is done. Others put Python's back.
static NOINLINE void leave_with_care(void *frame) {
    Raised raised = set_aside();
    if (is_wrapping && get_evaluator(interpreter) == evaluate_plainly) {
        set_evaluator(interpreter, on_frame);
        warpsight_recorder_status(SOURCE_PYTHON, "calls are missing while another tool evaluated Python's frames");
    }
    if (is_wrapping || (has_handed_over && !profile_hook_has_thread())) calls_leave_frame(calls_stack(), frame);
    put_back(raised);
}

static PyObject *on_frame(PyThreadState *thread, void *frame, int is_throwing) {
    CallStack *stack = calls_stack();
    if (UNLIKELY(!is_wrapping || (!is_shallow(stack) && !may_go_on(stack))))
        return evaluate_plainly(thread, frame, is_throwing);
    if (UNLIKELY(must_stay_generic)) code_keep_generic(frame_code(frame));
    if (UNLIKELY(frame_only_makes_generator(frame))) return evaluate_plainly(thread, frame, is_throwing);
    if (UNLIKELY(is_throwing))
        enter_throwing(frame);
    else
        calls_enter_frame(stack, frame);
    PyObject *result = evaluate_plainly(thread, frame, is_throwing);
    if (LIKELY(result && is_wrapping && get_evaluator(interpreter) == on_frame))
        calls_leave_frame(stack, frame);
    else
        leave_with_care(frame);
    return result;
}

bool evaluation_start(void) {
    evaluate_plainly = dlsym(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
    get_evaluator = dlsym(RTLD_DEFAULT, "_PyInterpreterState_GetEvalFrameFunc");
    set_evaluator = dlsym(RTLD_DEFAULT, "_PyInterpreterState_SetEvalFrameFunc");
    interpreter = PyInterpreterState_Get();
    must_stay_generic = is_python_3_11() && python_version < FIRST_SOUND_3_11;
    is_wrapping = evaluate_plainly && get_evaluator && set_evaluator && get_evaluator(interpreter) == evaluate_plainly;
    if (is_wrapping) set_evaluator(interpreter, on_frame);
    return is_wrapping;
}

bool evaluation_is_displaced(void) {
    return is_wrapping && get_evaluator(interpreter) != on_frame;
}
