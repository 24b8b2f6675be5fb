#include "source/stream/shard_notes.h"

#include "base/json.h"
#include "base/text.h"
#include "base/url.h"
#include "io/path.h"
#include "source/archive/tar_member.h"
#include "source/container/pack_notes.h"
#include "source/container/packed_objects.h"

/* That of X.rec.gz is X.rec. */
static const char *name_before_compression(const char *name, Arena *arena) {
    Bytes path = url_before_query(bytes_of_text(name)), stem = path_stem(path);
    if (!text_ends_with(stem, ".rec"))
        return name;
    return arena_format(arena, "%.*s%s", BYTES_ARG(stem), name + path.size);
}

bool shard_notes_read(const Shard *shard, const Catalog *catalog, const Window *window,
                      RecordioNotes *notes, Error *error) {
    *notes = (RecordioNotes){0};
    if (catalog->framing != &RECORDIO_FRAMING || shard->kind != SHARD_FILE)
        return true;
    bool is_compressed = input_is_compressed(window->input);
    Arena arena = {0};
    const char *name = is_compressed ? name_before_compression(shard->name, &arena) : shard->name;
    bool ok = recordio_notes_read(name, catalog->settings, notes, error);
    arena_free(&arena);
    return ok &&
           (is_compressed || !shard->size || recordio_notes_check_size(notes, shard->size, error));
}

static bool check_classes(Bytes notes, const Catalog *first, Arena *arena, Error *error) {
    if (!first->class_names || first->header.scheme.is_by_name || !pack_notes_fit(notes) ||
        pack_notes_list_is(notes, "classes", first->class_names, first->header.name_count, arena))
        return true;
    return FAIL(error, ERROR_DATA,
                "was packed with other classes than the stream's first shard; pack both with one "
                "--classes file");
}

/* A stream reads all shards as its first says. */
static bool check_objects(Bytes notes, const Catalog *first, Error *error) {
    Survey own;
    survey_start(&own, first->framing, first->settings);
    Bytes value;
    bool ok = !pack_notes_fit(notes) || !json_find(notes, "objects", &value) ||
              packed_objects_tell(value, &own, error);
    const ObjectScheme *found = &own.catalog.header.objects, *wanted = &first->header.objects;
    bool fits = !wanted->are_packed || (memcmp(found, wanted, sizeof *found) == 0 &&
                                        memcmp(own.catalog.flip_order, first->flip_order,
                                               found->flip_count * sizeof(int32_t)) == 0);
    survey_free(&own);
    return ok && (fits || FAIL(error, ERROR_DATA,
                               "lacks the notes on objects that the stream's first shard has; pack "
                               "both together, and keep any " PACK_NOTES_EXTENSION " files"));
}

bool shard_notes_check(const RecordioNotes *notes, const Catalog *first, Window *window,
                       Arena *arena, Error *error) {
    if (first->framing == &WEBDATASET_FRAMING) {
        TarMember member;
        return tar_read_member(window, 0, arena, &member, error) &&
               check_classes(member.comment, first, arena, error) &&
               check_objects(member.comment, first, error);
    }
    if (first->framing == &RECORDIO_FRAMING && first->settings->column_count &&
        !(notes->path && pack_notes_list_is(notes->first_line, "columns", first->columns,
                                            first->header.column_count, arena)))
        return FAIL(error, ERROR_DATA,
                    "has no " PACK_NOTES_EXTENSION " file with the fields of the stream's first "
                    "shard; copy that file too, or leave --emit out");
    return check_classes(notes->first_line, first, arena, error) &&
           check_objects(notes->first_line, first, error);
}
