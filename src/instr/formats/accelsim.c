#include "instr/formats/accelsim.h"

#include <stdlib.h>

#include "base/cxx_name.h"
#include "instr/formats/accelsim_line.h"
#include "instr/memory_use.h"

typedef struct Batch {
    ARRAY(AccelLine) lines;
    DetailPool details;
} Batch;

typedef struct Worker {
    _Alignas(64) Symbols instructions;
} Worker;

typedef struct Reader {
    InstrReader base;
    InstrTrace *trace;
    Chunks *chunks;
    Worker *workers;
    size_t worker_count;
    unsigned wants;
    ARRAY(InstrRecord) records;
    Buffer scratch;
    bool is_in_header, has_grid, has_block;
    // Of a grouped trace: whose records these are, and how many more were announced, on which line.
    uint32_t cta[3], warp;
    bool knows_block, knows_warp, is_counted;
    uint64_t warps_seen, expected, count_line;
} Reader;

bool accelsim_recognize(Text start) {
    start = text_trim(start);
    return text_starts(start, "-kernel name =") ||
           ((text_starts(start, "-") || text_starts(start, "#")) && text_find(start, "\n-accelsim tracer version ="));
}

static const char *guess_line(void *context, Text text, size_t worker) {
    (void)context, (void)worker;
    const char *feed = memchr(text.data, '\n', text.length);
    return feed ? feed + 1 : NULL;
}

// The writer ends every line, and puts a space after every number.
static bool is_cut(const AccelLine *line, Text text) {
    if (line->kind == ACCEL_RECORD) return line->has_addresses && !text_ends(text, " ");
    return line->kind != ACCEL_BLANK;
}

static bool add_line(const Reader *reader, Worker *worker, Piece *piece, Text text, uint32_t number) {
    Batch *batch = piece->batch;
    AccelLine *line = ARRAY_PUSH(batch->lines);
    Addresses *addresses = detail_room(&batch->details, sizeof *addresses);
    if (!line || !addresses) return false;
    accel_line_parse(text, line, addresses->of);
    line->line = number;
    bool is_torn = text_end(text) == text_end(piece->text) && is_cut(line, text);
    if (is_torn || line->kind == ACCEL_BAD)
        damage_note(&piece->report.damage, is_torn ? DAMAGE_CUT : DAMAGE_BAD_LINE, AT_LINE, number);
    if (is_torn) line->kind = ACCEL_BAD;
    if (line->kind != ACCEL_RECORD) return true;
    line->detail = NONE;
    if (line->has_addresses && reader->wants & WANTS_ADDRESSES) {
        memset(&addresses->remote_lanes, 0, sizeof *addresses - offsetof(Addresses, remote_lanes));
        line->detail = detail_keep(&batch->details, sizeof *addresses);
    }
    line->instruction = symbols_intern(&worker->instructions, line->text);
    return line->instruction != NULL;
}

static void parse_lines(void *context, Piece *piece, size_t worker) {
    Reader *reader = context;
    Batch *batch = piece->batch;
    batch->lines.count = batch->details.count = 0;
    Text rest = piece->text, line;
    for (uint32_t number = 0; rest.length && text_split(&rest, '\n', &line) && (rest.data || piece->is_last);
         number++) {
        if (!add_line(reader, &reader->workers[worker], piece, line, number)) {
            fail_memory(&piece->report.error);
            return;
        }
        piece->consumed = (size_t)(text_end(line) - piece->text.data) + (rest.data != NULL);
        piece->advance++;
    }
}

static void free_batch(void *context, void *memory) {
    (void)context;
    Batch *batch = memory;
    ARRAY_FREE(batch->lines);
    ARRAY_FREE(batch->details);
}

static void end_warp(Reader *reader) {
    if (reader->is_counted && reader->expected)
        damage_note(&reader->trace->damage, DAMAGE_MISCOUNTED_WARP, AT_LINE, reader->count_line);
    reader->is_counted = reader->knows_warp = false;
}

static bool begin_kernel(Reader *reader) {
    InstrTrace *trace = reader->trace;
    uint32_t kernel = (uint32_t)trace->kernels.count;
    end_warp(reader);
    reader->is_in_header = true;
    reader->has_grid = reader->has_block = reader->knows_block = false;
    return ARRAY_ADD(trace->kernels, (Kernel){.registers = -1, .shared_bytes = -1, .code = kernel}) &&
           ARRAY_ADD(trace->launches, (Launch){kernel, NO_LAUNCH_ID});
}

static bool set_name(InstrTrace *trace, Text name) {
    Kernel *kernel = &trace->kernels.items[trace->kernels.count - 1];
    char *plain = cxx_demangle(name);
    kernel->mangled = arena_copy(&trace->arena, name);
    kernel->name = plain ? arena_copy(&trace->arena, text_of(plain)) : kernel->mangled;
    free(plain);
    return kernel->mangled.data && kernel->name.data &&
           instr_identify_kernel(trace, (uint32_t)trace->kernels.count - 1);
}

static bool set_size(Text value, uint64_t size[3]) {
    uint32_t triple[3];
    if (!accel_parse_triple(value, triple)) return false;
    for (int axis = 0; axis < 3; axis++)
        size[axis] = triple[axis];
    return true;
}

static bool take_setting(Reader *reader, Text value) {
    InstrTrace *trace = reader->trace;
    Text key;
    text_split(&value, '=', &key);
    key = text_trim(key);
    value = text_trim(value);
    bool is_name = text_is(key, "kernel name");
    bool begins = !reader->is_in_header || (is_name && trace->kernels.items[trace->kernels.count - 1].name.data);
    if (begins && !begin_kernel(reader)) return false;
    Kernel *kernel = &trace->kernels.items[trace->kernels.count - 1];
    if (text_is(key, "kernel id")) text_to_uint(value, 10, &trace->launches.items[trace->launches.count - 1].id);
    if (text_is(key, "grid dim")) reader->has_grid = set_size(value, kernel->grid);
    if (text_is(key, "block dim")) reader->has_block = set_size(value, kernel->block);
    uint64_t version;
    if (text_is(key, "binary version") && text_to_uint(value, 10, &version)) kernel->architecture = (uint32_t)version;
    if (text_is(key, "shmem")) text_to_int(value, &kernel->shared_bytes);
    if (text_is(key, "nregs")) text_to_int(value, &kernel->registers);
    if (text_is(key, "shmem base_addr") && text_skip(&value, "0x")) text_to_uint(value, 16, &kernel->shared_base);
    kernel->has_geometry = reader->has_grid && reader->has_block;
    return !is_name || set_name(trace, value);
}

static uint32_t add_outline(Reader *reader, const AccelLine *line, bool with_immediate) {
    Buffer *text = &reader->scratch;
    text->length = 0;
    accel_write_sass(symbol_text(line->instruction), text);
    if (with_immediate) {
        buffer_string(text, text_find(buffer_view(text), " ") ? ", " : " ");
        buffer_hex(text, (uint32_t)line->number, 1);
    }
    uint32_t id = text->failed ? NONE : instr_add_sass(reader->trace, buffer_view(text));
    if (id == NONE) return NONE;
    Sass *sass = &reader->trace->sass.items[id];
    sass->is_outline = true;
    sass->memory_operands = sass->access == ACCESS_COPY && line->is_raw ? 2 : 1;
    return id;
}

// An instruction without an immediate is written with 0, so it is kept only where there must be one.
static uint32_t sass_of(Reader *reader, const AccelLine *line) {
    if (UNLIKELY(line->instruction->link == NONE)) line->instruction->link = add_outline(reader, line, false);
    uint32_t id = line->instruction->link;
    if (id == NONE || !line->has_immediate) return id;
    const Sass *sass = &reader->trace->sass.items[id];
    bool needs_it = sass->role == ROLE_BARRIER || sass->role == ROLE_BARRIER_ARRIVE || sass->role == ROLE_COPY_WAIT ||
                    (sass->role == ROLE_WARP_SYNC && line->number);
    return needs_it ? add_outline(reader, line, true) : id;
}

static WarpName name_warp(const Kernel *kernel, uint32_t launch, const uint32_t cta[3], uint32_t warp) {
    uint64_t all = kernel_warps(kernel), per_block = kernel_warps_per_block(kernel);
    if (!all || all > UINT32_MAX || warp >= per_block || cta[0] >= kernel->grid[0] || cta[1] >= kernel->grid[1] ||
        cta[2] >= kernel->grid[2])
        return (WarpName){launch, warp, true, {cta[0], cta[1], cta[2]}};
    uint64_t block = (cta[2] * kernel->grid[1] + cta[1]) * kernel->grid[0] + cta[0];
    return (WarpName){launch, (uint32_t)(block * per_block + warp)};
}

static bool take_record(Reader *reader, const Batch *batch, const AccelLine *line) {
    InstrTrace *trace = reader->trace;
    if (!trace->launches.count && !begin_kernel(reader)) return false;
    reader->is_in_header = false;
    uint32_t launch = (uint32_t)trace->launches.count - 1, sass = sass_of(reader, line);
    if (sass == NONE) return false;
    const Kernel *kernel = launch_kernel(trace, launch);
    WarpName warp = line->is_raw ? name_warp(kernel, launch, line->cta, line->warp)
                                 : name_warp(kernel, launch, reader->cta, reader->warp);
    InstrRecord *record = &reader->records.items[reader->records.count++];
    *record = (InstrRecord){.detail = line->detail == NONE ? NULL : batch->details.items + line->detail,
                            .site = instr_site(trace, kernel->code, sass, line->pc, true),
                            .launch = launch,
                            .warp_slot = instr_warp_slot(trace, warp),
                            .sass = sass,
                            .mask = line->mask,
                            .kind = line->has_addresses ? RECORD_ADDRESSES : RECORD_OPCODE,
                            .has_mask = true};
    if (record->site == NONE || record->warp_slot == NONE) return false;
    trace->records++;
    trace->sites.items[record->site].line = line->source_line;
    instr_mark_execution(trace, record, record->site);
    // A raw trace has a line for each side of a copy, and grouping drops the shared one.
    if (record->detail && record->mask && trace->sass.items[sass].access == ACCESS_COPY) {
        uint64_t address = record->addresses->of[first_lane(record->mask)];
        record->operand = address > UINT32_MAX && address - kernel->shared_base >= SHARED_WINDOW;
    }
    return true;
}

static bool take_line(Reader *reader, const Batch *batch, const AccelLine *line, uint64_t number) {
    if (line->kind == ACCEL_SETTING) return take_setting(reader, line->text);
    if (line->kind == ACCEL_BLOCK || line->kind == ACCEL_WARP) end_warp(reader);
    if (line->kind == ACCEL_BLOCK) {
        memcpy(reader->cta, line->cta, sizeof reader->cta);
        reader->knows_block = true;
        reader->warps_seen = 0;
    } else if (line->kind == ACCEL_WARP) {
        // A warp that comes twice belongs to a block whose own line is lost.
        reader->knows_block &= !(reader->warps_seen & BIT(line->warp % 64));
        reader->warps_seen |= BIT(line->warp % 64);
        reader->warp = line->warp;
        reader->knows_warp = reader->knows_block;
    } else if (line->kind == ACCEL_COUNT) {
        if (reader->is_counted) end_warp(reader); // the line that names the next warp is lost
        reader->is_counted = true;
        reader->expected = line->number;
        reader->count_line = number;
    }
    if (line->kind != ACCEL_RECORD) return true;
    reader->expected -= reader->expected > 0;
    if (line->is_raw || reader->knows_warp) return take_record(reader, batch, line);
    damage_note(&reader->trace->damage, DAMAGE_INCOMPLETE_RECORD, AT_LINE, number);
    return true;
}

static bool next_batch(InstrReader *base, InstrBatch *records, ws_error *error) {
    Reader *reader = (Reader *)base;
    Damage *damage = &reader->trace->damage;
    const Piece *piece = chunks_next(reader->chunks, error);
    if (!piece) return false;
    const Batch *batch = piece->batch;
    reader->records.count = 0;
    if (!ARRAY_RESERVE(reader->records, batch->lines.count)) return fail_memory(error);
    for (const AccelLine *line = batch->lines.items, *end = line ? line + batch->lines.count : NULL; line != end;
         line++)
        if (!take_line(reader, batch, line, piece->place + line->line)) return fail_memory(error);
    if (piece->is_last && reader->is_counted && reader->expected && !(damage->kinds & BIT(DAMAGE_CUT)))
        damage_note(damage, DAMAGE_CUT, AT_LINE, piece->place + piece->advance);
    *records = (InstrBatch){reader->records.items, reader->records.count};
    return true;
}

static void close_reader(InstrReader *base) {
    Reader *reader = (Reader *)base;
    chunks_close(reader->chunks);
    for (size_t i = 0; reader->workers && i < reader->worker_count; i++)
        symbols_free(&reader->workers[i].instructions);
    free(reader->workers);
    buffer_free(&reader->scratch);
    ARRAY_FREE(reader->records);
    free(reader);
}

InstrReader *accelsim_open(Source *source, const ReadOptions *options, InstrTrace *trace, ws_error *error) {
    Reader *reader = malloc(sizeof *reader);
    if (reader) {
        *reader = (Reader){.base = {next_batch, close_reader},
                           .trace = trace,
                           .workers = calloc_aligned(options->threads, sizeof(Worker)),
                           .worker_count = options->threads,
                           .wants = trace->wants};
        ChunkParser parser = {reader, sizeof(Batch), BETWEEN_RECORDS, AT_LINE, guess_line, parse_lines, free_batch};
        if (reader->workers) reader->chunks = chunks_open(source, options, parser, &trace->damage, error);
        if (reader->chunks) return &reader->base;
        close_reader(&reader->base);
    }
    fail_memory(error);
    return NULL;
}
