// The log of `nvidia-smi --query-gpu=timestamp,index,memory.used --format=csv -lms 100`.
#pragma once

#include "timeline/timeline.h"

typedef ARRAY(GpuUse) GpuUses;

// Fails if the log has no usable sample. Bad lines are noted in `damage`.
bool nvml_log_read(const char *path, GpuUses *gpus, Damage *damage, ws_error *error) MUST_CHECK;
