#include "cli/complete.h"

#include <stdio.h>

#include "cli/commands.h"
#include "config/presets.h"

static void offer(const char *typed, const char *candidate, const char *description) {
    if (strncmp(candidate, typed, strlen(typed)) == 0)
        printf("%s%s%s\n", candidate, description ? "\t" : "", description ? description : "");
}

static void offer_commands(const char *typed) {
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        offer(typed, COMMANDS[i].name, COMMANDS[i].summary);
    if (typed[0] == '-') {
        offer(typed, "--help", NULL);
        offer(typed, "--version", NULL);
    }
}

/* Bare dashes list the command's main options. Once letters follow, all are offered, or a tab would
 * finish a main one where another was begun. */
static void offer_flags(const char *typed, const Subcommand *command, Arena *arena) {
    bool wants_all = !command || typed[strspn(typed, "-")];
    bool wants_negations = strncmp(typed, "--no", strlen("--no")) == 0;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (wants_all || command_features(command, option))
            offer(typed, arena_format(arena, "--%s", option->name), option->help);
        if (wants_negations && option->type == OPTION_SWITCH)
            offer(typed, arena_format(arena, "--no-%s", option->name), NULL);
    }
    offer(typed, "--help", NULL);
}

static bool offer_values(const char *typed, const Option *option, Arena *arena) {
    if (option->type == OPTION_CHOICE) {
        char *choices = arena_text(arena, bytes_of_text(option->value));
        while (choices)
            offer(typed, strsep(&choices, "|"), NULL);
    } else if (option->offset == offsetof(Settings, preset)) {
        TextList presets = preset_names(arena);
        for (size_t i = 0; i < presets.count; i++)
            offer(typed, presets.items[i], NULL);
    } else if (option->type == OPTION_TEXT || option->type == OPTION_LIST) {
        return false;
    }
    return true;
}

static const Option *option_awaiting_value(const char *word) {
    const Option *option = strncmp(word, "--", 2) ? NULL : option_find(bytes_of_text(word + 2));
    return option && option->type != OPTION_SWITCH ? option : NULL;
}

bool complete_word(int count, char **words) {
    const char *typed = count > 0 ? words[count - 1] : "";
    const Option *awaiting = count > 1 ? option_awaiting_value(words[count - 2]) : NULL;
    Arena arena = {0};
    bool is_answered = true;
    if (count <= 1 || strcmp(words[0], "help") == 0)
        offer_commands(typed);
    else if (awaiting)
        is_answered = offer_values(typed, awaiting, &arena);
    else if (typed[0] == '-')
        offer_flags(typed, command_find(words[0]), &arena);
    else
        is_answered = false;
    arena_free(&arena);
    return is_answered;
}
