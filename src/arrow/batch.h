// Rows gathered in Arrow's layout. Adding cannot fail: want of memory is remembered, and batch_export reports it.
#pragma once

#include "base/buffer.h"
#include "warpsight/arrow.h"

typedef enum VectorType {
    VECTOR_BOOL,
    VECTOR_UINT32,
    VECTOR_INT64,
    VECTOR_UINT64,
    VECTOR_REAL,
    VECTOR_TEXT,
    VECTOR_LIST
} VectorType;

typedef struct VectorField {
    const char *name;
    VectorType type;
    const struct VectorField *item; // of a list
} VectorField;

typedef struct Vector {
    VectorType type;
    size_t length, nulls;
    Buffer known;  // a bit for each value, as far as the last null
    Buffer values; // of text and lists: where each ends, after a first 0
    Buffer text;
    struct Vector *items;
} Vector;

typedef struct Batch {
    Vector *vectors;
    size_t count;
} Batch;

bool batch_init(Batch *batch, const VectorField *fields, size_t count) MUST_CHECK;
// Whether it is time to hand the batch over. This keeps memory bounded, and offsets within 32 bits.
bool batch_is_full(const Batch *batch);
// Moves the rows into `array`.
bool batch_export(Batch *batch, struct ArrowArray *array) MUST_CHECK;
void batch_free(Batch *batch);
bool fields_export(const VectorField *fields, size_t count, struct ArrowSchema *schema) MUST_CHECK;

void vector_null(Vector *vector);
// Text without data is null. Bytes that are not UTF-8 become U+FFFD.
void vector_text(Vector *vector, Text text);
void vector_bool(Vector *vector, bool value);
// The list of all that was added to `items` since the last one.
void vector_end_list(Vector *vector);

static inline void vector_add(Vector *vector, const void *values, size_t size, size_t count) {
    buffer_add(&vector->values, values, size * count);
    vector->length += count;
}

static inline void vector_int(Vector *vector, int64_t value) {
    vector_add(vector, &value, sizeof value, 1);
}

static inline void vector_uint(Vector *vector, uint64_t value) {
    vector_add(vector, &value, sizeof value, 1);
}

static inline void vector_word(Vector *vector, uint32_t value) {
    vector_add(vector, &value, sizeof value, 1);
}

static inline void vector_real(Vector *vector, double value) {
    vector_add(vector, &value, sizeof value, 1);
}

static inline void vector_string(Vector *vector, const char *string) {
    vector_text(vector, string ? text_of(string) : (Text){0});
}

// Makes a value null that has been added already.
void vector_mark_null(Vector *vector, size_t index);

static inline void vector_int_if(Vector *vector, bool is_known, int64_t value) {
    vector_int(vector, value);
    if (!is_known) vector_mark_null(vector, vector->length - 1);
}

static inline void vector_uint_if(Vector *vector, bool is_known, uint64_t value) {
    vector_int_if(vector, is_known, (int64_t)value);
}
