// The scanner for aarch64, which always has NEON.
#include "json/scan.h"

#ifdef __aarch64__
#include "json/scan_lists.h"
#include "json/scan_vector.h"

#define SCAN_CODE SCAN_NEON
#include "json/scan_core.h"
#endif
