// nvcc compiles this for the GPU, and the C compiler for the tests and the benchmark.
//
// Lanes that fail the guard go along with the others, so that a warp leaves a probe as converged as it came.
#include "probes.h"

#include <stdarg.h>

#ifdef __CUDACC__
#include "warp_device.h"
#else
#include "warp_host.h"
_Thread_local HostWarp host_warp;
#endif

// NOLINTBEGIN(performance-no-int-to-ptr): NVBit passes addresses as integers
typedef struct Slot {
    RingRecord *record;
    uint64_t stamp;
    uint32_t active, mask;
} Slot;

WARP_INLINE uint32_t first_lane(uint32_t mask) {
    return mask & (0 - mask);
}

// The oldest record that is not yet whole always has room, so waiting warps cannot block each other.
WARP_INLINE uint64_t reserve(Ring *ring, uint32_t bytes) {
    uint64_t position = counter_add(&ring->reserved, bytes);
    while (position + bytes > counter_read(&ring->known_freed) + ring->capacity) {
        uint64_t freed = counter_read((const uint64_t *)ring->host_memory);
        if (position + bytes <= freed + ring->capacity) {
            counter_write(&ring->known_freed, freed);
            break;
        }
        wait_for_host();
    }
    return position;
}

// Its mask is 0 if no lane passes the guard.
WARP_INLINE Slot begin(RECORD_PARAMETERS, uint32_t bytes) {
    Slot slot = {NULL, 0, warp_active(), 0};
    slot.mask = warp_vote(slot.active, guard);
    if (!slot.mask) return slot;
    Ring *queue = (Ring *)ring;
    uint64_t position = 0;
    FOR_LANES(lane, first_lane(slot.mask)) {
        position = reserve(queue, bytes);
    }
    position = warp_share(slot.active, slot.mask, position);
    slot.record = (RingRecord *)(queue->host_memory + RING_RECORDS_OFFSET + (position & (queue->capacity - 1)));
    slot.stamp = ring_stamp(position, bytes);
    FOR_LANES(lane, first_lane(slot.mask)) {
        slot.record->launch = (uint32_t)launch;
        slot.record->site = site;
        slot.record->mask = slot.mask;
        warp_identify(slot.record);
    }
    return slot;
}

WARP_INLINE void commit(Slot slot) {
    warp_join(slot.active);
    fence_for_host();
    FOR_LANES(lane, first_lane(slot.mask)) {
        counter_write(&slot.record->stamp, slot.stamp);
    }
    warp_join(slot.active);
}
// NOLINTEND(performance-no-int-to-ptr)

WARP_INLINE void put_words(uint32_t *to, uint32_t mask, VARYING(uint32_t) value) {
    FOR_LANES(lane, mask) {
        to[lane] = OF_LANE(value, lane);
    }
}

WARP_INLINE void put_addresses(uint64_t *to, uint32_t mask, VARYING(uint64_t) address) {
    FOR_LANES(lane, mask) {
        to[lane] = OF_LANE(address, lane);
    }
}

PROBE warpsight_opcode(RECORD_PARAMETERS) {
    Slot slot = begin(guard, site, ring, launch, sizeof(RingRecord));
    if (slot.mask) commit(slot);
}

PROBE warpsight_registers(RECORD_PARAMETERS, uint32_t registers, uint32_t uniforms, ...) {
    Slot slot = begin(guard, site, ring, launch, registers_record_bytes(registers, uniforms));
    if (!slot.mask) return;
    uint32_t *to = (uint32_t *)(slot.record + 1);
    va_list values;
    va_start(values, uniforms);
    NOT_UNROLLED
    for (; registers; registers--, to += WARP_LANES)
        put_words(to, slot.mask, va_arg(values, VARYING(uint32_t)));
    NOT_UNROLLED
    for (; uniforms; uniforms--, to++) {
        VARYING(uint32_t) value = va_arg(values, VARYING(uint32_t));
        FOR_LANES(lane, first_lane(slot.mask)) {
            *to = OF_LANE(value, lane);
        }
    }
    va_end(values);
    commit(slot);
}

PROBE warpsight_memory(RECORD_PARAMETERS, VARYING(uint64_t) address, uint32_t words, ...) {
    Slot slot = begin(guard, site, ring, launch, lanes_record_bytes(words));
    if (!slot.mask) return;
    LanePayload *payload = (LanePayload *)(slot.record + 1);
    put_addresses(payload->addresses, slot.mask, address);
    va_list values;
    va_start(values, words);
    NOT_UNROLLED
    for (uint32_t word = 0; word < words; word++)
        put_words(payload->words[word], slot.mask, va_arg(values, VARYING(uint32_t)));
    va_end(values);
    commit(slot);
}

PROBE warpsight_cluster(RECORD_PARAMETERS, VARYING(uint64_t) address) {
    Slot slot = begin(guard, site, ring, launch, sizeof(RingRecord) + sizeof(ClusterPayload));
    if (!slot.mask) return;
    ClusterPayload *payload = (ClusterPayload *)(slot.record + 1);
    FOR_LANES(lane, slot.mask) {
        payload->addresses[lane] = OF_LANE(address, lane);
        payload->targets[lane] = cluster_target(OF_LANE(address, lane));
    }
    FOR_LANES(lane, first_lane(slot.mask)) {
        payload->issuer = cluster_rank();
    }
    commit(slot);
}

PROBE warpsight_tma(RECORD_PARAMETERS, const uint8_t *handle, uint32_t size) {
    Slot slot = begin(guard, site, ring, launch, sizeof(RingRecord) + sizeof(TmaPayload));
    if (!slot.mask) return;
    TmaPayload *payload = (TmaPayload *)(slot.record + 1);
    FOR_LANES(lane, first_lane(slot.mask)) {
        payload->size = size;
        NOT_UNROLLED
        for (uint32_t i = 0; i < size && i < MOST_TMA_BYTES; i++)
            payload->handle[i] = handle[i];
    }
    commit(slot);
}

PROBE warpsight_delay(VARYING(uint32_t) guard, uint32_t least_ns, uint32_t most_ns, uint32_t warps, uint32_t one_block,
                      uint32_t choice) {
    if (!(warps >> warp_in_block() & 1)) return;
    if (one_block && (cluster_size() < 2 || choice % cluster_size() != cluster_rank())) return;
    uint32_t active = warp_active();
    RingRecord warp;
    warp_identify(&warp);
    FOR_LANES(lane, warp_vote(active, guard)) {
        uint32_t random = (warp_clock() + warp.warp * WARP_LANES + lane) * 0x9e3779b1U;
        random = (random ^ random >> 15) * 0x85ebca6bU;
        lane_sleep(lane, least_ns + (uint32_t)(random * ((uint64_t)(most_ns - least_ns) + 1) >> 32));
    }
    warp_join(active);
}
