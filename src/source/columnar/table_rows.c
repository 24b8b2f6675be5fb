/* A table's rows as samples: the formats parquet and arrow. */
#include <inttypes.h>

#include "base/text.h"
#include "base/url.h"
#include "io/path.h"
#include "source/columnar/table_part.h"
#include "source/formats.h"

#define LFS_POINTER "version https://git-lfs"

static RowName name_of(const Table *table, uint64_t row) {
    size_t group = table_group_of(table, row);
    return (RowName){group, row - table_group_start(table, group)};
}

static bool read_text(const TablePart *own, TableAccess *access, RowName row, int node,
                      Bytes *text) {
    *text = (Bytes){0};
    return node == NO_NODE || cells_text(&own->cells, access, row, node, text);
}

/* False in the first pass, which only starts the read. */
static bool read_elsewhere(TableAccess *access, Extent extent, Bytes *bytes) {
    if (!access->is_ahead)
        return fetch_bytes(access->fetch, extent, access->arena, bytes, access->error);
    if (access->fetch)
        fetch_ahead(access->fetch, extent);
    return false;
}

/* The value, or the range of another file that stands for it. */
static bool read_value(const TablePart *own, TableAccess *access, RowName row, Pick pick,
                       Bytes *value) {
    Bytes range = {0};
    if (!read_text(own, access, row, pick.value, value) ||
        (!value->data && !read_text(own, access, row, pick.range, &range)))
        return false;
    if (!range.data)
        return true;
    const TextList *files = &own->choice.files;
    uint64_t file = load_le64(range.data), offset = load_le64(range.data + 8),
             size = load_le64(range.data + 16);
    if (file >= files->count || offset > INT64_MAX || size > LIMIT_SAMPLE_BYTES)
        return ACCESS_FAIL(access, "the place of its image is damaged");
    return read_elsewhere(access, (Extent){files->items[file], .offset = offset, .size = size},
                          value) ||
           (!access->is_ahead && FAIL_IN(access->error, "%s", files->items[file]));
}

static bool read_pick(const TablePart *own, TableAccess *access, RowName row, Pick pick,
                      Bytes *text) {
    return read_value(own, access, row, pick, text) &&
           (text->data || read_text(own, access, row, pick.path, text));
}

static bool fill_template(const TablePart *own, TableAccess *access, RowName row, Bytes *path) {
    const ColumnChoice *choice = &own->choice;
    Bytes cells[LIMIT_FIELDS];
    bool ok = true, has_null = false;
    for (int i = 0; (ok || access->is_ahead) && i < choice->template_node_count; i++) {
        ok &= read_text(own, access, row, choice->template_nodes[i], &cells[i]);
        has_null |= !cells[i].size;
    }
    *path = ok && !has_null
                ? template_fill(&choice->template, (Bytes){0}, cells, access->arena, NULL)
                : (Bytes){0};
    return ok;
}

/* As it is written, and where it leads; `*found` is NULL without one. */
static bool read_path(const TablePart *own, TableAccess *access, RowName row, Bytes *written,
                      const char **found) {
    *found = NULL;
    if (own->choice.template.count ? !fill_template(own, access, row, written)
                                   : !read_text(own, access, row, own->choice.image.path, written))
        return false;
    if (!written->size || memchr(written->data, '\0', written->size))
        return true;
    char *path = arena_text(access->arena, text_trim(*written));
    path_use_slashes(path);
    *written = bytes_of_text(path);
    bool is_below_root = own->settings->root && *path == '/' && !path_exists(path);
    *found = path_below(access->arena, own->root, bytes_of_text(path + is_below_root));
    return true;
}

static bool read_image(const TablePart *own, TableAccess *access, RowName row,
                       StoredSample *sample) {
    const char *path;
    if (!read_value(own, access, row, own->choice.image, &sample->data))
        return false;
    if (sample->data.data)
        return true;
    if (!read_path(own, access, row, &sample->key, &path))
        return false;
    if (!path)
        return !access->is_ahead && ACCESS_FAIL(access, "its image is null");
    return read_elsewhere(access, (Extent){.path = path, .size = EXTENT_WHOLE_FILE}, &sample->data);
}

static bool read_key(const TablePart *own, TableAccess *access, uint64_t row,
                     StoredSample *sample) {
    const ColumnChoice *choice = &own->choice;
    Bytes name = path_stem(path_name(url_before_query(bytes_of_text(own->table.path))));
    if (!sample->key.size && own->settings->wants_keys &&
        !read_pick(own, access, name_of(&own->table, row),
                   (Pick){choice->key, choice->image.path, NO_NODE}, &sample->key))
        return false;
    if (!sample->key.size)
        sample->key =
            bytes_of_text(arena_format(access->arena, "%.*s_%" PRIu64, BYTES_ARG(name), row));
    return true;
}

/* The first pass goes on where one column can't, to start the reads of the others. */
static bool read_row(const TablePart *own, TableAccess *access, uint64_t row,
                     StoredSample *sample) {
    RowName name = name_of(&own->table, row);
    bool goes_on = access->is_ahead;
    if ((!read_image(own, access, name, sample) && !goes_on) ||
        (!row_labels_read(&own->labels, &own->cells, access, name, sample) && !goes_on) ||
        (!row_objects_read(&own->objects, &own->cells, access, name, sample) && !goes_on))
        return false;
    for (int i = 0; i < own->settings->column_count; i++) {
        if (!read_pick(own, access, name, own->choice.fields[i], &sample->fields[i]) && !goes_on)
            return false;
    }
    return read_key(own, access, row, sample);
}

static void foresee(const Part *part, uint64_t row, Fetch *fetch, Arena *arena) {
    const TablePart *own = part->state;
    Error unwanted;
    read_row(own, &(TableAccess){&own->table, own->cache, fetch, true, arena, &unwanted}, row,
             &(StoredSample){0});
}

static bool gather(const Part *part, uint64_t row, Fetch *fetch, Arena *arena, StoredSample *sample,
                   Error *error) {
    const TablePart *own = part->state;
    TableAccess access = {&own->table, own->cache, fetch, false, arena, error};
    return access_keep_promises(&access) && read_row(own, &access, row, sample);
}

/* The image's own file, if it is known to have one. */
static const char *known_path(const TablePart *own, uint64_t row, Arena *arena) {
    Error unwanted;
    TableAccess access = {&own->table, own->cache, NULL, true, arena, &unwanted};
    RowName name = name_of(&own->table, row);
    Bytes text;
    const char *path;
    return read_value(own, &access, name, own->choice.image, &text) && !text.data &&
                   read_path(own, &access, name, &text, &path)
               ? path
               : NULL;
}

static Extent locate(const Part *part, uint64_t row, Arena *arena) {
    const TablePart *own = part->state;
    const char *path = known_path(own, row, arena);
    return path ? (Extent){.path = path, .size = EXTENT_WHOLE_FILE}
                : access_extent(&own->table, (Span){0});
}

static const char *name_row(const Part *part, uint64_t row, Arena *arena) {
    const TablePart *own = part->state;
    const char *path = known_path(own, row, arena);
    return arena_format(arena, "%s: row %" PRIu64 "%s%.300s",
                        own->choice.is_view ? "the Dataset" : own->table.path, row,
                        path ? ": " : "", path ? path : "");
}

/* A bad label is reported when its sample is read. */
static bool read_classes(const Part *part, int64_t *classes, Error *error) {
    const TablePart *own = part->state;
    OwnAccess reading;
    TableAccess *access =
        access_open(&reading, &own->table, own->cache, source_timeout(own->settings), error);
    bool ok = cells_load_leaf(&own->cells, access, *own->labels.leaves);
    for (uint64_t row = 0; ok && row < part->info.count; row++) {
        StoredSample sample = {0};
        arena_reset(access->arena);
        bool is_read =
            row_labels_read(&own->labels, &own->cells, access, name_of(&own->table, row), &sample);
        classes[row] = is_read ? sample.label : -1;
    }
    access_close(&reading);
    return ok || FAIL_IN(error, "%s", own->table.path);
}

static bool copy_numbers(const Cells *cells, TableAccess *access, int leaf, double *numbers) {
    const Table *table = cells->table;
    for (size_t group = 0; group < table_group_count(table); group++) {
        Entries entries;
        if (!cells_entries(cells, access, (ChunkName){group, leaf}, &entries))
            return false;
        for (uint32_t row = 0; row < entries.count; row++) {
            if (!entries_have_value(&entries, row))
                return ACCESS_FAIL(access, "row %" PRIu64 ": '%s' is null",
                                   table_group_start(table, group) + row, entries.leaf->name);
            *numbers++ = value_as_real(entries.leaf, entries_value(&entries, row));
        }
    }
    return true;
}

static bool read_numbers(const Part *part, const char *column, double *numbers, Error *error) {
    TablePart *own = part->state;
    Cells cells = {.table = &own->table};
    int leaf;
    if (!column_choice_find(&own->table, "--sampler", column, &leaf, error))
        return false;
    const Node *node = table_node(&own->table, leaf);
    if (node->kind != NODE_LEAF || node->repeated || !leaf_is_number(node))
        return FAIL(error, ERROR_USAGE, "%s: '%s' is not one number a row", own->table.path,
                    column);
    OwnAccess reading;
    TableAccess *access =
        access_open(&reading, &own->table, own->cache, source_timeout(own->settings), error);
    bool ok = cells_want(&cells, leaf, WANT_ENTRIES, error) && cells_make_shelf(&cells, error) &&
              cells_load_leaf(&cells, access, leaf) && copy_numbers(&cells, access, leaf, numbers);
    access_close(&reading);
    cells_free(&cells);
    return ok || FAIL_IN(error, "%s", own->table.path);
}

static bool is_lfs_pointer(const Probe *probe, const char *extension) {
    return text_ends_with(bytes_of_text(probe->path), extension) &&
           bytes_start_with(probe->head, LFS_POINTER, strlen(LFS_POINTER));
}

static bool open_table(const PartRequest *request, const TableFormat *format, const char *title,
                       bool fits, Part *part, Error *error) {
    const Probe *probe = request->probe;
    if (is_lfs_pointer(probe, ""))
        return FAIL(error, ERROR_DATA,
                    "%s: is only Git LFS's pointer to the data; run git lfs pull", probe->path);
    if (!probe->facts.is_seekable || probe->is_gzipped)
        return FAIL(error, ERROR_DATA,
                    "%s: %s is read from a plain file, or a server with ranges; save it as one",
                    probe->path, title);
    if (!fits)
        return FAIL(error, ERROR_DATA, "%s: is not a%s %s file; leave --format out", probe->path,
                    format == &ARROW_TABLE ? "n" : "", title);
    return table_part_open(request, format, part, error);
}

static bool probe_parquet(const Probe *probe) {
    return parquet_starts(probe->head) || is_lfs_pointer(probe, ".parquet");
}

static bool open_parquet(const PartRequest *request, Part *part, Error *error) {
    bool fits = bytes_start_with(request->probe->head, "PAR", strlen("PAR"));
    return open_table(request, &PARQUET_TABLE, "Parquet", fits, part, error);
}

static bool probe_arrow(const Probe *probe) {
    return arrow_starts(probe->head) || is_lfs_pointer(probe, ".arrow");
}

static bool open_arrow(const PartRequest *request, Part *part, Error *error) {
    return open_table(request, &ARROW_TABLE, "Arrow", arrow_starts(request->probe->head), part,
                      error);
}

#define READS_COLUMNS                                                                              \
    .close = table_part_close, .locate = locate, .name_row = name_row, .foresee = foresee,         \
    .gather = gather, .read_classes = read_classes, .read_numbers = read_numbers

const SourceFormat PARQUET_FORMAT = {"parquet", probe_parquet, open_parquet, READS_COLUMNS};
const SourceFormat ARROW_FORMAT = {"arrow", probe_arrow, open_arrow, READS_COLUMNS};
