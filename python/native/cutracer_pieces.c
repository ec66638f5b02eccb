// What warpsight.cutracer is built from.
#include "native.h"

#include "warpsight/cutracer.h"

#define TEXT_CAPSULE "warpsight.text"

static void close_text(PyObject *capsule) {
    ws_cutracer_text_close(PyCapsule_GetPointer(capsule, TEXT_CAPSULE));
}

PyObject *cutracer_text_open(PyObject *module, PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
    ws_error error;
    ws_cutracer_text *text;
    WITHOUT_GIL(text = ws_cutracer_text_open(path, &error));
    PyObject *capsule = text ? PyCapsule_New(text, TEXT_CAPSULE, close_text) : raise_error(&error);
    if (!capsule) ws_cutracer_text_close(text);
    return capsule;
}

PyObject *cutracer_text_next(PyObject *module, PyObject *arguments) {
    PyObject *capsule;
    ws_cutracer_text *text =
        PyArg_ParseTuple(arguments, "O", &capsule) ? PyCapsule_GetPointer(capsule, TEXT_CAPSULE) : NULL;
    if (!text) return NULL;
    ws_error error;
    const char *piece;
    size_t length;
    WITHOUT_GIL(piece = ws_cutracer_text_next(text, &length, &error));
    return error.status == WS_OK ? PyBytes_FromStringAndSize(piece, (Py_ssize_t)length) : raise_error(&error);
}

PyObject *cutracer_schema(PyObject *module, PyObject *arguments) {
    const char *name;
    ws_error error;
    return PyArg_ParseTuple(arguments, "s", &name) ? return_text(ws_cutracer_schema(name, &error), &error) : NULL;
}

PyObject *cutracer_check_record(PyObject *module, PyObject *arguments) {
    const char *schema, *record;
    ws_error error;
    if (!PyArg_ParseTuple(arguments, "ss", &schema, &record)) return NULL;
    return return_text(ws_cutracer_check_record(schema, record, &error), &error);
}
