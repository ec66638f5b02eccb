// What the databases of Nsight Systems and nvprof share: both store CUPTI's activity records, a table for each kind.
// Once `error` is set, these do nothing and the loops over rows end.
#pragma once

#include "timeline/formats/readers.h"

#define CUPTI_TABLE(name) "CUPTI_ACTIVITY_KIND_" name

typedef struct Cupti {
    const Database *database;
    Builder *builder;
    Timeline *timeline; // the builder's
    ws_error *error;
    Map strings;                   // by their id in the database
    Map demangled;                 // by name
    Map threads;                   // tracks, by process and thread
    Map process_numbers;           // 0, 1, ... by process
    Map gpus;                      // the GPU behind a process's device number, where the database says
    Map working;                   // has a key for each process with work on a device
    Map gpu_names, gpu_properties; // the latter are the members of JSON objects
    struct {
        uint64_t process;
        uint32_t number;
    } last_process;         // its number counts from 1 here
    Symbols streams;        // a stream's `link` is its track
    bool has_processes;     // device rows say whose they are
    bool numbers_by_gpu;    // since processes give one number to different GPUs
    unsigned pageable_kind; // the number that the kinds of memory count from
    uint32_t api_category, operator_category, range_category;
    Buffer scratch;
    Buffer arguments; // of the event in hand, with a comma after each
} Cupti;

typedef struct CuptiSlice {
    int64_t start, duration;
    uint64_t correlation, record;
    Label label;
} CuptiSlice;

Cupti cupti_begin(const Database *database, Builder *builder, ws_error *error);
// True if there was no error.
bool cupti_end(Cupti *cupti);

void cupti_check(Cupti *cupti, bool has_memory);
uint32_t cupti_name(Cupti *cupti, Text text);
void cupti_read_strings(Cupti *cupti, const char *table, const char *columns);
// The string whose id is in the column, or the text that is there itself. NO_NAME if there is neither.
uint32_t cupti_string(Cupti *cupti, const Rows *rows, int column);
// `process` is all that identifies it; its low 24 bits are the pid.
uint32_t cupti_thread(Cupti *cupti, uint64_t process, uint32_t thread);
// The GPU behind a process's device number, and the number that its device gets.
uint32_t cupti_gpu(const Cupti *cupti, uint64_t process, uint32_t *device);
uint64_t cupti_correlation(Cupti *cupti, uint64_t process, const Rows *rows, int column);

// Counts the row as a record and reads its first two columns as a start and an end. False for a bad row, which is
// noted.
bool cupti_read_times(Cupti *cupti, const Rows *rows, CuptiSlice *slice);
// The same for a row with one time.
bool cupti_read_time(Cupti *cupti, const Rows *rows, int column, int64_t *time);
void cupti_skip_row(Cupti *cupti, const Rows *rows);
// These give what they add the arguments in hand. Those for slices return it, or NONE.
uint32_t cupti_add_slice(Cupti *cupti, CuptiSlice slice);
// The same with a label that is made already.
uint32_t cupti_add_labelled(Cupti *cupti, CuptiSlice slice, uint32_t label);
// `slice` needs no name, category or kind.
uint32_t cupti_add_range(Cupti *cupti, CuptiSlice slice, Text text, bool is_open, Place place);
void cupti_add_mark(Cupti *cupti, int64_t time, uint32_t name, uint32_t track);
// `kind` is CUPTI's, counted from pageable.
void cupti_add_allocation(Cupti *cupti, Allocation allocation, int64_t device, int64_t kind);

// In cupti_arguments.c. Opens a table of events, whole if their arguments are needed.
Rows cupti_open_events(Cupti *cupti, const char *table, const char *columns);
// Makes the row's columns the arguments in hand.
void cupti_take_arguments(Cupti *cupti, const Rows *rows);
// Gives them to a row of the timeline.
void cupti_give_arguments(Cupti *cupti, TextKind kind, size_t row);
// The names and properties of GPUs, from a table with the columns `id` and `name`.
void cupti_read_gpus(Cupti *cupti, const char *table);
void cupti_describe_device(Cupti *cupti, uint32_t index, uint32_t gpu);

// Whether it is one of those that cupti_read_device_tables reads.
bool cupti_is_device_table(const Database *database, const char *table);
// Kernels, copies, fills, graphs and waits, in cupti_device.c.
void cupti_read_device_tables(Cupti *cupti);
