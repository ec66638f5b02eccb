// The three ways of `convert`. Each returns an exit status.
#pragma once

#include "cli/inputs.h"
#include "convert/chrome_writer.h"
#include "convert/target.h"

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
