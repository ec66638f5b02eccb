// CLP archives, which only the program clp-s can make.
#pragma once

#include "main_log.h"

#define CLP_ENDING ".clp"

// Replaces the NDJSON file by an archive, named by the first `base_length` bytes of its absolute path and CLP_ENDING.
// If that fails, the file stays and the log says why.
void clp_pack(const MainLog *log, const char *path, size_t base_length);
