// Options whose value is a length of time, with its unit.
#pragma once

#include "cli/command.h"

// Nanoseconds, or NO_TIME if it was not given. False after it has printed what is wrong.
bool option_time(const Arguments *arguments, const char *name, int64_t *time);
