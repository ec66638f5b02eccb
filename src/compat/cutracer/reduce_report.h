// What `reduce` prints and saves, in CUTracer's layouts.
#pragma once

#include "compat/cutracer/reduction.h"

typedef struct ReduceReport {
    const char *config_path, *test, *strategy, *report_path, *minimal_path;
    const DelayConfig *config;
    const Reduction *reduction;
} ReduceReport;

void reduce_report_opening(const ReduceReport *report, Buffer *out);
void reduce_report_step(const ReduceReport *report, StepKind kind, size_t which, Buffer *out);
void reduce_report_closing(const ReduceReport *report, Buffer *out);
void reduce_report_as_json(const ReduceReport *report, Buffer *out);
