// The general path for objects, which also teaches the fast one.
#include "json/record.h"

#include "json/sample.h"

typedef struct Walk {
    Scanner *scanner;
    const Shapes *shapes;
    Record *record;
    const char *gap_start;
    Sample sample;
    bool can_learn;
} Walk;

static const Field *find_field(const Shapes *shapes, const Field *parent, Value key) {
    for (const Field *field = shapes->fields; field < shapes->fields + shapes->field_count; field++) {
        if (key.kind == VALUE_PLAIN && *field->key && *field->key != key.data[1]) continue;
        if (!parent != !field->parent || (parent && strcmp(parent->key, field->parent) != 0)) continue;
        if (value_is(key, field->key)) return field;
    }
    return NULL;
}

// `stretch` lacks its gap, which ends at `end`.
static void add_stretch(Walk *walk, const char *end, Stretch stretch) {
    Sample *sample = &walk->sample;
    stretch.gap = text_between(walk->gap_start, end);
    for (; stretch.gap.length > STEP_BYTES && sample->count < LONGEST_SHAPE;
         stretch.gap = text_from(stretch.gap, STEP_BYTES))
        sample->stretches[sample->count++] = (Stretch){{stretch.gap.data, STEP_BYTES}, .action = STEP_MORE_TEXT};
    if (sample->count < LONGEST_SHAPE)
        sample->stretches[sample->count++] = stretch;
    else
        walk->can_learn = false;
}

// Recurses only as deep as the fields nest.
static const char *walk_object(Walk *walk, const char *at, const Field *parent) { // NOLINT(misc-no-recursion)
    Scanner *scanner = walk->scanner;
    at = scan_space(scanner, at + 1);
    if (*at == '}') return at + 1;
    for (;;) {
        Value key;
        const char *start = scan_key(scanner, at, &key);
        if (!start) return NULL;
        const Field *field = find_field(walk->shapes, parent, key);
        bool is_nested = field && field->slot == NESTED_FIELDS;
        if (is_nested && *start == '{') {
            at = walk_object(walk, start, field);
        } else {
            uint8_t slot = !field              ? OTHER_SLOT
                           : !is_nested        ? field->slot
                           : field->wrong_slot ? field->wrong_slot
                                               : OTHER_SLOT;
            // The fast path would pass over an object in this place without looking inside.
            if (is_nested) walk->can_learn = false;
            Value *value = &walk->record->values[slot];
            walk->record->present |= BIT(slot);
            at = scan_value(scanner, start, value);
            if (at)
                add_stretch(walk, start,
                            (Stretch){.value = *value, STEP_VALUE, slot, field ? field->forks : FORKS_NEVER});
            walk->gap_start = at;
        }
        if (!at) return NULL;
        at = scan_space(scanner, at);
        if (*at == '}') return at + 1;
        if (*at != ',') return scan_fail(scanner, FAULT_COMMA, at);
        at = scan_space(scanner, at + 1);
    }
}

const char *scan_new_shape(Scanner *scanner, Shapes *shapes, const char *at, Record *record) {
    if (shapes->patience < 0) shapes->patience = shapes->interval;
    if (*at != '{') return scan_fail(scanner, FAULT_VALUE, at);
    Walk walk; // `sample` is large, and needs no clearing
    walk.scanner = scanner;
    walk.shapes = shapes;
    walk.record = record;
    walk.gap_start = at;
    walk.sample.count = 0;
    walk.can_learn = true;
    record->present = record->layout = 0;
    const char *after = walk_object(&walk, at, NULL);
    if (!after) return NULL;
    add_stretch(&walk, after, (Stretch){.action = STEP_END});
    walk.sample.present = record->present;
    if (walk.can_learn) shapes_learn(shapes, &walk.sample, scanner->code != &SCAN_PORTABLE);
    return after;
}
