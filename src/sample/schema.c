#include "sample/schema.h"

#include <stdio.h>

#include "config/fields.h"
#include "sample/details.h"

static FieldSpec *add(Schema *schema, const char *name, Role role, Origin origin) {
    schema->origins[schema->spec.count] = origin;
    FieldSpec *field = &schema->spec.fields[schema->spec.count++];
    Form form = ROLES[role].form;
    *field = (FieldSpec){.role = role,
                         .dtype = ROLES[role].dtype,
                         .is_ragged = form == FORM_STRING || form == FORM_BOXES,
                         .channels = ROLES[role].is_photo ? schema->decoding.channels : 1,
                         .scale = 1};
    snprintf(field->name, sizeof field->name, "%s", name);
    return field;
}

static void add_image(Schema *schema, const SourceInfo *source) {
    bool is_array = source->payload == PAYLOAD_ARRAY;
    FieldSpec *image =
        add(schema, "image", is_array ? ROLE_ARRAY : ROLE_IMAGE, (Origin){.kind = FROM_IMAGE});
    if (is_array) {
        image->dtype = source->array.dtype;
        image->rank = source->array.rank;
        memcpy(image->shape, source->array.shape, sizeof image->shape);
    }
}

static void add_label(Schema *schema, const SourceInfo *source) {
    schema->label = source->label_kind == LABEL_NONE ? -1 : schema->spec.count;
    if (source->label_kind == LABEL_CLASS) {
        add(schema, "label", ROLE_INT, (Origin){.kind = FROM_CLASS});
    } else if (source->label_kind != LABEL_NONE) {
        FieldSpec *label = add(schema, "label", ROLE_FLOAT, (Origin){.kind = FROM_REALS});
        label->shape[0] = source->label_kind == LABEL_VECTOR ? source->label_width : 0;
        label->rank = label->shape[0] > 0;
    }
}

static void describe_points(SampleSpec *spec, FieldSpec *field, const ObjectFacts *facts) {
    field->rank = 2;
    field->shape[0] = MAX(facts->point_count, 1); /* there are none where all are malformed */
    field->shape[1] = KEY_POINT_NUMBERS;
    spec->has_flip_order = facts->flip_order != NULL;
    for (int i = 0; facts->flip_order && i < facts->point_count; i++)
        spec->flip_order[i] = (uint16_t)facts->flip_order[i];
}

static bool add_objects(Schema *schema, const Emit *emit, Error *error) {
    int objects = schema->spec.count;
    FieldSpec *boxes = add(schema, "boxes", ROLE_BOXES, (Origin){.kind = FROM_BOXES});
    boxes->rank = 1;
    boxes->shape[0] = BOX_NUMBERS;
    FieldSpec *classes = add(schema, "labels", ROLE_INT, (Origin){.kind = FROM_BOX_CLASSES});
    classes->is_ragged = true;
    classes->objects = objects;
    for (Detail detail = 0; detail < DETAIL_COUNT; detail++) {
        if (!emit->details[detail])
            continue;
        if (!detail_check_source(detail, schema->source, schema->settings->names.items[0], error))
            return false;
        FieldSpec *field = add(schema, emit->details[detail], detail_role(detail),
                               (Origin){FROM_DETAIL, .detail = detail});
        field->is_ragged = true;
        field->objects = objects;
        if (detail == DETAIL_POINTS)
            describe_points(&schema->spec, field, &source_info(schema->source)->objects);
    }
    return true;
}

/* Those of --fields, or else those of --emit. */
static void add_requests(Schema *schema, bool are_emitted) {
    const SourceSettings *settings = schema->settings;
    for (const FieldRequest *request = settings->fields;
         request < settings->fields + settings->field_count; request++) {
        bool is_file = request_names_file(request);
        for (size_t i = 0; i < settings->group_count; i++)
            is_file |= request_names_file(fields_find(&settings->groups[i], request->name));
        if ((request->role == ROLE_CELL) == are_emitted)
            add(schema, request->name, request->role,
                (Origin){is_file ? FROM_FILE : FROM_COLUMN, request,
                         .file = is_file ? schema->file_count++ : 0});
    }
}

static bool check_fields(const Schema *schema, Error *error) {
    const SampleSpec *spec = &schema->spec;
    for (int i = 0; i < spec->count; i++) {
        const FieldSpec *field = &spec->fields[i];
        const FieldRequest *request = schema->origins[i].request;
        const Origin *first = &schema->origins[sample_find(spec, field->name)];
        /* pack also keeps a column that is named like a field of the source's own. */
        bool is_column = request && request->role == ROLE_CELL;
        if (first != &schema->origins[i] && !is_column)
            return FAIL(error, ERROR_USAGE,
                        "--fields: the source gives a field '%s' itself; choose another name",
                        field->name);
        if (request && field_is_pixels(field) && !field_is_pixels(&spec->fields[IMAGE_FIELD]))
            return FAIL(error, ERROR_USAGE,
                        "%s: the rows of %s are not images, so '%s' has none to go with",
                        request->option, schema->settings->names.items[0], field->name);
    }
    return true;
}

bool schema_open(Schema *schema, const SchemaRequest *request, Error *error) {
    const SourceInfo *source = source_info(request->source);
    *schema = (Schema){request->source, request->settings, .decoding = request->decoding};
    add_image(schema, source);
    add_label(schema, source);
    if (!request->leaves_requests_out)
        add_requests(schema, false);
    schema->has_boxes = source->has_boxes && !request->leaves_boxes_out;
    if (schema->has_boxes && !add_objects(schema, request->emit, error))
        return false;
    if (request->emit->key)
        add(schema, request->emit->key, ROLE_CELL, (Origin){.kind = FROM_KEY});
    if (request->emit->source)
        add(schema, request->emit->source, ROLE_INT, (Origin){.kind = FROM_ARGUMENT});
    if (request->emit->bytes)
        add(schema, request->emit->bytes, ROLE_CELL, (Origin){.kind = FROM_BYTES});
    if (!request->leaves_requests_out)
        add_requests(schema, true);
    return check_fields(schema, error);
}

void schema_close(Schema *schema) {
    arena_free(&schema->arena);
}

const FieldRequest *schema_request_in(const Schema *schema, const PartFacts *part,
                                      const FieldRequest *request) {
    return schema->settings->groups ? fields_find(part->settings, request->name) : request;
}

int schema_field_of(const Schema *schema, const FieldRequest *request) {
    int field = schema->spec.count - 1;
    while (field >= 0 && schema->origins[field].request != request)
        field--;
    return field;
}

DecoderSettings schema_decoding(const Schema *schema, int field) {
    const RoleTraits *traits = field_traits(&schema->spec.fields[field]);
    DecoderSettings decoding = schema->decoding;
    decoding.mode = traits->is_photo         ? decoding.mode
                    : traits->is_categorical ? PIXELS_INDICES
                                             : PIXELS_STORED;
    return decoding;
}
