#include "sql/records.h"

#include <stdlib.h>

#include "instr/warp_ids.h"

struct RecordScan {
    Row row; // its index is in the batch, and its position in the trace
    Reading input;
    InstrReader *reader;
    InstrBatch batch;
    size_t next, given;
    InstrTrace model;
};

RecordScan *record_scan_open(Store *store, unsigned wants) {
    ws_trace *trace = store->trace;
    ws_error *error = &store->workspace->error;
    RecordScan *scan = calloc(1, sizeof *scan);
    if (!scan) {
        fail_memory(error);
        return NULL;
    }
    scan->row = (Row){store, .table = &RECORDS_TABLE};
    scan->model.wants = wants;
    pthread_mutex_lock(&trace->lock);
    if (trace_begin_reading(trace, &scan->input, error))
        scan->reader = trace->format->open(&scan->input, &scan->model, error);
    pthread_mutex_unlock(&trace->lock);
    if (scan->reader) return scan;
    error_name_file(error, trace->path);
    record_scan_close(scan);
    return NULL;
}

static bool read_batch(RecordScan *scan) {
    Store *store = scan->row.store;
    ws_error *error = &store->workspace->error;
    bool has_batch = scan->reader->next(scan->reader, &scan->batch, error);
    error_name_file(error, store->trace->path);
    if (scan->model.records >= store->input.records) {
        store->input.records = scan->model.records;
        store->damage = scan->model.damage;
    }
    store->is_read |= !has_batch;
    return has_batch;
}

const Row *record_scan_next(RecordScan *scan) {
    for (; scan->next == scan->batch.count; scan->next = 0)
        if (!read_batch(scan)) return NULL;
    scan->row.index = (uint32_t)scan->next++;
    scan->row.position = scan->given++;
    return &scan->row;
}

void record_scan_close(RecordScan *scan) {
    if (!scan) return;
    instr_reader_close(scan->reader);
    source_close(scan->input.source);
    instr_trace_free(&scan->model);
    free(scan);
}

static const InstrTrace *model_of(const Row *row) {
    return &((const RecordScan *)row)->model;
}

static const InstrRecord *record_of(const Row *row) {
    return &((const RecordScan *)row)->batch.records[row->index];
}

CELL_READER(id) {
    return cell_uint(row->position);
}

CELL_READER(kernel) {
    const Kernel *header = launch_kernel(model_of(row), record_of(row)->launch);
    return header ? cell_text(header->name) : CELL_UNKNOWN;
}

CELL_READER(launch) {
    uint64_t number = model_of(row)->launches.items[record_of(row)->launch].id;
    return cell_if(number != NO_LAUNCH_ID, cell_uint(number));
}

static Cell block_index(const Row *row, unsigned shift, uint64_t mask) {
    BlockPlace place = instr_block_place(model_of(row), record_of(row)->warp_slot);
    return cell_if(place.is_known, cell_uint(place.block >> shift & mask));
}

CELL_READER(cta_x) {
    return block_index(row, 0, UINT32_MAX);
}

CELL_READER(cta_y) {
    return block_index(row, 32, UINT16_MAX);
}

CELL_READER(cta_z) {
    return block_index(row, 48, UINT16_MAX);
}

CELL_READER(warp) {
    return cell_int(instr_warp(model_of(row), record_of(row)->warp_slot).number);
}

CELL_READER(pc) {
    const Site *site = &model_of(row)->sites.items[record_of(row)->site];
    return cell_if(site->has_pc, cell_uint(site->pc));
}

CELL_READER(opcode) {
    const Sass *instruction = record_sass(model_of(row), record_of(row));
    return instruction ? cell_text(instruction->mnemonic) : CELL_UNKNOWN;
}

CELL_READER(sass) {
    const Sass *instruction = record_sass(model_of(row), record_of(row));
    return instruction ? cell_text(instruction->text) : CELL_UNKNOWN;
}

CELL_READER(kind) {
    static const char *const TERMS[RECORD_KINDS] = {"opcode", "registers", "addresses", "values",
                                                    "tma",    "sync",      "other"};
    return cell_string(TERMS[record_of(row)->kind]);
}

CELL_READER(active_mask) {
    return cell_if(record_of(row)->has_mask, cell_int(record_of(row)->mask));
}

CELL_READER(active_lanes) {
    return cell_if(record_of(row)->has_mask, cell_int(__builtin_popcount(record_of(row)->mask)));
}

CELL_READER(is_execution) {
    return cell_int(record_of(row)->is_execution);
}

static Buffer *begin_list(const Row *row) {
    Buffer *text = &row->store->workspace->text;
    text->length = 0;
    buffer_char(text, '[');
    return text;
}

static Cell end_list(const Row *row, Buffer *text) {
    buffer_char(text, ']');
    return cell_if(!text->failed || store_fail_memory(row->store), cell_text(buffer_view(text)));
}

// A lane outside the mask holds junk, so it is null.
static void add_lane(Buffer *text, size_t lane, uint32_t mask, uint64_t value) {
    if (lane) buffer_char(text, ',');
    if (mask & BIT(lane))
        buffer_uint(text, value);
    else
        buffer_string(text, "null");
}

static Cell lists_of_lanes(const Row *row, const LaneWords *words, size_t count) {
    Buffer *text = begin_list(row);
    for (size_t i = 0; i < count; i++) {
        buffer_string(text, i ? ",[" : "[");
        for (size_t lane = 0; lane < LANES; lane++)
            add_lane(text, lane, record_of(row)->mask, words[i][lane]);
        buffer_char(text, ']');
    }
    return end_list(row, text);
}

CELL_READER(addresses) {
    const InstrRecord *record = record_of(row);
    if (!record_has_addresses(record)) return CELL_UNKNOWN;
    Buffer *text = begin_list(row);
    for (size_t lane = 0; lane < LANES; lane++)
        add_lane(text, lane, record->mask, record->addresses->of[lane]);
    return end_list(row, text);
}

CELL_READER(memory_values) {
    const InstrRecord *record = record_of(row);
    return record_has_addresses(record) && record->addresses->words
               ? lists_of_lanes(row, record->addresses->values, record->addresses->words)
               : CELL_UNKNOWN;
}

static const Registers *registers_of(const Row *row) {
    return record_of(row)->kind == RECORD_REGISTERS ? record_of(row)->registers : NULL;
}

CELL_READER(registers) {
    const Registers *all = registers_of(row);
    return all ? lists_of_lanes(row, all->values, all->count) : CELL_UNKNOWN;
}

CELL_READER(uniform_registers) {
    const Registers *all = registers_of(row);
    if (!all) return CELL_UNKNOWN;
    Buffer *text = begin_list(row);
    for (size_t i = 0; i < all->uniform_count; i++) {
        if (i) buffer_char(text, ',');
        buffer_uint(text, registers_uniform(all)[i]);
    }
    return end_list(row, text);
}

static const SqlColumn RECORD_COLUMNS[] = {
    {"id", SQL_INTEGER, id},
    {"kernel", SQL_TEXT, kernel},
    {"launch", SQL_INTEGER, launch},
    {"cta_x", SQL_INTEGER, cta_x, 0, WANTS_BLOCKS},
    {"cta_y", SQL_INTEGER, cta_y, 0, WANTS_BLOCKS},
    {"cta_z", SQL_INTEGER, cta_z, 0, WANTS_BLOCKS},
    {"warp", SQL_INTEGER, warp},
    {"pc", SQL_ADDRESS, pc},
    {"opcode", SQL_TEXT, opcode},
    {"sass", SQL_TEXT, sass},
    {"kind", SQL_TEXT, kind},
    {"active_mask", SQL_INTEGER, active_mask},
    {"active_lanes", SQL_INTEGER, active_lanes},
    {"is_execution", SQL_INTEGER, is_execution},
    {"addresses", SQL_TEXT, addresses, IS_WRITTEN, WANTS_ADDRESSES},
    {"memory_values", SQL_TEXT, memory_values, IS_WRITTEN, WANTS_ADDRESSES | WANTS_MEMORY_VALUES},
    {"registers", SQL_TEXT, registers, IS_WRITTEN, WANTS_REGISTERS},
    {"uniform_registers", SQL_TEXT, uniform_registers, IS_WRITTEN, WANTS_REGISTERS},
};
const SqlTable RECORDS_TABLE = {"records", "Each warp's records, in the order of the file", COLUMNS(RECORD_COLUMNS),
                                WS_INSTRUCTIONS, 1e7};
