// The tally of a `stress` search, in CUTracer's layouts.
#pragma once

#include "base/buffer.h"

enum { ALL_WARPGROUPS = -1 };

typedef struct Attempt {
    int64_t delay_ns, warpgroup, index;
} Attempt;

typedef struct StressReport {
    const char *folder;
    double enable_probability;
    uint64_t completed, reproductions, faults, timeouts;
    Attempt first_hit; // if there are reproductions
} StressReport;

// Makes `path` the sealed name of a file in the report's folder. False if memory is short.
bool stress_name_file(const StressReport *report, const char *name, Buffer *path) MUST_CHECK;
bool stress_name_dump(const StressReport *report, Attempt attempt, Buffer *path) MUST_CHECK;
// An attempt's part of stress.log. Empty texts are left out.
void stress_log_entry(Attempt attempt, Text output, Text errors, const char *problem, Buffer *out);
void stress_report_as_json(const StressReport *report, Buffer *out);
void stress_report_as_text(const StressReport *report, const char *saved_config, Buffer *out);
