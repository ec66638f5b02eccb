#include "json/shapes.h"

#include <stdlib.h>

#include "base/checksum.h"
#include "json/record.h"
#include "json/sample.h"

// Of the steps that may follow one. A choice among more plain ones is faster on the general path.
enum { MOST_SIBLINGS = 16, MOST_FORKS = 64, MOST_SIBLING_LEAPS = 12 };
// Where most samples find no leap that suits them, or cannot be kept, forks cost more than they save.
enum { MOST_NOVELTY = 200, NOVELTY_OF_A_FAILURE = 4 };
// A layout that cannot be kept will come again, so after one this many samples are passed over.
enum { REST_AFTER_FAILURE = 15 };
// A sample costs as much as a few hundred steps. They grow rarer while they teach nothing.
enum { SHORTEST_INTERVAL = 1 << 11, LONGEST_INTERVAL = 1 << 16 };
// A value stops being steady with its second change in a row, and becomes so again after some samples without one.
enum { DOUBT_OF_A_CHANGE = 3, MOST_STEADY_DOUBT = 4, MOST_DOUBT = 12 };

static void forget(Shapes *shapes) {
    shapes->steps[0] = (Step){0};
    shapes->step_count = 1;
    shapes->leap_count = 0;
}

Shapes *shapes_new(const Field *fields, size_t field_count) {
    Shapes *shapes = aligned_alloc(_Alignof(Shapes), sizeof *shapes);
    if (!shapes) return NULL;
    shapes->fields = fields;
    shapes->field_count = field_count;
    shapes->patience = shapes->interval = SHORTEST_INTERVAL;
    shapes->forks = FORKS_BY_PLACE;
    shapes->novelty = shapes->rest = 0;
    forget(shapes);
    return shapes;
}

typedef enum Holding { NOT_HELD, HELD_AS_PATTERN, HELD_EXACTLY } Holding;

// A step while it is being written.
typedef struct Draft {
    Step step;
    size_t held_count;
} Draft;

static uint16_t place_of(unsigned slot) {
    return (uint16_t)(slot * sizeof(Value));
}

static void draft_begin(Draft *draft) {
    *draft = (Draft){.step.action = STEP_MORE_TEXT};
    for (size_t i = 0; i < STEP_PARTS; i++)
        memset(draft->step.parts[i].spread, UINT8_MAX, PART_BYTES);
    for (size_t i = 0; i < HELD_VALUES; i++)
        draft->step.held_places[i] = place_of(OTHER_SLOT);
}

static void expect(Step *step, size_t at, char lowest, char spread) {
    step->parts[at / PART_BYTES].lowest[at % PART_BYTES] = lowest;
    step->parts[at / PART_BYTES].spread[at % PART_BYTES] = spread;
    step->is_wide |= at >= PART_BYTES;
}

static bool has_free_digits(Value value) {
    return !memchr(value.data, '"', value.length);
}

// The least that may stand for a digit: a number of several cannot start with a zero.
static char lowest_digit(const char *digit) {
    return *digit != '0' && is_digit(digit[1]) && !is_digit(digit[-1]) && digit[-1] != '.' ? '1' : '0';
}

static void hold_value(Draft *draft, const Stretch *stretch, Holding holding) {
    Step *step = &draft->step;
    Value value = stretch->value;
    if (stretch->slot != OTHER_SLOT) {
        step->held[draft->held_count] = (HeldValue){step->length, value.length | (uint64_t)value.kind << 32};
        step->held_places[draft->held_count++] = place_of(stretch->slot);
        step->is_wide = true;
    }
    bool are_free = holding == HELD_AS_PATTERN && has_free_digits(value);
    for (const char *byte = value.data; byte < value.data + value.length; byte++) {
        if (are_free && is_digit(*byte))
            expect(step, step->length++, lowest_digit(byte), (char)('9' - lowest_digit(byte)));
        else
            expect(step, step->length++, *byte, 0);
    }
    // A longer number must fail here, where a sibling can still be tried.
    if (value_is_number(value)) expect(step, step->length, value.data[value.length], 0);
}

static size_t bytes_if_held(const Stretch *stretch) {
    return stretch->gap.length + stretch->value.length + value_is_number(stretch->value);
}

// False if there is no room for it.
static bool draft_add(Draft *draft, const Stretch *stretch, Holding holding) {
    Step *step = &draft->step;
    bool is_held = holding != NOT_HELD;
    if (step->length + (is_held ? bytes_if_held(stretch) : stretch->gap.length) > STEP_BYTES ||
        (is_held && stretch->slot != OTHER_SLOT && draft->held_count == HELD_VALUES))
        return false;
    for (size_t i = 0; i < stretch->gap.length; i++)
        expect(step, step->length++, stretch->gap.data[i], 0);
    if (is_held) hold_value(draft, stretch, holding);
    step->action = (uint8_t)(is_held ? STEP_MORE_TEXT : stretch->action);
    step->place = place_of(stretch->slot);
    return true;
}

static bool is_same_step(const Step *a, const Step *b) {
    return a->length == b->length && a->action == b->action && a->last == b->last &&
           !memcmp(a->parts, b->parts, sizeof a->parts);
}

// The value of a field that forks is part of its plain step.
static bool forks_at(const Shapes *shapes, const Stretch *stretch) {
    return stretch->forks != FORKS_NEVER && stretch->forks <= shapes->forks;
}

// Finds or adds the plain step after `step`. NULL if that has too many already.
static Step *follow(Shapes *shapes, Step *step, const Stretch *stretch) {
    Draft draft;
    draft_begin(&draft);
    bool forks = forks_at(shapes, stretch);
    draft_add(&draft, stretch, forks ? HELD_EXACTLY : NOT_HELD);
    Step **link = &step->next;
    for (size_t siblings = 0; *link; link = &(*link)->sibling) {
        if (is_same_step(*link, &draft.step)) return *link;
        if (!(*link)->last && ++siblings >= (forks ? MOST_FORKS : MOST_SIBLINGS)) return NULL;
    }
    // Without all forks, records that differ in those fields share their steps.
    if (shapes->forks == FORKS_BY_PLACE)
        draft.step.layout = checksum_of((Text){(const char *)draft.step.parts, sizeof draft.step.parts}) +
                            checksum_of((Text){(const char *)&step->layout, sizeof step->layout});
    *link = &shapes->steps[shapes->step_count++];
    **link = draft.step;
    return *link;
}

// Takes a sample's value into account, and tells whether a leap should hold it.
static bool stays_steady(Step *plain, const Stretch *stretch) {
    if (bytes_if_held(stretch) > STEP_BYTES) return false;
    bool are_free = has_free_digits(stretch->value);
    uint64_t pattern = 0;
    for (const char *byte = stretch->value.data; byte < stretch->value.data + stretch->value.length; byte++)
        pattern = pattern * 131 + (uint8_t)(are_free && is_digit(*byte) ? lowest_digit(byte) : *byte);
    if (plain->pattern && pattern != plain->pattern)
        plain->doubt = (uint8_t)MIN(plain->doubt + DOUBT_OF_A_CHANGE, MOST_DOUBT);
    else if (plain->doubt)
        plain->doubt--;
    plain->pattern = pattern;
    return plain->doubt <= MOST_STEADY_DOUBT;
}

// Samples fall on records by how many steps they take, so those of the last one are the best to try first. A new leap
// takes the place of the one that has gone longest without a sample. Tells whether it is new.
static bool put_first(Shapes *shapes, Step *before, const Step *leap) {
    Step **link = &before->next;
    for (size_t tried = 1; (*link)->last && !is_same_step(*link, leap) && tried < MOST_SIBLING_LEAPS; tried++)
        link = &(*link)->sibling;
    Step *kept = *link;
    bool is_new = !is_same_step(kept, leap);
    if (kept->last)
        *link = kept->sibling;
    else
        kept = &shapes->leaps[shapes->leap_count++];
    *kept = *leap;
    kept->sibling = before->next;
    before->next = kept;
    return is_new;
}

// `path` is the root, and then the plain step of each stretch. Tells whether a leap is new.
static bool add_leaps(Shapes *shapes, const Sample *sample, Step *const *path) {
    Holding holdings[LONGEST_SHAPE];
    bool has_new = false;
    for (size_t i = 0; i < sample->count; i++) {
        const Stretch *stretch = &sample->stretches[i];
        holdings[i] = forks_at(shapes, stretch)                                             ? HELD_EXACTLY
                      : stretch->action == STEP_VALUE && stays_steady(path[i + 1], stretch) ? HELD_AS_PATTERN
                                                                                            : NOT_HELD;
    }
    for (size_t first = 0, end = 0; first < sample->count; first = end) {
        Draft draft;
        draft_begin(&draft);
        while (end < sample->count && draft.step.action == STEP_MORE_TEXT &&
               draft_add(&draft, &sample->stretches[end], holdings[end]))
            end++;
        draft.step.last = path[end];
        draft.step.layout = path[end]->layout;
        has_new |= put_first(shapes, path[first], &draft.step);
    }
    // Each goes on as its last step does, whose `next` may just have changed. That shares its bytes with `present`.
    for (Step *leap = shapes->leaps; leap < shapes->leaps + shapes->leap_count; leap++)
        memcpy(&leap->present, &leap->last->present, sizeof leap->present);
    return has_new;
}

static void make_room(Shapes *shapes) {
    shapes->novelty = 0;
    if (shapes->forks != FORKS_NEVER) shapes->forks--;
    forget(shapes);
}

// Fills `path`, or gives the stretch that cannot be kept. A new step is never left without a next one.
static const Stretch *find_path(Shapes *shapes, const Sample *sample, Step **path) {
    for (const Stretch *stretch = sample->stretches; stretch < sample->stretches + sample->count; stretch++)
        if (forks_at(shapes, stretch) && bytes_if_held(stretch) > STEP_BYTES) return stretch;
    path[0] = shapes->steps;
    for (size_t i = 0; i < sample->count; i++)
        if (!(path[i + 1] = follow(shapes, path[i], &sample->stretches[i]))) return &sample->stretches[i];
    return NULL;
}

void shapes_learn(Shapes *shapes, const Sample *sample, bool with_leaps) {
    if (shapes->rest) {
        shapes->rest--;
        return;
    }
    if (shapes->step_count + sample->count > MOST_STEPS ||
        (shapes->novelty > MOST_NOVELTY && shapes->forks != FORKS_NEVER))
        make_room(shapes);
    if (shapes->leap_count + sample->count > MOST_LEAPS) forget(shapes);
    Step *path[LONGEST_SHAPE + 1];
    const Stretch *obstacle = find_path(shapes, sample, path);
    if (obstacle) {
        shapes->rest = REST_AFTER_FAILURE;
        if (forks_at(shapes, obstacle)) shapes->novelty += NOVELTY_OF_A_FAILURE;
        return;
    }
    path[sample->count]->present = sample->present;
    bool has_taught = with_leaps && add_leaps(shapes, sample, path);
    shapes->interval = has_taught ? SHORTEST_INTERVAL : MIN(2 * shapes->interval, (long)LONGEST_INTERVAL);
    shapes->novelty = has_taught ? shapes->novelty + 1 : MAX(shapes->novelty - 1, 0);
}
