#include "source/columnar/row_labels.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "source/label_option.h"
#include "source/list/label_cells.h"

#define NO_LABELS_ADVICE "choose another column with --label, or give --label none"

/* A number, or a string that may spell one. */
typedef struct {
    Bytes text;
    bool is_number, is_whole;
    int64_t whole;
    double real;
} Label;

typedef struct {
    Buffer items; /* Label */
    bool has_null;
} LabelRow;

static Label label_of_number(const Node *leaf, Bytes value) {
    Label label = {.is_number = true, .real = value_as_real(leaf, value)};
    label.is_whole = fabs(label.real) < 0x1p63 && label.real == floor(label.real);
    if (label.is_whole)
        label.whole =
            leaf_is_whole(leaf) ? (int64_t)value_as_whole(leaf, value) : (int64_t)label.real;
    return label;
}

static void add_string(const RowLabels *labels, Bytes text, LabelRow *row) {
    Label label = {.text = labels->are_folders ? label_of_folder(text) : text_trim(text)};
    label.is_whole = !labels->are_folders && text_to_integer(label.text, &label.whole);
    label.is_number = !labels->are_folders && text_to_real(label.text, &label.real);
    if (label.text.size && !memchr(label.text.data, '\0', label.text.size))
        buffer_append(&row->items, &label, sizeof label);
    else
        row->has_null |= !labels->tag_marks;
}

static void add_strings(const RowLabels *labels, Bytes text, LabelRow *row) {
    size_t start = 0;
    for (size_t end = 0; labels->tag_marks && end < text.size; end++) {
        if (!strchr(labels->tag_marks, text.data[end]))
            continue;
        add_string(labels, (Bytes){text.data + start, end - start}, row);
        start = end + 1;
    }
    add_string(labels, bytes_after(text, start), row);
}

static bool read_row(const RowLabels *labels, const Cells *cells, TableAccess *access, RowName name,
                     LabelRow *row) {
    row->items.size = 0;
    row->has_null = false;
    bool ok = true;
    for (size_t i = 0; (ok || access->is_ahead) && i < labels->leaf_count; i++) {
        Entries entries;
        if (!cells_entries(cells, access, (ChunkName){name.group, labels->leaves[i]}, &entries) ||
            access->is_ahead) {
            ok = false;
            continue;
        }
        const Node *leaf = entries.leaf, *list = leaf;
        while (list->repeated && list->kind != NODE_LIST)
            list = table_node(cells->table, list->parent);
        for (uint32_t at = entries_row_start(&entries, name.row);
             at < entries_row_start(&entries, name.row + 1); at++) {
            Bytes value = entries_value(&entries, at);
            if (!entries_have_value(&entries, at))
                row->has_null |= !leaf->repeated || entries.defined[at] != list->defined;
            else if (leaf_is_number(leaf))
                *(Label *)buffer_extend(&row->items, sizeof(Label)) = label_of_number(leaf, value);
            else
                add_strings(labels, value, row);
        }
    }
    return ok;
}

bool row_labels_want(RowLabels *labels, const ColumnChoice *choice, const PartRequest *request,
                     Cells *cells, SourceInfo *info, Error *error) {
    Table *table = cells->table;
    bool wants_tags = request->settings->label_type == LABEL_TYPE_TAGS;
    *labels = (RowLabels){arena_calloc(&table->arena, choice->label_count, sizeof(int)),
                          .are_folders = choice->labels_are_folders};
    for (size_t i = 0; i < choice->label_count; i++) {
        int number = column_only_leaf(table, choice->labels[i]);
        const Node *leaf = number == NO_NODE ? NULL : table_node(table, number);
        bool is_text = leaf && leaf->value == VALUE_TEXT;
        bool is_one_name = is_text && !leaf->repeated && choice->label_count == 1;
        if (leaf && (leaf_is_number(leaf) || is_one_name || (is_text && wants_tags))) {
            labels->leaves[labels->leaf_count++] = number;
            if (!cells_want(cells, number, WANT_ENTRIES, error))
                return false;
            continue;
        }
        const char *fault = arena_format(
            &table->arena, "the column '%.100s' %s", table_node(table, choice->labels[i])->name,
            is_text ? "gives a row several names; " TAGS_ADVICE
                    : "holds neither numbers nor names; " NO_LABELS_ADVICE);
        if (choice->labels_are_asked)
            return FAIL(error, ERROR_USAGE, "--label: %s", fault);
        info->left_out = arena_format(&table->arena, "there are no labels: %s", fault);
    }
    return true;
}

/* All shards have the same, which are held once. */
size_t row_labels_take_names(Bytes array, IndexStore *indexes, Arena *arena, SourceInfo *info) {
    Buffer packed = {0};
    Bytes name;
    info->class_count = 0;
    for (JsonItems items = json_items(array); json_next(&items, NULL, &name); info->class_count++)
        buffer_format(&packed, "%.*s%c", BYTES_ARG(json_text(name, arena)), '\0');
    if (packed.size)
        info->class_names = index_store_names(indexes, hash_bytes(packed.data, packed.size, 0),
                                              info->class_count, buffer_bytes(&packed));
    buffer_free(&packed);
    return info->class_count;
}

/* It saves a remote table a request for each row group. */
bool row_labels_take_largest(const Table *table, int leaf, SourceInfo *info) {
    int64_t largest = -1;
    for (size_t group = 0; group < table_group_count(table); group++) {
        const Chunk *chunk = table_chunk(table, (ChunkName){group, leaf});
        if (!chunk->has_largest)
            return false;
        largest = MAX(largest, chunk->largest);
    }
    info->class_count = (uint64_t)largest + 1;
    return true;
}

typedef struct {
    bool has_name, has_fraction, is_ragged, has_row;
    int64_t largest;
} LabelFindings;

static void count_row(RowLabels *labels, const LabelRow *row, LabelFindings *tally) {
    size_t count = row->items.size / sizeof(Label);
    if (!row->has_null) {
        tally->is_ragged |= tally->has_row && count != labels->width;
        labels->width = tally->has_row ? labels->width : count;
        tally->has_row = true;
    }
    for (size_t i = 0; i < count; i++) {
        const Label *label = (const Label *)row->items.data + i;
        tally->has_name |= !label->is_number;
        tally->has_fraction |= !label->is_whole;
        tally->largest = MAX(tally->largest, label->whole);
        if (label->text.size)
            name_table_add(&labels->names, label->text);
    }
}

static bool count_all(RowLabels *labels, const Cells *cells, TableAccess *access,
                      LabelFindings *tally) {
    const Table *table = cells->table;
    LabelRow row = {0};
    *tally = (LabelFindings){.largest = -1};
    name_table_free(&labels->names);
    bool ok = true;
    for (size_t i = 0; ok && table->is_remote && i < labels->leaf_count; i++)
        ok = cells_load_leaf(cells, access, labels->leaves[i]);
    for (RowName name = {0}; ok && name.group < table_group_count(table); name.group++) {
        for (name.row = 0; ok && name.row < table_group_rows(table, name.group); name.row++) {
            arena_reset(access->arena);
            if ((ok = read_row(labels, cells, access, name, &row)))
                count_row(labels, &row, tally);
        }
    }
    buffer_free(&row.items);
    return ok;
}

/* As in a list, spaces separate a string's tags only where nothing else does. */
static bool count_tags(RowLabels *labels, const Cells *cells, TableAccess *access,
                       LabelFindings *tally) {
    const Node *leaf = table_node(cells->table, *labels->leaves);
    labels->tag_marks = "";
    if (!count_all(labels, cells, access, tally))
        return false;
    if (leaf->value != VALUE_TEXT || leaf->repeated || labels->are_folders)
        return true;
    static const char *const MARKS[] = {"|", ";", ",", " "};
    const Buffer *text = &labels->names.text;
    for (size_t i = COUNT_OF(MARKS) - (labels->leaf_count > 1); text->size && i-- > 0;)
        labels->tag_marks =
            memchr(text->data, *MARKS[i], text->size) ? MARKS[i] : labels->tag_marks;
    return count_all(labels, cells, access, tally);
}

static bool settle_by_values(RowLabels *labels, const ColumnChoice *choice, const Cells *cells,
                             TableAccess *access, SourceInfo *info) {
    Table *table = cells->table;
    bool is_one = labels->leaf_count == 1 && !table_node(table, *labels->leaves)->repeated;
    LabelFindings tally;
    if (!(labels->kind == LABEL_TAGS ? count_tags : count_all)(labels, cells, access, &tally))
        return false;
    if (labels->kind != LABEL_TAGS)
        labels->kind = !is_one                                 ? LABEL_VECTOR
                       : tally.has_fraction && !tally.has_name ? LABEL_REAL
                                                               : LABEL_CLASS;
    if (labels->kind == LABEL_VECTOR && (tally.is_ragged || !labels->width)) {
        const char *fault = arena_format(
            &table->arena, "the rows of '%.100s' differ in length, or are empty; " TAGS_ADVICE,
            table_node(table, *choice->labels)->name);
        info->left_out = arena_format(&table->arena, "there are no labels: %s", fault);
        labels->kind = LABEL_NONE;
        return !choice->labels_are_asked || FAIL(access->error, ERROR_USAGE, "--label: %s", fault);
    }
    if (!tally.has_name)
        name_table_free(&labels->names);
    free(name_table_sort(&labels->names));
    const char *packed = (const char *)labels->names.text.data;
    info->class_names = names_unpack(&packed, labels->names.count, &table->arena);
    if (labels->kind == LABEL_CLASS || labels->kind == LABEL_TAGS)
        info->class_count = tally.has_name ? labels->names.count : (uint64_t)tally.largest + 1;
    return true;
}

bool row_labels_settle(RowLabels *labels, const ColumnChoice *choice, const PartRequest *request,
                       const Cells *cells, TableAccess *access, SourceInfo *info) {
    if (!labels->leaf_count)
        return true;
    const Node *leaf = table_node(cells->table, *labels->leaves);
    bool wants_tags = request->settings->label_type == LABEL_TYPE_TAGS;
    bool is_class = labels->leaf_count == 1 && leaf_is_whole(leaf);
    labels->kind = wants_tags ? LABEL_TAGS : LABEL_CLASS;
    if (is_class)
        labels->stated_count =
            row_labels_take_names(choice->class_names, request->indexes, access->arena, info);
    if (labels->stated_count && leaf->repeated && !wants_tags) {
        labels->is_multi_hot = true;
        labels->kind = LABEL_VECTOR;
        labels->width = labels->stated_count;
    }
    bool is_stated =
        labels->stated_count || (is_class && cells->table->is_remote && !leaf->repeated &&
                                 row_labels_take_largest(cells->table, *labels->leaves, info));
    if (!is_stated && !settle_by_values(labels, choice, cells, access, info))
        return false;
    info->label_kind = labels->kind;
    info->label_width =
        labels->kind == LABEL_VECTOR ? (int)labels->width : labels->kind != LABEL_NONE;
    return true;
}

void row_labels_free(RowLabels *labels) {
    name_table_free(&labels->names);
}

static bool take_class(const RowLabels *labels, const Label *label, int64_t *number, Error *error) {
    size_t named = labels->names.count ? name_table_find(&labels->names, label->text) : 0;
    *number = labels->names.count ? (int64_t)named : label->whole;
    if (labels->names.count ? named == NAME_ABSENT : !label->is_whole)
        return FAIL(error, ERROR_DATA, "its label is no class; " NO_LABELS_ADVICE);
    return !labels->stated_count || *number < (int64_t)labels->stated_count ||
           FAIL(error, ERROR_DATA, "has the class %" PRId64 ", but its features name only 0 to %zu",
                *number, labels->stated_count - 1);
}

static bool take_labels(const RowLabels *labels, const LabelRow *row, Arena *arena,
                        StoredSample *sample, Error *error) {
    const Label *items = (const Label *)row->items.data;
    size_t count = row->items.size / sizeof *items;
    if (row->has_null || (labels->kind == LABEL_CLASS && !items))
        return FAIL(error, ERROR_DATA, "its label is null or empty; " NO_LABELS_ADVICE);
    if (labels->kind == LABEL_CLASS)
        return take_class(labels, items, &sample->label, error);
    float *reals = arena_calloc(arena, MAX(count, labels->width), sizeof *reals);
    int64_t *tags = arena_calloc(arena, count, sizeof *tags);
    bool are_classes = labels->kind == LABEL_TAGS || labels->is_multi_hot;
    for (size_t i = 0; i < count; i++) {
        if (!are_classes)
            reals[i] = (float)items[i].real;
        else if (!take_class(labels, &items[i], &tags[i], error))
            return false;
        else if (labels->is_multi_hot && tags[i] >= 0)
            reals[tags[i]] = 1;
    }
    sample->labels = reals;
    sample->tags = tags;
    sample->tag_count = labels->kind == LABEL_TAGS ? count : 0;
    return true;
}

bool row_labels_read(const RowLabels *labels, const Cells *cells, TableAccess *access, RowName name,
                     StoredSample *sample) {
    LabelRow row = {0};
    bool ok = labels->kind == LABEL_NONE ||
              (read_row(labels, cells, access, name, &row) &&
               take_labels(labels, &row, access->arena, sample, access->error));
    buffer_free(&row.items);
    return ok;
}
