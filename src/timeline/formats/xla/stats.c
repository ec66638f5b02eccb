#include "timeline/formats/xla/stats.h"

#include <inttypes.h>
#include <math.h>

#include "json/emit.h"

enum {
    STAT_ID = VARINT_FIELD(1),
    STAT_REAL = FIXED_FIELD(2),
    STAT_UNSIGNED = VARINT_FIELD(3),
    STAT_SIGNED = VARINT_FIELD(4),
    STAT_STRING = BYTES_FIELD(5),
    STAT_BLOB = BYTES_FIELD(6),
    STAT_REFERENCE = VARINT_FIELD(7),
};

static const struct {
    const char *name;
    StatKey key;
    const char *alias;
} KNOWN[] = {
    {"correlation_id", STAT_CORRELATION},
    {"step_num", STAT_STEP},
    {"hlo_op", STAT_HLO_OP},
    {"hlo_category", STAT_HLO_CATEGORY},
    {"tf_op", STAT_TF_OP},
    {"name", STAT_OP_PATH},
    {"kernel_details", STAT_KERNEL_DETAILS},
    {"memcpy_details", STAT_COPY_DETAILS},
    {"Memset_details", STAT_COPY_DETAILS},
    {"gpu_device_name", STAT_DEVICE_NAME},
    {"device_type_string", STAT_DEVICE_NAME},
    {"profile_start_time", STAT_START_TIME},
    {"dropped_traces", STAT_DROPPED},
    {"compute_cap_major", STAT_OTHER, "computeMajor"},
    {"compute_cap_minor", STAT_OTHER, "computeMinor"},
    {"core_count", STAT_OTHER, "numSms"},
    {"memory_size", STAT_OTHER, "totalGlobalMem"},
};

bool stat_names_add(StatNames *names, uint64_t id, Text text) {
    StatName name = {text.data ? text : TEXT("")};
    for (size_t i = 0; text.data && i < COUNT_OF(KNOWN); i++)
        if (text_is(text, KNOWN[i].name)) name = (StatName){text, KNOWN[i].key, KNOWN[i].alias};
    return map_put(&names->by_id, id, (uint32_t)names->all.count) && ARRAY_ADD(names->all, name);
}

void stat_names_free(StatNames *names) {
    map_free(&names->by_id);
    ARRAY_FREE(names->all);
}

static const StatName *name_of(const StatNames *names, uint64_t id) {
    uint32_t index = map_get(&names->by_id, id);
    return index == NONE ? NULL : &names->all.items[index];
}

static void write_stat(const StatName *name, uint64_t id, const Wire *value, Text text, Buffer *out) {
    if (name)
        emit_string(out, name->alias ? text_of(name->alias) : name->text);
    else
        buffer_format(out, "\"stat %" PRIu64 "\"", id);
    buffer_char(out, ':');
    if (text.data)
        emit_string(out, text);
    else if (value->tag == STAT_BLOB)
        buffer_format(out, "\"(%zu bytes)\"", value->bytes.length);
    else if (value->tag == STAT_SIGNED)
        buffer_int(out, (int64_t)value->value);
    else if (value->tag == STAT_UNSIGNED)
        buffer_uint(out, value->value);
    else if (value->tag == STAT_REAL && isfinite(wire_real(value->value)))
        emit_real(out, wire_real(value->value));
    else
        buffer_string(out, "null");
    buffer_char(out, ',');
}

bool stats_read(Stats *stats, const StatNames *names, Text stat, Buffer *arguments) {
    Wire wire = wire_of(stat);
    uint64_t id = 0, tag = 0, value = 0;
    Text bytes = {0};
    while (wire_next(&wire)) {
        if (wire.tag == STAT_ID)
            id = wire.value;
        else
            tag = wire.tag, value = wire.value, bytes = wire.bytes;
    }
    if (UNLIKELY(wire.fault)) return false;
    const StatName *name = name_of(names, id);
    if (!arguments && (!name || !name->key)) return true;
    const StatName *referred = tag == STAT_REFERENCE ? name_of(names, value) : NULL;
    Text text = referred ? referred->text : tag == STAT_STRING ? bytes : (Text){0};
    // NVTX ranges have the correlation id 0, which no call has.
    if (name &&
        (text.data || ((tag == STAT_SIGNED || tag == STAT_UNSIGNED) && (value || name->key != STAT_CORRELATION)))) {
        stats->present |= 1U << name->key;
        stats->of[name->key].number = value;
        stats->of[name->key].text = text;
    }
    if (arguments) write_stat(name, id, &(Wire){.tag = tag, .value = value, .bytes = bytes}, text, arguments);
    return true;
}

// Details read "regs:32 grid:1,1,1 block:128,1,1". Gives how many numbers follow the key.
static size_t find_detail(Text details, const char *key, uint64_t numbers[3]) {
    size_t count = 0;
    for (Text word, digits; !count && text_split(&details, ' ', &word);)
        if (text_skip(&word, key))
            while (count < 3 && text_split(&word, ',', &digits) && text_to_uint(digits, 10, &numbers[count]))
                count++;
    return count;
}

int64_t stats_bytes(const Stats *stats) {
    uint64_t size[3];
    Text details = stats_text(stats, STAT_COPY_DETAILS);
    return (find_detail(details, "size:", size) || find_detail(details, "num_bytes:", size)) && size[0] <= INT64_MAX
               ? (int64_t)size[0]
               : -1;
}

// NULL if the details do not say.
static const char *memory_kind(Text details, const char *key) {
    static const char *const KINDS[] = {"Pageable", "Pinned", "Device", "Array", "Managed"};
    for (Text word; text_split(&details, ' ', &word);) {
        if (!text_skip(&word, key)) continue;
        for (size_t i = 0; i < COUNT_OF(KINDS); i++)
            if (text_is_any_case(word, KINDS[i])) return KINDS[i];
    }
    return NULL;
}

bool stats_write_copy_name(const Stats *stats, Text name, Buffer *out) {
    static const char *const DIRECTIONS[][2] = {
        {"MemcpyH2D", "HtoD"}, {"MemcpyD2H", "DtoH"}, {"MemcpyD2D", "DtoD"}, {"MemcpyP2P", "PtoP"}};
    Text details = stats_text(stats, STAT_COPY_DETAILS);
    for (size_t i = 0; i < COUNT_OF(DIRECTIONS); i++) {
        if (!text_is(name, DIRECTIONS[i][0])) continue;
        const char *from = memory_kind(details, "kind_src:"), *to = memory_kind(details, "kind_dst:");
        buffer_format(out, "Memcpy %s", DIRECTIONS[i][1]);
        if (from && to) buffer_format(out, " (%s -> %s)", from, to);
        return true;
    }
    return false;
}

bool stats_grid(const Stats *stats, uint64_t grid[3]) {
    return find_detail(stats_text(stats, STAT_KERNEL_DETAILS), "grid:", grid) == 3;
}

void stats_write_details(const Stats *stats, Buffer *arguments) {
    enum { MOST_REGISTERS = 512 };
    static const char *const SHAPES[] = {"grid:", "block:"};
    static const char *const SHARED[] = {"static_shared:", "dynamic_shared:", "group_mem:"};
    Text details = stats_text(stats, STAT_KERNEL_DETAILS);
    uint64_t numbers[3], shared = 0, parts = 0;
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        if (find_detail(details, SHAPES[i], numbers) == 3)
            buffer_format(arguments, "\"%.*s\":[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "],", (int)strlen(SHAPES[i]) - 1,
                          SHAPES[i], numbers[0], numbers[1], numbers[2]);
    // ROCm's older tracer has the halves of an address for the registers and the static memory.
    bool has_registers = find_detail(details, "regs:", numbers);
    if (has_registers && numbers[0] > MOST_REGISTERS) return;
    if (has_registers) buffer_format(arguments, "\"registers per thread\":%" PRIu64 ",", numbers[0]);
    for (size_t i = 0; i < COUNT_OF(SHARED); i++)
        if (find_detail(details, SHARED[i], numbers)) shared += numbers[0], parts++;
    if (parts) buffer_format(arguments, "\"shared memory\":%" PRIu64 ",", shared);
    if (stats_bytes(stats) >= 0) buffer_format(arguments, "\"bytes\":%" PRId64 ",", stats_bytes(stats));
}
