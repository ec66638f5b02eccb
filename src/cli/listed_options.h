// The options of a command that help, the manual and completions show.
#pragma once

#include "cli/command.h"

// Begins with only its command set.
typedef struct ListedOptions {
    const Command *command;
    size_t list, index;
} ListedOptions;

// --help comes last, and then NULL.
const Option *listed_options_next(ListedOptions *options);
