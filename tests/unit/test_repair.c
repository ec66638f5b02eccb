#include "random_json.h"
#include "json/repair.h"

static Verdict never(void *context, const char *at) {
    return VERDICT_NO;
}

static RepairOutcome mend(Repair *repair, Buffer *text, bool is_last) {
    assert_true(buffer_seal(text));
    *repair = (Repair){text->data + text->length, is_last, never, .text = repair->text};
    return repair_value(repair, text->data);
}

static void each_kind_of_damage_is_mended(void **state) {
    static const struct {
        const char *damaged, *mended;
        DamageKind kind;
    } CASES[] = {
        {"{\"a\":\"f(\"x\")\",\"b\":1}", "{\"a\":\"f(\\\"x\\\")\",\"b\":1}", DAMAGE_BARE_QUOTE},
        {"{\"a\":\"5\" disk\"}", "{\"a\":\"5\\\" disk\"}", DAMAGE_BARE_QUOTE},
        {"{\"a\":\"{\"k\": \"v\", \"l\": \"w\"}!\",\"b\":1}",
         "{\"a\":\"{\\\"k\\\": \\\"v\\\", \\\"l\\\": \\\"w\\\"}!\",\"b\":1}", DAMAGE_BARE_QUOTE},
        {"[\"say \"hi\" now\", \"b\"]", "[\"say \\\"hi\\\" now\",\"b\"]", DAMAGE_BARE_QUOTE},
        {"{\"a\":\"C:\\src\\tools\"}", "{\"a\":\"C:\\\\src\\\\tools\"}", DAMAGE_BARE_BACKSLASH},
        {"{\"a\":\"C:\\temp\\\", \"b\":\"c\"}", "{\"a\":\"C:\\\\temp\\\\\",\"b\":\"c\"}", DAMAGE_BARE_BACKSLASH},
        {"{\"a\":\"x\ty\nz\"}", "{\"a\":\"x\\u0009y\\u000az\"}", DAMAGE_CONTROL_BYTE},
        {"{\"a\xff\":\"é\xe2\x82\"}", "{\"a\xef\xbf\xbd\":\"é\xef\xbf\xbd\"}", DAMAGE_UTF8},
        {"[inf, -nan, NaN, -Infinity, 1.#INF]", "[\"inf\",\"-nan\",\"NaN\",\"-Infinity\",\"1.#INF\"]",
         DAMAGE_NOT_FINITE},
        {"{\"a\": , \"b\":}", "{\"a\":null,\"b\":null}", DAMAGE_MISSING_VALUE},
        {"{,\"a\":[,1,,2,],,\"b\":\"c\",}", "{\"a\":[1,2],\"b\":\"c\"}", DAMAGE_STRAY_COMMA},
        {"{\"a\":1\n\"b\":\"c\" \"d\":2}", "{\"a\":1,\"b\":\"c\",\"d\":2}", DAMAGE_MISSING_COMMA},
    };
    Repair repair = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Buffer text = {0};
        buffer_string(&text, CASES[i].damaged);
        if (mend(&repair, &text, true) != REPAIR_DONE) fail_msg("not mended: %s", text.data);
        assert_string_equal(repair.text.data, CASES[i].mended);
        assert_int_equal(repair.damage, BIT(CASES[i].kind));
        buffer_free(&text);
    }
    buffer_free(&repair.text);
}

// Whatever comes out is valid, and a verdict on part of the text holds for all of it.
static void repairs_are_valid_and_final(void **state) {
    Chance chance = {1};
    Repair whole = {0}, part = {0};
    Buffer text = {0};
    size_t mended = 0;
    for (int i = 0; i < 30000; i++) {
        text.length = 0;
        random_value(&chance, &text, 2);
        mutate_buffer(&chance, &text);
        buffer_string(&text, ",\"next\":1}");
        RepairOutcome outcome = mend(&whole, &text, true);
        if (outcome == REPAIR_DONE && !value_parse(buffer_view(&whole.text)).kind)
            fail_msg("not valid: %s", whole.text.data);
        mended += outcome == REPAIR_DONE && whole.damage;
        text.length = below(&chance, text.length);
        RepairOutcome early = mend(&part, &text, false);
        if (early != REPAIR_NEEDS_MORE) assert_int_equal(early, outcome);
        if (early == REPAIR_DONE) assert_string_equal(part.text.data, whole.text.data);
    }
    assert_true(mended > 2000);
    buffer_free(&text);
    buffer_free(&whole.text);
    buffer_free(&part.text);
}

RUN_TESTS(TEST(each_kind_of_damage_is_mended), TEST(repairs_are_valid_and_final))
