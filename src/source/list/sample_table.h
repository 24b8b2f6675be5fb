/* The index of a list or an annotation file: each sample's path, labels, boxes and wanted fields,
 * in one flat entry of the index store. Reading a sample never needs the file again. */
#pragma once

#include "source/format.h"

/* Empty when zeroed. */
typedef struct {
    uint64_t count;
    uint64_t fingerprint;
    Buffer rows, row_starts;
    LabelKind label_kind;
    int label_width;
    Buffer labels; /* int64_t for LABEL_CLASS, else float. For LABEL_TAGS, as int64_t: where each
                      row's tags start, where the last end, and the tags */
    bool has_boxes, boxes_are_optional;
    ObjectFacts objects; /* without its flip order, which is next: int32_t, or empty */
    Buffer flip_order;
    uint64_t class_count;
    Buffer class_names, columns; /* each name, and a NUL */
    Buffer notices;              /* for every opening: each, and a NUL */
    Buffer description;          /* a list's, from table_describe */
    Buffer left_out;             /* for SourceInfo */
    bool has_secrets;            /* a URL with a user or a query */
    Buffer scratch;
} TableBuilder;

/* A row is its path, then each of SourceSettings.columns, then, where `has_boxes`, its boxes,
 * then, where `objects.details` isn't 0, what details_pack made of each. */
void table_add_row(TableBuilder *table, Bytes path);
void table_add_field(TableBuilder *table, Bytes text);
void table_add_boxes(TableBuilder *table, const Box *boxes, size_t count, bool are_fractions);
/* Boxes in pixels, and StoredSample.stated_size. */
void table_add_boxes_on(TableBuilder *table, const Box *boxes, size_t count, Size stated);
/* A side of that size, or 0 where the text gives none. */
int table_parse_side(Bytes text);
void table_add_details(TableBuilder *table, Bytes packed);
/* In place of both: StoredSample.box_fault. */
void table_add_box_fault(TableBuilder *table, const char *fault);
void table_describe(TableBuilder *table, ListDescription list);
void table_builder_free(TableBuilder *table);

#define TABLE_NOTICE(table, ...)                                                                   \
    (buffer_format(&(table)->notices, __VA_ARGS__), buffer_append(&(table)->notices, "", 1))

/* A Part's state. */
typedef struct {
    const char *path;
    const SourceSettings *settings;
    Bytes root; /* where the paths start */
    const uint8_t *rows, *labels;
    const uint64_t *row_starts;
    void *own; /* the format's; while the table is built, its recipe's context */
    Arena arena;
} SampleTable;

typedef bool TableBuild(const SampleTable *opening, TableBuilder *table, Error *error);

/* Takes the table of `request->probe` from the index store, or has `build` make it. The root is
 * --root, or the file's folder. */
bool table_open(const PartRequest *request, const char *format, TableBuild *build, Part *part,
                Error *error);

/* For a table that is made from other files than the one probed. */
typedef struct {
    const char *format;
    TableBuild *build;
    uint64_t stamp;    /* of all those */
    const Bytes *root; /* NULL for a table of the probed file, which then gives the stamp too */
    void *context;
} TableRecipe;

bool table_open_by(const PartRequest *request, const TableRecipe *recipe, Part *part, Error *error);

/* Whether any of a few samples is a file below the root. */
bool table_finds_images(const Part *part);

/* For SourceFormat. */
void table_close(Part *part);
Extent table_locate(const Part *part, uint64_t row, Arena *arena);
bool table_parse(const Part *part, uint64_t row, Bytes record, Arena *arena, StoredSample *sample,
                 Error *error);
const char *table_name_row(const Part *part, uint64_t row, Arena *arena);
Bytes table_key_of(const Part *part, uint64_t row, Arena *arena);
int64_t table_class_of(const Part *part, uint64_t row);

#define FINDS_TABLE_ROWS                                                                           \
    .close = table_close, .locate = table_locate, .name_row = table_name_row,                      \
    .key_of = table_key_of, .class_of = table_class_of
#define READS_TABLE_ROWS FINDS_TABLE_ROWS, .parse = table_parse
