#include "engine/worker/fetch.h"

void fetch_free(Fetch *fetch) {
    read_free(&fetch->record);
    read_free(&fetch->mask);
    arena_free(&fetch->paths);
}

void fetch_start(Fetch *fetch, Tools *tools, const Slot *slot, const Row *row) {
    const Workshop *shop = tools->shop;
    fetch->cached = shop->cache ? sample_cache_find(shop->cache, row->index) : NULL;
    fetch->location = (Location){0};
    arena_reset(&fetch->paths);
    if (row->index < 0)
        fetch->location.record =
            (Extent){.memory = slot->ring + row->record.offset, .size = row->record.count};
    else if (!fetch->cached)
        source_locate(shop->pipeline.source, row->index, &fetch->paths, &fetch->location);
    reader_start(tools->reader, &fetch->record, &fetch->location.record);
    reader_start(tools->reader, &fetch->mask, &fetch->location.mask);
}

static bool blame_mask(const Fetch *fetch, Error *error) {
    const char *path = fetch->location.mask.path;
    return FAIL_IN(error, "its mask%s%s", path ? " " : "", path ? path : "");
}

bool fetch_wait(Fetch *fetch, Tools *tools, Error *error) {
    bool has_mask = reader_finish(tools->reader, &fetch->mask, &fetch->mask_bytes, error) ||
                    blame_mask(fetch, error);
    return reader_finish(tools->reader, &fetch->record, &fetch->record_bytes, error) && has_mask;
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
    if (!source_parse(shop->pipeline.source, MAX(row->index, 0), fetch->record_bytes,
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
        !decoder_read_mask(tools->mask_decoder, fetch->mask_bytes, decoder_facts(tools->decoder),
                           &decoded->mask, error))
        return blame_mask(fetch, error);
    return !is_encoded || fill_cache(tools, row->index, decoded, error);
}
