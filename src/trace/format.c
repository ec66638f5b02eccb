#include "trace/format.h"

#include "instr/formats/accelsim.h"
#include "timeline/formats/chrome.h"
#include "timeline/formats/event_database.h"
#include "timeline/formats/readers.h"
#include "trace/saved_ranks.h"

// The first match wins. Chrome comes last of the texts, since any JSON might be a Chrome trace.
const Format FORMATS[FORMAT_COUNT] = {
    [FORMAT_SAVED_RANKS] = {"warpsight-ranks", "file of reduced ranks", NULL, saved_ranks_recognize,
                            saved_ranks_refuse},
    [FORMAT_CUTRACER] = {"cutracer", "CUTracer trace", &NDJSON_SYNTAX},
    [FORMAT_CUTRACER_TEXT] = {"cutracer-text", "CUTracer text trace", &TEXT_SYNTAX},
    [FORMAT_ACCELSIM] = {"accelsim", "Accel-Sim trace", NULL, accelsim_recognize},
    [FORMAT_SNAPSHOT] = {"snapshot", "PyTorch memory snapshot", NULL, snapshot_recognize, snapshot_load},
    [FORMAT_SAVED_TREE] = {"torchtracer-tree", "saved call tree", NULL, saved_tree_recognize, saved_tree_load},
    [FORMAT_ASCEND_LOG] = {"ascend-log", "compile log", NULL, ascend_log_recognize, ascend_log_load},
    [FORMAT_CHROME] = {"chrome", "Chrome trace", NULL, chrome_recognize},
    [FORMAT_OWN_DATABASE] = {"warpsight-sqlite", "warpsight database", .recognize_database = event_database_recognize},
    [FORMAT_TORCHTRACER] = {"torchtracer", "torchtracer database", .recognize_database = torchtracer_recognize,
                            .load_database = torchtracer_load},
    [FORMAT_NSYS] = {"nsys", "Nsight Systems export", .recognize_database = nsys_recognize, .load_database = nsys_load},
    [FORMAT_NVPROF] = {"nvprof", "nvprof database", .recognize_database = nvprof_recognize,
                       .load_database = nvprof_load},
};

#define NSYS_ADVICE                                                                                                    \
    "this is a raw Nsight Systems report; export it with `nsys export --type sqlite FILE` and read the result"

static const struct {
    const char *magic, *suffix, *advice;
} CONTAINERS[] = {
    {"\xfd\x2f\xc5\x30", ".clp", CLP_ADVICE},
    {"NVIDIA Tegra Profiler Report", ".nsys-rep", NSYS_ADVICE},
    {"NVIDIA Nsight Systems", ".qdrep", NSYS_ADVICE},
    {"PK\x03\x04", NULL, "this is a zip archive; unpack it first"},
    {"\3757zXZ", NULL, "this is compressed with xz; pipe it through `xz -dc` and read `-`"},
    {"BZh91AY", NULL, "this is compressed with bzip2; pipe it through `bzip2 -dc` and read `-`"},
    {"version https://git-lfs", NULL, "this is a Git LFS pointer; fetch the file itself with `git lfs pull`"},
};

// The text format goes by how lines start, so it does not survive what other formats do.
static const char *why_text_is_mangled(Text start) {
    if (!text_find(start, "CTX 0x") || !text_find(start, " - CTA ") || memchr(start.data, '"', start.length))
        return NULL;
    if (text_find(start, "\rCTX") && !text_find(start, "\n"))
        return "the lines of this text trace end in bare carriage returns; pipe it through `tr '\\r' '\\n'` and read "
               "`-`";
    return TEXT_SYNTAX.recognize(start) || !text_find(start, " - warp ") || text_starts(start, "CTX")
               ? NULL
               : "the lines of this text trace have a prefix, as a launcher adds; keep one process's lines, cut it off "
                 "with sed, and read `-`";
}

bool format_is_readable(Source *source, const char *path, ws_error *error) {
    Text start = source_start(source);
    for (size_t i = 0; i < COUNT_OF(CONTAINERS); i++) {
        bool is_named_so = CONTAINERS[i].suffix && text_ends(text_of(path), CONTAINERS[i].suffix) &&
                           !is_database(start) && !NDJSON_SYNTAX.recognize(start);
        if (is_named_so || text_starts(start, CONTAINERS[i].magic))
            return FAIL(error, WS_ERROR_FORMAT, "%s", CONTAINERS[i].advice);
    }
    const char *why = is_database(start) ? NULL : why_text_is_mangled(start);
    return !why || FAIL(error, WS_ERROR_FORMAT, "%s", why);
}

static const char *why_unknown(Source *source, const Database *database) {
    uint64_t damage = source->sniffed.damage.kinds;
    if (database->handle)
        return "not a trace: this SQLite database has no table of Nsight Systems, nvprof or torchtracer";
    if (damage & BIT(DAMAGE_COMPRESSION_CORRUPT))
        return "the compressed data is corrupt, and no trace could be decoded from it";
    if (damage & BIT(DAMAGE_COMPRESSION_CUT))
        return "the compressed data ends before any trace could be decoded from it";
    if (!text_trim(source_start(source)).length) return "the file is empty";
    return "not a trace: expected a Chrome or CUTracer trace, a profiler's database, a memory snapshot or a compile "
           "log";
}

static bool is_of_format(const Format *format, Source *source, const Database *database) {
    if (database->handle) return format->recognize_database && format->recognize_database(database);
    bool (*recognize)(Text) = format->syntax ? format->syntax->recognize : format->recognize;
    return recognize && recognize(source_start(source));
}

// A build can print a lot before the compiler's first line.
static bool is_late_log(Source *source) {
    enum { LONGEST_LEAD = 64 << 20 };
    Text start = source_start(source);
    return source->file && source->file->is_regular && !memchr(start.data, '\0', start.length) &&
           ascend_log_recognize(stream_peek(source->text, LONGEST_LEAD, &source->sniffed));
}

const Format *format_detect(Source *source, const char *path, Database *database, ws_error *error) {
    if (!format_is_readable(source, path, error)) return NULL;
    if (is_database(source_start(source)) && !database_open(database, source, path, error)) return NULL;
    const Format *format = FORMATS;
    while (format < FORMATS + FORMAT_COUNT && !is_of_format(format, source, database))
        format++;
    // "[ 42%] Building" starts like a list of events.
    bool is_doubtful = format == FORMATS + FORMAT_COUNT ||
                       (format == &FORMATS[FORMAT_CHROME] && !text_find(source_start(source), "\""));
    if (!database->handle && is_doubtful && is_late_log(source)) return &FORMATS[FORMAT_ASCEND_LOG];
    if (format < FORMATS + FORMAT_COUNT) return format;
    error_set(error, WS_ERROR_FORMAT, "%s", why_unknown(source, database));
    return NULL;
}

const EntrySyntax *format_entry_syntax(Source *source) {
    Text start = source_start(source);
    if (is_database(start) || saved_ranks_recognize(start)) return NULL;
    if (NDJSON_SYNTAX.recognize(start)) return &NDJSON_SYNTAX;
    if (TEXT_SYNTAX.recognize(start)) return &TEXT_SYNTAX;
    if (!start.length) return source->sniffed.damage.kinds ? NULL : &NDJSON_SYNTAX;
    const char *feed = memchr(start.data, '\n', start.length);
    bool is_line_of_json =
        text_starts(start, "{") && text_ends(text_trim(feed ? text_between(start.data, feed) : start), "}");
    return is_line_of_json && !chrome_has_list_key(start) && !saved_tree_recognize(start) ? &NDJSON_SYNTAX : NULL;
}
