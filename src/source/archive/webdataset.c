#include "source/archive/webdataset.h"

#include <ctype.h>

#include "base/json.h"
#include "base/text.h"
#include "io/path.h"
#include "source/archive/tar_kind.h"
#include "source/container/pack_notes.h"
#include "source/image_file.h"

enum { MOST_FIELDS = 4096, JSON_SAMPLES_SURVEYED = 64 };

static const char *const USUAL_LABELS[] = {"cls", "cls2", "label", "class", NULL};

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

static Bytes without_gz(Bytes name) {
    return text_ends_with(name, ".gz") ? path_stem(name) : name;
}

/* The member's path without its last extension: its key, were dots a part of keys. */
static Bytes long_key(const MemberName *name) {
    Bytes stem = path_stem(without_gz(name->path));
    return stem.size > name->key.size ? stem : name->key;
}

/* Among members of one key, "v1.2.jpg" and "v1.3.jpg" are two samples. Empty when zeroed. */
typedef struct {
    Bytes image;   /* the long key of the sample's shortest-named image */
    Bytes latest;  /* that of the latest member */
    uint64_t size; /* of the sample, before the members with `latest` */
} LongKeys;

static bool starts_next_sample(LongKeys *keys, const MemberName *name, uint64_t size_so_far) {
    Bytes key = long_key(name);
    if (!bytes_equal(key, keys->latest))
        *keys = (LongKeys){keys->image, key, size_so_far};
    if (!path_names_image(without_gz(name->path)))
        return false;
    if (!keys->image.size || key.size == name->key.size)
        keys->image = key;
    return !field_is_within(key, keys->image);
}

static bool next_sample(const Catalog *catalog, Window *window, Cursor *cursor, Arena *arena,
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
            cursor_pass_over(cursor, member.name);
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
        span->size = span_end(member.whole) - span->offset;
    }
    return !span->size || window_require(window, *span, error);
}

/* The member `field`, or else `field`.gz; or NULL. */
static const Member *find_member(const Members *members, Bytes field) {
    const Member *found = members_find(members, field);
    for (size_t i = 0; !found && i < members->count; i++)
        found = bytes_equal(without_gz(members->items[i].name), field) ? &members->items[i] : NULL;
    return found;
}

static bool read_inflated(const Members *members, const Member *member, Bytes *bytes,
                          Error *error) {
    return members_view(members, member->span, bytes, error) &&
           (!text_ends_with(member->name, ".gz") ||
            members_inflate(members, member->name, bytes, error));
}

static bool read_json(const Members *members, Bytes *json, Error *error) {
    const Member *field = find_member(members, bytes_of_text("json"));
    *json = (Bytes){0};
    if (field && !read_inflated(members, field, json, error))
        return false;
    *json = field ? json_skip_space(text_trim(*json)) : *json;
    return true;
}

/* `path` is a key, or keys of nested objects joined by dots. */
static bool find_in_json(Bytes json, Bytes path, Arena *arena, Bytes *text, Error *error) {
    char *keys = arena_text(arena, path);
    *text = (Bytes){0};
    for (char *dot; json_is_object(json); keys = dot + 1) {
        JsonItems members = json_items(json);
        Bytes value;
        if (json_seek(&members, keys, &value)) {
            *text = json_text(value, arena);
            break;
        }
        if (members.failed)
            return json_fail(&members, error) || FAIL_IN(error, "its json member");
        if (!(dot = strchr(keys, '.')))
            break;
        *dot = '\0';
        if (!json_find(json, keys, &json))
            break;
    }
    return true;
}

/* "txt.gz" gives the member as it is stored, and "txt" what it holds. */
static bool read_text(const Members *members, Bytes column, Bytes *text, Error *error) {
    const Member *field = find_member(members, webdataset_field(column, members->arena));
    if (field && field->name.size == column.size)
        return members_view(members, field->span, text, error);
    if (field)
        return read_inflated(members, field, text, error);
    Bytes json;
    if (!read_json(members, &json, error))
        return false;
    size_t prefix = strlen(JSON_COLUMN_PREFIX);
    if (bytes_start_with(column, JSON_COLUMN_PREFIX, prefix))
        column = bytes_after(column, prefix);
    return find_in_json(json, column, members->arena, text, error);
}

bool webdataset_is_label(Bytes field) {
    const char *const *usual = USUAL_LABELS;
    while (*usual && !bytes_are(without_gz(field), *usual))
        usual++;
    return *usual != NULL;
}

bool webdataset_json_has_label(Window *window, Member member, Arena *arena, bool *has_label,
                               Error *error) {
    Members members = {.window = window, .arena = arena, .items = &member, .count = 1};
    Bytes json, value;
    *has_label = false;
    if (!read_json(&members, &json, error))
        return error->kind == ERROR_DATA; /* which makes only that sample bad */
    for (const char *const *usual = USUAL_LABELS; *usual && json_is_object(json); usual++)
        *has_label |= json_find(json, *usual, &value);
    return true;
}

static Bytes key_of_member(const TarMember *member, const MemberName *name) {
    size_t prefix = strlen(PACK_KEY_COMMENT);
    if (bytes_start_with(member->comment, PACK_KEY_COMMENT, prefix))
        return bytes_after(member->comment, prefix);
    return name->key;
}

/* Gzipped images come last. */
static int rank_as_image(Bytes field) {
    enum { ABOVE_GZIPPED = 100 };
    int rank = webdataset_image_rank(field);
    return rank ? ABOVE_GZIPPED + rank : webdataset_image_rank(without_gz(field));
}

/* With the image "v1.2.jpg", the key is "v1.2", and the field "2.txt" becomes "txt". */
static void lengthen_key(Members *members, const MemberName *image, Bytes *key) {
    size_t moved = long_key(image).size - image->key.size;
    if (!moved)
        return;
    *key = long_key(image);
    for (Member *member = members->items; member < members->items + members->count; member++)
        if (bytes_start_with(member->name, image->field.data, moved))
            member->name = bytes_after(member->name, moved);
}

static bool list_fields(const Catalog *catalog, Window *window, Span span, Arena *arena,
                        Members *members, Bytes *key, Error *error) {
    *members = (Members){window, arena, read_text, .usual_labels = USUAL_LABELS};
    TarMember member = {.whole = {span.offset, 0}};
    MemberName name, image = {0};
    while (span_end(member.whole) < span_end(span)) {
        if (!tar_read_member(window, span_end(member.whole), arena, &member, error))
            return false;
        if (!webdataset_name(&member, arena, &name))
            continue;
        if (members->count == MOST_FIELDS)
            return FAIL(error, ERROR_DATA, "has more than %d members", MOST_FIELDS);
        if (members_find(members, name.field))
            return FAIL(error, ERROR_DATA, "has two members '%.*s'", BYTES_ARG(name.field));
        if (!members->count)
            *key = key_of_member(&member, &name);
        if (path_names_image(without_gz(name.path)) &&
            (!image.path.size || long_key(&name).size < long_key(&image).size))
            image = name;
        members_add(members, (Member){name.field, member.data});
    }
    if (catalog->header.tar_variant == TAR_HAS_ONE_IMAGE && image.path.size)
        lengthen_key(members, &image, key);
    return true;
}

/* A photo comes before a PNG, which may be its mask, and a plain extension before "seg.png". Kinds
 * that can't be decoded count, so that the decoder can name them. */
int webdataset_image_rank(Bytes field) {
    static const char *const RISING[] = {"jxl",  "heic", "avif", "img",  "image", "pnm",
                                         "pbm",  "pgm",  "ppm",  "gif",  "bmp",   "tif",
                                         "tiff", "png",  "webp", "jfif", "jpeg",  "jpg"};
    for (int i = COUNT_OF(RISING); i-- > 0;)
        if (bytes_are(field, RISING[i]))
            return 3 + i;
    if (text_ends_with(field, ".jpg") || text_ends_with(field, ".jpeg"))
        return 2;
    return path_names_image(field);
}

static const Member *find_image(const Members *members, const SourceSettings *settings) {
    if (settings->path)
        return find_member(members, bytes_of_text(settings->path));
    const Member *image = NULL;
    int best = 0;
    for (size_t i = 0; i < members->count; i++) {
        int rank = rank_as_image(members->items[i].name);
        if (rank > best) {
            best = rank;
            image = &members->items[i];
        }
    }
    return image;
}

static bool survey_json(const Members *members, Survey *survey, Error *error) {
    Bytes json, name, value;
    if (!read_json(members, &json, error))
        return false;
    if (!json_is_object(json))
        return true;
    for (JsonItems items = json_items(json); json_next(&items, &name, &value);) {
        const char *key = arena_text(members->arena, json_text(name, members->arena));
        survey_add_column(
            survey, bytes_of_text(arena_format(members->arena, JSON_COLUMN_PREFIX "%s", key)));
    }
    return true;
}

/* Fields recur from sample to sample. A new one with a dot may be the rest of another name. */
static void survey_names(const Members *members, const Member *image, Bytes key, Survey *survey) {
    const char *path = survey->catalog.settings->path;
    for (const Member *member = members->items; member < members->items + members->count;
         member++) {
        if (member != image && text_ends_with(member->name, ".gz"))
            survey_add_column(survey, without_gz(member->name));
        size_t known = survey->image_fields.count;
        if (!survey->left_out.size && path_names_image(member->name) &&
            !(path && strchr(path, '.')) &&
            name_table_add(&survey->image_fields, member->name) == known && survey_count(survey))
            buffer_format(survey_left_out(survey),
                          "a key ends at its first dot, so %.*s.%.*s is read as a field of the "
                          "sample %.*s; if it is a sample of its own, rename it",
                          BYTES_ARG(key), BYTES_ARG(member->name), BYTES_ARG(key));
    }
}

static bool survey_sample(Survey *survey, Window *window, Span span, StoredLabel *label,
                          Error *error) {
    const SourceSettings *settings = survey->catalog.settings;
    Members members;
    Bytes key = {0};
    if (!list_fields(&survey->catalog, window, span, &survey->arena, &members, &key, error))
        return false;
    const Member *image = find_image(&members, settings);
    members_survey(&members, image, survey);
    survey_names(&members, image, key, survey);
    return (survey_count(survey) >= JSON_SAMPLES_SURVEYED ||
            survey_json(&members, survey, error)) &&
           members_read_label(&members, &survey->catalog, label, error);
}

static bool parse_sample(const Catalog *catalog, const Record *record, Arena *arena, Sample *sample,
                         StoredLabel *label, Error *error) {
    const SourceSettings *settings = catalog->settings;
    Window window = {.bytes = record->bytes};
    Members members;
    if (!list_fields(catalog, &window, (Span){0, record->bytes.size}, arena, &members, &sample->key,
                     error))
        return false;
    const Member *image = find_image(&members, settings);
    if (members.count == 1 && !settings->path &&
        (!image || scheme_has_labels(&catalog->header.scheme)))
        return FAIL(error, ERROR_DATA,
                    "has no %s, only the member '%.*s'; a sample's members must follow each other, "
                    "as with tar --sort=name",
                    image ? "label" : "image", BYTES_ARG(members.items[0].name));
    if (!image)
        return members_fail_imageless(settings, error);
    return read_inflated(&members, image, &sample->data, error) &&
           (!scheme_has_labels(&catalog->header.scheme) ||
            members_read_label(&members, catalog, label, error)) &&
           members_emit(&members, settings, sample, error);
}

static Bytes name_sample(const Catalog *catalog, Window *window, Span span, Arena *arena) {
    Members members;
    Bytes key = {0};
    Error ignored;
    list_fields(catalog, window, span, arena, &members, &key, &ignored);
    return key;
}

const Framing WEBDATASET_FRAMING = {
    .name = "webdataset",
    .fits = tar_is_header,
    .has_fields = true,
    .begin = tar_choose_framing,
    .next = next_sample,
    .survey = survey_sample,
    .parse = parse_sample,
    .name_record = name_sample,
};
