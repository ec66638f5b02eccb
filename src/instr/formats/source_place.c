#include "instr/formats/source_place.h"

typedef struct SourcePlace {
    Text file;
    uint32_t line;
} SourcePlace;

// Takes `"FILE", line N` off `rest`, which starts after the first quote.
static bool take_place(Text *rest, SourcePlace *place) {
    const char *end = text_find(*rest, "\", line ");
    if (!end) return false;
    Text file = text_between(rest->data, end);
    *rest = text_between(end + strlen("\", line "), text_end(*rest));
    uint64_t number;
    if (!text_to_uint(text_take_digits(rest, 10), 10, &number) || number > UINT32_MAX) return false;
    *place = (SourcePlace){file, (uint32_t)number};
    return true;
}

static bool take_caller(Text *rest, SourcePlace *place) {
    const char *at = text_find(*rest, " inlined at \"");
    if (at) *rest = text_between(at + strlen(" inlined at \""), text_end(*rest));
    return at && take_place(rest, place);
}

static Text without_folders(Text path) {
    size_t start = path.length;
    while (start && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return text_from(path, start);
}

// CUDA's and CUTLASS's headers, wherever they are installed.
static bool is_in_library(Text path) {
    static const char *const PARTS[] = {
        "cuda/include/", "-linux/include/", "/bin/../include/",           "/bin/..//include/",
        "include/cccl/", "include/crt/",    "include/cuda/std/",          "include/cuda/__",
        "include/cub/",  "include/thrust/", "include/cooperative_groups", "include/cuda_",
        "include/sm_",   "include/device_", "include/cutlass/",           "include/cute/",
        "include/c++/"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (text_find(path, PARTS[i])) return true;
    return false;
}

static void write_place(SourcePlace place, bool has_folders, Buffer *out) {
    buffer_text(out, has_folders ? place.file : without_folders(place.file));
    buffer_format(out, ":%u", place.line);
}

static bool keep(InstrTrace *trace, Buffer *scratch, Text *kept) {
    *kept = arena_copy(&trace->arena, buffer_view(scratch));
    scratch->length = 0;
    return kept->data && !scratch->failed;
}

// `callers` are the markers after `own`.
static bool set_own_line(InstrTrace *trace, Site *site, SourcePlace own, Text callers, Buffer *scratch) {
    buffer_format(scratch, "%u ", site->code);
    write_place(own, true, scratch);
    for (SourcePlace caller; take_caller(&callers, &caller);)
        write_place(caller, true, scratch);
    site->own_line = symbols_id(&trace->own_lines, buffer_view(scratch)) + 1;
    scratch->length = 0;
    write_place(own, true, scratch);
    return site->own_line && keep(trace, scratch, &site->source);
}

bool source_place_set(InstrTrace *trace, Site *site, Text markers, Buffer *scratch) {
    SourcePlace inner, outer = {0};
    if (!text_skip(&markers, PLACE_MARKER) || !take_place(&markers, &inner)) return true;
    SourcePlace own = inner;
    Text own_callers = markers;
    scratch->length = 0;
    while (take_caller(&markers, &outer)) {
        if (scratch->length) buffer_string(scratch, " < ");
        write_place(outer, true, scratch);
        if (!is_in_library(own.file) || is_in_library(outer.file)) continue;
        own = outer;
        own_callers = markers;
    }
    if (scratch->length && !keep(trace, scratch, &site->inlined_at)) return false;
    write_place(own, false, scratch);
    if (outer.file.data && outer.file.data != own.file.data) {
        buffer_string(scratch, " < ");
        write_place(outer, false, scratch);
    }
    site->line = inner.line;
    site->file = arena_copy(&trace->arena, inner.file);
    return site->file.data && keep(trace, scratch, &site->brief) &&
           set_own_line(trace, site, own, own_callers, scratch);
}

// A NOP on the user's own line may come from `bar.warp.sync` in inline PTX, or from a fence.
NopMeaning source_place_of_nop(Text markers) {
    enum { FIRST_LINE = 100, LAST_LINE = 120 }; // __syncwarp is near the top; votes and shuffles follow
    SourcePlace place;
    if (!text_skip(&markers, PLACE_MARKER) || !take_place(&markers, &place)) return NOP_UNKNOWN;
    if (text_is(without_folders(place.file), "sm_30_intrinsics.hpp"))
        return place.line >= FIRST_LINE && place.line <= LAST_LINE ? NOP_WARP_SYNC : NOP_UNKNOWN;
    return is_in_library(place.file) ? NOP_IDLE : NOP_UNKNOWN;
}
