// Whether a timeline is sound: its structure, its pairs, its order and its memory events.
#include "analysis/timeline/lint.h"

#include <inttypes.h>

static const Column CHECK_COLUMNS[] = {
    {"check", WS_TYPE_TEXT, "check", 0},
    {"outcome", WS_TYPE_TEXT, "outcome", 0},
    {"reason", WS_TYPE_TEXT, "reason", COLUMN_FLEXIBLE | COLUMN_OPTIONAL},
};
static const TableKind CHECKS = {"checks", "Checks", COLUMNS(CHECK_COLUMNS), LAYOUT_GRID, 0};

#define PAIRING (BIT(DAMAGE_UNCLOSED_BEGIN) | BIT(DAMAGE_SURPLUS_END))
#define SCHEMA                                                                                                         \
    (BIT(DAMAGE_NOT_AN_EVENT) | BIT(DAMAGE_NO_TIME) | BIT(DAMAGE_NO_DURATION) | BIT(DAMAGE_NEGATIVE_DURATION) |        \
     BIT(DAMAGE_NO_LIST))
// Healthy jobs leave these too.
#define HARMLESS (BIT(DAMAGE_ZEROED_TIME) | BIT(DAMAGE_STREAM_OVERLAP))

Finding lint_finding(const Lint *lint, const char *code, ws_severity severity, const char *advice) {
    return (Finding){code, severity, .advice = advice, lint->checks,
                     lint->checks ? ws_table_row_count(lint->checks) : 0};
}

void lint_end_check(Lint *lint, const char *name, const char *why_skipped) {
    static const char *const OUTCOMES[] = {"passed", "passed with warnings", "failed"};
    ws_severity worst = WS_SEVERITY_INFO;
    for (; lint->first_finding < lint->result->findings.count; lint->first_finding++)
        worst = MAX(worst, lint->result->findings.items[lint->first_finding].severity);
    TABLE_ADD(lint->checks, cell_string(name),
              cell_string(why_skipped && worst != WS_SEVERITY_ERROR ? "skipped" : OUTCOMES[worst]),
              cell_string(why_skipped ? why_skipped : ""));
}

static void report_damage(Lint *lint, uint64_t kinds, ws_severity severity) {
    Buffer words = {0};
    for (DamageKind kind = 0; kind < DAMAGE_KINDS; kind++, words.length = 0) {
        if (!(lint->timeline->damage.kinds & kinds & BIT(kind))) continue;
        damage_describe(&lint->timeline->damage, kind, &words);
        result_add_finding(lint->result,
                           lint_finding(lint, SCHEMA & BIT(kind) ? "schema" : damage_code(kind), severity, NULL),
                           "%.*s", TEXT_ARGS(buffer_view(&words)));
    }
    lint->result->failed |= words.failed;
    buffer_free(&words);
}

static void report_flaws(Lint *lint, const char *code, ws_severity severity) {
    for (size_t i = 0; i < lint->timeline->flaws.count; i++) {
        const Flaw *flaw = &lint->timeline->flaws.items[i];
        if (strcmp(flaw->code, code) != 0) continue;
        Finding finding = lint_finding(lint, flaw->code, severity, NULL);
        if (flaw->count == 1)
            result_add_finding(lint->result, finding, "event %" PRIu32 ": %s", flaw->first_record, flaw->words);
        else
            result_add_finding(lint->result, finding, "event %" PRIu32 ": %s (%" PRIu64 " times)", flaw->first_record,
                               flaw->words, flaw->count);
    }
}

bool timeline_lint(Timeline *timeline, const Request *request, ws_result *result) {
    Lint lint = {timeline, result, result_add_table(result, &CHECKS), result->findings.count};
    report_damage(&lint, ~(PAIRING | HARMLESS), WS_SEVERITY_ERROR);
    report_flaws(&lint, "schema", WS_SEVERITY_ERROR);
    report_flaws(&lint, "unknown-phase", WS_SEVERITY_WARNING);
    report_damage(&lint, HARMLESS, WS_SEVERITY_WARNING);
    if (!timeline->records)
        result_add_finding(result, lint_finding(&lint, "empty", WS_SEVERITY_WARNING, NULL),
                           "The trace holds no events.");
    lint_end_check(&lint, "structure", NULL);

    // A profiler's database is a window on the run, in which a range may well be open at either end.
    report_damage(&lint, PAIRING, timeline->is_checked ? WS_SEVERITY_ERROR : WS_SEVERITY_WARNING);
    report_flaws(&lint, "unpaired-async", WS_SEVERITY_WARNING);
    lint_end_check(&lint, "pairing", NULL);

    report_flaws(&lint, "time-order", WS_SEVERITY_ERROR);
    lint_end_check(&lint, "time order", timeline->is_checked ? NULL : "this format has no order of its own");

    Replay replay = {0};
    bool ok = replay_allocations(timeline, &replay);
    if (ok) lint_memory(&lint, &replay);
    Request own_samples = {
        .gpus = timeline->gpu_uses.items, .gpu_count = timeline->gpu_uses.count, .baseline = request->baseline};
    if (ok) lint_against_nvml(&lint, &replay, request->gpu_count ? request : &own_samples);
    replay_free(&replay);
    return ok;
}
