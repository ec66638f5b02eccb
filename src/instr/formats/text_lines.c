#include "instr/formats/text_lines.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "instr/instr.h"

enum { REGISTER_DIGITS = 8, ADDRESS_DIGITS = 16, ADDRESSES_PER_LINE = 4 };

static void add_lane(Buffer *out, unsigned lane, uint64_t value, size_t digits) {
    buffer_add(out, (char[]){'T', (char)('0' + lane / 10), (char)('0' + lane % 10), ':', ' '}, 5);
    buffer_hex(out, value, digits);
    buffer_char(out, ' ');
}

void text_write_register(Buffer *out, uint64_t position, const uint64_t *values) {
    buffer_string(out, "  * ");
    for (unsigned lane = 0; lane < LANES; lane++) {
        buffer_string(out, "Reg");
        buffer_uint(out, position);
        buffer_char(out, '_');
        add_lane(out, lane, values[lane], REGISTER_DIGITS);
    }
    buffer_char(out, '\n');
}

void text_write_uniforms(Buffer *out, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%sUR%zu: 0x%08" PRIx64 " ", i ? "" : "  * UR: ", i, values[i]);
    if (count) buffer_char(out, '\n');
}

void text_write_addresses(Buffer *out, const uint64_t *addresses) {
    buffer_string(out, "  Memory Addresses:\n  * ");
    for (unsigned lane = 0, written = 0; lane < LANES; lane++) {
        if (!addresses[lane]) continue;
        add_lane(out, lane, addresses[lane], ADDRESS_DIGITS);
        if (++written % ADDRESSES_PER_LINE == 0 && lane != LANES - 1) buffer_string(out, "\n    ");
    }
    buffer_char(out, '\n');
}

// A reader knows the end of an opcode record by its semicolon.
void text_write_sass(Buffer *out, Text sass) {
    sass = text_trim(sass);
    utf8_append_visible(out, sass.length ? sass : TEXT("UNKNOWN"));
    if (!text_ends(sass, ";")) buffer_string(out, " ;");
}
