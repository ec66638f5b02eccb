// Looks for each kernel's cubin or saved listing.
#include <stdlib.h>
#include <sys/stat.h>

#include "base/cxx_name.h"
#include "instr/formats/listing.h"
#include "io/output.h"
#include "run/instructions.h"

// One cubin often holds many of a trace's kernels, so the last one stays loaded.
struct SourceSearch {
    const ws_trace *trace;
    InstrTrace *model;
    Buffer path, loaded, text;
    Listing listing;
    ws_error failure; // of the loaded one
    ws_error problem; // the first of the current kernel
    Map searched;     // the kernels whose NOPs have been looked up
    uint32_t next_site, nop_sites;
    bool failed;
};
typedef SourceSearch Search;

static bool disassemble(Search *search, const char *path) {
    const ws_trace *trace = search->trace;
    if (!trace->disassemble)
        return FAIL(&search->failure, WS_ERROR_ARGUMENT,
                    "a cubin needs a disassembler; save the output of `nvdisasm -gi -c` beside it, ending in .sass");
    char *text = trace->disassemble(trace->disassemble_context, path, &search->failure);
    if (!text) return FAIL(&search->failure, WS_ERROR_IO, "it could not be disassembled");
    buffer_string(&search->text, text);
    free(text);
    return true;
}

// A cubin, program, library or object file; an archive; or a fat binary.
static bool holds_code(Text start) {
    return text_starts(start, "\177ELF") || text_starts(start, "!<arch>\n") || text_starts(start, "\x50\xed\x55\xba");
}

static void load(Search *search) {
    const char *path = search->path.data;
    Damage damage = {0};
    listing_free(&search->listing);
    search->text.length = search->loaded.length = 0;
    search->failure.status = WS_OK;
    buffer_text(&search->loaded, buffer_view(&search->path));
    Source *source = source_open(path, &search->failure);
    bool ok = source &&
              (holds_code(source_start(source)) ? disassemble(search, path)
                                                : source_read_all(source, &search->text, &damage, &search->failure));
    source_close(source);
    search->failed |= search->text.failed || (ok && !listing_parse(&search->listing, buffer_view(&search->text)));
    if (!search->listing.functions.count)
        error_set(&search->failure, WS_ERROR_FORMAT,
                  "it is neither a cubin nor a listing by nvdisasm, or it holds no code");
    error_name_file(&search->failure, path);
}

// With the file that `path` names. False if the search should go on.
static bool try_path(Search *search, const Keyed *sites, size_t count, bool is_named) {
    static const char *const MISFITS[] = {[FIT_NO_FUNCTION] = "it does not hold this kernel",
                                          [FIT_OTHER_CODE] = "its instructions are not those that were traced",
                                          [FIT_NO_LINES] = "it has no line information; compile with -lineinfo"};
    struct stat about;
    search->failed |= !buffer_seal(&search->path);
    if (search->failed) return true;
    if (!is_named && (stat(search->path.data, &about) || !S_ISREG(about.st_mode))) return false;
    if (!search->loaded.length || !text_equal(buffer_view(&search->loaded), buffer_view(&search->path))) load(search);
    if (search->failure.status != WS_OK) return fail_like(&search->problem, &search->failure);
    ListingFit fit = listing_apply(&search->listing, search->model, sites, count);
    search->failed |= fit == FIT_NO_MEMORY;
    if (fit == FIT_WHOLE || search->failed) return true;
    return FAIL(&search->problem, WS_ERROR_FORMAT, "%s: %s", search->path.data, MISFITS[fit]);
}

static Text folder_of(Text path) {
    while (path.length && path.data[path.length - 1] != '/')
        path.length--;
    return path;
}

static Text without_suffix(Text path) {
    for (size_t at = path.length; at-- > folder_of(path).length;)
        if (path.data[at] == '.') return (Text){path.data, at};
    return path;
}

// A cubin comes first, since a saved listing may lack the inlining.
static bool try_stem(Search *search, Text folder, Text stem, const Keyed *sites, size_t count) {
    for (int is_listing = !(search->model->wants & WANTS_LINES); is_listing < 2; is_listing++) {
        search->path.length = 0;
        buffer_text(&search->path, folder);
        buffer_text(&search->path, stem);
        buffer_string(&search->path, is_listing ? ".sass" : ".cubin");
        if (try_path(search, sites, count, false)) return true;
    }
    return false;
}

static bool try_all(Search *search, const Kernel *kernel, const Keyed *sites, size_t count) {
    enum { LONGEST_NAME = 150 }; // as CUTracer cuts it
    if (search->trace->cubin) {
        search->path.length = 0;
        buffer_string(&search->path, search->trace->cubin);
        return try_path(search, sites, count, true);
    }
    Text own, here = {0};
    compression_of_name(search->trace->path, &own);
    Text folder = folder_of(own), named = kernel && kernel->cubin_path.data ? without_suffix(kernel->cubin_path) : here;
    if (named.length && (try_stem(search, folder, text_from(named, folder_of(named).length), sites, count) ||
                         try_stem(search, here, named, sites, count)))
        return true;
    Buffer stem = {0};
    if (kernel && kernel->checksum.data && kernel->mangled.data)
        buffer_format(&stem, "kernel_%.*s_%.*s", TEXT_ARGS(kernel->checksum),
                      (int)MIN(kernel->mangled.length, (size_t)LONGEST_NAME), kernel->mangled.data);
    bool is_found = stem.length && try_stem(search, folder, buffer_view(&stem), sites, count);
    buffer_free(&stem);
    return is_found || try_stem(search, here, without_suffix(own), sites, count);
}

// Some traces give a line without a file. Of several kernels, each place says which it is in.
static bool finish_briefs(InstrTrace *model, const Kernel *named, const Keyed *sites, size_t count) {
    Buffer text = {0};
    if (named && named->name.data) cxx_short_name(&text, named->name);
    size_t name_length = text.length;
    for (size_t i = 0; i < count; i++) {
        Site *site = &model->sites.items[sites[i].index];
        text.length = name_length;
        if (name_length && (site->brief.data || site->line)) buffer_char(&text, ' ');
        if (site->brief.data)
            buffer_text(&text, site->brief);
        else if (site->line)
            buffer_format(&text, "line %u", site->line);
        if (text.length) text.failed |= !(site->brief = arena_copy(&model->arena, buffer_view(&text))).data;
    }
    bool ok = !text.failed;
    buffer_free(&text);
    return ok;
}

static void search_all(Search *search, const KeyedArray *sites, ws_result *result, ws_error *error) {
    InstrTrace *model = search->model;
    bool are_several = sites->count && sites->items[0].key != sites->items[sites->count - 1].key, has_told = false;
    for (size_t first = 0, end = 0; first < sites->count && !search->failed; first = end) {
        int64_t code = sites->items[first].key;
        while (end < sites->count && sites->items[end].key == code)
            end++;
        const Kernel *kernel = code == NONE ? NULL : &model->kernels.items[code];
        search->problem.status = WS_OK;
        bool is_found = try_all(search, kernel, sites->items + first, end - first);
        if (search->trace->cubin && search->failure.status != WS_OK) {
            fail_like(error, &search->failure);
            return;
        }
        search->failed |= !finish_briefs(model, are_several ? kernel : NULL, sites->items + first, end - first);
        if (is_found || has_told || search->problem.status == WS_OK) continue;
        result_add_finding(result, (Finding){"no-source-lines", WS_SEVERITY_INFO}, "Source lines are missing. %s.",
                           search->problem.message);
        has_told = true;
    }
}

SourceSearch *source_search_new(const ws_trace *trace, InstrTrace *model) {
    Search *search = calloc(1, sizeof *search);
    if (search) *search = (Search){trace, model};
    return search;
}

// It goes by the kernel's sites up to its first NOP, which are the same however the trace was cut into batches.
bool source_search_nops(SourceSearch *search) {
    InstrTrace *model = search->model;
    KeyedArray sites = {0};
    while (model->wants & WANTS_WARP_SYNCS && search->nop_sites < model->nop_sites && !search->failed) {
        uint32_t nop = search->next_site++, code = model->sites.items[nop].code;
        if (!site_sass(model, nop) || site_sass(model, nop)->role != ROLE_NOP) continue;
        search->nop_sites++;
        if (map_get(&search->searched, code) != NONE) continue;
        search->failed = !map_put(&search->searched, code, nop);
        sites.count = 0;
        for (uint32_t site = 0; site <= nop; site++)
            if (model->sites.items[site].code == code && model->sites.items[site].has_pc)
                search->failed |= !ARRAY_ADD(sites, (Keyed){code, site});
        if (sites.count) try_all(search, code == NONE ? NULL : &model->kernels.items[code], sites.items, sites.count);
    }
    ARRAY_FREE(sites);
    return !search->failed;
}

bool source_search_lines(SourceSearch *search, ws_result *result, ws_error *error) {
    InstrTrace *model = search->model;
    if (!instr_number_sites(model)) return fail_memory(error);
    if (!(model->wants & (WANTS_LINES | WANTS_SAVED_LINES))) return true;
    KeyedArray sites = {0};
    for (uint32_t site = 0; site < model->sites.count && !search->failed; site++)
        search->failed =
            model->sites.items[site].has_pc && !ARRAY_ADD(sites, (Keyed){model->sites.items[site].code, site});
    search->failed = search->failed || !sort_keyed(&sites);
    search_all(search, &sites, result, error);
    if (search->failed) fail_memory(error);
    ARRAY_FREE(sites);
    return error->status == WS_OK;
}

void source_search_free(SourceSearch *search) {
    if (!search) return;
    listing_free(&search->listing);
    map_free(&search->searched);
    buffer_free(&search->path);
    buffer_free(&search->loaded);
    buffer_free(&search->text);
    free(search);
}

bool find_source_lines(const ws_trace *trace, InstrTrace *model, ws_result *result, ws_error *error) {
    SourceSearch *search = source_search_new(trace, model);
    bool ok = search ? source_search_lines(search, result, error) : fail_memory(error);
    source_search_free(search);
    return ok;
}
