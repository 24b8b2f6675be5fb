#include "engine/worker/gather.h"

static void pad_image(const Field *field, const Piece *piece, const Target *target,
                      const uint8_t *in, uint8_t *out) {
    int64_t planes = field->height_axis ? field->shape[0] : 1;
    size_t in_row = field->item_size / planes * piece->width;
    size_t out_row = field->item_size / planes * target->width;
    for (int64_t plane = 0; plane < planes; plane++) {
        for (int y = 0; y < piece->height; y++, in += in_row, out += out_row) {
            memcpy(out, in, in_row);
            memset(out + in_row, 0, out_row - in_row);
        }
        size_t below = out_row * (target->height - piece->height);
        memset(out, 0, below);
        out += below;
    }
}

static void widen_mask(const Piece *piece, int width, int height, const uint8_t *restrict in,
                       int64_t *restrict out) {
    for (int y = 0; y < height; y++, out += width) {
        int known = y < piece->height ? piece->width : 0;
        for (int x = 0; x < known; x++)
            out[x] = in[x];
        for (int x = known; x < width; x++)
            out[x] = MASK_PADDING;
        in += known;
    }
}

static void gather_field(const Slot *slot, const Field *field, uint32_t row) {
    const Piece *piece = &slot_pieces(slot, field)[row];
    const Target *target = slot_target(slot, field);
    const uint8_t *in = slot->ring + piece->offset;
    bool is_mask = field == slot->layout->mask;
    bool is_stacked = !target->starts_offset;
    uint64_t pixels = (uint64_t)target->width * target->height;
    uint64_t start;
    if (is_stacked)
        start = row * pixels * (is_mask ? sizeof(int64_t) : field->item_size);
    else
        start = ((const int64_t *)(slot->ring + target->starts_offset))[row] * target->start_unit;
    uint8_t *out = slot->ring + target->offset + start;
    if (is_mask)
        widen_mask(piece, is_stacked ? target->width : piece->width,
                   is_stacked ? target->height : piece->height, in, (int64_t *)out);
    else if (is_stacked && piece->count != pixels)
        pad_image(field, piece, target, in, out);
    else
        memcpy(out, in, piece->count * field->item_size);
}

void gather_row(const Slot *slot, uint32_t row) {
    const SlotLayout *layout = slot->layout;
    for (const Field *field = layout->fields; field < layout->fields + layout->field_count;
         field++) {
        if (field->kind != FIELD_DENSE)
            gather_field(slot, field, row);
    }
}
