#include "base/option.h"

const Option *option_find(const Option *options, Text name) {
    for (; options && options->name; options++)
        if (text_is(name, options->name)) return options;
    return NULL;
}

int option_choice_index(const Option *option, const char *value) {
    Text choices = text_of(option->value), choice;
    for (int index = 0; text_split(&choices, '|', &choice); index++)
        if (text_is(choice, value)) return index;
    return -1;
}

bool option_parse_integer(const char *value, int64_t *number) {
    return text_to_int(text_of(value + (*value == '+')), number);
}

const char *option_wants(const Option *option, const char *value) {
    int64_t number;
    switch (option->type) {
    case OPTION_FLAG: return *value ? "empty, as that of a flag must be" : NULL;
    case OPTION_CHOICE: return option_choice_index(option, value) < 0 ? option->value : NULL;
    case OPTION_INTEGER: return option_parse_integer(value, &number) ? NULL : "a whole number";
    case OPTION_POSITIVE: return option_parse_integer(value, &number) && number > 0 ? NULL : "a whole number above 0";
    default: return NULL;
    }
}
