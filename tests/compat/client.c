/* Prints what the released stoker.h shows of the loader that its arguments open. */
#include <dlpack/dlpack.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/stoker.h>

static stoker_error error;

static void require(stoker_status status) {
    if (status != STOKER_OK) {
        fprintf(stderr, "status %d: %s\n", status, error.message);
        exit(1);
    }
}

static void print_tensor(const stoker_tensor *tensor) {
    uint32_t hash = 0;
    for (uint64_t i = 0; i < tensor->size; i++)
        hash = hash * 31 + ((const uint8_t *)tensor->data)[i];
    printf("%s: dtype %d, device %d, pinned %d, hash %08x, shape", tensor->name, tensor->dtype,
           tensor->device, tensor->pinned, hash);
    for (int axis = 0; axis < tensor->rank; axis++)
        printf(" %" PRId64, tensor->shape[axis]);
    printf("\n");
}

static stoker_batch *print_next(stoker_loader *loader) {
    stoker_batch *batch;
    require(stoker_next(loader, -1, &batch, &error));
    printf("epoch %" PRIu64 ", batch %" PRIu64 ", rows %u, last %d, state %s\n", batch->epoch,
           batch->number, batch->rows, batch->ends_epoch, batch->state);
    for (uint32_t i = 0; i < batch->tensor_count; i++)
        print_tensor(&batch->tensors[i]);
    return batch;
}

static void seek_around(const char *const *words) {
    stoker_loader *loader = stoker_open(words, STOKER_OPEN_NO_WAIT, &error);
    require(loader ? stoker_wait_open(loader, -1, &error) : error.status);
    int64_t count;
    require(stoker_epoch_batches(loader, -1, 0, &count, &error));
    printf("%" PRId64 " batches, described by %c\n", count, stoker_describe(loader)[0]);

    stoker_scope_begin(loader);
    stoker_batch *first = print_next(loader);
    printf("passed %d, at %s\n", stoker_scope_pass(loader, first), stoker_state(loader));
    stoker_scope_end(loader);
    require(stoker_seek_epoch(loader, -1, 1, &error));
    stoker_batch_release(print_next(loader));
    require(stoker_seek(loader, -1, first->state, &error));
    stoker_batch_release(print_next(loader));
    stoker_status status = stoker_seek(loader, -1, "no state", &error);
    printf("a bad state gives %d and %d\n", status, error.status);

    require(stoker_batch_use_on(first, NULL, &error));
    DLManagedTensor *lent = stoker_batch_dlpack(first, stoker_batch_find(first, "image"));
    printf("DLPack: %d axes, %d bits\n", lent->dl_tensor.ndim, lent->dl_tensor.dtype.bits);
    lent->deleter(lent);
    stoker_batch_retain(first);
    stoker_batch_release(first);
    printf("%zu held at closing\n", stoker_close(loader));
    stoker_batch_release(first);
}

static void give_order(const char *const *words) {
    static const int64_t INDICES[] = {7, 2, 2}, ENDS[] = {1, 3};
    stoker_loader *loader = stoker_open(words, STOKER_OPEN_GIVEN_ORDER, &error);
    require(loader ? stoker_set_order(loader, -1, 0, INDICES, 3, ENDS, 2, &error) : error.status);
    stoker_batch_release(print_next(loader));
    stoker_batch_release(print_next(loader));
    stoker_batch *none;
    printf("the end gives %d\n", stoker_next(loader, -1, &none, &error));
    stoker_close(loader);
}

int main(int argc, char **argv) {
    (void)argc;
    seek_around((const char *const *)argv + 1);
    give_order((const char *const *)argv + 1);
    return stoker_version()[0] == '\0';
}
