#include "sample/pixels.h"

#include "sample/read.h"

void decoders_init(Decoders *decoders, const Schema *schema) {
    *decoders = (Decoders){.schema = schema};
    for (int i = 0; i < schema->spec.count; i++) {
        DecoderSettings decoding = schema_decoding(schema, i);
        if (field_is_pixels(&schema->spec.fields[i]))
            decoders->items[i] = decoder_create(&decoding);
    }
}

void decoders_free(Decoders *decoders) {
    for (int i = 0; i < decoders->schema->spec.count; i++) {
        if (decoders->items[i])
            decoder_destroy(decoders->items[i]);
    }
}

bool pixels_open(Decoder *decoder, const Datum *datum, Bytes seek_entry, Error *error) {
    if (!datum->pixels.pixels)
        return decoder_open(decoder, datum->bytes, seek_entry, error);
    decoder_open_pixels(decoder, &datum->pixels);
    return true;
}

int pixels_scale(const ImageFacts *image, const ImageFacts *field) {
    int64_t scale = field->width / image->width;
    return field->width == scale * image->width && field->height == scale * image->height
               ? (int)scale
               : 0;
}

static bool check_shape(const FieldSpec *field, const ImageFacts *image, const ImageFacts *own,
                        Error *error) {
    int scale = pixels_scale(image, own);
    if (scale != field->scale && field->scale > 1)
        return FAIL(
            error, ERROR_DATA,
            "it is %dx%d, but the image is %dx%d; make it %d times that, as in other samples",
            own->width, own->height, image->width, image->height, field->scale);
    if (pixels_scale(own, image) > 1)
        return FAIL(
            error, ERROR_DATA,
            "it is %dx%d, but the image is %dx%d; make them equal, or make the small images "
            "the source, and the large ones the field",
            own->width, own->height, image->width, image->height);
    if (scale != field->scale)
        return FAIL(
            error, ERROR_DATA,
            "it is %dx%d, but the image is %dx%d; make them equal, or make it the same whole "
            "multiple in every sample",
            own->width, own->height, image->width, image->height);
    return field_traits(field)->is_photo || own->channels == field->channels ||
           FAIL(error, ERROR_DATA, "it has %d band%s, where other samples have %d", own->channels,
                own->channels == 1 ? "" : "s", field->channels);
}

/* Only raw photos can fail this. */
static bool check_photo(const Schema *schema, int number, const ImageFacts *own, Error *error) {
    const FieldSpec *field = &schema->spec.fields[number];
    if (!field_traits(field)->is_photo ||
        (own->channels == field->channels && own->dtype == field->dtype))
        return true;
    return FAIL(
        error, ERROR_DATA, "it has %d band%s of %s, but the first image, %s, has %d of %s; %s",
        own->channels, own->channels == 1 ? "" : "s", dtype_name(own->dtype),
        schema->first_name ?: "which wasn't found", field->channels, dtype_name(field->dtype),
        number == IMAGE_FIELD ? "--color raw needs them alike"
                              : "make them alike, or give this field the role map");
}

static bool blame(const Decoders *decoders, int field, const Datum *data, Error *error) {
    return field != IMAGE_FIELD &&
           sample_blame_field(&decoders->schema->spec.fields[field], data[field].path, error);
}

bool decoders_open(const Decoders *decoders, const Datum *data, Bytes seek_entry, Error *error) {
    const SampleSpec *spec = &decoders->schema->spec;
    Decoder *image = decoders->items[IMAGE_FIELD];
    if (image && !(pixels_open(image, &data[IMAGE_FIELD], seek_entry, error) &&
                   check_photo(decoders->schema, IMAGE_FIELD, decoder_facts(image), error)))
        return false;
    for (int i = IMAGE_FIELD + 1; i < spec->count; i++) {
        Decoder *decoder = decoders->items[i];
        if (decoder &&
            !(pixels_open(decoder, &data[i], (Bytes){0}, error) &&
              check_photo(decoders->schema, i, decoder_facts(decoder), error) &&
              check_shape(&spec->fields[i], decoder_facts(image), decoder_facts(decoder), error)))
            return blame(decoders, i, data, error);
    }
    return true;
}

bool decoders_read_whole(const Decoders *decoders, Datum *data, Error *error) {
    for (int i = 0; i < decoders->schema->spec.count; i++) {
        if (decoders->items[i] && !decoder_read_whole(decoders->items[i], &data[i].pixels, error))
            return blame(decoders, i, data, error);
    }
    return true;
}

uint64_t decoders_whole_size(const Decoders *decoders) {
    uint64_t size = 0;
    for (int i = 0; i < decoders->schema->spec.count; i++) {
        const ImageFacts *facts = decoders->items[i] ? decoder_facts(decoders->items[i]) : NULL;
        if (facts)
            size +=
                (uint64_t)facts->width * facts->height * facts->channels * dtype_size(facts->dtype);
    }
    return size;
}

bool decoders_find_loss(const Decoders *decoders, const Datum *data, Error *loss) {
    for (int i = 0; i < decoders->schema->spec.count; i++) {
        const char *lost = decoders->items[i] ? decoder_facts(decoders->items[i])->loss : NULL;
        if (lost) {
            error_set(loss, ERROR_DATA, "%s", lost);
            blame(decoders, i, data, loss);
            return true;
        }
    }
    return false;
}

uint64_t decoders_busy_time(const Decoders *decoders) {
    uint64_t time = 0;
    for (int i = 0; i < decoders->schema->spec.count; i++)
        time += decoders->items[i] ? decoder_busy_time(decoders->items[i]) : 0;
    return time;
}

/* Reading all of a file meets any fault that reading a region met. */
void decoders_explain(const Decoders *decoders, const Datum *data, Error *error) {
    for (int i = IMAGE_FIELD + 1; error->kind == ERROR_DATA && i < decoders->schema->spec.count;
         i++) {
        Decoder *decoder = decoders->items[i];
        Image pixels;
        if (decoder && !(pixels_open(decoder, &data[i], (Bytes){0}, error) &&
                         decoder_read_whole(decoder, &pixels, error))) {
            blame(decoders, i, data, error);
            return;
        }
    }
}
