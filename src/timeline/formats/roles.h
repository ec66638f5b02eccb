// What host slices do, by the names that frameworks and Python give them.
#pragma once

#include "timeline/timeline.h"

// False if memory is short.
bool give_roles(Timeline *timeline) MUST_CHECK;
// Of a frame's place as PyTorch writes it, without the path up to the module.
bool is_of_standard_library(Text place);
