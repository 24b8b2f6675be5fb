#include "sample/sizes.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel_try.h"
#include "base/url.h"
#include "codec/measure.h"
#include "sample/pixels.h"
#include "sample/read.h"
#include "sample/size_index.h"

enum { REMOTE_THREADS = 32, FEWEST_RUNS = 64, LONGEST_RUN = 1024, MANY_SAMPLES = 100000 };

typedef struct {
    const Schema *schema;
    uint64_t count, run_length;
    Buffer known; /* SizeEntry */
    uint64_t *stamps;
    Size *sizes;
    atomic_bool has_news;
} SizeScan;

/* What one thread holds for a run of samples. */
typedef struct {
    const Schema *schema;
    Decoder *decoder;
    Reader *reader; /* made on first need */
    SampleRead read;
    Arena arena;
} Measurer;

static uint64_t hash_text(Bytes text, uint64_t seed) {
    return hash_bytes(text.data, text.size, seed);
}

static bool is_remote(const Extent *extent) {
    return extent->path && url_is_remote(extent->path);
}

/* 0 where nothing would show a change. Asking a server for a file's version would cost as much as
 * its header, so a URL stands for itself, and workers check each size that they decode. */
static uint64_t stamp_of(const Schema *schema, uint64_t index, const Extent *extent, Arena *arena) {
    FileFacts facts = {.version = extent->version};
    if (is_remote(extent))
        facts.version += hash_text(url_before_query(bytes_of_text(extent->path)), 0);
    else if (extent->path && !facts.version)
        file_facts(extent->path, (Timeout){0}, &facts, &(Error){0});
    if (!facts.version)
        return 0;
    PartFacts part = source_part_of(schema->source, index);
    uint64_t numbers[] = {facts.version, extent->offset, extent->size, part.number};
    uint64_t stamp = hash_bytes(numbers, sizeof numbers, schema->decoding.band_place);
    stamp = hash_text(bytes_of_text(part.settings->path ?: ""), stamp);
    return hash_text(source_listed_key(schema->source, index, arena), stamp) | 1;
}

static bool measure_file(Measurer *measurer, const char *path, Size *size, Error *error) {
    const Schema *schema = measurer->schema;
    File *file = file_open(path, source_timeout(schema->settings), error);
    bool ok = file && image_measure(file, measurer->decoder, schema->decoding.apply_exif,
                                    &measurer->arena, size, error);
    file_close(file);
    return ok;
}

/* A record is read whole, since only its format knows where the image lies in it. */
static bool measure_record(Measurer *measurer, uint64_t index, Size *size, Error *error) {
    const Schema *schema = measurer->schema;
    if (!measurer->reader)
        measurer->reader = reader_create(IO_PREAD, schema->settings->timeout, REMOTE_THREADS);
    reader_use_network(measurer->reader, schema->settings->network);
    StoredSample stored;
    if (!sample_read_stored(&measurer->read, measurer->reader, schema->source, index,
                            &measurer->arena, &stored, error) ||
        !pixels_open(measurer->decoder, &(Datum){stored.data, .pixels = stored.pixels}, (Bytes){0},
                     error))
        return FAIL_IN(error, "%s", source_name(schema->source, index, &measurer->arena));
    const ImageFacts *facts = decoder_facts(measurer->decoder);
    *size = (Size){facts->width, facts->height};
    return true;
}

static bool find_size(SizeScan *survey, Measurer *measurer, uint64_t index, Error *error) {
    arena_reset(&measurer->arena);
    Extent extent = source_locate(survey->schema->source, index, &measurer->arena);
    uint64_t stamp = stamp_of(survey->schema, index, &extent, &measurer->arena);
    Size *size = &survey->sizes[index];
    *size = size_index_find(&survey->known, stamp);
    if (size->width == 0) {
        bool is_file = extent.path && extent.size == EXTENT_WHOLE_FILE;
        if (is_file && !stamp) /* it is missing, or a pipe, which reading would empty */
            return true;
        if (!(is_file ? measure_file(measurer, extent.path, size, error)
                      : measure_record(measurer, index, size, error)))
            return error->kind == ERROR_DATA;
        if (stamp && !survey->has_news)
            survey->has_news = true;
    }
    survey->stamps[index] = stamp;
    return true;
}

static bool survey_run(void *context, size_t run, Error *error) {
    SizeScan *survey = context;
    DecoderSettings decoding = schema_decoding(survey->schema, IMAGE_FIELD);
    decoding.libjpeg_only = true; /* which reads no further than the header */
    Measurer measurer = {survey->schema, .decoder = decoder_create(&decoding)};
    uint64_t index = run * survey->run_length, end = MIN(index + survey->run_length, survey->count);
    while (index < end && find_size(survey, &measurer, index, error))
        index++;
    if (measurer.reader)
        reader_destroy(measurer.reader);
    sample_read_free(&measurer.read);
    decoder_destroy(measurer.decoder);
    arena_free(&measurer.arena);
    return index == end;
}

static bool survey_all(SizeScan *survey, Error *error) {
    Arena arena = {0};
    Extent first = source_locate(survey->schema->source, 0, &arena);
    bool waits_for_servers = is_remote(&first);
    arena_free(&arena);
    if (!survey->known.size && !survey->schema->settings->quiet &&
        survey->count >= (waits_for_servers ? MANY_SAMPLES / 100 : MANY_SAMPLES))
        notice("reading the sizes of %" PRIu64 " images, for the index", survey->count);
    size_t runs = DIVIDE_UP(survey->count, survey->run_length);
    return waits_for_servers ? parallel_try_on(REMOTE_THREADS, runs, survey_run, survey, error)
                             : parallel_try(runs, survey_run, survey, error);
}

/* The index only saves time, so a place that can't be written to is no failure. */
static void save(SizeScan *survey, const char *path) {
    Buffer *entries = &survey->known;
    entries->size = 0;
    for (uint64_t i = 0; i < survey->count; i++) {
        if (survey->stamps[i])
            buffer_append(entries, &(SizeEntry){survey->stamps[i], survey->sizes[i]},
                          sizeof(SizeEntry));
    }
    size_index_save(path, entries, &(Error){0});
}

bool sizes_read(const Schema *schema, Size *sizes, Error *error) {
    uint64_t count = source_info(schema->source)->count;
    SizeScan survey = {schema, count, CLAMP(count / FEWEST_RUNS, 1, LONGEST_RUN),
                       .stamps = must_calloc(count, sizeof(uint64_t)), .sizes = sizes};
    char *path = size_index_path(schema->source, schema->decoding.apply_exif);
    if (path)
        size_index_load(path, &survey.known);
    bool ok = count == 0 || survey_all(&survey, error);
    if (path && survey.has_news) /* after a failure too, so that the next try goes on from there */
        save(&survey, path);
    free(path);
    free(survey.stamps);
    buffer_free(&survey.known);
    return ok;
}
