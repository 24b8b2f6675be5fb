#include "source/list/sample_table.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/name_table.h"
#include "base/text.h"
#include "base/url.h"
#include "io/path.h"

/* Raise it when the layout changes, or the way that any file is understood. */
enum { TABLE_VERSION = 8 };

enum { TABLE_SAMPLES_TRIED = 4 };

/* The first byte of a row's boxes. */
enum { BOXES_IN_PIXELS, BOXES_IN_FRACTIONS, BOXES_HAVE_FAULT };

enum {
    ROWS,
    ROW_STARTS,
    LABELS,
    CLASS_NAMES,
    COLUMNS,
    NOTICES,
    DESCRIPTION,
    LEFT_OUT,
    FLIP_ORDER,
    SECTION_COUNT
};

/* An entry is its sections, each aligned to 8, and this at the end, so that the rows needn't be
 * copied. A row is pieces, each after its size as 32 bits. */
typedef struct {
    uint64_t count, fingerprint, class_count;
    uint64_t label_kind, label_width, has_boxes, boxes_are_optional, details, point_count;
    struct {
        uint64_t start, size;
    } sections[SECTION_COUNT];
} Footer;

static uint8_t *add_piece(TableBuilder *table, size_t size) {
    uint32_t stored = (uint32_t)size;
    return mempcpy(buffer_extend(&table->rows, sizeof stored + size), &stored, sizeof stored);
}

static Bytes take_piece(const uint8_t **at) {
    uint32_t size;
    memcpy(&size, *at, sizeof size);
    *at += sizeof size + size;
    return (Bytes){*at - size, size};
}

/* The text, less a URL's credentials. It lasts until the next call. */
static Bytes without_secrets(TableBuilder *table, Bytes text) {
    if (!url_is_http(text))
        return text;
    table->scratch.size = 0;
    buffer_append(&table->scratch, text.data, text.size);
    url_remove_secrets((char *)table->scratch.data);
    return bytes_of_text((char *)table->scratch.data);
}

static inline void add_text(TableBuilder *table, Bytes text, Bytes lasting) {
    table->has_secrets |= lasting.size < text.size;
    uint8_t *piece = add_piece(table, text.size);
    if (text.size)
        memcpy(piece, text.data, text.size);
}

void table_add_field(TableBuilder *table, Bytes text) {
    add_text(table, text, without_secrets(table, text));
}

void table_add_row(TableBuilder *table, Bytes path) {
    *(uint64_t *)buffer_extend(&table->row_starts, sizeof(uint64_t)) = table->rows.size;
    table->count++;
    Bytes lasting = without_secrets(table, path);
    table->fingerprint = hash_bytes(lasting.data, lasting.size, table->fingerprint);
    add_text(table, path, lasting);
}

/* The piece is its kind, the boxes, and any stated size, which is shorter than a box. */
static void add_boxes(TableBuilder *table, const Box *boxes, size_t count, bool are_fractions,
                      Size stated) {
    size_t stated_bytes = count && stated.width && stated.height ? sizeof stated : 0;
    uint8_t *piece = add_piece(table, 1 + count * sizeof *boxes + stated_bytes);
    memcpy(piece + 1 + count * sizeof *boxes, &stated, stated_bytes);
    *piece = are_fractions ? BOXES_IN_FRACTIONS : BOXES_IN_PIXELS;
    if (count)
        memcpy(piece + 1, boxes, count * sizeof *boxes);
    if (!table->boxes_are_optional) /* states from before such boxes were read stay valid */
        table->fingerprint = hash_bytes(piece, 1 + count * sizeof *boxes, table->fingerprint);
    for (size_t i = 0; i < count; i++)
        table->class_count = MAX(table->class_count, (uint64_t)boxes[i].label + 1);
}

void table_add_boxes(TableBuilder *table, const Box *boxes, size_t count, bool are_fractions) {
    add_boxes(table, boxes, count, are_fractions, (Size){0});
}

void table_add_boxes_on(TableBuilder *table, const Box *boxes, size_t count, Size stated) {
    add_boxes(table, boxes, count, false, stated);
}

int table_parse_side(Bytes text) {
    double side;
    return text_to_real(text, &side) && side >= 1 && side <= LIMIT_IMAGE_PIXELS ? (int)side : 0;
}

void table_add_details(TableBuilder *table, Bytes packed) {
    add_text(table, packed, packed);
}

void table_add_box_fault(TableBuilder *table, const char *fault) {
    uint8_t *piece = add_piece(table, 1 + strlen(fault) + 1);
    *piece = BOXES_HAVE_FAULT;
    memcpy(piece + 1, fault, strlen(fault) + 1);
}

void table_describe(TableBuilder *table, ListDescription list) {
    const char *texts[] = {list.encoding, list.delimiter, list.header ? "1" : "", list.path,
                           list.label};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Bytes text = without_secrets(table, bytes_of_text(texts[i] ? texts[i] : ""));
        buffer_format(&table->description, "%.*s%c", BYTES_ARG(text), '\0');
    }
}

void table_builder_free(TableBuilder *table) {
    Buffer *buffers[] = {&table->rows,        &table->row_starts, &table->labels,
                         &table->class_names, &table->columns,    &table->notices,
                         &table->description, &table->left_out,   &table->scratch,
                         &table->flip_order};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    *table = (TableBuilder){0};
}

static void align_end(Buffer *entry) {
    buffer_append(entry, &(uint64_t){0}, ROUND_UP(entry->size, 8) - entry->size);
}

/* Makes `table->rows` the whole entry. */
static void seal(TableBuilder *table) {
    Buffer *sections[SECTION_COUNT] = {&table->rows,        &table->row_starts, &table->labels,
                                       &table->class_names, &table->columns,    &table->notices,
                                       &table->description, &table->left_out,   &table->flip_order};
    Footer footer = {.count = table->count,
                     .fingerprint =
                         hash_bytes(table->labels.data, table->labels.size, table->fingerprint),
                     .class_count = table->class_count,
                     .label_kind = table->label_kind,
                     .label_width = table->label_width,
                     .has_boxes = table->has_boxes,
                     .boxes_are_optional = table->boxes_are_optional,
                     .details = table->objects.details,
                     .point_count = table->objects.point_count};
    Buffer *entry = &table->rows;
    for (int i = 0; i < SECTION_COUNT; i++) {
        footer.sections[i].size = sections[i]->size;
        if (i != ROWS) {
            footer.sections[i].start = entry->size;
            buffer_append(entry, sections[i]->data, sections[i]->size);
            buffer_free(sections[i]);
        }
        align_end(entry);
    }
    buffer_append(entry, &footer, sizeof footer);
}

static uint64_t hash_text(const char *text, uint64_t seed) {
    return hash_bytes(text, text ? strlen(text) + 1 : 0, seed);
}

static uint64_t stamp_of(const PartRequest *request, const TableRecipe *recipe) {
    const Probe *probe = request->probe;
    const SourceSettings *settings = request->settings;
    uint64_t stamp = recipe->root ? recipe->stamp
                                  : index_store_stamp(request->indexes, probe->path, &probe->facts,
                                                      STAMP_ALL_BYTES);
    stamp = hash_text(recipe->format, stamp + TABLE_VERSION);
    stamp = hash_text(settings->root, stamp);
    stamp = hash_text(settings->path, stamp + (settings->label_type == LABEL_TYPE_TAGS));
    stamp = hash_text(settings->label, stamp + (settings->classes != NULL));
    stamp = hash_text(settings->encoding,
                      hash_bytes(&settings->header, sizeof settings->header, stamp));
    stamp = hash_bytes(&settings->delimiter, 1, stamp + settings->bbox_format);
    for (int i = 0; i < settings->column_count; i++)
        stamp = hash_text(settings->columns[i], stamp);
    return stamp;
}

/* A pipe's table is never found again, since its stamp says nothing of its content. Nor is one
 * whose URLs may hold credentials, which are never stored. */
static bool find_or_build(const PartRequest *request, const TableRecipe *recipe,
                          SampleTable *opening, Bytes *entry, Error *error) {
    bool is_file = request->probe->facts.is_seekable || recipe->root;
    uint64_t stamp = is_file ? stamp_of(request, recipe) : 0;
    if (is_file && index_store_find(request->indexes, opening->path, stamp, entry))
        return true;
    TableBuilder table = {0};
    bool ok = recipe->build(opening, &table, error);
    if (ok) {
        seal(&table);
        if (is_file && !table.has_secrets)
            *entry = index_store_add(request->indexes, opening->path, stamp, &table.rows);
        else
            *entry = arena_copy(&opening->arena, buffer_bytes(&table.rows));
    }
    table_builder_free(&table);
    return ok;
}

static const char *const *list_names(Bytes packed, Arena *arena, size_t *count) {
    *count = 0;
    for (size_t i = 0; i < packed.size; i++)
        *count += packed.data[i] == '\0';
    const char *names = (const char *)packed.data;
    return names_unpack(&names, *count, arena);
}

static void use_entry(SampleTable *table, Bytes entry, SourceInfo *info) {
    const Footer *footer = (const Footer *)(entry.data + entry.size) - 1;
    Bytes sections[SECTION_COUNT];
    for (int i = 0; i < SECTION_COUNT; i++)
        sections[i] = (Bytes){entry.data + footer->sections[i].start, footer->sections[i].size};
    table->rows = sections[ROWS].data;
    table->row_starts = (const uint64_t *)sections[ROW_STARTS].data;
    table->labels = sections[LABELS].data;
    *info = (SourceInfo){.count = footer->count,
                         .fingerprint = footer->fingerprint,
                         .label_kind = (LabelKind)footer->label_kind,
                         .label_width = (int)footer->label_width,
                         .class_count = footer->class_count,
                         .has_boxes = footer->has_boxes,
                         .boxes_are_optional = footer->boxes_are_optional,
                         .objects.details = (unsigned)footer->details,
                         .objects.point_count = (int)footer->point_count};
    if (sections[FLIP_ORDER].size)
        info->objects.flip_order = (const int32_t *)sections[FLIP_ORDER].data;
    if (sections[CLASS_NAMES].size)
        info->class_names = list_names(sections[CLASS_NAMES], &table->arena, &info->class_count);
    info->columns = list_names(sections[COLUMNS], &table->arena, &info->column_count);
    if (sections[LEFT_OUT].size)
        info->left_out = arena_text(&table->arena, sections[LEFT_OUT]);
    size_t count;
    const char *const *texts = list_names(sections[DESCRIPTION], &table->arena, &count);
    if (count)
        info->list = (ListDescription){texts[0], *texts[1] ? texts[1] : NULL, *texts[2], texts[3],
                                       *texts[4] ? texts[4] : NULL};
    texts = list_names(sections[NOTICES], &table->arena, &count);
    for (size_t i = 0; i < count && !table->settings->quiet; i++)
        notice("%s: %s", table->path, texts[i]);
}

bool table_open(const PartRequest *request, const char *format, TableBuild *build, Part *part,
                Error *error) {
    return table_open_by(request, &(TableRecipe){format, .build = build}, part, error);
}

bool table_open_by(const PartRequest *request, const TableRecipe *recipe, Part *part,
                   Error *error) {
    SampleTable *table = part->state = NEW(SampleTable);
    const SourceSettings *settings = table->settings = request->settings;
    table->path = arena_text(&table->arena, bytes_of_text(request->probe->path));
    table->own = recipe->context;
    if (recipe->root)
        table->root = arena_copy(&table->arena, *recipe->root);
    else if (settings->root)
        table->root = bytes_of_text(settings->root);
    else if (request->probe->facts.is_seekable || url_is_remote(table->path))
        table->root = path_folder(url_before_query(bytes_of_text(table->path)));
    Bytes entry;
    if (!find_or_build(request, recipe, table, &entry, error)) {
        table_close(part);
        return false;
    }
    table->own = NULL;
    use_entry(table, entry, &part->info);
    return true;
}

void table_close(Part *part) {
    SampleTable *table = part->state;
    arena_free(&table->arena);
    free(table);
}

Bytes table_key_of(const Part *part, uint64_t row, Arena *arena) {
    (void)arena;
    const SampleTable *table = part->state;
    const uint8_t *at = table->rows + table->row_starts[row];
    return take_piece(&at);
}

/* Places365 and others write paths below the root with a leading slash. */
const char *table_name_row(const Part *part, uint64_t row, Arena *arena) {
    const SampleTable *table = part->state;
    Bytes key = table_key_of(part, row, arena);
    if (table->settings->root && bytes_start_with(key, "/", 1) &&
        !path_exists(arena_text(arena, key)))
        key = bytes_after(key, 1);
    return path_below(arena, table->root, key);
}

bool table_finds_images(const Part *part) {
    const SampleTable *table = part->state;
    Arena arena = {0};
    bool found = false;
    for (uint64_t i = 0; !found && i < TABLE_SAMPLES_TRIED; i++) {
        uint64_t row = i * part->info.count / TABLE_SAMPLES_TRIED;
        found = path_is_url(table_key_of(part, row, &arena)) || /* which no root changes */
                path_is_file(table_name_row(part, row, &arena), source_timeout(table->settings));
    }
    arena_free(&arena);
    return found;
}

Extent table_locate(const Part *part, uint64_t row, Arena *arena) {
    return (Extent){.path = table_name_row(part, row, arena), .size = EXTENT_WHOLE_FILE};
}

int64_t table_class_of(const Part *part, uint64_t row) {
    const SampleTable *table = part->state;
    return ((const int64_t *)table->labels)[row];
}

static void take_tags(const Part *part, uint64_t row, StoredSample *sample) {
    const int64_t *starts = (const int64_t *)((const SampleTable *)part->state)->labels;
    sample->tags = starts + part->info.count + 1 + starts[row];
    sample->tag_count = starts[row + 1] - starts[row];
}

static void take_objects(const Part *part, const uint8_t *at, Arena *arena, StoredSample *sample) {
    Bytes piece = take_piece(&at);
    if (piece.data[0] == BOXES_HAVE_FAULT) {
        sample->box_fault = (const char *)piece.data + 1;
        return;
    }
    sample->boxes_are_fractions = piece.data[0] == BOXES_IN_FRACTIONS;
    sample->box_count = piece.size / sizeof(Box);
    sample->boxes = memcpy(arena_alloc(arena, piece.size), piece.data + 1, piece.size - 1);
    if ((piece.size - 1) % sizeof(Box) == sizeof(Size))
        memcpy(&sample->stated_size, piece.data + piece.size - sizeof(Size), sizeof(Size));
    if (part->info.objects.details)
        sample->details = details_unpack(take_piece(&at), sample->box_count, arena);
}

bool table_parse(const Part *part, uint64_t row, Bytes record, Arena *arena, StoredSample *sample,
                 Error *error) {
    (void)error;
    const SampleTable *table = part->state;
    const uint8_t *at = table->rows + table->row_starts[row];
    sample->key = take_piece(&at);
    sample->data = record;
    for (int i = 0; i < table->settings->column_count; i++)
        sample->fields[i] = take_piece(&at);
    if (part->info.has_boxes)
        take_objects(part, at, arena, sample);
    if (part->info.label_kind == LABEL_CLASS)
        sample->label = table_class_of(part, row);
    else if (part->info.label_kind == LABEL_TAGS)
        take_tags(part, row, sample);
    else if (part->info.label_kind != LABEL_NONE)
        sample->labels = (const float *)table->labels + row * part->info.label_width;
    return true;
}
