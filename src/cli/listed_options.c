#include "cli/listed_options.h"

const Option *listed_options_next(ListedOptions *options) {
    static const Option HELP = {"help", 'h', OPTION_FLAG, NULL, "Show this help"};
    for (; options->list < MOST_OPTION_LISTS; options->list++, options->index = 0) {
        const Option *list = options->command->options[options->list];
        while (list && list[options->index].name)
            if (list[options->index++].help) return &list[options->index - 1];
    }
    return options->list++ == MOST_OPTION_LISTS ? &HELP : NULL;
}
