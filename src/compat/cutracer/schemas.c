// Properties stand in the order in which their faults are reported.
#include "compat/cutracer/schema.h"

const char *const JSON_TYPE_NAMES[JSON_TYPES] = {"array", "object", "string", "integer", "boolean", "null"};

static bool is_bare_hex(Text text) {
    uint64_t unused;
    for (size_t at = 0; at < text.length; at += 8)
        if (!parse_eight_hex_digits(text.data + at, MIN(text.length - at, (size_t)8), &unused)) return false;
    return text.length > 0;
}

static bool is_hex(Text text) {
    return text_starts(text, "0x") && is_bare_hex(text_from(text, 2));
}

static bool is_lower_hex(Text text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] >= 'A' && text.data[i] <= 'F') return false;
    return is_bare_hex(text);
}

static bool is_version(Text text) {
    size_t dots = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.data[i]) && (text.data[i] != '.' || !i || i + 1 == text.length)) return false;
        dots += text.data[i] == '.';
    }
    return dots == 1;
}

static bool is_date_and_time(Text text) {
    static const char FORM[] = "0000-00-00T00:00:00.000";
    for (size_t i = 0; i < text.length && FORM[i]; i++)
        if (FORM[i] == '0' ? !is_digit(text.data[i]) : text.data[i] != FORM[i]) return false;
    return text.length == strlen(FORM);
}

// clang-format off
#define RULE(...) (&(const Rule){__VA_ARGS__})
#define MATCHING(...) .pattern = &(const Pattern){__VA_ARGS__}
#define ONE_OF(json_texts) RULE(IS_STRING, .choices = (json_texts))
#define AT_LEAST(least) .has_minimum = true, .minimum = (least)
#define UP_TO(most) RULE(IS_INTEGER, AT_LEAST(0), .has_maximum = true, .maximum = (most))
#define LIST_OF(rule) RULE(IS_LIST, .items = (rule))
#define SIZED(fewest, most, rule) RULE(IS_LIST, .fewest_items = (fewest), .has_most_items = true, .most_items = (most), .items = (rule))
#define OBJECT_OF(rule) RULE(IS_OBJECT, .items = (rule))
#define PROPERTIES(...) (const Property[]){__VA_ARGS__, {0}}
#define CLOSED(...) IS_OBJECT, .is_closed = true, .properties = {__VA_ARGS__}
#define OPEN(...) IS_OBJECT, .properties = {__VA_ARGS__}
#define TYPE(name) {"type", ONE_OF("\"" name "\""), true}
#define HEX_PATTERN MATCHING("^0x[0-9a-fA-F]+$", is_hex)

static const Rule ANY = {0}, STRING = {IS_STRING}, INTEGER = {IS_INTEGER}, BOOLEAN = {IS_BOOLEAN}, OBJECT = {IS_OBJECT};
static const Rule NAME = {IS_STRING, .is_non_empty = true};
static const Rule UINT = {IS_INTEGER, AT_LEAST(0)}, POSITIVE = {IS_INTEGER, AT_LEAST(1)};
static const Rule HEX = {IS_STRING, HEX_PATTERN};
static const Rule PC = {IS_STRING | IS_INTEGER, AT_LEAST(0), HEX_PATTERN}; // an integer until February 2026
static const Rule TRUE = {IS_BOOLEAN, .choices = "true"};

#define INDEX SIZED(3, 3, &UINT)
#define EXTENT SIZED(3, 3, &POSITIVE)
#define PER_LANE(rule) SIZED(32, 32, rule)
#define CALL_STACK_SOURCE ONE_OF("\"pytorch\"|\"backtrace\"|\"cpython_gil\"")

static const Property INSTRUCTION[] = {
    {"ctx", &HEX, true}, {"sass", &NAME}, {"trace_index", &UINT, true}, {"timestamp", &UINT, true},
    {"grid_launch_id", &UINT, true}, {"cta", INDEX, true}, {"warp", &UINT, true}, {"opcode_id", &UINT, true},
    {"pc", &PC, true}, {0},
};
#define INSTRUCTION_SCHEMA(name, type, ...) [type] = {name, {CLOSED(PROPERTIES(TYPE(name)), INSTRUCTION, PROPERTIES(__VA_ARGS__))}}
#define MASK {"active_mask", &HEX}

static const Property HEADER[] = {
    TYPE("kernel_metadata"),
    {"mangled_name", &NAME, true}, {"unmangled_name", &NAME, true}, {"kernel_checksum", &NAME, true},
    {"func_addr", &HEX, true}, {"nregs", &UINT, true}, {"shmem_static", &UINT, true}, {"grid", INDEX, true},
    {"block", EXTENT, true}, {"shmem_dynamic", &UINT, true}, {"cubin_path", &STRING}, {"sm_family", &UINT},
    {"cluster_dim", EXTENT}, {"cluster_size", &POSITIVE},
    {"cluster_dim_source", ONE_OF("\"launch_attribute\"|\"required_function_attribute\"|\"unknown\"")},
    {"cpu_callstack", LIST_OF(&STRING)}, {"cpu_callstack_source", CALL_STACK_SOURCE},
    {"instructions", OBJECT_OF(RULE(OPEN(PROPERTIES(
        {"sass", &STRING, true}, {"binary", RULE(IS_STRING, MATCHING("^[0-9a-fA-F]+$", is_bare_hex))},
        {"regs", LIST_OF(&INTEGER)}, {"uregs", LIST_OF(&INTEGER)}))))},
    {"instrument_modes", LIST_OF(ONE_OF(
        "\"opcode_only\"|\"reg_trace\"|\"mem_addr_trace\"|\"mem_value_trace\"|\"tma_trace\"|\"sync_trace\"|\"random_delay\""))},
    {"instr_categories", RULE(IS_LIST | IS_NULL, .items = ONE_OF("\"mma\"|\"tma\"|\"sync\""))},
    // Added after August 2026. Where only a null has been seen, any value passes.
    {"grid_launch_id", &UINT}, {"capture_config", &OBJECT}, {"cubin_sha256", RULE(IS_STRING | IS_NULL)},
    {"runtime_identity", RULE(IS_OBJECT | IS_NULL)}, {"instrument_ipoints", &OBJECT}, {"trace_launch_id", &ANY},
    {"trace_warp_mask", &ANY}, {"trace_pc_offsets", &ANY}, {"trace_pc_filter_valid", &BOOLEAN},
    {"trace_instr_categories", &ANY}, {0},
};

static const Property LAUNCH[] = {
    TYPE("kernel_launch"),
    {"kernel_launch_id", &UINT, true}, {"kernel_name", &STRING, true}, {"kernel_checksum", &STRING, true},
    {"grid", INDEX, true}, {"block", INDEX, true}, {"nregs", &UINT, true}, {"shmem", &UINT, true},
    {"stream_id", &INTEGER, true}, {"callstack_id", RULE(IS_STRING | IS_NULL)}, {"cpu_callstack", LIST_OF(&STRING)},
    {"cpu_callstack_source", &STRING}, {"mangled_name", &STRING}, {"launch_attributes", &ANY},
    {"caller", &STRING}, {0}, // `query` adds the last
};

static const Property COMPLETION[] = {
    TYPE("capture_completion"),
    {"version", RULE(IS_INTEGER, .choices = "1"), true}, {"grid_launch_id", &UINT, true},
    {"status", ONE_OF("\"complete\"|\"incomplete\""), true}, {"kernel_completed", &BOOLEAN, true},
    {"channel_drained", &BOOLEAN, true}, {"trace_records_written", &UINT, true}, {"dropped_records", &UINT, true},
    {"errors", LIST_OF(&ANY), true}, {0},
};
static const Rule WHEN_COMPLETE = {OPEN(PROPERTIES(
    {"kernel_completed", &TRUE}, {"channel_drained", &TRUE}, {"dropped_records", UP_TO(0)}, {"errors", SIZED(0, 0, &ANY)}))};

static const Property OBSERVATION[] = {
    TYPE("plan_observation"),
    {"cta", INDEX, true}, {"warp", &UINT, true},
    {"registers", OBJECT_OF(PER_LANE(RULE(IS_STRING | IS_NULL, HEX_PATTERN))), true},
    {"grid_launch_id", &UINT}, {"point_id", &UINT}, {"sequence", &UINT}, {"executed_mask", &HEX},
    {"reached_mask", &HEX}, {"selected_mask", &HEX}, {"valid_mask", &HEX}, {0},
};

static const Property CUDA_GDB[] = {
    TYPE("opcode_only"),
    {"trace_index", &UINT, true}, {"cta", INDEX, true}, {"warp", &UINT, true}, {"pc", &HEX, true}, {"sass", &NAME, true},
    {"cuda_warp_slot", &UINT}, {"first_active_threadidx", INDEX}, {"active_mask", &STRING}, {"observed_sass", &STRING},
    {"sass_context", &STRING}, {"pc_runtime", &HEX}, {"observed_pc", &HEX}, {"observed_pc_runtime", &HEX},
    {"pc_address_space", ONE_OF("\"kernel_offset\"|\"absolute\"")},
    {"source_type", ONE_OF("\"gdb_trace\"|\"gdb_direct\"|\"gdb_inferred\"")},
    {"pc_semantics", ONE_OF("\"observed_instruction\"|\"effective_blocking_instruction\"")},
    {"cuda_focus_status", ONE_OF("\"focused\"|\"focus_failed\"")}, {"operand_capture_lane", UP_TO(31)},
    {"registers", OBJECT_OF(&INTEGER)}, {"read_errors", LIST_OF(&STRING)},
    {"memory_addresses", LIST_OF(RULE(CLOSED(PROPERTIES(
        {"evidence_type", &STRING, true}, {"operand", &STRING}, {"shared_offset", &HEX}, {"barrier", &HEX},
        {"desc_addr", &HEX}, {"global_addr", &HEX}, {"global_start_addr", &HEX}, {"shared_offsets", LIST_OF(&HEX)},
        {"desc_raw", LIST_OF(&HEX)}, {"coords", SIZED(2, 2, &UINT)}))))},
    {0},
};

// What `convert` makes of the text format, which lacks the other fields.
static const Property FROM_TEXT[] = {
    {"type", ONE_OF("\"reg_trace\"|\"mem_addr_trace\"|\"opcode_only\""), true},
    {"source_type", ONE_OF("\"text\""), true}, {"ctx", &HEX, true}, {"sass", &NAME, true}, {"cta", INDEX, true},
    {"warp", &UINT, true}, {"grid_launch_id", &UINT}, {"pc", &HEX}, {"regs", LIST_OF(PER_LANE(&INTEGER))},
    {"uregs", LIST_OF(&INTEGER)}, {"ipoint", ONE_OF("\"B\"")}, {"addrs", PER_LANE(&INTEGER)}, {0},
};

static const Rule DELAY_POINT = {CLOSED(PROPERTIES(
    {"pc", &UINT, true}, {"sass", &STRING, true}, {"delay", &UINT, true}, {"on", &BOOLEAN, true},
    {"cluster_seed", UP_TO(UINT32_MAX)}))};
static const Rule DELAY_KERNEL = {CLOSED(PROPERTIES(
    {"kernel_name", &STRING, true},
    {"kernel_checksum", RULE(IS_STRING, MATCHING("^[0-9a-f]+$", is_lower_hex))}, // since February 2026
    {"timestamp", RULE(IS_STRING, MATCHING("^\\d{4}-\\d{2}-\\d{2}T\\d{2}:\\d{2}:\\d{2}\\.\\d{3}$", is_date_and_time)), true},
    {"instrumentation_points", OBJECT_OF(&DELAY_POINT), true}))};

const Schema SCHEMAS[SCHEMA_COUNT] = {
    INSTRUCTION_SCHEMA("opcode_only", ENTRY_OPCODE, MASK),
    INSTRUCTION_SCHEMA("reg_trace", ENTRY_REGISTERS,
        {"regs", LIST_OF(PER_LANE(&INTEGER)), true}, {"regs_indices", LIST_OF(UP_TO(255))},
        {"uregs", LIST_OF(&INTEGER)}, {"uregs_indices", LIST_OF(UP_TO(255))}, MASK),
    INSTRUCTION_SCHEMA("mem_value_trace", ENTRY_VALUES,
        {"ipoint", ONE_OF("\"A\""), true}, {"mem_space", &UINT, true}, {"is_load", &BOOLEAN, true},
        {"access_size", &UINT, true}, {"addrs", PER_LANE(&INTEGER), true},
        {"values", PER_LANE(SIZED(1, 4, &INTEGER)), true}, MASK),
    INSTRUCTION_SCHEMA("mem_addr_trace", ENTRY_ADDRESSES,
        {"ipoint", ONE_OF("\"B\""), true}, {"addrs", PER_LANE(&INTEGER), true}, MASK, {"static_memory_space", &UINT}, {"read_mask", &HEX},
        {"cluster_attribution", ONE_OF("\"supported\"|\"unsupported_arch\"|\"unavailable\"")},
        {"cluster_shared_mask", &HEX}, {"issuer_cluster_rank", &UINT}, {"target_cluster_ranks", PER_LANE(&UINT)}),
    INSTRUCTION_SCHEMA("mem_trace", ENTRY_OLD_ADDRESSES, {"addrs", PER_LANE(&INTEGER), true}),
    INSTRUCTION_SCHEMA("sync_trace", ENTRY_SYNC,
        {"sync", ONE_OF("\"bar_sync\"|\"bar_arrive\"|\"warp_sync\"|\"mbarrier_init\"|\"mbarrier_arrive\"|\"mbarrier_wait\"|\"other\""), true},
        {"objects", PER_LANE(&UINT), true}, {"operands", PER_LANE(&UINT), true}, {"passed_mask", &HEX}, {"bytes", &UINT}, MASK),
    INSTRUCTION_SCHEMA("tma_trace", ENTRY_TMA,
        {"tma_param_size", &UINT}, {"desc_addr", &HEX}, {"desc_raw", LIST_OF(RULE(IS_STRING | IS_INTEGER))},
        {"tma_transfer_info", &OBJECT}, MASK),
    [ENTRY_LAUNCH] = {"kernel_launch", {CLOSED(LAUNCH)}},
    [ENTRY_OBSERVATION] = {"plan_observation", {OPEN(OBSERVATION)}},
    [ENTRY_HEADER] = {"kernel_metadata", {CLOSED(HEADER)}},
    [ENTRY_CALL_STACK] = {"callstack_def", {CLOSED(PROPERTIES(
        TYPE("callstack_def"), {"callstack_id", &NAME, true}, {"frames", LIST_OF(&STRING), true}, {"source", &STRING}))}},
    [ENTRY_COMPLETION] = {"capture_completion",
        {CLOSED(COMPLETION), .condition = {"status", ONE_OF("\"complete\"")}, .consequence = &WHEN_COMPLETE}},
    [ENTRY_PLAN] = {"plan_applied", {OPEN(PROPERTIES(TYPE("plan_applied"), {"configs", LIST_OF(&OBJECT)}))}},
    [ENTRY_PLAN_COMPLETION] = {"plan_capture_completion", {OPEN(PROPERTIES(
        TYPE("plan_capture_completion"), {"complete", &BOOLEAN}, {"configs", LIST_OF(&OBJECT)}))}},
    [SCHEMA_CUDA_GDB] = {"cuda_gdb_opcode_only", {CLOSED(CUDA_GDB)}},
    [SCHEMA_FROM_TEXT] = {"converted_text", {CLOSED(FROM_TEXT)}},
    [SCHEMA_DELAY_CONFIG] = {"delay_config", {CLOSED(PROPERTIES(
        {"version", RULE(IS_STRING, MATCHING("^[0-9]+\\.[0-9]+$", is_version)), true}, {"delay_ns", &UINT, true},
        {"kernels", OBJECT_OF(&DELAY_KERNEL), true}))}},
};
// clang-format on

const Schema *schema_find(const char *name) {
    for (const Schema *schema = SCHEMAS; schema < SCHEMAS + SCHEMA_COUNT; schema++)
        if (schema->name && !strcmp(schema->name, name)) return schema;
    return NULL;
}
