#include "io/remote/aws_config.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

static Bytes unquoted(Bytes text) {
    bool is_quoted =
        text.size >= 2 && strchr("\"'", text.data[0]) && text.data[text.size - 1] == text.data[0];
    return is_quoted ? (Bytes){text.data + 1, text.size - 2} : text;
}

static bool is_title_of(const AwsSection *section, Bytes line) {
    const uint8_t *close = memchr(line.data, ']', line.size);
    Bytes title = text_trim((Bytes){line.data + 1, close ? close - line.data - 1 : 0});
    if (!section->kind)
        return bytes_are(title, section->name);
    size_t size = strlen(section->kind);
    return title.size > size && bytes_start_with(title, section->kind, size) &&
           isblank(title.data[size]) &&
           bytes_are(unquoted(text_trim(bytes_after(title, size))), section->name);
}

/* Moves `lines` past the section's next title. */
static bool find_title(const AwsSection *section, Lines *lines) {
    for (Bytes line; lines_next(lines, &line);) {
        line = text_trim(line);
        if (bytes_start_with(line, "[", 1) && is_title_of(section, line))
            return true;
    }
    return false;
}

bool aws_section_exists(const AwsSection *section) {
    return find_title(section, &(Lines){.rest = section->text});
}

/* "KEY = VALUE" or "KEY: VALUE", in either case. */
static bool sets(Bytes line, const char *key, Bytes *value) {
    size_t size = strlen(key);
    if (line.size <= size || strncasecmp((const char *)line.data, key, size) != 0)
        return false;
    Bytes rest = text_trim(bytes_after(line, size));
    if (!rest.size || (*rest.data != '=' && *rest.data != ':'))
        return false;
    *value = text_trim(bytes_after(rest, 1));
    return true;
}

static Bytes find_before_next_title(Lines lines, const char *group, const char *key) {
    size_t group_indent = SIZE_MAX; /* of the latest line, if it ends in its delimiter */
    bool is_in_group = false;
    for (Bytes whole, value; lines_next(&lines, &whole);) {
        Bytes line = text_trim(whole);
        if (!line.size || *line.data == '#' || *line.data == ';')
            continue;
        if (*line.data == '[')
            break;
        size_t indent = line.data - whole.data;
        bool is_nested = indent > group_indent;
        if (!is_nested) {
            bool opens_group = line.data[line.size - 1] == '=' || line.data[line.size - 1] == ':';
            group_indent = opens_group ? indent : SIZE_MAX;
            is_in_group = group && sets(line, group, &value);
        }
        if ((is_nested ? is_in_group : !group) && sets(line, key, &value))
            return value;
    }
    return (Bytes){0};
}

static Bytes find_value(const AwsSection *section, const char *group, const char *key) {
    Bytes value = {0};
    for (Lines lines = {.rest = section->text}; !value.size && find_title(section, &lines);)
        value = find_before_next_title(lines, group, key);
    return value;
}

const char *aws_section_value(const AwsSection *section, const char *group, const char *key,
                              Arena *arena) {
    Bytes value = find_value(section, group, key);
    if (!value.size && aws_section_exists(section))
        value = find_value(&(AwsSection){section->text, .name = "DEFAULT"}, group, key);
    return value.size ? arena_text(arena, value) : NULL;
}
