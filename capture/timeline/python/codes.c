#include "codes.h"

#include <dlfcn.h>

#include "base/map.h"

enum { LONGEST_NAME = 256, MOST_INSTANCES = 1 << 16 };

long python_version;
int (*code_get_extra)(PyObject *code, Py_ssize_t index, void **extra);
Py_ssize_t code_extra_index;
static int (*set_extra)(PyObject *code, Py_ssize_t index, void *extra);
static PyObject *(*get_variable)(PyObject *frame, const char *name); // from Python 3.12

// Objects are told by their addresses, since holding them would keep them alive.
static struct {
    uint32_t generation;
    Map functions, instance_counts; // by instance, and by the hash of a class's name
} modules;

static void *look_up(const char *name, const char *older_name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    return function ? function : dlsym(RTLD_DEFAULT, older_name);
}

bool codes_prepare(void) {
    PyObject *version = PySys_GetObject("hexversion");
    python_version = version ? PyLong_AsLong(version) : 0;
    Py_ssize_t (*request)(void (*)(void *)) =
        look_up("PyUnstable_Eval_RequestCodeExtraIndex", "_PyEval_RequestCodeExtraIndex");
    code_get_extra = look_up("PyUnstable_Code_GetExtra", "_PyCode_GetExtra");
    set_extra = look_up("PyUnstable_Code_SetExtra", "_PyCode_SetExtra");
    get_variable = dlsym(RTLD_DEFAULT, "PyFrame_GetVarString");
    code_extra_index = request && code_get_extra && set_extra ? request(NULL) : -1;
    if (code_extra_index < 0)
        PyErr_SetString(PyExc_ImportError, "this Python has no room for data on its code objects");
    return code_extra_index >= 0;
}

// These take NULL, and give it for any failure.
static PyObject *attribute(PyObject *object, const char *name) {
    PyObject *value = object ? PyObject_GetAttrString(object, name) : NULL;
    PyErr_Clear();
    return value;
}

// It takes over the reference. A file's name need not be valid Unicode.
static PyObject *encoded(PyObject *string) {
    PyObject *bytes = string ? PyUnicode_AsEncodedString(string, "utf-8", "backslashreplace") : NULL;
    Py_XDECREF(string);
    PyErr_Clear();
    return bytes;
}

static PyObject *variable(PyObject *frame, const char *name) {
    PyObject *all = get_variable ? NULL : attribute(frame, "f_locals");
    PyObject *value = all                     ? PyMapping_GetItemString(all, name)
                      : frame && get_variable ? get_variable(frame, name)
                                              : NULL;
    Py_XDECREF(all);
    PyErr_Clear();
    return value;
}

static Text text_in(PyObject *bytes) {
    return bytes ? (Text){PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)} : TEXT("(unnamed)");
}

static uint32_t define_at(Text name, PyObject *code) {
    PyObject *file = encoded(attribute(code, "co_filename")), *line = attribute(code, "co_firstlineno");
    long number = line ? PyLong_AsLong(line) : 0;
    PyErr_Clear();
    uint32_t function = WARPSIGHT_RECORDER.function(name, text_in(file), (uint32_t)MAX(number, 0));
    Py_XDECREF(file);
    Py_XDECREF(line);
    return function;
}

static bool is_library(Text file) {
    return text_starts(file, "<") || text_find(file, "/lib/python3") || text_find(file, "/lib64/python3") ||
           text_find(file, "/site-packages/");
}

static CodeRole role_of(Text name, PyObject *code) {
    const SpoolSession *session = WARPSIGHT_RECORDER.session();
    PyObject *owner = encoded(attribute(code, "co_filename"));
    Text file = text_in(owner);
    CodeRole role = ROLE_PLAIN;
    if (text_is(name, "_find_and_load") && text_find(file, "importlib") && !(session->details & BIT(DETAIL_IMPORTS)))
        role = ROLE_IMPORT;
    else if (text_is(name, "<module>") && !is_library(file))
        role = ROLE_OWN_BODY;
    else if (text_is(name, "_call_impl") && text_ends(file, "torch/nn/modules/module.py") &&
             session->sources & BIT(SOURCE_TORCH))
        role = ROLE_MODULE_CALL;
    Py_XDECREF(owner);
    return role;
}

CodeNote code_define(PyObject *code, uint32_t generation) {
    PyObject *name = encoded(attribute(code, "co_name"));
    CodeNote note = {define_at(text_in(name), code), generation & (NONE >> 2), role_of(text_in(name), code) & 3};
    void *extra;
    memcpy(&extra, &note, sizeof extra);
    if (set_extra(code, code_extra_index, extra)) PyErr_Clear();
    Py_XDECREF(name);
    return note;
}

static uint32_t define_import(PyObject *module) {
    char name[LONGEST_NAME];
    PyObject *title = encoded(Py_NewRef(module));
    snprintf(name, sizeof name, "import %.*s", TEXT_ARGS(text_in(title)));
    Py_XDECREF(title);
    return WARPSIGHT_RECORDER.function(text_of(name), TEXT("<import>"), 0);
}

// It is named as by PyTorch's profiler, and placed at its class's `forward`.
static uint32_t define_module(PyObject *type) {
    char name[LONGEST_NAME];
    PyObject *title = encoded(attribute(type, "__name__")), *forward = attribute(type, "forward");
    PyObject *code = attribute(forward, "__code__");
    uint64_t key = title ? (uint64_t)PyObject_Hash(title) : 0;
    uint32_t number = map_get(&modules.instance_counts, key) + 1;
    if (!map_put(&modules.instance_counts, key, number)) number = 0;
    snprintf(name, sizeof name, "nn.Module: %.*s_%u", TEXT_ARGS(text_in(title)), number);
    uint32_t function = define_at(text_of(name), code);
    Py_XDECREF(title);
    Py_XDECREF(forward);
    Py_XDECREF(code);
    return function;
}

static uint32_t module_function(CodeNote note, PyObject *module) {
    if (modules.generation != note.generation || modules.functions.count >= MOST_INSTANCES)
        map_free(&modules.functions);
    if (modules.generation != note.generation) map_free(&modules.instance_counts);
    modules.generation = note.generation;
    PyObject *type = (PyObject *)Py_TYPE(module);
    uint64_t key = (uintptr_t)module ^ map_mix((uintptr_t)type) << 32;
    uint32_t function = map_get(&modules.functions, key);
    if (function != NONE) return function;
    function = define_module(type);
    return map_put(&modules.functions, key, function) ? function : note.function;
}

uint32_t code_function_for(CodeNote note, PyObject *frame, PyObject *argument) {
    if (note.role != ROLE_IMPORT && note.role != ROLE_MODULE_CALL) return note.function;
    PyObject *subject = argument ? Py_NewRef(argument) : variable(frame, note.role == ROLE_IMPORT ? "name" : "self");
    if (!subject) return note.function;
    uint32_t function = note.role == ROLE_IMPORT ? define_import(subject) : module_function(note, subject);
    Py_DECREF(subject);
    return function;
}
