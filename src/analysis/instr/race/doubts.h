// Why a trace may not show whether two accesses are ordered. A set of these is a uint16_t.
#pragma once

enum {
    DOUBT_BARRIERS = 1 << 0,
    DOUBT_OPERANDS = 1 << 1,
    DOUBT_COPY_WAITS = 1 << 2,
    DOUBT_ADDRESSES = 1 << 3,
    DOUBT_BULK_COPIES = 1 << 4,
    DOUBT_UNPAIRED = 1 << 5,
    DOUBT_POLLED = 1 << 6,
    DOUBT_UNFINISHED = 1 << 7,
    DOUBT_GENERIC = 1 << 8,
    DOUBT_REMOTE = 1 << 9,
    DOUBT_MASKS = 1 << 10,
    DOUBT_LOST = 1 << 11,
    DOUBT_BLOCKS = 1 << 12,
    DOUBT_SAMPLED = 1 << 13,
};
