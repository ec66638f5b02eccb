#include <errno.h>

#include "cli/console.h"
#include "cli/listed_options.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 100 };

// A link to the program shows its own name.
#define PROGRAM program_invocation_short_name

static void add_explained(Buffer *out, size_t line_start, const char *explanation) {
    size_t used = out->length - line_start;
    if (used + 2 > HELP_COLUMN) buffer_char(out, '\n');
    buffer_repeat(out, " ", used + 2 > HELP_COLUMN ? HELP_COLUMN : HELP_COLUMN - used);
    size_t column = HELP_COLUMN;
    for (Text rest = text_of(explanation), word; text_split(&rest, ' ', &word); column += word.length + 1) {
        if (column > HELP_COLUMN && column + word.length > HELP_WIDTH) {
            buffer_format(out, "\n%*s", HELP_COLUMN, "");
            column = HELP_COLUMN;
        }
        buffer_format(out, "%s%.*s", column > HELP_COLUMN ? " " : "", TEXT_ARGS(word));
    }
    buffer_char(out, '\n');
}

static void add_option(Buffer *out, const Option *option) {
    size_t line_start = out->length;
    if (option->letter) buffer_format(out, "  -%c, ", option->letter);
    buffer_format(out, "%s--%s", option->letter ? "" : "      ", option->name);
    if (option->type != OPTION_FLAG) buffer_format(out, " %s", option->value);
    add_explained(out, line_start, option->help);
}

void help_for_command(const Command *command, Buffer *out) {
    buffer_format(out, "Usage: %s %s [OPTIONS]%s%s\n\n%s.\n\nOptions:\n", PROGRAM, command->name,
                  *command->operands ? " " : "", command->operands, command->about);
    ListedOptions options = {command};
    for (const Option *option; (option = listed_options_next(&options));)
        add_option(out, option);
    if (command->example) buffer_format(out, "\nExample:\n  %s %s %s\n", PROGRAM, command->name, command->example);
}

void help_for_group(const Command *const *commands, const char *group, Buffer *out) {
    buffer_format(out, "Usage: %s %s%sCOMMAND [OPTIONS] ...\n\n", PROGRAM, group, *group ? " " : "");
    if (!*group) buffer_string(out, "Records and reads GPU traces, and tells why a job is slow, wrong or hung.\n\n");
    buffer_string(out, "Commands:\n");
    for (; *commands; commands++) {
        size_t line_start = out->length;
        if (!text_starts(text_of((*commands)->name), group)) continue;
        buffer_format(out, "  %s", (*commands)->name);
        add_explained(out, line_start, (*commands)->about);
    }
    buffer_format(out, "\n'%s COMMAND --help' lists a command's options; '%s --version' shows the version.\n", PROGRAM,
                  PROGRAM);
}

int usage_error(const char *command, const char *format, ...) {
    va_list args;
    va_start(args, format);
    console_vsay("Error: ", format, args);
    va_end(args);
    console_say("", "Try '%s %s%s--help' for help.", PROGRAM, command, *command ? " " : "");
    return EXIT_USAGE;
}
