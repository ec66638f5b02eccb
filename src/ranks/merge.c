// Joining reduced ranks into one job. The order in which they come changes nothing.
#include <inttypes.h>

#include "base/map.h"
#include "ranks/saved.h"

typedef struct Line {
    Value value;
    const char *path;
} Line;

typedef struct Merge {
    Arena texts;
    ARRAY(Line) lines;
    Job job;
    Map ranks_seen;
    Buffer scratch;
    ws_result *result;
} Merge;

// Never NULL.
static const char *member_text(Merge *merge, Value object, const char *key, const char *fallback) {
    Value value = value_member(object, key);
    const char *copy =
        value_is_string(value) ? arena_copy(&merge->texts, value_text(value, &merge->scratch)).data : fallback;
    merge->result->failed |= !copy || merge->scratch.failed;
    return copy ? copy : "";
}

static uint64_t member_count(Value object, const char *key) {
    uint64_t count;
    return value_to_uint(value_member(object, key), &count) ? count : 0;
}

static int by_path(const void *left, const void *right) {
    const Line *a = left, *b = right;
    int order = strverscmp(a->path, b->path);
    return order ? order : text_compare(value_source(a->value), value_source(b->value));
}

static bool split(Merge *merge, Text rest) {
    for (Text text; text_split(&rest, '\n', &text);) {
        if (!text_trim(text).length) continue;
        Text copy = arena_copy(&merge->texts, text);
        if (!copy.data) return false;
        Value value = value_parse(copy);
        if (!ARRAY_ADD(merge->lines, (Line){value, member_text(merge, value, "path", "reduced ranks")})) return false;
    }
    ARRAY_SORT(merge->lines, by_path);
    return true;
}

static void warn(Merge *merge, const char *code, const char *cause) {
    merge->scratch.length = 0;
    buffer_format(&merge->scratch, "left out: %s", cause);
    result_add_warning(merge->result, text_of(code), buffer_view(&merge->scratch), 1);
}

// Only a trace that is one rank has a number.
static bool drop_if_repeated(Merge *merge, size_t index) {
    Job *job = &merge->job;
    if (job->ranks.count != index + 1 || job->ranks.items[index].number < 0) return true;
    int64_t number = job->ranks.items[index].number;
    uint32_t first = map_get(&merge->ranks_seen, (uint64_t)number);
    if (first == NONE) return map_put(&merge->ranks_seen, (uint64_t)number, (uint32_t)index);
    ws_error cause = {WS_OK};
    error_set(&cause, WS_ERROR_FORMAT, "%.*s is rank %" PRId64 " too",
              TEXT_ARGS(symbols_text(&job->names, job->ranks.items[first].path)), number);
    warn(merge, "repeated-rank", cause.message);
    job->ranks.count--;
    return true;
}

static bool add_line(Merge *merge, const Line *line, ws_error *first_failure) {
    ws_error error = {WS_OK};
    size_t ranks = merge->job.ranks.count;
    if (line > merge->lines.items && !by_path(line - 1, line)) {
        warn(merge, "repeated-rank", "it was given twice, perhaps once as a saved rank");
    } else if (!saved_ranks_read(line->value, &merge->job, &error) && error.status == WS_ERROR_MEMORY) {
        return false;
    }
    if (value_member(line->value, "error").kind)
        error_set(&error, WS_ERROR_FORMAT, "%s", member_text(merge, line->value, "error", ""));
    if (error.status != WS_OK) {
        warn(merge, "unreadable-rank", error.message);
        error_set(first_failure, WS_ERROR_FORMAT, "no rank could be read; %s: %s", line->path, error.message);
    }
    Value warning;
    for (Cursor cursor = cursor_of_list(value_member(line->value, "warnings")); cursor_item(&cursor, &warning);)
        result_add_warning(merge->result, text_of(member_text(merge, warning, "code", "")),
                           text_of(member_text(merge, warning, "message", "")), member_count(warning, "count"));
    bool ok = drop_if_repeated(merge, ranks);
    Input input = {text_of(line->path),
                   member_text(merge, line->value, "format", "unknown"),
                   member_text(merge, line->value, "title", "unreadable"),
                   member_text(merge, line->value, "compression", "none"),
                   WS_TIMELINE,
                   member_count(line->value, "records")};
    result_add_input(merge->result, input, NULL);
    return ok && !merge->scratch.failed;
}

static int by_number(const void *left, const void *right) {
    return COMPARE(((const Rank *)left)->number, ((const Rank *)right)->number);
}

// Returns how many had no number.
static size_t number_ranks(Job *job) {
    int64_t last = -1;
    size_t unnumbered = 0;
    for (size_t i = 0; i < job->ranks.count; i++)
        last = MAX(last, job->ranks.items[i].number);
    for (size_t i = 0; i < job->ranks.count; i++)
        if (job->ranks.items[i].number < 0) job->ranks.items[i].number = add_saturating(last, (int64_t)++unnumbered);
    ARRAY_SORT(job->ranks, by_number);
    return unnumbered;
}

static bool analyze(Merge *merge, Text reduced, ws_error *error) {
    ws_error first_failure = {WS_OK};
    bool ok = split(merge, reduced);
    for (size_t i = 0; ok && i < merge->lines.count; i++)
        ok = add_line(merge, &merge->lines.items[i], &first_failure);
    if (!ok) return fail_memory(error);
    error_set(&first_failure, WS_ERROR_FORMAT, "there are no ranks to compare");
    if (!merge->job.ranks.count) return fail_like(error, &first_failure);
    size_t unnumbered = number_ranks(&merge->job);
    if (!job_compare_ranks(&merge->job, merge->result)) return fail_memory(error);
    if (unnumbered && !merge->result->failed)
        table_add_note(
            merge->result->tables.items[0],
            "Traces that do not say their rank give one for each device, numbered by file name and device: %zu.",
            unnumbered);
    return true;
}

ws_result *ws_ranks_analyze(const char *reduced, ws_error *error) {
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    Merge merge = {.result = result_new("ranks", error)};
    if (!merge.result) return NULL;
    merge.result->is_about_all = true;
    analyze(&merge, text_of(reduced), error);
    arena_free(&merge.texts);
    ARRAY_FREE(merge.lines);
    job_free(&merge.job);
    map_free(&merge.ranks_seen);
    buffer_free(&merge.scratch);
    return result_check(merge.result, error);
}
