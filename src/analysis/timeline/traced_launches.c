#include "analysis/timeline/traced_launches.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/cxx_name.h"
#include "base/sort.h"
#include "timeline/nesting.h"
#include "timeline/texts.h"

enum { MOST_FRAMES = 24 };

static const Column JOIN_COLUMNS[] = {
    {"input", WS_TYPE_ID, NULL, 0},      {"row", WS_TYPE_ID, NULL, 0},           {"name", WS_TYPE_TEXT, NULL, 0},
    {"match", WS_TYPE_TEXT, NULL, 0},    {"order", WS_TYPE_COUNT, NULL, 0},      {"launches", WS_TYPE_COUNT, NULL, 0},
    {"start_ns", WS_TYPE_TIME, NULL, 0}, {"duration_ns", WS_TYPE_TIME, NULL, 0}, {"frames", WS_TYPE_TEXT, NULL, 0},
};
static const TableKind JOIN = {"traced_launches", "Traced launches", COLUMNS(JOIN_COLUMNS), LAYOUT_HIDDEN, 0};

// The timeline's launches of one name, or of one name and shape, in order.
typedef struct Group {
    ARRAY(const Activity *) launches;
    size_t taken;
} Group;

typedef struct Joiner {
    const Timeline *timeline;
    const Selection *selection;
    TextReader arguments;
    Symbols names;          // of the traced kernels, as plain_name spells them
    ARRAY(uint32_t) traced; // by the timeline's name: 0 if not looked up, NONE if not traced, or 1 + its id in `names`
    Symbols keys;
    ARRAY(Group) groups; // by key
    Buffer text;
} Joiner;

// Demanglers differ in their spaces, and in whether they give the return type.
static Text plain_name(Buffer *out, Text name) {
    char *demangled = cxx_demangle(name);
    if (demangled) name = text_of(demangled);
    text_skip(&name, "void ");
    out->length = 0;
    for (size_t i = 0; i < name.length; i++)
        if (name.data[i] != ' ') buffer_char(out, name.data[i]);
    free(demangled);
    return buffer_view(out);
}

// The shape is "" for launches without one, and "*" for all launches of the name. NULL if memory is short.
static Group *group_of(Joiner *joiner, uint32_t name, const char *shape) {
    char key[160];
    snprintf(key, sizeof key, "%u %s", name, shape);
    uint32_t id = symbols_id(&joiner->keys, text_of(key));
    return id != NONE && ARRAY_EXTEND(joiner->groups, id + 1) ? &joiner->groups.items[id] : NULL;
}

static bool enter_activity(Joiner *joiner, const Activity *activity, uint32_t name) {
    Value arguments = text_reader_arguments(&joiner->arguments, TEXTS_OF_SLICES, activity->slice);
    uint64_t grid[3], block[3];
    char shape[140] = "";
    if (value_to_uints(value_member(arguments, "grid"), grid, 3) &&
        value_to_uints(value_member(arguments, "block"), block, 3) && grid[0] && block[0])
        snprintf(shape, sizeof shape, "%ux%ux%u %ux%ux%u", (unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2],
                 (unsigned)block[0], (unsigned)block[1], (unsigned)block[2]);
    Group *group = group_of(joiner, name, shape);
    return group && ARRAY_ADD(group->launches, activity) && (group = group_of(joiner, name, "*")) &&
           ARRAY_ADD(group->launches, activity);
}

static uint32_t traced_name(Joiner *joiner, uint32_t slice) {
    uint32_t *known = &joiner->traced.items[slice_label(joiner->timeline, slice)->name];
    if (!*known) {
        const Symbol *name =
            symbols_find(&joiner->names, plain_name(&joiner->text, slice_name(joiner->timeline, slice)));
        *known = name ? name->id + 1 : NONE;
    }
    return *known == NONE ? NONE : *known - 1;
}

static bool group_activities(Joiner *joiner) {
    const Timeline *timeline = joiner->timeline;
    const Selection *selection = joiner->selection;
    KeyedArray order = {0};
    bool ok = ARRAY_EXTEND(joiner->traced, timeline->names.count);
    for (uint32_t i = 0; ok && i < selection->activities.count; i++) {
        const Activity *activity = &selection->activities.items[i];
        if (activity_work(timeline, activity) == WORK_MEMORY || traced_name(joiner, activity->slice) == NONE) continue;
        ok = ARRAY_ADD(
            order, (Keyed){slice_start(timeline, activity->launch == NONE ? activity->slice : activity->launch), i});
    }
    ok = ok && sort_keyed(&order);
    for (size_t i = 0; ok && i < order.count; i++) {
        const Activity *activity = &selection->activities.items[order.items[i].index];
        ok = enter_activity(joiner, activity, traced_name(joiner, activity->slice));
    }
    ARRAY_FREE(order);
    return ok;
}

static Cell cell_frames(Joiner *joiner, uint32_t launch) {
    const Timeline *timeline = joiner->timeline;
    joiner->text.length = 0;
    uint32_t place = launch == NONE ? NONE : nesting_place_of(&timeline->nesting, timeline, launch);
    for (size_t depth = 0; place != NONE && depth < MOST_FRAMES; place = timeline->nesting.parent.items[place]) {
        uint32_t slice = timeline->nesting.order.items[place];
        if (depth++) buffer_string(&joiner->text, " < ");
        buffer_text(&joiner->text, slice_name(timeline, slice));
        if (slice_label(timeline, slice)->location != NO_NAME)
            buffer_format(&joiner->text, " (%.*s)",
                          TEXT_ARGS(timeline_text(timeline, slice_label(timeline, slice)->location)));
    }
    return cell_if(joiner->text.length, cell_text(buffer_view(&joiner->text)));
}

static bool add_row(Joiner *joiner, const TracedLaunch *launch, ws_table *table) {
    const Timeline *timeline = joiner->timeline;
    uint32_t name = symbols_id(&joiner->names, plain_name(&joiner->text, launch->name));
    char shape[140] = "*";
    if (launch->grid.data)
        snprintf(shape, sizeof shape, "%.*s %.*s", TEXT_ARGS(launch->grid), TEXT_ARGS(launch->block));
    // All are made first, since making one can move the others.
    if (name == NONE || !group_of(joiner, name, "*") || !group_of(joiner, name, "") || !group_of(joiner, name, shape))
        return false;
    Group *all = group_of(joiner, name, "*"), *shaped = group_of(joiner, name, shape),
          *group = shaped->launches.count ? shaped : group_of(joiner, name, "");
    if (!all->launches.count) return true;
    const Activity *activity = group->taken < group->launches.count ? group->launches.items[group->taken] : NULL;
    bool is_placed = activity && activity_is_placed(activity);
    const char *match = !group->launches.count            ? "other_shape"
                        : !activity                       ? "too_few"
                        : group == shaped && group != all ? "exact"
                                                          : "by_name";
    TABLE_ADD(table, cell_uint(launch->input), cell_uint(launch->row),
              cell_text(slice_name(timeline, (activity ? activity : all->launches.items[0])->slice)),
              cell_string(match), cell_uint(group->taken + 1), cell_uint(group->launches.count),
              is_placed ? cell_int(activity->start - timeline->facts.start) : CELL_UNKNOWN,
              activity ? cell_int(activity->duration) : CELL_UNKNOWN,
              cell_frames(joiner, activity ? activity->launch : NONE));
    group->taken++;
    return true;
}

static int in_launch_order(const void *left, const void *right) {
    const TracedLaunch *a = left, *b = right;
    return a->id != b->id         ? COMPARE(a->id, b->id)
           : a->input != b->input ? COMPARE(a->input, b->input)
                                  : COMPARE(a->row, b->row);
}

bool join_launches(const Selection *selection, TracedLaunches *launches, ws_result *result) {
    Joiner joiner = {selection->timeline, selection, {selection->timeline}};
    ws_table *table = result_add_table(result, &JOIN);
    bool ok = true;
    ARRAY_SORT(*launches, in_launch_order);
    for (size_t i = 0; ok && i < launches->count; i++)
        ok = symbols_id(&joiner.names, plain_name(&joiner.text, launches->items[i].name)) != NONE;
    ok = ok && group_activities(&joiner);
    for (size_t i = 0; ok && i < launches->count; i++)
        ok = add_row(&joiner, &launches->items[i], table);
    ok = ok && !joiner.text.failed && !joiner.arguments.failed;
    text_reader_free(&joiner.arguments);
    for (size_t i = 0; i < joiner.groups.count; i++)
        ARRAY_FREE(joiner.groups.items[i].launches);
    ARRAY_FREE(joiner.groups);
    ARRAY_FREE(joiner.traced);
    symbols_free(&joiner.names);
    symbols_free(&joiner.keys);
    buffer_free(&joiner.text);
    return ok;
}
