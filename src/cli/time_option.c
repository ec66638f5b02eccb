#include "cli/time_option.h"

#include "timeline/timeline.h"
#include "json/value.h"

// The exponent makes the number microseconds, which are then read exactly.
static const struct {
    const char *suffix, *exponent;
    int64_t factor;
} UNITS[] = {{"ns", "e-3", 1}, {"us", "", 1}, {"ms", "e3", 1}, {"s", "e6", 1}, {"min", "e6", 60}, {"h", "e6", 3600}};

static bool parse_time(Text text, int64_t *time) {
    size_t unit = 0;
    if (text_is(text, "0")) text = TEXT("0s");
    while (unit < COUNT_OF(UNITS) && !text_ends(text, UNITS[unit].suffix))
        unit++;
    if (unit == COUNT_OF(UNITS)) return false;
    Buffer number = {0};
    buffer_format(&number, "%.*s%s", (int)(text.length - strlen(UNITS[unit].suffix)), text.data, UNITS[unit].exponent);
    bool ok = buffer_seal(&number) && value_to_nanoseconds(value_parse(buffer_view(&number)), time) && *time >= 0 &&
              *time <= TIME_LIMIT / UNITS[unit].factor;
    buffer_free(&number);
    if (ok) *time *= UNITS[unit].factor;
    return ok;
}

bool option_time(const Arguments *arguments, const char *name, int64_t *time) {
    const char *given = option_text(arguments, name, NULL);
    *time = NO_TIME;
    return !given || parse_time(text_of(given), time) ||
           !usage_error(arguments->command->name,
                        "Invalid value for '--%s': '%s' is not a time such as 1.5s, 20ms or 7us.", name, given);
}
