// A result's cells in Arrow's types.
#pragma once

#include "arrow/batch.h"
#include "result/result.h"

// Of a column with several types of cell, one that holds them all: real numbers if that loses nothing, or else text.
VectorType vector_type_of(const ws_table *table, size_t column);
// False if the vector cannot hold it.
bool vector_add_cell(Vector *vector, const Cell *cell);
