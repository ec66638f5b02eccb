// The sources that are told when to start. NVTX is not: its clients call in.
#pragma once

#include "recorder.h"

// False while PyTorch's library is not loaded; after that, the status says whether it worked.
bool torch_attach(void);

#ifdef WITH_CUPTI
void cuda_start(bool may_be_initialized);
// Delivers what is left, and leaves CUPTI to other profilers.
void cuda_stop(void);
// Has CUPTI deliver what it holds, and waits for that, though not for long. Safe in a signal handler and after vfork.
void cuda_deliver(void);
// Has the program and its Python call that before they end without their exit handlers.
void sudden_exits_watch(void);
#else
static inline void cuda_start(bool may_be_initialized) {
    (void)may_be_initialized;
    recorder_status(SOURCE_CUDA, NOT_BUILT_FOR("CUPTI's headers"));
}
static inline void cuda_stop(void) {
}
#endif
