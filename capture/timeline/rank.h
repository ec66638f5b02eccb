#pragma once

#include "record/format.h"

// The rank that a launcher has given this process. Of no authority if none has.
SpoolRank rank_from_environment(void);
