// What the probes need of a warp, on a GPU. warp_host.h offers the same to a host thread.
#pragma once

#define WARP_INLINE static __device__ __forceinline__
#define FOR_LANES(lane, mask) if (const uint32_t lane = own_lane(); (mask) >> lane & 1)
#define OF_LANE(varying, lane) (varying)
#define NOT_UNROLLED _Pragma("unroll 1")

WARP_INLINE uint32_t own_lane() {
    uint32_t lane;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

WARP_INLINE uint32_t warp_active() {
    return __activemask();
}

WARP_INLINE uint32_t warp_vote(uint32_t active, uint32_t guard) {
    return __ballot_sync(active, guard != 0);
}

WARP_INLINE uint64_t warp_share(uint32_t active, uint32_t from, uint64_t value) {
    return __shfl_sync(active, (unsigned long long)value, __ffs((int)from) - 1);
}

WARP_INLINE void warp_join(uint32_t active) {
    __syncwarp(active);
}

WARP_INLINE uint32_t warp_in_block() {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) / WARP_LANES;
}

WARP_INLINE void warp_identify(RingRecord *record) {
    uint32_t warps_per_block = (blockDim.x * blockDim.y * blockDim.z + WARP_LANES - 1) / WARP_LANES;
    uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    record->warp = block * warps_per_block + warp_in_block();
    record->cta_x = blockIdx.x;
    record->cta_y = (uint16_t)blockIdx.y;
    record->cta_z = (uint16_t)blockIdx.z;
}

WARP_INLINE uint32_t warp_clock() {
    return (uint32_t)clock64();
}

// One sleep lasts a millisecond at most.
WARP_INLINE void lane_sleep(uint32_t, uint32_t nanoseconds) {
#if __CUDA_ARCH__ >= 700
    for (uint32_t step; nanoseconds; nanoseconds -= step)
        __nanosleep(step = min(nanoseconds, 500000U));
#else
    for (long long end = clock64() + 2LL * nanoseconds; clock64() < end;) {
    }
#endif
}

WARP_INLINE void wait_for_host() {
    lane_sleep(0, 2000);
}

WARP_INLINE uint64_t counter_add(uint64_t *counter, uint32_t amount) {
    return atomicAdd((unsigned long long *)counter, (unsigned long long)amount);
}

// No fence follows: a GPU issues no store before the branch that leads to it is decided.
WARP_INLINE uint64_t counter_read(const uint64_t *counter) {
    return *(const volatile uint64_t *)counter;
}

WARP_INLINE void counter_write(uint64_t *counter, uint64_t value) {
    *(volatile uint64_t *)counter = value;
}

WARP_INLINE void fence_for_host() {
    __threadfence_system();
}

#if __CUDA_ARCH__ >= 900
WARP_INLINE uint32_t cluster_rank() {
    return __clusterRelativeBlockRank();
}

WARP_INLINE uint32_t cluster_size() {
    return __clusterSizeInBlocks();
}

WARP_INLINE uint32_t cluster_target(uint64_t address) {
    if (!__isClusterShared((const void *)address)) return 0;
    uint32_t rank;
    asm volatile("getctarank.u64 %0, %1;" : "=r"(rank) : "l"(address));
    return rank + 1;
}
#else
WARP_INLINE uint32_t cluster_rank() {
    return 0;
}

WARP_INLINE uint32_t cluster_size() {
    return 1;
}

WARP_INLINE uint32_t cluster_target(uint64_t) {
    return 0;
}
#endif
