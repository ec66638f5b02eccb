// A spool folder, read as the text of one Chrome trace.
#pragma once

#include "io/source.h"
#include "record/format.h"

typedef struct SourceReport {
    uint64_t events;
    uint32_t processes; // in which it started
    char reason[256];   // the first that was given for not recording
} SourceReport;

// Whole once the text has been read to its end.
typedef struct SpoolReport {
    SourceReport sources[SPOOL_SOURCES];
    uint64_t events, dropped;
} SpoolReport;

extern const char *const SPOOL_SOURCE_NAMES[SPOOL_SOURCES];

bool is_spool_folder(const char *path);
// `report` may be NULL; otherwise it begins zeroed and outlives the source.
Source *spool_folder_open(const char *path, SpoolReport *report, ws_error *error);
// Opens a spool folder, or else a file.
Source *source_open_trace(const char *path, ws_error *error);
// Removes only what a recording puts there, and then the folder.
void spool_folder_remove(const char *path);
