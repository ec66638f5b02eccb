// Hooks through sys.monitoring, which covers every thread and has room for several tools.
#include "calls.h"

// The ids that Python has not set aside for debuggers, coverage, cProfile and optimisers.
enum { FIRST_FREE_TOOL = 3, LAST_FREE_TOOL = 4, NO_TOOL = -1 };

static int tool = NO_TOOL;

static PyObject *on_enter(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)self;
    if (count) calls_enter(arguments[0]);
    return Py_NewRef(Py_None);
}

static PyObject *on_leave(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)self, (void)arguments, (void)count;
    calls_leave();
    return Py_NewRef(Py_None);
}

static PyObject *on_unwind(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)self;
    if (count) calls_leave_by_exception(arguments[0]);
    return Py_NewRef(Py_None);
}

static PyMethodDef enter = {"warpsight_enter", (PyCFunction)(void (*)(void))on_enter, METH_FASTCALL};
static PyMethodDef leave = {"warpsight_leave", (PyCFunction)(void (*)(void))on_leave, METH_FASTCALL};
static PyMethodDef unwind = {"warpsight_unwind", (PyCFunction)(void (*)(void))on_unwind, METH_FASTCALL};

static const struct {
    const char *name;
    PyMethodDef *callback;
} EVENTS[] = {{"PY_START", &enter},  {"PY_RESUME", &enter}, {"PY_THROW", &enter},
              {"PY_RETURN", &leave}, {"PY_YIELD", &leave},  {"PY_UNWIND", &unwind}};

static bool worked(PyObject *result) {
    Py_XDECREF(result);
    PyErr_Clear();
    return result != NULL;
}

// The mask of the events, or 0.
static long register_callbacks(PyObject *monitoring) {
    PyObject *events = PyObject_GetAttrString(monitoring, "events");
    long mask = 0;
    bool ok = events != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(EVENTS); i++) {
        PyObject *event = PyObject_GetAttrString(events, EVENTS[i].name);
        PyObject *callback = event ? PyCFunction_New(EVENTS[i].callback, NULL) : NULL;
        ok = callback && worked(PyObject_CallMethod(monitoring, "register_callback", "iOO", tool, event, callback));
        if (ok) mask |= PyLong_AsLong(event);
        Py_XDECREF(event);
        Py_XDECREF(callback);
    }
    Py_XDECREF(events);
    PyErr_Clear();
    return ok ? mask : 0;
}

const char *monitoring_set(bool is_on) {
    PyObject *monitoring = PySys_GetObject("monitoring");
    if (!monitoring) return "sys.monitoring is missing";
    if (!is_on && tool != NO_TOOL) {
        worked(PyObject_CallMethod(monitoring, "set_events", "ii", tool, 0));
        worked(PyObject_CallMethod(monitoring, "free_tool_id", "i", tool));
        tool = NO_TOOL;
    }
    if (!is_on) return "";
    for (int id = LAST_FREE_TOOL; tool == NO_TOOL && id >= FIRST_FREE_TOOL; id--)
        if (worked(PyObject_CallMethod(monitoring, "use_tool_id", "is", id, "warpsight"))) tool = id;
    if (tool == NO_TOOL) return "other tools have taken all of sys.monitoring's free ids";
    long mask = register_callbacks(monitoring);
    return mask && worked(PyObject_CallMethod(monitoring, "set_events", "il", tool, mask))
               ? ""
               : "sys.monitoring refused the hook";
}
