#include "cli/help.h"

enum { HELP_COLUMN = 32, OTHERS_INDENT = 4, LINE_WIDTH = 100, ROFF_WIDTH = 78 };

/* Prints words from `column` on, starting new lines at `indent`. */
static void print_wrapped(const char *text, int column, int indent, int width) {
    for (bool is_first = true; *text; is_first = false) {
        int length = (int)strcspn(text, " ");
        if (!is_first && column + 1 + length > width)
            column = printf("\n%*s", indent, "") - 1;
        else if (!is_first)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length + (text[length] == ' ');
    }
    printf("\n");
}

static bool default_needs_telling(const Option *option) {
    return option->type != OPTION_SWITCH && strcmp(option->fallback, "none") != 0 &&
           strcmp(option->fallback, "auto") != 0;
}

static void print_option(const Option *option, Arena *arena) {
    int column = option->value ? printf("  --%s %s", option->name, option->value)
                               : printf("  --%s, --no-%s", option->name, option->name);
    printf("%s%*s", column < HELP_COLUMN ? "" : "\n",
           column < HELP_COLUMN ? HELP_COLUMN - column : HELP_COLUMN, "");
    print_wrapped(default_needs_telling(option)
                      ? arena_format(arena, "%s [%s]", option->help, option->fallback)
                      : option->help,
                  HELP_COLUMN, HELP_COLUMN, LINE_WIDTH);
}

void help_print_overview(FILE *out) {
    fprintf(out,
            "Usage: stoker COMMAND SOURCE... [options]\n\n"
            "Turns an image data set into training batches:\n\n"
            "  stoker info photos/\n  stoker %s %s\n\nCommands:\n",
            COMMANDS[0].name, COMMANDS[0].example);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-9s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fprintf(out,
            "\nstoker COMMAND --help shows a command's main options, and stoker --help all.\n");
}

static void print_everything(Arena *arena) {
    help_print_overview(stdout);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (option->heading)
            printf("\n%s:\n", option->heading);
        print_option(option, arena);
    }
    printf("\nEvery --some-name is also the variable STOKER_SOME_NAME. A flag beats a variable, "
           "which\nbeats --config, which beats --preset. See stoker(1).\n");
}

static void print_command(const Subcommand *command, Arena *arena) {
    printf("Usage: stoker %s SOURCE... [options]\n\n%s\n\n  stoker %s %s\n\nMain options:\n",
           command->name, command->summary, command->name, command->example);
    const char *others = "";
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (command_features(command, option))
            print_option(option, arena);
        else
            others = arena_format(arena, "%s%s--%s", others, *others ? " " : "", option->name);
    }
    printf("\nOther options, which stoker --help describes:\n    ");
    print_wrapped(others, OTHERS_INDENT, OTHERS_INDENT, LINE_WIDTH);
}

void help_print(const Subcommand *command) {
    Arena arena = {0};
    if (command)
        print_command(command, &arena);
    else
        print_everything(&arena);
    arena_free(&arena);
}

/* roff would print a bare '-' as a hyphen, which can't be pasted into a shell. */
static const char *escaped(const char *text, Arena *arena) {
    char *out = arena_alloc(arena, 2 * strlen(text) + 1);
    char *end = out;
    for (; *text; text++)
        end = *text == '-' ? stpcpy(end, "\\-") : mempcpy(end, text, 1);
    *end = '\0';
    return out;
}

void help_print_roff(void) {
    Arena arena = {0};
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (option->heading)
            printf(".SS %s\n", option->heading);
        printf(".TP\n\\fB\\-\\-%s\\fR%s%s\n", escaped(option->name, &arena),
               option->value ? " " : "", option->value ? option->value : "");
        const char *text = arena_format(&arena, "%s Default: %s.", option->help, option->fallback);
        if (option->old_variable)
            text = arena_format(&arena, "%s Falls back on %s.", text, option->old_variable);
        if (option->is_machine)
            text = arena_format(&arena, "%s A machine option.", text);
        print_wrapped(escaped(text, &arena), 0, 0, ROFF_WIDTH);
    }
    arena_free(&arena);
}
