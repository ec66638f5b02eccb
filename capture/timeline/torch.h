// The parts of the PyTorch source. `library` is the handle of libtorch_cpu.so.
#pragma once

#include "recorder.h"

typedef struct RecordFunction RecordFunction;

// False if this release lacks what is needed. `offset` is that of the inputs in a RecordFunction.
bool torch_inputs_prepare(void *library, size_t offset);
// The id of a name that describes them, as in SpoolOperator; or 0.
uint32_t torch_inputs_name(const RecordFunction *function);
// Has the allocators' events recorded from now on.
void torch_memory_watch(void);

static inline bool torch_is_on(void) {
    return recorder_epoch() && recorder_wants(SOURCE_TORCH);
}
