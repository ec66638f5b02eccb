// The instruction model. Records stream past in batches; what stays is each kernel's header, its decoded
// instructions, and a few bytes for each warp. So memory does not grow with the number of records.
#pragma once

#include "base/damage.h"
#include "base/error.h"
#include "base/map.h"
#include "base/symbols.h"
#include "instr/details.h"

enum { WARPS_PER_PAGE = 8, RECENT_SITES = 4096 };
#define NO_LAUNCH_ID UINT64_MAX

// What the instructions that a header lists can do.
enum {
    CODE_BULK_COPIES = 1,
    CODE_DESCRIPTORS = 2, // reads of shared memory through them
    CODE_FENCES = 4,
    CODE_GRID_FENCES = 8, // which can order the accesses of different blocks
    CODE_GLOBAL_WRITES = 16,
    CODE_CLUSTER = 32,
    CODE_NOPS = 128,           // besides those that pad its end
    CODE_SHARED_AT_1K = 256,   // it has the address at which its own shared memory starts from sm_90 on
    CODE_RESERVED_SHARED = 64, // it looks up where the system's shared memory is
};

typedef struct Kernel {
    Text name, mangled, checksum, cubin_path; // without data if not known
    uint64_t grid[3], block[3];
    bool has_geometry;
    int64_t registers, shared_bytes;                // or -1
    Map instructions;                               // static index to Sass
    uint32_t code;                                  // the first kernel with this name and checksum
    uint64_t shared_base;                           // where generic addresses reach shared memory, or 0
    bool traces_all, traces_sync, traces_addresses; // what leaves a record, as the header says
    unsigned traits;                                // CODE_*
    uint32_t architecture;                          // such as 90; or 0
    bool is_filtered;                               // only some instructions were traced
    bool is_sampled;                                // the filter left out accesses and barriers too, or whole warps
    bool is_complete, is_incomplete;                // as its footer says
    bool has_late_registers;                        // they were recorded after each instruction, not before
    struct {
        int64_t stack, spill_stores, spill_loads; // bytes for each thread, the spills as the code has them; or -1
        uint32_t threads;                         // of its launch bounds, or 0
    } compiled;                                   // of a cubin
} Kernel;

// One instruction in the code of one kernel.
typedef struct Site {
    uint64_t pc;
    uint32_t code, sass; // each may be NONE
    uint32_t has_pc;
    // The fields above are its key. The texts below are without data if not known.
    uint32_t line;     // or 0
    uint32_t id;       // its rank by kernel and pc, once reading is over
    uint32_t own_line; // the same for all sites of one line of the user's code, as inlined at one place; or 0
    Text file, inlined_at;
    Text source; // the innermost place that is in no library's header, as "FILE:LINE"
    Text brief;  // that and the outermost place, without folders
    Text listed; // the instruction as a listing has it
} Site;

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
    RECORD_SYNC,
    RECORD_OTHER,
    RECORD_KINDS
} RecordKind;

typedef struct InstrRecord {
    // NULL unless it was wanted and recorded. The kind says which.
    union {
        const void *detail;
        const Registers *registers;
        const Addresses *addresses; // also of RECORD_VALUES
        const BulkCopy *copy;
        const Sync *sync;
    };
    uint32_t site;
    uint32_t launch;
    uint32_t warp_slot; // dense over the whole trace, for indexing arrays; see instr_warp
    uint32_t sass;      // or NONE
    uint32_t mask;      // ALL_LANES if not recorded
    uint8_t kind;
    uint8_t operand; // which memory operand it is about
    bool is_repeat;  // an earlier record gave that operand's addresses
    bool has_mask;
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
    unsigned wants; // WANTS_*; set before reading
    ARRAY(Kernel) kernels;
    ARRAY(Launch) launches;
    ARRAY(Sass) sass; // one for each text in `sass_texts`
    ARRAY(Site) sites;
    Symbols sass_texts, opcodes;
    uint64_t records;
    uint64_t uninterpreted; // records that are not executed instructions
    unsigned kinds;         // a bit for each RecordKind that was seen
    bool is_code;           // it is a cubin, of which nothing has run
    bool has_dropped;       // the recorder says that it lost records
    Damage damage;

    Arena arena;
    ARRAY(WarpName) pages; // the first warp of each
    Map page_index;
    Symbols local_pages;
    ARRAY(WarpCursor) cursors;
    ARRAY(uint64_t) ctas; // by slot, with WANTS_BLOCKS and no grid: a cta_key plus 1; 0 or all ones if unknown
    Symbols site_keys, codes, own_lines;
    Map nops;                            // a NopMeaning by code and pc, from listings
    uint32_t nop_sites;                  // how many sites are NOPs
    uint32_t recent_sites[RECENT_SITES]; // by pc
} InstrTrace;

// A format's reader begins with this.
typedef struct InstrReader InstrReader;
struct InstrReader {
    // The batch is valid until the next call. False at the end, or with `error` set.
    bool (*next)(InstrReader *reader, InstrBatch *batch, ws_error *error);
    void (*close)(InstrReader *reader);
};

static inline void instr_reader_close(InstrReader *reader) {
    if (reader) reader->close(reader);
}

// All functions that allocate give NONE if memory is short.
void instr_trace_free(InstrTrace *trace);
uint32_t instr_add_sass(InstrTrace *trace, Text text);
uint32_t instr_find_page(InstrTrace *trace, WarpName warp);
uint32_t instr_find_site(InstrTrace *trace, Site site);
// Sets the kernel's `code`, once its name and checksum are known.
bool instr_identify_kernel(InstrTrace *trace, uint32_t kernel) MUST_CHECK;
// Gives each site its `id`.
bool instr_number_sites(InstrTrace *trace) MUST_CHECK;
// By kernel and pc, so that the order of the records does not show.
int instr_compare_sites(const InstrTrace *trace, const Site *a, const Site *b);
// Whether records may be missing from before the end of the trace.
bool instr_has_gaps(const InstrTrace *trace);
// Whether all kinds of instruction were traced, and not only accesses, barriers or a chosen few.
bool instr_has_every_instruction(const InstrTrace *trace);
// How many warps a block, or the whole grid, has. 0 if it is not known, or too large to be true.
uint64_t kernel_warps_per_block(const Kernel *kernel);
uint64_t kernel_warps(const Kernel *kernel);

static inline uint32_t instr_warp_slot(InstrTrace *trace, WarpName warp) {
    uint32_t page =
        warp.is_local ? NONE : map_get(&trace->page_index, key_pair(warp.launch, warp.number / WARPS_PER_PAGE));
    if (UNLIKELY(page == NONE)) page = instr_find_page(trace, warp);
    return page == NONE ? NONE : page * WARPS_PER_PAGE + warp.number % WARPS_PER_PAGE;
}

static inline uint32_t instr_site(InstrTrace *trace, uint32_t code, uint32_t sass, uint64_t pc, bool has_pc) {
    uint32_t *recent = &trace->recent_sites[(has_pc ? pc / 8 : sass) % RECENT_SITES];
    if (LIKELY(*recent < trace->sites.count)) {
        const Site *site = &trace->sites.items[*recent];
        if (LIKELY(site->pc == pc && site->code == code && site->sass == sass && site->has_pc == has_pc))
            return *recent;
    }
    return *recent = instr_find_site(trace, (Site){pc, code, sass, has_pc});
}

// NULL if its text is not known.
static inline const Sass *record_sass(const InstrTrace *trace, const InstrRecord *record) {
    return record->sass == NONE ? NULL : &trace->sass.items[record->sass];
}

static inline const Sass *site_sass(const InstrTrace *trace, uint32_t site) {
    uint32_t sass = trace->sites.items[site].sass;
    return sass == NONE ? NULL : &trace->sass.items[sass];
}

// Where a warp's lanes run together, the compiler leaves only a NOP of __syncwarp. Its source line tells it from
// others.
typedef enum NopMeaning { NOP_UNKNOWN, NOP_WARP_SYNC, NOP_IDLE } NopMeaning;

static inline NopMeaning instr_nop_meaning(const InstrTrace *trace, uint32_t site) {
    const Site *about = &trace->sites.items[site];
    uint32_t meaning = map_get(&trace->nops, key_pair(about->code, (uint32_t)about->pc));
    return meaning == NONE ? NOP_UNKNOWN : (NopMeaning)meaning;
}

// Without a mask, a guarded exit may have been taken by no lane.
static inline bool record_ends_lanes(const InstrTrace *trace, const InstrRecord *record) {
    const Sass *sass = record_sass(trace, record);
    return sass && sass->is_exit && (record->has_mask || !sass->is_guarded);
}

static inline bool record_has_addresses(const InstrRecord *record) {
    return record->detail && (record->kind == RECORD_ADDRESSES || record->kind == RECORD_VALUES);
}

// A block's index in one number. No grid is larger than these fields allow.
static inline uint64_t cta_key(const uint32_t cta[3]) {
    return cta[0] | (uint64_t)(uint16_t)cta[1] << 32 | (uint64_t)cta[2] << 48;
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

// Without a list of its instructions, a kernel may do what most do.
static inline unsigned kernel_traits(const Kernel *kernel) {
    return kernel && kernel->instructions.count ? kernel->traits : CODE_FENCES | CODE_GLOBAL_WRITES | CODE_BULK_COPIES;
}

// One executed instruction can leave several records in a row for its warp: one for each instrumentation mode, and
// for each memory operand. The same kind again, beyond that, is a new execution. `site` tells instructions apart.
static inline void instr_mark_execution(InstrTrace *trace, InstrRecord *record, uint32_t site) {
    enum { MOST_COUNTED = 15 };
    if (UNLIKELY(record->kind == RECORD_OTHER)) return;
    trace->kinds |= 1U << record->kind;
    WarpCursor *cursor = &trace->cursors.items[record->warp_slot];
    unsigned shift = 4U * record->kind, allowed = 1;
    bool is_memory = record->kind == RECORD_ADDRESSES || record->kind == RECORD_VALUES;
    if (is_memory && record->sass != NONE)
        allowed = MIN(MAX(trace->sass.items[record->sass].memory_operands, 1U), (unsigned)MOST_COUNTED);
    bool goes_on =
        cursor->site == site && cursor->kind_counts && (cursor->kind_counts >> shift & MOST_COUNTED) < allowed;
    if (is_memory && goes_on) {
        unsigned other_shift = 4U * (RECORD_ADDRESSES + RECORD_VALUES - record->kind);
        record->operand = cursor->kind_counts >> shift & MOST_COUNTED;
        record->is_repeat = (cursor->kind_counts >> other_shift & MOST_COUNTED) > record->operand;
    }
    *cursor = (WarpCursor){site, (goes_on ? cursor->kind_counts : 0) + (1U << shift)};
    record->is_execution = !goes_on && record->mask;
}
