#include "analysis/instr/values/origins.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/instr/places.h"

static const Column ORIGIN_COLUMNS[] = {
    {"value", WS_TYPE_TEXT, "value", 0},
    {"type", WS_TYPE_TEXT, "type", COLUMN_OPTIONAL},
    {"fate", WS_TYPE_TEXT, "fate", 0},
    {"warps", WS_TYPE_COUNT, "warps", 0},
    {"pc", WS_TYPE_ADDRESS, "made at", 0},
    SITE_COLUMNS("", "source", "by"),
    {"pc_store", WS_TYPE_ADDRESS, "stored at", 0},
    SITE_COLUMNS("_store", NULL, NULL),
    {"launch", WS_TYPE_ID, NULL, 0},
    {"warp", WS_TYPE_ID, NULL, 0},
    {"lane", WS_TYPE_ID, NULL, 0},
    KERNEL_COLUMN,
};
static const TableKind ORIGINS = {"bad_value_origins", "Where NaNs and infinities arose", COLUMNS(ORIGIN_COLUMNS),
                                  LAYOUT_GRID, 8};

static const char *const FATE_NAMES[] = {"discarded", "unknown", "shared", "stored"};

static bool is_better_witness(const Sighting *a, const Sighting *b, const InstrTrace *trace) {
    if (a->fate != b->fate) return a->fate > b->fate;
    WarpName one = instr_warp(trace, a->slot), other = instr_warp(trace, b->slot);
    if (one.launch != other.launch) return one.launch < other.launch;
    if (cta_key(one.cta) != cta_key(other.cta)) return cta_key(one.cta) < cta_key(other.cta);
    return one.number < other.number;
}

uint32_t origins_note(Origins *origins, const InstrTrace *trace, uint32_t site, BadKind kind, Sighting sighting) {
    uint32_t index = map_get(&origins->index, key_pair(site, kind));
    if (index == NONE) {
        index = (uint32_t)origins->all.count;
        origins->failed |= !ARRAY_ADD(origins->all, (Origin){site, NONE, (uint8_t)kind, .sighting = sighting}) ||
                           !map_put(&origins->index, key_pair(site, kind), index);
        if (origins->failed) return NONE;
    }
    Origin *origin = &origins->all.items[index];
    if (is_better_witness(&sighting, &origin->sighting, trace)) origin->sighting = sighting;
    uint64_t key = key_pair(index, sighting.slot / 16);
    uint32_t seen = map_get(&origins->seen, key), own = 1U << sighting.slot % 16;
    if (seen != NONE && seen & own) return index;
    origin->warps++;
    origins->failed |= !map_put(&origins->seen, key, seen == NONE ? own : seen | own);
    return index;
}

// The kinds of maker, the most telling first.
typedef enum Maker { MAKER_ARITHMETIC, MAKER_UNKNOWN, MAKER_LOAD, MAKER_CONSTANT } Maker;

static const Sass *sass_of(const Origin *origin, const InstrTrace *trace) {
    return origin->site == NONE ? NULL : site_sass(trace, origin->site);
}

static Maker maker_of(const Origin *origin, const InstrTrace *trace) {
    const Sass *sass = sass_of(origin, trace);
    if (!sass) return MAKER_UNKNOWN;
    if (sass->role == ROLE_ACCESS || is_listed(sass_family(sass), "LDTM TEX TLD TLD4 SULD")) return MAKER_LOAD;
    // The slow paths of division, roots and logarithms give their result as a constant.
    bool is_move = operands_decode(sass).moves || is_listed(sass_family(sass), "LDC LDCU ULDC");
    if (origin->kind == BAD_NAN) return MAKER_ARITHMETIC;
    return is_move || (text_find(sass->operands, "INF") && !text_starts(sass->mnemonic, "FFMA")) ? MAKER_CONSTANT
                                                                                                 : MAKER_ARITHMETIC;
}

static int worst_first(const void *left, const void *right, void *trace) {
    const Origin *a = left, *b = right;
    if (a->kind != b->kind) return COMPARE(b->kind, a->kind);
    if (a->sighting.fate != b->sighting.fate) return COMPARE(b->sighting.fate, a->sighting.fate);
    if (a->maker != b->maker) return COMPARE(a->maker, b->maker);
    return a->warps != b->warps ? COMPARE(b->warps, a->warps) : site_compare(trace, a->site, b->site);
}

// The origin whose stores may have given a load its value, or NULL. Addresses are not compared.
static Origin *source_of(const Origins *origins, const Origin *load, const InstrTrace *trace) {
    const Sass *sass = sass_of(load, trace);
    if (!sass || sass->role != ROLE_ACCESS) return NULL;
    Origin *best = NULL;
    for (Origin *origin = origins->all.items; origin < origins->all.items + origins->all.count; origin++) {
        if (origin->kind != load->kind ||
            !(origin->spaces & (BIT(sass->space) | (sass->space == SPACE_GENERIC ? ~0U : BIT(SPACE_GENERIC)))))
            continue;
        const Sass *own = sass_of(origin, trace);
        if (own && own->role == ROLE_ACCESS && (own->space != SPACE_GLOBAL || sass->space == SPACE_GLOBAL)) continue;
        if (sass->space != SPACE_GLOBAL && origin->site != NONE &&
            site_at(trace, origin->site)->code != site_at(trace, load->site)->code)
            continue;
        if (!best || worst_first(origin, best, (void *)trace) < 0) best = origin;
    }
    return best;
}

// A load only passes on what another instruction made, which then takes its fate. Loads come after their sources.
static void fold_loads(Origins *origins, const InstrTrace *trace) {
    enum { MOST_FOLDED = 4096 }; // each is compared with all
    for (size_t i = origins->all.count; origins->all.count <= MOST_FOLDED && i--;) {
        Origin *load = &origins->all.items[i], *source = source_of(origins, load, trace);
        if (!source) continue;
        if (load->sighting.fate > source->sighting.fate) source->sighting = load->sighting;
        load->warps = 0;
    }
}

// An infinity that the program wrote or loaded is a mask or the start of a maximum, unless a loaded one ends up in a
// result.
static ws_severity severity_of(const Origin *origin) {
    Fate fate = origin->sighting.fate;
    if (fate == FATE_DISCARDED) return WS_SEVERITY_INFO;
    if (origin->kind == BAD_NAN) return fate == FATE_STORED ? WS_SEVERITY_ERROR : WS_SEVERITY_WARNING;
    Maker maker = origin->maker;
    return maker == MAKER_CONSTANT || (maker == MAKER_LOAD && fate == FATE_SHARED) ? WS_SEVERITY_INFO
                                                                                   : WS_SEVERITY_WARNING;
}

static const char *advice_for(const Origin *origin) {
    Maker maker = origin->maker;
    if (origin->sighting.fate == FATE_DISCARDED)
        return "Division, exp and masks do this on purpose. It matters only if it decides a comparison or becomes an "
               "integer.";
    if (maker == MAKER_CONSTANT) return "It is a constant, and so most likely meant.";
    if (maker == MAKER_LOAD)
        return "It came from memory: look at what wrote that buffer, or at a read of memory that was never written.";
    if (origin->kind == BAD_NAN)
        return "Look at its inputs for 0/0, inf - inf, 0 * inf, or a root or logarithm of a negative number.";
    return origin->sighting.type == NUMBER_F16 ? "Half precision ends at 65,504: scale or clamp the value, or use bf16."
                                               : "Look for an overflow, a division by zero or the logarithm of zero.";
}

static const char *value_name(const Origin *origin) {
    return origin->kind == BAD_NAN ? "NaN" : origin->sighting.is_negative ? "-inf" : "+inf";
}

static void describe(const Origin *origin, int64_t warp, const InstrTrace *trace, Buffer *out) {
    const Sighting *sighting = &origin->sighting;
    const char *article = origin->kind == BAD_NAN ? "a " : "";
    if (origin->site == NONE)
        buffer_format(out, "No instruction in the trace wrote the %s that arises", value_name(origin));
    else
        buffer_format(out, "%s %s %s%s", site_words(trace, origin->site).text,
                      origin->maker == MAKER_LOAD ? "loads" : "makes", article, value_name(origin));
    buffer_format(out, " (%s) in %s warp%s", number_type_name(sighting->type), figure_count(origin->warps).text,
                  plural(origin->warps));
    if (origin->infinity_site != NONE)
        buffer_format(out, ", out of an infinity from %s", site_words(trace, origin->infinity_site).text);
    if (sighting->fate == FATE_DISCARDED)
        buffer_format(out, ". %s reads it, but it does not reach memory", site_words(trace, sighting->site).text);
    else if (sighting->fate == FATE_UNKNOWN)
        buffer_format(out, ". It gets as far as %s, and the trace does not show whether it reaches memory",
                      site_words(trace, sighting->site).text);
    else
        buffer_format(out, ". It reaches %smemory through %s", sighting->fate == FATE_SHARED ? "shared " : "",
                      site_words(trace, sighting->site).text);
    buffer_format(out, "; one case is lane %u of warp %" PRId64 ".", sighting->lane, warp);
}

// Whether an earlier row of that kind is on the same line.
static bool repeats_line(const Origin *const *told, size_t count, const Origin *origin, const InstrTrace *trace) {
    for (size_t i = 0; i < count; i++)
        if (site_line_key(trace, told[i]->site) == site_line_key(trace, origin->site)) return true;
    return false;
}

// Names up to three lines; or, if none is worth a warning, the first.
static bool report_kind(const Origins *origins, BadKind kind, const InstrTrace *trace, ws_table *table,
                        ws_result *result) {
    enum { MOST_FINDINGS = 3 };
    const Origin *told[MOST_FINDINGS], *end = origins->all.items + origins->all.count;
    size_t count = 0;
    bool has_alarm = false;
    for (const Origin *origin = origins->all.items; origin < end; origin++)
        has_alarm |= origin->kind == kind && origin->warps && severity_of(origin) != WS_SEVERITY_INFO;
    GridGuess guess = instr_guess_grid(trace);
    Buffer text = {0};
    for (const Origin *origin = origins->all.items; origin < end; origin++) {
        if (origin->kind != kind || !origin->warps) continue;
        const Sighting *sighting = &origin->sighting;
        int64_t warp = instr_grid_warp(trace, &guess, sighting->slot);
        uint32_t store = sighting->fate >= FATE_SHARED ? sighting->site : NONE;
        Finding finding = {kind == BAD_NAN ? "nan" : "infinity", severity_of(origin), .advice = advice_for(origin),
                           .table = table, .row = table ? ws_table_row_count(table) : 0};
        TABLE_ADD(table, cell_string(value_name(origin)), cell_string(number_type_name(sighting->type)),
                  cell_string(FATE_NAMES[sighting->fate]), cell_int(origin->warps), cell_pc(trace, origin->site),
                  SITE_CELLS(trace, origin->site), cell_pc(trace, store), SITE_CELLS(trace, store),
                  cell_launch(trace, instr_warp(trace, sighting->slot).launch), cell_int(warp),
                  cell_int(sighting->lane), cell_kernel(trace, origin->site == NONE ? sighting->site : origin->site));
        if (has_alarm ? finding.severity == WS_SEVERITY_INFO || count == MOST_FINDINGS ||
                            repeats_line(told, count, origin, trace)
                      : count)
            continue;
        told[count++] = origin;
        text.length = 0;
        describe(origin, warp, trace, &text);
        result_add_finding(result, finding, "%.*s", TEXT_ARGS(buffer_view(&text)));
    }
    bool ok = !text.failed;
    buffer_free(&text);
    return ok;
}

bool origins_report(Origins *origins, const InstrTrace *trace, ws_result *result) {
    ws_table *table = result_add_table(result, &ORIGINS);
    if (!origins->all.count) return true;
    for (Origin *origin = origins->all.items; origin < origins->all.items + origins->all.count; origin++)
        origin->maker = (uint8_t)maker_of(origin, trace);
    qsort_r(origins->all.items, origins->all.count, sizeof(Origin), worst_first, (void *)trace);
    fold_loads(origins, trace);
    qsort_r(origins->all.items, origins->all.count, sizeof(Origin), worst_first, (void *)trace);
    return report_kind(origins, BAD_NAN, trace, table, result) &&
           report_kind(origins, BAD_INFINITY, trace, table, result);
}

void origins_free(Origins *origins) {
    ARRAY_FREE(origins->all);
    map_free(&origins->index);
    map_free(&origins->seen);
}
