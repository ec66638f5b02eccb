// The outputs of Ascend's compile_trace_log.py.
#pragma once

#include "timeline/formats/ascend_log.h"

// Both sort by process.
void compile_trace_write(CompileLog *log, Buffer *out);
// `all_lines` is upstream's datalog.txt; `failed_operations` its check_info.txt. Call it before the other.
void compile_reports_write(CompileLog *log, Buffer *all_lines, Buffer *failed_operations);
