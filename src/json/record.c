// The general path for objects, which also teaches the fast one.
#include "json/record.h"

#include <stdlib.h>

// A layout with more steps, or a choice among more, is faster on the general path than it is to keep.
enum { LONGEST_SHAPE = 128, MOST_SIBLINGS = 16 };

typedef struct Gap {
    Text text;
    StepAction action;
    uint8_t slot;
} Gap;

typedef struct Walk {
    Scanner *scanner;
    const Shapes *shapes;
    Record *record;
    const char *gap_start;
    Gap gaps[LONGEST_SHAPE];
    size_t gap_count;
    bool can_learn;
} Walk;

static void forget(Shapes *shapes) {
    shapes->steps[0].next = NULL;
    shapes->step_count = 1;
}

Shapes *shapes_new(const Field *fields, size_t field_count) {
    Shapes *shapes = aligned_alloc(_Alignof(Shapes), sizeof *shapes);
    if (!shapes) return NULL;
    shapes->fields = fields;
    shapes->field_count = field_count;
    forget(shapes);
    return shapes;
}

static const Field *find_field(const Shapes *shapes, const Field *parent, Value key) {
    for (const Field *field = shapes->fields; field < shapes->fields + shapes->field_count; field++) {
        if (!parent != !field->parent || (parent && strcmp(parent->key, field->parent) != 0)) continue;
        if (value_is(key, field->key)) return field;
    }
    return NULL;
}

static void add_gap(Walk *walk, const char *end, StepAction action, uint8_t slot) {
    Text text = text_between(walk->gap_start, end);
    for (bool last = false; !last && walk->can_learn; text = text_from(text, MIN(text.length, (size_t)STEP_TEXT))) {
        last = text.length <= STEP_TEXT;
        walk->gaps[walk->gap_count++] =
            last ? (Gap){text, action, slot} : (Gap){{text.data, STEP_TEXT}, STEP_MORE_TEXT, 0};
        walk->can_learn = walk->gap_count < LONGEST_SHAPE;
    }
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
            add_gap(walk, start, STEP_VALUE, slot);
            walk->record->present |= BIT(slot);
            walk->gap_start = at = scan_value(scanner, start, &walk->record->values[slot]);
        }
        if (!at) return NULL;
        at = scan_space(scanner, at);
        if (*at == '}') return at + 1;
        if (*at != ',') return scan_fail(scanner, FAULT_COMMA, at);
        at = scan_space(scanner, at + 1);
    }
}

static void learn(Shapes *shapes, const Walk *walk) {
    if (shapes->step_count + walk->gap_count > MOST_STEPS) forget(shapes);
    Step *step = shapes->steps;
    for (const Gap *gap = walk->gaps; gap < walk->gaps + walk->gap_count; gap++) {
        Step **link = &step->next;
        for (size_t siblings = 0; *link; link = &step->sibling) {
            step = *link;
            StepAction action = step->action == STEP_STEADY_VALUE ? STEP_VALUE : step->action;
            if (action == gap->action && text_equal((Text){step->text, step->length}, gap->text)) break;
            if (++siblings == MOST_SIBLINGS) return;
        }
        if (*link) continue;
        *link = step = &shapes->steps[shapes->step_count++];
        *step = (Step){.text_mask = (uint32_t)(BIT(gap->text.length) - 1),
                       .length = (uint8_t)gap->text.length,
                       .action = (uint8_t)gap->action,
                       .slot = gap->slot};
        if (gap->action == STEP_END) step->present = walk->record->present;
        memcpy(step->text, gap->text.data, gap->text.length);
    }
}

void step_make_steady(Step *step, Value value) {
    step->streak = 0;
    if (value.length >= STEP_TEXT) return;
    bool has_numbers = value_is_number(value) || value.kind == VALUE_DIGIT_LIST;
    memset(step->spread, UINT8_MAX, STEP_TEXT);
    for (size_t at = 0; at <= value.length; at++) {
        const char *byte = value.data + at;
        bool varies = has_numbers && is_digit(*byte);
        bool leads = varies && is_digit(byte[1]) && !is_digit(byte[-1]) && byte[-1] != '.'; // so may not be a zero
        step->lowest[at] = (uint8_t)(varies ? '0' + leads : *byte);
        step->spread[at] = (uint8_t)(varies ? 9 - leads : 0);
    }
    step->last_kind = value.kind;
    step->action = STEP_STEADY_VALUE;
}

const char *scan_new_shape(Scanner *scanner, Shapes *shapes, const char *at, Record *record) {
    if (*at != '{') return scan_fail(scanner, FAULT_VALUE, at);
    Walk walk; // `gaps` is large, and needs no clearing
    walk.scanner = scanner;
    walk.shapes = shapes;
    walk.record = record;
    walk.gap_start = at;
    walk.gap_count = 0;
    walk.can_learn = true;
    record->present = 0;
    const char *after = walk_object(&walk, at, NULL);
    if (!after) return NULL;
    add_gap(&walk, after, STEP_END, 0);
    if (walk.can_learn) learn(shapes, &walk);
    return after;
}
