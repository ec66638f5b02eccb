#include "compat/sanitizer/report.h"

// What follows the first `mark`. Without data if there is none.
static Text after(Text text, const char *mark) {
    const char *at = text.length ? text_find(text, mark) : NULL;
    return at ? text_between(at + strlen(mark), text_end(text)) : (Text){0};
}

static Text before(Text text, const char *mark) {
    const char *at = text.length ? text_find(text, mark) : NULL;
    return at ? text_between(text.data, at) : text;
}

static bool has(Text text, const char *part) {
    return after(text, part).data;
}

int64_t leading_count(Text text) {
    int64_t count = text.length && is_digit(*text.data) ? 0 : -1;
    for (size_t i = 0; count >= 0 && i < text.length && (is_digit(text.data[i]) || text.data[i] == ','); i++)
        if (text.data[i] != ',') count = count > (INT64_MAX - 9) / 10 ? -1 : count * 10 + (text.data[i] - '0');
    return count;
}

// "FUNCTION+0xPC in FILE:LINE", or in older versions "0xPC in FILE:LINE:FUNCTION". All but the pc may be missing.
static CodePlace parse_place(Text text) {
    CodePlace place = {0};
    Text code = before(text, " in "), rest = after(text, " in ");
    if (text_starts(code, "0x")) {
        place.pc = code;
        place.function = rest;
        Text digits = after(rest, ":");
        if (digits.data && text_take_digits(&digits, 10).length && text_skip(&digits, ":"))
            place = (CodePlace){.function = digits, code, text_between(rest.data, digits.data - 1)};
        return place;
    }
    place.function = code;
    place.source = rest;
    for (size_t at = code.length; at-- > 1 && !place.pc.data;) {
        if (!text_starts(text_from(code, at), "0x") || (code.data[at - 1] != '+' && code.data[at - 1] != ':')) continue;
        place.pc = text_from(code, at);
        place.function.length = at - 1;
    }
    return place;
}

// "Write access at PLACE [3 hazards]", or "Write Thread (0,0,0) at PLACE".
static CodePlace parse_access(Text text) {
    Text where = after(text, " at ");
    if (where.data && (text_ends(where, " hazards]") || text_ends(where, " hazard]")))
        where = text_trim(text_between(where.data, memrchr(where.data, '[', where.length) ?: text_end(where)));
    CodePlace place = parse_place(where);
    place.access = before(text, " ");
    return place;
}

static int64_t hazards_of(Text line) {
    const char *open = text_ends(line, "]") ? memrchr(line.data, '[', line.length) : NULL;
    return open ? leading_count(text_between(open + 1, text_end(line))) : -1;
}

static Text triple_after(Text text, const char *mark) {
    return before(after(text, mark), ")");
}

static bool is_toolkits(const CodePlace *place) {
    return text_starts(place->function, "__cuda_") || text_starts(place->function, "$__internal") ||
           text_starts(place->function, "NVIDIA Internal") ||
           (has(place->source, "cuda") && has(place->source, "/include/"));
}

// How likely a frame is to be the user's own: 0 for CUDA's, 1 for a library's, 2 for their Python.
static int rank_of_host_frame(Text frame) {
    Text name = before(frame, " ");
    bool is_driver_call = name.length > 2 && text_starts(name, "cu") && name.data[2] >= 'A' && name.data[2] <= 'Z';
    if (!name.length || *name.data == '[' || is_driver_call || text_starts(name, "cuda") || has(name, "__cuda") ||
        has(name, "libcuda") || has(frame, "__device_stub") || has(frame, "cudaLaunchKernel"))
        return 0;
    return has(frame, ".py:") && !has(frame, "-packages/") ? 2 : 1;
}

static void take_severity(Problem *report) {
    static const char *const WORDS[] = {"info:", "warning:", "error:", "fatal:"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        size_t length = strlen(WORDS[i]);
        if (report->title.length < length || !text_is_any_case((Text){report->title.data, length}, WORDS[i])) continue;
        report->title = text_trim(text_from(report->title, length));
        report->severity = (ws_severity)MIN(i, (size_t)WS_SEVERITY_ERROR);
    }
}

static void take_thread(Problem *report, Text line, const char *mark) {
    if (!report->thread.data) report->thread = triple_after(line, mark);
    if (!report->block.data) report->block = triple_after(line, "in block (");
}

static void read_body(Problem *report, Text body, Buffer *detail) {
    int host_rank = 0;
    bool is_in_stack = false;
    for (Text line; text_split(&body, '\n', &line);) {
        if (text_skip(&line, "Host Frame:")) {
            line = text_trim(line);
            if (rank_of_host_frame(line) > host_rank) report->host_frame = before(line, " [0x");
            host_rank = MAX(host_rank, rank_of_host_frame(line));
        } else if (text_skip(&line, "Device Frame:")) {
            CodePlace caller = parse_place(text_trim(line));
            if (is_toolkits(&report->place) && !is_toolkits(&caller)) report->place = caller;
        } else if ((is_in_stack |= text_starts(line, "Saved host backtrace"))) {
            continue;
        } else if (text_skip(&line, "at ")) {
            report->place = parse_place(line);
        } else if (text_starts(line, "by thread")) {
            take_thread(report, line, "thread (");
        } else if (has(line, " Thread (")) {
            take_thread(report, line, "Thread (");
            *(report->place.access.data ? &report->other_place : &report->place) = parse_access(line);
        } else if (line.length && !text_starts(line, "Sync mask")) {
            if (detail->length) buffer_string(detail, text_starts(line, "and ") ? " " : "; ");
            buffer_text(detail, line);
        }
    }
}

// The first access races with each of those under it.
static bool add_races(Problem *report, Text body, Problems *problems) {
    report->place = parse_access(after(report->title, "between "));
    report->title = before(report->title, " between ");
    bool has_pair = false;
    for (Text line; text_split(&body, '\n', &line);) {
        if (!text_skip(&line, "and ")) continue;
        report->other_place = parse_access(line);
        report->hazards = hazards_of(line);
        has_pair = true;
        if (!problems_add(problems, report)) return false;
    }
    return has_pair || problems_add(problems, report);
}

bool report_parse(Text lines, const char *path, uint64_t line, Problems *problems) {
    Problem report = {.hazards = -1, .bytes = -1, .path = path, .line = line};
    text_split(&lines, '\n', &report.title);
    bool is_race = has(report.title, "Race reported between ");
    Buffer detail = {0};
    if (!is_race) read_body(&report, lines, &detail);
    report.detail = buffer_view(&detail);
    report.kind = problem_kind(report.title, report.detail);
    report.severity = report.thread.data ? WS_SEVERITY_ERROR : report.kind->severity;
    take_severity(&report);
    if (report.kind->is_gap) report.severity = WS_SEVERITY_WARNING;
    take_thread(&report, report.title, "starting at (");
    if (has(report.title, "hazard detected")) {
        report.hazards = 1;
        report.title = before(report.title, " in block ");
    }
    if (text_starts(report.title, "Leaked ")) report.bytes = leading_count(after(report.title, "Leaked "));
    bool ok = !detail.failed && (is_race ? add_races(&report, lines, problems) : problems_add(problems, &report));
    buffer_free(&detail);
    return ok;
}
