// Frames as the interpreter holds them. In Python 3.11 that is not as frame objects. The layouts of 3.10 and 3.11 no
// longer change; later ones are never looked into.
#pragma once

#include "codes.h"

enum { CODE_OFFSET = 32 }; // in a frame of either
// In 3.11's frame object, frame and code.
enum { FRAME_OFFSET = 24, OWNER_OFFSET = 69, LOCALS_OFFSET = 72, FLAGS_OFFSET = 48, WARMUP_OFFSET = 52 };
enum { OWNED_BY_GENERATOR = 1, MAKES_GENERATOR = 0x20 | 0x80 | 0x200 };

ALWAYS_INLINE bool is_python_3_11(void) {
    return python_version >> 16 == 0x030b;
}

ALWAYS_INLINE void *pointer_in(const void *object, size_t offset) {
    return *(void *const *)((const char *)object + offset);
}

ALWAYS_INLINE PyObject *frame_code(const void *frame) {
    return pointer_in(frame, CODE_OFFSET);
}

static inline void *frame_of_object(PyObject *object) {
    return object && is_python_3_11() ? pointer_in(object, FRAME_OFFSET) : object;
}

// Of a frame of 3.11 that has not started. Borrowed.
static inline PyObject *frame_first_argument(const void *frame) {
    return pointer_in(frame, LOCALS_OFFSET);
}

// 3.11 evaluates a frame for that, but tells profilers of no call.
ALWAYS_INLINE bool frame_only_makes_generator(const void *frame) {
    return is_python_3_11() && *(const int *)((const char *)frame_code(frame) + FLAGS_OFFSET) & MAKES_GENERATOR &&
           ((const char *)frame)[OWNER_OFFSET] != OWNED_BY_GENERATOR;
}

// 3.11 specialises code as this counter reaches 0, so never once it is 0.
ALWAYS_INLINE void code_keep_generic(PyObject *code) {
    *(short *)((char *)code + WARMUP_OFFSET) = 0;
}
