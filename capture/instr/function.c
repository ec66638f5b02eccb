// Chooses the probes of a function.
#include <inttypes.h>

#include "channel.h"
#include "fnv.h"
#include "operands.h"
#include "sync.h"
#include "json/emit.h"

enum { FIRST_FAMILY_WITH_CLUSTERS = 90 };

static const char *const CATEGORY_PATTERNS[CATEGORIES] = {"HGMMA,UTCHMMA,UTCIMMA,UTCQMMA,UTCOMMA",
                                                          "UTMALDG,UTMASTG,UTMAREDG",
                                                          "WARPGROUP.DEPBAR,DEPBAR.,SYNCS.,BAR.SYNC,BAR.ARV"};

// One instruction, while its probes are chosen.
typedef struct Place {
    Channel *channel;
    const Settings *settings;
    Inserter inserter;
    TracedFunction *function;
    const Instruction *instruction;
    uint32_t index;
    uint8_t holds;
    bool has_failed;
} Place;

uint64_t function_checksum(const FunctionCode *code) {
    uint64_t hash = fnv_text(FNV_START, text_of(code->mangled_name));
    for (size_t i = 0; i < code->count; i++)
        hash = fnv_step(fnv_text(hash, text_of(code->instructions[i].sass)), code->instructions[i].offset);
    return hash;
}

static void pass(ProbeCall *call, ArgumentKind kind, uint64_t value) {
    call->arguments[call->count++] = (Argument){kind, value};
    call->fixed_count = call->count;
}

static void pass_variadic(ProbeCall *call, Argument argument) {
    call->arguments[call->count++] = argument;
}

static const TracedInstruction *traced(const Place *place) {
    return &place->function->instructions[place->index];
}

// A probe after a jump would run only when the jump is not taken. One after a barrier would not show who waits there.
static bool goes_after(const Place *place, Mode mode) {
    const Sass *sass = &traced(place)->sass;
    bool jumps = sass->role == ROLE_BRANCH || sass->is_exit || is_listed(sass_family(sass), "CAL JCAL KILL BPT");
    return place->settings->is_after[mode] && !jumps && (mode == MODE_DELAY || !waits_for_others(sass));
}

// Adds the site, and gives its call with the arguments that all records have.
static ProbeCall begin_call(Place *place, Site site, const char *probe) {
    Channel *channel = place->channel;
    site.function = place->function;
    site.instruction = traced(place);
    site.index = place->index;
    ProbeCall call = {probe, site.is_after};
    pass(&call, site.part == PART_SECOND ? ARGUMENT_32 : ARGUMENT_GUARD, 1);
    pass(&call, ARGUMENT_32, channel->sites.count);
    pass(&call, ARGUMENT_64, channel->ring);
    pass(&call, ARGUMENT_LAUNCH, 0);
    place->has_failed |= !ARRAY_ADD(channel->sites, site);
    place->function->sends_records = true;
    return call;
}

static void insert(const Place *place, const ProbeCall *call) {
    if (!place->has_failed) place->inserter.insert(place->inserter.context, place->index, call);
}

// Makes `site` the second of two parts. `memory` counts the memory operand whose address goes ahead, or is NONE.
static void send_ahead(Place *place, Site *site, uint32_t memory) {
    site->part = PART_SECOND;
    site->hold = place->holds++;
    Site first = {.bytes = memory == NONE ? RING_UNIT : lanes_record_bytes(0), site->mode, PART_FIRST, site->hold};
    ProbeCall call = begin_call(place, first, memory == NONE ? "warpsight_opcode" : "warpsight_memory");
    if (memory != NONE) {
        pass(&call, ARGUMENT_ADDRESS, memory);
        pass(&call, ARGUMENT_32, 0);
    }
    insert(place, &call);
}

static void probe_opcode(Place *place) {
    bool is_after = goes_after(place, MODE_OPCODE) && !operands_may_change_guard(place->instruction);
    ProbeCall call =
        begin_call(place, (Site){.bytes = RING_UNIT, MODE_OPCODE, .is_after = is_after}, "warpsight_opcode");
    insert(place, &call);
}

static ProbeCall begin_registers(Place *place, Site site, uint32_t registers, uint32_t uniforms) {
    site.bytes = registers_record_bytes(registers, uniforms);
    if (site.is_after && operands_may_change_guard(place->instruction)) send_ahead(place, &site, NONE);
    ProbeCall call = begin_call(place, site, "warpsight_registers");
    pass(&call, ARGUMENT_32, registers);
    pass(&call, ARGUMENT_32, uniforms);
    return call;
}

static void probe_registers(Place *place) {
    ListedRegisters listed = operands_registers(place->instruction);
    Site site = {.mode = MODE_REGISTERS, .is_after = goes_after(place, MODE_REGISTERS)};
    site.registers = listed.registers;
    site.uniforms = listed.uniforms;
    ProbeCall call = begin_registers(place, site, listed.registers.count, listed.uniforms.count);
    for (size_t i = 0; i < listed.registers.count; i++)
        pass_variadic(&call, register_argument(listed.registers.numbers[i]));
    for (size_t i = 0; i < listed.uniforms.count; i++)
        pass_variadic(&call, listed.zero_uniforms >> i & 1 ? (Argument){ARGUMENT_32, 0}
                                                           : (Argument){ARGUMENT_UNIFORM, listed.uniforms.numbers[i]});
    insert(place, &call);
}

static void probe_sync(Place *place) {
    Site site = {.mode = MODE_SYNC};
    Argument words[SYNC_WORDS];
    if (!sync_plan(&traced(place)->sass, &site.sync, words)) return;
    site.is_after = site.sync.rule == SYNC_WAIT;
    ProbeCall call = begin_registers(place, site, SYNC_WORDS, 0);
    for (size_t i = 0; i < SYNC_WORDS; i++)
        pass_variadic(&call, words[i]);
    insert(place, &call);
}

static bool spoils_access(const Instruction *instruction, const Operand *memory) {
    return operands_may_change_guard(instruction) || operands_may_change_address(instruction, memory);
}

// Only a generic address tells whose shared memory it is in. The other shared spaces have offsets.
static void probe_address(Place *place, const Operand *memory, uint32_t ordinal) {
    uint32_t space = place->instruction->memory_space;
    bool has_clusters = place->channel->sm_family >= FIRST_FAMILY_WITH_CLUSTERS;
    bool can_tell = has_clusters && space != MEM_SPACE_SHARED && space != MEM_SPACE_GLOBAL_TO_SHARED &&
                    space != MEM_SPACE_DISTRIBUTED_SHARED;
    Site site = {.bytes = can_tell ? RING_UNIT + sizeof(ClusterPayload) : lanes_record_bytes(0), MODE_ADDRESSES};
    site.is_after = goes_after(place, MODE_ADDRESSES) && !spoils_access(place->instruction, memory);
    site.memory.space = space;
    site.memory.has_cluster = can_tell;
    site.memory.attribution = can_tell ? "supported" : has_clusters ? "unavailable" : "unsupported_arch";
    Argument predicate;
    if (ordinal && !can_tell)
        site.memory.has_predicate = operands_read_predicate(&traced(place)->sass, &predicate, &site.memory.is_negated);
    if (site.memory.has_predicate) site.bytes = lanes_record_bytes(1);
    ProbeCall call = begin_call(place, site, can_tell ? "warpsight_cluster" : "warpsight_memory");
    pass(&call, ARGUMENT_ADDRESS, ordinal);
    if (!can_tell) pass(&call, ARGUMENT_32, site.memory.has_predicate);
    if (site.memory.has_predicate) pass_variadic(&call, predicate);
    insert(place, &call);
}

static void probe_values(Place *place, const Operand *memory, uint32_t ordinal) {
    const Instruction *instruction = place->instruction;
    int first = operands_value_register(instruction);
    uint32_t words = first == NO_REGISTER ? 0 : value_words(instruction->size);
    Site site = {.bytes = lanes_record_bytes(words), MODE_VALUES, .is_after = goes_after(place, MODE_VALUES)};
    site.memory.space = instruction->memory_space;
    site.memory.size = instruction->size;
    site.memory.words = words;
    site.memory.is_load = instruction->is_load;
    if (site.is_after && spoils_access(instruction, memory)) send_ahead(place, &site, ordinal);
    ProbeCall call = begin_call(place, site, "warpsight_memory");
    pass(&call, ARGUMENT_ADDRESS, ordinal);
    pass(&call, ARGUMENT_32, words);
    for (uint32_t word = 0; word < words; word++)
        pass_variadic(&call, register_argument(first + (int)word));
    insert(place, &call);
}

static void probe_memory(Place *place, void (*probe)(Place *, const Operand *, uint32_t)) {
    for (uint32_t i = 0, ordinal = 0; i < place->instruction->operand_count; i++)
        if (place->instruction->operands[i].kind == OPERAND_MEMORY)
            probe(place, &place->instruction->operands[i], ordinal++);
}

static void probe_tma(Place *place) {
    Site site = {.bytes = RING_UNIT + sizeof(TmaPayload), MODE_TMA, .is_after = goes_after(place, MODE_TMA)};
    ProbeCall call = begin_call(place, site, "warpsight_tma");
    pass(&call, ARGUMENT_TMA_HANDLE, 0);
    insert(place, &call);
}

static void probe_delay(Place *place, uint64_t checksum) {
    Tracer *tracer = place->channel->tracer;
    const DelaySettings *settings = &place->settings->delay;
    pthread_mutex_lock(&tracer->lock);
    const PlannedDelay *found = delay_plan_find(&tracer->delays, checksum, place->instruction->offset);
    PlannedDelay delay = found ? *found : (PlannedDelay){0};
    pthread_mutex_unlock(&tracer->lock);
    if (!delay.nanoseconds) return;
    ProbeCall call = {"warpsight_delay",
                      goes_after(place, MODE_DELAY) && !operands_may_change_guard(place->instruction)};
    pass(&call, ARGUMENT_GUARD, 0);
    pass(&call, ARGUMENT_32, settings->is_fixed ? delay.nanoseconds : MIN(settings->least_ns, delay.nanoseconds));
    pass(&call, ARGUMENT_32, delay.nanoseconds);
    pass(&call, ARGUMENT_32, settings->warps);
    pass(&call, ARGUMENT_32, settings->is_for_one_block);
    pass(&call, ARGUMENT_32, settings->block < 0 ? delay.cluster_seed : (uint64_t)settings->block);
    insert(place, &call);
}

static bool is_in_categories(unsigned categories, const char *sass) {
    for (unsigned i = 0; i < CATEGORIES; i++)
        if (categories >> i & 1 && contains_listed(sass, CATEGORY_PATTERNS[i])) return true;
    return !categories;
}

static bool is_in_focus(const Focus *focus, const Instruction *instruction) {
    bool has_pc = !focus->pc_count;
    for (size_t i = 0; i < focus->pc_count; i++)
        has_pc |= focus->pcs[i] == instruction->offset;
    return has_pc && is_in_categories(focus->categories, instruction->sass);
}

// The delay comes first, so that the order of records is that of the delayed instructions.
static void probe_instruction(Place *place, uint64_t checksum) {
    const Settings *settings = place->settings;
    bool is_chosen = is_in_categories(settings->categories, place->instruction->sass);
    bool is_json = settings->format != TRACE_TEXT;
    place->holds = 0;
    if (settings->has_mode[MODE_DELAY]) probe_delay(place, checksum);
    if (!is_in_focus(&settings->focus, place->instruction)) return;
    if (settings->has_mode[MODE_OPCODE] && is_chosen) probe_opcode(place);
    if (settings->has_mode[MODE_REGISTERS] && is_chosen) probe_registers(place);
    if (settings->has_mode[MODE_ADDRESSES]) probe_memory(place, probe_address);
    if (settings->has_mode[MODE_VALUES] && is_json) probe_memory(place, probe_values);
    if (settings->has_mode[MODE_TMA] && is_json && is_chosen && place->instruction->is_tma) probe_tma(place);
    if (settings->has_mode[MODE_SYNC] && is_json) probe_sync(place);
}

static void add_numbers(Buffer *out, const char *front, const RegisterList *list, const char *back) {
    for (size_t i = 0; i < list->count; i++)
        buffer_format(out, "%s%u%s", i ? "," : front, list->numbers[i], i + 1 < list->count ? "" : back);
}

static Text table_entry(Arena *arena, const Instruction *instruction) {
    ListedRegisters listed = operands_registers(instruction);
    Buffer entry = {0};
    buffer_char(&entry, '{');
    for (size_t i = 0; i < instruction->binary_size; i++)
        buffer_format(&entry, "%s%02x%s", i ? "" : "\"binary\":\"", instruction->binary[i],
                      i + 1 < instruction->binary_size ? "" : "\",");
    add_numbers(&entry, "\"regs\":[", &listed.registers, "],");
    buffer_string(&entry, "\"sass\":");
    emit_string(&entry, text_of(instruction->sass));
    add_numbers(&entry, ",\"uregs\":[", &listed.uniforms, "]");
    buffer_char(&entry, '}');
    Text copy = entry.failed ? (Text){0} : arena_copy(arena, buffer_view(&entry));
    buffer_free(&entry);
    return copy;
}

static bool describe(Channel *channel, const Instruction *instruction, TracedInstruction *described) {
    Text text = arena_copy(&channel->arena, text_of(instruction->sass));
    if (!text.data) return false;
    *described = (TracedInstruction){sass_decode(text), .pc = instruction->offset};
    const Symbol *mnemonic = symbols_intern(&channel->mnemonics, described->sass.mnemonic);
    if (!mnemonic) return false;
    described->sass.opcode = mnemonic->id;
    described->mnemonic = mnemonic->text;
    described->table_entry = table_entry(&channel->arena, instruction);
    return described->table_entry.data;
}

static TracedFunction *describe_function(Channel *channel, const FunctionCode *code) {
    TracedFunction *function = arena_alloc(&channel->arena, sizeof *function);
    TracedInstruction *instructions = arena_alloc(&channel->arena, (code->count + 1) * sizeof *instructions);
    if (!function || !instructions) return NULL;
    *function = (TracedFunction){instructions, (uint32_t)code->count, channel->functions++};
    for (size_t i = 0; i < code->count; i++)
        if (!describe(channel, &code->instructions[i], &instructions[i])) return NULL;
    return function;
}

TracedFunction *function_instrument(Channel *channel, const FunctionCode *code, Inserter inserter) {
    Tracer *tracer = channel->tracer;
    const Settings *settings = &tracer->settings;
    uint64_t checksum = function_checksum(code);
    if (settings->has_mode[MODE_DELAY]) {
        pthread_mutex_lock(&tracer->lock);
        delay_plan_add(&tracer->delays, code, checksum, settings->first_instruction, settings->end_instruction);
        pthread_mutex_unlock(&tracer->lock);
    }
    channel_lock(channel);
    size_t sites_before = channel->sites.count;
    Place place = {channel, settings, inserter, describe_function(channel, code), .index = settings->first_instruction};
    for (; place.function && place.index < MIN(code->count, settings->end_instruction); place.index++) {
        place.instruction = &code->instructions[place.index];
        probe_instruction(&place, checksum);
    }
    size_t sites = channel->sites.count - sites_before;
    channel_unlock(channel);
    if (!place.function || place.has_failed) return NULL;
    main_log_note(&tracer->log, "Instrumented %s: checksum %" PRIx64 ", %zu instructions, %zu recording probes",
                  code->mangled_name, checksum, code->count, sites);
    for (size_t i = 0; settings->verbosity > 1 && i < code->count; i++)
        main_log_note(&tracer->log, "  %zu 0x%x %s", i, code->instructions[i].offset, code->instructions[i].sass);
    return place.function;
}
