// The formats that can be read, and how to tell them apart.
#pragma once

#include "instr/formats/entries.h"
#include "timeline/timeline.h"

#define CLP_ADVICE "a CLP archive cannot be read directly; extract it with `clp-s x ARCHIVE FOLDER` and read the result"

typedef struct Format {
    const char *name, *title;
    ws_kind kind;
    // A timeline has these two.
    bool (*recognize)(Text start);
    bool (*load)(Source *source, const ReadOptions *options, Timeline *timeline, ws_error *error);
    // An instruction trace has this.
    const EntrySyntax *syntax;
} Format;

// NULL, with an error that says what the input is instead.
const Format *format_detect(Source *source, const char *path, ws_error *error);
// For commands that work on the entries of an instruction trace. JSON of no known kind is taken for NDJSON.
const EntrySyntax *format_detect_entries(Source *source, const char *path, ws_error *error);
// False, with the error, for a file that is known to need another program first.
bool format_is_readable(Source *source, const char *path, ws_error *error);
