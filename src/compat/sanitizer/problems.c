#include "compat/sanitizer/problems.h"

#define CHECK_BOUNDS "Check the index against the allocation's size, above all in the last block."
#define ORDER_THEM "Put a barrier between the two accesses: __syncthreads(), or __syncwarp() within a warp."
#define GAP(part, advice)                                                                                              \
    { part, NULL, "incomplete-check", WS_SEVERITY_WARNING, advice, true }

// The first that fits is taken.
static const ProblemKind KINDS[] = {
    {"Race reported", NULL, "data-race", WS_SEVERITY_ERROR, ORDER_THEM},
    {"hazard detected", NULL, "data-race", WS_SEVERITY_ERROR, ORDER_THEM},
    {"Potential invalid __shared__", NULL, "cluster-race", WS_SEVERITY_ERROR,
     "Synchronise the cluster before the first access to another block's memory, and before any block exits."},
    {"Invalid __", "misaligned", "misaligned-access", WS_SEVERITY_ERROR,
     "An address must be a multiple of the access's size. Check casts to wider types."},
    {"Invalid __", "out of bounds", "out-of-bounds", WS_SEVERITY_ERROR, CHECK_BOUNDS},
    {"Invalid __", NULL, "invalid-access", WS_SEVERITY_ERROR},
    {"Uninitialized", NULL, "uninitialised-read", WS_SEVERITY_ERROR, "Write or clear this memory before it is read."},
    {"Unused __", NULL, "unused-memory", WS_SEVERITY_WARNING, "The allocation could be smaller."},
    {"Unused memory", NULL, "unused-memory", WS_SEVERITY_WARNING, "The allocation could be smaller."},
    {"Barrier error", NULL, "barrier-error", WS_SEVERITY_ERROR,
     "Every thread that a barrier or its mask names must reach it, and no other."},
    {"Deadlock detected", NULL, "hang", WS_SEVERITY_ERROR},
    {" called by threads", NULL, "sync-event", WS_SEVERITY_INFO},
    {"Leaked ", NULL, "leak", WS_SEVERITY_ERROR,
     "Free it before its context ends. A framework's cache shows here too."},
    {"Malloc/Free error", NULL, "bad-free", WS_SEVERITY_ERROR},
    {"Program hit", NULL, "cuda-error", WS_SEVERITY_ERROR,
     "After a kernel's fault every later call fails too, so start with the first report."},
    {"Target application returned", NULL, "program-failed", WS_SEVERITY_INFO},
    GAP("Maximum number", "Mend what was found and run again, or check fewer kernels with --kernel-name."),
    GAP("Detected overflow", NULL),
    GAP("Internal Sanitizer Error", NULL),
    GAP("terminate successfully", NULL),
    GAP("terminated before first instrumented", "The program made no CUDA call that the sanitizer saw."),
    GAP("not supported", NULL),
    GAP("No attachable process", NULL),
    GAP("Unable to", NULL),
    GAP("Failed to", NULL),
    {"", NULL, "sanitizer-report", WS_SEVERITY_WARNING},
};

const ProblemKind *problem_kind(Text title, Text detail) {
    const ProblemKind *kind = KINDS;
    while (*kind->title_part &&
           !(text_find(title, kind->title_part) && (!kind->detail_part || text_find(detail, kind->detail_part))))
        kind++;
    return kind;
}

// Addresses, sizes and indexes differ among the reports of one fault.
static void add_without_numbers(Buffer *key, Text text) {
    bool is_in_number = false;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        is_in_number = is_digit(c) || (is_in_number && (hex_digit(c) >= 0 || c == 'x' || c == ','));
        if (!is_in_number) buffer_char(key, c);
    }
}

static void add_part(Buffer *key, Text text) {
    buffer_char(key, '\n');
    buffer_text(key, text);
}

static void add_place(Buffer *key, const CodePlace *place) {
    add_part(key, place->function);
    add_part(key, place->pc);
    add_part(key, place->source);
}

static uint32_t number_of(Problems *problems, const Problem *report) {
    Buffer key = {0};
    buffer_format(&key, "%s %d ", report->kind->code, report->severity);
    add_without_numbers(&key, report->title);
    add_place(&key, &report->place);
    add_place(&key, &report->other_place);
    if (!report->place.pc.data) add_part(&key, report->host_frame);
    uint32_t number = key.failed ? NONE : symbols_id(&problems->keys, buffer_view(&key));
    buffer_free(&key);
    return number;
}

bool problems_add(Problems *problems, const Problem *report) {
    uint32_t number = number_of(problems, report);
    if (number == NONE) return false;
    if (number < problems->list.count) {
        Problem *known = &problems->list.items[number];
        known->reports++;
        if (report->hazards >= 0) known->hazards = add_saturating(MAX(known->hazards, 0), report->hazards);
        if (report->bytes >= 0) known->bytes = add_saturating(MAX(known->bytes, 0), report->bytes);
        return true;
    }
    Problem kept = *report;
    CodePlace *a = &kept.place, *b = &kept.other_place;
    Text *texts[] = {&kept.title, &kept.detail, &kept.thread, &kept.block,  &kept.host_frame, &a->access, &a->function,
                     &a->pc,      &a->source,   &b->access,   &b->function, &b->pc,           &b->source};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        bool is_known = texts[i]->length;
        *texts[i] = is_known ? arena_copy(&problems->texts, *texts[i]) : (Text){0};
        if (is_known && !texts[i]->data) return false;
    }
    kept.reports = 1;
    return ARRAY_ADD(problems->list, kept);
}

void problems_free(Problems *problems) {
    ARRAY_FREE(problems->list);
    symbols_free(&problems->keys);
    arena_free(&problems->texts);
}
