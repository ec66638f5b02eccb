// What the parts of `lint` share. Each adds its findings, and says how its checks went.
#pragma once

#include "analysis/analysis.h"
#include "timeline/replay.h"

typedef struct Lint {
    const Timeline *timeline;
    ws_result *result;
    ws_table *checks;
    size_t first_finding; // of the check in hand
    bool is_whole;
} Lint;

// A finding of the check in hand.
Finding lint_finding(const Lint *lint, const char *code, ws_severity severity, const char *advice);
// Ends the check in hand. `why_skipped` is NULL if it was made.
void lint_end_check(Lint *lint, const char *name, const char *why_skipped);

void lint_memory(Lint *lint, const Replay *replay);
void lint_against_nvml(Lint *lint, const Replay *replay, const Request *given);
bool check_nvml_settings(Settings settings, ws_error *error);
