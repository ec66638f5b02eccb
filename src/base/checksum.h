// XXH3, for telling whether bytes have changed. Stored formats depend on it.
#pragma once

#include "base/text.h"

uint64_t checksum_of(Text bytes);
