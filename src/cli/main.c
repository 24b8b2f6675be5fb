#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/suggest.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "cli/signals.h"
#include "config/resolve.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static bool has_flag(int count, char **words, const char *flag) {
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++) {
        if (strcmp(words[i], flag) == 0)
            return true;
    }
    return false;
}

static bool fail_on_command(const char *name, Error *error) {
    if (!*name) {
        help_print_overview(stderr);
        return FAIL(error, ERROR_USAGE, "no command is given");
    }
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        suggestion_offer(&suggestion, COMMANDS[i].name);
    if (strcasecmp(name, "-v") == 0 || strcmp(name, "version") == 0)
        suggestion.nearest = "--version";
    else if (name[0] == '-')
        return FAIL(error, ERROR_USAGE, "a command comes before %s; stoker --help lists them",
                    name);
    else if (access(name, F_OK) == 0)
        return FAIL(error, ERROR_USAGE, "a command comes first; did you mean stoker run %s?", name);
    if (suggestion.nearest)
        return FAIL(error, ERROR_USAGE, "unknown command '%s'; did you mean %s?", name,
                    suggestion.nearest);
    return FAIL(error, ERROR_USAGE, "unknown command '%s'; stoker --help lists them", name);
}

/* Variables, files and presets serve several commands, so only a flag is meant for this one. */
static void warn_of_unused_flags(const Subcommand *command, const Settings *settings) {
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (settings_given_as_flag(settings, option->name) && !command_uses(command, option))
            notice("warning: --%s has no effect on stoker %s", option->name, command->name);
    }
}

static bool run_command(const Subcommand *command, int count, char **words, Error *error) {
    Settings settings;
    SettingsInput input = {.count = count,
                           .words = words,
                           .environment = environ,
                           .detect_ranks = command->detects_ranks};
    signals_end_cleanly();
    bool ok = settings_load(&settings, &input, error);
    if (ok)
        warn_of_unused_flags(command, &settings);
    ok = ok && command->run(&settings, error);
    if (!ok)
        settings_explain(&settings, error);
    settings_free(&settings);
    return ok;
}

static bool dispatch(int count, char **words, Error *error) {
    const char *first = count > 0 ? words[0] : "";
    const Subcommand *command = command_find(first);
    if (strcmp(first, "help") == 0)
        help_print(count > 1 ? command_find(words[1]) : NULL);
    else if (has_flag(count, words, "--help") || has_flag(count, words, "-h"))
        help_print(command);
    else if (strcmp(first, "--help=roff") == 0)
        help_print_roff();
    else if (has_flag(count, words, "--version"))
        printf("stoker %s\n", STOKER_BUILD_VERSION);
    else
        return command ? run_command(command, count - 1, words + 1, error)
                       : fail_on_command(first, error);
    return true;
}

/* Otherwise a file of ours would get the number, and with it the stream or the messages. */
static void occupy_closed_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
    }
}

int main(int count, char **words) {
    occupy_closed_standard_streams();
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, no child's status could be had */
    if (count > 1 && strcmp(words[1], "serve") == 0)
        return serve_main(count - 2, words + 2);
    if (count > 1 && strcmp(words[1], "complete") == 0)
        return complete_word(count - 2, words + 2) ? 0 : EXIT_FAILED;
    Error error;
    bool ok = dispatch(count - 1, words + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && ok)
        ok = FAIL(&error, ERROR_SYSTEM, "can't write to standard output: %s", strerror(errno));
    if (ok)
        return 0;
    notice("%s", error.message);
    return error.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}
