#include "sample/probe.h"

#include "io/file.h"
#include "io/path.h"
#include "sample/pixels.h"
#include "sample/values.h"
#include "source/stream.h"

enum { MOST_TRIED = 16, VOTES = 5 };

typedef struct {
    Schema *schema;
    PartFacts stream;          /* the latest that was looked into */
    Bytes records[MOST_TRIED]; /* its first */
    size_t record_count;
    Arena kept, scratch;
    Error fault; /* of the last sample that was passed over */
} Prober;

/* `samples` are those of a part, or of several. */
static size_t count_tries(Prober *prober, const PartFacts *samples) {
    if (samples->is_stream && prober->stream.first != samples->first) {
        prober->stream = *samples;
        prober->record_count = MOST_TRIED;
        stream_peek(prober->schema->source, samples->number, &prober->kept, prober->records,
                    &prober->record_count);
    }
    return samples->is_stream ? prober->record_count : MIN(samples->count, MOST_TRIED);
}

/* The start, the middle, then the quarters, and so on. */
static uint64_t spread(size_t try, const PartFacts *samples) {
    static const uint8_t SIXTEENTHS[MOST_TRIED] = {0, 8, 4, 12, 2, 10, 6, 14,
                                                   1, 9, 5, 13, 3, 11, 7, 15};
    uint64_t count = samples->count, sixteenths = SIXTEENTHS[try];
    return samples->first + (count && count <= MOST_TRIED ? try : sixteenths * count / MOST_TRIED);
}

/* A sample that is bad is passed over here, and reported when its turn comes. */
static bool read_sample(Prober *prober, size_t try, uint64_t index, bool needs_image,
                        StoredSample *stored) {
    const Source *source = prober->schema->source;
    Error *fault = &prober->fault;
    arena_reset(&prober->scratch);
    if (index >= SOURCE_STREAM_INDEX)
        return source_parse(source, index, prober->records[try], &prober->scratch, stored, fault);
    return (!needs_image && source_peek(source, index, &prober->scratch, stored)) ||
           source_read(source, index, &prober->scratch, stored, fault);
}

static const char *name_sample(Prober *prober, size_t try, uint64_t index) {
    const Source *source = prober->schema->source;
    return index >= SOURCE_STREAM_INDEX
               ? stream_name_record(source, prober->records[try], &prober->scratch)
               : source_name(source, index, &prober->scratch);
}

static bool fail_to_find(Prober *prober, const FieldRequest *request, const PartFacts *part,
                         Error *error) {
    StoredSample stored;
    Extent extent;
    if (!count_tries(prober, part) || !read_sample(prober, 0, part->first, false, &stored))
        return true;
    const char *name = name_sample(prober, 0, part->first);
    PathRule plain = {.has_only_paths = part->is_listed};
    if (!path_rule_locate(&plain, request, &stored, &prober->scratch, &extent, error))
        return FAIL_IN(error, "%s: field '%s' of %s", request->option, request->name, name);
    return FAIL(error, ERROR_DATA,
                "%s: can't find %s, the %s of %s, from the current folder or from the source's; "
                "correct the %s",
                request->option, extent.path, request->name, name,
                request->is_template ? "template" : "column, or give --root");
}

static bool find_rule(Prober *prober, const FieldRequest *request, const PartFacts *part,
                      PathRule *rule, Error *error) {
    Schema *schema = prober->schema;
    *rule = (PathRule){part->folder, .has_only_paths = part->is_listed};
    for (size_t try = 0; try < count_tries(prober, part); try++) {
        StoredSample stored;
        if (!read_sample(prober, try, spread(try, part), false, &stored))
            continue;
        bool is_found =
            path_rule_find(part->settings, part, request, &stored, &prober->scratch, rule);
        rule->base = arena_copy(&schema->arena, rule->base);
        if (is_found)
            return true;
    }
    return fail_to_find(prober, request, part, error);
}

/* Shards in one folder share a rule, since trying costs a read in each. */
static bool find_rules(Prober *prober, Origin *origin, Error *error) {
    const Source *source = prober->schema->source;
    size_t count = source_part_count(source);
    origin->rules = arena_calloc(&prober->schema->arena, count, sizeof *origin->rules);
    PartFacts before = {0};
    for (size_t i = 0; i < count; i++) {
        PartFacts part = source_part(source, i);
        const FieldRequest *request = schema_request_in(prober->schema, &part, origin->request);
        if (part.settings == before.settings && !part.is_listed && !before.is_listed &&
            bytes_equal(part.folder, before.folder))
            origin->rules[i] = origin->rules[i - 1];
        else if (request_names_file(request) &&
                 !find_rule(prober, request, &part, &origin->rules[i], error))
            return false;
        before = part;
    }
    return true;
}

static bool read_value(Prober *prober, const Origin *origin, uint64_t index,
                       const StoredSample *stored, Bytes *value) {
    const Schema *schema = prober->schema;
    PartFacts part = source_part_of(schema->source, index);
    const FieldRequest *request = schema_request_in(schema, &part, origin->request);
    if (!request_names_file(request)) {
        *value = stored->fields[request->path.pieces->column];
        return value->size > 0;
    }
    const PathRule *rule = &origin->rules[part.number];
    Timeout timeout = source_timeout(schema->settings);
    Extent extent;
    Error unwanted;
    if (!path_rule_locate(rule, request, stored, &prober->scratch, &extent, &unwanted))
        return false;
    *value = (Bytes){extent.memory, extent.size};
    if (!extent.path)
        return true;
    Buffer file = {0};
    bool ok = path_is_file(extent.path, timeout) &&
              file_read_whole(extent.path, timeout, LIMIT_SAMPLE_BYTES, &file, &unwanted);
    if (ok)
        *value = arena_copy(&prober->scratch, buffer_bytes(&file));
    buffer_free(&file);
    return ok;
}

static bool measure(Prober *prober, int number, const Datum *datum, ImageFacts *facts) {
    DecoderSettings decoding = schema_decoding(prober->schema, number);
    Decoder *decoder = decoder_create(&decoding);
    bool ok = pixels_open(decoder, datum, (Bytes){0}, &prober->fault);
    if (ok)
        *facts = *decoder_facts(decoder);
    decoder_destroy(decoder);
    return ok;
}

/* Gives `field` the shape that it has in this sample. */
static bool take_shape(Prober *prober, int number, const StoredSample *stored, Bytes value,
                       FieldSpec *field) {
    if (!field_is_pixels(field)) {
        NumberList numbers;
        Error unwanted;
        if (!numbers_parse(value, field->dtype, &prober->scratch, &numbers, &unwanted))
            return false;
        field->rank = numbers.is_list;
        field->shape[0] = numbers.is_list ? numbers.count : 0;
        return numbers.count > 0;
    }
    ImageFacts image, own;
    if (!measure(prober, IMAGE_FIELD, &(Datum){stored->data, .pixels = stored->pixels}, &image) ||
        !measure(prober, number, &(Datum){.bytes = value}, &own))
        return false;
    if (!field_traits(field)->is_photo)
        field->channels = own.channels;
    field->scale = pixels_scale(&image, &own);
    return field->scale > 0;
}

static bool agree(const FieldSpec *a, const FieldSpec *b) {
    return a->rank == b->rank && a->shape[0] == b->shape[0] && a->channels == b->channels &&
           a->scale == b->scale;
}

static PartFacts samples_to_ask(const Source *source) {
    uint64_t numbered = source_info(source)->count;
    return numbered ? (PartFacts){.count = numbered} : source_part(source, 0);
}

static void settle_shape(Prober *prober, int number) {
    FieldSpec *field = &prober->schema->spec.fields[number], votes[VOTES];
    PartFacts samples = samples_to_ask(prober->schema->source);
    int count = 0, most = 0;
    for (size_t try = 0; try < count_tries(prober, &samples) && count < VOTES && 2 * most <= VOTES;
         try++) {
        uint64_t index = spread(try, &samples);
        StoredSample stored;
        Bytes value;
        votes[count] = *field;
        if (!read_sample(prober, try, index, field_is_pixels(field), &stored) ||
            !read_value(prober, &prober->schema->origins[number], index, &stored, &value) ||
            !take_shape(prober, number, &stored, value, &votes[count]))
            continue;
        int alike = 0;
        for (int i = 0; i <= count; i++)
            alike += agree(&votes[i], &votes[count]);
        if (alike > most)
            *field = votes[count];
        most = MAX(most, alike);
        count++;
    }
}

static void take_bands(Prober *prober, const ImageFacts *facts, const char *name) {
    Schema *schema = prober->schema;
    schema->first_name = arena_text(&schema->arena, bytes_of_text(name));
    for (int i = 0; i < schema->spec.count; i++) {
        FieldSpec *field = &schema->spec.fields[i];
        if (field_traits(field)->is_photo) {
            field->channels = facts->channels;
            field->dtype = facts->dtype;
        }
    }
    if (schema->decoding.band_place != BANDS_AS_USUAL || schema->settings->quiet)
        return;
    const char *advice = NULL;
    if (strcmp(facts->codec, "tiff") == 0 && facts->width < MIN(facts->height, facts->channels))
        advice = "if it is an array of [H,W,C] saved as pages, give --axes hwc";
    if (strcmp(facts->codec, "npy") == 0 && facts->height < MIN(facts->width, facts->channels))
        advice = "if its bands come first, give --axes chw";
    if (advice)
        notice("%s: read as %d rows of %d pixels with %d bands; %s", name, facts->height,
               facts->width, facts->channels, advice);
}

/* From the first sample that can be read; past a run of bad ones, from one further on. */
static bool settle_bands(Prober *prober, Error *error) {
    PartFacts samples = samples_to_ask(prober->schema->source);
    size_t tries = count_tries(prober, &samples);
    for (size_t turn = 0; turn < 2 * tries; turn++) {
        size_t try = turn % tries;
        uint64_t index = turn < tries && samples.count ? try : spread(try, &samples)
            ;
        StoredSample stored;
        ImageFacts facts;
        bool is_read =
            read_sample(prober, try, index, true, &stored) &&
            measure(prober, IMAGE_FIELD, &(Datum){stored.data, .pixels = stored.pixels}, &facts);
        const char *name = name_sample(prober, try, index);
        if (is_read) {
            take_bands(prober, &facts, name);
            return true;
        }
        if (turn == 0 || prober->fault.kind != ERROR_DATA) {
            *error = prober->fault;
            error_add_context(error, "--color raw finds no image to take the bands from: %s", name);
        }
        if (prober->fault.kind != ERROR_DATA)
            return false;
    }
    return tries == 0;
}

static bool is_raw(const Schema *schema, int field) {
    return field_traits(&schema->spec.fields[field])->is_photo &&
           schema->decoding.mode == PIXELS_STORED;
}

static bool has_shape(const Schema *schema, int field) {
    return schema->origins[field].request &&
           field_traits(&schema->spec.fields[field])->form != FORM_STRING;
}

bool probe_fields(Schema *schema, Error *error) {
    Prober prober = {.schema = schema};
    bool ok = true;
    for (int i = 0; ok && i < schema->spec.count; i++) {
        Origin *origin = &schema->origins[i];
        ok = origin->kind != FROM_FILE || find_rules(&prober, origin, error);
        if (i == IMAGE_FIELD && is_raw(schema, i))
            ok = settle_bands(&prober, error);
        if (ok && has_shape(schema, i))
            settle_shape(&prober, i);
    }
    arena_free(&prober.kept);
    arena_free(&prober.scratch);
    return ok;
}
