#include "engine/worker/fetch.h"

void fetch_start(Fetch *fetch, WorkerContext *context, const Slot *slot, const Row *row) {
    const SharedState *shared = context->shared;
    fetch->cached = shared->cache ? sample_cache_find(shared->cache, row->index) : NULL;
    if (fetch->cached)
        sample_read_start_in_memory(&fetch->read, context->reader, (Bytes){0});
    else if (row->index < 0)
        sample_read_start_in_memory(&fetch->read, context->reader, slot_record(slot, row));
    else
        sample_read_start(&fetch->read, context->reader, shared->dataset.source, row->index);
}

static void scale_boxes(Sample *sample, const ImageFacts *image, Arena *arena) {
    Box *scaled = arena_alloc(arena, sample->box_count * sizeof *scaled);
    float width = (float)image->width, height = (float)image->height;
    for (size_t i = 0; i < sample->box_count; i++) {
        Box box = sample->boxes[i];
        scaled[i] =
            (Box){box.x1 * width, box.y1 * height, box.x2 * width, box.y2 * height, box.label};
    }
    sample->boxes = scaled;
    sample->boxes_are_fractions = false;
}

static bool fill_cache(WorkerContext *context, int64_t index, DecodedSample *decoded,
                       Error *error) {
    SampleCache *cache = context->shared->cache;
    const ImageFacts *image = decoder_facts(context->decoder);
    if (!cache ||
        !sample_cache_has_room(cache, (uint64_t)image->width * image->height * image->channels))
        return true;
    if (!decoder_read_whole(context->decoder, &decoded->sample.pixels, error))
        return false;
    sample_cache_add(cache, index, decoded); /* the decoder serves any region from what it holds */
    return true;
}

bool fetch_open(Fetch *fetch, WorkerContext *context, Row *row, DecodedSample *decoded,
                Error *error) {
    const SharedState *shared = context->shared;
    Sample *sample = &decoded->sample;
    if (fetch->cached) {
        *decoded = *fetch->cached;
        decoder_open_pixels(context->decoder, &sample->pixels);
        return true;
    }
    decoded->mask = (Image){0};
    if (!source_parse(shared->dataset.source, MAX(row->index, 0), fetch->read.record_bytes,
                      &context->scratch, sample, error))
        return false;
    if (shared->layout.array)
        return true;
    meter_enter(&context->meter, STAGE_DECODE);
    bool is_encoded = !sample->pixels.pixels;
    Bytes seek_entry;
    if (!is_encoded)
        decoder_open_pixels(context->decoder, &sample->pixels);
    else if (!seek_index_read(shared->seek_index, row->index, &context->scratch, &seek_entry,
                              error) ||
             !decoder_open(context->decoder, sample->data, seek_entry, error))
        return false;
    row->is_rotated = decoder_facts(context->decoder)->orientation > 1;
    if (sample->boxes_are_fractions)
        scale_boxes(sample, decoder_facts(context->decoder), &context->scratch);
    if (shared->layout.mask &&
        !decoder_read_mask(context->mask_decoder, fetch->read.mask_bytes,
                           decoder_facts(context->decoder), &decoded->mask, error))
        return sample_read_blame_mask(&fetch->read, error);
    return !is_encoded || fill_cache(context, row->index, decoded, error);
}
