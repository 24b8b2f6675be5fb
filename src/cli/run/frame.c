#include "cli/run/frame.h"

#include <endian.h>
#include <inttypes.h>

#include "base/json_text.h"

enum { STREAM_VERSION = 1, WIDEST_ELEMENT = 8 };

static void add_tensor(Buffer *header, const stoker_tensor *tensor, uint64_t offset) {
    buffer_append(header, ",", 1);
    json_append_string(header, bytes_of_text(tensor->name));
    buffer_format(header, ":{\"dtype\":\"%s\",\"shape\":[", dtype_name((DType)tensor->dtype));
    for (int axis = 0; axis < tensor->rank; axis++)
        buffer_format(header, "%s%" PRId64, axis ? "," : "", tensor->shape[axis]);
    buffer_format(header, "],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", offset,
                  offset + tensor->size);
}

/* Widest elements first, so that every tensor is aligned without gaps. */
static void add_batch(Frame *frame, const stoker_batch *batch) {
    buffer_format(&frame->header,
                  "\"epoch\":\"%" PRIu64 "\",\"batch\":\"%" PRIu64 "\",\"state\":\"%s\"",
                  batch->epoch, batch->number, batch->state);
    if (frame->roles.size) {
        buffer_format(&frame->header, ",\"roles\":");
        json_append_string(&frame->header, buffer_bytes(&frame->roles));
    }
    buffer_append(&frame->header, "}", 1);
    uint64_t offset = 0;
    for (size_t width = WIDEST_ELEMENT; width > 0; width /= 2) {
        for (uint32_t i = 0; i < batch->tensor_count; i++) {
            const stoker_tensor *tensor = &batch->tensors[i];
            if (dtype_size((DType)tensor->dtype) != width)
                continue;
            add_tensor(&frame->header, tensor, offset);
            frame->parts[frame->part_count++] = (Bytes){tensor->data, tensor->size};
            offset += tensor->size;
        }
    }
}

void frame_describe(Frame *frame, const stoker_batch *batch) {
    Buffer *header = &frame->header;
    header->size = 0;
    frame->part_count = 1;
    buffer_extend(header, sizeof(uint64_t));
    buffer_format(header, "{\"__metadata__\":{\"stoker\":\"%d\",", STREAM_VERSION);
    if (batch)
        add_batch(frame, batch);
    else
        buffer_format(header, "\"end\":\"1\"}");
    buffer_append(header, "}", 1);
    while (header->size % WIDEST_ELEMENT)
        buffer_append(header, " ", 1);
    uint64_t length = htole64(header->size - sizeof length);
    memcpy(header->data, &length, sizeof length);
    frame->parts[0] = buffer_bytes(header);
}

void frame_free(Frame *frame) {
    buffer_free(&frame->roles);
    buffer_free(&frame->header);
}
