#include "calls.h"

#include <dlfcn.h>

#include "base/array.h"

// A code object's spare slot holds its generation and id, and goes away with it.
static int (*get_extra)(PyObject *code, Py_ssize_t index, void **extra);
static int (*set_extra)(PyObject *code, Py_ssize_t index, void *extra);
static Py_ssize_t extra_index;
static _Thread_local uint64_t thread_epoch; // in which the thread's stack was written

static void *look_up(const char *name, const char *older_name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    return function ? function : dlsym(RTLD_DEFAULT, older_name);
}

bool calls_prepare(void) {
    Py_ssize_t (*request)(void (*)(void *)) =
        look_up("PyUnstable_Eval_RequestCodeExtraIndex", "_PyEval_RequestCodeExtraIndex");
    get_extra = look_up("PyUnstable_Code_GetExtra", "_PyCode_GetExtra");
    set_extra = look_up("PyUnstable_Code_SetExtra", "_PyCode_SetExtra");
    extra_index = request && get_extra && set_extra ? request(NULL) : -1;
    if (extra_index < 0) PyErr_SetString(PyExc_ImportError, "this Python has no room for data on its code objects");
    return extra_index >= 0;
}

// `*owner` keeps the text alive. A file's name need not be valid Unicode.
static Text text_attribute(PyObject *code, const char *name, PyObject **owner) {
    PyObject *value = PyObject_GetAttrString(code, name);
    *owner = value ? PyUnicode_AsEncodedString(value, "utf-8", "backslashreplace") : NULL;
    Py_XDECREF(value);
    PyErr_Clear();
    return *owner ? (Text){PyBytes_AsString(*owner), (size_t)PyBytes_Size(*owner)} : TEXT("(unnamed)");
}

static NOINLINE uint32_t define(PyObject *code, uint64_t generation) {
    PyObject *name, *file, *line = PyObject_GetAttrString(code, "co_firstlineno");
    long number = line ? PyLong_AsLong(line) : 0;
    PyErr_Clear();
    uint32_t id = WARPSIGHT_RECORDER.function(text_attribute(code, "co_name", &name),
                                              text_attribute(code, "co_filename", &file), (uint32_t)MAX(number, 0));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed
    if (set_extra(code, extra_index, (void *)(uintptr_t)(generation << 32 | id))) PyErr_Clear();
    Py_XDECREF(name);
    Py_XDECREF(file);
    Py_XDECREF(line);
    return id;
}

ALWAYS_INLINE uint32_t id_of(PyObject *code, uint64_t epoch) {
    void *extra = NULL;
    get_extra(code, extra_index, &extra);
    uint64_t known = (uintptr_t)extra;
    return LIKELY(known >> 32 == epoch >> 32) ? (uint32_t)known : define(code, epoch >> 32);
}

void calls_forget_stack(void) {
    if (thread_epoch && thread_epoch == WARPSIGHT_RECORDER.epoch())
        WARPSIGHT_RECORDER.write(&(SpoolRecord){SPOOL_UNWIND, .time = spool_now()}, sizeof(SpoolRecord), TEXT(""));
    thread_epoch = 0;
}

void calls_hide_stack(void) {
    thread_epoch = WARPSIGHT_RECORDER.epoch();
}

// A window, or a forked process, begins in the middle of calls. They give the context, so they start now.
static NOINLINE void write_stack(uint64_t epoch) {
    ARRAY(PyObject *) codes = {0};
    PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
    while (frame && ARRAY_RESERVE(codes, codes.count + 1)) {
        codes.items[codes.count++] = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame);
        PyObject *caller = PyObject_GetAttrString(frame, "f_back");
        Py_DECREF(frame);
        frame = caller == Py_None ? NULL : caller;
        if (!frame) Py_XDECREF(caller);
    }
    Py_XDECREF(frame);
    PyErr_Clear();
    for (size_t i = codes.count; i--;) {
        WARPSIGHT_RECORDER.call(id_of(codes.items[i], epoch));
        Py_DECREF(codes.items[i]);
    }
    ARRAY_FREE(codes);
    thread_epoch = epoch;
}

bool calls_enter(PyObject *code) {
    uint64_t epoch = WARPSIGHT_RECORDER.epoch();
    if (!epoch) return false;
    if (LIKELY(epoch == thread_epoch))
        WARPSIGHT_RECORDER.call(id_of(code, epoch));
    else
        write_stack(epoch);
    return true;
}

bool calls_leave(void) {
    uint64_t epoch = WARPSIGHT_RECORDER.epoch();
    if (!epoch) return false;
    if (UNLIKELY(epoch != thread_epoch)) write_stack(epoch);
    WARPSIGHT_RECORDER.leave(0);
    return true;
}

// A signal's handler can raise as a function is entered. From 3.11 Python then tells of the end, but not of the call.
bool calls_leave_by_exception(PyObject *code) {
    uint64_t epoch = WARPSIGHT_RECORDER.epoch();
    if (!epoch) return false;
    if (epoch != thread_epoch) write_stack(epoch);
    WARPSIGHT_RECORDER.leave(id_of(code, epoch));
    return true;
}
