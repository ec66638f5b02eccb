// Finds the launch that a histogram belongs to.
#pragma once

#include "instr/instr.h"
#include "io/chunks.h"

typedef enum LaunchSource { FOUND_NOWHERE, FOUND_BY_HASH, FOUND_BY_NAME, FOUND_IN_TRACE } LaunchSource;

typedef struct FoundLaunch {
    LaunchSource source;
    Kernel kernel;    // only its geometry
    uint64_t matches; // lines of the log; the first is used
} FoundLaunch;

// "7fa" or "0x07FA".
bool parse_kernel_hash(Text text, uint64_t *hash);
// From a name such as "kernel_7fa_iter0_add_hist.csv".
bool hash_of_histogram(const char *path, uint64_t *hash);

// Looks in the log for the hash; then for a graph launch, which has none, by the name of the histogram's kernel or by
// `other_name`; then in the header of the trace beside the histogram.
bool find_launch(const char *log, const char *histogram, uint64_t hash, Text other_name, FoundLaunch *found,
                 ws_error *error) MUST_CHECK;
