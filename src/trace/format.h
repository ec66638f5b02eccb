// The formats that can be read, and how to tell them apart.
#pragma once

#include "instr/formats/entries.h"
#include "io/database.h"
#include "timeline/timeline.h"

#define CLP_ADVICE "a CLP archive cannot be read directly; extract it with `clp-s x ARCHIVE FOLDER` and read the result"

typedef enum FormatId {
    FORMAT_SAVED_RANKS,
    FORMAT_CUTRACER,
    FORMAT_CUTRACER_TEXT,
    FORMAT_ACCELSIM,
    FORMAT_SNAPSHOT,
    FORMAT_SAVED_TREE,
    FORMAT_ASCEND_LOG,
    FORMAT_CHROME,
    FORMAT_OWN_DATABASE,
    FORMAT_TORCHTRACER,
    FORMAT_NSYS,
    FORMAT_NVPROF,
    FORMAT_COUNT
} FormatId;

// A timeline without a `load` function is read as Chrome events.
typedef struct Format {
    const char *name, *title;
    const EntrySyntax *syntax; // of an instruction trace
    bool (*recognize)(Text start);
    bool (*load)(Source *source, Timeline *timeline, ws_error *error);
    bool (*recognize_database)(const Database *database);
    bool (*load_database)(const Database *database, Timeline *timeline, ws_error *error);
} Format;

extern const Format FORMATS[FORMAT_COUNT];

static inline ws_kind format_kind(const Format *format) {
    return format->syntax || format == &FORMATS[FORMAT_ACCELSIM] ? WS_INSTRUCTIONS : WS_TIMELINE;
}

// NULL, with an error that says what the input is instead. If it is a database, `database` is left open.
const Format *format_detect(Source *source, const char *path, Database *database, ws_error *error);
// For commands that work on entries. Text that is empty, or JSON of no known kind, is taken for NDJSON.
// NULL if it is not an instruction trace.
const EntrySyntax *format_entry_syntax(Source *source);
// False, with the error, for a file that is known to need another program first.
bool format_is_readable(Source *source, const char *path, ws_error *error);
