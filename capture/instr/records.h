// Records as CUTracer writes them, in NDJSON or as text.
#pragma once

#include "site.h"

// Text that many records share. It is copied whole, which is quicker than by its length.
typedef struct Timestamp {
    uint64_t nanoseconds;
    size_t length;
    char text[48];
} Timestamp;

typedef struct RecordWriter {
    Buffer out;
    uint64_t context, launch, index;
    TmaDecoder *decode_tma;
    size_t launch_length;
    char launch_text[80];
} RecordWriter;

// It never goes back, even if the clock is set back.
void timestamp_advance(Timestamp *time, uint64_t nanoseconds);
void record_writer_start(RecordWriter *writer, uint64_t context, uint64_t launch, TmaDecoder *decode_tma);
void record_write_json(RecordWriter *writer, const Arrival *arrival, const Timestamp *time);
void record_write_text(RecordWriter *writer, const Arrival *arrival);
