#include "instr/formats/readers.h"

#include "instr/formats/accelsim.h"

bool is_cutracer_ndjson(const Reading *reading) {
    return NDJSON_SYNTAX.recognize(reading->start);
}

bool is_cutracer_text(const Reading *reading) {
    return TEXT_SYNTAX.recognize(reading->start);
}

bool is_accelsim(const Reading *reading) {
    return accelsim_recognize(reading->start);
}

InstrReader *open_cutracer_ndjson(const Reading *reading, InstrTrace *trace, ws_error *error) {
    return cutracer_open(reading->source, &NDJSON_SYNTAX, reading->options, trace, error);
}

InstrReader *open_cutracer_text(const Reading *reading, InstrTrace *trace, ws_error *error) {
    return cutracer_open(reading->source, &TEXT_SYNTAX, reading->options, trace, error);
}

InstrReader *open_accelsim(const Reading *reading, InstrTrace *trace, ws_error *error) {
    return accelsim_open(reading->source, reading->options, trace, error);
}
