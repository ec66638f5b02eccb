#include "trace/format.h"

#include "timeline/formats/chrome.h"

// The first match wins. Chrome comes last, since any JSON might be a Chrome trace.
static const Format FORMATS[] = {
    {"cutracer", "CUTracer trace", WS_INSTRUCTIONS, NULL, NULL, &NDJSON_SYNTAX},
    {"cutracer-text", "CUTracer text trace", WS_INSTRUCTIONS, NULL, NULL, &TEXT_SYNTAX},
    {"chrome", "Chrome trace", WS_TIMELINE, chrome_recognize, chrome_load, NULL},
};

static const struct {
    const char *magic, *advice;
} CONTAINERS[] = {
    {"\xfd\x2f\xc5\x30", CLP_ADVICE},
    {"PK\x03\x04", "this is a zip archive; unpack it first"},
    {"\xfd"
     "7zXZ",
     "this is compressed with xz; pipe it through `xz -dc` and read `-`"},
    {"BZh91AY", "this is compressed with bzip2; pipe it through `bzip2 -dc` and read `-`"},
    {"version https://git-lfs", "this is a Git LFS pointer; fetch the file itself with `git lfs pull`"},
};

bool format_is_readable(Source *source, const char *path, ws_error *error) {
    Text start = source_start(source);
    for (size_t i = 0; i < COUNT_OF(CONTAINERS); i++)
        if (text_starts(start, CONTAINERS[i].magic)) return FAIL(error, WS_ERROR_FORMAT, "%s", CONTAINERS[i].advice);
    if (text_ends(text_of(path), ".clp") && !NDJSON_SYNTAX.recognize(start))
        return FAIL(error, WS_ERROR_FORMAT, CLP_ADVICE);
    return true;
}

static const char *why_unknown(Source *source) {
    uint64_t damage = source->sniffed.damage.kinds;
    if (damage & BIT(DAMAGE_COMPRESSION_CORRUPT))
        return "the compressed data is corrupt, and no trace could be decoded from it";
    if (damage & BIT(DAMAGE_COMPRESSION_CUT))
        return "the compressed data ends before any trace could be decoded from it";
    if (!text_trim(source_start(source)).length) return "the file is empty";
    return "not a trace: expected a Chrome trace or a CUTracer trace, plain or compressed with gzip or zstd";
}

const Format *format_detect(Source *source, const char *path, ws_error *error) {
    if (!format_is_readable(source, path, error)) return NULL;
    for (const Format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if ((format->syntax ? format->syntax->recognize : format->recognize)(source_start(source))) return format;
    error_set(error, WS_ERROR_FORMAT, "%s", why_unknown(source));
    return NULL;
}

const EntrySyntax *format_detect_entries(Source *source, const char *path, ws_error *error) {
    Text start = text_trim(source_start(source));
    if (!start.length && !source->sniffed.damage.kinds) return &NDJSON_SYNTAX;
    const Format *format = format_detect(source, path, error);
    if (!format || format->syntax) return format ? format->syntax : NULL;
    if (text_starts(start, "{") && !chrome_has_list_key(start)) return &NDJSON_SYNTAX;
    error_set(error, WS_ERROR_FORMAT, "this is a %s, not an instruction trace; try `summary`", format->title);
    return NULL;
}
