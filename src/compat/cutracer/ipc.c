#include "compat/cutracer/ipc.h"

#include <inttypes.h>
#include <stdlib.h>

#include "result/render.h"
#include "timeline/formats/chrome/events.h"
#include "trace/format.h"
#include "json/emit.h"

// Finds `label` with a number after it, and leaves what follows that in `rest`.
static bool take_numbered(Text *rest, const char *label, int64_t *number) {
    for (const char *found; (found = text_find(*rest, label));) {
        Text digits = {found + strlen(label), 0};
        while (text_end(digits) < text_end(*rest) && is_digit(*text_end(digits)))
            digits.length++;
        *rest = text_between(text_end(digits), text_end(*rest));
        if (text_to_int(digits, number) && *number <= UINT32_MAX) return true;
    }
    return false;
}

// Returns where "Core4 CTA1" starts, or NULL. The kernel's name comes first, and may hold "Core" too.
static const char *find_core_and_cta(Text pid, WarpEvent *event) {
    for (const char *core; (core = text_find(pid, "Core")); pid = text_between(core + 1, text_end(pid))) {
        Text rest = text_between(core, text_end(pid));
        if (rest.length > strlen("Core") && is_digit(core[strlen("Core")]) &&
            take_numbered(&rest, "Core", &event->core) && text_starts(text_trim(rest), "CTA") &&
            take_numbered(&rest, "CTA", &event->cta))
            return core;
    }
    return NULL;
}

static bool is_written_as_integer(Value event, const char *key) {
    int64_t integer;
    return value_to_int(value_member(event, key), &integer);
}

static uint32_t link_name(WarpEvents *events, const Symbol *name) {
    return symbols_id(&events->names, name ? symbol_text(name) : TEXT(""));
}

// False if memory is short.
static bool add_event(WarpEvents *events, const ChromeEvent *parsed) {
    WarpEvent event = {.cycles = parsed->duration, .time = parsed->time, .position = events->all.count};
    Text pid, tid;
    if (parsed->phase == 'M') return true;
    chrome_track_ids(parsed->track, &pid, &tid);
    const char *place = find_core_and_cta(pid, &event);
    if (!place) return true;
    if (!take_numbered(&tid, "warp ", &event.local_warp)) event.local_warp = 0;
    if (!events->kernel.data)
        events->kernel = arena_copy(&events->names.arena, text_trim(text_between(pid.data, place)));
    events->has_real_cycles = events->has_real_cycles || !is_written_as_integer(parsed->source, "dur");
    events->has_real_times = events->has_real_times || !is_written_as_integer(parsed->source, "ts");
    event.name = link_name(events, parsed->name);
    event.category = link_name(events, parsed->category);
    return event.name != NONE && event.category != NONE && ARRAY_ADD(events->all, event);
}

bool warp_events_read(const char *path, const ReadOptions *options, WarpEvents *events, Damage *damage,
                      ws_error *error) {
    Source *source = source_open(path, error);
    if (source && !format_is(format_of_start(source_start(source)), "chrome"))
        error_set(error, WS_ERROR_FORMAT, "not a Chrome trace");
    ChromeReader *reader = error->status == WS_OK ? chrome_open_events(source, options, damage, error) : NULL;
    for (const ChromePiece *piece; error->status == WS_OK && (piece = chrome_next(reader, error));)
        for (size_t i = 0; i < chrome_events_of(piece)->count; i++)
            if (!add_event(events, &chrome_events_of(piece)->items[i])) fail_memory(error);
    chrome_close(reader);
    source_close(source);
    if (!events->all.count)
        error_set(error, WS_ERROR_FORMAT,
                  "no event has a pid like \"Core0 CTA0\"; record it with Proton's in-kernel profiling");
    error_name_file(error, path);
    return error->status == WS_OK;
}

void warp_events_free(WarpEvents *events) {
    ARRAY_FREE(events->all);
    symbols_free(&events->names);
}

static int by_warp_and_time(const void *left, const void *right) {
    const WarpEvent *a = left, *b = right;
    if (a->warp != b->warp) return COMPARE(a->warp, b->warp);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->position, b->position);
}

JoinReport ipc_join(WarpEvents *events, const RegionTotals *totals, uint64_t warps_per_block) {
    WarpEvent *all = events->all.items;
    for (size_t i = 0; i < events->all.count; i++)
        all[i].warp = all[i].cta * (int64_t)MIN(warps_per_block, (uint64_t)INT32_MAX / 2) + all[i].local_warp;
    ARRAY_SORT(events->all, by_warp_and_time);
    JoinReport report = {0};
    for (size_t event = 0, total = 0; event < events->all.count || total < totals->count;) {
        int64_t warp = MIN(event < events->all.count ? all[event].warp : INT64_MAX,
                           total < totals->count ? totals->items[total].warp : INT64_MAX);
        size_t first_event = event, first_total = total;
        while (event < events->all.count && all[event].warp == warp)
            event++;
        for (; total < totals->count && totals->items[total].warp == warp; total++)
            if ((uint64_t)totals->items[total].region < event - first_event)
                all[first_event + (size_t)totals->items[total].region].region = &totals->items[total];
        report.warps_without_counts += total == first_total;
        report.warps_without_events += event == first_event;
        report.warps_that_differ +=
            total != first_total && event != first_event && total - first_total != event - first_event;
    }
    return report;
}

// pandas, which upstream writes with, spells every number of a column as a real once one of them is, or is missing.
static void add_number(Buffer *out, bool is_known, int64_t number, bool is_real) {
    if (is_known) buffer_format(out, "%" PRId64 "%s", number, is_real ? ".0" : "");
    buffer_char(out, ',');
}

static void add_timing(Buffer *out, const WarpEvents *events, const WarpEvent *event) {
    csv_field(out, symbols_text(&events->names, event->name));
    buffer_char(out, ',');
    csv_field(out, symbols_text(&events->names, event->category));
    buffer_char(out, ',');
    add_number(out, event->cycles != NO_TIME, event->cycles, events->has_real_cycles);
    add_number(out, event->time != NO_TIME, event->time, events->has_real_times);
}

void ipc_write_joined(const WarpEvents *events, Buffer *out) {
    bool any_unmatched = false;
    for (size_t i = 0; i < events->all.count; i++)
        any_unmatched |= !events->all.items[i].region;
    buffer_string(out, "core,cta,local_warp_id,global_warp_id,region_id,name,category,cycles,timestamp_ns,total_"
                       "instruction_count,ipc\n");
    for (size_t i = 0; i < events->all.count; i++) {
        const WarpEvent *event = &events->all.items[i];
        RegionTotal region = event->region ? *event->region : (RegionTotal){0};
        buffer_format(out, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",", event->core, event->cta,
                      event->local_warp, event->warp);
        add_number(out, event->region, region.region, any_unmatched);
        add_timing(out, events, event);
        add_number(out, event->region, region.instructions, any_unmatched);
        if (region.instructions > 0 && event->cycles > 0)
            emit_real(out, (double)region.instructions / (double)event->cycles);
        buffer_char(out, '\n');
    }
}

void ipc_write_events(const WarpEvents *events, Buffer *out) {
    buffer_string(out, "name,category,cycles,timestamp_ns,core,cta,local_warp_id\n");
    for (size_t i = 0; i < events->all.count; i++) {
        const WarpEvent *event = &events->all.items[i];
        add_timing(out, events, event);
        buffer_format(out, "%" PRId64 ",%" PRId64 ",%" PRId64 "\n", event->core, event->cta, event->local_warp);
    }
}

void ipc_write_totals(const RegionTotals *totals, Buffer *out) {
    buffer_string(out, "global_warp_id,region_id,total_instruction_count\n");
    for (size_t i = 0; i < totals->count; i++)
        buffer_format(out, "%" PRId64 ",%" PRId64 ",%" PRId64 "\n", totals->items[i].warp, totals->items[i].region,
                      totals->items[i].instructions);
}
