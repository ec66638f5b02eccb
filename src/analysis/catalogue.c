// The list of analyses as a result, from which a binding makes its methods.
#include "analysis/analysis.h"

static const Column ANALYSIS_COLUMNS[] = {
    {"name", WS_TYPE_TEXT, "analysis", 0},
    {"reads", WS_TYPE_TEXT, "reads", 0},
    {"about", WS_TYPE_TEXT, "about", COLUMN_FLEXIBLE},
};
static const TableKind ALL = {"analyses", "Analyses", COLUMNS(ANALYSIS_COLUMNS), LAYOUT_GRID, 0};

static const Column OPTION_COLUMNS[] = {
    {"analysis", WS_TYPE_TEXT, "analysis", 0},
    {"name", WS_TYPE_TEXT, "option", 0},
    {"type", WS_TYPE_TEXT, "type", 0},
    {"value", WS_TYPE_TEXT, "value", 0},
    {"help", WS_TYPE_TEXT, "help", COLUMN_FLEXIBLE},
};
static const TableKind OPTIONS = {"options", "Options", COLUMNS(OPTION_COLUMNS), LAYOUT_GRID, 0};

ws_result *ws_analyses(ws_error *error) {
    static const char *const TYPES[] = {
        [OPTION_FLAG] = "flag",     [OPTION_TEXT] = "text",       [OPTION_PATH] = "path",
        [OPTION_CHOICE] = "choice", [OPTION_INTEGER] = "integer", [OPTION_POSITIVE] = "integer"};
    ws_error own;
    if (!error) error = &own;
    error->status = WS_OK;
    ws_result *result = result_new("analyses", error);
    if (!result) return NULL;
    result->is_about_all = true;
    ws_table *all = result_add_table(result, &ALL), *options = result_add_table(result, &OPTIONS);
    for (const Analysis *const *each = ANALYSES; *each; each++) {
        const Analysis *analysis = *each;
        TABLE_ADD(all, cell_string(analysis->name),
                  cell_string(!analysis->timeline[0]      ? "instructions"
                              : analysis->instructions[0] ? "any"
                                                          : "timeline"),
                  cell_string(analysis->about));
        for (const Option *option = analysis->options; option && option->name; option++)
            TABLE_ADD(options, cell_string(analysis->name), cell_string(option->name), cell_string(TYPES[option->type]),
                      cell_string(option->value), cell_string(option->help));
    }
    return result_check(result, error);
}
