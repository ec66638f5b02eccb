#include "run/choice.h"

bool options_choose_a_part(const ws_analyze_options *options) {
    return options->flags & (WS_ANALYZE_STEPS | WS_ANALYZE_DEVICE) || options->start_ns || options->end_ns;
}

bool choice_of_options(const ws_analyze_options *options, Choice *choice, ws_error *error) {
    bool has_steps = options->flags & WS_ANALYZE_STEPS, has_device = options->flags & WS_ANALYZE_DEVICE;
    if ((has_steps && (options->first_step < 0 || options->last_step < options->first_step)) ||
        (has_device && options->device < 0) || options->start_ns < 0 ||
        (options->end_ns && options->end_ns <= options->start_ns))
        return FAIL(error, WS_ERROR_ARGUMENT,
                    "steps, devices and times cannot be negative, and a range cannot end before it starts");
    *choice = (Choice){has_steps ? options->first_step : -1, has_steps ? options->last_step : -1,
                       has_device ? options->device : -1, options->start_ns, options->end_ns};
    return true;
}
