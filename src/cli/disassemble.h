// Source lines for the commands that name instructions.
#pragma once

#include "cli/command.h"

// --cubin.
extern const Option SOURCE_OPTIONS[];

// Runs nvdisasm.
ws_disassemble_fn disassemble_cubin;
