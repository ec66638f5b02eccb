// The processor's vectors. On x86-64, only for files that are compiled for AVX2.
#pragma once

#ifdef __aarch64__
#include "json/neon.h"
#else
#include "json/avx2.h"
#endif
