// Garbage collections, as calls on the thread that they interrupt.
#include "calls.h"

enum { GENERATIONS = 3 };

static uint32_t function_of(long generation, uint32_t file) {
    static const char *const PLACES[GENERATIONS] = {"<generation 0>", "<generation 1>", "<generation 2>"};
    static uint32_t functions[GENERATIONS], files[GENERATIONS];
    if (files[generation] != file)
        functions[generation] = WARPSIGHT_RECORDER.function(TEXT("Python GC"), text_of(PLACES[generation]), 0);
    files[generation] = file;
    return functions[generation];
}

static PyObject *on_collection(PyObject *self, PyObject *arguments) {
    (void)self;
    const char *phase;
    PyObject *facts;
    if (!PyArg_ParseTuple(arguments, "sO", &phase, &facts)) return NULL;
    PyObject *number = PyDict_GetItemString(facts, "generation");
    long generation = number ? PyLong_AsLong(number) : -1;
    uint64_t epoch = WARPSIGHT_RECORDER.epoch();
    PyErr_Clear();
    if (epoch && generation >= 0 && generation < GENERATIONS)
        calls_note(function_of(generation, (uint32_t)(epoch >> 32)), !strcmp(phase, "start"));
    return Py_NewRef(Py_None);
}

void garbage_watch(bool is_on) {
    static PyMethodDef definition = {"warpsight_collection", on_collection, METH_VARARGS};
    static PyObject *callback, *callbacks;
    if (!callbacks && is_on) {
        PyObject *module = PyImport_ImportModule("gc");
        callback = module ? PyCFunction_New(&definition, NULL) : NULL;
        callbacks = callback ? PyObject_GetAttrString(module, "callbacks") : NULL;
        Py_XDECREF(module);
    }
    Py_ssize_t index = callbacks ? PySequence_Index(callbacks, callback) : -1;
    PyErr_Clear();
    if (callbacks && is_on && index < 0) PyList_Append(callbacks, callback);
    if (!is_on && index >= 0) PySequence_DelItem(callbacks, index);
    PyErr_Clear();
}
