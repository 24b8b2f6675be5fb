#include "sample/details.h"

#include <math.h>

#include "base/varint.h"

static const unsigned WITH_DEFAULTS =
    DETAIL_BIT(DETAIL_CROWD) | DETAIL_BIT(DETAIL_AREA) | DETAIL_BIT(DETAIL_DIFFICULT);

/* Each writes one object's item, and returns its end. */
typedef void *ItemWriter(const ObjectDetails *object, size_t item_size, void *out);

static void *write_outline(const ObjectDetails *object, size_t item_size, void *out) {
    (void)item_size;
    out = varint_store(out, object->outline.size);
    return object->outline.size ? mempcpy(out, object->outline.data, object->outline.size) : out;
}

static void *write_points(const ObjectDetails *object, size_t item_size, void *out) {
    memset(out, 0, item_size);
    if (object->point_count)
        memcpy(out, object->points, MIN(object->point_count * sizeof(KeyPoint), item_size));
    return (uint8_t *)out + item_size;
}

static void *write_crowd(const ObjectDetails *object, size_t item_size, void *out) {
    return mempcpy(out, &(int64_t){object->is_crowd}, item_size);
}

static void *write_area(const ObjectDetails *object, size_t item_size, void *out) {
    return mempcpy(out, &(float){object->has_area ? object->area : NAN}, item_size);
}

static void *write_difficult(const ObjectDetails *object, size_t item_size, void *out) {
    return mempcpy(out, &(int64_t){object->is_difficult}, item_size);
}

static const struct {
    Role role;
    ItemWriter *write;
} DETAILS[DETAIL_COUNT] = {
    [DETAIL_OUTLINE] = {ROLE_MASKS, write_outline},
    [DETAIL_POINTS] = {ROLE_KEYPOINTS, write_points},
    [DETAIL_CROWD] = {ROLE_INT, write_crowd},
    [DETAIL_AREA] = {ROLE_AREA, write_area},
    [DETAIL_DIFFICULT] = {ROLE_INT, write_difficult},
};

Role detail_role(Detail detail) {
    return DETAILS[detail].role;
}

bool detail_check_source(Detail detail, const Source *source, const char *name, Error *error) {
    unsigned offered = source_info(source)->objects.details | WITH_DEFAULTS;
    if (offered & DETAIL_BIT(detail))
        return true;
    const char *others[DETAIL_COUNT];
    Buffer names = {0};
    for (size_t i = 0, count = object_facts_list((ObjectFacts){.details = offered}, others);
         i < count; i++)
        buffer_format(&names, ", %s", others[i]);
    bool is_joined = source_part_count(source) > 1;
    error_set(error, ERROR_USAGE, "--emit: %s %s no %s%s; %s objects have boxes, labels%s",
              is_joined ? "the sources" : name, is_joined ? "have" : "has", DETAIL_NAMES[detail],
              is_joined ? " of one kind in common" : "", is_joined ? "their" : "its", names.data);
    buffer_free(&names);
    return false;
}

static Bytes write_items(Detail detail, size_t item_size, const StoredSample *stored,
                         Arena *arena) {
    static const ObjectDetails BARE;
    size_t room = stored->box_count * (detail == DETAIL_OUTLINE ? VARINT_MAX_SIZE : item_size);
    for (size_t i = 0; detail == DETAIL_OUTLINE && stored->details && i < stored->box_count; i++)
        room += stored->details[i].outline.size;
    void *items = arena_alloc(arena, room), *end = items;
    for (size_t i = 0; i < stored->box_count; i++)
        end = DETAILS[detail].write(stored->details ? &stored->details[i] : &BARE, item_size, end);
    return bytes_between(items, end);
}

bool detail_read(Detail detail, const FieldSpec *field, const StoredSample *stored, Arena *arena,
                 Datum *datum, Error *error) {
    for (size_t i = 0; stored->details && i < stored->box_count; i++) {
        if (stored->details[i].spoilt & DETAIL_BIT(detail))
            return FAIL(error, ERROR_DATA, "%.*s", BYTES_ARG(stored->details[i].fault));
    }
    *datum = (Datum){write_items(detail, field_item_size(field), stored, arena),
                     .in_fractions = stored->boxes_are_fractions};
    return true;
}

Bytes detail_read_outlines(const StoredSample *stored, Arena *arena) {
    return stored->details ? write_items(DETAIL_OUTLINE, 0, stored, arena) : (Bytes){0};
}
