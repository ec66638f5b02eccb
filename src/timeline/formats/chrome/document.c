// The document around the events: a state machine that can stop and go on at any token.
#include "timeline/formats/chrome/document.h"

#include <stdlib.h>

typedef enum State {
    LIST_AFTER_COMMA = BETWEEN_RECORDS,
    LIST_START,
    LIST_AFTER_EVENT,
    LIST_IN_JUNK,
    ROOT_START,
    ROOT_AFTER_COMMA,
    ROOT_AFTER_MEMBER,
    ROOT_IN_JUNK,
    OUTSIDE, // before a document, or after one: some writers put several in a file
    OUTSIDE_IN_JUNK,
} State;

#define LIST_KEY "\"traceEvents\""
enum { LONGEST_USUAL_EVENT = 1 << 20 };

struct ChromeReader {
    Chunks *chunks;
    ChromeWorker *workers;
    ReadOptions options;
    ChromeSink sink;
    // Only the consuming thread uses these; a guessed piece stops where the list ends.
    bool is_bare_list, has_list, is_cut;
};

typedef struct Parse {
    ChromeReader *reader;
    ChromeWorker *worker;
    Piece *piece;
    ChromePiece *made;
    const char *at, *end;
    State state;
} Parse;

// Each step below is true if it moved on, and false if it needs more text or has set an error.

static bool move_to(Parse *parse, const char *at, State state) {
    parse->at = at;
    parse->state = state;
    return true;
}

static void note(Parse *parse, uint64_t kinds) {
    damage_note_each(&parse->piece->report.damage, kinds, AT_BYTE, (uint64_t)(parse->at - parse->piece->text.data));
}

static bool stop_at_cut(Parse *parse) {
    if (!parse->piece->is_last) return false;
    note(parse, BIT(DAMAGE_CUT));
    parse->reader->is_cut = true;
    return move_to(parse, parse->end, parse->state);
}

static bool begin_junk(Parse *parse, State state) {
    note(parse, BIT(DAMAGE_JUNK));
    return move_to(parse, parse->at + 1, state);
}

// A number at the very end might go on.
static bool may_go_on(const Parse *parse, const char *after, Value value) {
    return after == parse->end && value_is_number(value) && !parse->piece->is_last;
}

// Repairs the value at `at`, which the scanner has just refused. On REPAIR_DONE, `*mended` is its valid text.
static RepairOutcome mend(Parse *parse, const char *at, Text *mended) {
    ChromeWorker *worker = parse->worker;
    ws_error *error = &parse->piece->report.error;
    if (scan_ran_out(&worker->scanner)) return REPAIR_NEEDS_MORE;
    RepairOutcome outcome = worker->scanner.fault == FAULT_DEPTH ? REPAIR_TOO_DEEP : repair_value(&worker->repair, at);
    if (outcome == REPAIR_DONE) *mended = arena_copy(&parse->made->repaired, buffer_view(&worker->repair.text));
    if (outcome == REPAIR_TOO_DEEP) fail_depth_limit(error);
    if (worker->repair.text.failed || (outcome == REPAIR_DONE && !mended->data)) fail_memory(error);
    return error->status == WS_OK ? outcome : REPAIR_TOO_DEEP;
}

static bool give_up(Parse *parse, RepairOutcome outcome, State junk_state) {
    if (outcome == REPAIR_HOPELESS) return begin_junk(parse, junk_state);
    return outcome == REPAIR_NEEDS_MORE && stop_at_cut(parse);
}

static bool begin_list(Parse *parse, const char *bracket, bool is_bare) {
    parse->reader->has_list = true;
    parse->reader->is_bare_list = is_bare;
    return move_to(parse, bracket + 1, LIST_START);
}

static bool closes_a_list(Parse *parse, const char *at) {
    Scanner *scanner = &parse->worker->scanner;
    for (Value event; (at = scan_value(scanner, at, &event)); at = scan_space(scanner, at + 1)) {
        at = scan_space(scanner, at);
        if (*at != ',') return *at == ']';
    }
    return false;
}

// An event that is torn inside a list of its own takes all later events for items of that list, and so never ends.
// That is told from a cut in an event that really holds others by its size, or by a file that ends as whole ones do.
static bool swallows_events(Parse *parse) {
    Text rest = text_trim(text_between(parse->at, parse->end));
    if (!parse->piece->is_last && rest.length <= LONGEST_RECORD) return false;
    Verdict verdict;
    const char *inner = repair_find_record(&parse->worker->repair, parse->at + 1, &verdict);
    if (verdict != VERDICT_YES) return false;
    if (rest.length > LONGEST_USUAL_EVENT || chrome_has_list_key(text_between(parse->at, inner))) return true;
    return (text_ends(rest, "]") || text_ends(rest, "}")) && closes_a_list(parse, inner);
}

// A job that was killed and started again can append a second document to a cut one.
static bool begin_inner_document(Parse *parse, const char *list) {
    if (parse->piece->is_guess) return false;
    note(parse, BIT(DAMAGE_CUT));
    return begin_list(parse, list, false);
}

static bool read_event(Parse *parse) {
    ChromeWorker *worker = parse->worker;
    Value element;
    uint64_t damage = parse->state == LIST_AFTER_EVENT ? BIT(DAMAGE_MISSING_COMMA) : 0;
    const char *after = chrome_scan_element(worker, parse->at, &element);
    if (UNLIKELY(after && chrome_inner_list(worker))) return begin_inner_document(parse, chrome_inner_list(worker));
    if (UNLIKELY(!after)) {
        Text mended;
        RepairOutcome outcome = mend(parse, parse->at, &mended);
        if (outcome == REPAIR_NEEDS_MORE && swallows_events(parse)) outcome = REPAIR_HOPELESS;
        if (outcome != REPAIR_DONE) return give_up(parse, outcome, LIST_IN_JUNK);
        worker->scanner.end = text_end(mended);
        after = chrome_scan_element(worker, mended.data, &element) ? worker->repair.after : NULL;
        worker->scanner.end = parse->end;
        if (!after) return fail_depth_limit(&parse->piece->report.error); // all else has been mended
        damage |= worker->repair.damage;
    }
    if (UNLIKELY(element.kind != VALUE_OBJECT)) {
        if (may_go_on(parse, after, element)) return false;
        // Without its commas, a bare value is more likely the rest of a torn event.
        const char *next = scan_space(&worker->scanner, after);
        if (next == parse->end && !parse->piece->is_last) return false;
        if (damage || (*next != ',' && *next != ']')) return begin_junk(parse, LIST_IN_JUNK);
    }
    if (UNLIKELY(element.length > LONGEST_RECORD)) return fail_record_limit(&parse->piece->report.error);
    if (!parse->reader->sink.add_event(parse->made->batch, worker, element))
        return fail_memory(&parse->piece->report.error);
    if (UNLIKELY(damage)) note(parse, damage);
    return *after == ',' ? move_to(parse, after + 1, LIST_AFTER_COMMA) : move_to(parse, after, LIST_AFTER_EVENT);
}

// Returns where it stopped, or NULL if memory is short.
static const char *add_one_by_one(const ChromeSink *sink, void *batch, ChromeWorker *worker, const char *at) {
    Separator separator = {0};
    for (const char *after;; at = separator_pass(&separator, &worker->scanner, after)) {
        after = worker->scanner.code->known_shape(&worker->scanner, worker->shapes, at, &worker->record);
        if (UNLIKELY(!chrome_is_plain_event(worker, at, after))) return at;
        if (UNLIKELY(!sink->add_event(batch, worker, (Value){at, (uint32_t)(after - at), VALUE_OBJECT}))) return NULL;
    }
}

static bool read_plain_events(Parse *parse) {
    const ChromeSink *sink = &parse->reader->sink;
    void *batch = parse->made->batch;
    const char *at = sink->add_events ? sink->add_events(batch, parse->worker, parse->at)
                                      : add_one_by_one(sink, batch, parse->worker, parse->at);
    if (!at) return fail_memory(&parse->piece->report.error);
    return at == parse->at ? read_event(parse) : move_to(parse, at, LIST_AFTER_COMMA);
}

static bool step_in_list(Parse *parse) {
    if (*parse->at == ',') {
        if (parse->state != LIST_AFTER_EVENT) note(parse, BIT(DAMAGE_STRAY_COMMA));
        return move_to(parse, parse->at + 1, LIST_AFTER_COMMA);
    }
    if (*parse->at != ']') return parse->state == LIST_AFTER_COMMA ? read_plain_events(parse) : read_event(parse);
    if (parse->piece->is_guess) return false;
    if (parse->state == LIST_AFTER_COMMA) note(parse, BIT(DAMAGE_STRAY_COMMA));
    return move_to(parse, parse->at + 1, parse->reader->is_bare_list ? OUTSIDE : ROOT_AFTER_MEMBER);
}

// Junk ends at the next whole event. The end of the list cannot be told from junk, so later root members are lost.
static bool step_in_list_junk(Parse *parse) {
    Verdict verdict;
    parse->at = repair_find_record(&parse->worker->repair, parse->at, &verdict);
    return verdict == VERDICT_YES && move_to(parse, parse->at, LIST_START);
}

static bool read_member(Parse *parse) {
    Scanner *scanner = &parse->worker->scanner;
    ChromeMember member;
    uint64_t damage = parse->state == ROOT_AFTER_MEMBER ? BIT(DAMAGE_MISSING_COMMA) : 0;
    const char *start = scan_key(scanner, parse->at, &member.key);
    if (!start) {
        Repair *repair = &parse->worker->repair;
        if (scan_ran_out(scanner)) return stop_at_cut(parse);
        start = repair_lone_key(repair, parse->at);
        if (repair->saw_end && !repair->is_last) return false;
        if (!start) return begin_junk(parse, ROOT_IN_JUNK);
        Text key = arena_copy(&parse->made->repaired, buffer_view(&repair->text));
        if (!key.data || repair->text.failed) return fail_memory(&parse->piece->report.error);
        member.key = value_parse(key);
        damage |= repair->damage;
    }
    if (*start == '[' && value_is(member.key, "traceEvents")) {
        note(parse, damage);
        return begin_list(parse, start, false);
    }
    const char *after = scan_value(scanner, start, &member.value), *next = after ? scan_space(scanner, after) : NULL;
    if (next == parse->end && !parse->piece->is_last) return false;
    // A string with bare quotes scans well up to the first of them.
    if (next && next < parse->end && *next != ',' && *next != '}' && *start == '"')
        after = scan_fail(scanner, FAULT_COMMA, next);
    if (!after) {
        Text mended;
        RepairOutcome outcome = mend(parse, start, &mended);
        if (outcome != REPAIR_DONE) return give_up(parse, outcome, ROOT_IN_JUNK);
        member.value = value_parse(mended);
        after = parse->worker->repair.after;
        damage |= parse->worker->repair.damage;
    }
    if (!ARRAY_ADD(parse->made->members, member)) return fail_memory(&parse->piece->report.error);
    note(parse, damage);
    return move_to(parse, after, ROOT_AFTER_MEMBER);
}

static bool step_in_root(Parse *parse) {
    if (*parse->at != ',' && *parse->at != '}') return read_member(parse);
    bool is_comma = *parse->at == ',';
    if (is_comma ? parse->state != ROOT_AFTER_MEMBER : parse->state == ROOT_AFTER_COMMA)
        note(parse, BIT(DAMAGE_STRAY_COMMA));
    return move_to(parse, parse->at + 1, is_comma ? ROOT_AFTER_COMMA : OUTSIDE);
}

// Outside the list, junk ends at the key of a list or at a whole event, whichever comes first.
static bool step_in_outer_junk(Parse *parse) {
    for (; parse->at < parse->end; parse->at++) {
        Text rest = text_between(parse->at, parse->end);
        if (*parse->at == '"' && rest.length < strlen(LIST_KEY) && !parse->piece->is_last) return false;
        if (text_starts(rest, LIST_KEY)) return move_to(parse, parse->at, ROOT_START);
        Verdict verdict = *parse->at == '{' ? chrome_starts_event(parse->worker, parse->at) : VERDICT_NO;
        if (verdict == VERDICT_NEEDS_MORE && !parse->piece->is_last) return false;
        if (verdict == VERDICT_YES) return begin_list(parse, parse->at - 1, parse->reader->is_bare_list);
    }
    return false;
}

// An object with a list of events before any phase is a document, which is known without scanning that list.
static bool opens_document(Scanner *scanner, const char *at) {
    for (Value key, value; at && (*at == '{' || *at == ','); at = at ? scan_space(scanner, at) : NULL) {
        at = scan_key(scanner, scan_space(scanner, at + 1), &key);
        if (!at || value_is(key, "ph")) break;
        if (*at == '[' && value_is(key, "traceEvents")) return true;
        at = scan_value(scanner, at, &value);
    }
    return false;
}

// A brace opens a document, unless it is an event that has lost its list.
static bool step_outside(Parse *parse) {
    if (*parse->at == '[') return begin_list(parse, parse->at, true);
    if (*parse->at != '{') return begin_junk(parse, OUTSIDE_IN_JUNK);
    if (opens_document(&parse->worker->scanner, parse->at)) return move_to(parse, parse->at + 1, ROOT_START);
    Value element;
    const char *after = chrome_scan_element(parse->worker, parse->at, &element);
    bool is_small = (after ? after : parse->end) - parse->at <= LONGEST_USUAL_EVENT;
    if (!after && is_small && scan_ran_out(&parse->worker->scanner) && !parse->piece->is_last) return false;
    if (!after || !is_small || chrome_starts_event(parse->worker, parse->at) != VERDICT_YES)
        return move_to(parse, parse->at + 1, ROOT_START);
    note(parse, BIT(DAMAGE_NO_LIST));
    return begin_list(parse, parse->at - 1, true);
}

static bool step(Parse *parse) {
    if (LIKELY(parse->state <= LIST_AFTER_EVENT)) return step_in_list(parse);
    if (parse->state == LIST_IN_JUNK) return step_in_list_junk(parse);
    if (parse->state == ROOT_IN_JUNK || parse->state == OUTSIDE_IN_JUNK) return step_in_outer_junk(parse);
    return parse->state == OUTSIDE ? step_outside(parse) : step_in_root(parse);
}

// A bare list may end without its bracket; an object may not. Junk has had its warning.
static bool ends_early(const Parse *parse) {
    if (parse->state <= LIST_AFTER_EVENT) return !parse->reader->is_bare_list;
    return parse->state >= ROOT_START && parse->state <= ROOT_AFTER_MEMBER;
}

static void free_batch(void *context, void *memory) {
    const ChromeSink *sink = &((ChromeReader *)context)->sink;
    ChromePiece *made = memory;
    sink->release(sink->context, made->batch);
    ARRAY_FREE(made->members);
    arena_free(&made->repaired);
}

static void parse_piece(void *context, Piece *piece, size_t worker) {
    ChromeReader *reader = context;
    Parse parse = {reader,           &reader->workers[worker], piece,       piece->batch,
                   piece->text.data, text_end(piece->text),    piece->state};
    parse.made->members.count = 0;
    arena_free(&parse.made->repaired);
    if (!reader->sink.begin(reader->sink.context, parse.made->batch) ||
        !chrome_worker_prepare(parse.worker, reader->options.portable, piece->text, piece->is_last)) {
        fail_memory(&piece->report.error);
        return;
    }
    do
        parse.at = scan_space(&parse.worker->scanner, parse.at);
    while (parse.at < parse.end && step(&parse));
    if (reader->sink.end && !reader->sink.end(parse.made->batch)) fail_memory(&piece->report.error);
    if (piece->is_last && !reader->is_cut && ends_early(&parse)) note(&parse, BIT(DAMAGE_CUT));
    piece->advance = piece->consumed = (size_t)(parse.at - piece->text.data);
    piece->state = parse.state;
}

static bool follows_object_and_comma(Text text, const char *at) {
    for (const char *wanted = ",}"; *wanted; wanted++) {
        while (at > text.data && is_space(at[-1]))
            at--;
        if (at == text.data || *--at != *wanted) return false;
    }
    return true;
}

static const char *guess_event(void *context, Text text, size_t index) {
    enum { MOST_TRIES = 64 }; // bounds the waste on a block that holds other things
    ChromeReader *reader = context;
    ChromeWorker *worker = &reader->workers[index];
    if (!chrome_worker_prepare(worker, reader->options.portable, text, false)) return NULL;
    const char *at = text.data;
    for (int tries = 0; tries < MOST_TRIES && (at = memchr(at, '{', (size_t)(text_end(text) - at))); at++) {
        if (!follows_object_and_comma(text, at)) continue;
        if (chrome_starts_event(worker, at) == VERDICT_YES) return at;
        tries++;
    }
    return NULL;
}

bool chrome_has_list_key(Text text) {
    for (const char *key; (key = text_find(text, LIST_KEY));) {
        text = text_trim(text_between(key + strlen(LIST_KEY), text_end(text)));
        if (text_starts(text, ":")) return true;
    }
    return false;
}

bool chrome_recognize(Text start) {
    return text_starts(start, "{") || text_starts(start, "[") || chrome_has_list_key(start) ||
           (text_find(start, "\"ph\":") && text_find(start, "\"ts\":"));
}

ChromeReader *chrome_open(Source *source, const ReadOptions *options, ChromeSink sink, Damage *damage,
                          ws_error *error) {
    ChromeReader *reader = calloc(1, sizeof *reader);
    if (reader) reader->workers = calloc_aligned(options->threads, sizeof(ChromeWorker));
    if (!reader || !reader->workers) {
        free(reader);
        fail_memory(error);
        return NULL;
    }
    reader->options = *options;
    reader->sink = sink;
    ChunkParser parser = {reader,    sizeof(ChromePiece) + sink.batch_size, OUTSIDE, AT_BYTE, guess_event, parse_piece,
                          free_batch};
    reader->chunks = chunks_open(source, options, parser, damage, error);
    if (reader->chunks) return reader;
    chrome_close(reader);
    return NULL;
}

ChromePiece *chrome_next(ChromeReader *reader, ws_error *error) {
    Piece *piece = chunks_next(reader->chunks, error);
    if (!piece && !reader->has_list)
        error_set(error, WS_ERROR_FORMAT, "%s",
                  reader->is_cut ? "the JSON is cut short before any \"traceEvents\" list"
                                 : "not a trace: this JSON has no \"traceEvents\" list");
    return piece ? piece->batch : NULL;
}

bool chrome_is_declared(const ChromeReader *reader) {
    return reader->has_list && !reader->is_bare_list;
}

void chrome_close(ChromeReader *reader) {
    if (!reader) return;
    chunks_close(reader->chunks);
    for (size_t i = 0; i < reader->options.threads; i++)
        chrome_worker_free(&reader->workers[i]);
    free(reader->workers);
    free(reader);
}
