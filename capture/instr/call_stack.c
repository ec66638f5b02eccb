#include "call_stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/cxx_name.h"
#include "fnv.h"
#include "json/emit.h"

enum { MOST_NATIVE_FRAMES = 64 };

// Part of CPython's stable interface, found in the process if that is Python.
typedef struct Python {
    int (*is_initialized)(void), (*holds_lock)(void), (*take_lock)(void);
    void (*release_lock)(int), (*release)(void *), (*retain)(void *);
    void (*save_error)(void **, void **, void **), (*restore_error)(void *, void *, void *), (*clear_error)(void);
    void *(*thread_state)(void), *(*frame)(void), *(*attribute)(void *, const char *);
    const char *(*utf8)(void *);
    int (*line)(void *);
    void *none;
} Python;

static bool find_python(Python *python) {
#define FIND(field, name) (*(void **)&python->field = dlsym(RTLD_DEFAULT, name))
    return FIND(is_initialized, "Py_IsInitialized") && FIND(holds_lock, "PyGILState_Check") &&
           FIND(take_lock, "PyGILState_Ensure") && FIND(release_lock, "PyGILState_Release") &&
           FIND(release, "Py_DecRef") && FIND(retain, "Py_IncRef") && FIND(save_error, "PyErr_Fetch") &&
           FIND(restore_error, "PyErr_Restore") && FIND(clear_error, "PyErr_Clear") &&
           FIND(thread_state, "PyGILState_GetThisThreadState") && FIND(frame, "PyEval_GetFrame") &&
           FIND(attribute, "PyObject_GetAttrString") && FIND(utf8, "PyUnicode_AsUTF8") &&
           FIND(line, "PyFrame_GetLineNumber") && FIND(none, "_Py_NoneStruct") && python->is_initialized();
#undef FIND
}

static void add_frame(CallStack *stack, Buffer *frame) {
    buffer_char(&stack->frames, stack->frames.length ? ',' : '[');
    emit_string(&stack->frames, buffer_view(frame));
    stack->hash = fnv_step(fnv_text(stack->hash, buffer_view(frame)), 0xff);
    buffer_free(frame);
}

static void add_attribute(const Python *python, Buffer *out, void *code, const char *name) {
    void *value = code ? python->attribute(code, name) : NULL;
    const char *text = value ? python->utf8(value) : NULL;
    if (!text) python->clear_error();
    buffer_string(out, text ? text : "??");
    python->release(value);
}

// The outermost comes first.
static void add_python_frames(const Python *python, CallStack *stack) {
    void *error[3];
    python->save_error(&error[0], &error[1], &error[2]);
    ARRAY(Buffer) texts = {0};
    void *frame = python->frame();
    python->retain(frame);
    while (frame && frame != python->none && ARRAY_EXTEND(texts, texts.count + 1)) {
        Buffer *text = &texts.items[texts.count - 1];
        void *code = python->attribute(frame, "f_code");
        add_attribute(python, text, code, "co_filename");
        buffer_format(text, ":%d in ", python->line(frame));
        add_attribute(python, text, code, "co_name");
        python->release(code);
        void *caller = python->attribute(frame, "f_back");
        python->release(frame);
        frame = caller;
    }
    python->release(frame);
    python->restore_error(error[0], error[1], error[2]);
    while (texts.items && texts.count)
        add_frame(stack, &texts.items[--texts.count]);
    ARRAY_FREE(texts);
}

static void take_python(CallStack *stack, bool may_wait) {
    Python python;
    if (!find_python(&python) || !python.thread_state()) return;
    if (python.holds_lock()) {
        stack->source = "pytorch";
        add_python_frames(&python, stack);
    } else if (may_wait) {
        stack->source = "cpython_gil";
        int state = python.take_lock();
        add_python_frames(&python, stack);
        python.release_lock(state);
    }
}

// The innermost comes first. The frames of this library are left out.
static void take_native(CallStack *stack) {
    static const char MARK = 0;
    void *addresses[MOST_NATIVE_FRAMES];
    int count = backtrace(addresses, MOST_NATIVE_FRAMES);
    Dl_info own = {0};
    dladdr(&MARK, &own);
    stack->source = "backtrace";
    for (int i = 0; i < count; i++) {
        Dl_info place = {0};
        dladdr(addresses[i], &place);
        if (place.dli_fbase == own.dli_fbase) continue;
        char *demangled = place.dli_sname ? cxx_demangle(text_of(place.dli_sname)) : NULL;
        const char *name = demangled ? demangled : place.dli_sname;
        uintptr_t offset = (uintptr_t)addresses[i] - (uintptr_t)(name ? place.dli_saddr : place.dli_fbase);
        Buffer frame = {0};
        buffer_format(&frame, "%s+0x%zx (%s)", name ? name : "??", offset, place.dli_fname ? place.dli_fname : "??");
        add_frame(stack, &frame);
        free(demangled);
    }
}

CallStack *call_stack_take(StackMode mode) {
    CallStack *stack = mode == STACK_NONE ? NULL : calloc(1, sizeof *stack);
    if (!stack) return NULL;
    stack->hash = FNV_START;
    if (mode != STACK_NATIVE) take_python(stack, mode == STACK_AUTO_GIL);
    if (mode != STACK_PYTHON && !stack->frames.length) take_native(stack);
    if (stack->frames.length) buffer_char(&stack->frames, ']');
    if (stack->frames.length && !stack->frames.failed) return stack;
    call_stack_free(stack);
    return NULL;
}

void call_stack_free(CallStack *stack) {
    if (stack) buffer_free(&stack->frames);
    free(stack);
}
