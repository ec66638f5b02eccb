#include "timeline/formats/ascend_log.h"

#include "base/utf8.h"
#include "io/lines.h"
#include "json/emit.h"

#define LINE_MARK "[INFO] ASC("
enum { WHOLE = COMPILE_STAGES, NO_STAGE };

const char *const COMPILE_STAGE_NAMES[COMPILE_STAGES] = {"preprocess", "generate tiling", "generate kernel stub",
                                                         "compile kernel", "link kernel"};

typedef struct Message {
    uint64_t pid, tid, time;
    Text name, keys;
    int stage;
    bool is_start;
} Message;

typedef struct LogReader {
    CompileLog *log;
    Symbols threads; // a thread's `link` is its open operation
    Damage *damage;
} LogReader;

// A quote before the mark on its line means that it stands in some other format's string.
bool ascend_log_recognize(const Reading *reading) {
    Text start = reading->start;
    for (Text line; text_split(&start, '\n', &line);) {
        const char *mark = text_find(line, LINE_MARK);
        if (mark && !memchr(line.data, '"', (size_t)(mark - line.data))) return true;
    }
    return false;
}

static bool skip_past(Text *rest, const char *label) {
    const char *found = text_find(*rest, label);
    if (found) *rest = text_between(found + strlen(label), text_end(*rest));
    return found != NULL;
}

// "<VecAdd> <['1', '2']> "
static void take_tags(Text *words, Message *message) {
    const char *between = text_find(*words, "> <"), *last = memrchr(words->data, '>', words->length);
    if (!text_starts(*words, "<") || !between || last == between) return;
    message->name = text_between(words->data + 1, between);
    message->keys = text_between(between + strlen("> <"), last);
    *words = text_trim(text_between(last + 1, text_end(*words)));
}

static int stage_of(Text words, bool *is_start) {
    *is_start = text_ends(words, " start");
    if (!*is_start && !text_ends(words, " end")) return NO_STAGE;
    words.length -= strlen(*is_start ? " start" : " end");
    for (int stage = 0; stage < COMPILE_STAGES; stage++)
        if (text_is(words, COMPILE_STAGE_NAMES[stage])) return stage;
    return text_is(words, "compile op") ? WHOLE : NO_STAGE;
}

// `rest` follows the mark. False if the line is cut or garbled.
static bool parse_line(Text rest, Message *message) {
    *message = (Message){.stage = NO_STAGE};
    if (!text_to_uint(text_take_digits(&rest, 10), 10, &message->pid) || !skip_past(&rest, "[tid: ") ||
        !text_to_uint(text_take_digits(&rest, 10), 10, &message->tid) || !text_skip(&rest, "]"))
        return false;
    const char *tail = text_find(rest, " , timestamp: ");
    if (!tail) return false;
    Text words = text_trim(text_between(rest.data, tail));
    take_tags(&words, message);
    message->stage = stage_of(words, &message->is_start);
    return skip_past(&rest, " , timestamp: ") && text_to_uint(text_take_digits(&rest, 10), 10, &message->time) &&
           text_starts(rest, "ns") && message->time <= TIME_LIMIT;
}

static void close_operation(LogReader *reader, CompileOperation *operation, bool has_ended) {
    operation->is_complete &= has_ended;
    for (CompileSpan *stage = operation->stages; stage < operation->stages + COMPILE_STAGES; stage++) {
        operation->is_complete &= stage->start != NO_TIME && stage->end != NO_TIME;
        // A stage whose end was lost lasts until the next one, or else to the operation's last line.
        int64_t until = operation->whole.end;
        for (const CompileSpan *other = operation->stages; other < operation->stages + COMPILE_STAGES; other++)
            if (other->start > stage->start) until = MIN(until, other->start);
        if (stage->end == NO_TIME) stage->end = until;
    }
    if (!operation->is_complete) damage_note(reader->damage, DAMAGE_UNFINISHED_BUILD, AT_LINE, operation->first_line);
}

static bool begin_operation(LogReader *reader, const Message *message, uint64_t line, Symbol *thread) {
    CompileLog *log = reader->log;
    if (thread->link != NONE) close_operation(reader, &log->operations.items[thread->link], false);
    CompileOperation operation = {message->pid, message->tid, line,
                                  .whole = {(int64_t)message->time, (int64_t)message->time},
                                  .is_complete = message->stage == WHOLE && message->is_start};
    for (int stage = 0; stage < COMPILE_STAGES; stage++)
        operation.stages[stage] = (CompileSpan){NO_TIME, NO_TIME};
    thread->link = (uint32_t)log->operations.count;
    return ARRAY_ADD(log->operations, operation);
}

static bool add_message(LogReader *reader, const Message *message, CompileLine *line) {
    CompileLog *log = reader->log;
    uint64_t ids[] = {message->pid, message->tid};
    Symbol *thread = symbols_intern(&reader->threads, (Text){(const char *)ids, sizeof ids});
    if (!thread) return false;
    // A stage that starts again belongs to an operation whose first line was lost.
    bool begins = thread->link == NONE ||
                  (message->is_start && (message->stage == WHOLE ||
                                         log->operations.items[thread->link].stages[message->stage].start != NO_TIME));
    if (begins && !begin_operation(reader, message, line->number, thread)) return false;
    CompileOperation *operation = &log->operations.items[line->operation = thread->link];
    int64_t time = operation->whole.end = MAX((int64_t)message->time, operation->whole.end);
    if (message->name.data && !operation->name.data) {
        operation->name = arena_copy(&log->arena, message->name);
        operation->keys = arena_copy(&log->arena, message->keys);
        if (!operation->name.data || !operation->keys.data) return false;
    }
    if (message->stage != WHOLE)
        *(message->is_start ? &operation->stages[message->stage].start : &operation->stages[message->stage].end) = time;
    if (message->stage == WHOLE && !message->is_start) {
        close_operation(reader, operation, true);
        thread->link = NONE;
    }
    return true;
}

// Other messages of the compiler have no timestamp either.
static bool is_cut_message(Text rest) {
    if (text_find(rest, "timestamp") || !skip_past(&rest, "[tid: ") || !skip_past(&rest, "]")) return true;
    rest = text_trim(rest);
    for (int stage = 0; stage <= WHOLE; stage++) {
        Text name = text_of(stage == WHOLE ? "compile op" : COMPILE_STAGE_NAMES[stage]);
        if (!memcmp(rest.data, name.data, MIN(rest.length, name.length))) return true;
    }
    return text_starts(rest, "<");
}

// Processes that share a log can write into the middle of one another's lines.
static bool add_line(LogReader *reader, Text text, uint64_t number) {
    for (Text rest = text; skip_past(&rest, LINE_MARK);) {
        const char *next = text_find(rest, LINE_MARK);
        Message message;
        bool is_whole = parse_line(next ? text_between(rest.data, next) : rest, &message);
        CompileLine line = {message.pid, number, NONE, arena_copy(&reader->log->arena, text_trim(text))};
        if (!is_whole && is_cut_message(rest)) damage_note(reader->damage, DAMAGE_BAD_LINE, AT_LINE, number);
        if (is_whole && !(is_utf8(message.name) && is_utf8(message.keys)))
            damage_note(reader->damage, DAMAGE_UTF8, AT_LINE, number);
        if (is_whole && message.stage != NO_STAGE && !add_message(reader, &message, &line)) return false;
        if (!line.text.data || !ARRAY_ADD(reader->log->lines, line)) return false;
    }
    return true;
}

bool compile_log_read(Source *source, CompileLog *log, Damage *damage, ws_error *error) {
    Lines lines = {.source = source};
    LogReader reader = {log, .damage = damage};
    for (Text line; lines_next(&lines, &line, error);)
        if (!add_line(&reader, line, lines.number) && !fail_memory(error)) break;
    for (size_t i = 0; error->status == WS_OK && i < reader.threads.by_id.count; i++)
        if (reader.threads.by_id.items[i]->link != NONE)
            close_operation(&reader, &log->operations.items[reader.threads.by_id.items[i]->link], false);
    damage_merge(damage, &lines.damage, 0);
    buffer_free(&lines.text);
    symbols_free(&reader.threads);
    if (!log->operations.count)
        error_set(error, WS_ERROR_FORMAT,
                  "no line tells of a compile stage; build with ASCEND_GLOBAL_EVENT_ENABLE=1 and keep standard output");
    return error->status == WS_OK;
}

void compile_log_free(CompileLog *log) {
    ARRAY_FREE(log->operations);
    ARRAY_FREE(log->lines);
    arena_free(&log->arena);
}

void compile_operation_title(const CompileOperation *operation, Buffer *out) {
    buffer_text(out, operation->name.data ? operation->name : TEXT("unknown"));
    buffer_string(out, " compile op");
}

static void write_arguments(const CompileOperation *operation, Buffer *text) {
    buffer_string(text, "\"optype\":");
    emit_string(text, operation->name.data ? operation->name : TEXT("unknown"));
    buffer_string(text, ",\"tiling_key\":");
    emit_string(text, operation->keys.data ? operation->keys : TEXT(""));
    if (!operation->is_complete) buffer_string(text, ",\"incomplete\":true");
}

static bool add_operation(Builder *builder, const CompileOperation *operation, Buffer *text) {
    text->length = 0;
    buffer_uint(text, operation->pid);
    size_t pid_length = text->length;
    buffer_uint(text, operation->tid);
    if (text->failed) return false;
    Label label = {
        .category = builder_name(builder, TEXT("compile_op")),
        .track = builder_track(builder, (Text){text->data, pid_length}, text_from(buffer_view(text), pid_length))};
    text->length = 0;
    compile_operation_title(operation, text);
    uint32_t title = builder_name(builder, buffer_view(text));
    text->length = 0;
    write_arguments(operation, text);
    for (int stage = -1; stage < COMPILE_STAGES && !text->failed; stage++) {
        CompileSpan span = stage < 0 ? operation->whole : operation->stages[stage];
        if (span.start == NO_TIME) continue;
        label.name = stage < 0 ? title : builder_name(builder, text_of(COMPILE_STAGE_NAMES[stage]));
        uint32_t slice =
            builder_add_slice(builder, (Slice){span.start, MAX(span.end - span.start, 0), NO_ID, operation->first_line,
                                               builder_slice_label(builder, label)});
        if (slice == NONE || !builder_add_arguments(builder, TEXTS_OF_SLICES, slice, buffer_view(text))) return false;
    }
    return !text->failed;
}

bool ascend_log_load(const Reading *reading, Builder *builder, ws_error *error) {
    Facts *facts = &builder->timeline.facts;
    CompileLog log = {0};
    Buffer text = {0};
    bool ok = compile_log_read(reading->source, &log, &builder->timeline.damage, error);
    for (size_t i = 0; ok && i < log.operations.count; i++)
        ok = add_operation(builder, &log.operations.items[i], &text) || fail_memory(error);
    facts->producer = builder_name(builder, TEXT("Ascend C compiler"));
    facts->records = log.lines.count;
    buffer_free(&text);
    compile_log_free(&log);
    return ok && (facts->producer != NONE || fail_memory(error));
}
