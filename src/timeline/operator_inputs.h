// What PyTorch records of an operator's inputs, and the arithmetic that follows from it. A timeline keeps them as one
// name: the JSON list [dimensions, types, values], of which the last two may be null.
#pragma once

#include "json/value.h"

typedef struct OperatorInputs {
    Value dimensions, types, values; // lists with an item for each input
} OperatorInputs;

void operator_inputs_write(Buffer *out, Value dimensions, Value types, Value values);
// The values point into `scratch`. They are absent if `text` is empty.
OperatorInputs operator_inputs_read(Text text, Buffer *scratch);
// Bytes, by any of PyTorch's spellings of the type. 0 if it is not known.
int64_t element_size(Text type);
// The bytes of the input at `index`, or -1.
int64_t operator_input_bytes(OperatorInputs inputs, size_t index);

// Each is -1 if the inputs do not tell.
typedef struct OperatorCost {
    int64_t flops;
    int64_t bytes; // of its main inputs and its results, each moved once
    Text type;
} OperatorCost;

// True of matrix products, convolutions and attention, at one level of PyTorch's calls, so that none counts twice.
bool operator_has_cost(Text name);
OperatorCost operator_cost(Text name, OperatorInputs inputs);
