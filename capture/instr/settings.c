#include "settings.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

const char *const MODE_NAMES[MODES + 1] = {"opcode_only",  "reg_trace", "mem_addr_trace", "mem_value_trace",
                                           "random_delay", "tma_trace", "sync_trace"};
const char *const CATEGORY_NAMES[CATEGORIES + 1] = {"mma", "tma", "sync"};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
static const char USUAL_DELAY_PATTERNS[] = "SYNCS.EXCH,SYNCS.PHASECHK.TRANS64.TRYWAIT,SYNCS.ARRIVE.TRANS64.RED.A1T0,"
                                           "UTMASTG,UTMALDG,UTMAREDG,WARPGROUP.DEPBAR.LE,UTCQMMA,UTCHMMA,UTCIMMA,"
                                           "UTCOMMA,UTCBAR,LD,ST";

static void PRINTF_LIKE(3) complain(Settings *settings, bool is_fatal, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_string(&settings->complaints, is_fatal ? "FATAL: " : "WARNING: ");
    buffer_vformat(&settings->complaints, format, args);
    buffer_char(&settings->complaints, '\n');
    va_end(args);
    settings->is_fatal |= is_fatal;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static const char *keep(Settings *settings, const char *name, const char *usual) {
    const char *copy = *variable(name) ? arena_copy(&settings->texts, text_of(variable(name))).data : usual;
    if (!copy) complain(settings, true, "out of memory");
    return copy ? copy : usual;
}

static int64_t number_in_base(Settings *settings, const char *name, int base, int64_t usual, int64_t least,
                              int64_t most) {
    const char *text = variable(name);
    if (!*text) return usual;
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, base);
    if (!errno && !*end && value >= least && value <= most) return value;
    complain(settings, true, "%s is '%s'; it must be a whole number from %" PRId64 " to %" PRId64, name, text, least,
             most);
    return usual;
}

static uint32_t number(Settings *settings, const char *name, uint32_t usual) {
    return (uint32_t)number_in_base(settings, name, 10, usual, 0, UINT32_MAX);
}

static uint32_t positive(Settings *settings, const char *name, uint32_t usual) {
    return (uint32_t)number_in_base(settings, name, 10, usual, 1, UINT32_MAX);
}

// Hexadecimal after 0x.
static bool parse_unsigned(Text text, unsigned base, uint64_t *value) {
    text = text_trim(text);
    if (text_skip(&text, "0x") || text_skip(&text, "0X")) base = 16;
    return text_to_uint(text, base, value);
}

// False if it is not set.
static bool wide_number(Settings *settings, const char *name, uint64_t *value) {
    const char *text = variable(name);
    if (*text && !parse_unsigned(text_of(text), 10, value))
        complain(settings, true, "%s is '%s'; it must be a whole number of at most 64 bits", name, text);
    return *text;
}

static void list_words(Settings *settings, const char *const *words) {
    settings->complaints.length -= !settings->complaints.failed;
    for (size_t i = 0; words[i]; i++)
        buffer_format(&settings->complaints, "%s%s", i ? ", " : " ", words[i]);
    buffer_char(&settings->complaints, '\n');
}

static unsigned choose(Settings *settings, const char *name, Text text, const char *const *words, unsigned usual) {
    if (!text.length) return usual;
    for (unsigned i = 0; words[i]; i++)
        if (text_is_any_case(text_trim(text), words[i])) return i;
    complain(settings, true, "%s has '%.*s'; it takes", name, TEXT_ARGS(text));
    list_words(settings, words);
    return usual;
}

static unsigned choice(Settings *settings, const char *name, const char *const *words, unsigned usual) {
    return choose(settings, name, text_of(variable(name)), words, usual);
}

// A bit for each of the words that the variable contains.
static unsigned choices(Settings *settings, const char *name, const char *const *words) {
    unsigned chosen = 0;
    for (Text rest = text_of(variable(name)), item; text_split(&rest, ',', &item);) {
        unsigned found = 0;
        for (unsigned i = 0; words[i]; i++)
            found |= (unsigned)text_has_any_case(item, words[i]) << i;
        chosen |= found;
        if (found || !text_trim(item).length) continue;
        complain(settings, false, "%s has '%.*s', which is ignored; it takes", name, TEXT_ARGS(item));
        list_words(settings, words);
    }
    return chosen;
}

static void read_points(Settings *settings, const Mode *order, size_t count) {
    static const char FOR_ALL[] = "CUTRACER_INSTRUMENT_IPOINT_UNIFORM", FOR_EACH[] = "CUTRACER_INSTRUMENT_IPOINT";
    const char *const *words = WORDS("b", "a", "before", "after");
    for (Mode mode = 0; mode < MODES; mode++)
        settings->is_after[mode] = mode == MODE_VALUES;
    if (*variable(FOR_ALL)) {
        bool is_after = choice(settings, FOR_ALL, words, 0) & 1;
        for (Mode mode = 0; mode < MODES; mode++)
            settings->is_after[mode] = is_after;
    }
    if (!*variable(FOR_EACH)) return;
    if (*variable(FOR_ALL)) complain(settings, true, "set either %s or %s, not both", FOR_EACH, FOR_ALL);
    size_t given = 0;
    for (Text rest = text_of(variable(FOR_EACH)), item; text_split(&rest, ',', &item); given++)
        if (given < count) settings->is_after[order[given]] = choose(settings, FOR_EACH, item, words, 0) & 1;
    if (given != count) complain(settings, true, "%s has %zu points for %zu modes", FOR_EACH, given, count);
}

static void read_modes(Settings *settings) {
    static const Mode NEEDED_BY_ANALYSIS[] = {MODE_OPCODE, MODE_REGISTERS, MODE_DELAY};
    unsigned modes = choices(settings, "CUTRACER_INSTRUMENT", MODE_NAMES);
    unsigned analyses =
        choices(settings, "CUTRACER_ANALYSIS", WORDS("proton_instr_histogram", "deadlock_detection", "random_delay"));
    for (unsigned i = 0; i < COUNT_OF(NEEDED_BY_ANALYSIS); i++)
        modes |= (analyses >> i & 1) << NEEDED_BY_ANALYSIS[i];
    Mode order[MODES];
    size_t count = 0;
    for (Mode mode = 0; mode < MODES; mode++)
        if ((settings->has_mode[mode] = modes >> mode & 1)) order[count++] = mode;
    read_points(settings, order, count);
    settings->counts_regions = analyses & 1;
    settings->detects_hangs = analyses & 2;
    settings->dumps_cubins = number(settings, "CUTRACER_DUMP_CUBIN", modes != 0);
    if (analyses & 4 && !settings->delay.most_ns && !*settings->delay.load_path)
        complain(settings, true, "the analysis random_delay needs CUTRACER_DELAY_NS above 0");
}

static void read_delays(Settings *settings) {
    DelaySettings *delay = &settings->delay;
    delay->most_ns = number(settings, "CUTRACER_DELAY_NS", 0);
    delay->least_ns = number(settings, "CUTRACER_DELAY_MIN_NS", 0);
    delay->patterns = keep(settings, "CUTRACER_DELAY_PATTERNS", USUAL_DELAY_PATTERNS);
    delay->dump_path = keep(settings, "CUTRACER_DELAY_DUMP_PATH", "");
    delay->load_path = keep(settings, "CUTRACER_DELAY_LOAD_PATH", "");
    if (delay->least_ns > delay->most_ns) complain(settings, true, "CUTRACER_DELAY_MIN_NS exceeds CUTRACER_DELAY_NS");
    if (*delay->dump_path && *delay->load_path)
        complain(settings, true, "set either CUTRACER_DELAY_DUMP_PATH or CUTRACER_DELAY_LOAD_PATH, not both");

    const char *probability = variable("CUTRACER_DELAY_ENABLE_PROB");
    char *end = "";
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL); // the program may have chosen a decimal comma
    delay->probability = *probability && plain ? strtod_l(probability, &end, plain) : 0.5;
    if (plain) freelocale(plain);
    if (*end || !(delay->probability >= 0 && delay->probability <= 1))
        complain(settings, true, "CUTRACER_DELAY_ENABLE_PROB is '%s'; it must be from 0 to 1", probability);

    unsigned mode = choice(settings, "CUTRACER_DELAY_MODE", WORDS("random", "fixed", "cluster", "cluster_fixed"), 0);
    int64_t group = number_in_base(settings, "CUTRACER_DELAY_WARPGROUP_ID", 10, -1, -1, 7);
    uint32_t warps = (uint32_t)number_in_base(settings, "CUTRACER_DELAY_WARP_MASK", 0, 0, 0, UINT32_MAX);
    if (group >= 0 && warps) complain(settings, false, "CUTRACER_DELAY_WARPGROUP_ID overrides the warp mask");
    if (group >= 0) warps = 0xfU << 4 * group;
    delay->warps = warps ? warps : UINT32_MAX;
    delay->is_fixed = mode & 1 || warps;
    delay->is_for_one_block = mode & 2;
    delay->block = number_in_base(settings, "CUTRACER_CLUSTER_CTA_ID", 10, -1, -1, INT32_MAX);
    delay->has_seed = wide_number(settings, "CUTRACER_DELAY_SEED", &delay->seed);
}

static void read_output(Settings *settings) {
    const char *name = *variable("CUTRACER_TRACE_FORMAT") ? "CUTRACER_TRACE_FORMAT" : "TRACE_FORMAT_NDJSON";
    settings->format = choice(settings, name, WORDS("text", "zstd", "ndjson", "clp", "0", "1", "2", "3"), 2) % 4;
    if (settings->format == TRACE_TEXT &&
        (settings->has_mode[MODE_VALUES] || settings->has_mode[MODE_TMA] || settings->has_mode[MODE_SYNC]))
        complain(settings, false, "the text format cannot hold value, TMA or sync records, so they are left out");

    int64_t level = 9;
    const char *given = variable("CUTRACER_ZSTD_LEVEL");
    if (*given && (!text_to_int(text_of(given), &level) || level < 1 || level > 22)) {
        complain(settings, false, "CUTRACER_ZSTD_LEVEL is '%s', not 1 to 22; using 9", given);
        level = 9;
    }
    settings->zstd_level = (int)level;
    settings->folder = keep(settings, "CUTRACER_OUTPUT_DIR", "");
    if (!*settings->folder) settings->folder = keep(settings, "CUTRACER_TRACE_OUTPUT_DIR", ".");
    settings->size_limit = (uint64_t)number(settings, "CUTRACER_TRACE_SIZE_LIMIT_MB", 0) << 20;

    unsigned stacks = choice(settings, "CUTRACER_CPU_CALLSTACK",
                             WORDS("0", "auto", "auto_gil", "pytorch", "backtrace", "1"), STACK_AUTO);
    settings->stacks = stacks > STACK_NATIVE ? STACK_AUTO : stacks;
    unsigned events = choice(settings, "CUTRACER_KERNEL_EVENTS", WORDS("0", "dedup", "full", "nostack", "1"), 0);
    settings->events = events > EVENTS_NO_STACK ? EVENTS_DEDUP : events;
}

static void read_pcs(Settings *settings) {
    static const char NAME[] = "CUTRACER_TRACE_PC_OFFSETS";
    Focus *focus = &settings->focus;
    for (Text rest = text_of(variable(NAME)), item; text_split(&rest, ',', &item);) {
        uint64_t pc;
        if (!text_trim(item).length) continue;
        if (!parse_unsigned(item, 10, &pc) || pc > UINT32_MAX) {
            complain(settings, true, "%s has '%.*s', which is no offset such as 0x1f0", NAME, TEXT_ARGS(item));
        } else if (focus->pc_count == MOST_FOCUS_PCS) {
            complain(settings, true, "%s has more than %d offsets", NAME, MOST_FOCUS_PCS);
            return;
        } else {
            focus->pcs[focus->pc_count++] = (uint32_t)pc;
        }
    }
}

static void read_focus(Settings *settings) {
    static const char NAME[] = "CUTRACER_EXACT_KERNEL_NAME", CHECKSUM[] = "CUTRACER_EXACT_KERNEL_CHECKSUM";
    Focus *focus = &settings->focus;
    const char *checksum = variable(CHECKSUM);
    focus->kernel_name = keep(settings, NAME, "");
    if (!*focus->kernel_name != !*checksum) complain(settings, true, "set both %s and %s, or neither", NAME, CHECKSUM);
    if (*checksum && !parse_unsigned(text_of(checksum), 16, &focus->kernel_checksum))
        complain(settings, true, "%s is '%s'; it must be hexadecimal, as in a trace's name", CHECKSUM, checksum);
    focus->has_launch = wide_number(settings, "CUTRACER_TRACE_LAUNCH_ID", &focus->launch);
    focus->warps = (uint32_t)number_in_base(settings, "CUTRACER_TRACE_WARP_MASK", 0, 0, 0, UINT32_MAX);
    focus->categories = choices(settings, "CUTRACER_TRACE_INSTR_CATEGORIES", CATEGORY_NAMES);
    read_pcs(settings);
}

static void warn_of_unsupported(Settings *settings) {
    static const char *const UNSUPPORTED[][2] = {
        {"CUTRACER_INSTRUMENTATION_PLAN", "no plan is applied; CUTRACER_TRACE_PC_OFFSETS chooses instructions"},
        {"CUTRACER_NONBLOCKING_LAUNCHES", "each traced launch is waited for; the others never are"},
        {"CUTRACER_RUNTIME_IDENTITY", "no manifest is written"},
        {"CUTRACER_RUN_ID", "no manifest is written"},
        {"CUTRACER_WORKER_ID", "no manifest is written"},
    };
    for (size_t i = 0; i < COUNT_OF(UNSUPPORTED); i++) {
        const char *name = UNSUPPORTED[i][0], *value = variable(name);
        bool is_off = !*value || (!strcmp(value, "0") && !text_ends(text_of(name), "_ID"));
        if (!is_off) complain(settings, false, "%s is set, but not supported: %s", name, UNSUPPORTED[i][1]);
    }
}

void settings_read(Settings *settings) {
    *settings = (Settings){0};
    read_delays(settings);
    read_modes(settings);
    read_output(settings);
    read_focus(settings);
    warn_of_unsupported(settings);
    settings->categories = choices(settings, "CUTRACER_INSTR_CATEGORIES", CATEGORY_NAMES);
    settings->first_instruction = number(settings, "INSTR_BEGIN", 0);
    settings->end_instruction = number(settings, "INSTR_END", UINT32_MAX);
    settings->kernel_filters = keep(settings, "KERNEL_FILTERS", "");
    settings->verbosity = number(settings, "TOOL_VERBOSE", 0);
    settings->ring_records = (uint32_t)number_in_base(settings, "CUTRACER_CHANNEL_RECORDS", 10, 0, 0, 1 << 24);
    settings->kernel_timeout_s = number(settings, "CUTRACER_KERNEL_TIMEOUT_S", 0);
    settings->silence_timeout_s = number(settings, "CUTRACER_NO_DATA_TIMEOUT_S", 15);
    settings->hang_interval_ms = positive(settings, "CUTRACER_HANG_CHECK_INTERVAL_MS", 1000);
    settings->hang_hits = positive(settings, "CUTRACER_HANG_CHECK_HITS", 3);
    settings->hang_stall_s = number(settings, "CUTRACER_HANG_MIN_STALL_S", 0);
    if (settings->detects_hangs && (settings->categories || settings->focus.categories || settings->focus.pc_count ||
                                    settings->first_instruction || settings->end_instruction != UINT32_MAX)) {
        complain(settings, false,
                 "deadlock_detection is off, since it must see all instructions to tell a hang from work");
        settings->detects_hangs = false;
    }
}

bool contains_listed(const char *text, const char *list) {
    for (Text rest = text_of(list), item; text_split(&rest, ',', &item);) {
        item = text_trim(item);
        if (item.length && memmem(text, strlen(text), item.data, item.length)) return true;
    }
    return false;
}
