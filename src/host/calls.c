#include "host/exports.h"

#include "engine/worker/hosted.h"
#include "transform/called.h"

const char *stoker_python_version(void) {
    return STOKER_BUILD_VERSION;
}

void stoker_python_fail(const HostCall *call, ErrorKind kind, const char *message) {
    error_set(call->error, kind, "%s", message);
}

bool stoker_python_take_pixels(const HostCall *call, const HostPixels *pixels) {
    return called_operator_take(call, pixels);
}

void *stoker_python_place(const HostCall *call, int64_t lane, uint64_t size) {
    return hosted_place(call, lane, size);
}

void *stoker_python_place_piece(const HostCall *call, uint64_t size) {
    return hosted_place_piece(call, size);
}

bool stoker_python_add_tensor(const HostCall *call, const char *name, int dtype, int rank,
                              const int64_t *shape, const uint8_t *data) {
    return hosted_add_tensor(call, name, (DType)dtype, rank, shape, data);
}

const char *stoker_python_name_row(const HostCall *call, uint32_t row) {
    return hosted_name_row(call, row);
}
