// Where the warps of a launch stand: lines for the log, and a line of BASE_warp_status_summary.ndjson.
#include <inttypes.h>

#include "base/sort.h"
#include "channel.h"
#include "json/emit.h"

enum { MOST_LOGGED_WARPS = 64 };
typedef enum Group { GROUP_FINISHED, GROUP_ACTIVE, GROUP_NEVER, GROUPS } Group;

static const char *const STATUS_NAMES[WARP_STATUSES] = {"FINISHED", "LOOPING", "BARRIER", "PROGRESSING"};
static const char *const GROUP_NAMES[GROUPS] = {"finished", "active", "never_executed"};

typedef struct Ranges {
    Buffer text;
    uint64_t first, end, count;
} Ranges;

static void close_range(Ranges *ranges) {
    if (ranges->first == ranges->end) return;
    buffer_format(&ranges->text, "%s\"%" PRIu64, ranges->text.length ? "," : "", ranges->first);
    if (ranges->end - ranges->first > 1) buffer_format(&ranges->text, "-%" PRIu64, ranges->end - 1);
    buffer_char(&ranges->text, '"');
}

static void add_range(Ranges *ranges, uint64_t first, uint64_t end) {
    if (first >= end) return;
    if (first != ranges->end) {
        close_range(ranges);
        ranges->first = first;
    }
    ranges->end = end;
    ranges->count += end - first;
}

static const TracedInstruction *recent(const TracedLaunch *launch, const WarpWatch *warp, uint32_t back) {
    return launch->kernel->channel->sites.items[warp_watch_site(warp, back)].instruction;
}

static void add_triple(Buffer *out, const char *key, const uint32_t *values) {
    buffer_format(out, "\"%s\":{\"x\":%u,\"y\":%u,\"z\":%u}", key, values[0], values[1], values[2]);
}

// Leaves the object open.
static void add_instruction(Buffer *out, const TracedInstruction *instruction) {
    buffer_format(out, "{\"pc\":%u,\"offset_hex\":\"0x%x\",\"has_mem\":%s,\"mnemonic\":", instruction->pc,
                  instruction->pc, instruction->sass.memory_operands ? "true" : "false");
    emit_string(out, instruction->sass.text);
}

static void add_warp(Buffer *out, const TracedLaunch *launch, uint32_t slot, uint64_t now_ms) {
    const WarpWatch *warp = &launch->watches.items[slot];
    uint32_t period = warp->status == WARP_LOOPING ? warp->period : 0, shown = MIN(period, (uint32_t)RECENT_SITES);
    buffer_format(out, "%s{\"warp_id\":%u,", out->length ? "," : "", launch->warps.items[slot]);
    add_triple(out, "cta", warp->cta);
    buffer_format(out,
                  ",\"status\":\"%s\",\"loop\":{\"period\":%u,\"repeat\":%" PRIu64 "},\"inactive_secs\":%" PRIu64
                  ",\"last_seen_secs\":%" PRIu64 ",\"last_instruction\":",
                  STATUS_NAMES[warp->status], period, period ? warp->repeats : 0, (now_ms - warp->moved_ms) / 1000,
                  (now_ms - warp->seen_ms) / 1000);
    add_instruction(out, recent(launch, warp, 0));
    buffer_char(out, '}');
    if (shown) buffer_format(out, ",\"loop_body\":{\"instruction_count\":%u,\"instructions\":[", period);
    for (uint32_t i = 0; i < shown; i++) {
        add_instruction(out, recent(launch, warp, shown - 1 - i));
        buffer_format(out, ",\"index\":%u}%s", i, i + 1 < shown ? "," : "]}");
    }
    buffer_char(out, '}');
}

static void log_warp(const TracedLaunch *launch, uint32_t slot, uint64_t listed) {
    const MainLog *log = &launch->kernel->channel->tracer->log;
    const WarpWatch *warp = &launch->watches.items[slot];
    const TracedInstruction *last = recent(launch, warp, 0);
    if (listed == MOST_LOGGED_WARPS) main_log_say(log, "  Further warps are left out here.");
    if (listed >= MOST_LOGGED_WARPS) return;
    main_log_say(log, "  launch %" PRIu64 " CTA %u,%u,%u warp %u: %s at 0x%x %.*s", launch->id, warp->cta[0],
                 warp->cta[1], warp->cta[2], launch->warps.items[slot], STATUS_NAMES[warp->status], last->pc,
                 TEXT_ARGS(last->sass.text));
}

static void write_snapshot(const TracedLaunch *launch, Ranges *groups, const Buffer *active) {
    uint64_t total = groups[GROUP_FINISHED].count + groups[GROUP_ACTIVE].count + groups[GROUP_NEVER].count;
    Buffer out = {0};
    buffer_format(&out, "{\"kernel_launch_id\":%" PRIu64 ",\"warp_statistics\":{", launch->id);
    add_triple(&out, "grid", launch->grid);
    buffer_char(&out, ',');
    add_triple(&out, "block", launch->block);
    buffer_format(&out, ",\"summary\":{\"total_warps\":%" PRIu64, total);
    for (Group group = 0; group < GROUPS; group++) {
        buffer_format(&out, ",\"%s_warps\":%" PRIu64 ",\"%s_warps_pct\":", GROUP_NAMES[group], groups[group].count,
                      GROUP_NAMES[group]);
        emit_real(&out, 100.0 * (double)groups[group].count / (double)total);
    }
    for (Group group = 0; group < GROUPS; group++) {
        close_range(&groups[group]);
        buffer_format(&out, "%s\"%s\":[%.*s]", group ? "," : "},\"warp_id_ranges\":{", GROUP_NAMES[group],
                      TEXT_ARGS(buffer_view(&groups[group].text)));
        out.failed |= groups[group].text.failed;
    }
    buffer_format(&out, "}},\"active_warps\":[%.*s]}\n", TEXT_ARGS(buffer_view(active)));
    out.failed |= active->failed;
    launch_write_beside(launch, "_warp_status_summary.ndjson", &out);
    buffer_free(&out);
}

void launch_report_warps(const TracedLaunch *launch, uint64_t now_ms) {
    KeyedArray order = {0};
    bool ok = true;
    for (uint32_t slot = 0; ok && slot < launch->watches.count; slot++)
        if (launch->watches.items[slot].records) ok = ARRAY_ADD(order, (Keyed){launch->warps.items[slot], slot});
    ok = ok && sort_keyed(&order);
    Ranges groups[GROUPS] = {0};
    Buffer active = {0};
    uint64_t next = 0;
    for (size_t i = 0; ok && i < order.count; i++) {
        uint32_t slot = order.items[i].index;
        uint64_t id = launch->warps.items[slot];
        bool is_active = launch->watches.items[slot].status != WARP_FINISHED;
        if (is_active) log_warp(launch, slot, groups[GROUP_ACTIVE].count);
        if (is_active) add_warp(&active, launch, slot, now_ms);
        add_range(&groups[GROUP_NEVER], next, id);
        add_range(&groups[is_active ? GROUP_ACTIVE : GROUP_FINISHED], id, next = id + 1);
    }
    const uint32_t *grid = launch->grid, *block = launch->block;
    uint64_t per_block = ((uint64_t)block[0] * block[1] * block[2] + WARP_LANES - 1) / WARP_LANES;
    add_range(&groups[GROUP_NEVER], next, per_block * grid[0] * grid[1] * grid[2]);
    if (active.length && launch->settings->format != TRACE_TEXT) write_snapshot(launch, groups, &active);
    for (Group group = 0; group < GROUPS; group++)
        buffer_free(&groups[group].text);
    buffer_free(&active);
    ARRAY_FREE(order);
}
