#include "analysis/instr/values/flow.h"

// One record of registers, while its operands are gone through.
typedef struct Reading {
    Flow *flow;
    Flows *flows;
    const InstrTrace *trace;
    const InstrRecord *record;
    const Sass *sass;
    const Operands *operands;
    RegisterNumbers numbers;
    BadRead *reads;
} Reading;

static const Taint *taint_of(const Flow *flow, unsigned number) {
    static const Taint CLEAN;
    return number < flow->taints.count ? &flow->taints.items[number] : &CLEAN;
}

static uint32_t origin_of(const Flow *flow, unsigned number, BadKind kind, unsigned lane) {
    const Taint *taint = taint_of(flow, number);
    if (taint->lanes[kind] >> lane & 1) return taint->origins[kind];
    const RegisterWrites *writes = number < flow->roots.count ? writers_of(&flow->writers, number) : NULL;
    return writes && writes->of[0].lanes >> lane & 1 ? flow->roots.items[number]
                                                     : writers_find(&flow->writers, number, lane);
}

// Narrow numbers are widened by integer instructions, which make nothing new.
static uint32_t root_of(const Flow *flow, const Operands *operands) {
    uint32_t source = NONE;
    FOR_EACH_OPERAND (operand, operands) {
        if (operand->is_written || is_zero_register(operand->number) || operand->number == source) continue;
        if (source != NONE) return flow->site;
        source = operand->number;
    }
    if (source == NONE) return flow->site;
    unsigned lane = first_lane(flow->mask);
    uint32_t root = origin_of(flow, source, taint_of(flow, source)->lanes[BAD_NAN] >> lane & 1, lane);
    return root == NONE ? flow->site : root;
}

static bool write_taint(Flow *flow, unsigned number, uint32_t mask) {
    const Taint *taint = &flow->taint;
    if (!(taint->lanes[BAD_INFINITY] | taint->lanes[BAD_NAN]) && number >= flow->taints.count) return true;
    if (!ARRAY_EXTEND(flow->taints, number + 1U)) return false;
    Taint *kept = &flow->taints.items[number];
    for (BadKind kind = 0; kind < BAD_KINDS; kind++) {
        kept->lanes[kind] = (kept->lanes[kind] & ~mask) | taint->lanes[kind];
        if (taint->lanes[kind]) kept->origins[kind] = taint->origins[kind];
    }
    if (taint->lanes[BAD_INFINITY]) kept->is_negative = taint->is_negative;
    return true;
}

static bool write_results(Flow *flow, const Operands *operands) {
    if (!flow->mask) return true;
    if (flow->taints.count || flow->taint.lanes[BAD_INFINITY] | flow->taint.lanes[BAD_NAN])
        FOR_EACH_RESULT (result, operands)
            for (unsigned i = 0; i < result->span && !is_zero_register(result->number); i++)
                if (!write_taint(flow, result->number + i, result->number >= FIRST_UNIFORM ? ALL_LANES : flow->mask))
                    return false;
    FOR_EACH_RESULT (result, operands) {
        if (result->number >= ZERO_REGISTER) continue;
        if (!ARRAY_EXTEND(flow->roots, (size_t)result->number + result->span)) return false;
        for (unsigned i = 0; i < result->span; i++)
            flow->roots.items[result->number + i] = flow->root;
    }
    return writers_note(&flow->writers, operands, flow->site, flow->mask, flow->types);
}

bool flow_step(Flow *flow, Flows *flows, const InstrTrace *trace, const InstrRecord *record) {
    const Operands *before = flow->mask ? &flows->operands.items[flow->sass] : NULL;
    if (before && !write_results(flow, before)) return false;
    bool follows_comparison = before && before->reads_floats && before->predicates_written;
    const Sass *sass = record_sass(trace, record);
    flow->sass = record->sass;
    flow->site = record->site;
    flow->mask = sass ? record->mask : 0;
    flow->taint = (Taint){0};
    if (!sass || !flows->operands.items) return true;
    const Operands *operands = &flows->operands.items[record->sass];
    if (sass->role == ROLE_BRANCH)
        flow->is_in_call =
            text_starts(sass->mnemonic, "CALL") || (flow->is_in_call && !text_starts(sass->mnemonic, "RET"));
    flow->root = operands->moves || operands->shifts ? root_of(flow, operands) : record->site;
    flow->types[0] = flow->types[1] = operands->result_type;
    if (operands->result_type == NUMBER_F64) flow->types[0] = NUMBER_OTHER;
    // That is how the slow path of a root gives its NaN. Elsewhere the same bits are the largest integer.
    if (follows_comparison && flow->is_in_call && operands->moves && text_ends(sass->operands, " 0x7fffffff"))
        flow->types[0] = flow->types[1] = NUMBER_F32;
    return true;
}

static void pass_on(Reading *reading, BadKind kind, uint32_t lanes, uint32_t origin, bool is_negative) {
    Taint *taint = &reading->flow->taint;
    if (!taint->lanes[kind]) taint->origins[kind] = origin;
    if (!taint->lanes[kind] && kind == BAD_INFINITY) taint->is_negative = is_negative;
    taint->lanes[kind] |= reading->operands->mixes_lanes ? reading->record->mask : lanes;
}

static bool stores(const Reading *reading) {
    return reading->sass->role == ROLE_ACCESS &&
           (reading->sass->access == ACCESS_STORE || reading->sass->access == ACCESS_ATOMIC);
}

static Fate fate_at(const Reading *reading) {
    if (reading->operands->exports) return FATE_UNKNOWN;
    if (!stores(reading) || reading->sass->space == SPACE_LOCAL) return FATE_DISCARDED;
    return reading->sass->space == SPACE_SHARED ? FATE_SHARED : FATE_STORED;
}

static void sight(Reading *reading, unsigned number, BadKind kind, Sighting sighting) {
    const Flow *flow = reading->flow;
    Origins *origins = &reading->flows->origins;
    uint32_t index =
        origins_note(origins, reading->trace, origin_of(flow, number, kind, sighting.lane), kind, sighting);
    if (index == NONE) return;
    Origin *origin = &origins->all.items[index];
    if (stores(reading)) origin->spaces |= (uint8_t)BIT(reading->sass->space);
    const Taint *taint = taint_of(flow, number);
    if (kind == BAD_NAN && (taint->lanes[BAD_INFINITY] & ~taint->lanes[BAD_NAN]) >> sighting.lane & 1 &&
        taint->origins[BAD_INFINITY] != NONE &&
        (origin->infinity_site == NONE ||
         instr_compare_sites(reading->trace, &reading->trace->sites.items[taint->origins[BAD_INFINITY]],
                             &reading->trace->sites.items[origin->infinity_site]) < 0))
        origin->infinity_site = taint->origins[BAD_INFINITY];
}

static void take_bad(Reading *reading, unsigned number, NumberType type, BadLanes bad) {
    const InstrRecord *record = reading->record;
    for (BadKind kind = 0; kind < BAD_KINDS; kind++) {
        if (!bad.of[kind]) continue;
        uint32_t inherited = bad.of[kind] & taint_of(reading->flow, number)->lanes[kind];
        unsigned lane = first_lane(bad.of[kind]);
        bool is_negative = bad.negative >> lane & 1;
        pass_on(reading, kind, bad.of[kind], origin_of(reading->flow, number, kind, lane), is_negative);
        if (reading->operands->moves) continue; // it does not look at them
        // Some lanes may have inherited theirs, and the others made their own.
        for (uint32_t rest = bad.of[kind]; rest; rest &= inherited >> first_lane(rest) & 1 ? ~inherited : inherited)
            sight(reading, number, kind,
                  (Sighting){record->warp_slot, record->site, (uint8_t)first_lane(rest), (uint8_t)type,
                             (uint8_t)fate_at(reading), bad.negative >> first_lane(rest) & 1});
        if (lane < reading->reads[kind].lane)
            reading->reads[kind] = (BadRead){writers_find(&reading->flow->writers, number, lane),
                                             (uint16_t)(number - (type == NUMBER_F64 && number)), (uint8_t)lane,
                                             (uint8_t)type, is_negative};
    }
}

// Its value is not known, so what went into it may go on.
static void take_unseen(Reading *reading, unsigned number, NumberType type, uint32_t lanes) {
    const Taint *taint = taint_of(reading->flow, number);
    for (BadKind kind = type == NUMBER_NARROW ? BAD_NAN : BAD_INFINITY; kind < BAD_KINDS; kind++) {
        if (!(taint->lanes[kind] & lanes)) continue;
        pass_on(reading, kind, taint->lanes[kind] & lanes, taint->origins[kind], taint->is_negative);
        if (fate_at(reading) != FATE_DISCARDED)
            sight(reading, number, kind,
                  (Sighting){reading->record->warp_slot, reading->record->site,
                             (uint8_t)first_lane(taint->lanes[kind] & lanes), (uint8_t)type, FATE_UNKNOWN,
                             taint->is_negative});
    }
}

static uint32_t position_of(const Reading *reading, unsigned number) {
    const Kernel *kernel = launch_kernel(reading->trace, reading->record->launch);
    const Operand *result = reading->operands->items;
    if (kernel && kernel->has_late_registers && result->is_written && operand_holds(result, number)) return NONE;
    return registers_find(reading->record->registers, &reading->numbers, number);
}

static void read_word(Reading *reading, unsigned number, NumberType type, unsigned halves, uint32_t lanes,
                      bool has_low) {
    uint32_t position = type == NUMBER_NARROW ? NONE : position_of(reading, number);
    if (position == NONE) {
        reading->flows->has_unchecked |= type != NUMBER_NARROW && !reading->operands->moves;
        take_unseen(reading, number, type, lanes);
        return;
    }
    BadLanes bad = bad_lanes(reading->record->registers, position, has_low ? position_of(reading, number - 1) : NONE,
                             type, halves, lanes);
    if (UNLIKELY(any_bad(bad))) take_bad(reading, number, type, bad);
}

// A move or a store takes bits. Their type is the one that their writer gave them, lane by lane.
static void read_bits(Reading *reading, const Operand *operand, unsigned index) {
    unsigned number = operand->number + index;
    bool moves = reading->operands->moves;
    unsigned halves = !moves && reading->sass->width == 2 ? LOW_HALF : LOW_HALF | HIGH_HALF;
    const RegisterWrites *writes = writers_of(&reading->flow->writers, number);
    for (size_t i = 0; writes && i < KEPT_WRITES; i++) {
        uint32_t lanes = writes->of[i].lanes & reading->record->mask;
        NumberType type = writes->types[i];
        if (!lanes) continue;
        if (moves && type) reading->flow->types[index % 2] = (uint8_t)type;
        bool is_cut = !moves && type != NUMBER_NARROW &&
                      reading->sass->width < (type == NUMBER_F16 || type == NUMBER_BF16 ? 2 : 4);
        // Bits without a type may turn out to be a number later, and should then lead back to their writer.
        if (type ? !is_cut : moves)
            read_word(reading, number, type ? type : NUMBER_F32, halves, lanes, type == NUMBER_F64 && index % 2);
    }
}

void flow_read(Flow *flow, Flows *flows, const InstrTrace *trace, const InstrRecord *record, BadRead reads[BAD_KINDS]) {
    const Operands *operands = &flows->operands.items[record->sass];
    Reading reading;
    reading.sass = record_sass(trace, record);
    bool takes_bits = operands->moves || operands->exports || stores(&reading);
    reads[BAD_INFINITY].lane = reads[BAD_NAN].lane = LANES;
    if (!operands->reads_floats && !takes_bits) return;
    reading = (Reading){flow, flows, trace, record, reading.sass, operands, .reads = reads};
    registers_number(record->registers, operands, &reading.numbers);
    FOR_EACH_OPERAND (operand, operands) {
        if (operand->is_written || operand->is_address || operand->is_descriptor || is_zero_register(operand->number))
            continue;
        bool is_double = operand->type == NUMBER_F64;
        for (unsigned i = is_double; i < operand->span; i += 1U + is_double) {
            if (operand->type)
                read_word(&reading, operand->number + i, operand->type, operand->halves, record->mask, is_double);
            else if (takes_bits)
                read_bits(&reading, operand, i);
        }
    }
}

bool flow_abandon(Flow *flow, Flows *flows, const InstrTrace *trace, uint32_t slot) {
    if (flow->mask && !write_results(flow, &flows->operands.items[flow->sass])) return false;
    for (unsigned number = 0; number < flow->taints.count; number++) {
        const Taint *taint = &flow->taints.items[number];
        const RegisterWrites *writes = writers_of(&flow->writers, number);
        for (BadKind kind = 0; writes && writes->types[0] && kind < BAD_KINDS; kind++) {
            uint32_t lanes = taint->lanes[kind] & writes->of[0].lanes;
            if (lanes)
                origins_note(&flows->origins, trace, taint->origins[kind], kind,
                             (Sighting){slot, writes->of[0].site, (uint8_t)first_lane(lanes), writes->types[0],
                                        FATE_UNKNOWN, taint->is_negative});
        }
    }
    return !flows->origins.failed;
}

void flow_free(Flow *flow) {
    writers_free(&flow->writers);
    ARRAY_FREE(flow->taints);
    ARRAY_FREE(flow->roots);
}
