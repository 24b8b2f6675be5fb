#include "source/columnar/table_part.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/url.h"
#include "io/path.h"

/* Part of every stamp: raise it when the layout or the meaning of a shelf's items changes. */
enum { SHELF_VERSION = 3 };

/* A sample's image and labels. Each field may need one more. */
enum { USUAL_READS = 2 };

static bool want(Cells *cells, int node, Want how, Error *error) {
    return node == NO_NODE || cells_want(cells, node, how, error);
}

static bool want_pick(Cells *cells, Pick pick, bool needs_path, Error *error) {
    return want(cells, pick.value, WANT_TEXT, error) &&
           want(cells, pick.path,
                needs_path || pick.value == NO_NODE ? WANT_ENTRIES : WANT_FALLBACK, error) &&
           want(cells, pick.range, WANT_ENTRIES, error);
}

static bool want_columns(TablePart *own, const PartRequest *request, SourceInfo *info,
                         Error *error) {
    const ColumnChoice *choice = &own->choice;
    bool wants_keys = own->settings->wants_keys;
    bool ok = want_pick(&own->cells, choice->image, wants_keys, error) &&
              want(&own->cells, wants_keys ? choice->key : NO_NODE, WANT_ENTRIES, error);
    for (int i = 0; ok && i < choice->template_node_count; i++)
        ok = want(&own->cells, choice->template_nodes[i], WANT_ENTRIES, error);
    for (int i = 0; ok && i < own->settings->column_count; i++)
        ok = want_pick(&own->cells, choice->fields[i], false, error);
    return ok && row_labels_want(&own->labels, choice, request, &own->cells, info, error) &&
           row_objects_want(&own->objects, own->settings, &own->cells, info, error);
}

static uint64_t stamp_of(const TablePart *own, const PartRequest *request) {
    const Probe *probe = request->probe;
    uint64_t facts[] = {own->table.is_remote ? probe->facts.stamp
                                             : index_store_stamp(request->indexes, probe->path,
                                                                 &probe->facts, STAMP_SOME_BYTES),
                        own->table.fingerprint, SHELF_VERSION};
    uint64_t stamp = hash_bytes(facts, sizeof facts, 0);
    for (size_t i = 0; i < own->cells.wanted.size / sizeof(Wanted); i++) {
        const Wanted *wanted = (const Wanted *)own->cells.wanted.data + i;
        int traits[] = {wanted->leaf, wanted->is_placed, wanted->is_fallback};
        stamp = hash_bytes(traits, sizeof traits, stamp);
    }
    return stamp;
}

static bool fill_new_shelf(Cells *cells, TableAccess *access, bool is_thorough) {
    return cells_make_shelf(cells, access->error) && cells_fill_shelf(cells, access, is_thorough);
}

/* A full shelf is kept in the index, but a view has no lasting name, and a remote table would have
 * to be downloaded for one. */
static bool stock_shelf(TablePart *own, const PartRequest *request, TableAccess *access) {
    Cells *cells = &own->cells;
    if (own->choice.is_view)
        return fill_new_shelf(cells, access, true);
    uint64_t stamp = stamp_of(own, request);
    Bytes entry;
    if (!index_store_find(request->indexes, own->table.path, stamp, &entry)) {
        if (own->table.is_remote && !own->settings->indexes_all)
            return fill_new_shelf(cells, access, false);
        if (!fill_new_shelf(cells, access, true))
            return false;
        Bytes contents = shelf_contents(&cells->shelf);
        Buffer copy = {0};
        buffer_append(&copy, contents.data, contents.size);
        shelf_destroy(&cells->shelf);
        entry = index_store_add(request->indexes, own->table.path, stamp, &copy);
    }
    cells->shelf = shelf_of_contents(entry);
    return true;
}

static void notice_whole_pages(TablePart *own) {
    int leaf;
    BlockCodec codec = cells_whole_page_codec(&own->cells, &leaf);
    if (codec != BLOCK_PLAIN)
        notice("%s: '%.100s' is compressed with %s, so a sample in shuffled order costs decoding a "
               "whole page of them; for full speed write it %s, or use stoker pack",
               own->table.path, table_node(&own->table, leaf)->full_name, block_codec_name(codec),
               own->table.format == &ARROW_TABLE ? "uncompressed" : "with Snappy or uncompressed");
}

static void describe(const TablePart *own, SourceInfo *info) {
    const ColumnChoice *choice = &own->choice;
    int picks[] = {choice->image.value, choice->image.path};
    uint64_t hash = hash_bytes(picks, sizeof picks, own->table.fingerprint);
    info->fingerprint = hash_bytes(own->labels.leaves, own->labels.leaf_count * sizeof(int), hash);
    info->count = table_group_start(&own->table, table_group_count(&own->table));
    info->columns = choice->columns;
    info->column_count = choice->column_count;
    info->heeds_label = info->heeds_path = true;
    info->gather_reads =
        USUAL_READS + own->settings->column_count + (info->has_boxes ? MEMBER_COUNT : 0);
}

static bool read_table(TablePart *own, const PartRequest *request, TableAccess *access,
                       SourceInfo *info) {
    Table *table = &own->table;
    Error *error = access->error;
    if (!table->format->open(table, request->probe->head, access))
        return FAIL_IN(error, "%s", table->path);
    if (!table_group_count(table))
        return true;
    Arena lasting = {0}; /* filling the shelf resets the access's arena */
    table->features = arena_copy(&lasting, table->features);
    bool ok = column_choice_make(table, own->settings, &own->choice, error) &&
              ((want_columns(own, request, info, error) && stock_shelf(own, request, access) &&
                row_labels_settle(&own->labels, &own->choice, request, &own->cells, access, info) &&
                row_objects_settle(&own->objects, request->indexes, &own->cells, access, info)) ||
               FAIL_IN(error, "%s", table->path));
    arena_free(&lasting);
    table->features = own->choice.class_names = (Bytes){0};
    if (ok)
        describe(own, info);
    if (ok && request->is_first && !own->settings->quiet)
        notice_whole_pages(own);
    return ok;
}

bool table_part_open(const PartRequest *request, const TableFormat *format, Part *part,
                     Error *error) {
    const Probe *probe = request->probe;
    const SourceSettings *settings = request->settings;
    TablePart *own = part->state = NEW(TablePart);
    *own = (TablePart){settings, index_store_pages(request->indexes),
                       .table = {format, .size = probe->facts.size, .version = probe->facts.version,
                                 .is_remote = url_is_remote(probe->path),
                                 .decoder = block_decoder_create()},
                       .cells = {.table = &own->table}};
    own->table.path = arena_text(&own->table.arena, bytes_of_text(probe->path));
    own->root = settings->root ? bytes_of_text(settings->root)
                               : path_folder(url_before_query(bytes_of_text(own->table.path)));
    /* What opening a remote table fetches is of no use to the workers. */
    PageCache *passing = page_cache_create();
    OwnAccess access;
    bool ok = read_table(
        own, request, access_open(&access, &own->table, passing, source_timeout(settings), error),
        &part->info);
    access_close(&access);
    page_cache_destroy(passing);
    if (!ok)
        table_part_close(part);
    return ok;
}

void table_part_close(Part *part) {
    TablePart *own = part->state;
    row_labels_free(&own->labels);
    row_objects_free(&own->objects);
    cells_free(&own->cells);
    table_free(&own->table);
    free(own);
}
