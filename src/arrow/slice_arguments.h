// The columns of a slice that come from its arguments.
#pragma once

#include "arrow/batch.h"
#include "timeline/texts.h"

extern const VectorField DIMENSION_FIELD, SHAPE_FIELD;

// clang-format off
#define SHAPES_FIELD {"shapes", VECTOR_LIST, &SHAPE_FIELD}
#define ARGUMENT_FIELDS \
    {"grid", VECTOR_LIST, &DIMENSION_FIELD}, {"block", VECTOR_LIST, &DIMENSION_FIELD}, {"bytes", VECTOR_INT64}, \
    {"args", VECTOR_TEXT}
// clang-format on
enum { ARGUMENT_FIELD_COUNT = 4 };

// Want of memory shows in `scratch`, or in the reader.
void add_shapes(Vector *to, const Timeline *timeline, uint32_t inputs, Buffer *scratch);
void add_arguments(Vector *to, TextReader *reader, uint32_t slice, Buffer *scratch);
