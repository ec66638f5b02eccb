#include "timeline/formats/perfetto/decoded.h"

#include "base/sort.h"
#include "timeline/formats/chrome/loading.h"
#include "json/emit.h"

Value decoded_json(Decoded *trace, Text text) {
    Text copy = arena_copy(&trace->arena, text);
    trace->failed |= !copy.data;
    return copy.data ? value_parse(copy) : (Value){0};
}

uint32_t decoded_word(Decoded *trace, Text text) {
    Symbol *symbol = trace->scratch.failed ? NULL : symbols_intern(&trace->spellings, text.data ? text : TEXT(""));
    if (symbol && symbol->link == NONE) {
        text = symbol_text(symbol);
        trace->scratch.length = 0;
        emit_string(&trace->scratch, text);
        Word word = {decoded_json(trace, buffer_view(&trace->scratch)), text, (uint8_t)chrome_slot_of_argument(text),
                     chrome_name_needs_text(text, text)};
        if (word.json.kind && ARRAY_ADD(trace->words, word)) symbol->link = (uint32_t)trace->words.count - 1;
    }
    trace->failed |= !symbol || symbol->link == NONE;
    return trace->failed ? 0 : symbol->link;
}

uint32_t decoded_lane(Decoded *trace, uint64_t uuid) {
    uint32_t lane = map_get(&trace->lane_index, uuid);
    if (LIKELY(lane != NONE)) return lane;
    lane = (uint32_t)trace->lanes.count;
    trace->failed |= !ARRAY_ADD(trace->lanes, (Lane){uuid, .open = NONE, .latest = NO_TIME, .unit = 1}) ||
                     !map_put(&trace->lane_index, uuid, lane);
    return trace->failed ? 0 : lane;
}

static void close_open_slices(Decoded *trace) {
    for (Lane *lane = trace->lanes.items; lane < trace->lanes.items + trace->lanes.count; lane++)
        while (lane->open != NONE) {
            Item *item = &trace->items.items[lane->open];
            lane->open = item->outer;
            item->ending = NONE;
        }
}

typedef struct Edge {
    int64_t time;
    uint32_t order, lane;
    uint32_t item, ending; // the first is NONE for an end
} Edge;

typedef ARRAY(Edge) Edges;

static int compare_edges(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static bool list_edges(Decoded *trace, Edges *edges) {
    for (uint32_t i = 0; i < trace->items.count; i++) {
        Item *item = &trace->items.items[i];
        if (item->type != TYPE_BEGIN || item->is_whole || !trace->lanes.items[item->lane].is_disordered) continue;
        if (!ARRAY_ADD(*edges, (Edge){item->time, item->order, item->lane, i}) ||
            (item->end != NO_TIME &&
             !ARRAY_ADD(*edges, (Edge){item->end, item->end_order, item->lane, NONE, item->ending})))
            return false;
        item->end = NO_TIME;
    }
    for (uint32_t i = 0; i < trace->endings.count; i++) {
        const Ending *end = &trace->endings.items[i];
        if (end->lane != NONE && !ARRAY_ADD(*edges, (Edge){end->time, end->order, end->lane, NONE, i})) return false;
    }
    return true;
}

// Several threads may write to one track, and each has its own buffer. Perfetto goes by time.
static void pair_by_time(Decoded *trace) {
    Edges edges = {0};
    trace->failed |= !list_edges(trace, &edges);
    ARRAY_SORT(edges, compare_edges);
    for (const Edge *edge = edges.items; !trace->failed && edge < edges.items + edges.count; edge++) {
        Lane *lane = &trace->lanes.items[edge->lane];
        if (edge->item != NONE) {
            trace->items.items[edge->item].outer = lane->open;
            lane->open = edge->item;
        } else if (lane->open == NONE) {
            damage_note(trace->damage, DAMAGE_SURPLUS_END, AT_NOWHERE, 0);
        } else {
            Item *item = &trace->items.items[lane->open];
            lane->open = item->outer;
            item->end = edge->time;
            item->ending = edge->ending;
        }
    }
    ARRAY_FREE(edges);
}

// A flow runs through its slices in order of time.
static void direct_arrows(Decoded *trace) {
    KeyedArray order = {0};
    Map latest = {0};
    bool ok = ARRAY_RESIZE(order, trace->arrows.count);
    for (uint32_t i = 0; ok && i < order.count; i++)
        order.items[i] = (Keyed){trace->arrows.items[i].time, i};
    ok = ok && sort_keyed(&order) && map_reserve(&latest, order.count / 2);
    for (size_t i = 0; ok && i < order.count; i++) {
        Arrow *arrow = &trace->arrows.items[order.items[i].index];
        uint32_t before = map_get(&latest, arrow->id);
        Arrow *last = before < MOST_ROWS && arrow->phase != 's' ? &trace->arrows.items[before] : NULL;
        ok = map_put(&latest, arrow->id, arrow->phase == 'f' ? MOST_ROWS : order.items[i].index);
        if (last && last->phase == 'f') last->phase = 't';
        if (!arrow->phase) arrow->phase = last ? 'f' : 's';
    }
    trace->failed |= !ok;
    ARRAY_FREE(order);
    map_free(&latest);
}

static uint32_t word_of_id(Decoded *trace, const char *prefix, uint64_t id) {
    Buffer text = {0};
    buffer_string(&text, prefix);
    if (*prefix)
        buffer_uint(&text, id);
    else
        buffer_int(&text, (int64_t)id);
    trace->failed |= text.failed;
    uint32_t word = decoded_word(trace, buffer_view(&text));
    buffer_free(&text);
    return word;
}

static void add_naming(Decoded *trace, const char *what, const Lane *lane, uint32_t name) {
    if (!name || trace->failed) return;
    const Word *words = trace->words.items;
    trace->scratch.length = 0;
    buffer_format(&trace->scratch, "{\"name\":\"%s\",\"pid\":%s,\"tid\":%s,\"args\":{\"name\":%s}}", what,
                  words[lane->pid_word].json.data, words[lane->tid_word].json.data, words[name].json.data);
    Value event = decoded_json(trace, buffer_view(&trace->scratch));
    trace->failed |= !event.kind || !ARRAY_ADD(trace->metadata, event);
}

// A track that is no thread belongs to the process of the nearest one above it that has any.
static void identify(Decoded *trace, Lane *lane) {
    enum { DEEPEST = 32 };
    const Lane *owner = lane;
    for (int depth = 0; !owner->has_pid && owner->parent && depth < DEEPEST; depth++) {
        uint32_t parent = map_get(&trace->lane_index, owner->parent);
        if (parent != NONE) owner = &trace->lanes.items[parent];
    }
    lane->pid_word = owner->has_pid ? word_of_id(trace, "", (uint64_t)owner->pid) : decoded_word(trace, TEXT("global"));
    const Lane *thread = lane->use == LANE_OF_SPANS ? owner : lane;
    lane->tid_word =
        thread->has_tid ? word_of_id(trace, "", (uint64_t)thread->tid) : word_of_id(trace, "track ", lane->uuid);
    add_naming(trace, "process_name", lane, lane->process_name);
    if (lane->is_used) add_naming(trace, "thread_name", lane, lane->name);
}

void decoded_settle(Decoded *trace) {
    bool is_disordered = false;
    for (size_t i = 0; i < trace->lanes.count; i++) {
        is_disordered |= trace->lanes.items[i].is_disordered;
        if (!trace->lanes.items[i].is_ours) identify(trace, &trace->lanes.items[i]);
    }
    close_open_slices(trace);
    if (is_disordered) pair_by_time(trace);
    close_open_slices(trace);
    direct_arrows(trace);
}

void decoded_free(Decoded *trace) {
    for (size_t i = 0; i < trace->inflated.count; i++)
        buffer_free(&trace->inflated.items[i]);
    for (size_t i = 0; i < trace->generations.count; i++)
        for (int dictionary = 0; dictionary < DICTIONARIES; dictionary++)
            map_free(&trace->generations.items[i].words[dictionary]);
    ARRAY_FREE(trace->file);
    buffer_free(&trace->unread);
    buffer_free(&trace->scratch);
    arena_free(&trace->arena);
    symbols_free(&trace->spellings);
    map_free(&trace->lane_index);
    ARRAY_FREE(trace->inflated);
    ARRAY_FREE(trace->words);
    ARRAY_FREE(trace->generations);
    ARRAY_FREE(trace->lanes);
    ARRAY_FREE(trace->items);
    ARRAY_FREE(trace->endings);
    ARRAY_FREE(trace->arrows);
    ARRAY_FREE(trace->runs);
    ARRAY_FREE(trace->flow_kinds);
    ARRAY_FREE(trace->metadata);
}
