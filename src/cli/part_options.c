#include "cli/part_options.h"

#include "cli/time_option.h"

const Option PART_OPTIONS[] = {
    {"step", 0, OPTION_TEXT, "N[-M]", "Only these steps, with the device work that they launched"},
    {"device", 0, OPTION_INTEGER, "N", "Only this device"},
    {"start", 0, OPTION_TEXT, "TIME",
     "Only what starts at TIME or later, as in 1.5s, 20ms or 7us from the start of the trace"},
    {"end", 0, OPTION_TEXT, "TIME", "Only what starts before TIME"},
    {0},
};

const Option CUT_OPTIONS[] = {
    {"start", 0, OPTION_TEXT, "TIME", "Keep what lasts past TIME from the start of the trace, as in 1.5s, 20ms or 7us"},
    {"end", 0, OPTION_TEXT, "TIME", "Keep what starts before TIME"},
    {"step", 0, OPTION_TEXT, "N[-M]", "Keep these steps, with the device work that they launched"},
    {"device", 0, OPTION_INTEGER, "N", "Keep the work of this device only"},
    {0},
};

bool parse_cut(const Arguments *arguments, CutOptions *cut) {
    const char *steps = option_text(arguments, "step", NULL);
    *cut = NO_CUT;
    cut->device = option_integer(arguments, "device", -1);
    if (cut->device < 0 && option_given(arguments, "device"))
        return !usage_error(arguments->command->name, "Invalid value for '--device': it cannot be negative.");
    if (!option_time(arguments, "start", &cut->start) || !option_time(arguments, "end", &cut->end)) return false;
    if (cut->end != NO_TIME && cut->end <= MAX(cut->start, 0))
        return !usage_error(arguments->command->name, "--end must be later than --start.");
    if (!steps) return true;
    Text rest = text_of(steps), first;
    bool ok = text_split(&rest, '-', &first) && text_to_int(first, &cut->first_step) &&
              text_to_int(rest.data ? rest : first, &cut->last_step) && cut->first_step <= cut->last_step;
    return ok || !usage_error(arguments->command->name,
                              "Invalid value for '--step': '%s' is not a number, or two with - between.", steps);
}

bool parse_part(const Arguments *arguments, ws_analyze_options *options) {
    CutOptions cut;
    if (!parse_cut(arguments, &cut)) return false;
    options->size = sizeof *options;
    options->first_step = cut.first_step;
    options->last_step = cut.last_step;
    options->device = MAX(cut.device, 0);
    options->start_ns = MAX(cut.start, 0);
    options->end_ns = MAX(cut.end, 0);
    if (cut.first_step >= 0) options->flags |= WS_ANALYZE_STEPS;
    if (cut.device >= 0) options->flags |= WS_ANALYZE_DEVICE;
    return true;
}
