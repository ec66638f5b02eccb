// The line of a timeline.
#include "ranks/saved.h"

#include <inttypes.h>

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

// The items of an exchange, which at first ended before the peer; and those of a cost.
enum { START, DURATION, BYTES, GROUP_SIZE, SEQUENCE, NAME, GROUP, PEER, STEP, TRAITS, EXCHANGE_ITEMS };
enum { COST_KIND, COST_NAME, COST_PLACE, COST_TIME, COST_CALLS, COST_ITEMS };

static void write_rows(Buffer *out, const Job *job, const Rank *rank) {
    buffer_string(out, ",\"collectives\":[");
    for (size_t i = 0; i < rank->exchange_count; i++) {
        const Exchange *each = &job->exchanges.items[rank->first_exchange + i];
        line_begin_row(out,
                       (int64_t[EXCHANGE_ITEMS]){each->start, each->duration, each->bytes, each->group_size,
                                                 each->sequence, each->name, each->group, each->peer, each->step,
                                                 each->traits},
                       EXCHANGE_ITEMS);
        buffer_char(out, ']');
    }
    buffer_string(out, "],\"costs\":[");
    for (size_t i = 0; i < rank->cost_count; i++) {
        const Cost *cost = &job->costs.items[rank->first_cost + i];
        line_begin_row(out, (int64_t[COST_ITEMS]){cost->kind, cost->name, cost->place, cost->time, cost->calls},
                       COST_ITEMS);
        buffer_char(out, ']');
    }
    buffer_string(out, "],\"costFloors\":[");
    for (CostKind kind = 0; kind < COST_KINDS; kind++)
        buffer_format(out, "%s%" PRId64, kind ? "," : "", rank->cost_floor[kind]);
    buffer_char(out, ']');
}

static void write_rank(Buffer *out, const Job *job, const Rank *rank) {
    buffer_format(
        out, "{\"rank\":%" PRId64 ",\"worldSize\":%" PRId64 ",\"device\":%" PRId64 ",\"hasClock\":%s,\"hasTimes\":%s",
        rank->number, rank->world_size, rank->device, rank->has_clock ? "true" : "false",
        rank->parts.is_placed ? "true" : "false");
    for (size_t i = 0; i < COUNT_OF(TIMES); i++)
        buffer_format(out, ",\"%s\":%" PRId64, TIMES[i].key,
                      (int64_t)load64((const char *)&rank->parts + TIMES[i].offset));
    buffer_format(out, ",\"hostSpan\":%" PRId64 ",\"steps\":%" PRId64, rank->host_span, rank->steps);
    line_write_text(out, "note", job_text(job, rank->note));
    write_rows(out, job, rank);
    buffer_char(out, '}');
}

void saved_ranks_write(Buffer *out, const Job *job, Input input, const Damage *damage) {
    line_begin(out, VERSION_OF_TIMELINES, input, damage, &job->names);
    buffer_string(out, ",\"ranks\":[");
    for (size_t i = 0; i < job->ranks.count; i++) {
        if (i) buffer_char(out, ',');
        write_rank(out, job, &job->ranks.items[i]);
    }
    buffer_string(out, "]}\n");
}

static bool read_exchange(LineReader *reader, Job *job, Value list) {
    int64_t items[EXCHANGE_ITEMS] = {[PEER] = -1, [STEP] = -1};
    Cursor row = cursor_of_list(list);
    if (line_read_numbers(&row, items, EXCHANGE_ITEMS) < PEER || items[DURATION] < 0) return false;
    Exchange exchange = {items[START],    items[DURATION],     items[BYTES], items[GROUP_SIZE],
                         items[SEQUENCE], .peer = items[PEER], items[STEP],  (unsigned)items[TRAITS]};
    if (!line_map_name(reader, items[NAME], &exchange.name) || !line_map_name(reader, items[GROUP], &exchange.group))
        return false;
    exchange.traits |= exchange_direction(job_text(job, exchange.name));
    return ARRAY_ADD(job->exchanges, exchange) || fail_memory(reader->error);
}

static bool read_cost(LineReader *reader, Job *job, Value list) {
    int64_t items[COST_ITEMS];
    Cursor row = cursor_of_list(list);
    if (line_read_numbers(&row, items, COST_ITEMS) < COST_ITEMS || (uint64_t)items[COST_KIND] >= COST_KINDS ||
        items[COST_TIME] < 0 || items[COST_CALLS] < 0)
        return false;
    Cost cost = {(CostKind)items[COST_KIND], .time = items[COST_TIME], items[COST_CALLS]};
    return line_map_name(reader, items[COST_NAME], &cost.name) &&
           line_map_name(reader, items[COST_PLACE], &cost.place) &&
           (ARRAY_ADD(job->costs, cost) || fail_memory(reader->error));
}

// The first release saved none of these.
static bool read_costs(LineReader *reader, Job *job, Value object, Rank *rank) {
    value_to_int(value_member(object, "hostSpan"), &rank->host_span);
    value_to_int(value_member(object, "steps"), &rank->steps);
    Cursor floors = cursor_of_list(value_member(object, "costFloors"));
    line_read_numbers(&floors, rank->cost_floor, COST_KINDS);
    bool ok = rank->host_span >= 0;
    for (CostKind kind = 0; kind < COST_KINDS; kind++)
        ok &= rank->cost_floor[kind] >= 0;
    rank->first_cost = job->costs.count;
    Value item;
    for (Cursor cursor = cursor_of_list(value_member(object, "costs")); ok && cursor_item(&cursor, &item);
         rank->cost_count++)
        ok = rank->cost_count < COST_KINDS * KEPT_COSTS_OF_KIND && read_cost(reader, job, item);
    return ok;
}

static bool read_rank(LineReader *reader, Job *job, Value object) {
    Rank rank = {.has_clock = value_is_true(value_member(object, "hasClock")),
                 .parts.is_placed = value_is_true(value_member(object, "hasTimes")),
                 .first_exchange = job->exchanges.count,
                 .path = reader->path};
    bool ok = value_to_int(value_member(object, "rank"), &rank.number) &&
              value_to_int(value_member(object, "worldSize"), &rank.world_size) &&
              value_to_int(value_member(object, "device"), &rank.device) &&
              line_read_name(reader, value_member(object, "note"), &rank.note);
    for (size_t i = 0; ok && i < COUNT_OF(TIMES); i++) {
        int64_t time = 0;
        ok = value_to_int(value_member(object, TIMES[i].key), &time) && time >= 0;
        memcpy((char *)&rank.parts + TIMES[i].offset, &time, sizeof time);
    }
    Value item;
    for (Cursor cursor = cursor_of_list(value_member(object, "collectives")); ok && cursor_item(&cursor, &item);
         rank.exchange_count++)
        ok = read_exchange(reader, job, item);
    return ok && read_costs(reader, job, object, &rank) && (ARRAY_ADD(job->ranks, rank) || fail_memory(reader->error));
}

bool saved_ranks_read(Value line, Job *job, ws_error *error) {
    LineReader reader = {&job->names, error};
    size_t ranks = job->ranks.count, exchanges = job->exchanges.count, costs = job->costs.count;
    Value item;
    bool ok = line_open(&reader, line);
    for (Cursor cursor = cursor_of_list(value_member(line, "ranks")); ok && cursor_item(&cursor, &item);)
        ok = read_rank(&reader, job, item);
    if (!ok) {
        job->ranks.count = ranks;
        job->exchanges.count = exchanges;
        job->costs.count = costs;
    }
    return line_end(&reader, ok);
}
