// Arrow streams in capsules. A consumer calls them on any thread, with or without the GIL.
#include "native.h"

#include <errno.h>

#include "warpsight/arrow.h"

#define STREAM_CAPSULE "arrow_array_stream"

// Around the library's stream, to keep its owner alive and to pass on warnings and signals.
typedef struct Wrapper {
    struct ArrowArrayStream inner;
    PyObject *owner;
    PyObject *on_end; // takes a result with the warnings; may be NULL
    bool owes_warnings, has_ended;
    int failure;
    char message[sizeof(ws_error)];
} Wrapper;

static int raise_again(void *exception) {
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF(exception);
    return -1;
}

// A stream can report only a number and a message. What a signal handler raised must not be lost by that, so it is
// raised again as soon as Python runs.
static void fail_with_exception(Wrapper *wrapper, bool is_signal) {
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    PyObject *words = PyObject_Repr(exception);
    const char *message = words ? PyUnicode_AsUTF8AndSize(words, NULL) : NULL;
    snprintf(wrapper->message, sizeof wrapper->message, "%s", message ? message : "interrupted");
    wrapper->failure = is_signal ? ECANCELED : EINVAL;
    PyErr_Clear();
    if (!is_signal || Py_AddPendingCall(raise_again, exception)) Py_XDECREF(exception);
    Py_XDECREF(words);
    Py_XDECREF(traceback);
    Py_XDECREF(type);
}

// False with an exception set.
static bool pass_on_warnings(Wrapper *wrapper) {
    if (!wrapper->owes_warnings) return true;
    wrapper->owes_warnings = false;
    ws_error error;
    PyObject *result = return_result(ws_export_warnings(&wrapper->inner, &error), &error);
    PyObject *answer = result ? PyObject_CallFunctionObjArgs(wrapper->on_end, result, NULL) : NULL;
    Py_XDECREF(result);
    Py_XDECREF(answer);
    return answer != NULL;
}

// It may wait for an analysis of the same trace, which takes the GIL to check for signals.
static int next_without_gil(struct ArrowArrayStream *inner, struct ArrowArray *array) {
    PyGILState_STATE state = PyGILState_Ensure();
    int failure;
    WITHOUT_GIL(failure = inner->get_next(inner, array));
    PyGILState_Release(state);
    return failure;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    Wrapper *wrapper = stream->private_data;
    array->release = NULL;
    if (wrapper->failure || wrapper->has_ended) return wrapper->failure;
    int failure = check_signals(NULL, 0, 0) ? next_without_gil(&wrapper->inner, array) : ECANCELED;
    wrapper->failure = failure;
    wrapper->has_ended = !failure && !array->release;
    wrapper->owes_warnings = !failure && wrapper->on_end;
    if (failure != ECANCELED && !(wrapper->has_ended && wrapper->owes_warnings)) return failure;
    PyGILState_STATE state = PyGILState_Ensure();
    if (failure || !pass_on_warnings(wrapper))
        fail_with_exception(wrapper, failure || !PyErr_ExceptionMatches(PyExc_Exception));
    PyGILState_Release(state);
    return wrapper->failure;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    Wrapper *wrapper = stream->private_data;
    return wrapper->inner.get_schema(&wrapper->inner, schema);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    Wrapper *wrapper = stream->private_data;
    return *wrapper->message ? wrapper->message : wrapper->inner.get_last_error(&wrapper->inner);
}

// This may run while an exception is on its way, or when Python has ended.
static void release(struct ArrowArrayStream *stream) {
    Wrapper *wrapper = stream->private_data;
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        PyObject *type, *exception, *traceback;
        PyErr_Fetch(&type, &exception, &traceback);
        if (!pass_on_warnings(wrapper)) PyErr_WriteUnraisable(wrapper->on_end);
        wrapper->inner.release(&wrapper->inner);
        Py_XDECREF(wrapper->on_end);
        Py_DECREF(wrapper->owner);
        PyErr_Restore(type, exception, traceback);
        PyGILState_Release(state);
    } else {
        wrapper->inner.release(&wrapper->inner);
    }
    free(wrapper);
    stream->release = NULL;
}

static void free_stream(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (stream->release) stream->release(stream);
    free(stream);
}

PyObject *wrap_stream(struct ArrowArrayStream *inner, PyObject *owner, PyObject *on_end) {
    Wrapper *wrapper = malloc(sizeof *wrapper);
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    PyObject *capsule = wrapper && stream ? PyCapsule_New(stream, STREAM_CAPSULE, free_stream) : PyErr_NoMemory();
    if (capsule && wrapper && stream) {
        *wrapper = (Wrapper){*inner, Py_NewRef(owner), Py_XNewRef(on_end)};
        *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, wrapper};
        return capsule;
    }
    inner->release(inner);
    free(wrapper);
    free(stream);
    return NULL;
}

PyObject *table_export(PyObject *module, PyObject *arguments) {
    PyObject *owner;
    ws_result *result;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "On", &owner, &index) || !to_result(owner, &result)) return NULL;
    const ws_table *table = table_at(result, index);
    struct ArrowArrayStream stream;
    ws_error error = {WS_OK};
    return table && ws_table_export(table, &stream, &error) ? wrap_stream(&stream, owner, NULL) : raise_error(&error);
}

PyObject *trace_export(PyObject *module, PyObject *arguments) {
    PyObject *owner, *on_end;
    ws_trace *trace;
    const char *rows;
    if (!PyArg_ParseTuple(arguments, "OsO", &owner, &rows, &on_end) || !to_trace(owner, &trace)) return NULL;
    struct ArrowArrayStream stream;
    ws_error error;
    return ws_trace_export(trace, rows, &stream, &error) ? wrap_stream(&stream, owner, on_end) : raise_error(&error);
}
