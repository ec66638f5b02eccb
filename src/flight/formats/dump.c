// Sorting a dump's entries into lanes, and keeping the few calls of each that tell where its rank stands.
#include "flight/formats/dump.h"

#include <stdio.h>

#include "base/sort.h"
#include "flight/formats/entry.h"

// Many lanes share this many kept calls, so that a dump stays small.
enum { PAST_CALLS_OF_DUMP = 256, LEAST_PAST_CALLS = 2, FIRST_KEY_WITHIN = 64 };

// An entry, or a batch of collectives by its first.
typedef struct Item {
    Entry entry;
    uint32_t lane;
    int64_t order;
    bool is_batch, is_partial;
} Item;

typedef struct DumpReader {
    Flight *flight;
    Tree tree;
    Dump dump;
    ARRAY(Item) items;
    Symbols lane_keys;
    Indexes latest;     // by lane: its latest item
    Symbols configured; // groups whose members are listed
    Indexes members;    // by those: a name
    bool has_messages;
    Buffer text;
} DumpReader;

bool dump_recognize(const Reading *reading) {
    static const char *const FIRST_KEYS[] = {"version", "entries", "pg_config", "pg_status", "nccl_comm_state"};
    Text start = reading->start, head = {start.data, MIN(start.length, (size_t)FIRST_KEY_WITHIN)};
    if (!text_starts(start, "\x80") && !text_starts(start, "{")) return false;
    bool has_first_key = false;
    for (size_t i = 0; i < COUNT_OF(FIRST_KEYS); i++)
        has_first_key |= text_find(head, FIRST_KEYS[i]) != NULL;
    return has_first_key && !text_find(start, "traceEvents") &&
           (text_find(start, "pg_status") || text_find(start, "profiling_name") ||
            text_find(start, "comm_lib_version") || text_find(start, "nccl_comm_state"));
}

bool dump_name_read(Text path, DumpName *name) {
    const char *slash = memrchr(path.data, '/', path.length), *file = slash ? slash + 1 : path.data;
    const char *end = text_end(path);
    for (const char *dot; (dot = memrchr(file, '.', (size_t)(end - file))) && dot + 1 < end && is_letter(dot[1]) &&
                          !(is_digit(end[-1]) && end - dot > (ptrdiff_t)strlen(".bz2"));)
        end = dot;
    const char *digits = end;
    while (digits > file && is_digit(digits[-1]))
        digits--;
    uint64_t rank;
    if (!text_to_uint(text_between(digits, end), 10, &rank) || rank >= MOST_RANKS) return false;
    *name = (DumpName){text_between(path.data, digits), text_between(end, text_end(path)), (uint32_t)rank};
    return true;
}

static uint32_t name_of(DumpReader *reader, Text text) {
    uint32_t name = symbols_id(&reader->flight->names, text);
    reader->text.failed |= name == NONE;
    return name == NONE ? UNNAMED : name;
}

static uint32_t name_written(DumpReader *reader) {
    uint32_t name = name_of(reader, buffer_view(&reader->text));
    reader->text.length = 0;
    return name;
}

// They are the text of a list, or in older dumps a list.
static bool list_members(Tree *tree, uint32_t object, Indexes *ranks) {
    Text text = tree_text(tree, object);
    if (text_skip(&text, "[")) return ranges_read(text, ranks);
    const uint32_t *items;
    for (size_t i = 0, count = tree_items(tree, object, &items); i < count; i++) {
        int64_t rank = tree_integer(tree, items[i], -1);
        if (rank >= 0 && rank < MOST_RANKS && !ARRAY_ADD(*ranks, (uint32_t)rank)) return false;
    }
    return true;
}

// Gloo lists every group under the empty name, so all that its list proves is that those ranks exist.
static bool read_groups(DumpReader *reader, uint32_t groups) {
    Tree *tree = &reader->tree;
    Indexes ranks = {0};
    Parts parts = tree_parts(tree, groups);
    bool ok = true;
    for (size_t i = 0; ok && parts.keys && i < parts.count; i++) {
        uint32_t listed;
        tree_members(tree, parts.values[i], &TEXT("ranks"), 1, &listed);
        ranks.count = 0;
        ok = list_members(tree, listed, &ranks);
        tree->budget -= MIN(tree->budget, ranks.count);
        for (size_t at = 0; at < ranks.count; at++)
            reader->dump.least_world = MAX(reader->dump.least_world, ranks.items[at] + 1);
        Text name = tree_text(tree, parts.keys[i]);
        if (!ok || !name.length) continue;
        uint32_t group = symbols_id(&reader->configured, name);
        ok = group != NONE && ARRAY_EXTEND(reader->members, (size_t)group + 1);
        ranges_write(&reader->text, ranks.items, ranks.count, SIZE_MAX);
        if (ok) reader->members.items[group] = name_written(reader);
    }
    ARRAY_FREE(ranks);
    return ok;
}

static Lane *lane_at(const DumpReader *reader, uint32_t index) {
    return &reader->flight->lanes.items[reader->dump.first_lane + index];
}

static uint32_t lane_for(DumpReader *reader, const Entry *entry) {
    uint32_t key[] = {name_of(reader, entry->group), entry->kind, entry->peer};
    uint32_t index = symbols_id(&reader->lane_keys, (Text){(const char *)key, sizeof key});
    if (index != reader->latest.count) return index;
    const Symbol *configured = symbols_find(&reader->configured, entry->group);
    Lane lane = {key[0],
                 name_of(reader, entry->about),
                 configured ? reader->members.items[configured->id] : UNNAMED,
                 entry->kind,
                 entry->own,
                 entry->peer,
                 .first_time = entry->time};
    return ARRAY_ADD(reader->flight->lanes, lane) && ARRAY_ADD(reader->latest, NONE) ? index : NONE;
}

static void take_outcome(Entry *member, const Entry *closer) {
    member->state = closer->state;
    member->is_retired = closer->is_retired;
    member->end_time = closer->end_time;
}

// The calls of a batch are never updated. The entry that closes it has the state of them all.
static bool close_messages(DumpReader *reader, const Entry *closer) {
    Item *items = reader->items.items;
    size_t first = reader->items.count;
    while (first && items[first - 1].entry.kind != LANE_OF_COLLECTIVES && !items[first - 1].is_batch &&
           !items[first - 1].entry.is_retired && items[first - 1].entry.message_number == closer->message_number &&
           text_equal(items[first - 1].entry.group, closer->group))
        first--;
    for (size_t i = first; i < reader->items.count; i++) {
        take_outcome(&items[i].entry, closer);
        items[i].is_batch = true;
        items[i].order = items[first].order;
    }
    return first < reader->items.count;
}

static int64_t add_elements(int64_t sum, int64_t more) {
    return sum < 0 || more < 0 ? -1 : add_saturating(sum, more);
}

static bool add_entry(DumpReader *reader, const Entry *entry, int64_t order) {
    if (entry->closes_batch && close_messages(reader, entry)) return true;
    // A message whose peer is not named cannot be followed, and has no number among the collectives.
    if (entry->is_of_messages && entry->kind == LANE_OF_COLLECTIVES) return true;
    uint32_t lane = lane_for(reader, entry);
    if (lane == NONE) return false;
    Item *latest = reader->latest.items[lane] == NONE ? NULL : &reader->items.items[reader->latest.items[lane]];
    if (latest && entry->kind == LANE_OF_COLLECTIVES && latest->entry.collective_number == entry->collective_number) {
        take_outcome(&latest->entry, entry);
        latest->entry.inputs = add_elements(latest->entry.inputs, entry->inputs);
        latest->entry.outputs = add_elements(latest->entry.outputs, entry->outputs);
        latest->is_batch = true;
        latest->is_partial = reader->dump.has_wrapped && !latest->order;
        return true;
    }
    reader->has_messages |= entry->kind != LANE_OF_COLLECTIVES;
    reader->latest.items[lane] = (uint32_t)reader->items.count;
    return ARRAY_ADD(reader->items, (Item){*entry, lane, order,
                                           .is_partial = entry->closes_batch && reader->dump.has_wrapped && !order});
}

static bool read_entries(DumpReader *reader, uint32_t list, ws_error *error) {
    const uint32_t *objects;
    size_t count = tree_items(&reader->tree, list, &objects);
    reader->dump.entries = (int64_t)count;
    if (!ARRAY_RESERVE(reader->items, count + 1)) return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        Entry entry;
        if (!entry_read(&reader->tree, objects[i], &entry))
            return !reader->tree.budget ||
                   FAIL(error, WS_ERROR_FORMAT, "entry %zu has no process group, sequence number or name", i);
        if (!i) reader->dump.has_wrapped = entry.record > 0;
        if (!add_entry(reader, &entry, (int64_t)i)) return fail_memory(error);
    }
    return true;
}

// A backend for devices retires a call that timed out without completing it. Others only ever retire theirs.
static CallState state_of(const Entry *entry) {
    if (entry->state == CALL_COMPLETED || !entry->is_retired) return entry->state;
    return entry->state == CALL_STARTED || text_find(entry->backend, "ccl") ? CALL_FAILED : CALL_ENDED;
}

static bool keep_call(DumpReader *reader, const Item *item, int64_t number) {
    const Entry *entry = &item->entry;
    bool is_message = entry->kind != LANE_OF_COLLECTIVES;
    Call call = {number,
                 is_message ? entry->message_number : number,
                 item->order,
                 entry->time,
                 entry->inputs,
                 entry->outputs,
                 .state = state_of(entry)};
    buffer_text(&reader->text, entry->operation);
    if (item->is_batch && !is_message) buffer_string(&reader->text, " batch");
    call.operation = name_written(reader);
    if (item->is_partial) call.operation = UNNAMED;
    call.type = name_of(reader, entry_type(&reader->tree, entry));
    entry_write_shapes(&reader->tree, entry, &reader->text);
    call.shapes = name_written(reader);
    entry_write_place(&reader->tree, entry, &reader->text);
    call.place = name_written(reader);
    return ARRAY_ADD(reader->flight->calls, call);
}

// A host that runs far ahead of its device can push the call that is stuck out of the ring. The group's status still
// has its number, unless messages count there too.
static bool keep_lost_call(DumpReader *reader, uint32_t statuses, const Entry *oldest) {
    if (!reader->dump.has_wrapped || reader->has_messages) return true;
    char id[24];
    snprintf(id, sizeof id, "%lld", (long long)oldest->group_id);
    uint32_t status, completed;
    tree_members(&reader->tree, statuses, &(Text){id, strlen(id)}, 1, &status);
    tree_members(&reader->tree, status, &TEXT("last_completed_collective"), 1, &completed);
    int64_t last = MAX(tree_integer(&reader->tree, completed, INT64_MAX), 0);
    return last >= oldest->collective_number - 1 ||
           ARRAY_ADD(reader->flight->calls, (Call){last + 1, last + 1, -1, .inputs = -1, .outputs = -1});
}

// Calls on a device complete in order, so what precedes a completed one is over too, whatever its entry says.
static size_t first_open(DumpReader *reader, const Keyed *order, size_t count) {
    size_t first = count;
    bool is_overtaken = false;
    for (size_t i = count; i--;) {
        Entry *entry = &reader->items.items[order[i].index].entry;
        is_overtaken |= entry->state == CALL_COMPLETED;
        if (is_overtaken) entry->state = CALL_COMPLETED;
        if (state_of(entry) < CALL_ENDED) first = i;
    }
    return first;
}

static bool fill_lane(DumpReader *reader, uint32_t statuses, const Keyed *order, size_t count) {
    const Item *items = reader->items.items;
    Lane *lane = lane_at(reader, items[order->index].lane);
    size_t open = first_open(reader, order, count);
    size_t past =
        lane->kind != LANE_OF_COLLECTIVES
            ? LEAST_PAST_CALLS
            : MIN(MAX(PAST_CALLS_OF_DUMP / reader->latest.count, (size_t)LEAST_PAST_CALLS), (size_t)KEPT_PAST_CALLS);
    lane->first_call = (uint32_t)reader->flight->calls.count;
    lane->count = (int64_t)count;
    bool ok = open || keep_lost_call(reader, statuses, &items[order->index].entry);
    for (size_t i = 0; ok && i < count; i++) {
        const Item *item = &items[order[i].index];
        lane->last = lane->kind == LANE_OF_COLLECTIVES ? item->entry.collective_number : (int64_t)i + 1;
        lane->last_time = MAX(lane->last_time, MAX(item->entry.time, item->entry.end_time));
        if (i + past >= open && i < open + KEPT_OPEN_CALLS) ok = keep_call(reader, item, lane->last);
    }
    lane->call_count = (uint32_t)reader->flight->calls.count - lane->first_call;
    return ok;
}

static bool fill_lanes(DumpReader *reader, uint32_t statuses) {
    KeyedArray order = {0};
    bool ok = ARRAY_RESIZE(order, reader->items.count);
    for (uint32_t i = 0; ok && i < order.count; i++)
        order.items[i] = (Keyed){reader->items.items[i].lane, i};
    ok = ok && sort_keyed(&order);
    for (size_t first = 0, end = 0; ok && first < order.count; first = end) {
        while (end < order.count && order.items[end].key == order.items[first].key)
            end++;
        ok = fill_lane(reader, statuses, order.items + first, end - first);
    }
    ARRAY_FREE(order);
    return ok;
}

static bool read_root(DumpReader *reader, ws_error *error) {
    enum { ENTRIES, GROUPS, STATUSES, VERSION, FIELDS };
    const Text keys[FIELDS] = {TEXT("entries"), TEXT("pg_config"), TEXT("pg_status"), TEXT("version")};
    uint32_t fields[FIELDS];
    Tree *tree = &reader->tree;
    tree_members(tree, tree->objects.root, keys, FIELDS, fields);
    // JSON leaves an empty list of entries out.
    if (fields[ENTRIES] ? object_type(&tree->objects, fields[ENTRIES]) != OBJECT_LIST : !fields[VERSION])
        return FAIL(error, WS_ERROR_FORMAT, "not a flight-recorder dump: it has no list of entries");
    if (!read_groups(reader, fields[GROUPS])) return fail_memory(error);
    if (!read_entries(reader, fields[ENTRIES], error)) return false;
    if (!fill_lanes(reader, fields[STATUSES]) || reader->text.failed) return fail_memory(error);
    if (!tree->budget) return FAIL(error, WS_ERROR_LIMIT, "the pickle repeats its objects more than any dump does");
    return flight_add_dump(reader->flight, reader->dump) || fail_memory(error);
}

bool dump_read(Flight *flight, Text path, Text bytes, ws_error *error) {
    DumpName name;
    if (!dump_name_read(path, &name))
        return FAIL(error, WS_ERROR_FORMAT,
                    "a flight-recorder dump does not hold its rank, so its name must end with it, as in trace_rank_3");
    DumpReader reader = {flight, .dump = {name.rank, .first_lane = (uint32_t)flight->lanes.count}};
    reader.dump.path = name_of(&reader, path);
    bool ok = tree_read(&reader.tree, bytes, error) && read_root(&reader, error);
    tree_free(&reader.tree);
    ARRAY_FREE(reader.items);
    symbols_free(&reader.lane_keys);
    ARRAY_FREE(reader.latest);
    symbols_free(&reader.configured);
    ARRAY_FREE(reader.members);
    buffer_free(&reader.text);
    return ok;
}
