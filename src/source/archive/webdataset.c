#include "source/archive/webdataset.h"

#include <ctype.h>

#include "base/json.h"
#include "base/text.h"
#include "io/path.h"
#include "source/archive/tar_layout.h"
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

static bool next_sample(const Catalog *catalog, Window *window, uint64_t offset, Arena *arena,
                        Span *span, Error *error) {
    (void)catalog;
    TarMember member = {.whole = {offset, 0}};
    MemberName name;
    Bytes key = {0};
    *span = (Span){offset, 0};
    for (;;) {
        if (!span->size) {
            arena_reset(arena);
            window_release(window, span_end(member.whole));
        }
        if (!tar_read_member(window, span_end(member.whole), arena, &member, error))
            return false;
        if (member.kind == TAR_END || (span->size && member.follows_end))
            break;
        if (!webdataset_name(&member, arena, &name))
            continue;
        if (!span->size) {
            key = name.key;
            span->offset = member.whole.offset;
        } else if (!bytes_equal(name.key, key)) {
            break;
        }
        span->size = span_end(member.whole) - span->offset;
    }
    return !span->size || window_require(window, *span, error);
}

static bool read_json(const Fields *fields, Bytes *json, Error *error) {
    const Field *field = fields_find(fields, bytes_of_text("json"));
    *json = (Bytes){0};
    if (field && !fields_view(fields, field->span, json, error))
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

static bool read_text(const Fields *fields, Bytes column, Bytes *text, Error *error) {
    const Field *field = fields_find(fields, webdataset_field(column, fields->arena));
    if (field)
        return fields_view(fields, field->span, text, error);
    Bytes json;
    if (!read_json(fields, &json, error))
        return false;
    size_t prefix = strlen(JSON_COLUMN_PREFIX);
    if (bytes_start_with(column, JSON_COLUMN_PREFIX, prefix))
        column = bytes_after(column, prefix);
    return find_in_json(json, column, fields->arena, text, error);
}

bool webdataset_is_label(Bytes field) {
    const char *const *usual = USUAL_LABELS;
    while (*usual && !bytes_are(field, *usual))
        usual++;
    return *usual != NULL;
}

bool webdataset_json_has_label(Window *window, Field member, Arena *arena, bool *has_label,
                               Error *error) {
    Fields fields = {.window = window, .arena = arena, .items = &member, .count = 1};
    Bytes json, value;
    if (!read_json(&fields, &json, error))
        return false;
    *has_label = false;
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

static bool list_fields(Window *window, Span span, Arena *arena, Fields *fields, Bytes *key,
                        Error *error) {
    *fields = (Fields){window, arena, read_text, .usual_labels = USUAL_LABELS};
    TarMember member = {.whole = {span.offset, 0}};
    while (span_end(member.whole) < span_end(span)) {
        MemberName name;
        if (!tar_read_member(window, span_end(member.whole), arena, &member, error))
            return false;
        if (!webdataset_name(&member, arena, &name))
            continue;
        if (fields->count == MOST_FIELDS)
            return FAIL(error, ERROR_DATA, "has more than %d members", MOST_FIELDS);
        if (fields_find(fields, name.field))
            return FAIL(error, ERROR_DATA, "has two members '%.*s'", BYTES_ARG(name.field));
        if (!fields->count)
            *key = key_of_member(&member, &name);
        fields_add(fields, (Field){name.field, member.data});
    }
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

static const Field *find_image(const Fields *fields, const Settings *settings) {
    if (settings->path)
        return fields_find(fields, bytes_of_text(settings->path));
    const Field *image = NULL;
    int best = 0;
    for (size_t i = 0; i < fields->count; i++) {
        int rank = webdataset_image_rank(fields->items[i].name);
        if (rank > best) {
            best = rank;
            image = &fields->items[i];
        }
    }
    return image;
}

static bool survey_json(const Fields *fields, Survey *survey, Error *error) {
    Bytes json, name, value;
    if (!read_json(fields, &json, error))
        return false;
    if (!json_is_object(json))
        return true;
    for (JsonItems items = json_items(json); json_next(&items, &name, &value);) {
        const char *key = arena_text(fields->arena, json_text(name, fields->arena));
        survey_add_column(survey,
                          bytes_of_text(arena_format(fields->arena, JSON_COLUMN_PREFIX "%s", key)));
    }
    return true;
}

static bool survey_sample(Survey *survey, Window *window, Span span, StoredLabel *label,
                          Error *error) {
    const Settings *settings = survey->catalog.settings;
    Fields fields;
    Bytes key;
    if (!list_fields(window, span, &survey->arena, &fields, &key, error))
        return false;
    fields_survey(&fields, find_image(&fields, settings), survey);
    return (survey_count(survey) >= JSON_SAMPLES_SURVEYED || survey_json(&fields, survey, error)) &&
           fields_read_label(&fields, &survey->catalog, label, error);
}

static bool parse_sample(const Catalog *catalog, const Record *record, Arena *arena, Sample *sample,
                         StoredLabel *label, Error *error) {
    const Settings *settings = catalog->settings;
    Window window = {.bytes = record->bytes};
    Fields fields;
    if (!list_fields(&window, (Span){0, record->bytes.size}, arena, &fields, &sample->key, error))
        return false;
    const Field *image = find_image(&fields, settings);
    if (fields.count == 1 && !settings->path &&
        (!image || scheme_has_labels(&catalog->header.scheme)))
        return FAIL(error, ERROR_DATA,
                    "has no %s, only the member '%.*s'; a sample's members must follow each other, "
                    "as with tar --sort=name",
                    image ? "label" : "image", BYTES_ARG(fields.items[0].name));
    if (!image)
        return fields_fail_imageless(settings, error);
    return fields_view(&fields, image->span, &sample->data, error) &&
           (!scheme_has_labels(&catalog->header.scheme) ||
            fields_read_label(&fields, catalog, label, error)) &&
           fields_emit(&fields, settings, sample, error);
}

static Bytes name_sample(Window *window, Span span, Arena *arena) {
    Fields fields;
    Bytes key = {0};
    Error ignored;
    list_fields(window, span, arena, &fields, &key, &ignored);
    return key;
}

const Framing WEBDATASET_FRAMING = {
    .name = "webdataset",
    .has_fields = true,
    .begin = tar_choose_framing,
    .next = next_sample,
    .survey = survey_sample,
    .parse = parse_sample,
    .name_record = name_sample,
};
