#include "compat/cutracer/record_diff.h"

#include <inttypes.h>

#include "json/python.h"

Text checked_sass(const InstrTrace *trace, const CheckedEntry *entry) {
    return entry->record.sass == NONE ? TEXT("") : text_trim(trace->sass.items[entry->record.sass].text);
}

// Counts the difference. Returns where to describe it, or NULL if it is not the first of its kind.
static Buffer *begin(RecordDiff *diff, int kind, const CheckedEntry *text, const CheckedEntry *json) {
    if (diff->counts[kind]++) return NULL;
    buffer_format(&diff->first[kind],
                  "%s mismatch at record %" PRIu64 " (text line %" PRIu64 ", JSON line %" PRIu64 "): ",
                  kind == DIFF_ORDER ? "Order" : "Value", diff->pairs, text->line, json->line);
    return &diff->first[kind];
}

static void describe(Buffer *out, const char *side, const InstrTrace *trace, const CheckedEntry *entry) {
    buffer_format(out, "%s%s of warp %u in CTA %" PRIu64 ",%" PRIu64 ",%" PRIu64, side,
                  entry_type_name(entry->parsed.type).data, entry->parsed.warp, entry->cta[0], entry->cta[1],
                  entry->cta[2]);
    if (entry->parsed.has_pc)
        buffer_format(out, " at 0x%" PRIx64 " of launch %" PRIu64, entry->parsed.pc, entry->parsed.launch_id);
    buffer_char(out, ' ');
    python_repr_text(out, checked_sass(trace, entry));
}

// Narrows two lists down to their first items that differ, and writes the way there. A list that is left out is empty.
static bool find_difference(Value *a, Value *b, Buffer *path) { // NOLINT(misc-no-recursion): schemas bound the depth
    if (text_equal(value_source(*a), value_source(*b))) return false;
    if (value_is_number(*a) || value_is_number(*b)) return true;
    Cursor as = cursor_of_list(*a), bs = cursor_of_list(*b);
    for (size_t index = 0, length = path->length;; index++, path->length = length) {
        *a = *b = (Value){0};
        bool has_a = cursor_item(&as, a), has_b = cursor_item(&bs, b);
        if (!has_a && !has_b) return false;
        buffer_format(path, "[%zu]", index);
        if (has_a != has_b || find_difference(a, b, path)) return true;
    }
}

static void compare_values(RecordDiff *diff, const CheckedEntry *text, const CheckedEntry *json) {
    static const char *const KEYS[] = {"regs", "uregs", "addrs"};
    Buffer path = {0};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++, path.length = 0) {
        if ((text->record.kind == RECORD_ADDRESSES) != !strcmp(KEYS[i], "addrs")) continue;
        Value a = value_member(text->source, KEYS[i]), b = value_member(json->source, KEYS[i]);
        if (!find_difference(&a, &b, &path)) continue;
        Buffer *out = begin(diff, DIFF_VALUE, text, json);
        if (!out) break;
        buffer_format(out, "%s%.*s text=", KEYS[i], TEXT_ARGS(buffer_view(&path)));
        python_repr(out, a);
        buffer_string(out, ", json=");
        python_repr(out, b);
        break;
    }
    buffer_free(&path);
}

void record_diff_add(RecordDiff *diff, const InstrTrace *text_trace, const CheckedEntry *text,
                     const InstrTrace *json_trace, const CheckedEntry *json) {
    bool is_same_step = text->record.kind == json->record.kind && text->parsed.warp == json->parsed.warp &&
                        !memcmp(text->cta, json->cta, sizeof text->cta) &&
                        (!text->parsed.has_pc ||
                         (text->parsed.pc == json->parsed.pc && text->parsed.launch_id == json->parsed.launch_id)) &&
                        text_equal(checked_sass(text_trace, text), checked_sass(json_trace, json));
    Buffer *out = is_same_step ? NULL : begin(diff, DIFF_ORDER, text, json);
    if (out) describe(out, "text=", text_trace, text);
    if (out) describe(out, ", json=", json_trace, json);
    if (is_same_step && text->record.kind != RECORD_OPCODE) compare_values(diff, text, json);
    diff->pairs++;
}

void record_diff_report(const RecordDiff *diff, Messages *differences) {
    for (int kind = 0; kind < DIFF_KINDS; kind++) {
        if (!diff->counts[kind]) continue;
        Buffer words = {.failed = diff->first[kind].failed};
        buffer_text(&words, buffer_view(&diff->first[kind]));
        if (diff->counts[kind] > 1) buffer_format(&words, " (and %" PRIu64 " more)", diff->counts[kind] - 1);
        messages_take(differences, &words);
    }
}

void record_diff_free(RecordDiff *diff) {
    for (int kind = 0; kind < DIFF_KINDS; kind++)
        buffer_free(&diff->first[kind]);
}
