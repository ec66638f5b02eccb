// Hooks Python 3.10 and 3.11, where each thread has one profile function.
#include <dlfcn.h>

#include "calls.h"
#include "frames.h"

enum { TRACE_CALL = 0, TRACE_RETURN = 3, TRACE_C_RETURN = 6 };
// In a PyThreadState: `c_profilefunc`, and 3.11's `_initialized`.
enum { FUNCTION_OFFSET_3_10 = 56, FUNCTION_OFFSET_3_11 = 64, INITIALIZED_OFFSET_3_11 = 24 };

typedef int ProfileFunction(PyObject *object, PyFrameObject *frame, int what, PyObject *argument);

static int (*set_profile)(PyThreadState *thread, ProfileFunction *function, PyObject *object);
static PyThreadState *(*first_thread)(PyInterpreterState *interpreter);
static PyThreadState *(*next_thread)(PyThreadState *thread);
static PyInterpreterState *interpreter;
static bool is_hooking;

static ProfileFunction on_event;
static bool hook(PyThreadState *thread);

static ProfileFunction *profiler_of(const PyThreadState *thread) {
    return pointer_in(thread, is_python_3_11() ? FUNCTION_OFFSET_3_11 : FUNCTION_OFFSET_3_10);
}

// 3.11 lists a thread before it has filled it in.
static bool lacks_profiler(const PyThreadState *thread) {
    const char *bytes = (const char *)thread;
    if (is_python_3_11() && !__atomic_load_n((const int *)(bytes + INITIALIZED_OFFSET_3_11), __ATOMIC_ACQUIRE))
        return false;
    return !profiler_of(thread);
}

bool profile_hook_has_thread(void) {
    return profiler_of(PyThreadState_Get()) == on_event;
}

// Python lets go of our object when another profiler takes the thread. No return will be seen for the open calls.
static void on_displaced(PyObject *capsule) {
    if (!is_hooking || !WARPSIGHT_RECORDER.epoch() || PyCapsule_GetPointer(capsule, NULL) != PyThreadState_Get() ||
        PyCapsule_GetContext(capsule) || !PyEval_GetFrame())
        return;
    calls_forget_stack();
    warpsight_recorder_status(SOURCE_PYTHON,
                              "another profiler took over a thread; before Python 3.12 there is room for one");
}

// Our object is what sys.getprofile() gives. A program that puts it back has Python call it.
static PyObject *on_restored(PyObject *capsule, PyObject *arguments) {
    (void)arguments;
    Py_INCREF(capsule);
    PyCapsule_SetContext(capsule, capsule); // it is retired, not displaced
    calls_forget_stack();
    hook(PyThreadState_Get());
    Py_DECREF(capsule);
    return Py_NewRef(Py_None);
}

static bool hook(PyThreadState *thread) {
    static PyMethodDef restored = {"warpsight_profile", on_restored, METH_VARARGS};
    PyObject *capsule = PyCapsule_New(thread, NULL, on_displaced);
    PyObject *object = capsule ? PyCFunction_New(&restored, capsule) : NULL;
    bool ok = object && !set_profile(thread, on_event, object);
    PyErr_Clear();
    Py_XDECREF(capsule);
    Py_XDECREF(object);
    return ok;
}

// Hooking can run Python code, during which threads may end. So the list is walked anew each time.
static bool hook_all_threads(void) {
    for (PyThreadState *thread = first_thread(interpreter); thread;) {
        if (!lacks_profiler(thread))
            thread = next_thread(thread);
        else if (hook(thread))
            thread = first_thread(interpreter);
        else
            return is_hooking = false;
    }
    return true;
}

// A new thread is first in the list, from before the call that starts it returns. So it is hooked before it runs.
static int on_event(PyObject *object, PyFrameObject *frame, int what, PyObject *argument) {
    (void)object;
    bool is_on = is_hooking;
    if (is_on && (what == TRACE_CALL || (what == TRACE_RETURN && !argument))) {
        PyObject *code = frame_code(frame_of_object((PyObject *)frame));
        is_on = what == TRACE_CALL ? calls_enter(code) : calls_leave_by_exception(code);
    } else if (is_on && what == TRACE_RETURN) {
        is_on = calls_leave();
    } else if (is_on && what == TRACE_C_RETURN && UNLIKELY(lacks_profiler(first_thread(interpreter)))) {
        hook_all_threads();
    }
    if (UNLIKELY(!is_on) && set_profile(PyThreadState_Get(), NULL, NULL)) PyErr_Clear();
    return 0;
}

// Each thread unhooks itself, at its next event.
const char *profile_hook_set(bool is_on) {
    set_profile = dlsym(RTLD_DEFAULT, "_PyEval_SetProfile");
    first_thread = dlsym(RTLD_DEFAULT, "PyInterpreterState_ThreadHead");
    next_thread = dlsym(RTLD_DEFAULT, "PyThreadState_Next");
    interpreter = PyInterpreterState_Get();
    is_hooking = is_on && set_profile && first_thread && next_thread;
    return !is_on || (is_hooking && hook_all_threads()) ? "" : "Python refused the profile hook";
}
