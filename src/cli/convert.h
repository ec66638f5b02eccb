// The three ways of `convert`. Each returns an exit status.
#pragma once

#include "cli/inputs.h"
#include "convert/chrome_writer.h"

typedef enum Target { TO_CHROME, TO_FOLDED, TO_SQLITE, TO_NDJSON, TO_TEXT, TO_UNKNOWN } Target;

typedef struct Destination {
    const char *path;
    Target target;
} Destination;

int convert_instructions(Inputs *inputs, Destination destination);
// `job` has its cut and its alignment.
int convert_timelines(Inputs *inputs, Destination destination, ChromeJob job);
// In the layout of Ascend's converter, and with its messages if `is_announced`. Takes over `source`.
int convert_compile_log(Inputs *inputs, Source *source, Destination destination, const char *report_folder,
                        bool is_announced);
