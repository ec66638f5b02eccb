// The spool folder: a file `session`, and a file `N.spool` for each process. docs/recording.md describes it.
// Every later release must read what this one writes. So never move a field or reuse a number: add a kind, add fields
// at the end of a record, or use reserved bytes, where 0 must mean "not given". Raise the version only if an older
// reader would otherwise give a wrong answer.
#pragma once

#include <stdatomic.h>

#include "base/common.h"

#define SPOOL_SESSION_NAME "session"
#define SPOOL_SUFFIX ".spool"
#define SPOOL_SESSION_MAGIC "WSSPOOL"
#define SPOOL_CHUNK_MAGIC UINT32_C(0x4b435357) // "WSCK"

enum {
    SPOOL_VERSION = 2, // 1 has no short records
    SPOOL_MOST_SWITCHES = 992,
    SPOOL_CHUNK_ALIGNMENT = 4096,
    SPOOL_LARGEST_CHUNK = 16 << 20,
    SPOOL_LONGEST_TEXT = 60000,
    SPOOL_WORD = 8,
    SPOOL_SHORT_DELAYS = 1 << 24,
};

typedef enum SpoolSource {
    SOURCE_PYTHON,
    SOURCE_TORCH,
    SOURCE_NVTX,
    SOURCE_CUDA,
    SOURCE_NVML,
    SPOOL_SOURCES
} SpoolSource;

typedef enum SpoolDetail { DETAIL_SHAPES, DETAIL_IMPORTS } SpoolDetail;

// Every recording process maps it. All times in a spool are nanoseconds of CLOCK_MONOTONIC.
typedef struct SpoolSession {
    char magic[8];
    uint32_t version;
    uint32_t sources; // a bit for each that is wanted
    int64_t started, wall_clock_at_start;
    int64_t shortest_call;
    char boot_id[40];          // the clock means nothing on another machine
    uint32_t has_windows;      // recording may start and stop while the program runs
    _Atomic uint32_t switches; // how often it has started or stopped, so it is on while this is odd
    _Atomic uint32_t files;
    _Atomic int32_t failure; // the errno that first kept a process from writing
    _Atomic uint64_t dropped;
    _Atomic int64_t watched_until; // processes with no SPOOL_EXIT were alive then
    uint32_t details;              // a bit for each that is wanted
    _Atomic uint32_t holding;      // processes in which CUPTI has records that it has not delivered
    char reserved[136];
    int64_t switch_times[SPOOL_MOST_SWITCHES];
} SpoolSession;

// A process's file is a row of chunks. Each holds whole records of one stream, and a stream's chunks are in order.
// Stream 0 describes the process and defines names; each other stream has one writer.
typedef struct SpoolChunk {
    uint32_t magic;
    uint32_t size;         // with this header
    _Atomic uint32_t used; // likewise; raised only once a record is whole
    uint32_t header_size;
    uint32_t stream, thread;
    uint32_t is_cut; // the stream could not go on after this chunk
    uint32_t reserved;
} SpoolChunk;

// The comments give the type, if it is more than a SpoolRecord, and then what `id` and the text are.
typedef enum SpoolKind {
    // In stream 0.
    SPOOL_PROCESS = 1,     // the pid; its command line. Always the file's first record
    SPOOL_EXIT = 2,        // the number of a file whose process was last seen at this time
    SPOOL_STATUS = 3,      // a SpoolSource; why it does not record, or nothing if it does
    SPOOL_NAME = 4,        // a new id; the name
    SPOOL_FUNCTION = 5,    // SpoolFunction: a new id; the name and then the file
    SPOOL_THREAD_NAME = 6, // the thread; its name
    SPOOL_DEVICE = 7,      // SpoolDevice: the process's number for it; its name
    SPOOL_CONTEXT = 8,     // SpoolContext: CUPTI's number for it
    SPOOL_RANK = 9,        // SpoolRank: the process's rank
    SPOOL_CACHE = 10,      // the process has a caching allocator, which keeps device memory to the end
    // In the others.
    SPOOL_THREAD_END = 16,
    SPOOL_CALL = 17,         // a function
    SPOOL_RETURN = 18,       // 0; or a function, and then it counts only if the innermost call is of that one
    SPOOL_UNWIND = 19,       // all of the thread's calls end
    SPOOL_PUSH = 20,         // the name of a domain, or 0; the message
    SPOOL_POP = 21,          // the same domain
    SPOOL_MARK = 22,         // as SPOOL_PUSH
    SPOOL_RANGE_START = 23,  // SpoolSpan: as SPOOL_PUSH
    SPOOL_OPERATOR = 24,     // SpoolOperator: a SpoolScope; its name
    SPOOL_SPAN_END = 25,     // SpoolSpan: ends either of those two, on any thread. A number makes it a backward one
    SPOOL_API_CALL = 26,     // SpoolApiCall: its name
    SPOOL_KERNEL = 27,       // SpoolKernel: its name
    SPOOL_COPY = 28,         // SpoolTransfer: a direction, as CUPTI numbers them
    SPOOL_SET = 29,          // SpoolTransfer
    SPOOL_ALLOC = 30,        // SpoolMemory: the device
    SPOOL_FREE = 31,         // SpoolMemory: the device
    SPOOL_MEMORY_USED = 32,  // SpoolMemory: the device
    SPOOL_SYNC = 33,         // SpoolSync: what was waited for, as CUPTI numbers it
    SPOOL_EVENT = 34,        // SpoolSync: the event was recorded on a stream. It has no time
    SPOOL_BLOCK = 35,        // SpoolBlock: PyTorch's type of device
    SPOOL_SHORT_CALL = 36,   // SpoolShort: as SPOOL_CALL
    SPOOL_SHORT_RETURN = 37, // SpoolShort: as SPOOL_RETURN
} SpoolKind;

typedef enum SpoolScope { SCOPE_FORWARD, SCOPE_BACKWARD, SCOPE_USER } SpoolScope;

// Text follows the fields, padded with zeros. Fields beyond `field_words` read as 0.
typedef struct SpoolRecord {
    uint8_t kind, field_words;
    uint16_t words; // both count from the start of the record
    uint32_t id;
    int64_t time;
} SpoolRecord;

// In place of a SpoolRecord. Its time counts from that of the chunk's last SPOOL_CALL or SPOOL_RETURN.
typedef struct SpoolShort {
    uint32_t kind_and_delay; // the kind is the low byte
    uint32_t id;
} SpoolShort;

typedef struct SpoolFunction {
    SpoolRecord head;
    uint32_t line, name_length;
} SpoolFunction;

typedef struct SpoolDevice {
    SpoolRecord head;
    uint8_t uuid[16];
} SpoolDevice;

typedef struct SpoolContext {
    SpoolRecord head;
    uint32_t device, reserved;
} SpoolContext;

// Who gave a rank. A launcher that a scheduler started has the scheduler's, but only those of its workers count.
typedef enum SpoolAuthority { RANK_OF_SLURM = 1, RANK_OF_MPI, RANK_OF_TORCH } SpoolAuthority;

typedef struct SpoolRank {
    SpoolRecord head;
    uint32_t authority, world_size; // or 0
} SpoolRank;

typedef struct SpoolSpan {
    SpoolRecord head;
    uint64_t key;      // used once in a process
    uint64_t sequence; // PyTorch's sequence number and 1, or 0
} SpoolSpan;

typedef struct SpoolOperator {
    SpoolSpan span;
    uint32_t inputs, unused; // a name, or 0: the JSON list [dimensions, types, values]
} SpoolOperator;

typedef struct SpoolApiCall {
    SpoolRecord head;
    int64_t end;
    uint32_t thread, correlation, result, is_driver;
} SpoolApiCall;

typedef struct SpoolWork {
    SpoolRecord head;
    int64_t end;
    uint32_t device, context, stream, correlation;
    uint64_t graph, graph_node;
} SpoolWork;

typedef struct SpoolKernel {
    SpoolWork work;
    uint32_t grid[3], block[3];
    uint32_t registers, shared_bytes;
} SpoolKernel;

// Kinds of memory are numbered as by CUPTI.
typedef struct SpoolTransfer {
    SpoolWork work;
    uint64_t bytes;
    uint32_t from_kind, to_kind;
} SpoolTransfer;

typedef struct SpoolMemory {
    SpoolRecord head;
    uint64_t bytes, address;
    uint32_t memory_kind, correlation;
} SpoolMemory;

// A stream or an event that does not apply is NONE.
typedef struct SpoolSync {
    SpoolRecord head;
    int64_t end;
    uint32_t context, stream, correlation, event;
} SpoolSync;

// PyTorch's allocator has given out a block, or with bytes below 0 has taken it back.
typedef struct SpoolBlock {
    SpoolRecord head;
    int64_t bytes;
    uint64_t address, allocated, reserved;
    uint32_t device, unused;
} SpoolBlock;

_Static_assert(sizeof(SpoolSession) == 8192 && sizeof(SpoolChunk) == 32 && sizeof(SpoolRecord) == 16,
               "the format is fixed");
_Static_assert(sizeof(SpoolWork) == 56, "kernels and transfers have their fields after it, so it cannot grow");
