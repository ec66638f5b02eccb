// One report of Compute Sanitizer: a title, and the indented lines under it.
#pragma once

#include "compat/sanitizer/problems.h"

// `lines` have no prefix and no indent, and each ends in a line feed. False if memory is short.
bool report_parse(Text lines, const char *path, uint64_t line, Problems *problems) MUST_CHECK;
// The number that `text` starts with, which may have commas in it; or -1.
int64_t leading_count(Text text);
