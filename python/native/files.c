// The library's outputs. One is closed when its capsule goes.
#include "native.h"

#include "warpsight/output.h"

#define FILE_CAPSULE "warpsight.file"

static void close_file(PyObject *capsule) {
    ws_file_close(PyCapsule_GetPointer(capsule, FILE_CAPSULE));
}

static int to_file(PyObject *capsule, ws_file **file) {
    return (*file = PyCapsule_GetPointer(capsule, FILE_CAPSULE)) != NULL;
}

PyObject *file_create(PyObject *module, PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
    ws_error error;
    ws_file *file;
    WITHOUT_GIL(file = ws_file_create(path, &error));
    PyObject *capsule = file ? PyCapsule_New(file, FILE_CAPSULE, close_file) : raise_error(&error);
    if (!capsule) ws_file_close(file);
    return capsule;
}

PyObject *file_write(PyObject *module, PyObject *arguments) {
    ws_file *file;
    const char *bytes;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(arguments, "O&y#", to_file, &file, &bytes, &length)) return NULL;
    bool ok;
    WITHOUT_GIL(ok = ws_file_write(file, bytes, (size_t)length));
    return PyBool_FromLong(ok);
}

PyObject *file_commit(PyObject *module, PyObject *arguments) {
    ws_file *file;
    if (!PyArg_ParseTuple(arguments, "O&", to_file, &file)) return NULL;
    ws_error error;
    bool ok;
    WITHOUT_GIL(ok = ws_file_commit(file, &error));
    return ok ? Py_NewRef(Py_None) : raise_error(&error);
}
