// The files that a command reads, how it reads them, and where it writes.
#pragma once

#include "cli/command.h"
#include "cli/console.h"
#include "io/output.h"
#include "trace/format.h"

// --threads, --strict, --no-progress and the knobs for testing.
extern const Option READING_OPTIONS[];

typedef struct InputFile {
    const char *path;
    bool is_from_folder;
} InputFile;

typedef struct Inputs {
    ARRAY(InputFile) files;
    Arena paths;
    bool are_several; // more than one was named, or a folder: output then says which file each part is about
    ws_open_options options;
    Progress progress;
    bool is_strict;
} Inputs;

enum { ANY_KIND = -1 };

// Takes the operands, and replaces each folder by the traces of `kind` in it. Returns an exit status, having printed
// any error. A missing file is `missing_status`, since CUTracer's commands count it as wrong usage.
int inputs_gather(Inputs *inputs, const Arguments *arguments, int kind, int missing_status);
void inputs_free(Inputs *inputs);

// Prints why, and gives NULL, if `path` cannot be written or is one of the inputs. NULL is standard output.
Output *open_output(const Inputs *inputs, const char *path, OutputOptions options);
// Commits and closes. Returns an exit status; a reader that has gone away is no failure.
int finish_output(Output *output);
// All three steps at once.
int write_output(const Inputs *inputs, const char *path, const Buffer *text);
// Prints the damage. Returns EXIT_FAILED if there is any and --strict was given.
int report_damage(const Inputs *inputs, const char *path, const Damage *damage);
int report_strict_failure(const char *path);
