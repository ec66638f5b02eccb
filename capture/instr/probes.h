// The functions that run beside a kernel's instructions. NVBit finds them by name and passes arguments by position.
//
// On a GPU each lane makes the call. Compiled as C, one thread stands for a whole warp, described by `host_warp`, and
// what varies among lanes is passed as an array of 32.
#pragma once

#include "ring.h"

#ifdef __CUDACC__
#define PROBE extern "C" __device__ __noinline__ void
#define VARYING(Type) Type
#else
#define PROBE void
#define VARYING(Type) const Type *

typedef struct HostWarp {
    uint32_t active;
    uint32_t cta[3];
    uint32_t in_grid, in_block;
    uint32_t cluster_rank, cluster_size;
    // Generic addresses from `cluster_window` on are shared memory, `window_bytes` for each block of the cluster.
    uint64_t cluster_window, window_bytes;
    uint64_t slept_ns[WARP_LANES];
} HostWarp;

extern _Thread_local HostWarp host_warp;
#endif

#define RECORD_PARAMETERS VARYING(uint32_t) guard, uint32_t site, uint64_t ring, uint64_t launch

PROBE warpsight_opcode(RECORD_PARAMETERS);
// The registers follow, and then the uniform registers.
PROBE warpsight_registers(RECORD_PARAMETERS, uint32_t registers, uint32_t uniforms, ...);
// `words` registers follow.
PROBE warpsight_memory(RECORD_PARAMETERS, VARYING(uint64_t) address, uint32_t words, ...);
PROBE warpsight_cluster(RECORD_PARAMETERS, VARYING(uint64_t) address);
PROBE warpsight_tma(RECORD_PARAMETERS, const uint8_t *handle, uint32_t size);
// Sleeps in the warps of each block that `warps` names. With `one_block`, only in block `choice` of each cluster.
PROBE warpsight_delay(VARYING(uint32_t) guard, uint32_t least_ns, uint32_t most_ns, uint32_t warps, uint32_t one_block,
                      uint32_t choice);
