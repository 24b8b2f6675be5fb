#include "source/archive/webdataset_keys.h"

#include <ctype.h>

#include "base/text.h"
#include "source/image_file.h"

/* For a key and a field. */
#define DOTTED_NAME_FORMAT                                                                         \
    "a key ends at its first dot, so %.*s.%.*s is read as a field; if it is a sample of its own, " \
    "rename it"

/* A top folder such as "__meta__", or a text about the whole archive. */
static bool is_about_archive(Bytes path, Bytes key) {
    Bytes top = path_top(path);
    if (bytes_start_with(top, "__", 2) && text_ends_with(top, "__"))
        return true;
    Bytes stem = path_name(key);
    return (text_ends_with(path, ".md") || text_ends_with(path, ".txt")) &&
           (bytes_are(stem, "README") || bytes_are(stem, "LICENSE"));
}

Bytes webdataset_field(Bytes column, Arena *arena) {
    uint8_t *field = arena_alloc(arena, column.size);
    for (size_t i = 0; i < column.size; i++)
        field[i] = column.data[i] == '/' ? '_' : tolower(column.data[i]);
    return (Bytes){field, column.size};
}

bool webdataset_name(const TarMember *member, Arena *arena, MemberName *name) {
    if (member->kind != TAR_FILE || !member->name.size)
        return false;
    Bytes path = member->name, last = path_name(path);
    const uint8_t *dot = memchr(last.data, '.', last.size);
    if (!dot || path_is_hidden(last))
        return false;
    Bytes field = bytes_between(dot + 1, path.data + path.size);
    *name = (MemberName){path, bytes_between(path.data, dot), webdataset_field(field, arena)};
    return !is_about_archive(path, name->key);
}

Bytes field_without_gz(Bytes name) {
    return text_ends_with(name, ".gz") ? path_stem(name) : name;
}

static bool is_dotted(Bytes field) {
    return memchr(field.data, '.', field_without_gz(field).size);
}

/* The member's path without its last extension: its key, were dots a part of keys. */
static Bytes long_key(const MemberName *name) {
    Bytes stem = path_stem(field_without_gz(name->path));
    return stem.size > name->key.size ? stem : name->key;
}

/* Among members of one key, "v1.2.jpg" and "v1.3.jpg" are two samples. Empty when zeroed. */
typedef struct {
    Bytes image;           /* the long key of the sample's first image */
    Bytes latest;          /* that of the latest member */
    Bytes first_field;     /* of an image */
    Bytes further;         /* a dotted field of one of several images */
    uint64_t size;         /* of the sample, before the members with `latest` */
    bool has_plain_member; /* which shows that the key ends at its first dot */
} LongKeys;

static bool starts_next_sample(LongKeys *keys, const MemberName *name, uint64_t size_so_far) {
    Bytes key = long_key(name);
    if (!bytes_equal(key, keys->latest))
        keys->size = size_so_far;
    keys->latest = key;
    keys->has_plain_member |= !is_dotted(name->field);
    if (!path_names_image(field_without_gz(name->path)))
        return false;
    if (keys->image.size && !bytes_equal(key, keys->image))
        keys->further = is_dotted(name->field) ? name->field : keys->first_field;
    if (!keys->image.size) {
        keys->first_field = name->field;
        keys->image = key;
    }
    return !keys->has_plain_member && !field_is_within(key, keys->image);
}

static bool image_field_is_dotted(const SourceSettings *settings) {
    return settings->path && is_dotted(bytes_of_text(settings->path));
}

/* A stream knows only the fields of its first samples. */
static void watch_for_new_image(const Catalog *catalog, Bytes key, Bytes field, Cursor *cursor) {
    bool is_known = !catalog->rows || image_field_is_dotted(catalog->settings);
    for (size_t i = 0; !is_known && i < catalog->header.column_count; i++)
        is_known = bytes_are(field, catalog->columns[i]);
    if (!is_known)
        cursor_leave_out(cursor, DOTTED_NAME_FORMAT, BYTES_ARG(key), BYTES_ARG(field));
}

bool webdataset_next(const Catalog *catalog, Window *window, Cursor *cursor, Arena *arena,
                     Error *error) {
    TarMember member = {.whole = cursor->span};
    MemberName name;
    Bytes key = {0};
    LongKeys long_keys = {0};
    Span *span = &cursor->span;
    *span = (Span){span_end(*span), 0};
    for (;;) {
        if (!span->size) {
            arena_reset(arena);
            window_release(window, span_end(member.whole));
        }
        if (!tar_read_member(window, span_end(member.whole), arena, &member, error))
            return false;
        if (member.kind == TAR_END || (span->size && member.follows_end))
            break;
        if (member.kind == TAR_LINK && !path_is_hidden(path_name(member.name)))
            cursor_leave_out(cursor, PASSED_OVER_FORMAT, BYTES_ARG(member.name));
        if (!webdataset_name(&member, arena, &name))
            continue;
        if (!span->size) {
            key = name.key;
            span->offset = member.whole.offset;
        } else if (!bytes_equal(name.key, key)) {
            break;
        }
        if (catalog->header.tar_variant == TAR_HAS_ONE_IMAGE &&
            starts_next_sample(&long_keys, &name, span->size)) {
            span->size = long_keys.size;
            break;
        }
        if (long_keys.further.size)
            watch_for_new_image(catalog, key, long_keys.further, cursor);
        span->size = span_end(member.whole) - span->offset;
    }
    return !span->size || window_require(window, *span, error);
}

void webdataset_note_dotted_image(const MemberName *name, MemberName *image) {
    if (is_dotted(name->field) && path_names_image(field_without_gz(name->path)) &&
        (!image->path.size || long_key(name).size < long_key(image).size))
        *image = *name;
}

void webdataset_lengthen_key(Members *members, const MemberName *image, Bytes *key) {
    size_t moved = long_key(image).size - image->key.size;
    for (size_t i = 0; i < members->count; i++)
        if (!is_dotted(members->items[i].name))
            return;
    *key = long_key(image);
    for (Member *member = members->items; member < members->items + members->count; member++)
        if (bytes_start_with(member->name, image->field.data, moved))
            member->name = bytes_after(member->name, moved);
}

/* Fields recur from sample to sample. A new one with a dot may be the rest of another name. */
void webdataset_survey_names(const Members *members, const Member *image, Bytes key,
                             Survey *survey) {
    for (const Member *member = members->items; member < members->items + members->count;
         member++) {
        if (member != image && text_ends_with(member->name, ".gz"))
            survey_add_column(survey, field_without_gz(member->name));
        size_t known = survey->image_fields.count;
        if (!survey->left_out.size && path_names_image(member->name) &&
            !image_field_is_dotted(survey->catalog.settings) &&
            name_table_add(&survey->image_fields, member->name) == known && survey_count(survey))
            buffer_format(&survey->left_out, DOTTED_NAME_FORMAT, BYTES_ARG(key),
                          BYTES_ARG(member->name));
    }
}
