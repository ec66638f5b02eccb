#include "ranks/saved.h"

#include <inttypes.h>

#include "json/emit.h"

static const struct {
    const char *key;
    size_t offset;
} TIMES[] = {
    {"span", offsetof(Breakdown, span)},
    {"busy", offsetof(Breakdown, busy)},
    {"idle", offsetof(Breakdown, idle)},
    {"summed", offsetof(Breakdown, summed)},
    {"compute", offsetof(Breakdown, of[WORK_COMPUTE])},
    {"communication", offsetof(Breakdown, of[WORK_COMMUNICATION])},
    {"memory", offsetof(Breakdown, of[WORK_MEMORY])},
    {"exposedCommunication", offsetof(Breakdown, exposed_communication)},
    {"exposedMemory", offsetof(Breakdown, exposed_memory)},
};

// The items of a saved exchange.
enum { START, DURATION, BYTES, GROUP_SIZE, SEQUENCE, NAME, GROUP, ITEMS };

static void write_text(Buffer *out, const char *key, Text text) {
    buffer_format(out, ",\"%s\":", key);
    emit_string(out, text);
}

static void begin_line(Buffer *out, Text path) {
    buffer_format(out, "{\"" SAVED_RANKS_KEY "\":%d", SAVED_RANKS_VERSION);
    write_text(out, "path", path);
}

static void write_warnings(Buffer *out, const Damage *damage) {
    Buffer words = {0};
    buffer_string(out, ",\"warnings\":[");
    for (DamageKind kind = 0; kind < DAMAGE_KINDS; kind++) {
        if (!(damage->kinds & BIT(kind))) continue;
        buffer_format(out, "%s{\"count\":%" PRIu64, words.length ? "," : "", damage->of[kind].count);
        words.length = 0;
        damage_describe(damage, kind, &words);
        write_text(out, "code", text_of(damage_code(kind)));
        write_text(out, "message", buffer_view(&words));
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
    out->failed |= words.failed;
    buffer_free(&words);
}

static void write_rank(Buffer *out, const Job *job, const Rank *rank) {
    buffer_format(
        out, "{\"rank\":%" PRId64 ",\"worldSize\":%" PRId64 ",\"device\":%" PRId64 ",\"hasClock\":%s,\"hasTimes\":%s",
        rank->number, rank->world_size, rank->device, rank->has_clock ? "true" : "false",
        rank->parts.is_placed ? "true" : "false");
    for (size_t i = 0; i < COUNT_OF(TIMES); i++)
        buffer_format(out, ",\"%s\":%" PRId64, TIMES[i].key,
                      (int64_t)load64((const char *)&rank->parts + TIMES[i].offset));
    write_text(out, "note", symbols_text(&job->names, rank->note));
    buffer_string(out, ",\"collectives\":[");
    for (size_t i = 0; i < rank->exchange_count; i++) {
        const Exchange *exchange = &job->exchanges.items[rank->first_exchange + i];
        int64_t items[ITEMS] = {exchange->start,    exchange->duration, exchange->bytes, exchange->group_size,
                                exchange->sequence, exchange->name,     exchange->group};
        for (size_t item = 0; item < ITEMS; item++) {
            buffer_string(out, item ? "," : i ? ",[" : "[");
            buffer_int(out, items[item]);
        }
        buffer_char(out, ']');
    }
    buffer_string(out, "]}");
}

void saved_ranks_write(Buffer *out, const Job *job, Input input, const Damage *damage) {
    begin_line(out, input.path);
    write_text(out, "format", text_of(input.format));
    write_text(out, "title", text_of(input.title));
    write_text(out, "compression", text_of(input.compression));
    buffer_format(out, ",\"records\":%" PRIu64, input.records);
    write_warnings(out, damage);
    buffer_string(out, ",\"names\":[");
    for (uint32_t i = 0; i < job->names.by_id.count; i++) {
        if (i) buffer_char(out, ',');
        emit_string(out, symbols_text(&job->names, i));
    }
    buffer_string(out, "],\"ranks\":[");
    for (size_t i = 0; i < job->ranks.count; i++) {
        if (i) buffer_char(out, ',');
        write_rank(out, job, &job->ranks.items[i]);
    }
    buffer_string(out, "]}\n");
}

void saved_ranks_write_failure(Buffer *out, Text path, const char *cause) {
    begin_line(out, path);
    write_text(out, "error", text_of(cause));
    buffer_string(out, "}\n");
}

typedef struct LineReader {
    Job *job;
    ARRAY(uint32_t) names; // the job's, by the line's
    Buffer scratch;
    ws_error *error;
} LineReader;

static bool read_name(LineReader *reading, Value value, uint32_t *name) {
    if (!value_is_string(value)) return false;
    *name = symbols_id(&reading->job->names, value_text(value, &reading->scratch));
    return (*name != NONE && !reading->scratch.failed) || fail_memory(reading->error);
}

static bool read_exchange(LineReader *reading, Value list) {
    int64_t items[ITEMS];
    Cursor cursor = cursor_of_list(list);
    Value item;
    for (size_t i = 0; i < ITEMS; i++)
        if (!cursor_item(&cursor, &item) || !value_to_int(item, &items[i])) return false;
    if (items[DURATION] < 0 || (uint64_t)items[NAME] >= reading->names.count ||
        (uint64_t)items[GROUP] >= reading->names.count)
        return false;
    Exchange exchange = {items[START],
                         items[DURATION],
                         items[BYTES],
                         items[GROUP_SIZE],
                         items[SEQUENCE],
                         reading->names.items[items[NAME]],
                         reading->names.items[items[GROUP]]};
    return ARRAY_ADD(reading->job->exchanges, exchange) || fail_memory(reading->error);
}

static bool read_rank(LineReader *reading, Value object, uint32_t path) {
    Rank rank = {.has_clock = value_is_true(value_member(object, "hasClock")),
                 .parts.is_placed = value_is_true(value_member(object, "hasTimes")),
                 .first_exchange = reading->job->exchanges.count,
                 .path = path};
    bool ok = value_to_int(value_member(object, "rank"), &rank.number) &&
              value_to_int(value_member(object, "worldSize"), &rank.world_size) &&
              value_to_int(value_member(object, "device"), &rank.device) &&
              read_name(reading, value_member(object, "note"), &rank.note);
    for (size_t i = 0; ok && i < COUNT_OF(TIMES); i++) {
        int64_t time = 0;
        ok = value_to_int(value_member(object, TIMES[i].key), &time) && time >= 0;
        memcpy((char *)&rank.parts + TIMES[i].offset, &time, sizeof time);
    }
    Value item;
    for (Cursor cursor = cursor_of_list(value_member(object, "collectives")); ok && cursor_item(&cursor, &item);
         rank.exchange_count++)
        ok = read_exchange(reading, item);
    return ok && (ARRAY_ADD(reading->job->ranks, rank) || fail_memory(reading->error));
}

bool saved_ranks_read(Value line, Job *job, ws_error *error) {
    int64_t version = 0;
    if (value_to_int(value_member(line, SAVED_RANKS_KEY), &version) && version > SAVED_RANKS_VERSION)
        return FAIL(error, WS_ERROR_FORMAT, "these ranks were saved by a later warpsight, in format %" PRId64, version);
    LineReader reading = {job, .error = error};
    size_t ranks = job->ranks.count, exchanges = job->exchanges.count;
    uint32_t path, name;
    Value item;
    bool ok = version > 0 && read_name(&reading, value_member(line, "path"), &path);
    for (Cursor cursor = cursor_of_list(value_member(line, "names")); ok && cursor_item(&cursor, &item);)
        ok = read_name(&reading, item, &name) && (ARRAY_ADD(reading.names, name) || fail_memory(error));
    for (Cursor cursor = cursor_of_list(value_member(line, "ranks")); ok && cursor_item(&cursor, &item);)
        ok = read_rank(&reading, item, path);
    ARRAY_FREE(reading.names);
    buffer_free(&reading.scratch);
    if (ok) return true;
    job->ranks.count = ranks;
    job->exchanges.count = exchanges;
    return FAIL(error, WS_ERROR_FORMAT, "a reduced rank is cut short or altered");
}
