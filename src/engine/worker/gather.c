#include "engine/worker/gather.h"

#include "kernel/image_store.h"
#include "kernel/masks.h"

/* A padding other than 0 is that of a categorical field, which is I64. */
static uint8_t *fill(const BatchField *field, uint8_t *out, size_t size) {
    int64_t padding = ROLES[field->role].padding;
    if (!padding)
        memset(out, 0, size);
    for (size_t i = 0; padding && i < size / sizeof padding; i++)
        ((int64_t *)out)[i] = padding;
    return out + size;
}

static void pad_pixels(const BatchField *field, const Piece *piece, const Target *target,
                       const uint8_t *in, uint8_t *out) {
    int64_t planes = field->height_axis ? field->shape[0] : 1;
    size_t in_row = field->item_size / planes * piece->width;
    size_t out_row = field->item_size / planes * target->width;
    for (int64_t plane = 0; plane < planes; plane++) {
        for (int y = 0; y < piece->height; y++, in += in_row)
            out = fill(field, mempcpy(out, in, in_row), out_row - in_row);
        out = fill(field, out, out_row * (target->height - piece->height));
    }
}

static void cast_pixels(const Slot *slot, const BatchField *field, const uint8_t *in, Size size,
                        Size padded, void *out) {
    Store store = *field->late_cast;
    store.destination = out;
    int channels = (int)(field->item_size / dtype_size(field->dtype));
    store_cast(slot->layout->simd, in, size, channels, padded, &store);
}

static void gather_field(const Slot *slot, const BatchField *field, uint32_t row) {
    const Piece *piece = &slot_pieces(slot, field)[row];
    const Target *target = slot_target(slot, field);
    const uint8_t *in = slot->ring + piece->offset;
    bool is_stacked = !target->starts_offset;
    uint64_t pixels = (uint64_t)target->width * target->height;
    uint64_t start;
    if (is_stacked)
        start = row * pixels * field->item_size;
    else
        start = ((const int64_t *)(slot->ring + target->starts_offset))[row] * target->start_unit;
    uint8_t *out = slot->ring + target->offset + start;
    const MaskSet *masks = field->kind == FIELD_MASKS ? (const MaskSet *)in : NULL;
    Size own = masks ? masks->size : (Size){piece->width, piece->height};
    Size padded = pixels ? (Size){target->width, target->height} : own;
    if (masks)
        mask_set_paint(masks, padded, out);
    else if (field->late_cast)
        cast_pixels(slot, field, in, own, padded, out);
    else if (is_stacked && piece->count != pixels)
        pad_pixels(field, piece, target, in, out);
    else
        memcpy(out, in, piece->count * field->item_size);
}

void gather_row(const Slot *slot, uint32_t row) {
    const SlotLayout *layout = slot->layout;
    for (const BatchField *field = layout->fields; field < layout_end(layout); field++) {
        if (field->kind != FIELD_DENSE && slot_pieces(slot, field)[row].offset)
            gather_field(slot, field, row);
    }
}
