#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cli/inputs.h"

// How many of `words` the name takes up, or 0 if it does not match.
static size_t match(const char *name, char **words) {
    size_t count = 0;
    for (Text rest = text_of(name), word; text_split(&rest, ' ', &word); count++)
        if (!words[count] || !text_is(word, words[count])) return 0;
    return count;
}

static bool is_group(const char *word) {
    for (const Command *const *command = COMMANDS; *command; command++)
        if (text_starts(text_of((*command)->name), word) && (*command)->name[strlen(word)] == ' ') return true;
    return false;
}

static int run(const Command *command, char **words) {
    Arguments arguments = {.command = command};
    Buffer help = {0};
    int status = arguments_parse(&arguments, words);
    if (status == EXIT_RAN) {
        if (!command->runs_operands) console_report_interrupts();
        if (arguments.wants_help) help_for_command(command, &help);
        status = arguments.wants_help ? print_and_free(&help) : command->run(&arguments);
    }
    arguments_free(&arguments);
    return status;
}

// Either word of a name can be the one that was typed, and a group's name leads to its list.
static int refuse_command(const char *group, const char *word) {
    Suggestion suggestion = {text_of(word)};
    for (const Command *const *command = COMMANDS; *command; command++) {
        const char *name = (*command)->name, *space = strchr(name, ' ');
        suggestion_consider(&suggestion, text_of(space ? space + 1 : name), name);
    }
    if (!*group) suggestion_consider(&suggestion, TEXT("analyze"), "analyze");
    if (suggestion.best) return usage_error(group, "No such command: %s. Did you mean '%s'?", word, suggestion.best);
    if (!*group && !access(word, F_OK))
        return usage_error(group, "No such command: %s. Did you mean 'summary %s'?", word, word);
    return usage_error(group, "No such %s: %s", *word == '-' ? "option" : "command", word);
}

// `word` comes where a command of `group` was expected.
static int answer_without_command(const char *group, const char *word) {
    Buffer text = {0};
    if (word && !strcmp(word, "--version")) {
        buffer_format(&text, "%s, version %s\n", program_invocation_short_name, ws_version());
        return print_and_free(&text);
    }
    if (word && strcmp(word, "--help") != 0 && strcmp(word, "-h") != 0 && strcmp(word, "help") != 0)
        return refuse_command(group, word);
    help_for_group(COMMANDS, group, &text);
    int status = print_and_free(&text);
    return word ? status : EXIT_USAGE;
}

int main(int argc, char **argv) {
    // Both then show as failed writes, which leave no half-written file.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    commands_list();
    char **words = argv + (argc > 0);
    // apr takes --json before the command.
    if (*words && words[1] && !strcmp(*words, "--json") && match(MEMTRACE_LINT_COMMAND.name, words + 1)) {
        char *flag = words[0];
        words[0] = words[1];
        words[1] = flag;
    }
    bool asks_for_help = *words && words[1] && !strcmp(*words, "help");
    words += asks_for_help;
    for (const Command *const *command = COMMANDS; *command; command++) {
        size_t count = match((*command)->name, words);
        if (count) return run(*command, asks_for_help ? (char *[]){"--help", NULL} : words + count);
    }
    return *words && is_group(*words) ? answer_without_command(words[0], asks_for_help ? "help" : words[1])
                                      : answer_without_command("", *words);
}
