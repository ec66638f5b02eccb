// Options that choose a part of a timeline.
#pragma once

#include "cli/command.h"
#include "timeline/cut.h"

// --step, --device, --start and --end: for a selection, and for a cut.
extern const Option PART_OPTIONS[], CUT_OPTIONS[];

// These are false after they have printed what is wrong.
bool parse_cut(const Arguments *arguments, CutOptions *cut);
bool parse_part(const Arguments *arguments, ws_analyze_options *options);
