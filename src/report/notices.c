// Every input, finding and warning of a report, once each.
#include "report/report.h"

static void add_findings(const Report *report, size_t input) {
    for (size_t i = 0; i < report->sheets.count; i++) {
        const Sheet *sheet = &report->sheets.items[i];
        for (size_t at = 0; sheet->input == input && at < sheet->result->findings.count; at++) {
            Finding finding = sheet->result->findings.items[at];
            finding.table = NULL;
            result_add_finding(report->notices, finding, "%s", finding.message);
        }
    }
}

static bool has_warning(const ws_result *notices, const char *code) {
    for (size_t i = notices->warnings.count; i-- && notices->warnings.items[i].input == notices->inputs.count;)
        if (!strcmp(notices->warnings.items[i].code, code)) return true;
    return false;
}

// A second run of one rank is left out of the comparison only.
static void add_warning(ws_result *notices, const Warning *warning) {
    Buffer words = {0};
    buffer_format(&words, "%s%s", strcmp(warning->code, "repeated-rank") ? "" : "in comparing ranks, ",
                  warning->message);
    result_add_warning(notices, text_of(warning->code), buffer_view(&words), warning->count);
    notices->failed |= words.failed;
    buffer_free(&words);
}

// Results about the same file repeat its damage.
static void add_warnings(const Report *report, const char *path) {
    for (size_t i = 0; i < report->sheets.count; i++) {
        const ws_result *result = report->sheets.items[i].result;
        for (size_t at = 0; at < result->warnings.count; at++) {
            const Warning *warning = &result->warnings.items[at];
            if (!strcmp(ws_result_warning_path(result, at), path) && !has_warning(report->notices, warning->code))
                add_warning(report->notices, warning);
        }
    }
}

static void add_input(const Report *report, size_t index) {
    const ReportInput *input = &report->inputs.items[index];
    Input about = {text_of(input->path), "unknown", "unreadable", "none", WS_TIMELINE};
    if (input->is_rank && !input->failure) about = (Input){about.path, "ranks", "saved ranks", "none", WS_TIMELINE};
    if (input->account) about = input->account->inputs.items[input->account_input];
    about.role = report->options.flags & WS_REPORT_DIFF ? index ? "B" : "A" : NULL;
    add_findings(report, index);
    if (!input->failure) add_warnings(report, input->path);
    if (input->failure) {
        Text cause = text_of(input->failure);
        if (text_skip(&cause, input->path)) text_skip(&cause, ": ");
        result_add_warning(report->notices, TEXT("unreadable-input"), cause, 1);
    }
    result_add_input(report->notices, about, NULL);
}

static bool is_input(const Report *report, const char *path) {
    for (size_t i = 0; i < report->inputs.count; i++)
        if (!strcmp(report->inputs.items[i].path, path)) return true;
    return false;
}

// Saved ranks bring the warnings of traces that are not here. Those with any become inputs too.
static void add_saved_inputs(const Report *report, const ws_result *result) {
    for (size_t i = 0; i < result->warnings.count; i++) {
        size_t input = result->warnings.items[i].input;
        const char *path = ws_result_warning_path(result, i);
        if ((i && result->warnings.items[i - 1].input == input) || is_input(report, path)) continue;
        add_warnings(report, path);
        result_add_input(report->notices, result->inputs.items[input], NULL);
    }
}

bool report_gather_notices(Report *report, ws_error *error) {
    report->notices = result_new("report", error);
    if (!report->notices) return false;
    report->notices->is_about_all = true;
    add_findings(report, ALL_INPUTS);
    report->notices->is_about_all = false;
    for (size_t i = 0; i < report->inputs.count; i++)
        add_input(report, i);
    for (size_t i = 0; i < report->sheets.count; i++)
        if (report->sheets.items[i].input == ALL_INPUTS) add_saved_inputs(report, report->sheets.items[i].result);
    return !report->notices->failed || fail_memory(error);
}
