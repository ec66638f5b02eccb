#include "analysis/instr/race/shadow.h"

// A touch that is being added.
typedef struct Visit {
    Shadow *shadow;
    const BlockSetting *setting;
    const Clock *clock;
    const Touch *touch;
    const uint32_t *values; // by word of the line; or NULL
} Visit;

static List list_of(const Touch *touch) {
    return touch->access == ACCESS_LOAD ? LIST_LOADS : touch->access == ACCESS_ATOMIC ? LIST_ATOMICS : LIST_STORES;
}

static unsigned word_count(const LineSpan *span) {
    return (span->end - 1U) / WORD_BYTES - span->start / WORD_BYTES + 1;
}

// When its warp was done with it: 0 if `clock` knows that in another way, NONE if never.
static uint32_t end_of(const BlockSetting *setting, const Touch *touch, uint32_t viewer, const Clock *clock) {
    if (LIKELY(touch->agent == AGENT_THREAD)) return touch->time;
    if (touch->agent != AGENT_WARPGROUP) return copies_end(&setting->copies, touch->warp, touch->time, clock);
    return products_are_over(&setting->copies, touch->warp, touch->time, viewer, clock) ? 0 : NONE;
}

static Doubts doubts_between(const Visit *visit, const Touch *old, uint32_t time) {
    const BlockSetting *setting = visit->setting;
    Doubts doubts = old->doubts | visit->touch->doubts | (setting->missed >> old->warp & 1 ? DOUBT_UNFINISHED : 0);
    bool is_same_warp = old->warp == visit->touch->warp;
    if (is_same_warp && setting->blind_until[old->warp] >= time) doubts |= DOUBT_OPERANDS;
    // After a warp sync, any lane of that warp would speak for all.
    if (UNLIKELY(setting->nop_until[old->warp] >= time || setting->hides_nops) && time != NONE &&
        (is_same_warp || clock_latest(visit->clock, old->warp) >= time))
        doubts |= setting->hides_nops ? DOUBT_UNTRACED_NOPS : DOUBT_NOPS;
    return doubts;
}

// The words in which both store the same, and in which the old one stored nothing else that is still unordered.
static uint32_t equal_words(const Visit *visit, const Touch *old, unsigned start, unsigned end) {
    const uint32_t *values = visit->shadow->stored.items + old->values, *changed = values + word_count(&old->span);
    uint32_t equal = 0;
    for (unsigned byte = start, next; byte < end; byte = next) {
        unsigned word = byte / WORD_BYTES, own = word - old->span.start / WORD_BYTES;
        next = MIN((word + 1) * WORD_BYTES, end);
        if ((values[own] ^ visit->values[word]) & bit_range(byte % WORD_BYTES * 8, (next - 1) % WORD_BYTES * 8 + 7))
            continue;
        unsigned lane = first_lane(span_lanes(&old->span, byte, next));
        equal |= (uint32_t)(visit->clock->times[old->warp][lane] >= changed[own]) << word;
    }
    return equal;
}

static Party party_at(const Touch *touch, uint32_t lanes, unsigned byte) {
    return (Party){0, touch->site, span_lanes(&touch->span, byte, byte + 1) & lanes, touch->warp, touch->access};
}

static void note_words(const Visit *visit, Clash *clash, const Touch *old, uint32_t lanes, unsigned start,
                       uint32_t words, Level level) {
    if (!words) return;
    unsigned byte = MAX(start, first_lane(words) * WORD_BYTES);
    clashes_note(&visit->shadow->clashes, clash, party_at(old, lanes, byte), party_at(visit->touch, ALL_LANES, byte),
                 old->span.line * LINE_BYTES + byte, words, level);
}

static bool is_settled(const Visit *visit, const Clash *clash, const Party *a, const Party *b, unsigned start,
                       uint32_t words) {
    unsigned one = a->warp * (unsigned)LANES + first_lane(a->lanes),
             other = b->warp * (unsigned)LANES + first_lane(b->lanes);
    bool swaps = a->site == b->site ? other < one : a->site != clash->sites[0];
    uint64_t line = visit->touch->span.line;
    return clash_is_settled(&visit->shadow->clashes, clash, line, words, line * LINE_BYTES + start, swaps ? other : one,
                            swaps ? one : other);
}

// Nothing orders these `lanes` of the old touch before the new one, in any byte from `start` to `end`. True if all
// those words are now counted as a race.
static bool note(const Visit *visit, const Touch *old, uint32_t lanes, uint32_t time, unsigned start, unsigned end) {
    const Touch *touch = visit->touch;
    bool has_values = old->values != NONE && visit->values, is_same_warp = old->warp == touch->warp;
    uint32_t words = words_between(start, end);
    // Lanes often share global memory in step, with only a shuffle or the data to order them. What no order can
    // explain is one instruction that stores different values.
    if (is_same_warp && visit->shadow->is_global &&
        !(has_values && old->site == touch->site && (words &= ~equal_words(visit, old, start, end))))
        return false;
    Party a = party_at(old, lanes, start), b = party_at(touch, ALL_LANES, start);
    Clash *clash = clashes_find(&visit->shadow->clashes, visit->setting->trace, &a, &b);
    if (!clash) return false;
    Doubts doubts = doubts_between(visit, old, time);
    clash->doubts |= doubts;
    bool is_in_step = is_same_warp && !visit->shadow->is_global && !(time == NONE && old->agent >= AGENT_BULK);
    if (doubts || is_in_step) {
        note_words(visit, clash, old, lanes, start, words, doubts ? LEVEL_UNDECIDED : LEVEL_WARNING);
        return false;
    }
    bool needs_values = has_values && !clash->has_other_values;
    if (!is_same_warp && !needs_values && is_settled(visit, clash, &a, &b, start, words)) return true;
    uint32_t equal = has_values ? equal_words(visit, old, start, end) & words : 0;
    clash->has_other_values |= has_values && words != equal;
    note_words(visit, clash, old, lanes, start, words & ~equal, LEVEL_RACE);
    note_words(visit, clash, old, lanes, start, equal, LEVEL_WARNING);
    return !equal;
}

static bool is_exempt(const Visit *visit, const Touch *old) {
    const Touch *touch = visit->touch;
    if (old->flag && touch->flag && (old->flag == FLAG_STRONG || touch->flag == FLAG_STRONG)) return true;
    // A product waits for all lanes of its warp.
    return touch->agent == AGENT_WARPGROUP && old->agent == AGENT_THREAD &&
           (old->warp == touch->warp || products_precede(&visit->setting->copies, touch->warp, old->warp, old->time));
}

// True if checking the two again could show nothing new.
static bool check(const Visit *visit, const Touch *old, unsigned start, unsigned end) {
    const Touch *touch = visit->touch;
    uint32_t time = end_of(visit->setting, old, touch->warp, visit->clock), all = span_lanes(&old->span, start, end);
    uint32_t lanes = clock_unknown_lanes(visit->clock, old->warp, all, time);
    if (!lanes || is_exempt(visit, old)) return false;
    bool is_same_warp = old->warp == touch->warp;
    if (!is_same_warp && lanes == all) return note(visit, old, lanes, time, start, end);
    for (unsigned next; start < end; start = next) {
        next = MIN(span_piece_end(&old->span, start), span_piece_end(&touch->span, start));
        uint32_t theirs = span_lanes(&old->span, start, next) & lanes, ours = span_lanes(&touch->span, start, next);
        bool is_own = is_same_warp && time != NONE && theirs == ours && !(ours & (ours - 1));
        if (theirs && !is_own) note(visit, old, theirs, time, start, next);
    }
    return false;
}

// Takes and gives the touch's `settled`.
static uint32_t check_line(const Visit *visit, const Line *line, uint32_t settled) {
    uint32_t unsettled = (uint32_t)visit->shadow->touches.count;
    const Touch *touch = visit->touch, *touches = visit->shadow->touches.items;
    uint32_t words = words_between(touch->span.start, touch->span.end), count = 0;
    for (List list = 0; list < LISTS; list++) {
        if (!(line->words[list] & words) || (list == list_of(touch) && list != LIST_STORES)) continue;
        for (uint32_t link = line->first[list]; link > settled; link = touches[link - 1].next) {
            const Touch *old = &touches[link - 1];
            unsigned start = MAX(old->span.start, touch->span.start), end = MIN(old->span.end, touch->span.end);
            if (start < end && (old->owner != touch->owner || old->owner == NONE) && !check(visit, old, start, end))
                unsettled = MIN(unsettled, link - 1);
            count += list == LIST_STORES;
        }
    }
    visit->shadow->is_crowded = count >= MOST_TOUCHES;
    visit->shadow->was_crowded |= visit->shadow->is_crowded;
    return unsettled;
}

static uint32_t owner_of(const Touch *touch) {
    const LineSpan *span = &touch->span;
    if (span->shift == ALL_TOUCH_ALL || touch->agent != AGENT_THREAD) return NONE;
    uint16_t origin = (uint16_t)(span->start - (first_lane(span->lanes) << span->shift));
    return 1U + touch->warp + ((uint32_t)span->shift << 8) + ((uint32_t)origin << 16);
}

// NULL if memory is short.
static Line *find_line(Shadow *shadow, uint64_t number) {
    uint32_t index = map_get(&shadow->line_index, number);
    if (index != NONE) return &shadow->lines.items[index];
    index = (uint32_t)shadow->lines.count;
    return ARRAY_ADD(shadow->lines, (Line){0}) && map_put(&shadow->line_index, number, index)
               ? &shadow->lines.items[index]
               : NULL;
}

static uint32_t *bucket_of(const Shadow *shadow, const Touch *touch) {
    uint64_t who = key_pair(touch->site * MOST_WARPS + touch->warp, touch->span.lanes);
    uint64_t hash = map_mix(key_pair((uint32_t)map_mix(who), 0) + touch->span.line * LINE_BYTES + touch->span.start);
    return &shadow->buckets.items[hash & (shadow->buckets.count - 1)];
}

static void join_bucket(Shadow *shadow, uint32_t index) {
    uint32_t *bucket = bucket_of(shadow, &shadow->touches.items[index]);
    shadow->touches.items[index].next_alike = *bucket;
    *bucket = index + 1;
}

static void join_line(Shadow *shadow, Line *line, uint32_t index) {
    Touch *touch = &shadow->touches.items[index];
    touch->next = line->first[list_of(touch)];
    line->first[list_of(touch)] = index + 1;
    line->words[list_of(touch)] |= words_between(touch->span.start, touch->span.end);
    line->owner = !line->owner || line->owner == touch->owner ? touch->owner : NONE;
}

static bool grow_buckets(Shadow *shadow) {
    enum { FEWEST = 16 };
    size_t count = MAX(2 * shadow->buckets.count, (size_t)FEWEST);
    shadow->buckets.count = 0;
    if (!ARRAY_EXTEND(shadow->buckets, count)) return false;
    memset(shadow->buckets.items, 0, count * sizeof(uint32_t));
    for (uint32_t index = 0; index < shadow->touches.count; index++)
        join_bucket(shadow, index);
    return true;
}

static Touch *find_alike(const Shadow *shadow, const Touch *touch, bool has_values) {
    for (uint32_t link = *bucket_of(shadow, touch); link; link = shadow->touches.items[link - 1].next_alike) {
        Touch *old = &shadow->touches.items[link - 1];
        if (old->site == touch->site && old->warp == touch->warp && old->span.line == touch->span.line &&
            old->span.lanes == touch->span.lanes && old->span.start == touch->span.start &&
            old->span.end == touch->span.end && old->span.shift == touch->span.shift && old->flag == touch->flag &&
            old->doubts == touch->doubts && (old->values != NONE) == has_values)
            return old;
    }
    return NULL;
}

// Gives the touch that now stands for the new one, or NULL if memory is short.
static Touch *keep(Shadow *shadow, Line *line, const Touch *touch, Touch *kept, const uint32_t *values) {
    size_t count = word_count(&touch->span);
    if (values) values += touch->span.start / WORD_BYTES;
    if (kept) {
        uint32_t *stored = values ? shadow->stored.items + kept->values : NULL;
        for (size_t word = 0; stored && word < count; word++) {
            stored[count + word] = stored[word] == values[word] ? stored[count + word] : kept->time;
            stored[word] = values[word];
        }
        kept->time = touch->time;
        kept->settled = touch->settled;
        return kept;
    }
    if (!ARRAY_RESERVE(shadow->stored, shadow->stored.count + 2 * count) || !(kept = ARRAY_PUSH(shadow->touches)))
        return NULL;
    *kept = *touch;
    kept->values = values ? (uint32_t)shadow->stored.count : NONE;
    if (values) {
        memcpy(shadow->stored.items + kept->values, values, count * sizeof *values);
        memset(shadow->stored.items + kept->values + count, 0, count * sizeof *values);
        shadow->stored.count += 2 * count;
    }
    join_bucket(shadow, (uint32_t)shadow->touches.count - 1);
    join_line(shadow, line, (uint32_t)shadow->touches.count - 1);
    return kept;
}

bool shadow_add(Shadow *shadow, const BlockSetting *setting, Touch *touch, const Clock *clock, const Event *event) {
    if (shadow->is_crowded) return true;
    uint32_t values[LINE_WORDS];
    Visit visit = {shadow, setting, clock, touch, event && event->row_count > 1 ? values : NULL};
    if (visit.values) {
        values[touch->span.start / WORD_BYTES] = values[(touch->span.end - 1) / WORD_BYTES] = 0;
        span_values(&touch->span, event, values);
    }
    touch->owner = owner_of(touch);
    shadow->added++;
    shadow->has_writes |= touch->access != ACCESS_LOAD;
    Line *line = find_line(shadow, touch->span.line);
    if (!line || (shadow->touches.count >= shadow->buckets.count && !grow_buckets(shadow))) return false;
    Touch *alike = find_alike(shadow, touch, visit.values);
    bool is_private = line->owner == touch->owner && touch->owner != NONE;
    touch->settled = is_private ? 0 : check_line(&visit, line, alike ? alike->settled : 0);
    const Touch *kept = keep(shadow, line, touch, alike, visit.values);
    uint32_t lanes = touch->span.lanes;
    if (kept && touch->span.shift == ALL_TOUCH_ALL && lanes & (lanes - 1) && list_of(touch) == LIST_STORES &&
        touch->flag != FLAG_STRONG && !shadow->is_global)
        note(&visit, kept, lanes, NONE, touch->span.start, touch->span.end);
    return kept && !shadow->clashes.failed;
}

static void unlink_all(Shadow *shadow) {
    for (const Touch *touch = shadow->touches.items; touch < shadow->touches.items + shadow->touches.count; touch++) {
        *bucket_of(shadow, touch) = 0;
        shadow->lines.items[map_get(&shadow->line_index, touch->span.line)] = (Line){0};
    }
    if (!shadow->is_global) return; // there the same lines seldom come again
    map_free(&shadow->line_index);
    shadow->lines.count = 0;
}

bool shadow_prune(Shadow *shadow, const BlockSetting *setting, const Clock *clock) {
    // What an exited warp has left stays for good, and must not be gone through at every barrier.
    if (!shadow->touches.count || (!clock->doubts && !shadow->is_crowded && shadow->added * LANES < shadow->kept))
        return true;
    unlink_all(shadow);
    size_t count = shadow->touches.count;
    shadow->touches.count = shadow->stored.count = shadow->added = 0;
    for (size_t i = 0; i < count; i++) {
        Touch touch = shadow->touches.items[i];
        if (!clock_unknown_lanes(clock, touch.warp, touch.span.lanes, end_of(setting, &touch, NONE, clock))) continue;
        touch.doubts |= clock->doubts;
        touch.settled = 0;
        if (touch.values != NONE) {
            size_t words = 2 * (size_t)word_count(&touch.span);
            memmove(shadow->stored.items + shadow->stored.count, shadow->stored.items + touch.values,
                    words * sizeof(uint32_t));
            touch.values = (uint32_t)shadow->stored.count;
            shadow->stored.count += words;
        }
        Line *line = find_line(shadow, touch.span.line);
        if (!line) return false;
        uint32_t index = (uint32_t)shadow->touches.count++;
        shadow->touches.items[index] = touch;
        join_bucket(shadow, index);
        join_line(shadow, line, index);
    }
    shadow->kept = shadow->touches.count;
    shadow->is_crowded &= shadow->kept >= MOST_TOUCHES;
    return true;
}

void shadow_forget(Shadow *shadow) {
    ARRAY_FREE(shadow->touches);
    ARRAY_FREE(shadow->buckets);
    ARRAY_FREE(shadow->stored);
    ARRAY_FREE(shadow->lines);
    map_free(&shadow->line_index);
}

void shadow_free(Shadow *shadow) {
    shadow_forget(shadow);
    clashes_free(&shadow->clashes);
}
