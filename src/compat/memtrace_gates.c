#include "compat/memtrace_gates.h"

#include <inttypes.h>

#include "base/symbols.h"
#include "base/utf8.h"
#include "json/emit.h"

static void add_rust_string(Buffer *out, Text text) {
    static const char SPECIAL[] = "\"\\\n\r\t", LETTERS[] = "\"\\nrt";
    buffer_char(out, '"');
    for (Rune rune; text.length; text = text_from(text, rune.length)) {
        rune = utf8_decode(text.data, text.length);
        const char *special = text.data[0] ? strchr(SPECIAL, text.data[0]) : NULL;
        if (special || !rune.code)
            buffer_format(out, "\\%c", special ? LETTERS[special - SPECIAL] : '0');
        else if (rune.code < 0x20 || (rune.code >= 0x7f && rune.code < 0xa0))
            buffer_format(out, "\\u{%x}", rune.code);
        else
            utf8_append(out, rune.code);
    }
    buffer_char(out, '"');
}

// As Python's, but "1e16" and "1e-7".
static void add_rust_real(Buffer *out, double number) {
    size_t start = out->length;
    emit_real(out, number);
    const char *mark = text_find(text_from(buffer_view(out), start), "e");
    int64_t power;
    if (!mark || !text_to_int(text_between(mark + 1 + (mark[1] == '+'), text_end(buffer_view(out))), &power)) return;
    out->length = (size_t)(mark + 1 - out->data);
    buffer_int(out, power);
}

static void check_schema(Value root, Value list, Buffer *out) {
    static const char *const KEYS[] = {"ph", "ts", "name"};
    Value unit = value_member(root, "displayTimeUnit"), event;
    Buffer scratch = {0};
    if (root.kind != VALUE_OBJECT) {
        buffer_string(out, "NotAnObject");
    } else if (value_is_string(unit) && !value_is(unit, "ns") && !value_is(unit, "ms")) {
        buffer_string(out, "InvalidDisplayTimeUnit { got: ");
        add_rust_string(out, value_text(unit, &scratch));
        buffer_string(out, " }");
    } else if (!value_is_list(list)) {
        buffer_string(out, list.kind ? "TraceEventsNotArray" : "MissingTraceEvents");
    }
    buffer_free(&scratch);
    size_t index = 0;
    for (Cursor events = cursor_of_list(list); !out->length && cursor_item(&events, &event); index++) {
        if (event.kind != VALUE_OBJECT) buffer_format(out, "EventNotAnObject { index: %zu }", index);
        for (size_t i = 0; i < COUNT_OF(KEYS) && !out->length; i++)
            if (!value_member(event, KEYS[i]).kind)
                buffer_format(out, "EventMissingField { index: %zu, field: \"%s\" }", index, KEYS[i]);
    }
    if (!out->length && !index) buffer_string(out, "TraceEventsEmpty");
    if (!out->length) buffer_format(out, "Ok { event_count: %zu }", index);
}

// What is not of the right type counts as 0.
static int64_t integer_of(Value event, const char *key) {
    Value value = value_member(event, key);
    int64_t number;
    return value_is_number(value) && value_to_int(value, &number) ? number : 0;
}

static double time_of(Value event) {
    Value value = value_member(event, "ts");
    double time;
    return value_is_number(value) && value_to_real(value, &time) ? time : 0;
}

static void check_time(Value list, Buffer *out) {
    Symbols tracks = {0};
    ARRAY(double) last = {0};
    Value event;
    size_t index = 0;
    for (Cursor events = cursor_of_list(list); !out->length && !out->failed && cursor_item(&events, &event); index++) {
        int64_t ids[] = {integer_of(event, "pid"), integer_of(event, "tid")};
        uint32_t track = symbols_id(&tracks, (Text){(const char *)ids, sizeof ids});
        double time = time_of(event);
        out->failed |= track == NONE || (track == last.count && !ARRAY_ADD(last, time));
        if (track >= last.count) break;
        if (time < last.items[track]) {
            buffer_format(out, "NonMonotonic { index: %zu, pid: %" PRId64 ", tid: %" PRId64 ", prev_ts: ", index,
                          ids[0], ids[1]);
            add_rust_real(out, last.items[track]);
            buffer_string(out, ", got_ts: ");
            add_rust_real(out, time);
            buffer_string(out, " }");
        }
        last.items[track] = time;
    }
    if (!out->length) buffer_string(out, "Ok");
    symbols_free(&tracks);
    ARRAY_FREE(last);
}

typedef struct Use {
    int64_t device;
    Text address;
    double time;
    size_t index;
    bool is_alloc;
} Use;

typedef ARRAY(Use) Uses;

static int by_block_and_time(const void *left, const void *right) {
    const Use *a = left, *b = right;
    if (!text_equal(a->address, b->address)) return text_compare(a->address, b->address);
    if (a->device != b->device) return COMPARE(a->device, b->device);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->index, b->index);
}

static void gather_uses(Value list, Uses *uses, Symbols *addresses, Buffer *out) {
    Buffer scratch = {0};
    Value event;
    size_t index = 0;
    for (Cursor events = cursor_of_list(list); !out->length && cursor_item(&events, &event); index++) {
        Value name = value_member(event, "name");
        bool is_alloc = value_is(name, "alloc");
        if (!is_alloc && !value_is(name, "free")) continue;
        Value address = value_member(value_member(event, "args"), "addr");
        if (is_alloc && !value_is_string(address)) buffer_format(out, "AllocMissingAddr { index: %zu }", index);
        if (!value_is_string(address)) continue;
        const Symbol *text = symbols_intern(addresses, value_text(address, &scratch));
        out->failed |= !text || !ARRAY_ADD(*uses, (Use){integer_of(event, "pid"), symbol_text(text), time_of(event),
                                                        index, is_alloc});
    }
    buffer_free(&scratch);
}

// Lists, once each and in byte order, the addresses at which some device is left with a block, or frees none.
static void list_orphans(const Uses *uses, bool of_allocs, Buffer *out) {
    const Use *listed = NULL;
    size_t live = 0;
    for (size_t i = 0; i < uses->count; i++) {
        const Use *use = &uses->items[i];
        bool is_last =
            i + 1 == uses->count || use[1].device != use->device || !text_equal(use[1].address, use->address);
        bool is_stray_free = !use->is_alloc && !live;
        live = use->is_alloc ? live + 1 : live - !is_stray_free;
        if ((of_allocs ? is_last && live : is_stray_free) && !(listed && text_equal(listed->address, use->address))) {
            buffer_string(out, listed      ? ", "
                               : of_allocs ? "OrphanAllocs { addresses: ["
                                           : "OrphanFrees { addresses: [");
            add_rust_string(out, use->address);
            listed = use;
        }
        if (is_last) live = 0;
    }
    if (listed) buffer_string(out, "] }");
}

static void check_pairing(Value list, Buffer *out) {
    Uses uses = {0};
    Symbols addresses = {0};
    gather_uses(list, &uses, &addresses, out);
    ARRAY_SORT(uses, by_block_and_time);
    if (!out->length) list_orphans(&uses, true, out);
    if (!out->length) list_orphans(&uses, false, out);
    if (!out->length) buffer_string(out, "Ok");
    ARRAY_FREE(uses);
    symbols_free(&addresses);
}

void memtrace_run_gates(Value root, Buffer outcomes[GATES]) {
    Value list = value_member(root, "traceEvents");
    check_schema(root, list, &outcomes[GATE_SCHEMA]);
    check_pairing(list, &outcomes[GATE_PAIRING]);
    check_time(list, &outcomes[GATE_TIME]);
}
