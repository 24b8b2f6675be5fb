/* WebDataset: a tar in which adjacent members with one key make a sample. */
#include "base/json.h"
#include "base/text.h"
#include "io/path.h"
#include "source/archive/tar_kind.h"
#include "source/archive/webdataset_members.h"
#include "source/container/pack_notes.h"
#include "source/container/packed_objects.h"
#include "source/image_file.h"

enum { MOST_FIELDS = 4096, JSON_SAMPLES_SURVEYED = 64 };

static Bytes key_of_member(const TarMember *member, const MemberName *name) {
    size_t prefix = strlen(PACK_KEY_COMMENT);
    if (bytes_start_with(member->comment, PACK_KEY_COMMENT, prefix))
        return bytes_after(member->comment, prefix);
    return name->key;
}

/* Gzipped images come last. */
static int rank_as_image(Bytes field) {
    enum { ABOVE_GZIPPED = 100 };
    if (text_ends_with(field, ".gz"))
        return webdataset_image_rank(path_stem(field));
    int rank = webdataset_image_rank(field);
    return rank ? ABOVE_GZIPPED + rank : 0;
}

static bool list_fields(const Catalog *catalog, Window *window, Span span, Arena *arena,
                        Members *members, Bytes *key, Error *error) {
    *members = webdataset_members(window, arena);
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
        webdataset_note_dotted_image(&name, &image);
        members_add(members, (Member){name.field, member.data});
    }
    if (catalog->header.tar_variant == TAR_HAS_ONE_IMAGE && image.path.size)
        webdataset_lengthen_key(members, &image, key);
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
        return webdataset_find_member(members, bytes_of_text(settings->path));
    const Member *image = NULL;
    int best = 0;
    for (size_t i = 0; i < members->count; i++) {
        Bytes name = members->items[i].name;
        int rank = 2 * (rank_as_image(name)
                            ?: settings->takes_npy && bytes_are(field_without_gz(name), "npy"));
        for (int j = 0; j < settings->field_count; j++)
            if (field_may_be_member(&settings->fields[j]) &&
                column_holds(members->items[i].name, bytes_of_text(settings->fields[j].where)))
                rank = MIN(rank, 1);
        if (rank > best) {
            best = rank;
            image = &members->items[i];
        }
    }
    return image;
}

static bool survey_json(const Members *members, Survey *survey, Error *error) {
    Bytes json, name, value;
    if (!webdataset_read_json(members, &json, error))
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
    Bytes key = {0};
    if (!list_fields(&survey->catalog, window, span, &survey->arena, &members, &key, error))
        return false;
    const Member *image = find_image(&members, settings);
    members_survey(&members, image, survey);
    webdataset_survey_names(&members, image, key, survey);
    return (survey_count(survey) >= JSON_SAMPLES_SURVEYED ||
            survey_json(&members, survey, error)) &&
           members_read_label(&members, &survey->catalog, label, error);
}

static bool read_objects(const Catalog *catalog, const Members *members, StoredSample *sample,
                         Error *error) {
    const Member *member = members_find(members, bytes_of_text(PACKED_OBJECTS_MEMBER));
    Bytes packed = {0};
    return (!member || members_view(members, member->span, &packed, error)) &&
           packed_objects_read(packed, &catalog->header.objects, members->arena, sample, error);
}

static bool parse_sample(const Catalog *catalog, const Record *record, Arena *arena,
                         StoredSample *sample, StoredLabel *label, Error *error) {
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
    return webdataset_read_inflated(&members, image, &sample->data, error) &&
           (!catalog->header.objects.are_packed ||
            read_objects(catalog, &members, sample, error)) &&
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
    .next = webdataset_next,
    .survey = survey_sample,
    .parse = parse_sample,
    .name_record = name_sample,
};
