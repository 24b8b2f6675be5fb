#include "engine/worker/fetch.h"

void fetch_start(Fetch *fetch, Tools *tools, const Slot *slot, const Row *row) {
    const Workshop *shop = tools->shop;
    fetch->cached = shop->cache ? sample_cache_find(shop->cache, row->index) : NULL;
    if (fetch->cached)
        sample_read_start_in_memory(&fetch->read, tools->reader, (Bytes){0});
    else if (row->index < 0)
        sample_read_start_in_memory(&fetch->read, tools->reader, slot_record(slot, row));
    else
        sample_read_start(&fetch->read, tools->reader, shop->pipeline.source, row->index);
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

static bool fill_cache(Tools *tools, int64_t index, DecodedSample *decoded, Error *error) {
    SampleCache *cache = tools->shop->cache;
    const ImageFacts *image = decoder_facts(tools->decoder);
    if (!cache ||
        !sample_cache_has_room(cache, (uint64_t)image->width * image->height * image->channels))
        return true;
    if (!decoder_read_whole(tools->decoder, &decoded->sample.pixels, error))
        return false;
    sample_cache_add(cache, index, decoded); /* the decoder serves any region from what it holds */
    return true;
}

bool fetch_open(Fetch *fetch, Tools *tools, Row *row, DecodedSample *decoded, Error *error) {
    const Workshop *shop = tools->shop;
    Sample *sample = &decoded->sample;
    if (fetch->cached) {
        *decoded = *fetch->cached;
        decoder_open_pixels(tools->decoder, &sample->pixels);
        return true;
    }
    decoded->mask = (Image){0};
    if (!source_parse(shop->pipeline.source, MAX(row->index, 0), fetch->read.record_bytes,
                      &tools->scratch, sample, error))
        return false;
    if (shop->layout.array)
        return true;
    meter_enter(&tools->meter, STAGE_DECODE);
    bool is_encoded = !sample->pixels.pixels;
    if (!is_encoded)
        decoder_open_pixels(tools->decoder, &sample->pixels);
    else if (!decoder_open(tools->decoder, sample->data,
                           seek_index_entry(shop->seek_index, row->index), error))
        return false;
    row->is_rotated = decoder_facts(tools->decoder)->orientation > 1;
    if (sample->boxes_are_fractions)
        scale_boxes(sample, decoder_facts(tools->decoder), &tools->scratch);
    if (shop->layout.mask &&
        !decoder_read_mask(tools->mask_decoder, fetch->read.mask_bytes,
                           decoder_facts(tools->decoder), &decoded->mask, error))
        return sample_read_blame_mask(&fetch->read, error);
    return !is_encoded || fill_cache(tools, row->index, decoded, error);
}
