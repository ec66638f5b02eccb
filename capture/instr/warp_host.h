// What the probes need of a warp, for a host thread that stands for one. warp_device.h is the real thing.
#pragma once

#include <sched.h>
#include <time.h>

#define WARP_INLINE static inline
#define FOR_LANES(lane, mask)                                                                                          \
    for (uint32_t rest = (mask), lane = 0; rest && (lane = (uint32_t)__builtin_ctz(rest)) < WARP_LANES;                \
         rest &= rest - 1)
#define OF_LANE(varying, lane) (varying)[lane]
#define NOT_UNROLLED

WARP_INLINE uint32_t warp_active(void) {
    return host_warp.active;
}

WARP_INLINE uint32_t warp_vote(uint32_t active, const uint32_t *guard) {
    uint32_t passed = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        passed |= (uint32_t)(guard[lane] != 0) << lane;
    return passed & active;
}

#define warp_share(active, from, value) (value)
#define warp_join(active) (void)(active)

WARP_INLINE uint32_t warp_in_block(void) {
    return host_warp.in_block;
}

WARP_INLINE void warp_identify(RingRecord *record) {
    record->warp = host_warp.in_grid;
    record->cta_x = host_warp.cta[0];
    record->cta_y = (uint16_t)host_warp.cta[1];
    record->cta_z = (uint16_t)host_warp.cta[2];
}

WARP_INLINE uint32_t warp_clock(void) {
    return (uint32_t)clock();
}

WARP_INLINE void lane_sleep(uint32_t lane, uint32_t nanoseconds) {
    host_warp.slept_ns[lane] += nanoseconds;
}

WARP_INLINE void wait_for_host(void) {
    sched_yield();
}

WARP_INLINE uint64_t counter_add(uint64_t *counter, uint32_t amount) {
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

WARP_INLINE uint64_t counter_read(const uint64_t *counter) {
    return __atomic_load_n(counter, __ATOMIC_ACQUIRE);
}

WARP_INLINE void counter_write(uint64_t *counter, uint64_t value) {
    __atomic_store_n(counter, value, __ATOMIC_RELEASE);
}

// The store that follows it is a release, which ThreadSanitizer understands where it would not a fence.
WARP_INLINE void fence_for_host(void) {
}

WARP_INLINE uint32_t cluster_rank(void) {
    return host_warp.cluster_rank;
}

WARP_INLINE uint32_t cluster_size(void) {
    return host_warp.cluster_size;
}

WARP_INLINE uint32_t cluster_target(uint64_t address) {
    uint64_t offset = address - host_warp.cluster_window;
    return offset < host_warp.window_bytes * cluster_size() ? (uint32_t)(offset / host_warp.window_bytes) + 1 : 0;
}
