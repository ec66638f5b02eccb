// The man page, made from the tables of commands and options.
#include "cli/inputs.h"
#include "cli/listed_options.h"

static const char OPENING[] = ".SH NAME\n"
                              "warpsight \\- read GPU traces, and tell why a job is slow, wrong or hung\n"
                              ".SH SYNOPSIS\n"
                              ".B warpsight\n"
                              ".I COMMAND\n"
                              ".RI [ OPTIONS ]\\ ...\n"
                              ".SH DESCRIPTION\n"
                              "An input is a file, \\- for standard input, or a folder of traces.\n"
                              "Its format and compression are told by its content.\n"
                              "Results go to standard output; warnings, errors and progress go to standard error.\n"
                              ".SH COMMANDS\n";

static const char CLOSING[] = ".SH EXIT STATUS\n"
                              ".TP\n.B 0\nThe command ran, perhaps with warnings.\n"
                              ".TP\n.B 1\nIt could not run, or a check failed.\n"
                              ".TP\n.B 2\nWrong usage.\n"
                              ".PP\nA command that runs another program may pass on that program's status.\n"
                              ".SH ENVIRONMENT\n"
                              ".TP\n.B COLUMNS\nThe width of text.\n"
                              ".TP\n.B NO_COLOR\nIf set, there is no colour.\n"
                              ".TP\n.B TMPDIR\nWhere intermediate files go.\n"
                              ".SH SEE ALSO\n"
                              "The full manual is installed in\n.IR share/doc/warpsight .\n";

static void add_text(Buffer *out, const char *before, const char *text, const char *after) {
    buffer_string(out, before);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                             : *text == '"'  ? "\\(dq"
                             : *text == '`'  ? "\\(ga"
                                             : NULL;
        buffer_text(out, escape ? text_of(escape) : (Text){text, 1});
    }
    buffer_string(out, after);
}

// "\&" keeps a line that starts with a dot from being a request.
static void add_command(Buffer *out, const Command *command) {
    add_text(out, ".SS \"warpsight ", command->name, " [OPTIONS]");
    add_text(out, *command->operands ? " " : "", command->operands, "\"\n");
    add_text(out, "\\&", command->about, ".\n");
    ListedOptions options = {command};
    for (const Option *option; (option = listed_options_next(&options));) {
        buffer_string(out, ".TP\n");
        if (option->letter) buffer_format(out, "\\fB\\-%c\\fR, ", option->letter);
        add_text(out, "\\fB\\-\\-", option->name, "\\fR");
        if (option->type != OPTION_FLAG) add_text(out, " \\fI", option->value, "\\fR");
        add_text(out, "\n\\&", option->help, "\n");
    }
    if (!command->example) return;
    add_text(out, ".PP\nExample: \\fBwarpsight ", command->name, " ");
    add_text(out, "", command->example, "\\fR\n");
}

static int run(const Arguments *arguments) {
    (void)arguments;
    Buffer out = {0};
    buffer_format(&out, ".TH WARPSIGHT 1 \"\" \"warpsight %s\" \"User Commands\"\n.nh\n.ad l\n%s", ws_version(),
                  OPENING);
    for (const Command *const *command = COMMANDS; *command; command++)
        add_command(&out, *command);
    buffer_string(&out, CLOSING);
    int status = write_output(NULL, NULL, &out);
    buffer_free(&out);
    return status;
}

const Command MANUAL_COMMAND = {
    "manual", "", 0, 0, "Print the man page", {NULL}, run, .example = "| man -l -",
};
