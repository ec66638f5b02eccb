#include "compat/cutracer/launch_log.h"

#include <stdlib.h>

#include "base/cxx_name.h"
#include "io/lines.h"
#include "json/value.h"

#define HISTOGRAM_SUFFIX "_hist.csv"
enum { LONGEST_NAME_IN_PATH = 150 };

// What follows `label`, trimmed. Without data if the label is not there.
static Text after(Text text, const char *label) {
    const char *found = text_find(text, label);
    return found ? text_trim(text_between(found + strlen(label), text_end(text))) : (Text){0};
}

bool parse_kernel_hash(Text text, uint64_t *hash) {
    return text_to_uint(text_from(text, text_starts(text, "0x") || text_starts(text, "0X") ? 2 : 0), 16, hash);
}

// Returns what follows the hash. Without data if there is none.
static Text split_histogram_name(const char *path, uint64_t *hash) {
    for (Text rest = text_of(basename(path)); (rest = after(rest, "kernel_")).data;) {
        Text tail = rest;
        if (text_to_uint(text_take_digits(&tail, 16), 16, hash) && text_starts(tail, "_")) return tail;
    }
    return (Text){0};
}

bool hash_of_histogram(const char *path, uint64_t *hash) {
    return split_histogram_name(path, hash).data != NULL;
}

static Text kernel_of_histogram(const char *path) {
    static const char *const COUNTERS[] = {"_iter", "_pid"};
    uint64_t hash;
    Text rest = split_histogram_name(path, &hash);
    for (size_t i = 0; i < COUNT_OF(COUNTERS); i++) {
        Text tail = text_starts(rest, COUNTERS[i]) ? text_from(rest, strlen(COUNTERS[i])) : TEXT("");
        if (text_take_digits(&tail, 10).length && text_starts(tail, "_")) rest = tail;
    }
    if (!text_ends(rest, HISTOGRAM_SUFFIX) || rest.length <= strlen(HISTOGRAM_SUFFIX)) return TEXT("");
    return (Text){rest.data + 1, rest.length - 1 - strlen(HISTOGRAM_SUFFIX)};
}

static bool parse_size(Text rest, uint64_t size[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (!rest.length || !text_to_uint(text_take_digits(&rest, 10), 10, &size[axis]) ||
            (axis < 2 && !text_starts(rest, ",")))
            return false;
        if (axis < 2) rest = text_from(rest, 1);
    }
    return true;
}

// The log has the demangled name, and a file's name has the start of the mangled one.
typedef struct Names {
    Text in_path, demangled, other;
} Names;

static bool is_named(Text line, const Names *names) {
    Text name = after(line, "Kernel name");
    const char *end = name.data ? text_find(name, " - grid launch id") : NULL;
    if (!end || end == name.data) return false;
    name = text_between(name.data, end);
    Text start = {name.data, MIN(name.length, (size_t)LONGEST_NAME_IN_PATH)};
    return text_equal(start, names->in_path) || text_equal(name, names->demangled) || text_equal(name, names->other);
}

static LaunchSource match_line(Text line, uint64_t hash, const Names *names, Kernel *kernel) {
    if (!text_find(line, "LAUNCH") || !parse_size(after(line, "grid size"), kernel->grid) ||
        !parse_size(after(line, "block size"), kernel->block))
        return FOUND_NOWHERE;
    kernel->has_geometry = true;
    Text rest = after(line, "kernel hash");
    if (!text_starts(rest, "0x")) return is_named(line, names) ? FOUND_BY_NAME : FOUND_NOWHERE;
    uint64_t own;
    rest = text_from(rest, 2);
    return text_to_uint(text_take_digits(&rest, 16), 16, &own) && own == hash ? FOUND_BY_HASH : FOUND_NOWHERE;
}

static void search_log(const char *log, uint64_t hash, const Names *names, FoundLaunch *found, ws_error *error) {
    Lines lines;
    Text line;
    for (bool is_open = lines_open(&lines, log, error); is_open && lines_next(&lines, &line, error);) {
        Kernel kernel = {0};
        LaunchSource source = match_line(line, hash, names, &kernel);
        if (source && (!found->source || source < found->source)) *found = (FoundLaunch){source, kernel, 0};
        found->matches += source && source == found->source;
    }
    lines_close(&lines);
    error_name_file(error, log);
}

// A trace that is missing or unreadable is simply no help.
static void search_header(const char *path, uint64_t hash, FoundLaunch *found) {
    ws_error ignored = {WS_OK};
    Lines lines;
    Text line;
    Buffer sealed = {0};
    if (lines_open(&lines, path, &ignored) && lines_next(&lines, &line, &ignored)) buffer_text(&sealed, line);
    Value header = buffer_seal(&sealed) ? value_parse(buffer_view(&sealed)) : (Value){0},
          checksum = value_member(header, "kernel_checksum");
    Kernel kernel = {.has_geometry = true};
    uint64_t own;
    if (checksum.kind && parse_kernel_hash(value_inside(checksum), &own) && own == hash &&
        value_to_uints(value_member(header, "grid"), kernel.grid, 3) &&
        value_to_uints(value_member(header, "block"), kernel.block, 3))
        *found = (FoundLaunch){FOUND_IN_TRACE, kernel, 1};
    buffer_free(&sealed);
    lines_close(&lines);
}

bool find_launch(const char *log, const char *histogram, uint64_t hash, Text other_name, FoundLaunch *found,
                 ws_error *error) {
    static const char *const TRACE_SUFFIXES[] = {".ndjson", ".ndjson.zst"};
    Names names = {kernel_of_histogram(histogram), TEXT(""), other_name};
    char *demangled = cxx_demangle(names.in_path);
    if (demangled) names.demangled = text_of(demangled);
    *found = (FoundLaunch){FOUND_NOWHERE};
    search_log(log, hash, &names, found, error);
    free(demangled);
    for (size_t i = 0;
         i < COUNT_OF(TRACE_SUFFIXES) && !found->source && text_ends(text_of(histogram), HISTOGRAM_SUFFIX); i++) {
        Buffer path = {0};
        buffer_format(&path, "%.*s%s", (int)(strlen(histogram) - strlen(HISTOGRAM_SUFFIX)), histogram,
                      TRACE_SUFFIXES[i]);
        if (buffer_seal(&path)) search_header(path.data, hash, found);
        buffer_free(&path);
    }
    return error->status == WS_OK;
}
