// The part of a timeline that a caller's options choose.
#pragma once

#include "timeline/selection.h"

bool options_choose_a_part(const ws_analyze_options *options);
bool choice_of_options(const ws_analyze_options *options, Choice *choice, ws_error *error) MUST_CHECK;
