// The module _warpsight_recorder, beneath warpsight_recorder.py.
#include "calls.h"

#include <errno.h>
#include <pthread.h>

enum { FIRST_WITH_MONITORING = 0x030c0000, LONGEST_WAIT_MS = 60000 };

// Keeps the thread that follows the windows out of a Python that is shutting down.
static pthread_mutex_t follower_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool has_ended;

static void set_hooks(bool is_on) {
    const char *reason = "";
    if (python_version >= FIRST_WITH_MONITORING)
        reason = monitoring_set(is_on);
    else if (!is_on || WARPSIGHT_RECORDER.session()->has_windows || !evaluation_start())
        reason = profile_hook_set(is_on);
    if (!is_on) evaluation_stop();
    if (is_on) warpsight_recorder_status(SOURCE_PYTHON, reason);
    garbage_watch(is_on);
}

// Between windows there are no hooks, so the program runs at full speed.
static void *follow_windows(void *context) {
    SpoolSession *session = context;
    for (uint32_t done = NONE;;) {
        uint32_t switches = session->switches;
        pthread_mutex_lock(&follower_mutex);
        bool is_over = has_ended;
        if (!is_over && switches != done) {
            PyGILState_STATE state = PyGILState_Ensure();
            set_hooks(switches & 1);
            PyGILState_Release(state);
        }
        pthread_mutex_unlock(&follower_mutex);
        if (is_over) return NULL;
        WARPSIGHT_RECORDER.wait(session, done = switches, LONGEST_WAIT_MS);
    }
}

static PyObject *joined_sources(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    const SpoolSession *session = WARPSIGHT_RECORDER.session();
    return PyLong_FromUnsignedLong(session ? session->sources : 0);
}

// Also in a forked child, where the parent's thread may have left the mutex locked.
static PyObject *follow(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    SpoolSession *session = WARPSIGHT_RECORDER.session();
    pthread_mutex_init(&follower_mutex, NULL);
    if (session && session->has_windows && !has_ended && !WARPSIGHT_RECORDER.start_thread(follow_windows, session))
        warpsight_recorder_status(SOURCE_PYTHON, "no thread could be started to follow the window");
    return Py_NewRef(Py_None);
}

static PyObject *hook(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    calls_hide_stack();
    if (WARPSIGHT_RECORDER.epoch())
        set_hooks(true);
    else
        warpsight_recorder_status(SOURCE_PYTHON, "");
    return Py_NewRef(Py_None);
}

static PyObject *end(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyThreadState *state = PyEval_SaveThread();
    pthread_mutex_lock(&follower_mutex);
    has_ended = true;
    pthread_mutex_unlock(&follower_mutex);
    PyEval_RestoreThread(state);
    if (evaluation_is_displaced())
        warpsight_recorder_status(SOURCE_PYTHON, "another tool took over the evaluation of Python's frames");
    set_hooks(false);
    return Py_NewRef(Py_None);
}

static PyObject *attach_torch(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyBool_FromLong(WARPSIGHT_RECORDER.attach_torch());
}

static PyObject *start(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *folder;
    unsigned sources, details;
    long long shortest_call;
    if (!PyArg_ParseTuple(arguments, "yILI", &folder, &sources, &shortest_call, &details)) return NULL;
    if (WARPSIGHT_RECORDER.start(folder,
                                 (SessionOptions){sources, shortest_call, .has_windows = true, .details = details}))
        return Py_NewRef(Py_None);
    if (errno != EALREADY) return PyErr_SetFromErrnoWithFilename(PyExc_OSError, folder);
    PyErr_SetString(PyExc_RuntimeError, "this process is already being recorded");
    return NULL;
}

static PyObject *stop(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    WARPSIGHT_RECORDER.stop();
    if (!WARPSIGHT_RECORDER.epoch()) set_hooks(false);
    return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"joined_sources", joined_sources, METH_NOARGS, "The sources that `warpsight record` wants, as bits."},
    {"hook", hook, METH_NOARGS, "Records calls from now on, but not those that are running."},
    {"follow", follow, METH_NOARGS, "Hooks and unhooks as windows open and close."},
    {"end", end, METH_NOARGS, "Unhooks for good."},
    {"attach_torch", attach_torch, METH_NOARGS, "Observes PyTorch. False if it is not loaded yet."},
    {"start", start, METH_VARARGS, "Begins a recording of this process."},
    {"stop", stop, METH_NOARGS, "Ends it."},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_warpsight_recorder", NULL, 0, methods};

EXPORTED PyObject *PyInit__warpsight_recorder(void);

PyObject *PyInit__warpsight_recorder(void) {
    // Its objects have another layout, so not even a reference may be counted.
    if (strstr(Py_GetVersion(), "free-threading")) {
        PyErr_SetString(PyExc_ImportError, "a free-threaded Python cannot be recorded; use a build with the GIL");
        return NULL;
    }
    if (PyInterpreterState_GetID(PyInterpreterState_Get())) {
        PyErr_SetString(PyExc_ImportError, "only the main interpreter is recorded");
        return NULL;
    }
    return calls_prepare() ? PyModule_Create(&definition) : NULL;
}
