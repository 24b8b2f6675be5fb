#include "source/labelled/data_yaml.h"

#include <strings.h>
#include <yaml.h>

#include "base/memory.h"
#include "base/objects.h"
#include "base/text.h"

/* An alias only refers to its node, and no node is copied more often than these allow. libyaml's
 * time grows with the square of the depth, and of the anchors. */
enum { MOST_ANCHORS = 1024, MOST_ENTRIES = 4096, LONGEST_TEXT = 4096 };

static const char *const SPLITS[] = {"train", "val", "valid", "validation", "test", "minival"};

typedef struct {
    yaml_document_t document;
    size_t copied; /* bytes of text */
    Arena *arena;
    Error *error;
} YamlParse;

#define FAIL_AT(reading, node, format, ...)                                                        \
    FAIL((reading)->error, ERROR_DATA, "line %zu: " format, (node)->start_mark.line + 1,           \
         ##__VA_ARGS__)

static bool has_key(Bytes text, const char *key) {
    size_t size = strlen(key);
    Lines lines = {.rest = text};
    for (Bytes line; lines_next(&lines, &line);) {
        if (bytes_start_with(line, key, size) &&
            bytes_start_with(text_trim(bytes_after(line, size)), ":", 1))
            return true;
    }
    return false;
}

bool data_yaml_fits(Bytes head) {
    bool has_split = false;
    for (size_t i = 0; i < COUNT_OF(SPLITS); i++)
        has_split |= has_key(head, SPLITS[i]);
    return has_split && (has_key(head, "names") || has_key(head, "nc"));
}

static void start_parser(yaml_parser_t *parser, Bytes text) {
    must_have(yaml_parser_initialize(parser) ? parser : NULL);
    yaml_parser_set_input_string(parser, text.size ? text.data : (const uint8_t *)"", text.size);
}

static bool fail_to_parse(const yaml_parser_t *parser, Bytes text, Error *error) {
    size_t line = parser->error == YAML_READER_ERROR
                      ? text_line_number(text, parser->problem_offset)
                      : parser->problem_mark.line + 1;
    return FAIL(error, ERROR_DATA, "line %zu: is not valid YAML: %s", line,
                parser->problem ?: "it can't be read");
}

static bool check_size(Bytes text, Error *error) {
    yaml_parser_t parser;
    start_parser(&parser, text);
    int depth = 0, anchors = 0;
    bool ok = true;
    for (yaml_event_type_t type = YAML_NO_EVENT; ok && type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!(ok = yaml_parser_parse(&parser, &event) || fail_to_parse(&parser, text, error)))
            break;
        type = event.type;
        depth += (type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT) -
                 (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
        anchors += (type == YAML_SCALAR_EVENT && event.data.scalar.anchor) ||
                   (type == YAML_SEQUENCE_START_EVENT && event.data.sequence_start.anchor) ||
                   (type == YAML_MAPPING_START_EVENT && event.data.mapping_start.anchor);
        if (depth > LIMIT_NESTING || anchors > MOST_ANCHORS)
            ok = FAIL(error, ERROR_DATA, "line %zu: nests deeper than %d, or has over %d anchors",
                      event.start_mark.line + 1, LIMIT_NESTING, MOST_ANCHORS);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return ok;
}

static yaml_node_t *node_at(YamlParse *reading, int number) {
    return yaml_document_get_node(&reading->document, number);
}

/* Empty for a list or a map. */
static Bytes scalar_of(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE
               ? (Bytes){node->data.scalar.value, node->data.scalar.length}
               : bytes_of_text("");
}

static bool scalar_is(const yaml_node_t *node, const char *word) {
    return node->type == YAML_SCALAR_NODE &&
           strcasecmp((const char *)node->data.scalar.value, word) == 0;
}

static size_t item_count(const yaml_node_t *list) {
    return list->data.sequence.items.top - list->data.sequence.items.start;
}

static yaml_node_t *item_at(YamlParse *reading, const yaml_node_t *list, size_t number) {
    return node_at(reading, list->data.sequence.items.start[number]);
}

static bool is_nothing(const yaml_node_t *node) {
    if (node->type == YAML_SEQUENCE_NODE)
        return item_count(node) == 0;
    return scalar_is(node, "") || scalar_is(node, "~") ||
           (scalar_is(node, "null") && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE);
}

/* The last value of a key, as Python takes it; NULL where there is none. */
static yaml_node_t *value_of(YamlParse *reading, const char *key) {
    const yaml_node_t *map = yaml_document_get_root_node(&reading->document);
    yaml_node_t *value = NULL;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        if (scalar_is(node_at(reading, pair->key), key))
            value = node_at(reading, pair->value);
    }
    return value && !is_nothing(value) ? value : NULL;
}

static bool take_text(YamlParse *reading, const yaml_node_t *node, const char *what,
                      const char **text) {
    Bytes value = scalar_of(node);
    reading->copied += value.size;
    if (!value.size || value.size > LONGEST_TEXT || reading->copied > LIMIT_SETTINGS_BYTES ||
        memchr(value.data, '\0', value.size))
        return FAIL_AT(reading, node, "%s must be a short text", what);
    *text = arena_text(reading->arena, value);
    return true;
}

static bool take_number(YamlParse *reading, const yaml_node_t *node, const char *what,
                        int64_t least, int64_t most, int64_t *number) {
    return (text_to_integer(scalar_of(node), number) && *number >= least && *number <= most) ||
           FAIL_AT(reading, node, "%s must be a whole number from %d to %d", what, (int)least,
                   (int)most);
}

static bool read_entries(YamlParse *reading, const yaml_node_t *node, TextList *entries) {
    bool is_list = node->type == YAML_SEQUENCE_NODE;
    entries->count = is_list ? item_count(node) : 1;
    if (entries->count > MOST_ENTRIES)
        return FAIL_AT(reading, node, "a split has over %d entries; list its images in a text file",
                       MOST_ENTRIES);
    entries->items = arena_calloc(reading->arena, entries->count, sizeof *entries->items);
    for (size_t i = 0; i < entries->count; i++) {
        if (!take_text(reading, is_list ? item_at(reading, node, i) : node,
                       "the path of a split's images", &entries->items[i]))
            return false;
    }
    return true;
}

static bool read_splits(YamlParse *reading, DataYaml *data) {
    data->splits.items = arena_calloc(reading->arena, COUNT_OF(SPLITS), sizeof(char *));
    data->entries = arena_calloc(reading->arena, COUNT_OF(SPLITS), sizeof *data->entries);
    for (size_t i = 0; i < COUNT_OF(SPLITS); i++) {
        const yaml_node_t *node = value_of(reading, SPLITS[i]);
        if (!node)
            continue;
        if (!read_entries(reading, node, &data->entries[data->splits.count]))
            return false;
        data->splits.items[data->splits.count++] = SPLITS[i];
    }
    const yaml_node_t *path = value_of(reading, "path");
    if (path && !take_text(reading, path, "path", &data->path))
        return false;
    return data->splits.count || FAIL(reading->error, ERROR_DATA,
                                      "names no images under train, val or test, as YOLO's "
                                      "data.yaml does; give the images' folder, or a list of them");
}

static bool read_names(YamlParse *reading, const yaml_node_t *node, DataYaml *data) {
    bool is_list = node->type == YAML_SEQUENCE_NODE;
    if (!is_list && node->type != YAML_MAPPING_NODE)
        return FAIL_AT(reading, node, "names must be a list, or a map from numbers");
    const yaml_node_pair_t *pairs = is_list ? NULL : node->data.mapping.pairs.start;
    size_t count = is_list ? item_count(node) : (size_t)(node->data.mapping.pairs.top - pairs);
    if (count > LIMIT_EXPANDED_NAMES)
        return FAIL_AT(reading, node, "has over %d names", LIMIT_EXPANDED_NAMES);
    data->class_count = count;
    data->names = count ? arena_calloc(reading->arena, count, sizeof *data->names) : NULL;
    for (size_t i = 0; i < count; i++) {
        int64_t number = (int64_t)i;
        const yaml_node_t *name =
            is_list ? item_at(reading, node, i) : node_at(reading, pairs[i].value);
        if (!is_list && !take_number(reading, node_at(reading, pairs[i].key), "each key of names",
                                     0, (int64_t)count - 1, &number))
            return false;
        if (data->names[number])
            return FAIL_AT(reading, name, "the class %d is named twice", (int)number);
        if (!take_text(reading, name, "a class's name", &data->names[number]))
            return false;
    }
    return true;
}

static bool read_classes(YamlParse *reading, DataYaml *data) {
    const yaml_node_t *names = value_of(reading, "names"), *stated = value_of(reading, "nc");
    int64_t count;
    if ((names && !read_names(reading, names, data)) ||
        (stated && !take_number(reading, stated, "nc", 1, LIMIT_EXPANDED_NAMES, &count)))
        return false;
    if (stated && names && (size_t)count != data->class_count)
        return FAIL_AT(reading, stated, "nc is %d, but names has %zu; make them agree", (int)count,
                       data->class_count);
    data->class_count = stated ? (size_t)count : data->class_count;
    return true;
}

static bool read_flips(YamlParse *reading, const yaml_node_t *node, DataYaml *data) {
    size_t count = data->point_count;
    if (node->type != YAML_SEQUENCE_NODE || item_count(node) != count)
        return FAIL_AT(reading, node, "flip_idx must list %zu points, as kpt_shape has", count);
    data->flips = arena_calloc(reading->arena, count, sizeof *data->flips);
    for (size_t i = 0; i < count; i++) {
        int64_t point;
        if (!take_number(reading, item_at(reading, node, i), "each point of flip_idx", 0,
                         (int64_t)count - 1, &point))
            return false;
        data->flips[i] = (int32_t)point;
    }
    return flip_order_is_sound(data->flips, data->point_count) ||
           FAIL_AT(reading, node, "flip_idx lists a point twice");
}

static bool read_points(YamlParse *reading, DataYaml *data) {
    const yaml_node_t *shape = value_of(reading, "kpt_shape");
    const yaml_node_t *flips = value_of(reading, "flip_idx");
    int64_t count, numbers;
    if (!shape)
        return true;
    if (shape->type != YAML_SEQUENCE_NODE || item_count(shape) != 2)
        return FAIL_AT(reading, shape, "kpt_shape must be two numbers, such as [17, 3]");
    if (!take_number(reading, item_at(reading, shape, 0), "the first of kpt_shape", 1,
                     LIMIT_KEY_POINTS, &count) ||
        !take_number(reading, item_at(reading, shape, 1), "the second of kpt_shape", 2, 3,
                     &numbers))
        return false;
    data->point_count = (int)count;
    data->point_numbers = (int)numbers;
    return !flips || read_flips(reading, flips, data);
}

static bool read_document(YamlParse *reading, DataYaml *data) {
    const yaml_node_t *root = yaml_document_get_root_node(&reading->document);
    if (!root || root->type != YAML_MAPPING_NODE)
        return FAIL(reading->error, ERROR_DATA,
                    "is no map of keys such as train and names, as YOLO's data.yaml is");
    const yaml_node_t *merged = value_of(reading, "<<");
    if (merged)
        return FAIL_AT(reading, merged, "keys that '<<' merges are not read; write them out");
    return read_splits(reading, data) && read_classes(reading, data) && read_points(reading, data);
}

bool data_yaml_parse(Bytes text, Arena *arena, DataYaml *data, Error *error) {
    *data = (DataYaml){0};
    if (!check_size(text, error))
        return false;
    yaml_parser_t parser;
    start_parser(&parser, text);
    YamlParse reading = {.arena = arena, .error = error};
    bool ok = yaml_parser_load(&parser, &reading.document) || fail_to_parse(&parser, text, error);
    if (ok) {
        ok = read_document(&reading, data);
        yaml_document_delete(&reading.document);
    }
    yaml_parser_delete(&parser);
    return ok;
}
