#include "engine/row_notices.h"

static void tell_of_rotation(RowNotices *notices, const Dataset *dataset, const Slot *slot,
                             Arena *scratch) {
    for (uint32_t row = 0; !notices->told_of_rotation && row < slot->header->batch.rows; row++) {
        notices->told_of_rotation = slot->rows[row].is_rotated;
        if (notices->told_of_rotation)
            notice("%s has an EXIF rotation, which is ignored as torchvision does; choose with "
                   "--exif apply or --exif ignore%s",
                   slot_name_row(slot, dataset->source, row, scratch),
                   dataset->schema.has_boxes
                       ? ". Boxes are never turned, and most tools draw them on the upright image"
                       : "");
    }
}

static void tell_of_loss(RowNotices *notices, const Dataset *dataset, const Slot *slot,
                         Arena *scratch) {
    for (uint32_t row = 0; !notices->told_of_loss && row < slot->header->batch.rows; row++) {
        notices->told_of_loss = slot->rows[row].has_loss;
        if (notices->told_of_loss)
            notice("%s: %s; stoker check lists all such files",
                   slot_name_row(slot, dataset->source, row, scratch), slot->faults[row].message);
    }
}

void row_notices_tell(RowNotices *notices, const Dataset *dataset, const Slot *slot,
                      Arena *scratch) {
    if (dataset->settings->transform.exif == SETTING_AUTO)
        tell_of_rotation(notices, dataset, slot, scratch);
    tell_of_loss(notices, dataset, slot, scratch);
}
