// CUTracer's NDJSON: one object on each line.
#include "instr/formats/entries.h"

static Verdict starts_entry(void *context, const char *at) {
    EntryWorker *worker = context;
    Record *record = &worker->entry.record;
    return scan_record(&worker->scanner, worker->shapes, at, record) && record_has(record, FIELD_TYPE) ? VERDICT_YES
                                                                                                       : VERDICT_NO;
}

static bool refuse_line(EntryWorker *worker, Text line, uint32_t number) {
    Scanner *scanner = &worker->scanner;
    Scanner from_top = *scanner;
    from_top.depth = 0;
    Value value;
    const char *after = scan_value(&from_top, line.data, &value);
    if (!after && from_top.fault == FAULT_DEPTH) return fail_depth_limit(&worker->piece->report.error);
    if (after) scan_fail(&from_top, FAULT_TRAILING_TEXT, scan_space(scanner, after));
    bool is_at_end = from_top.fault_at >= text_end(text_trim(line));
    const char *words = !is_at_end ? fault_words(from_top.fault)
                        : after    ? "not a JSON object"
                                   : "unexpected end of data";
    return entries_refuse(worker, number, DAMAGE_JUNK, REFUSED_SYNTAX, text_of(words));
}

// Returns where to go on, or NULL after an error.
static const char *mend_or_skip(EntryWorker *worker, const char *at, uint32_t number) {
    Repair *repair = &worker->repair;
    ReadReport *report = &worker->piece->report;
    bool is_cut = *at == '{' && scan_ran_out(&worker->scanner);
    RepairOutcome outcome = *at != '{'                             ? REPAIR_HOPELESS
                            : worker->scanner.fault == FAULT_DEPTH ? REPAIR_TOO_DEEP
                                                                   : repair_value(repair, at);
    if (outcome == REPAIR_TOO_DEEP) fail_depth_limit(&report->error);
    if (repair->text.failed) fail_memory(&report->error);
    if (report->error.status != WS_OK) return NULL;
    if (outcome == REPAIR_DONE) {
        damage_note_each(&report->damage, repair->damage, AT_LINE, number);
        return entries_deliver_copy(worker, &repair->text, number) ? repair->after : NULL;
    }
    damage_note(&report->damage, is_cut ? DAMAGE_CUT : DAMAGE_JUNK, AT_LINE, number);
    Verdict verdict;
    return repair_find_record(repair, at + 1, &verdict);
}

// A crash can leave whole entries on a line that also holds junk.
static bool salvage_line(EntryWorker *worker, Text line, uint32_t number) {
    Repair *repair = &worker->repair;
    repair->end = text_end(line);
    repair->is_last = true;
    repair->starts_record = starts_entry;
    repair->context = worker;
    for (const char *at = line.data; (at = scan_space(&worker->scanner, at)) < repair->end;) {
        const char *after = scan_record(&worker->scanner, worker->shapes, at, &worker->entry.record);
        if (after && !entries_deliver(worker, text_between(at, after), number)) return false;
        at = after ? after : mend_or_skip(worker, at, number);
        if (!at) return false;
    }
    return true;
}

// A hole in a file reads as zeros, and can be far longer than any record. One zero stands for all of it.
static const char *shorten_hole(const char *at, const char *end) {
    while (at + 1 < end && !at[0] && !at[1])
        at++;
    return at;
}

static void parse_lines(EntryWorker *worker, Piece *piece) {
    Scanner *scanner = &worker->scanner;
    const char *at = piece->text.data, *end = text_end(piece->text);
    uint32_t number = 0;
    for (; (at = scan_space(scanner, at)) < end; at++, number++) {
        if (*at == '\n') continue;
        const char *after = scan_record(scanner, worker->shapes, at, &worker->entry.record);
        const char *stop = after ? scan_space(scanner, after) : at;
        bool is_clean = after && (*stop == '\n' || stop == end);
        if (UNLIKELY(*stop != '\n')) {
            stop = memchr(stop, '\n', (size_t)(end - stop));
            if (!stop && !piece->is_last) break;
            if (!stop) stop = end;
        }
        bool ok;
        if (LIKELY(is_clean))
            ok = entries_deliver(worker, text_between(at, after), number);
        else if (worker->handler->refuse)
            ok = refuse_line(worker, text_between(at, stop), number);
        else
            ok = salvage_line(worker, text_between(at, stop), number);
        if (!ok) break;
        at = stop - (stop == end);
    }
    piece->consumed = (size_t)(shorten_hole(at, end) - piece->text.data);
    piece->advance = number;
}

static const char *guess_line(Text text) {
    const char *feed = memchr(text.data, '\n', text.length);
    return feed ? feed + 1 : NULL;
}

static bool is_telling_key(Value key) {
    static const char *const KEYS[] = {"active_mask",
                                       "block",
                                       "callstack_id",
                                       "capture_config",
                                       "cluster_dim",
                                       "cpu_callstack",
                                       "cubin_path",
                                       "pc",
                                       "sass",
                                       "cta",
                                       "ctx",
                                       "frames",
                                       "func_addr",
                                       "grid",
                                       "grid_launch_id",
                                       "instructions",
                                       "kernel_checksum",
                                       "kernel_launch_id",
                                       "mangled_name",
                                       "opcode_id",
                                       "trace_index",
                                       "warp"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (value_is(key, KEYS[i])) return true;
    return false;
}

// Keys are written in byte order, so a header's `type` can lie megabytes in. Other keys have to do.
static bool looks_like_entry(Scanner *scanner, const char *at) {
    size_t signs = 0;
    bool has_warp = false;
    for (Value key, value; at && (*at == '{' || *at == ',');) {
        at = scan_key(scanner, scan_space(scanner, at + 1), &key);
        if (!at) break;
        if (value_is(key, "ph") || value_is(key, "traceEvents")) return false;
        signs += is_telling_key(key);
        has_warp |= value_is(key, "warp");
        at = scan_value(scanner, at, &value);
        if (!at) break;
        if (text_is(field_current_key(value_inside(key)), "type") && entry_type_of(value) != ENTRY_UNKNOWN) return true;
        at = scan_space(scanner, at);
    }
    return signs >= 2 && (has_warp || !at); // a whole line without a type has to name a warp
}

static bool recognize(Text start) {
    enum { LINES_TRIED = 32 };
    Scanner scanner = scanner_make(true, true);
    scanner.end = text_end(start);
    if (text_find(start, "\"traceEvents\":") || text_find(start, "\"ph\":")) return false;
    if (text_starts(start, "[") && text_starts(text_trim(text_from(start, 1)), "{")) return false;
    Text line;
    for (int tried = 0; tried < LINES_TRIED && text_split(&start, '\n', &line); tried += text_trim(line).length > 0) {
        const char *brace = memchr(line.data, '{', line.length);
        if (brace && looks_like_entry(&scanner, brace)) return true;
    }
    return false;
}

const EntrySyntax NDJSON_SYNTAX = {recognize, guess_line, parse_lines};
