// An option of a command or an analysis, as data. Parsing, help and Python's keywords come from it.
#pragma once

#include "base/text.h"

typedef enum OptionType {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_PATH,
    OPTION_CHOICE,
    OPTION_INTEGER,
    OPTION_POSITIVE
} OptionType;

// Lists end with one that has no name.
typedef struct Option {
    const char *name;
    char letter; // or 0
    OptionType type;
    const char *value; // its name in help; of a choice, the choices, as in "text|json"
    const char *help;  // NULL: not listed
} Option;

// NULL if there is none of that name. `options` may be NULL.
const Option *option_find(const Option *options, Text name);
// What the value would have to be, or NULL if it is that.
const char *option_wants(const Option *option, const char *value);
// The position of the value among the choices, or -1.
int option_choice_index(const Option *option, const char *value);
// Leaves `*number` as it is unless the value is one.
bool option_parse_integer(const char *value, int64_t *number);
