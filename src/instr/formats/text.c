// CUTracer's text format. Each record is translated to JSON, so that all that reads NDJSON reads this too.
// The format has no index, time or mask, and a register record has no pc. Those keys are left out, not made up.
#include "instr/formats/text_line.h"
#include "json/emit.h"

typedef struct Translation {
    EntryWorker *worker;
    bool is_open;
    uint32_t first_line;
    TextHeader header;
    size_t operands;
    TextLine uniform;
    uint64_t addresses[LANES];
} Translation;

static void add_numbers(Buffer *json, const uint64_t *numbers, size_t count) {
    buffer_char(json, '[');
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_char(json, ',');
        buffer_uint(json, numbers[i]);
    }
    buffer_char(json, ']');
}

static void open_record(Translation *record, const TextHeader *header, uint32_t line) {
    record->worker->operands.length = record->operands = record->uniform.count = 0;
    record->is_open = true;
    record->first_line = line;
    record->header = *header;
    memset(record->addresses, 0, sizeof record->addresses);
}

// Keys are in byte order, as the NDJSON writer has them.
static bool close_record(Translation *record) {
    if (!record->is_open) return true;
    record->is_open = false;
    const TextHeader *header = &record->header;
    Buffer *json = &record->worker->json;
    json->length = 0;
    buffer_string(json, header->type == ENTRY_ADDRESSES ? "{\"addrs\":" : "{");
    if (header->type == ENTRY_ADDRESSES) add_numbers(json, record->addresses, LANES);
    buffer_string(json, header->type == ENTRY_ADDRESSES ? ",\"cta\":" : "\"cta\":");
    add_numbers(json, header->cta, 3);
    buffer_string(json, ",\"ctx\":\"");
    buffer_hex(json, header->context, 1);
    if (header->type == ENTRY_REGISTERS) {
        buffer_string(json, "\",\"regs\":[");
        buffer_text(json, buffer_view(&record->worker->operands));
        buffer_string(json, "],\"sass\":");
    } else {
        buffer_string(json, "\",\"grid_launch_id\":");
        buffer_uint(json, header->launch_id);
        buffer_string(json, header->type == ENTRY_ADDRESSES ? ",\"ipoint\":\"B\",\"pc\":\"" : ",\"pc\":\"");
        buffer_hex(json, header->pc, 1);
        buffer_string(json, "\",\"sass\":");
    }
    emit_string(json, header->sass);
    buffer_string(json, ",\"source_type\":\"text\",\"type\":");
    emit_string(json, entry_type_name(header->type));
    if (record->uniform.count) buffer_string(json, ",\"uregs\":");
    if (record->uniform.count) add_numbers(json, record->uniform.values, record->uniform.count);
    buffer_string(json, ",\"warp\":");
    buffer_uint(json, header->warp);
    buffer_char(json, '}');
    json->failed |= record->worker->operands.failed;
    return entries_deliver_copy(record->worker, json, record->first_line);
}

// False if the line has no place in the open record.
static bool add_body(Translation *record, const TextLine *line) {
    bool is_register = line->kind == LINE_REGISTERS || line->kind == LINE_UNIFORM;
    if (!record->is_open || record->header.type != (is_register ? ENTRY_REGISTERS : ENTRY_ADDRESSES)) return false;
    if (line->kind == LINE_UNIFORM) record->uniform = *line;
    if (line->kind == LINE_REGISTERS) {
        if (record->operands++) buffer_char(&record->worker->operands, ',');
        add_numbers(&record->worker->operands, line->values, line->count);
    }
    for (size_t i = 0; line->kind == LINE_ADDRESSES && i < line->count; i++)
        record->addresses[line->positions[i]] = line->values[i];
    return true;
}

// The writer ends every line, so a last line without its feed is cut unless it is plainly whole.
static bool is_cut(const EntryWorker *worker, const TextLine *line, Text text) {
    enum { REGISTER_TEXT = sizeof "0x00000000" - 1 };
    if (text_end(text) != worker->scanner.end || line->kind == LINE_BLANK) return false;
    if (line->kind == LINE_HEADER) return line->header.type != ENTRY_OPCODE;
    if (line->kind != LINE_REGISTERS && line->kind != LINE_UNIFORM) return line->kind == LINE_BAD;
    text = text_trim(text);
    bool has_whole_value =
        !memchr(text_end(text) - MIN(text.length, (size_t)REGISTER_TEXT), ' ', MIN(text.length, (size_t)REGISTER_TEXT));
    return !has_whole_value || (line->kind == LINE_REGISTERS && line->count < LANES);
}

static bool add_line(Translation *record, Text text, uint32_t number) {
    EntryWorker *worker = record->worker;
    TextLine line;
    text_line_parse(text, &line);
    bool begins_another = line.kind == LINE_BLANK || text_starts(text_trim(text), "CTX");
    if (begins_another && !close_record(record)) return false;
    if (is_cut(worker, &line, text)) {
        record->is_open &= worker->handler->refuse != NULL;
        return entries_refuse(worker, number, DAMAGE_CUT, REFUSED_LINE, text);
    }
    if (line.kind == LINE_HEADER) open_record(record, &line.header, number);
    if (line.kind == LINE_BLANK || line.kind == LINE_HEADER || (line.kind != LINE_BAD && add_body(record, &line)))
        return true;
    bool is_orphan = !record->is_open && (line.kind == LINE_REGISTERS || line.kind == LINE_UNIFORM);
    return entries_refuse(worker, number, DAMAGE_JUNK, is_orphan ? REFUSED_ORPHAN : REFUSED_LINE, text);
}

// Where the last record that may be unfinished starts. A record is finished by a blank line or by the next header.
static const char *end_of_whole_records(Text text) {
    const char *stop = memrchr(text.data, '\n', text.length);
    while (stop) {
        const char *before = memrchr(text.data, '\n', (size_t)(stop - text.data)),
                   *start = before ? before + 1 : text.data;
        Text line = text_trim(text_between(start, stop));
        if (!line.length) return stop + 1;
        if (text_starts(line, "CTX")) return start;
        stop = before;
    }
    return text.data;
}

static void parse_records(EntryWorker *worker, Piece *piece) {
    Translation record = {.worker = worker};
    Text whole = piece->is_last ? piece->text : text_between(piece->text.data, end_of_whole_records(piece->text));
    Text rest = whole, line;
    uint32_t number = 0;
    while (rest.length && text_split(&rest, '\n', &line) && add_line(&record, line, number))
        number++;
    // Lanes that are left out read as address 0, which is true only if the record was finished.
    if (piece->is_last && record.is_open && record.header.type == ENTRY_ADDRESSES && !record.addresses[LANES - 1] &&
        !worker->handler->refuse)
        entries_refuse(worker, record.first_line, DAMAGE_CUT, REFUSED_LINE, TEXT(""));
    else if (piece->report.error.status == WS_OK)
        close_record(&record);
    piece->consumed = whole.length;
    piece->advance = number;
}

static const char *guess_record(Text text) {
    const char *feed = text_find(text, "\n\nCTX");
    if (feed) return feed + 2;
    feed = text_find(text, "\n\r\nCTX");
    return feed ? feed + 3 : NULL;
}

static bool recognize(Text start) {
    TextLine line = {.kind = LINE_BAD};
    for (Text text; line.kind != LINE_HEADER && text_split(&start, '\n', &text);)
        text_line_parse(text, &line);
    return line.kind == LINE_HEADER;
}

const EntrySyntax TEXT_SYNTAX = {recognize, guess_record, parse_records};
