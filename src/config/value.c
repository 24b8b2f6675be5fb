#include "config/value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"

static const char DIGITS[] = "0123456789";

static bool is_default(const Option *option, const char *text) {
    return strcasecmp(text, option->fallback) == 0;
}

static bool means_auto(const Option *option, const char *text) {
    return is_default(option, text) && is_default(option, "auto");
}

/* The place of `word` among `choices`, which '|' joins; -1 if it is not there. */
static int place_among(const char *choices, const char *word) {
    size_t length = strlen(word);
    for (int place = 0;; place++) {
        size_t span = strcspn(choices, "|");
        if (span == length && strncasecmp(choices, word, length) == 0)
            return place;
        if (!choices[span])
            return -1;
        choices += span + 1;
    }
}

static bool check_range(const Option *option, double number, const char *text, Error *error) {
    if (number < option->least)
        return FAIL(error, ERROR_USAGE, "%s is out of range; give at least %.15g", text,
                    option->least);
    if (number > option->most)
        return FAIL(error, ERROR_USAGE, "%s is out of range; give at most %.0f", text,
                    option->most);
    return true;
}

/* Half the world writes twelve thousand as 12.000. */
static bool may_group_thousands(const char *text) {
    size_t digits = strspn(text, DIGITS);
    return digits >= 1 && digits <= 3 && *text != '0' && strcmp(text + digits, ".000") == 0;
}

static bool parse_integer(const Option *option, const char *text, int64_t *value, Error *error) {
    if (may_group_thousands(text)) {
        int digits = (int)strspn(text, DIGITS);
        return FAIL(error, ERROR_USAGE, "'%s' could mean %.*s or %.*s000; write one of those", text,
                    digits, text, digits, text);
    }
    double real;
    if (text_to_integer(bytes_of_text(text), value))
        return check_range(option, (double)*value, text, error);
    if (text_to_real(bytes_of_text(text), &real) && !check_range(option, real, text, error))
        return false;
    return FAIL(error, ERROR_USAGE, "'%s' is not a whole number", text);
}

static bool parse_bits(const char *text, uint64_t *value, Error *error) {
    const char *digits = text + (*text == '-');
    if (!*digits || digits[strspn(digits, DIGITS)])
        return FAIL(error, ERROR_USAGE, "'%s' is not a whole number in plain digits", text);
    errno = 0;
    *value = strtoull(text, NULL, 10);
    return (digits == text && errno == 0) ||
           FAIL(error, ERROR_USAGE, "%s is out of range; give a whole number from 0 to %" PRIu64,
                text, UINT64_MAX);
}

static bool parse_size(const Option *option, const char *text, int64_t *value, Error *error) {
    static const char PREFIXES[] = "KMGT";
    char *unit;
    double number = strtod(text, &unit);
    bool has_number = unit != text && isfinite(number);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(PREFIXES, toupper((unsigned char)*unit)) : NULL;
    if (prefix)
        number = ldexp(number, 10 * (int)(prefix - PREFIXES + 1));
    if (!has_number || place_among(prefix ? "|b|ib" : "|b", unit + (prefix != NULL)) < 0)
        return FAIL(error, ERROR_USAGE, "'%s' is not a size; give bytes, or such as 512M or 4G",
                    text);
    *value = (int64_t)CLAMP(number, 0, 0x1p62);
    return check_range(option, number, text, error);
}

static bool parse_real(const Option *option, const char *text, double *value, Error *error) {
    if (!text_to_real(bytes_of_text(text), value))
        return FAIL(error, ERROR_USAGE, "'%s' is not a number; write such as 2.5", text);
    return check_range(option, *value, text, error);
}

static bool means_on(const char *text) {
    return place_among("1|true|yes|on", text) >= 0;
}

bool is_switch_value(const char *text) {
    return means_on(text) || place_among("0|false|no|off", text) >= 0;
}

static bool parse_switch(const char *text, bool *value, Error *error) {
    *value = means_on(text);
    return is_switch_value(text) ||
           FAIL(error, ERROR_USAGE, "'%s' is neither on nor off; give 1 or 0", text);
}

static bool parse_auto_switch(const Option *option, const char *text, int *value, Error *error) {
    bool is_on = false;
    bool ok = is_default(option, text) || parse_switch(text, &is_on, error);
    *value = is_default(option, text) ? SETTING_AUTO : is_on;
    return ok;
}

static bool parse_choice(const Option *option, const char *text, int *value, Error *error) {
    *value = place_among(option->value, text);
    return *value >= 0 || means_auto(option, text) ||
           FAIL(error, ERROR_USAGE, "'%s' is not a choice; give one of %s", text, option->value);
}

/* The end of the first item. Brackets hold an IPv6 address, and a file's name may hold anything. */
static const char *item_end(const char *text) {
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (depth <= 0 && at[0] == ':' && at[1] == ':' && access(text, F_OK) != 0)
            return at;
    }
    return text + strlen(text);
}

static void add_items(TextList *list, const char *text, Arena *arena) {
    while (*text) {
        const char *end = item_end(text);
        if ((list->count & (list->count - 1)) == 0) { /* a power of two, so full */
            const char **grown = arena_calloc(arena, 2 * list->count + 1, sizeof *grown);
            for (size_t i = 0; i < list->count; i++)
                grown[i] = list->items[i];
            list->items = grown;
        }
        if (end > text)
            list->items[list->count++] =
                arena_text(arena, (Bytes){(const uint8_t *)text, end - text});
        text = *end ? end + 2 : end;
    }
}

bool option_store(const Option *option, const char *text, Settings *settings, Error *error) {
    void *field = (char *)settings + option->offset;
    const char *word = arena_text(&settings->arena, text_trim(bytes_of_text(text)));
    if ((option->type == OPTION_INTEGER || option->type == OPTION_SIZE) &&
        means_auto(option, word)) {
        *(int64_t *)field = SETTING_AUTO;
        return true;
    }
    switch (option->type) {
    case OPTION_TEXT:
        *(const char **)field = strcmp(text, option->fallback) == 0 ? NULL : text;
        return true;
    case OPTION_LIST:
        if (text != option->fallback) /* by address: a source may well be named "none" */
            add_items(field, text, &settings->arena);
        return true;
    case OPTION_SWITCH:
        return is_default(option, "auto") ? parse_auto_switch(option, word, field, error)
                                          : parse_switch(word, field, error);
    case OPTION_INTEGER:
        return parse_integer(option, word, field, error);
    case OPTION_BITS:
        return parse_bits(word, field, error);
    case OPTION_SIZE:
        return parse_size(option, word, field, error);
    case OPTION_REAL:
        return parse_real(option, word, field, error);
    default:
        return parse_choice(option, word, field, error);
    }
}

static const char *show_list(const TextList *list, Arena *arena) {
    Buffer joined = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_format(&joined, "%s%s", i ? "::" : "", list->items[i]);
    const char *text = list->count ? arena_text(arena, buffer_bytes(&joined)) : "none";
    buffer_free(&joined);
    return text;
}

static const char *show_choice(const Option *option, int place, Arena *arena) {
    if (place == SETTING_AUTO)
        return option->fallback;
    const char *choice = option->value;
    while (place--)
        choice += strcspn(choice, "|") + 1;
    return arena_format(arena, "%.*s", (int)strcspn(choice, "|"), choice);
}

const char *option_show(const Option *option, const Settings *settings, Arena *arena) {
    const void *field = (const char *)settings + option->offset;
    switch (option->type) {
    case OPTION_TEXT:
        return *(const char *const *)field ? *(const char *const *)field : option->fallback;
    case OPTION_LIST:
        return show_list(field, arena);
    case OPTION_SWITCH:
        if (is_default(option, "auto"))
            return *(const int *)field == SETTING_AUTO ? "auto"
                   : *(const int *)field               ? "on"
                                                       : "off";
        return *(const bool *)field ? "on" : "off";
    case OPTION_BITS:
        return arena_format(arena, "%" PRIu64, *(const uint64_t *)field);
    case OPTION_REAL:
        return arena_format(arena, "%g", *(const double *)field);
    case OPTION_CHOICE:
        return show_choice(option, *(const int *)field, arena);
    default:
        if (*(const int64_t *)field == SETTING_AUTO && is_default(option, "auto"))
            return "auto";
        return arena_format(arena, "%" PRId64, *(const int64_t *)field);
    }
}
