#include "timeline/formats/chrome/loading.h"
#include "json/scan_vector.h"
#include "json/time_avx2.h"

ALWAYS_INLINE Bytes32 name_start_of(Value name) {
    return load32(name.data) & load32(spelling_mask(MIN(name.length, sizeof(Bytes32))));
}

// The one place that can point to its entry. Long names that differ in few bytes may have to take turns there.
ALWAYS_INLINE uint16_t *place_of(ChromeSegment *into, uint64_t layout, Value name, Bytes32 start) {
    __m128i sum = _mm_add_epi64(_mm256_castsi256_si128(start), _mm256_extracti128_si256(start, 1));
    uint64_t hash = _mm_crc32_u64(_mm_crc32_u64(layout, (uint64_t)sum[0]), (uint64_t)sum[1]);
    if (name.length > sizeof start)
        hash = _mm_crc32_u64(_mm_crc32_u64(hash + name.length, load64(name.data + name.length / 2)),
                             load64(name.data + name.length - 8));
    return &into->usual.places[hash % USUAL_PLACES];
}

ALWAYS_INLINE bool is_entry_of(const UsualEvent *usual, uint64_t layout, Value name, Bytes32 start) {
    if (UNLIKELY(usual->layout != layout || usual->name_length != name.length)) return false;
    Spelling32 differing = (Spelling32)(load32(usual->name_start) ^ start);
    if (name.length > sizeof start && UNLIKELY(!compare_rest_of_name(usual->name, name, &differing))) return false;
    return _mm256_testz_si256((Bytes32)differing, (Bytes32)differing);
}

// Of the event that was just added: what all with its layout and name are. Other args than these would change its
// label.
static Usage usage_of(const ChromeSegment *into, ChromeWorker *worker) {
    const uint64_t needed = SPELT_FIELDS | BIT(KEY_TS), present = worker->record.present;
    unsigned needs = into->segment.builder.needs;
    uint64_t unusual = (LABELLING_ARGS & ~(BIT(ARG_DEVICE) | BIT(ARG_INPUT_DIMS))) | BIT(KEY_BIND_ID) |
                       (needs & NEEDS_DETAILS ? BIT(ARG_INPUT_DIMS) | (RELATING_ARGS & ~BIT(ARG_GRID)) : 0);
    char phase = chrome_phase(worker);
    if (~present & needed || present & unusual) return USAGE_NONE;
    if (phase == 'X' && !into->last_roles && present & BIT(KEY_DUR)) return USAGE_SLICE;
    return (phase == 's' || phase == 'f') && into->last_roles == ROLE_LAUNCH_FLOW && !(needs & NEEDS_LAUNCH_FLOWS)
               ? USAGE_LAUNCH_FLOW
               : USAGE_NONE;
}

// `place` is that of an entry to make, or NULL.
static NOINLINE bool add_generally(ChromeSegment *into, ChromeWorker *worker, Value element, uint16_t *place) {
    if (!chrome_add_event(into, worker, element)) return false;
    Value name = worker->record.values[KEY_NAME];
    if (!place || !label_can_be_known(name)) return true;
    const Builder *builder = &into->segment.builder;
    UsualEvent entry = {.layout = worker->record.layout, .name_length = name.length, .usage = usage_of(into, worker)};
    if (entry.usage == USAGE_NONE) return true;
    memcpy(entry.name_start, name.data, MIN(name.length, sizeof entry.name_start));
    entry.label = into->last_label;
    entry.name = builder_text(builder, timeline_label(&builder->timeline, entry.label)->name).data;
    if (!*place) *place = (uint16_t)(into->usual.count++ % (USUAL_EVENTS - 1) + 1);
    into->usual.entries[*place] = entry;
    return true;
}

typedef enum Outcome { OUTCOME_NO_MEMORY, OUTCOME_ADDED, OUTCOME_UNUSUAL } Outcome;

ALWAYS_INLINE Outcome add_slice(Builder *builder, const Record *fields, uint32_t label, int64_t start) {
    int64_t duration = 0;
    if (UNLIKELY(!read_duration(fields->values[KEY_DUR], &duration) || duration > TIME_LIMIT - start))
        return OUTCOME_UNUSUAL;
    uint64_t correlation = NO_ID;
    if (record_has(fields, ARG_CORRELATION)) {
        Value id = fields->values[ARG_CORRELATION];
        if (UNLIKELY(id.kind != VALUE_DIGITS || id.length > 16)) return OUTCOME_UNUSUAL;
        correlation = parse_sixteen_digits(id.data, id.length);
    }
    uint32_t slice =
        builder_add_slice(builder, (Slice){start, duration, correlation, builder->timeline.facts.records++, label});
    bool ok = slice != NONE && chrome_add_numbers(builder, fields, slice) &&
              (!record_has(fields, ARG_GRID) || !(builder->needs & NEEDS_DETAILS) ||
               chrome_add_launch(builder, fields, slice, NO_NAME));
    return ok ? OUTCOME_ADDED : OUTCOME_NO_MEMORY;
}

ALWAYS_INLINE bool add_event(ChromeSegment *into, ChromeWorker *worker, StartForm *starts, Value element) {
    const Record *fields = &worker->record;
    if (UNLIKELY(!fields->layout || !record_has(fields, KEY_NAME))) return add_generally(into, worker, element, NULL);
    Value name = fields->values[KEY_NAME];
    Bytes32 start = name_start_of(name);
    uint16_t *place = place_of(into, fields->layout, name, start);
    const UsualEvent *usual = &into->usual.entries[*place];
    if (UNLIKELY(!is_entry_of(usual, fields->layout, name, start))) return add_generally(into, worker, element, place);
    Builder *builder = &into->segment.builder;
    int64_t time = 0;
    if (UNLIKELY(!read_start(starts, fields->values[KEY_TS], &time))) return add_generally(into, worker, element, NULL);
    if (usual->usage == USAGE_LAUNCH_FLOW) {
        builder->timeline.facts.records++;
        builder->timeline.facts.launch_flows++;
        return true;
    }
    Outcome outcome = add_slice(builder, fields, usual->label, time);
    return LIKELY(outcome != OUTCOME_UNUSUAL) ? outcome == OUTCOME_ADDED : add_generally(into, worker, element, NULL);
}

const char *chrome_add_events_avx2(void *segment, ChromeWorker *worker, const char *at) {
    ChromeSegment *into = segment;
    if (into->first_event == NO_RECORD) return at;
    Separator separator = {0};
    StartForm starts = NO_START_FORM;
    for (const char *after;; at = separator_pass(&separator, &worker->scanner, after)) {
        after = follow_steps(&worker->scanner, worker->shapes, at, &worker->record, scan_value);
        if (UNLIKELY(!chrome_is_plain_event(worker, at, after))) return at;
        if (UNLIKELY(!add_event(into, worker, &starts, (Value){at, (uint32_t)(after - at), VALUE_OBJECT}))) return NULL;
    }
}
