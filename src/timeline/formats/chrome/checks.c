// What each phase must have. A missing `ts` or `dur`, and pairing, are noted by any reading; these are the rest.
#include "timeline/formats/chrome/loading.h"

enum {
    ABSENT = 1 << VALUE_ABSENT,
    STRING = 1 << VALUE_PLAIN | 1 << VALUE_ESCAPED,
    LABEL = STRING | 1 << VALUE_DIGITS | 1 << VALUE_NUMBER,
    OBJECT = 1 << VALUE_OBJECT,
};

static const struct {
    unsigned slot, kinds;
    const char *required_by; // phases
    const char *when_missing, *when_wrong;
} RULES[] = {
    {KEY_NAME, STRING, "XBiIRCMbSNOD", "an event has no `name`", "`name` is not a string"},
    {KEY_PID, LABEL, "", NULL, "`pid` is neither a number nor a string"},
    {KEY_TID, LABEL, "", NULL, "`tid` is neither a number nor a string"},
    {KEY_WRONG_ARGS, OBJECT, "CM", "a counter or metadata event has no `args`", "`args` is not an object"},
    {KEY_ID, LABEL, "stfbneSTpF", "a flow or async event has no `id`", "`id` is neither a number nor a string"},
    {KEY_ID2, OBJECT, "", NULL, "`id2` is not an object"},
    {KEY_CATEGORY, STRING, "", NULL, "`cat` is not a string"},
    {KEY_SCOPE, STRING, "", NULL, "`s` is not a string"},
};

// NULL if they are sound.
static const char *flaw_in_args(const Event *event, Value args) {
    Value name = event_field(event, KEY_NAME);
    if (event->phase == 'M' && (value_is(name, "process_name") || value_is(name, "thread_name")))
        return value_is_string(value_member(args, "name")) ? NULL : "`args.name` of a track's name is not a string";
    Value key, value;
    for (Cursor series = cursor_of_object(args); event->phase == 'C' && cursor_member(&series, &key, &value);)
        if (!value_is_number(value) && !value_is_string(value)) return "a counter's value is not a number";
    return NULL;
}

// Slices and flows are nearly all of a trace, and nearly always sound.
static bool is_plainly_sound(const Event *event) {
    bool is_flow = event->phase == 's' || event->phase == 'f';
    unsigned wrong = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        wrong |= 1U << event_field(event, RULES[i].slot).kind & ~(RULES[i].kinds | ABSENT);
    return !wrong && (is_flow || event->phase == 'X') && record_has(event->fields, is_flow ? KEY_ID : KEY_NAME);
}

bool chrome_check_fields(const Event *event) {
    if (LIKELY(is_plainly_sound(event))) return true;
    Value args = event->phase == 'M' || event->phase == 'C' ? event_args(event) : event_field(event, KEY_WRONG_ARGS);
    for (size_t i = 0; i < COUNT_OF(RULES); i++) {
        ValueKind kind = RULES[i].slot == KEY_WRONG_ARGS ? args.kind : event_field(event, RULES[i].slot).kind;
        bool is_missing = !kind && strchr(RULES[i].required_by, event->phase) &&
                          !(RULES[i].slot == KEY_ID && record_has(event->fields, KEY_ID2));
        const char *words = is_missing                              ? RULES[i].when_missing
                            : kind && !(RULES[i].kinds >> kind & 1) ? RULES[i].when_wrong
                                                                    : NULL;
        if (words && !builder_note_flaw(event->builder, "schema", words, event->record)) return false;
    }
    const char *in_args = args.kind == VALUE_OBJECT ? flaw_in_args(event, args) : NULL;
    if (in_args && !builder_note_flaw(event->builder, "schema", in_args, event->record)) return false;
    bool is_known = strchr("XBEiIRCbneSTpFstfMPNODVvc()=", event->phase);
    return is_known || builder_note_flaw(event->builder, "unknown-phase",
                                         "an event has a phase that the format does not define", event->record);
}

typedef ARRAY(int64_t) LastTimes; // by track

static bool check_time(Builder *builder, LastTimes *last, uint32_t track, int64_t time, uint64_t record,
                       const char *words) {
    bool runs_backwards = time != NO_TIME && time < last->items[track];
    if (time != NO_TIME) last->items[track] = time;
    return !runs_backwards || builder_note_flaw(builder, "time-order", words, record);
}

static bool reset(LastTimes *last, size_t tracks) {
    if (!ARRAY_EXTEND(*last, tracks)) return false;
    for (size_t i = 0; i < tracks; i++)
        last->items[i] = NO_TIME;
    return true;
}

// Writers need not sort. Only events whose meaning rests on their order must be in order on their track.
bool chrome_check_time_order(Builder *builder) {
    const Timeline *timeline = &builder->timeline;
    LastTimes last = {0};
    bool ok = reset(&last, timeline->tracks.count);
    for (size_t i = 0; ok && i < builder->slice_marks.count; i++) {
        const SliceMark *mark = &builder->slice_marks.items[i];
        ok = check_time(builder, &last, mark->track, mark->time, mark->record,
                        "a begin or end is earlier than the one before it on its track");
    }
    ok = ok && reset(&last, timeline->tracks.count);
    for (size_t i = 0; ok && i < timeline->allocations.count; i++) {
        const Allocation *event = &timeline->allocations.items[i];
        if (!timeline->pools.items[event->pool].is_window)
            ok = check_time(builder, &last, event->track, event->time, event->record,
                            "an alloc or free is earlier than the one before it on its track");
    }
    ARRAY_FREE(last);
    return ok;
}
