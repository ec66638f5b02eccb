// The readers of instruction traces. Each gives batches of records.
#pragma once

#include "instr/formats/cutracer.h"
#include "io/reading.h"

// The source must outlive the reader. NULL, with `error` set.
typedef InstrReader *InstrOpener(const Reading *reading, InstrTrace *trace, ws_error *error);

Recognizer is_cutracer_ndjson, is_cutracer_text, is_accelsim, is_cubin;
InstrOpener open_cutracer_ndjson, open_cutracer_text, open_accelsim, open_cubin;
