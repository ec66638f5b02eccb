// Any instruction trace as batches of records.
#pragma once

#include "instr/formats/accelsim.h"
#include "instr/formats/cutracer.h"

// Accel-Sim's traces have no entries, and so no `syntax`.
static inline InstrReader *instr_reader_open(Source *source, const EntrySyntax *syntax, const ReadOptions *options,
                                             InstrTrace *trace, ws_error *error) {
    return syntax ? cutracer_open(source, syntax, options, trace, error) : accelsim_open(source, options, trace, error);
}
