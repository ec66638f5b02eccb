// What the two halves of `ops` share.
#pragma once

#include "analysis/analysis.h"
#include "analysis/timeline/operators.h"

// By slice: the time of the activities of an operator and of those inside it.
typedef ARRAY(int64_t) DeviceTimes;

bool device_times_find(DeviceTimes *times, Operators *operators, const Activities *activities) MUST_CHECK;
// The tensors' dimensions, without spaces, as a name of `shapes`. 0 if there are none, and NONE if memory is short.
typedef struct ShapeNames {
    Symbols shapes;
    Map by_inputs;
    Buffer scratch, text;
} ShapeNames;

uint32_t shape_of(ShapeNames *names, const Timeline *timeline, uint32_t slice);
Cell cell_shape(const ShapeNames *names, uint32_t shape);
void shape_names_free(ShapeNames *names);

// The table of FLOPs and bytes.
bool add_arithmetic(Operators *operators, const Part *part, const DeviceTimes *times, ShapeNames *names,
                    ws_result *result) MUST_CHECK;
