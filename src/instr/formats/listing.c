#include "instr/formats/listing.h"

#define MARKER "//## File \""

static bool parse_instruction(Text line, Listed *listed) {
    if (!text_skip(&line, "/*") || !text_to_uint(text_take_digits(&line, 16), 16, &listed->pc) ||
        !text_skip(&line, "*/"))
        return false;
    const char *end = text_find(line, ";");
    if (end) listed->text = text_trim(text_between(line.data, end));
    return end != NULL;
}

bool listing_parse(Listing *listing, Text text) {
    Text markers = {0};
    bool is_in_code = false, is_in_markers = false;
    for (Text line; text_split(&text, '\n', &line);) {
        line = text_trim(line);
        Listed listed = {.markers = markers};
        if (text_starts(line, MARKER)) {
            // A place that was inlined goes on in the next line, unless that was printed without -gi.
            markers = is_in_markers ? text_between(markers.data, text_end(line)) : line;
            is_in_markers = text_find(line, " inlined at \"");
            continue;
        }
        is_in_markers = false;
        if (text_starts(line, ".section")) is_in_code = false;
        if (text_ends(line, ":") && text_skip(&line, ".text.")) {
            size_t first = listing->instructions.count;
            if (!ARRAY_ADD(listing->functions, (ListedFunction){{line.data, line.length - 1}, first, first}))
                return false;
            is_in_code = true;
            markers = (Text){0};
        } else if (is_in_code && parse_instruction(line, &listed)) {
            if (!ARRAY_ADD(listing->instructions, listed)) return false;
            listing->functions.items[listing->functions.count - 1].end++;
        }
    }
    return true;
}

// NULL unless the function has an instruction of the same family at that pc.
static const Listed *find_listed(const Listing *listing, const ListedFunction *function, const InstrTrace *trace,
                                 uint32_t site) {
    const Site *about = &trace->sites.items[site];
    size_t low = function->first, high = function->end;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (listing->instructions.items[middle].pc < about->pc)
            low = middle + 1;
        else
            high = middle;
    }
    if (!about->has_pc || low == function->end || listing->instructions.items[low].pc != about->pc) return NULL;
    const Listed *listed = &listing->instructions.items[low];
    Sass own = sass_decode(listed->text);
    return about->sass == NONE || text_equal(sass_family(&own), sass_family(site_sass(trace, site))) ? listed : NULL;
}

// Takes `"FILE", line N` off `rest`, which starts after the first quote.
static bool take_place(Text *rest, Text *file, uint32_t *line) {
    const char *end = text_find(*rest, "\", line ");
    if (!end) return false;
    *file = text_between(rest->data, end);
    *rest = text_between(end + strlen("\", line "), text_end(*rest));
    uint64_t number;
    if (!text_to_uint(text_take_digits(rest, 10), 10, &number) || number > UINT32_MAX) return false;
    *line = (uint32_t)number;
    return true;
}

static void write_place(Text file, uint32_t line, Buffer *out) {
    buffer_text(out, file);
    buffer_format(out, ":%u", line);
}

static Text without_folders(Text path) {
    size_t start = path.length;
    while (start && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return text_from(path, start);
}

static bool set_place(InstrTrace *trace, Site *site, Text markers, Buffer *scratch) {
    Text file, caller = {0};
    uint32_t line, caller_line = 0;
    if (!text_skip(&markers, MARKER) || !take_place(&markers, &file, &line)) return true;
    scratch->length = 0;
    for (const char *at; (at = text_find(markers, " inlined at \""));) {
        markers = text_between(at + strlen(" inlined at \""), text_end(markers));
        if (!take_place(&markers, &caller, &caller_line)) break;
        if (scratch->length) buffer_string(scratch, " < ");
        write_place(caller, caller_line, scratch);
    }
    bool is_inlined = scratch->length;
    if (is_inlined && !(site->inlined_at = arena_copy(&trace->arena, buffer_view(scratch))).data) return false;
    scratch->length = 0;
    write_place(without_folders(file), line, scratch);
    if (is_inlined) buffer_string(scratch, " < ");
    if (is_inlined) write_place(without_folders(caller), caller_line, scratch);
    site->line = line;
    site->file = arena_copy(&trace->arena, file);
    site->brief = arena_copy(&trace->arena, buffer_view(scratch));
    return site->file.data && site->brief.data && !scratch->failed;
}

// By name; or, if the trace has none, the only one that fits best.
static const ListedFunction *find_function(const Listing *listing, const InstrTrace *trace, const Keyed *sites,
                                           size_t count, size_t *matches) {
    uint32_t code = trace->sites.items[sites->index].code;
    const Kernel *kernel = code == NONE ? NULL : &trace->kernels.items[code];
    Text name = kernel ? kernel->mangled : (Text){0};
    const ListedFunction *best = NULL;
    *matches = 0;
    for (size_t i = 0; i < listing->functions.count; i++) {
        const ListedFunction *function = &listing->functions.items[i];
        if (name.data && !text_equal(name, function->name)) continue;
        size_t own = 0;
        for (size_t at = 0; at < count; at++)
            own += find_listed(listing, function, trace, sites[at].index) != NULL;
        if (name.data || own >= *matches) best = name.data || own > *matches ? function : NULL;
        *matches = MAX(*matches, own);
    }
    return best;
}

ListingFit listing_apply(const Listing *listing, InstrTrace *trace, const Keyed *sites, size_t count) {
    size_t matches;
    const ListedFunction *function = find_function(listing, trace, sites, count, &matches);
    if (!function) return FIT_NO_FUNCTION;
    // A function that was called has pcs of its own, so not all need match.
    if (4 * matches < 3 * count) return FIT_OTHER_CODE;
    Buffer scratch = {0};
    ListingFit fit = FIT_NO_LINES;
    for (size_t i = 0; i < count && fit; i++) {
        const Listed *listed = find_listed(listing, function, trace, sites[i].index);
        if (!listed) continue;
        Site *site = &trace->sites.items[sites[i].index];
        site->listed = arena_copy(&trace->arena, listed->text);
        if (listed->markers.data) fit = FIT_WHOLE;
        if (!site->listed.data || !set_place(trace, site, listed->markers, &scratch)) fit = FIT_NO_MEMORY;
    }
    buffer_free(&scratch);
    return fit;
}

void listing_free(Listing *listing) {
    ARRAY_FREE(listing->functions);
    ARRAY_FREE(listing->instructions);
}
