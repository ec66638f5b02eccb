#include "analysis/analysis.h"

const Analysis *const ANALYSES[] = {
#define ANALYSIS(name) &name##_ANALYSIS,
#include "analysis/list.h"
    NULL,
};

const Analysis *analysis_find(const char *name) {
    for (const Analysis *const *analysis = ANALYSES; *analysis; analysis++)
        if (!strcmp((*analysis)->name, name)) return *analysis;
    return NULL;
}

static Text name_of(const char *setting) {
    return (Text){setting, strcspn(setting, "=")};
}

static const char *value_of(const char *setting) {
    const char *end = text_end(name_of(setting));
    return end + (*end == '=');
}

const char *setting_text(Settings settings, const char *name) {
    const char *value = NULL;
    for (; settings && *settings; settings++)
        if (text_is(name_of(*settings), name)) value = value_of(*settings);
    return value;
}

int64_t setting_integer(Settings settings, const char *name, int64_t fallback) {
    const char *value = setting_text(settings, name);
    if (value) option_parse_integer(value, &fallback);
    return fallback;
}

bool analysis_check_settings(const Analysis *analysis, Settings settings, ws_error *error) {
    for (Settings setting = settings; setting && *setting; setting++) {
        const Option *option = option_find(analysis->options, name_of(*setting));
        if (!option)
            return FAIL(error, WS_ERROR_ARGUMENT, "`%s` has no option '%.*s'", analysis->name,
                        TEXT_ARGS(name_of(*setting)));
        const char *wanted = option_wants(option, value_of(*setting));
        if (wanted)
            return FAIL(error, WS_ERROR_ARGUMENT, "Invalid value for '--%s': '%s' is not %s.", option->name,
                        value_of(*setting), wanted);
    }
    return !analysis->check || analysis->check(settings, error);
}
