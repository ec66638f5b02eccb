// The results about instruction traces.
#include "report/report.h"

enum { MOST_DETAILED = 24, NO_FINDING = -1 };

bool report_instructions(Report *report, size_t input, ws_error *error) {
    ws_trace *trace = report->inputs.items[input].trace;
    report->has_instructions = true;
    return report_add_sheet(report, "kernel", input, ws_trace_analyze(trace, "kernel", error), error);
}

static int worst_finding(const ws_result *result) {
    int worst = NO_FINDING;
    for (size_t i = 0; i < result->findings.count; i++)
        worst = MAX(worst, (int)result->findings.items[i].severity);
    return worst;
}

void report_choose_instructions(Report *report) {
    size_t chosen = 0;
    for (int severity = WS_SEVERITY_ERROR; severity >= NO_FINDING; severity--) {
        for (size_t i = 0; i < report->sheets.count && chosen < MOST_DETAILED; i++) {
            const Sheet *sheet = &report->sheets.items[i];
            if (sheet->input == ALL_INPUTS || worst_finding(sheet->result) != severity) continue;
            chosen += !report->inputs.items[sheet->input].is_detailed;
            report->inputs.items[sheet->input].is_detailed = true;
        }
    }
}
