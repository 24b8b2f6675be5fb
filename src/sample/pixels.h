/* Opens and decodes a sample's fields of pixels. Errors give the cause, and name any field but the
 * image. */
#pragma once

#include "sample/schema.h"

/* One for each field of pixels, and NULL for the others. For one thread at a time. */
typedef struct {
    const Schema *schema;
    Decoder *items[SAMPLE_MAX_FIELDS];
} Decoders;

void decoders_init(Decoders *decoders, const Schema *schema);
void decoders_free(Decoders *decoders);

/* Reads the headers, and checks each field's size and bands. `seek_entry` is the image's. */
bool decoders_open(const Decoders *decoders, const Datum *data, Bytes seek_entry, Error *error);
/* Once they are open: decodes them whole into each Datum's `pixels`, which the decoders own. */
bool decoders_read_whole(const Decoders *decoders, Datum *data, Error *error);
/* The bytes that this would take. */
uint64_t decoders_whole_size(const Decoders *decoders);
/* Whether a photo has depth or bands that decoding leaves out; `loss` then says what. */
bool decoders_find_loss(const Decoders *decoders, const Datum *data, Error *loss);
uint64_t decoders_busy_time(const Decoders *decoders);

/* After a failure in work that decodes as it goes: names the field, if one is to blame. */
void decoders_explain(const Decoders *decoders, const Datum *data, Error *error);

/* Opens one field, whether it is encoded or not. */
bool pixels_open(Decoder *decoder, const Datum *datum, Bytes seek_entry, Error *error);
/* The whole number of times that `field` is as wide and high as `image`, or 0. */
int pixels_scale(const ImageFacts *image, const ImageFacts *field);
