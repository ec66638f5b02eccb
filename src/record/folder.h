// A spool folder, read as one timeline.
#pragma once

#include "io/output.h"
#include "record/format.h"
#include "timeline/formats/readers.h"

typedef struct SourceReport {
    uint64_t events;
    uint32_t processes; // in which it started
    char reason[256];   // the first that was given for not recording
} SourceReport;

// Whole once the folder has been read to its end.
typedef struct SpoolReport {
    SourceReport sources[SPOOL_SOURCES];
    uint64_t events, dropped;
    uint32_t holding; // processes in which CUPTI still had records
} SpoolReport;

extern const char *const SPOOL_SOURCE_NAMES[SPOOL_SOURCES];

bool is_spool_folder(const char *path);
Recognizer spool_recognize;
TimelineReader spool_load;
// The same. `report` begins zeroed.
bool spool_folder_read(const Reading *reading, Builder *builder, SpoolReport *report, ws_error *error) MUST_CHECK;
// Writes it as a Chrome trace, in bounded memory. `output` may be NULL, and its failure is left for its commit.
bool spool_folder_write(const char *path, Output *output, SpoolReport *report, Damage *damage,
                        ws_error *error) MUST_CHECK;
// Removes only what a recording puts there, and then the folder.
void spool_folder_remove(const char *path);
