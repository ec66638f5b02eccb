// What a Python call is recorded as. Callers hold Python's lock.
// Only the stable interface is used, and the few functions beyond it are looked up, so one build serves each release.
#pragma once

#define Py_LIMITED_API 0x030a0000
#include <Python.h>

#include "interface.h"

typedef enum CodeRole {
    ROLE_PLAIN,
    ROLE_IMPORT,      // importlib's way in
    ROLE_OWN_BODY,    // the top level of a file that is no library's
    ROLE_MODULE_CALL, // the call of a torch.nn.Module
} CodeRole;

// A code object's spare slot holds this, and goes away with it.
typedef struct CodeNote {
    uint32_t function;
    uint32_t generation : 30, role : 2;
} CodeNote;

extern long python_version; // as sys.hexversion
extern int (*code_get_extra)(PyObject *code, Py_ssize_t index, void **extra);
extern Py_ssize_t code_extra_index;

// False, with an exception set.
bool codes_prepare(void);
CodeNote code_define(PyObject *code, uint32_t generation);
// The function that a call is recorded as. For an import or a module it is named after the first argument, which is
// taken from the frame object if it is NULL.
uint32_t code_function_for(CodeNote note, PyObject *frame, PyObject *argument);

ALWAYS_INLINE CodeNote code_note(PyObject *code, uint32_t generation) {
    void *extra = NULL;
    CodeNote note;
    code_get_extra(code, code_extra_index, &extra);
    memcpy(&note, &extra, sizeof note);
    return LIKELY(note.generation == generation) ? note : code_define(code, generation);
}
