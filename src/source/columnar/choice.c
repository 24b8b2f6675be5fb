#include "source/columnar/choice.h"

#include "base/column_names.h"
#include "base/hash.h"
#include "base/json.h"
#include "source/label_option.h"
#include "source/list/columns.h"

/* As python/stoker/_tables.py writes them. The number is the version. */
#define RANGE_MEMBER "stoker_range_1"
#define RANGE_FILES "stoker_files"
#define RANGE_FINGERPRINT "stoker_fingerprint"
enum { RANGE_SIZE = 24 };

/* A table's columns are looked up by name as a list's are. */
typedef struct {
    Table *table;
    ListReader list;
    int *nodes;       /* of each of the list's columns */
    size_t top_count; /* of those that are no member of a struct */
    Bytes *features;  /* by node: the JSON of each column that has one */
} Chooser;

static void start(Chooser *chooser, Table *table, Error *error) {
    int count = table_node_count(table);
    *chooser = (Chooser){table,
                         {.path = table->path, .has_header = true, .error = error},
                         .nodes = arena_calloc(&table->arena, count, sizeof(int))};
    ListReader *list = &chooser->list;
    list->columns = arena_calloc(&table->arena, count, sizeof(char *));
    for (int are_members = 0; are_members < 2; are_members++) {
        chooser->top_count = list->column_count;
        for (int number = TABLE_ROOT + 1; number < count; number++) {
            int parent = table_node(table, number)->parent;
            if ((parent != TABLE_ROOT) != are_members ||
                table_node(table, parent)->kind == NODE_LIST)
                continue;
            chooser->nodes[list->column_count] = number;
            list->columns[list->column_count++] = table_node(table, number)->full_name;
        }
    }
}

static bool find(Chooser *chooser, const char *option, Bytes name, int *node) {
    size_t column;
    if (!columns_find(&chooser->list, option, name, &column))
        return false;
    *node = chooser->nodes[column];
    return true;
}

bool column_choice_find(Table *table, const char *option, const char *name, int *node,
                        Error *error) {
    Chooser chooser;
    start(&chooser, table, error);
    bool ok = find(&chooser, option, bytes_of_text(name), node);
    list_close(&chooser.list);
    return ok;
}

int column_only_leaf(const Table *table, int node) {
    while (table_node(table, node)->kind == NODE_LIST)
        node++;
    return table_node(table, node)->kind == NODE_LEAF ? node : NO_NODE;
}

static bool is_plain(const Table *table, int node, CellKind value) {
    const Node *leaf = node == NO_NODE ? NULL : table_node(table, node);
    return leaf && leaf->kind == NODE_LEAF && !leaf->repeated && leaf->value == value;
}

int column_member(const Table *table, int node, const char *name) {
    const Node *parent = table_node(table, node);
    for (int child = node + 1; parent->kind == NODE_STRUCT && child < parent->end;
         child = table_node(table, child)->end) {
        if (strcmp(table_node(table, child)->name, name) == 0)
            return child;
    }
    return NO_NODE;
}

/* A member that is null in every row may have lost its type. */
static Pick pick(const Table *table, int node) {
    int bytes = column_member(table, node, "bytes"), path = column_member(table, node, "path");
    int range = column_member(table, node, RANGE_MEMBER);
    bool has_range =
        is_plain(table, range, VALUE_BYTES) && table_node(table, range)->width == RANGE_SIZE;
    Pick image = {is_plain(table, bytes, VALUE_BYTES) ? bytes : NO_NODE,
                  is_plain(table, path, VALUE_TEXT) ? path : NO_NODE, has_range ? range : NO_NODE};
    bool is_image = bytes != NO_NODE && (image.value != NO_NODE || image.path != NO_NODE);
    return is_image ? image : (Pick){node, NO_NODE, NO_NODE};
}

static void find_features(Chooser *chooser) {
    Arena *arena = &chooser->list.arena;
    chooser->features = arena_calloc(arena, table_node_count(chooser->table), sizeof(Bytes));
    Bytes info, all, name, feature;
    if (!json_find(chooser->table->features, "info", &info) || !json_find(info, "features", &all))
        return;
    NameTable names = {0};
    int *nodes = arena_calloc(arena, chooser->top_count, sizeof *nodes);
    for (size_t i = 0; i < chooser->top_count; i++)
        nodes[name_table_add(&names, bytes_of_text(chooser->list.columns[i]))] = chooser->nodes[i];
    for (JsonItems members = json_items(all); json_next(&members, &name, &feature);) {
        size_t found = name_table_find(&names, json_text(name, arena));
        if (found != NAME_ABSENT)
            chooser->features[nodes[found]] = feature;
    }
    name_table_free(&names);
}

/* Of the column, or of its items if it is a list. */
static Bytes feature_of(const Chooser *chooser, int node, const char *type) {
    const Node *column = table_node(chooser->table, node);
    Bytes feature = chooser->features[node], found;
    if (!feature.size)
        return (Bytes){0};
    JsonItems items = json_items(feature);
    if (column->kind == NODE_LIST && !json_find(feature, "feature", &feature))
        json_next(&items, NULL, &feature);
    return json_find(feature, "_type", &found) && json_string_is(found, type) ? feature
                                                                              : (Bytes){0};
}

/* A score's tiers. Within one, a more usual name adds less than the next is away. */
enum { LAST_RESORT = 1000, NAMED = 2000, SHAPED = 3000, DECLARED = 4000 };

static int rank_of(const Chooser *chooser, int node, ColumnUse use) {
    return column_name_rank(bytes_of_text(table_node(chooser->table, node)->name), use);
}

/* For a column that holds the file itself. */
static int rank_as_image(const char *name) {
    static const char *const NAMES[] = {"image", "img",        "jpg",         "jpeg",
                                        "png",   "webp",       "image_bytes", "pixel_values",
                                        "bytes", "image_data", "content",     "data"};
    size_t i = 0;
    while (i < COUNT_OF(NAMES) && !column_names_alike(bytes_of_text(name), bytes_of_text(NAMES[i])))
        i++;
    return (int)(COUNT_OF(NAMES) - i);
}

static int score_as_image(const Chooser *chooser, int node) {
    const Table *table = chooser->table;
    const Node *column = table_node(table, node);
    int rank = rank_as_image(column->name), path_rank = rank_of(chooser, node, COLUMN_PATH);
    if (column->kind != NODE_LIST && feature_of(chooser, node, "Image").size)
        return DECLARED + rank;
    if (pick(table, node).value != node || (is_plain(table, node, VALUE_BYTES) && rank))
        return SHAPED + rank;
    if (is_plain(table, node, VALUE_BYTES))
        return LAST_RESORT;
    return is_plain(table, node, VALUE_TEXT) && path_rank ? NAMED + path_rank : 0;
}

/* Beside an x, y is a coordinate. */
static int score_as_label(const Chooser *chooser, int node) {
    const Table *table = chooser->table;
    int leaf = column_only_leaf(table, node), rank = rank_of(chooser, node, COLUMN_LABEL);
    if (leaf == NO_NODE || table_node(table, leaf)->value == VALUE_BYTES ||
        (strcmp(table_node(table, node)->name, "y") == 0 &&
         column_member(table, TABLE_ROOT, "x") != NO_NODE))
        return 0;
    if (feature_of(chooser, node, "ClassLabel").size && (rank || leaf == node))
        return DECLARED + rank;
    return rank ? NAMED + rank : 0;
}

static int score_as_caption(const Chooser *chooser, int node) {
    return rank_of(chooser, node, COLUMN_CAPTION);
}

static int score_as_key(const Chooser *chooser, int node) {
    const char *name = table_node(chooser->table, node)->name;
    return is_plain(chooser->table, node, VALUE_TEXT) &&
           (strcmp(name, "key") == 0 || strcmp(name, "__key__") == 0);
}

static int best_column(const Chooser *chooser, int (*score)(const Chooser *chooser, int node)) {
    int best = NO_NODE, best_score = 0;
    for (size_t i = 0; i < chooser->top_count; i++) {
        int own = score(chooser, chooser->nodes[i]);
        best = own > best_score ? chooser->nodes[i] : best;
        best_score = MAX(best_score, own);
    }
    return best;
}

static bool choose_template(Chooser *chooser, const char *text, ColumnChoice *choice) {
    Error *error = chooser->list.error;
    if (!template_parse(text, &chooser->table->arena, &choice->template, error))
        return FAIL_IN(error, "--path");
    for (TemplatePiece *piece = choice->template.pieces; piece->name; piece++) {
        if (choice->template_node_count == LIMIT_FIELDS)
            return FAIL(error, ERROR_USAGE, "--path: names more than %d columns", LIMIT_FIELDS);
        piece->column = choice->template_node_count++;
        if (!find(chooser, "--path", bytes_of_text(piece->name),
                  &choice->template_nodes[piece->column]))
            return false;
    }
    return true;
}

static bool fail_without_image(const Chooser *chooser) {
    enum { MOST_SHOWN = 12 };
    Error *error = chooser->list.error;
    error_set(error, ERROR_DATA,
              "%s: no column holds images or their paths; name one with --path, or build paths as "
              "in --path '{id}.jpg'; its columns are",
              chooser->table->path);
    for (size_t i = 0; i < MIN(chooser->top_count, MOST_SHOWN); i++)
        error_set(error, error->kind, "%s%s '%.40s'", error->message, i ? "," : "",
                  chooser->list.columns[i]);
    return false;
}

static bool choose_image(Chooser *chooser, const char *asked, ColumnChoice *choice) {
    const Table *table = chooser->table;
    choice->image = (Pick){NO_NODE, NO_NODE, NO_NODE};
    if (asked && strchr(asked, '{'))
        return choose_template(chooser, asked, choice);
    int node = asked ? NO_NODE : best_column(chooser, score_as_image);
    if (asked ? !find(chooser, "--path", bytes_of_text(asked), &node)
              : node == NO_NODE && !fail_without_image(chooser))
        return false;
    choice->image = pick(table, node);
    if (choice->image.value != node || is_plain(table, node, VALUE_BYTES))
        return true;
    choice->image = (Pick){NO_NODE, node, NO_NODE};
    return is_plain(table, node, VALUE_TEXT) ||
           FAIL(chooser->list.error, ERROR_USAGE,
                "--path: the column '%s' of %s holds neither an image nor a path in each row",
                table_node(table, node)->name, table->path);
}

static bool choose_labels(Chooser *chooser, const SourceSettings *settings, ColumnChoice *choice) {
    Table *table = chooser->table;
    Bytes asked = label_columns(settings->label), name;
    choice->labels = arena_calloc(&table->arena, asked.size + 1, sizeof *choice->labels);
    choice->labels_are_asked = asked.size > 0;
    choice->labels_are_folders = labels_are_folders(settings) && choice->image.path != NO_NODE &&
                                 column_member(table, TABLE_ROOT, FOLDER_LABEL) == NO_NODE;
    if (choice->labels_are_folders) {
        choice->labels[choice->label_count++] = choice->image.path;
        return true;
    }
    while (label_take_column(&asked, &name)) {
        if (!find(chooser, "--label", name, &choice->labels[choice->label_count++]))
            return false;
    }
    if (!settings->label) {
        *choice->labels = best_column(chooser, score_as_label);
        if (*choice->labels == NO_NODE && settings->label_type == LABEL_TYPE_TAGS)
            *choice->labels = column_member(table, TABLE_ROOT, "tags");
        choice->label_count = *choice->labels != NO_NODE;
    }
    if (choice->label_count == 1 && !json_find(feature_of(chooser, *choice->labels, "ClassLabel"),
                                               "names", &choice->class_names))
        choice->class_names = (Bytes){0};
    return true;
}

/* WebDataset's name for a caption serves for a table's too. */
static bool choose_fields(Chooser *chooser, const SourceSettings *settings, ColumnChoice *choice) {
    for (int i = 0; i < settings->column_count; i++) {
        const char *name = settings->columns[i];
        int node = strcmp(name, "txt") == 0 ? best_column(chooser, score_as_caption) : NO_NODE;
        if (node == NO_NODE &&
            !find(chooser, settings->column_options[i], bytes_of_text(name), &node))
            return false;
        choice->fields[i] = pick(chooser->table, node);
    }
    return true;
}

static void list_other_columns(const Chooser *chooser, ColumnChoice *choice) {
    choice->columns = chooser->list.columns;
    for (size_t i = 0; i < chooser->top_count; i++) {
        bool is_offered = true;
        for (int at = chooser->nodes[i]; at < table_node(chooser->table, chooser->nodes[i])->end;
             at++)
            is_offered &= at != choice->image.value && !table_node(chooser->table, at)->unread;
        if (is_offered)
            choice->columns[choice->column_count++] = chooser->list.columns[i];
    }
}

static TextList list_range_files(Table *table) {
    Buffer packed = {0};
    Bytes array, name;
    size_t count = 0;
    if (json_find(table->features, RANGE_FILES, &array)) {
        for (JsonItems items = json_items(array); json_next(&items, NULL, &name); count++)
            buffer_format(&packed, "%.*s%c", BYTES_ARG(json_text(name, &table->arena)), '\0');
    }
    const char *names = arena_text(&table->arena, buffer_bytes(&packed));
    buffer_free(&packed);
    return (TextList){names_unpack(&names, count, &table->arena), count};
}

bool column_choice_make(Table *table, const SourceSettings *settings, ColumnChoice *choice,
                        Error *error) {
    Chooser chooser;
    start(&chooser, table, error);
    find_features(&chooser);
    Bytes stated; /* which, unlike the names of the files, is the same on every machine */
    *choice = (ColumnChoice){.is_view = json_find(table->features, RANGE_FINGERPRINT, &stated),
                             .files = list_range_files(table)};
    if (choice->is_view)
        table->fingerprint = hash_bytes(stated.data, stated.size, 0);
    bool ok = choose_image(&chooser, settings->path, choice) &&
              choose_labels(&chooser, settings, choice) &&
              choose_fields(&chooser, settings, choice);
    choice->key = choice->image.value == NO_NODE ? NO_NODE : best_column(&chooser, score_as_key);
    list_other_columns(&chooser, choice);
    list_close(&chooser.list);
    return ok;
}
