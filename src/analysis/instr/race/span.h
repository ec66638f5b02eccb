// A request, cut into runs of bytes that each lie in one line of memory. Most requests make one, so the checks handle a
// warp at a time and not a lane.
#pragma once

#include "analysis/instr/race/clock.h"
#include "analysis/instr/race/event.h"

enum { WORD_BYTES = 4, LINE_BYTES = 128, LINE_WORDS = LINE_BYTES / WORD_BYTES, ALL_TOUCH_ALL = 7 };

// A bit for each byte of a line.
__extension__ typedef unsigned __int128 LineBytes;

typedef struct LineSpan {
    uint64_t line;
    uint32_t lanes;
    uint8_t start, end;
    uint8_t shift; // neighbouring lanes take 1 << shift bytes each; or ALL_TOUCH_ALL
} LineSpan;

typedef struct LineSpans {
    LineSpan items[2 * LANES];
    size_t count;
} LineSpans;

// The lanes of a span have one clock, if `warp` is given. Those that share their bytes store one value.
void spans_of_access(const Event *event, const WarpClocks *warp, LineSpans *spans);
// Takes the part that is in the first line off the range, which is not empty.
LineSpan span_take(uint64_t *address, uint64_t end, uint32_t lanes);
// Fills the span's bytes of a line with what an event that has values stored.
void span_values(const LineSpan *span, const Event *event, uint32_t line[LINE_WORDS]);
uint32_t words_of_bytes(LineBytes bytes);
unsigned first_byte(LineBytes bytes);

// Bits `first` to `last`.
static inline uint32_t bit_range(unsigned first, unsigned last) {
    return (uint32_t)(BIT(last + 1) - BIT(first));
}

static inline uint32_t words_between(unsigned start, unsigned end) {
    return bit_range(start / WORD_BYTES, (end - 1) / WORD_BYTES);
}

static inline LineBytes span_bytes(const LineSpan *span) {
    return ~(LineBytes)0 >> (LINE_BYTES - span->end + span->start) << span->start;
}

// Those that touch some of these bytes, which are in the span.
static inline uint32_t span_lanes(const LineSpan *span, unsigned start, unsigned end) {
    if (span->shift == ALL_TOUCH_ALL) return span->lanes;
    return bit_range((start - span->start) >> span->shift, (end - 1 - span->start) >> span->shift)
           << first_lane(span->lanes);
}

// Where the bytes end that have the same lanes as this one.
static inline unsigned span_piece_end(const LineSpan *span, unsigned byte) {
    return span->shift == ALL_TOUCH_ALL ? span->end : ((byte >> span->shift) + 1) << span->shift;
}
