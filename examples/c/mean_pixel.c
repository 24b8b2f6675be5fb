/* Prints the mean pixel of each batch:
 *
 *     cc mean_pixel.c $(pkg-config --cflags --libs stoker) -o mean_pixel
 *     ./mean_pixel photos --transform 'Resize(64), CenterCrop(64)' --batch-size 16
 */
#include <inttypes.h>
#include <stdio.h>
#include <stoker/stoker.h>

static void print_mean(const stoker_batch *batch) {
    const stoker_tensor *image = stoker_batch_find(batch, "image");
    if (!image || image->dtype != STOKER_U8 || image->device != STOKER_HOST || image->size == 0) {
        printf("batch %" PRIu64 ": no uint8 pixels on the host\n", batch->number);
        return;
    }
    const uint8_t *pixels = image->data;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < image->size; i++)
        sum += pixels[i];
    printf("batch %" PRIu64 ": %" PRIu32 " rows, mean %.3f\n", batch->number, batch->rows,
           (double)sum / (double)image->size);
}

int main(int argc, char **argv) {
    (void)argc;
    const char *const *words = (const char *const *)argv + 1; /* ends with NULL, as argv does */
    stoker_error error;
    stoker_loader *loader = stoker_open(words, 0, &error);
    stoker_status status = loader ? STOKER_OK : error.status;
    while (status == STOKER_OK || status == STOKER_AGAIN) {
        stoker_batch *batch;
        status = stoker_next(loader, -1, &batch, &error);
        if (batch)
            print_mean(batch);
        stoker_batch_release(batch);
    }
    stoker_close(loader);
    if (status == STOKER_END)
        return 0;
    fprintf(stderr, "mean_pixel: %s\n", error.message);
    return 1;
}
