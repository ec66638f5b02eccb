// The first instruction in each warp that reads a NaN or an infinity, and the one that wrote it.
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/instr/passes.h"
#include "analysis/instr/places.h"
#include "analysis/instr/warp_progress.h"
#include "analysis/instr/writers.h"

static const Column VALUE_COLUMNS[] = {
    {"warp", WS_TYPE_ID, "warp", 0},
    {"step", WS_TYPE_COUNT, "step", COLUMN_OPTIONAL},
    {"pc", WS_TYPE_ADDRESS, "pc", 0},
    {"lane", WS_TYPE_ID, "lane", 0},
    {"register", WS_TYPE_TEXT, "in", 0},
    {"value", WS_TYPE_TEXT, "value", 0},
    {"type", WS_TYPE_TEXT, "type", COLUMN_OPTIONAL},
    SITE_COLUMNS("", "source", "instruction"),
    {"pc_writer", WS_TYPE_ADDRESS, "written at", 0},
    SITE_COLUMNS("_writer", NULL, "by"),
    {"launch", WS_TYPE_ID, NULL, 0},
    KERNEL_COLUMN,
};
static const TableKind FIRST_BAD = {"first_bad_values", "First NaN or infinity that each warp read",
                                    COLUMNS(VALUE_COLUMNS), LAYOUT_GRID, 10};
// Infinities are often meant, as the start of a maximum or as a mask, and would hide the NaNs that follow.
static const TableKind LATER_NANS = {"later_nans", "First NaN after an infinity", COLUMNS(VALUE_COLUMNS), LAYOUT_GRID,
                                     10};

static const struct {
    const char *name;
    uint32_t exponent, fraction; // in a word, or in its low half
} TYPES[] = {[NUMBER_F32] = {"f32", 0x7f800000, 0x7fffff},
             [NUMBER_F64] = {"f64", 0x7ff00000, 0xfffff},
             [NUMBER_F64_HIGH] = {"f64", 0x7ff00000, 0xfffff},
             [NUMBER_F16] = {"f16", 0x7c00, 0x3ff},
             [NUMBER_BF16] = {"bf16", 0x7f80, 0x7f}};

typedef struct BadValue {
    int64_t step;
    uint32_t site, writer;
    uint32_t later; // the index plus 1 of the NaN after it, or 0
    uint16_t number;
    uint8_t lane, type;
    bool is_nan, is_negative;
} BadValue;

typedef struct Tracker {
    Writers writers;
    uint32_t sass, site, mask; // the current instruction, which has not written yet
} Tracker;

typedef struct WarpValues {
    Tracker *tracker; // while it runs and has read no NaN
    int64_t steps;
    WarpProgress progress;
    uint32_t first; // the index plus 1 of what it found, or 0
    bool has_nan;
} WarpValues;

typedef struct Values {
    OperandTable operands;
    ARRAY(WarpValues) by_slot;
    ARRAY(BadValue) found;
    bool has_registers, has_unchecked, lacks_masks;
} Values;

typedef struct Search {
    const Registers *registers;
    RegisterNumbers numbers;
    uint32_t mask;
    bool wants_nan;
} Search;

static bool may_hold_bad(const Registers *registers, size_t position, uint32_t exponent) {
    if (position >= registers->count) return true;
    uint32_t any = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        any |= (registers->values[position][lane] & exponent) == exponent;
    return any;
}

// `low` is the position of a double's low word, or NONE. Keeps the lowest lane in `bad`.
static void search_word(const Search *search, size_t position, uint32_t low, NumberType type, unsigned shift,
                        BadValue *bad) {
    uint32_t exponent = TYPES[type].exponent << shift, fraction = TYPES[type].fraction << shift;
    if (!may_hold_bad(search->registers, position, exponent)) return;
    FOR_EACH_LANE (lane, search->mask & (uint32_t)(BIT(bad->lane) - 1)) {
        uint32_t word = registers_value(search->registers, position, lane);
        bool is_nan = word & fraction || (low != NONE && registers_value(search->registers, low, lane));
        if ((word & exponent) != exponent || (search->wants_nan && !is_nan)) continue;
        *bad = (BadValue){.number = search->numbers.of[low == NONE ? position : low],
                          .lane = (uint8_t)lane,
                          .type = (uint8_t)type,
                          .is_nan = is_nan,
                          .is_negative = word & exponent << 1 & ~exponent};
        return;
    }
}

// False if a word of it is not in the record.
static bool search_operand(const Search *search, const Operand *operand, BadValue *bad) {
    bool is_whole = true, is_double = operand->type == NUMBER_F64;
    for (unsigned i = is_double; i < operand->span; i++) {
        uint32_t position = registers_find(search->registers, &search->numbers, operand->number + i);
        is_whole &= position != NONE;
        if (position == NONE) continue;
        uint32_t low = is_double ? registers_find(search->registers, &search->numbers, operand->number) : NONE;
        bool is_half = operand->type == NUMBER_F16 || operand->type == NUMBER_BF16;
        if (!is_half || operand->halves & LOW_HALF) search_word(search, position, low, operand->type, 0, bad);
        if (is_half && operand->halves & HIGH_HALF) search_word(search, position, low, operand->type, 16, bad);
    }
    return is_whole;
}

static bool check_record(Values *values, WarpValues *warp, const InstrTrace *trace, const InstrRecord *record) {
    const Operands *operands = &values->operands.items[record->sass];
    if (!operands->reads_floats) return true;
    const Kernel *kernel = launch_kernel(trace, record->launch);
    const Operand *overwritten =
        kernel && kernel->has_late_registers && operands->items[0].is_written ? operands->items : NULL;
    Search search = {.registers = record->registers, .mask = record->mask, .wants_nan = warp->first};
    registers_number(record->registers, operands, &search.numbers);
    BadValue bad = {.lane = LANES};
    for (const Operand *operand = operands->items; operand < operands->items + operands->count; operand++)
        if (operand->type && !is_zero_register(operand->number))
            values->has_unchecked |=
                (overwritten && operand_holds(overwritten, operand->number)) || !search_operand(&search, operand, &bad);
    values->lacks_masks |= !record->has_mask;
    if (bad.lane == LANES) return true;
    bad.step = warp->steps - 1;
    bad.site = record->site;
    bad.writer = writers_find(&warp->tracker->writers, bad.number, bad.lane);
    if (!ARRAY_ADD(values->found, bad)) return false;
    *(warp->first ? &values->found.items[warp->first - 1].later : &warp->first) = (uint32_t)values->found.count;
    warp->has_nan = bad.is_nan;
    return true;
}

static bool take_record(Values *values, WarpValues *warp, const InstrTrace *trace, const InstrRecord *record) {
    if (!warp->tracker && !(warp->tracker = calloc(1, sizeof(Tracker)))) return false;
    Tracker *tracker = warp->tracker;
    if (record->is_execution) {
        if (tracker->mask && tracker->sass != NONE &&
            !writers_note(&tracker->writers, &values->operands.items[tracker->sass], tracker->site, tracker->mask))
            return false;
        *tracker = (Tracker){tracker->writers, record->sass, record->site, record->mask};
        warp->steps++;
    }
    if (record->kind != RECORD_REGISTERS || !record->registers) return true;
    values->has_registers = true;
    values->has_unchecked |= record->sass == NONE;
    return record->sass == NONE || check_record(values, warp, trace, record);
}

static void retire(WarpValues *warp) {
    if (warp->tracker) writers_free(&warp->tracker->writers);
    free(warp->tracker);
    warp->tracker = NULL;
}

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    Values *values = state;
    if (!operand_table_update(&values->operands, trace) || !ARRAY_EXTEND(values->by_slot, instr_warp_slots(trace)))
        return false;
    for (const InstrRecord *record = batch.records; batch.count--; record++) {
        WarpValues *warp = &values->by_slot.items[record->warp_slot];
        if (warp->has_nan || !record->mask) continue;
        if (!take_record(values, warp, trace, record)) return false;
        warp_progress_note(&warp->progress, trace, record);
        if (warp->has_nan || warp_is_gone(&warp->progress, trace, record)) retire(warp);
    }
    return true;
}

static const char *value_name(const BadValue *bad) {
    return bad->is_nan ? "NaN" : bad->is_negative ? "-inf" : "+inf";
}

// The place where most warps first met such a value.
typedef struct Leader {
    Map counts; // by reader and writer
    const BadValue *bad;
    int64_t warp, count, all;
    Finding finding;
} Leader;

static bool add_row(ws_table *table, const InstrTrace *trace, Keyed warp, const BadValue *bad, Leader *leader) {
    uint64_t key = key_pair(bad->site, bad->writer);
    uint32_t known = map_get(&leader->counts, key), count = known == NONE ? 1 : known + 1;
    leader->all++;
    if (count > leader->count && (!leader->bad || key != key_pair(leader->bad->site, leader->bad->writer))) {
        leader->bad = bad;
        leader->warp = warp.key;
        leader->finding = (Finding){.table = table, .row = table ? ws_table_row_count(table) : 0};
    }
    leader->count = MAX(leader->count, count);
    RegisterName name = register_name(bad->number);
    TABLE_ADD(table, cell_int(warp.key), cell_int(bad->step), cell_pc(trace, bad->site), cell_int(bad->lane),
              cell_string(name.text), cell_string(value_name(bad)), cell_string(TYPES[bad->type].name),
              SITE_CELLS(trace, bad->site), cell_pc(trace, bad->writer), SITE_CELLS(trace, bad->writer),
              cell_launch(trace, instr_warp(trace, warp.index).launch), cell_kernel(trace, bad->site));
    return map_put(&leader->counts, key, count);
}

static void add_finding(Leader *leader, const InstrTrace *trace, ws_result *result) {
    const BadValue *bad = leader->bad;
    if (!bad) return;
    const Sass *writer = bad->writer == NONE ? NULL : site_sass(trace, bad->writer);
    leader->finding.code = bad->is_nan ? "nan" : "infinity";
    leader->finding.severity = bad->is_nan ? WS_SEVERITY_ERROR : WS_SEVERITY_WARNING;
    leader->finding.advice =
        writer && writer->role == ROLE_ACCESS
            ? "It came from memory: look at what wrote that buffer, or at a read of memory that was never written."
        : bad->is_nan
            ? "Look at the writer's inputs for 0/0, inf - inf, 0 * inf, or a root or logarithm of a negative number."
            : "Unless it is meant, as a mask or the start of a maximum, look for an overflow or a division by zero.";
    result_add_finding(result, leader->finding,
                       "%s reads %s from %s in lane %u of warp %" PRId64
                       "; it was written by %s. Of %s warp%s with %s, %s first read it there.",
                       site_words(trace, bad->site).text, value_name(bad), register_name(bad->number).text, bad->lane,
                       leader->warp, writer ? site_words(trace, bad->writer).text : "no instruction in the trace",
                       figure_count(leader->all).text, plural(leader->all), bad->is_nan ? "a NaN" : "an infinity",
                       figure_count(leader->count).text);
}

static void add_notes(const Values *values, ws_table *table) {
    if (!values->has_registers)
        table_add_note(table, "The trace holds no register values; `trace -i reg_trace` records them.");
    else if (!values->found.count)
        table_add_note(table, "No floating-point instruction read a NaN or an infinity.");
    if (values->has_unchecked)
        table_add_note(table, "Some operands could not be checked, since the trace lacks their registers (such as the "
                              "high word of a double) or their SASS.");
    if (values->lacks_masks)
        table_add_note(table, "Some records have no lane mask; all 32 lanes are assumed to be active.");
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    const Values *values = state;
    ws_table *first = result_add_table(result, &FIRST_BAD), *later = result_add_table(result, &LATER_NANS);
    KeyedArray warps = {0};
    Leader nans = {0}, infinities = {0};
    bool ok = warps_in_order(trace, values->by_slot.count, &warps);
    for (size_t i = 0; ok && i < warps.count; i++) {
        uint32_t index = values->by_slot.items[warps.items[i].index].first;
        if (!index) continue;
        const BadValue *bad = &values->found.items[index - 1];
        ok = add_row(first, trace, warps.items[i], bad, bad->is_nan ? &nans : &infinities) &&
             (!bad->later || add_row(later, trace, warps.items[i], &values->found.items[bad->later - 1], &nans));
    }
    add_finding(&nans, trace, result);
    add_finding(&infinities, trace, result);
    add_notes(values, first);
    map_free(&nans.counts);
    map_free(&infinities.counts);
    ARRAY_FREE(warps);
    return ok;
}

static void release(void *state) {
    Values *values = state;
    for (size_t slot = 0; slot < values->by_slot.count; slot++)
        retire(&values->by_slot.items[slot]);
    ARRAY_FREE(values->operands);
    ARRAY_FREE(values->by_slot);
    ARRAY_FREE(values->found);
}

const InstrPass BAD_VALUES = {sizeof(Values), feed, finish, release, WANTS_REGISTERS | WANTS_LINES};
