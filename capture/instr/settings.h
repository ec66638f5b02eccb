// What CUTracer's environment variables ask for.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

// In the order of CUTRACER_INSTRUMENT_IPOINT.
typedef enum Mode {
    MODE_OPCODE,
    MODE_REGISTERS,
    MODE_ADDRESSES,
    MODE_VALUES,
    MODE_DELAY,
    MODE_TMA,
    MODE_SYNC,
    MODES
} Mode;
enum { CATEGORY_MMA, CATEGORY_TMA, CATEGORY_SYNC, CATEGORIES };
extern const char *const MODE_NAMES[MODES + 1], *const CATEGORY_NAMES[CATEGORIES + 1];

typedef enum TraceFormat { TRACE_TEXT, TRACE_ZSTD, TRACE_NDJSON, TRACE_CLP } TraceFormat;
typedef enum StackMode { STACK_NONE, STACK_AUTO, STACK_AUTO_GIL, STACK_PYTHON, STACK_NATIVE } StackMode;
typedef enum EventsMode { EVENTS_NONE, EVENTS_DEDUP, EVENTS_FULL, EVENTS_NO_STACK } EventsMode;

typedef struct DelaySettings {
    uint32_t least_ns, most_ns;
    uint32_t warps; // of each block
    double probability;
    uint64_t seed;
    bool has_seed, is_fixed, is_for_one_block;
    int64_t block; // of each cluster, or -1
    const char *patterns, *dump_path, *load_path;
} DelaySettings;

enum { MOST_FOCUS_PCS = 32 };

// Narrows a capture to one kernel, one launch, some warps or some instructions. All zero: everything.
typedef struct Focus {
    const char *kernel_name;
    uint64_t kernel_checksum, launch;
    bool has_launch;
    uint32_t warps;      // of each block
    unsigned categories; // unlike those of Settings, for every kind of record
    uint32_t pcs[MOST_FOCUS_PCS], pc_count;
} Focus;

static inline bool focus_has_launch(const Focus *focus, uint64_t id) {
    return !focus->has_launch || focus->launch == id;
}

// Texts are copies, and empty if their variable is not set.
typedef struct Settings {
    bool has_mode[MODES], is_after[MODES];
    bool counts_regions, detects_hangs, dumps_cubins;
    unsigned categories; // a bit for each; 0: all instructions
    uint32_t first_instruction, end_instruction;
    const char *kernel_filters, *folder;
    TraceFormat format;
    int zstd_level;
    StackMode stacks;
    EventsMode events;
    uint32_t verbosity, ring_records, kernel_timeout_s, silence_timeout_s;
    uint32_t hang_interval_ms, hang_hits, hang_stall_s;
    uint64_t size_limit;
    DelaySettings delay;
    Focus focus;

    Arena texts;
    Buffer complaints; // lines that start with "WARNING:" or "FATAL:"
    bool is_fatal;
} Settings;

void settings_read(Settings *settings);
// Whether `text` contains any item of a list with commas between.
bool contains_listed(const char *text, const char *list);
