// The scanner for x86-64 with AVX2. Files named like this one are compiled for it, and are chosen at run time.
#include "json/scan_lists.h"
#include "json/scan_vector.h"

#define SCAN_CODE SCAN_AVX2
#include "json/scan_core.h"
