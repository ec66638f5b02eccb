#include "instr/formats/text_line.h"

static bool take_space(Text *rest) {
    size_t before = rest->length;
    while (rest->length && is_space(rest->data[0]))
        *rest = text_from(*rest, 1);
    return rest->length < before;
}

static bool take_number(Text *rest, unsigned base, uint64_t *number) {
    return text_to_uint(text_take_digits(rest, base), base, number);
}

static bool take_dash(Text *rest) {
    return take_space(rest) && text_skip(rest, "-") && take_space(rest);
}

// "LABEL 12 - "
static bool take_labelled(Text *rest, const char *label, uint64_t *number) {
    return text_skip(rest, label) && take_space(rest) && take_number(rest, 10, number) && take_dash(rest);
}

static bool take_context(Text *rest, uint64_t *context) {
    *context = 0;
    return text_skip(rest, "(nil)") || (text_skip(rest, "0x") && take_number(rest, 16, context));
}

static bool take_cta(Text *rest, uint64_t cta[3]) {
    return text_skip(rest, "CTA") && take_space(rest) && take_number(rest, 10, &cta[0]) && text_skip(rest, ",") &&
           take_number(rest, 10, &cta[1]) && text_skip(rest, ",") && take_number(rest, 10, &cta[2]) && take_dash(rest);
}

static bool parse_header(Text rest, TextHeader *header) {
    if (!take_space(&rest) || !take_context(&rest, &header->context) || !take_dash(&rest)) return false;
    bool has_pc = text_starts(rest, "kernel_launch_id"), has_body = text_ends(rest, ":");
    if (has_pc && !take_labelled(&rest, "kernel_launch_id", &header->launch_id)) return false;
    if (!take_cta(&rest, header->cta) || !take_labelled(&rest, "warp", &header->warp)) return false;
    if (has_pc && !take_labelled(&rest, "PC", &header->pc)) return false;
    header->sass = text_trim((Text){rest.data, rest.length - has_body});
    header->type = !has_pc ? ENTRY_REGISTERS : has_body ? ENTRY_ADDRESSES : ENTRY_OPCODE;
    return header->sass.length && (has_body || (has_pc && text_ends(rest, ";")));
}

// "Reg0_T03: 0x1f", "UR3: 0x1f" or "T03: 0x1f", each with its position.
static bool parse_values(Text rest, LineKind kind, TextLine *line) {
    enum { ADDRESS_DIGITS = 16 };
    for (line->count = 0; rest.length; line->count++) {
        uint64_t operand, position;
        if (kind == LINE_REGISTERS &&
            !(text_skip(&rest, "Reg") && take_number(&rest, 10, &operand) && text_skip(&rest, "_")))
            return false;
        if (line->count == LANES || !text_skip(&rest, kind == LINE_UNIFORM ? "UR" : "T") ||
            !take_number(&rest, 10, &position) || position >= LANES || !text_skip(&rest, ":") || !take_space(&rest) ||
            !text_skip(&rest, "0x"))
            return false;
        if (kind != LINE_ADDRESSES && position != line->count) return false;
        size_t before = rest.length;
        line->positions[line->count] = (uint8_t)position;
        if (!take_number(&rest, 16, &line->values[line->count])) return false;
        if (kind == LINE_ADDRESSES && before - rest.length != ADDRESS_DIGITS) return false;
        if (rest.length && !take_space(&rest)) return false;
    }
    return true;
}

static LineKind parse(Text rest, TextLine *line) {
    if (!rest.length) return LINE_BLANK;
    if (text_skip(&rest, "CTX")) return parse_header(rest, &line->header) ? LINE_HEADER : LINE_BAD;
    if (text_is(rest, "Memory Addresses:")) return LINE_ADDRESS_TITLE;
    bool has_star = text_skip(&rest, "*");
    take_space(&rest);
    LineKind kind = LINE_ADDRESSES;
    if (text_starts(rest, "Reg")) kind = LINE_REGISTERS;
    if (has_star && text_skip(&rest, "UR:")) kind = LINE_UNIFORM;
    take_space(&rest);
    return parse_values(rest, kind, line) ? kind : LINE_BAD;
}

void text_line_parse(Text text, TextLine *line) {
    line->kind = parse(text_trim(text), line);
}
