// What each phase must have. A missing `ts` or `dur`, and pairing, are noted by any reading; these are the rest.
#include "timeline/formats/chrome_load.h"

enum { NAME, PID, TID, ARGS, ID, ID2, CATEGORY, SCOPE, KEYS };
enum {
    STRING = 1 << VALUE_PLAIN | 1 << VALUE_ESCAPED,
    LABEL = STRING | 1 << VALUE_DIGITS | 1 << VALUE_NUMBER,
    OBJECT = 1 << VALUE_OBJECT,
};

static const struct {
    const char *key;
    unsigned kinds;
    const char *required_by; // phases
    const char *when_missing, *when_wrong;
} RULES[KEYS] = {
    [NAME] = {"name", STRING, "XBiIRCMbSNOD", "an event has no `name`", "`name` is not a string"},
    [PID] = {"pid", LABEL, "", NULL, "`pid` is neither a number nor a string"},
    [TID] = {"tid", LABEL, "", NULL, "`tid` is neither a number nor a string"},
    [ARGS] = {"args", OBJECT, "CM", "a counter or metadata event has no `args`", "`args` is not an object"},
    [ID] = {"id", LABEL, "stfbneSTpF", "a flow or async event has no `id`", "`id` is neither a number nor a string"},
    [ID2] = {"id2", OBJECT, "", NULL, "`id2` is not an object"},
    [CATEGORY] = {"cat", STRING, "", NULL, "`cat` is not a string"},
    [SCOPE] = {"s", STRING, "", NULL, "`s` is not a string"},
};

// NULL if they are sound.
static const char *flaw_in_args(const ChromeEvent *event, Value args) {
    Text name = event->name ? symbol_text(event->name) : TEXT("");
    if (event->phase == 'M' && (text_is(name, "process_name") || text_is(name, "thread_name")))
        return value_is_string(value_member(args, "name")) ? NULL : "`args.name` of a track's name is not a string";
    Value key, value;
    for (Cursor series = cursor_of_object(args); event->phase == 'C' && cursor_member(&series, &key, &value);)
        if (!value_is_number(value) && !value_is_string(value)) return "a counter's value is not a number";
    return NULL;
}

bool chrome_check_fields(Loader *loader, const ChromeEvent *event, uint32_t record) {
    if (!event->phase) return true;
    ValueKind kinds[KEYS] = {VALUE_ABSENT};
    Value key, value;
    for (Cursor members = cursor_of_object(event->source); cursor_member(&members, &key, &value);)
        for (int i = 0; i < KEYS; i++)
            if (value_is(key, RULES[i].key)) kinds[i] = value.kind;
    for (int i = 0; i < KEYS; i++) {
        bool is_missing = !kinds[i] && strchr(RULES[i].required_by, event->phase) && !(i == ID && kinds[ID2]);
        const char *words = is_missing                                      ? RULES[i].when_missing
                            : kinds[i] && !(RULES[i].kinds >> kinds[i] & 1) ? RULES[i].when_wrong
                                                                            : NULL;
        if (words && !timeline_note_flaw(loader->timeline, "schema", words, record)) return false;
    }
    bool has_set_args = kinds[ARGS] == VALUE_OBJECT && (event->phase == 'M' || event->phase == 'C');
    const char *in_args = has_set_args ? flaw_in_args(event, value_member(event->source, "args")) : NULL;
    if (in_args && !timeline_note_flaw(loader->timeline, "schema", in_args, record)) return false;
    bool is_known = strchr("XBEiIRCbneSTpFstfMPNODVvc()=", event->phase);
    return is_known || timeline_note_flaw(loader->timeline, "unknown-phase",
                                          "an event has a phase that the format does not define", record);
}

typedef ARRAY(int64_t) LastTimes; // by track

static bool check_time(Timeline *timeline, LastTimes *last, uint32_t track, int64_t time, uint32_t record,
                       const char *words) {
    bool runs_backwards = time != NO_TIME && time < last->items[track];
    if (time != NO_TIME) last->items[track] = time;
    return !runs_backwards || timeline_note_flaw(timeline, "time-order", words, record);
}

static bool reset(LastTimes *last, size_t tracks) {
    if (!ARRAY_EXTEND(*last, tracks)) return false;
    for (size_t i = 0; i < tracks; i++)
        last->items[i] = NO_TIME;
    return true;
}

// Writers need not sort. Only events whose meaning rests on their order must be in order on their track.
bool chrome_check_time_order(Loader *loader) {
    Timeline *timeline = loader->timeline;
    LastTimes last = {0};
    bool ok = reset(&last, timeline->tracks.count);
    for (size_t i = 0; ok && i < loader->slice_marks.count; i++) {
        const Mark *mark = &loader->slice_marks.items[i];
        uint32_t record =
            mark->is_begin ? timeline->slices.record.items[mark->payload] : loader->ends.items[mark->payload].record;
        ok = check_time(timeline, &last, mark->group, mark->time, record,
                        "a begin or end is earlier than the one before it on its track");
    }
    ok = ok && reset(&last, timeline->tracks.count);
    for (size_t i = 0; ok && i < timeline->allocations.count; i++) {
        const Allocation *event = &timeline->allocations.items[i];
        if (!timeline->pools.items[event->pool].is_window)
            ok = check_time(timeline, &last, event->track, event->time, event->record,
                            "an alloc or free is earlier than the one before it on its track");
    }
    ARRAY_FREE(last);
    return ok;
}
