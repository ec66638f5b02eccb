// Every event's arguments, kept as the JSON that they came as, or that their reader made of them. They are most of a
// trace and are seldom read, so they are compressed in blocks, and a block is unpacked when one of its texts is wanted.
#pragma once

#include <zstd.h>

#include "timeline/timeline.h"
#include "json/value.h"

// Begins zeroed.
typedef struct TextWriter {
    struct OpenBlock {
        TextBlock block;
        Buffer text;
    } open[TEXT_KINDS];
    ZSTD_CCtx *packer;
} TextWriter;

// These give false if memory is short. Positions of one kind must rise.
bool text_writer_add(TextWriter *writer, Timeline *timeline, TextKind kind, uint64_t position, Text text) MUST_CHECK;
// `time` is NO_TIME for an event that is about the whole trace.
bool text_writer_add_event(TextWriter *writer, Timeline *timeline, uint64_t record, int64_t time, Text text) MUST_CHECK;
bool text_writer_flush(TextWriter *writer, Timeline *timeline) MUST_CHECK;
// Flushes, and orders the blocks.
bool text_writer_finish(TextWriter *writer, Timeline *timeline) MUST_CHECK;
void text_writer_free(TextWriter *writer);

// NULL if there is no such text.
const TextBlock *text_block_holding(const Timeline *timeline, TextKind kind, uint64_t position);

// Begins zeroed but for its timeline, which needs its arguments. It keeps one block, so it is best asked in order.
typedef struct TextReader {
    const Timeline *timeline;
    const TextBlock *block;
    Buffer text, object;
    Indexes starts; // of the block's texts, and one more
    ZSTD_DCtx *unpacker;
    size_t last_correlation;
    bool failed;     // memory was short, or else:
    bool is_damaged; // a block was not what it should be
} TextReader;

// These are valid until the next call. The text is empty, and the value absent, if there is none.
Text text_reader_get(TextReader *reader, TextKind kind, uint64_t position);
// The JSON object of the arguments of a row of any kind but whole events. A slice's need its record too.
Value text_reader_arguments(TextReader *reader, TextKind kind, uint32_t row);
// True, or else false with the error that `failed` stands for.
bool text_reader_check(const TextReader *reader, ws_error *error);
void text_reader_free(TextReader *reader);
