// NVTX's events, however they were spelt.
#pragma once

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "recorder.h"

// These two give the range's depth.
int nvtx_push(nvtxDomainHandle_t domain, Text message);
int nvtx_pop(nvtxDomainHandle_t domain);
void nvtx_mark(nvtxDomainHandle_t domain, Text message);
nvtxRangeId_t nvtx_start(nvtxDomainHandle_t domain, Text message);
void nvtx_end(nvtxDomainHandle_t domain, nvtxRangeId_t id);
Text nvtx_registered_text(nvtxStringHandle_t handle);
