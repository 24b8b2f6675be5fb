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

bool detail_read(Detail detail, const FieldSpec *field, const StoredSample *stored, Arena *arena,
                 Datum *datum, Error *error) {
    static const ObjectDetails BARE;
    size_t item_size = field_item_size(field), room = stored->box_count * item_size;
    for (size_t i = 0; stored->details && i < stored->box_count; i++) {
        const ObjectDetails *object = &stored->details[i];
        if (object->spoilt & DETAIL_BIT(detail))
            return FAIL(error, ERROR_DATA, "%.*s", BYTES_ARG(object->fault));
        room += detail == DETAIL_OUTLINE ? VARINT_MAX_SIZE + object->outline.size : 0;
    }
    void *items = arena_alloc(arena, room), *end = items;
    for (size_t i = 0; i < stored->box_count; i++)
        end = DETAILS[detail].write(stored->details ? &stored->details[i] : &BARE, item_size, end);
    *datum = (Datum){bytes_between(items, end), .in_fractions = stored->boxes_are_fractions};
    return true;
}
