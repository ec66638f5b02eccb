// An instruction trace's records, as they stream past.
#include <stdlib.h>

#include "arrow/stream.h"
#include "instr/warp_ids.h"

typedef struct InstructionRows {
    RowSupply supply;
    Reading input;
    InstrReader *reader; // once reading has begun
    InstrBatch batch;
    size_t next;
    InstrTrace model;
} InstructionRows;

static const VectorField ADDRESS = {"item", VECTOR_UINT64}, WORD = {"item", VECTOR_UINT32},
                         WORDS = {"item", VECTOR_LIST, &WORD};

// clang-format off
static const VectorField FIELDS[] = {
    {"kernel", VECTOR_TEXT}, {"launch", VECTOR_UINT64},
    {"cta_x", VECTOR_UINT32}, {"cta_y", VECTOR_UINT32}, {"cta_z", VECTOR_UINT32}, {"warp", VECTOR_UINT32},
    {"pc", VECTOR_UINT64}, {"opcode", VECTOR_TEXT}, {"sass", VECTOR_TEXT},
    {"kind", VECTOR_TEXT}, {"active_mask", VECTOR_UINT32}, {"is_execution", VECTOR_BOOL},
    {"addresses", VECTOR_LIST, &ADDRESS}, {"values", VECTOR_LIST, &WORDS},
    {"registers", VECTOR_LIST, &WORDS}, {"uniform_registers", VECTOR_LIST, &WORD},
};
// clang-format on

static void add_word_if(Vector *to, bool is_known, uint32_t word) {
    vector_word(to, word);
    if (!is_known) vector_mark_null(to, to->length - 1);
}

// A lane outside the mask holds junk, so it is null.
static void add_lanes(Vector *to, const void *lanes, size_t width, uint32_t mask) {
    size_t first = to->items->length;
    vector_add(to->items, lanes, width, LANES);
    FOR_EACH_LANE (lane, ~mask)
        vector_mark_null(to->items, first + lane);
    vector_end_list(to);
}

static void add_lane_words(Vector *to, const LaneWords *words, size_t count, uint32_t mask) {
    for (size_t i = 0; i < count; i++)
        add_lanes(to->items, words[i], sizeof(uint32_t), mask);
    vector_end_list(to);
}

static void add_details(const InstrRecord *record, Vector *to) {
    enum { ADDRESSES, VALUES, REGISTERS, UNIFORM_REGISTERS };
    const Addresses *addresses = record_has_addresses(record) ? record->addresses : NULL;
    const Registers *registers = record->kind == RECORD_REGISTERS ? record->registers : NULL;
    if (addresses)
        add_lanes(&to[ADDRESSES], addresses->of, sizeof(uint64_t), record->mask);
    else
        vector_null(&to[ADDRESSES]);
    if (addresses && addresses->words)
        add_lane_words(&to[VALUES], addresses->values, addresses->words, record->mask);
    else
        vector_null(&to[VALUES]);
    if (registers) {
        add_lane_words(&to[REGISTERS], registers->values, registers->count, record->mask);
        vector_add(to[UNIFORM_REGISTERS].items, registers_uniform(registers), sizeof(uint32_t),
                   registers->uniform_count);
        vector_end_list(&to[UNIFORM_REGISTERS]);
    } else {
        vector_null(&to[REGISTERS]);
        vector_null(&to[UNIFORM_REGISTERS]);
    }
}

static void add_record(const InstrTrace *model, const InstrRecord *record, Vector *to) {
    static const char *const KINDS[RECORD_KINDS] = {[RECORD_OPCODE] = "opcode",
                                                    [RECORD_REGISTERS] = "registers",
                                                    [RECORD_ADDRESSES] = "addresses",
                                                    [RECORD_VALUES] = "values",
                                                    [RECORD_TMA] = "tma",
                                                    [RECORD_SYNC] = "sync",
                                                    [RECORD_OTHER] = "other"};
    const Kernel *kernel = launch_kernel(model, record->launch);
    const Site *site = &model->sites.items[record->site];
    const Sass *sass = record_sass(model, record);
    uint64_t launch = model->launches.items[record->launch].id;
    BlockPlace place = instr_block_place(model, record->warp_slot);
    vector_text(to++, kernel ? kernel->name : (Text){0});
    vector_uint_if(to++, launch != NO_LAUNCH_ID, launch);
    add_word_if(to++, place.is_known, (uint32_t)place.block);
    add_word_if(to++, place.is_known, (uint16_t)(place.block >> 32));
    add_word_if(to++, place.is_known, (uint16_t)(place.block >> 48));
    vector_word(to++, instr_warp(model, record->warp_slot).number);
    vector_uint_if(to++, site->has_pc, site->pc);
    vector_text(to++, sass ? sass->mnemonic : (Text){0});
    vector_text(to++, sass ? sass->text : (Text){0});
    vector_string(to++, KINDS[record->kind]);
    add_word_if(to++, record->has_mask, record->mask);
    vector_bool(to++, record->is_execution);
    add_details(record, to);
}

static bool begin(InstructionRows *rows, ws_error *error) {
    ws_trace *trace = rows->supply.trace;
    rows->model.wants = WANTS_ADDRESSES | WANTS_MEMORY_VALUES | WANTS_REGISTERS | WANTS_BLOCKS;
    rows->supply.damage = &rows->model.damage;
    rows->supply.records = &rows->model.records;
    pthread_mutex_lock(&trace->lock);
    if (trace_begin_reading(trace, &rows->input, error))
        rows->reader = trace->format->open(&rows->input, &rows->model, error);
    pthread_mutex_unlock(&trace->lock);
    return rows->reader != NULL;
}

static bool add_row(RowSupply *supply, Vector *vectors, ws_error *error) {
    InstructionRows *rows = (InstructionRows *)supply;
    if (!rows->reader && !begin(rows, error)) return false;
    for (; rows->next == rows->batch.count; rows->next = 0)
        if (!rows->reader->next(rows->reader, &rows->batch, error)) return false;
    add_record(&rows->model, &rows->batch.records[rows->next++], vectors);
    return true;
}

static void close_rows(RowSupply *supply) {
    InstructionRows *rows = (InstructionRows *)supply;
    instr_reader_close(rows->reader);
    source_close(rows->input.source);
    instr_trace_free(&rows->model);
}

RowSupply *instruction_rows(ws_trace *trace, const char *name, ws_error *error) {
    if (strcmp(name, "records") != 0) {
        error_set(error, WS_ERROR_ARGUMENT, "an instruction trace has no '%s'; it has records", name);
        return NULL;
    }
    InstructionRows *rows = calloc(1, sizeof *rows);
    if (rows) rows->supply = (RowSupply){COLUMNS(FIELDS), add_row, close_rows, trace};
    if (!rows) fail_memory(error);
    return (RowSupply *)rows;
}
