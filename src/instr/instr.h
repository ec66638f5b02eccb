// The instruction model. Records stream past in batches; what stays is each kernel's header, its decoded
// instructions, and a few bytes for each warp. So memory does not grow with the number of records.
#pragma once

#include "base/damage.h"
#include "base/map.h"
#include "base/symbols.h"
#include "instr/sass.h"

enum { LANES = 32, WARPS_PER_PAGE = 32 };
#define ALL_LANES UINT32_MAX
#define NO_LAUNCH_ID UINT64_MAX

typedef struct Kernel {
    Text name, checksum; // without data if not known
    uint64_t grid[3], block[3];
    bool has_geometry;
    int64_t registers, shared_bytes; // or -1
    Map instructions;                // static index to Sass
} Kernel;

typedef struct Launch {
    uint32_t kernel; // or NONE
    uint64_t id;     // or NO_LAUNCH_ID
} Launch;

typedef enum RecordKind {
    RECORD_OPCODE,
    RECORD_REGISTERS,
    RECORD_ADDRESSES,
    RECORD_VALUES,
    RECORD_TMA,
    RECORD_OTHER,
    RECORD_KINDS
} RecordKind;

typedef struct InstrRecord {
    uint64_t pc;
    uint32_t launch;
    uint32_t warp_slot; // dense over the whole trace, for indexing arrays; see instr_warp
    uint32_t sass;      // or NONE
    uint32_t mask;      // ALL_LANES if not recorded
    uint8_t kind;
    bool has_pc, has_mask;
    bool is_execution; // the first record of an instruction that some lane executed
} InstrRecord;

typedef struct InstrBatch {
    const InstrRecord *records;
    size_t count;
} InstrBatch;

// A debugger numbers warps within their block; a tracer numbers them within the grid.
typedef struct WarpName {
    uint32_t launch;
    uint32_t number;
    uint32_t is_local; // all fields are of one size, since the bytes of this struct are a key
    uint32_t cta[3];   // if it is local
} WarpName;

// The instruction that a warp is at, and the records that it has left so far.
typedef struct WarpCursor {
    uint32_t site;
    uint32_t kind_counts; // four bits for each RecordKind
} WarpCursor;

typedef struct InstrTrace {
    ARRAY(Kernel) kernels;
    ARRAY(Launch) launches;
    ARRAY(Sass) sass; // one for each text in `sass_texts`
    Symbols sass_texts, opcodes;
    uint64_t records;
    uint64_t uninterpreted; // records that are not executed instructions
    Damage damage;

    Arena arena;
    ARRAY(WarpName) pages; // the first warp of each
    Map page_index;
    Symbols local_pages;
    ARRAY(WarpCursor) cursors;
} InstrTrace;

// All functions that allocate give NONE if memory is short.
void instr_trace_free(InstrTrace *trace);
uint32_t instr_add_sass(InstrTrace *trace, Text text);
uint32_t instr_find_page(InstrTrace *trace, WarpName warp);
// How many warps a block, or the whole grid, has. 0 if it is not known, or too large to be true.
uint64_t kernel_warps_per_block(const Kernel *kernel);
uint64_t kernel_warps(const Kernel *kernel);

static inline uint32_t instr_warp_slot(InstrTrace *trace, WarpName warp) {
    uint32_t page =
        warp.is_local ? NONE : map_get(&trace->page_index, key_pair(warp.launch, warp.number / WARPS_PER_PAGE));
    if (UNLIKELY(page == NONE)) page = instr_find_page(trace, warp);
    return page == NONE ? NONE : page * WARPS_PER_PAGE + warp.number % WARPS_PER_PAGE;
}

static inline size_t instr_warp_slots(const InstrTrace *trace) {
    return trace->pages.count * WARPS_PER_PAGE;
}

static inline WarpName instr_warp(const InstrTrace *trace, size_t slot) {
    WarpName warp = trace->pages.items[slot / WARPS_PER_PAGE];
    warp.number += (uint32_t)(slot % WARPS_PER_PAGE);
    return warp;
}

// NULL if the launch has no header.
static inline const Kernel *launch_kernel(const InstrTrace *trace, size_t launch) {
    uint32_t kernel = trace->launches.items[launch].kernel;
    return kernel == NONE ? NULL : &trace->kernels.items[kernel];
}

// One executed instruction can leave several records in a row for its warp: one for each instrumentation mode, and
// for each memory operand. The same kind again, beyond that, is a new execution. `site` tells instructions apart.
static inline void instr_mark_execution(InstrTrace *trace, InstrRecord *record, uint32_t site) {
    enum { MOST_COUNTED = 15 };
    if (UNLIKELY(record->kind == RECORD_OTHER)) return;
    WarpCursor *cursor = &trace->cursors.items[record->warp_slot];
    unsigned shift = 4U * record->kind, allowed = 1;
    if ((record->kind == RECORD_ADDRESSES || record->kind == RECORD_VALUES) && record->sass != NONE)
        allowed = MIN(MAX(trace->sass.items[record->sass].memory_operands, 1U), (unsigned)MOST_COUNTED);
    bool goes_on =
        cursor->site == site && cursor->kind_counts && (cursor->kind_counts >> shift & MOST_COUNTED) < allowed;
    *cursor = (WarpCursor){site, (goes_on ? cursor->kind_counts : 0) + (1U << shift)};
    record->is_execution = !goes_on && record->mask;
}
