// The scanner against Jansson, and its vector version against its portable one.
#include <jansson.h>

#include "random_json.h"
#include "json/emit.h"
#include "json/record.h"

enum { DOCUMENTS = 20000, JANSSON_FLAGS = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL };

typedef struct Scan {
    Scanner scanner;
    Value value;
    const char *after;
} Scan;

static Scan scan_all(const Buffer *text, bool portable) {
    Scan scan = {scanner_make(portable, false)};
    scan.scanner.end = text->data + text->length;
    scan.after = scan_value(&scan.scanner, scan_space(&scan.scanner, text->data), &scan.value);
    return scan;
}

static bool is_whole(const Scan *scan) {
    return scan->after && scan_space(&scan->scanner, scan->after) == scan->scanner.end;
}

static void make_document(Chance *chance, Buffer *text, size_t mutations) {
    text->length = 0;
    random_value(chance, text, 3);
    while (mutations--)
        mutate_buffer(chance, text);
    assert_true(buffer_seal(text));
}

static void assert_reads_back_as(const Buffer *text, json_t *wanted) {
    json_t *again = json_loadb(text->data, text->length, JANSSON_FLAGS, NULL);
    assert_true(json_equal(again, wanted));
    json_decref(again);
}

static void accepts_what_jansson_accepts(void **state) {
    Chance chance = {1};
    Buffer text = {0}, written = {0};
    size_t refused = 0;
    for (int i = 0; i < DOCUMENTS; i++) {
        make_document(&chance, &text, i % 3);
        json_error_t why;
        json_t *oracle = json_loadb(text.data, text.length, JANSSON_FLAGS, &why);
        // The grammar allows these, and Jansson does not.
        if (!oracle &&
            (strstr(why.text, "overflow") || strstr(why.text, "invalid Unicode") || strstr(why.text, "NUL byte")))
            continue;
        Scan scan = scan_all(&text, false);
        if (is_whole(&scan) != (oracle != NULL)) fail_msg("disagree on: %s", text.data);
        refused += !oracle;
        if (!oracle) continue;
        written.length = 0;
        emit_compact(&written, scan.value);
        assert_reads_back_as(&written, oracle);
        written.length = 0;
        emit_indented(&written, scan.value, 0);
        assert_reads_back_as(&written, oracle);
        json_decref(oracle);
    }
    assert_in_range(refused, DOCUMENTS / 4, DOCUMENTS * 2 / 3);
    buffer_free(&text);
    buffer_free(&written);
}

static ValueKind plain_kind(Value value) {
    return value_is_list(value) ? VALUE_LIST : value.kind;
}

static void vector_and_portable_agree(void **state) {
    Chance chance = {2};
    Buffer text = {0};
    for (int i = 0; i < 5 * DOCUMENTS; i++) {
        make_document(&chance, &text, i % 3);
        Scan fast = scan_all(&text, false), plain = scan_all(&text, true);
        if (fast.after != plain.after) fail_msg("disagree on: %s", text.data);
        if (!fast.after) {
            assert_int_equal(fast.scanner.fault, plain.scanner.fault);
            assert_ptr_equal(fast.scanner.fault_at, plain.scanner.fault_at);
            continue;
        }
        assert_int_equal(plain_kind(fast.value), plain_kind(plain.value));
        if (fast.value.kind != VALUE_DIGIT_LIST) continue;
        ListShape a = fast.scanner.code->measure_list(fast.value), b = SCAN_PORTABLE.measure_list(fast.value);
        assert_memory_equal(&a, &b, sizeof a);
    }
    buffer_free(&text);
}

static void a_cut_is_told_from_a_fault(void **state) {
    Chance chance = {3};
    Buffer whole = {0}, cut = {0};
    for (int i = 0; i < 200; i++) {
        whole.length = 0;
        buffer_char(&whole, '[');
        random_value(&chance, &whole, 2);
        for (size_t length = 0; length <= whole.length; length++) {
            cut.length = 0;
            buffer_add(&cut, whole.data, length);
            assert_true(buffer_seal(&cut));
            Scan scan = scan_all(&cut, length % 2);
            assert_null(scan.after);
            assert_true(scan_ran_out(&scan.scanner));
        }
    }
    buffer_free(&whole);
    buffer_free(&cut);
}

static void nesting_stops_at_its_limit(void **state) {
    for (size_t depth = DEEPEST_NESTING; depth <= DEEPEST_NESTING + 1; depth++) {
        Buffer text = {0};
        buffer_repeat(&text, "[", depth);
        buffer_repeat(&text, "]", depth);
        assert_true(buffer_seal(&text));
        Scan scan = scan_all(&text, false);
        assert_int_equal(is_whole(&scan), depth == DEEPEST_NESTING);
        if (!scan.after) assert_int_equal(scan.scanner.fault, FAULT_DEPTH);
        buffer_free(&text);
    }
}

enum { SLOT_ID, SLOT_NAME, SLOT_LIST, SLOT_KIND, SLOT_PLACE, SLOT_TIME };
static const Field FIELDS[] = {{"id", SLOT_ID},
                               {"name", SLOT_NAME},
                               {"list", SLOT_LIST},
                               {"kind", SLOT_KIND, .forks = FORKS_BY_KIND},
                               {"place", SLOT_PLACE, .forks = FORKS_BY_PLACE},
                               {"args", NESTED_FIELDS},
                               {"time", SLOT_TIME, "args"}};

// Long runs of few layouts and of steady lengths, so that leaps are in use when something odd arrives.
static void make_record(Chance *chance, Buffer *text, int serial, size_t places) {
    text->length = 0;
    buffer_format(text, "{\"kind\":\"k%zu\",\"id\":%zu,\"place\":%zu,\"name\":\"steady\", \"", below(chance, 3),
                  (size_t)serial + below(chance, 9), below(chance, places));
    buffer_repeat(text, "a long key ", serial % 7 ? 1 : 12);
    buffer_format(text, "\":null,\"list\":[%zu,%s0,0],\"args\":", 10 + below(chance, 90), serial / 5000 % 2 ? " " : "");
    if (serial % 1000 == 500)
        random_value(chance, text, 2);
    else
        buffer_format(text, "{\"time\":%zu.%03zu}", serial / 9000 % 2 ? below(chance, 200) : 1000 + below(chance, 9000),
                      below(chance, 1000));
    buffer_char(text, '}');
    if (serial % 15 == 0) mutate_buffer(chance, text);
    assert_true(buffer_seal(text));
}

static void assert_same_value(Value a, Value b) {
    assert_ptr_equal(a.data, b.data);
    assert_int_equal(a.length, b.length);
    assert_int_equal(plain_kind(a), plain_kind(b));
}

static void assert_picks_as_in_general(Shapes *shapes, const Buffer *text, bool portable) {
    Scan general = scan_all(text, true);
    Scanner scanner = scanner_make(portable, false);
    scanner.end = general.scanner.end;
    Record record;
    const char *after = scan_record(&scanner, shapes, text->data, &record);
    assert_ptr_equal(after, text->data[0] == '{' ? general.after : NULL);
    if (!after) return;
    for (unsigned slot = 0; slot < SLOT_TIME; slot++)
        assert_same_value(record_get(&record, slot), value_member(general.value, FIELDS[slot].key));
    assert_same_value(record_get(&record, SLOT_TIME), value_member(value_member(general.value, "args"), "time"));
}

// Each round starts afresh, since what the mutations teach soon uses up the forks.
static void learned_layouts_change_nothing(void **state) {
    Chance chance = {4};
    Buffer text = {0};
    for (int round = 0, serial = 0; round < 40; round++) {
        Shapes *shapes = shapes_new(FIELDS, COUNT_OF(FIELDS));
        for (int left = round < 36 ? 2000 : 25000; left; left--) {
            make_record(&chance, &text, serial++, round % 3 ? 4 : 500);
            assert_picks_as_in_general(shapes, &text, round % 4 == 3);
        }
        free(shapes);
    }
    buffer_free(&text);
}

// Once it has been learnt.
static uint64_t layout_of(Shapes *shapes, const char *json) {
    Buffer text = {0};
    buffer_string(&text, json);
    assert_true(buffer_seal(&text));
    Scanner scanner = scanner_make(false, false);
    scanner.end = text.data + text.length;
    Record record;
    for (int time = 0; time < 3 && (!time || !record.layout); time++)
        assert_ptr_equal(scan_record(&scanner, shapes, text.data, &record), scanner.end);
    buffer_free(&text);
    return record.layout;
}

static void a_layout_stands_for_the_keys_and_the_values_that_fork(void **state) {
    Shapes *shapes = shapes_new(FIELDS, COUNT_OF(FIELDS)), *other = shapes_new(FIELDS, COUNT_OF(FIELDS));
    uint64_t layout = layout_of(shapes, "{\"kind\":\"a\",\"place\":12,\"id\":5}");
    assert_int_not_equal(layout, 0);
    assert_int_not_equal(layout, layout_of(shapes, "{\"kind\":\"b\",\"place\":12,\"id\":5}"));
    assert_int_not_equal(layout, layout_of(shapes, "{\"kind\":\"a\",\"place\":13,\"id\":5}"));
    assert_int_not_equal(layout, layout_of(shapes, "{\"kind\":\"a\",\"place\":123,\"id\":5}"));
    assert_int_not_equal(layout, layout_of(shapes, "{\"kind\":\"a\",\"place\":12,\"name\":5}"));
    assert_int_equal(layout, layout_of(shapes, "{\"kind\":\"a\",\"place\":12,\"id\":\"text\"}"));
    assert_int_equal(layout, layout_of(other, "{\"kind\":\"a\",\"place\":12,\"id\":[6]}"));
    char json[256];
    snprintf(json, sizeof json, "{\"kind\":\"a\",\"id\":5,\"place\":\"%0*d\"}", STEP_BYTES, 0);
    assert_int_equal(layout_of(shapes, json), 0);
    assert_int_equal(layout, layout_of(shapes, "{\"kind\":\"a\",\"place\":12,\"id\":5}"));
    for (int place = 0; place < 1000; place++) {
        snprintf(json, sizeof json, "{\"kind\":\"a\",\"place\":%d,\"id\":5}", place);
        layout = layout_of(shapes, json);
    }
    assert_int_equal(layout, 0);
    for (int time = 0; time < 20; time++)
        assert_int_equal(layout_of(shapes, "{\"kind\":\"a\",\"place\":12,\"id\":5}"), 0);
    free(shapes);
    free(other);
}

RUN_TESTS(TEST(accepts_what_jansson_accepts), TEST(vector_and_portable_agree), TEST(a_cut_is_told_from_a_fault),
          TEST(nesting_stops_at_its_limit), TEST(learned_layouts_change_nothing),
          TEST(a_layout_stands_for_the_keys_and_the_values_that_fork))
