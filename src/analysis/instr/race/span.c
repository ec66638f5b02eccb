#include "analysis/instr/race/span.h"

LineSpan span_take(uint64_t *address, uint64_t end, uint32_t lanes) {
    unsigned start = *address % LINE_BYTES, length = (unsigned)MIN(end - *address, LINE_BYTES - start);
    LineSpan span = {*address / LINE_BYTES, lanes, (uint8_t)start, (uint8_t)(start + length), ALL_TOUCH_ALL};
    *address += length;
    return span;
}

static bool store_the_same(const Event *event, unsigned lane, unsigned other) {
    for (unsigned row = 1; row < event->row_count; row++)
        if (event->rows[row][lane] != event->rows[row][other]) return false;
    return true;
}

// The lanes from the first of `rest` on whose addresses are `step` apart, up to lane `most`.
static uint32_t run_of(const Event *event, const WarpClocks *warp, uint32_t rest, uint32_t step, unsigned most) {
    unsigned first = first_lane(rest), lane = first + 1;
    const uint32_t *addresses = event->rows[0];
    while (lane < most && rest >> lane & 1 && addresses[lane] == addresses[lane - 1] + step &&
           (!warp || warp->of[lane] == warp->of[first]) && (step || store_the_same(event, lane, first)))
        lane++;
    return bit_range(first, lane - 1);
}

void spans_of_access(const Event *event, const WarpClocks *warp, LineSpans *spans) {
    unsigned width = event->width, shift = first_lane(width);
    spans->count = 0;
    for (uint32_t rest = event->mask, lanes; rest; rest &= ~lanes) {
        unsigned lane = first_lane(rest);
        uint64_t address = event_address(event, lane), end = address + width;
        unsigned start = address % LINE_BYTES;
        lanes = run_of(event, warp, rest, 0, LANES);
        if (lanes != 1U << lane || address & (width - 1) || width != 1U << shift) {
            while (address != end)
                spans->items[spans->count++] = span_take(&address, end, lanes);
            continue;
        }
        lanes = run_of(event, warp, rest, width, MIN(lane + ((LINE_BYTES - start) >> shift), (unsigned)LANES));
        unsigned count = LANES - (unsigned)__builtin_clz(lanes) - lane;
        spans->items[spans->count++] = (LineSpan){address / LINE_BYTES, lanes, (uint8_t)start,
                                                  (uint8_t)(start + (count << shift)), (uint8_t)shift};
    }
}

void span_values(const LineSpan *span, const Event *event, uint32_t line[LINE_WORDS]) {
    unsigned lane = first_lane(span->lanes);
    uint8_t *bytes = (uint8_t *)line;
    if (span->shift == first_lane(WORD_BYTES)) {
        memcpy(bytes + span->start, event->rows[1] + lane, span->end - span->start);
        return;
    }
    for (unsigned byte = span->start; byte < span->end; lane++) {
        unsigned offset = (byte - event->rows[0][lane]) % LINE_BYTES;
        for (; offset < event->width && byte < span->end; offset++)
            bytes[byte++] = (uint8_t)(event->rows[1 + offset / WORD_BYTES][lane] >> offset % WORD_BYTES * 8);
    }
}

uint32_t words_of_bytes(LineBytes bytes) {
    uint32_t words = 0;
    for (unsigned word = 0; bytes; word++, bytes >>= WORD_BYTES)
        words |= (uint32_t)((bytes & 0xf) != 0) << word;
    return words;
}

unsigned first_byte(LineBytes bytes) {
    return (unsigned)((uint64_t)bytes ? __builtin_ctzll((uint64_t)bytes)
                                      : 64 + __builtin_ctzll((uint64_t)(bytes >> 64)));
}
