#include <criterion/criterion.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/blur.h"
#include "kernel/opencv.h"
#include "support/pictures.h"
#include "support/threads.h"

static Image blurred(const Blur *blur, const Image *source, Arena *arena) {
    Image target = guarded_image(source->width, source->height, source->channels, arena);
    Error error;
    cr_assert(blur_image(blur, source, &target, arena, &error), "%s", error.message);
    cr_assert(image_guards_hold(&target));
    return target;
}

static int reflected(int position, int size) {
    return position < size ? abs(position) : 2 * (size - 1) - position;
}

static double exact_blur(const Blur *blur, const Image *image, int x, int y, int c) {
    double sum = 0, total_weight = 0;
    for (int dy = -blur->height / 2; dy <= blur->height / 2; dy++) {
        const uint8_t *row = image_row(image, reflected(y + dy, image->height));
        for (int dx = -blur->width / 2; dx <= blur->width / 2; dx++) {
            double weight = exp(-(dx * dx + dy * dy) / (2 * blur->sigma * blur->sigma));
            sum += weight * row[reflected(x + dx, image->width) * image->channels + c];
            total_weight += weight;
        }
    }
    return sum / total_weight;
}

Test(blur, is_the_exact_convolution_rounded) {
    static const Blur BLURS[] = {{1, 1, 1},     {3, 3, 0.1}, {5, 9, 4},
                                 {23, 23, 0.6}, {23, 23, 2}, {61, 3, 25}};
    Random random = {8, 0};
    Arena arena = {0};
    opencv_set_threads(0);
    for (size_t i = 0; i < 2 * COUNT_OF(BLURS); i++, arena_reset(&arena)) {
        const Blur *blur = &BLURS[i / 2];
        Image source = random_image(&random, 37, 21, i % 2 ? 3 : 1, &arena);
        Image target = blurred(blur, &source, &arena);
        for (int y = 0; y < source.height; y++) {
            for (int at = 0; at < source.width * source.channels; at++) {
                double exact =
                    exact_blur(blur, &source, at / source.channels, y, at % source.channels);
                cr_assert_lt(fabs(image_row(&target, y)[at] - exact), 0.501, "case %zu", i);
            }
        }
    }
    arena_free(&arena);
}

/* How many threads a forked child has after a blur; 0 if its pixels aren't `expected`. */
static int threads_in_child(int allowed, const Blur *blur, const Image *source,
                            const Image *expected, Arena *arena) {
    pid_t child = fork();
    if (child == 0) {
        opencv_set_threads(allowed);
        Image target = image_alloc(arena, source->width, source->height, source->channels);
        Error error;
        bool is_right =
            blur_image(blur, source, &target, arena, &error) && !image_distance(&target, expected);
        _exit(is_right ? count_threads() : 0);
    }
    int status = 0;
    cr_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

Test(opencv, a_child_gets_the_threads_that_it_asks_for_and_the_same_pixels) {
    Random random = {9, 0};
    Arena arena = {0};
    opencv_set_threads(0);
    Blur blur = {9, 9, 2};
    Image source = random_image(&random, 600, 600, 3, &arena);
    Image expected = blurred(&blur, &source, &arena);
    cr_expect_eq(threads_in_child(-1, &blur, &source, &expected, &arena), 1);
    cr_expect_eq(threads_in_child(0, &blur, &source, &expected, &arena), 1);
    cr_expect_eq(threads_in_child(1, &blur, &source, &expected, &arena), 1);
    cr_expect_eq(threads_in_child(2, &blur, &source, &expected, &arena),
                 MIN(2, machine_usable_cpus()));
    arena_free(&arena);
}

Test(opencv, an_exception_becomes_an_error) {
    Arena arena = {0};
    Image source = gray_image(3, 3, (uint8_t[9]){0}, &arena), target = copy_of(&source, &arena);
    Error error;
    cr_assert_not(opencv_gaussian_blur((Size){0, 0}, 1, &source, (float[9]){0}, &target, &error));
    cr_assert_eq(error.kind, ERROR_SYSTEM);
    cr_assert_not_null(strstr(error.message, "getGaussianKernel"), "%s", error.message);
    arena_free(&arena);
}

Test(opencv, text_is_as_wide_as_promised_and_is_clipped) {
    Arena arena = {0};
    TextStyle style = {10, {0, 255, 0}};
    int width = opencv_text_width("HHHH", &style), last_inked = 0;
    Image image = guarded_image(100, 8, 3, &arena);
    for (int y = 0; y < image.height; y++)
        memset(image_row(&image, y), 0, 300);
    Error error;
    cr_assert(opencv_draw_text(&image, "HHHH", 0, 9, &style, &error));
    for (int x = 0; x < image.width; x++)
        last_inked = image_row(&image, 4)[3 * x + 1] ? x : last_inked;
    cr_assert(last_inked > 20 && abs(last_inked - width) <= 3, "%d, %d", last_inked, width);
    cr_assert(image_guards_hold(&image));
    arena_free(&arena);
}
