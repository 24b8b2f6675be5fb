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

static bool read_json(const Members *members, Bytes *json, Error *error) {
    const Member *field = members_find(members, bytes_of_text("json"));
    *json = (Bytes){0};
    if (field && !members_view(members, field->span, json, error))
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

static bool read_text(const Members *members, Bytes column, Bytes *text, Error *error) {
    const Member *field = members_find(members, webdataset_field(column, members->arena));
    if (field)
        return members_view(members, field->span, text, error);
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
    while (*usual && !bytes_are(field, *usual))
        usual++;
    return *usual != NULL;
}

bool webdataset_json_has_label(Window *window, Member member, Arena *arena, bool *has_label,
                               Error *error) {
    Members members = {.window = window, .arena = arena, .items = &member, .count = 1};
    Bytes json, value;
    if (!read_json(&members, &json, error))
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

static bool list_fields(Window *window, Span span, Arena *arena, Members *members, Bytes *key,
                        Error *error) {
    *members = (Members){window, arena, read_text, .usual_labels = USUAL_LABELS};
    TarMember member = {.whole = {span.offset, 0}};
    while (span_end(member.whole) < span_end(span)) {
        MemberName name;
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
        members_add(members, (Member){name.field, member.data});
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

static const Member *find_image(const Members *members, const SourceSettings *settings) {
    if (settings->path)
        return members_find(members, bytes_of_text(settings->path));
    const Member *image = NULL;
    int best = 0;
    for (size_t i = 0; i < members->count; i++) {
        int rank = webdataset_image_rank(members->items[i].name);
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

static bool survey_sample(Survey *survey, Window *window, Span span, StoredLabel *label,
                          Error *error) {
    const SourceSettings *settings = survey->catalog.settings;
    Members members;
    Bytes key;
    if (!list_fields(window, span, &survey->arena, &members, &key, error))
        return false;
    members_survey(&members, find_image(&members, settings), survey);
    return (survey_count(survey) >= JSON_SAMPLES_SURVEYED ||
            survey_json(&members, survey, error)) &&
           members_read_label(&members, &survey->catalog, label, error);
}

static bool parse_sample(const Catalog *catalog, const Record *record, Arena *arena, Sample *sample,
                         StoredLabel *label, Error *error) {
    const SourceSettings *settings = catalog->settings;
    Window window = {.bytes = record->bytes};
    Members members;
    if (!list_fields(&window, (Span){0, record->bytes.size}, arena, &members, &sample->key, error))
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
    return members_view(&members, image->span, &sample->data, error) &&
           (!scheme_has_labels(&catalog->header.scheme) ||
            members_read_label(&members, catalog, label, error)) &&
           members_emit(&members, settings, sample, error);
}

static Bytes name_sample(Window *window, Span span, Arena *arena) {
    Members members;
    Bytes key = {0};
    Error ignored;
    list_fields(window, span, arena, &members, &key, &ignored);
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
