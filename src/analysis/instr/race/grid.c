#include "analysis/instr/race/grid.h"

#include "base/sort.h"

static void describe_values(const Event *event, uint32_t lanes, Footprint *print) {
    print->stored = event->row_count > 1 ? STORED_ONE_VALUE : STORED_UNKNOWN;
    if (!print->stored) return;
    uint32_t bits = bit_range(0, 8 * MIN(event->width, (unsigned)WORD_BYTES) - 1);
    print->value = event->rows[1][first_lane(lanes)] & bits;
    for (unsigned row = 1; row < event->row_count; row++)
        FOR_EACH_LANE (lane, lanes)
            if ((event->rows[row][lane] & bits) != print->value) print->stored = STORED_SEVERAL;
}

static bool is_of_list(const Footprint *a, const Footprint *b) {
    return a->line == b->line && a->site == b->site && a->launch == b->launch;
}

// Takes from each block the bytes that two lower ones have.
static void trim(Footprint *all, uint32_t first, const Footprint *print) {
    LineBytes once = 0, twice = 0;
    for (uint32_t *link = &first; *link;) {
        Footprint *old = &all[*link - 1];
        if (is_of_list(old, print)) {
            old->bytes &= ~twice;
            twice |= once & old->bytes;
            once |= old->bytes;
        }
        if (old->bytes)
            link = &old->next;
        else
            *link = old->next;
    }
}

static bool add(Grid *grid, Footprint print) {
    uint64_t key = print.line + (map_mix(key_pair(print.launch, print.site)) << 32);
    uint32_t first = map_get(&grid->lists, key), before = 0;
    LineBytes once = 0;
    for (print.next = first == NONE ? 0 : first; print.next; print.next = grid->footprints.items[before - 1].next) {
        Footprint *old = &grid->footprints.items[print.next - 1];
        if (is_of_list(old, &print) && old->block > print.block) break;
        if (is_of_list(old, &print) && old->block == print.block) {
            old->bytes |= print.bytes;
            if (old->stored && (old->stored != print.stored || old->value != print.value)) old->stored = STORED_SEVERAL;
            if (old->next) trim(grid->footprints.items, first, &print);
            return true;
        }
        if (is_of_list(old, &print)) {
            print.bytes &= ~(once & old->bytes);
            once |= old->bytes;
        }
        if (!print.bytes) return true;
        before = print.next;
    }
    grid->is_full |= grid->footprints.count == MOST_FOOTPRINTS;
    if (grid->footprints.count == MOST_FOOTPRINTS) return true;
    if (!ARRAY_ADD(grid->footprints, print)) return false;
    *(before ? &grid->footprints.items[before - 1].next : &first) = (uint32_t)grid->footprints.count;
    if (print.next) trim(grid->footprints.items, first, &print);
    return before || map_put(&grid->lists, key, first);
}

bool grid_add(Grid *grid, uint32_t launch, uint64_t block, const Event *event) {
    LineSpans spans;
    spans_of_access(event, NULL, &spans);
    grid->has_writes |= event->access != ACCESS_LOAD;
    for (const LineSpan *span = spans.items; span < spans.items + spans.count; span++) {
        Footprint print = {span_bytes(span),        span->line, block, launch, event->site,
                           .access = event->access, event->flag};
        describe_values(event, span->lanes, &print);
        if (!add(grid, print)) return false;
    }
    return true;
}

static void check(const Footprint *writer, const Footprint *other, const InstrTrace *trace, Clashes *clashes) {
    LineBytes bytes = writer->bytes & other->bytes;
    if (!bytes || writer->block == other->block || (writer->flag == FLAG_STRONG && other->flag == FLAG_STRONG)) return;
    Party a = {writer->block, writer->site, 1, 0, writer->access}, b = {other->block, other->site, 1, 0, other->access};
    Clash *clash = clashes_find(clashes, trace, &a, &b);
    if (!clash) return;
    bool has_values = writer->stored == STORED_ONE_VALUE && other->stored == STORED_ONE_VALUE;
    clash->has_other_values |= has_values && writer->value != other->value;
    clashes_note(clashes, clash, a, b, writer->line * LINE_BYTES + first_byte(bytes), words_of_bytes(bytes),
                 has_values && writer->value == other->value ? LEVEL_WARNING : LEVEL_RACE);
}

static void check_line(const Footprint *all, const Keyed *line, size_t count, const InstrTrace *trace,
                       Clashes *clashes) {
    bool is_shared = false;
    for (size_t i = 1; i < count; i++)
        is_shared |= all[line[i].index].block != all[line->index].block;
    for (size_t i = 0; is_shared && i < count; i++)
        for (size_t other = 0; all[line[i].index].access != ACCESS_LOAD && other < count; other++)
            check(&all[line[i].index], &all[line[other].index], trace, clashes);
}

static bool merge_launch(Clashes *clashes, uint32_t launch, Doubts doubts, Clashes *into) {
    for (size_t i = 0; i < clashes->pairs.count; i++) {
        Clash *clash = &clashes->pairs.items[i];
        clash_doubt(clash, doubts);
        for (Witness *witness = clash->witnesses; witness < clash->witnesses + LEVELS; witness++) {
            witness->launch = launch;
            witness->slots[0] = witness->slots[1] = NONE;
        }
    }
    bool ok = clashes_merge(into, clashes);
    clashes_free(clashes);
    return ok;
}

bool grid_conclude(Grid *grid, const InstrTrace *trace, Doubts doubts, Clashes *into) {
    const Footprint *all = grid->footprints.items;
    KeyedArray order = {0};
    Clashes clashes = {0};
    bool ok = true;
    map_free(&grid->lists);
    for (uint32_t i = 0; ok && grid->has_writes && i < grid->footprints.count; i++)
        ok = !all[i].bytes || ARRAY_ADD(order, (Keyed){(int64_t)all[i].line, i});
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; i < order.count; i++)
        order.items[i].key = all[order.items[i].index].launch;
    ok = ok && sort_keyed(&order);
    for (size_t at = 0, end = 0; ok && at < order.count; at = end) {
        const Footprint *first = &all[order.items[at].index];
        while (end < order.count && order.items[end].key == first->launch &&
               all[order.items[end].index].line == first->line)
            end++;
        check_line(all, order.items + at, end - at, trace, &clashes);
        if (end == order.count || order.items[end].key != first->launch)
            ok = merge_launch(&clashes, first->launch, doubts, into);
    }
    ARRAY_FREE(order);
    grid_free(grid);
    return ok;
}

void grid_free(Grid *grid) {
    ARRAY_FREE(grid->footprints);
    map_free(&grid->lists);
    grid->has_writes = false;
}
