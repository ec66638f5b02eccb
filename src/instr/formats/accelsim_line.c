#include "instr/formats/accelsim_line.h"

ALWAYS_INLINE Text take_word(Text *rest) {
    const char *at = rest->data, *end = text_end(*rest);
    while (at < end && (uint8_t)*at <= ' ' && *at)
        at++;
    const char *start = at;
    while (at < end && ((uint8_t)*at > ' ' || !*at))
        at++;
    *rest = text_between(at, end);
    return text_between(start, at);
}

static bool to_small(Text word, unsigned base, uint32_t *number) {
    uint64_t wide;
    if (!text_to_uint(word, base, &wide) || wide > UINT32_MAX) return false;
    *number = (uint32_t)wide;
    return true;
}

bool accel_parse_triple(Text text, uint32_t triple[3]) {
    if (text_skip(&text, "(") && text_ends(text, ")")) text.length--;
    Text part;
    for (int axis = 0; axis < 3; axis++)
        if (!text_split(&text, ',', &part) || !to_small(text_trim(part), 10, &triple[axis])) return false;
    return !text.data;
}

static bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool take_registers(Text *rest) {
    uint32_t count;
    if (!to_small(take_word(rest), 10, &count)) return false;
    for (; count; count--) {
        Text name = take_word(rest);
        if (!name.length || !is_capital(name.data[0])) return false;
    }
    return true;
}

static bool take_address(Text *rest, uint64_t *address) {
    Text word = take_word(rest);
    text_skip(&word, "0x");
    return text_to_uint(word, 16, address);
}

static bool take_addresses(Text *rest, uint32_t mask, uint64_t addresses[LANES]) {
    enum { LISTED, STRIDED, STEPPED };
    uint32_t mode;
    uint64_t address = 0;
    int64_t step = 0;
    if (!to_small(take_word(rest), 10, &mode) || mode > STEPPED) return false;
    if (mode != LISTED && !take_address(rest, &address)) return false;
    if (mode == STRIDED && !text_to_int(take_word(rest), &step)) return false;
    memset(addresses, 0, LANES * sizeof *addresses);
    FOR_EACH_LANE (lane, mask) {
        bool is_first = lane == first_lane(mask);
        if (mode == LISTED && !take_address(rest, &address)) return false;
        if (mode == STEPPED && !is_first && !text_to_int(take_word(rest), &step)) return false;
        if (!is_first) address += (uint64_t)step;
        addresses[lane] = address;
    }
    return true;
}

// The numbers before the first name end with the pc, the mask and a count of registers.
static bool take_place(Text *rest, AccelLine *line) {
    enum { FIXED = 3, PLACE = 4, MOST = PLACE + 1 + FIXED, MASK_DIGITS = 8 };
    Text words[MOST], word;
    size_t count = 0;
    const char *end = text_end(*rest);
    while ((word = take_word(rest)).length && !is_capital(word.data[0])) {
        if (count == MOST) return false;
        words[count++] = word;
    }
    if (count < FIXED) return false;
    size_t extra = count - FIXED;
    line->is_raw = extra >= PLACE;
    if (extra % PLACE > 1 || (extra % PLACE && !to_small(words[extra - 1], 10, &line->source_line))) return false;
    for (size_t i = 0; line->is_raw && i < PLACE; i++)
        if (!to_small(words[i], 10, i < 3 ? &line->cta[i] : &line->warp)) return false;
    *rest = text_between(words[count - 1].data, end);
    return text_to_uint(words[extra], 16, &line->pc) && words[extra + 1].length == MASK_DIGITS &&
           to_small(words[extra + 1], 16, &line->mask);
}

static bool parse_record(Text rest, AccelLine *line, uint64_t addresses[LANES]) {
    if (!take_place(&rest, line)) return false;
    const char *start = rest.data;
    if (!take_registers(&rest)) return false;
    Text opcode = take_word(&rest);
    if (!opcode.length || !is_capital(opcode.data[0]) || !take_registers(&rest)) return false;
    line->text = text_between(start, rest.data);
    uint32_t width;
    if (!to_small(take_word(&rest), 10, &width)) return false;
    line->has_addresses = width != 0;
    if (width && !take_addresses(&rest, line->mask, addresses)) return false;
    Text immediate = take_word(&rest);
    int64_t negative;
    line->has_immediate = immediate.length != 0;
    if (line->has_immediate && !text_to_uint(immediate, 10, &line->number)) {
        if (!text_to_int(immediate, &negative)) return false;
        line->number = (uint64_t)negative;
    }
    return !take_word(&rest).length;
}

static AccelKind parse(Text text, AccelLine *line, uint64_t addresses[LANES]) {
    if (!text.length || text.data[0] == '#') return ACCEL_BLANK;
    if (hex_digit(text.data[0]) >= 0) return parse_record(text, line, addresses) ? ACCEL_RECORD : ACCEL_BAD;
    if (text_skip(&text, "-")) {
        line->text = text;
        return text_find(text, "=") ? ACCEL_SETTING : ACCEL_BAD;
    }
    if (text_skip(&text, "thread block = ")) return accel_parse_triple(text, line->cta) ? ACCEL_BLOCK : ACCEL_BAD;
    if (text_skip(&text, "warp = ")) return to_small(text, 10, &line->warp) ? ACCEL_WARP : ACCEL_BAD;
    return text_skip(&text, "insts = ") && text_to_uint(text, 10, &line->number) ? ACCEL_COUNT : ACCEL_BAD;
}

void accel_line_parse(Text text, AccelLine *line, uint64_t addresses[LANES]) {
    *line = (AccelLine){0};
    line->kind = (uint8_t)parse(text_trim(text), line, addresses);
}

void accel_write_sass(Text text, Buffer *out) {
    Text rest = text, opcode = {0};
    uint32_t targets = 0;
    to_small(take_word(&rest), 10, &targets);
    for (uint32_t i = 0; i <= targets; i++)
        opcode = take_word(&rest);
    buffer_text(out, opcode);
    const char *separator = " ";
    for (Text word; (word = take_word(&text)).length;) {
        if (word.data == opcode.data || !is_capital(word.data[0])) continue;
        buffer_string(out, separator);
        buffer_text(out, text_is(word, "R255") ? TEXT("RZ") : word);
        separator = ", ";
    }
}
