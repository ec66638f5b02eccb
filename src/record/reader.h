// Walks the chunks and records of a spool file, and notes what is damaged.
#pragma once

#include "io/stream.h"
#include "record/format.h"

typedef struct SpoolReader {
    FileStream *file;
    uint64_t next; // where the next chunk should be
    SpoolChunk chunk;
    uint64_t chunk_offset;
    Buffer records;
    size_t taken;
    int64_t base; // of short records, or -1
} SpoolReader;

typedef struct SpoolItem {
    union {
        SpoolRecord head;
        SpoolFunction function;
        SpoolDevice device;
        SpoolSpan span;
        SpoolOperator operation;
        SpoolApiCall call;
        SpoolWork work;
        SpoolKernel kernel;
        SpoolTransfer transfer;
        SpoolMemory memory;
        SpoolContext context;
        SpoolRank rank;
        SpoolSync sync;
        SpoolBlock block;
    };
    Text text; // valid until the next chunk
    uint64_t offset;
} SpoolItem;

// Loads the next chunk of stream 0, or else of any other stream. False at the end, or with an error.
bool spool_next_chunk(SpoolReader *reader, bool is_of_first_stream, ReadReport *report);
// A short record is given in its full form.
bool spool_next_item(SpoolReader *reader, SpoolItem *item, ReadReport *report);
void spool_note_damage(ReadReport *report, DamageKind kind, uint64_t offset);
