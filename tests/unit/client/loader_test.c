/* libstoker against the real engine. */
#include <criterion/criterion.h>
#include <dirent.h>
#include <dlpack/dlpack.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker/stoker.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/scratch.h"

enum { SAMPLES = 40, ROWS = 2, BATCHES = SAMPLES / ROWS };

static const uint8_t GRAY_PIXEL_PNG[] = {
    0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 0x00, 0x00, 0x00, 0x0d, 0x49, 0x48,
    0x44, 0x52, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x01, 0x08, 0x00, 0x00, 0x00,
    0x00, 0x3a, 0x7e, 0x9b, 0x55, 0x00, 0x00, 0x00, 0x0a, 0x49, 0x44, 0x41, 0x54, 0x78,
    0x9c, 0x63, 0xf0, 0x05, 0x00, 0x00, 0x4f, 0x00, 0x4e, 0x69, 0x8b, 0x01, 0x6c, 0x00,
    0x00, 0x00, 0x00, 0x49, 0x45, 0x4e, 0x44, 0xae, 0x42, 0x60, 0x82,
};

static stoker_loader *open_loader(const char *option, unsigned flags) {
    for (int i = 0; i < SAMPLES; i++) {
        char name[32];
        snprintf(name, sizeof name, "data/class/%02d.png", i);
        /* An earlier loader may be reading it. */
        if (access(scratch_path(name), F_OK) != 0)
            scratch_write(name, GRAY_PIXEL_PNG, sizeof GRAY_PIXEL_PNG);
    }
    const char *words[] = {scratch_path("data"), "--batch-size=2", "--workers=1",
                           "--world-size=1",     option,           NULL};
    stoker_error error;
    stoker_loader *loader = stoker_open(words, flags, &error);
    cr_assert(loader, "%s", error.message);
    return loader;
}

static stoker_status next_status(stoker_loader *loader, stoker_batch **batch) {
    stoker_status status;
    do
        status = stoker_next(loader, -1, batch, NULL);
    while (status == STOKER_AGAIN);
    return status;
}

static stoker_batch *next(stoker_loader *loader) {
    stoker_batch *batch;
    cr_assert_eq(next_status(loader, &batch), STOKER_OK);
    return batch;
}

static int64_t first_index(const stoker_batch *batch) {
    return *(const int64_t *)stoker_batch_find(batch, "index")->data;
}

static int64_t take_first_index(stoker_loader *loader) {
    stoker_batch *batch = next(loader);
    int64_t index = first_index(batch);
    stoker_batch_release(batch);
    return index;
}

static int count_open_files(void) {
    DIR *folder = opendir("/proc/self/fd");
    cr_assert(folder);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void *run_in_thread(void *(*work)(void *), void *argument) {
    pthread_t thread;
    void *result;
    cr_assert_eq(pthread_create(&thread, NULL, work, argument), 0);
    pthread_join(thread, &result);
    return result;
}

static void find_the_built_engine(void) {
    setenv("PATH", BUILD_FOLDER "/bin", 1);
}

TestSuite(loader, .init = find_the_built_engine);

Test(loader, gives_an_epoch_and_then_the_end) {
    stoker_loader *loader = open_loader(NULL, 0);
    cr_expect_str_eq(stoker_state(loader), "");
    cr_expect(strstr(stoker_describe(loader), "\"samples\""));
    int64_t count;
    cr_assert_eq(stoker_epoch_batches(loader, -1, 0, &count, NULL), STOKER_OK);
    cr_expect_eq(count, BATCHES);
    for (int i = 0; i < BATCHES; i++) {
        stoker_batch *batch = next(loader);
        const stoker_tensor *image = stoker_batch_find(batch, "image");
        cr_expect(image->dtype == STOKER_U8 && image->rank == 4 && image->size == ROWS * 3);
        cr_expect_eq(((const uint8_t *)image->data)[5], 77);
        cr_expect(batch->number == (uint64_t)i && first_index(batch) == i * ROWS);
        cr_expect_eq(batch->ends_epoch, i == BATCHES - 1);
        cr_expect_str_eq(stoker_state(loader), batch->state);
        cr_expect_null(stoker_batch_find(batch, "mask"));
        stoker_batch_release(batch);
    }
    stoker_batch *none;
    cr_expect_eq(next_status(loader, &none), STOKER_END);
    cr_expect_eq(next_status(loader, &none), STOKER_END);
    cr_expect_null(none);
    cr_expect_eq(stoker_close(loader), 0);
}

Test(loader, reports_a_bad_option_and_leaves_nothing) {
    int files = count_open_files();
    stoker_error error;
    cr_expect_null(stoker_open((const char *[]){"x", "--batch-sise=2", NULL}, 0, &error));
    cr_expect_eq(error.status, STOKER_USAGE_ERROR);
    cr_expect(strstr(error.message, "--batch-size"), "%s", error.message);
    cr_expect_null(stoker_open((const char *[]){NULL}, 1 << 9, NULL));
    cr_expect_eq(count_open_files(), files);
    cr_expect(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

Test(loader, opens_without_waiting) {
    stoker_loader *loader = open_loader(NULL, STOKER_OPEN_NO_WAIT);
    stoker_batch *batch;
    cr_expect_eq(stoker_next(loader, 0, &batch, NULL), STOKER_USAGE_ERROR);
    while (stoker_wait_open(loader, 1, NULL) == STOKER_AGAIN)
        continue;
    cr_expect_eq(take_first_index(loader), 0);
    stoker_close(loader);
    cr_expect_eq(stoker_close(open_loader(NULL, STOKER_OPEN_NO_WAIT)), 0);
}

Test(loader, holds_more_batches_than_the_ring_and_past_closing) {
    stoker_loader *loader = open_loader("--prefetch=1", 0);
    stoker_batch *held[BATCHES];
    for (int i = 0; i < BATCHES; i++)
        held[i] = next(loader);
    cr_expect_eq(stoker_close(loader), BATCHES);
    for (int i = 0; i < BATCHES; i++) {
        cr_expect_eq(first_index(held[i]), i * ROWS);
        cr_expect_eq((uintptr_t)held[i]->tensors[0].data % 64, 0);
        cr_expect(i == 0 || strcmp(held[i]->state, held[0]->state) != 0);
    }
    for (int i = 0; i < BATCHES; i++)
        stoker_batch_release(held[i]);
}

Test(loader, seeks_and_keeps_its_place_when_refused) {
    stoker_loader *loader = open_loader("--epochs=0", 0);
    stoker_batch *first = next(loader);
    cr_expect_eq(take_first_index(loader), 2);
    stoker_error error;
    cr_expect_eq(stoker_seek(loader, -1, "nonsense", &error), STOKER_USAGE_ERROR);
    cr_expect_eq(take_first_index(loader), 4);
    for (int i = 0; i < 200; i++) {
        cr_assert_eq(stoker_seek(loader, -1, first->state, NULL), STOKER_OK);
        cr_assert_eq(take_first_index(loader), 2);
    }
    while (stoker_seek_epoch(loader, 0, 7, NULL) == STOKER_AGAIN)
        continue;
    stoker_batch *later = next(loader);
    cr_expect(later->epoch == 7 && later->number == 0 && first_index(first) == 0);
    stoker_batch_release(first);
    stoker_batch_release(later);
    cr_expect_eq(stoker_close(loader), 0);
}

Test(loader, follows_a_given_order) {
    stoker_loader *loader = open_loader(NULL, STOKER_OPEN_GIVEN_ORDER);
    const int64_t indices[] = {9, 3, 5}, ends[] = {1, 3};
    stoker_batch *none;
    cr_expect_eq(next_status(loader, &none), STOKER_END);
    cr_assert_eq(stoker_set_order(loader, -1, 0, indices, 3, ends, 2, NULL), STOKER_OK);
    stoker_batch *first = next(loader);
    cr_expect_eq(first_index(first), 9);
    cr_expect_eq(take_first_index(loader), 3);
    cr_expect_eq(next_status(loader, &none), STOKER_END);
    cr_assert_eq(stoker_set_order(loader, -1, 0, indices, 3, ends, 2, NULL), STOKER_OK);
    cr_assert_eq(stoker_seek(loader, -1, first->state, NULL), STOKER_OK);
    cr_expect_eq(take_first_index(loader), 3);
    stoker_batch_release(first);
    cr_expect_lt(stoker_set_order(loader, -1, 0, (int64_t[]){SAMPLES}, 1, NULL, 0, NULL), 0);
    cr_expect_eq(stoker_set_order(loader, -1, UINT64_MAX, indices, 3, NULL, 0, NULL),
                 STOKER_USAGE_ERROR);
    stoker_close(loader);
}

Test(loader, only_follow_order_repeats_and_tells_the_leftover) {
    stoker_close(open_loader(NULL, 0));
    const char *words[] = {
        scratch_path("data"),    "--batch-size=3", "--repeats=2", "--epoch-size=7",
        "--last-batch=rollover", "--batchify=pad", NULL};
    stoker_loader *loader = stoker_open(words, STOKER_OPEN_GIVEN_ORDER, NULL);
    stoker_order order = {.indices = (int64_t[]){9, 1, 2, 3}, .count = 4, .carried = 1}, leftover;
    int64_t count;
    cr_assert_eq(stoker_order_batches(loader, -1, &order, &count, NULL), STOKER_OK);
    cr_expect_eq(count, 2);
    /* 9 1 1, 2 2 3, 3 1 */
    cr_assert_eq(stoker_follow_order(loader, -1, 0, &order, NULL, &leftover, NULL), STOKER_OK);
    cr_assert_eq(leftover.count, 2);
    cr_expect(leftover.indices[0] == 3 && leftover.indices[1] == 1);
    cr_expect_eq(take_first_index(loader), 9);
    cr_expect_eq(stoker_follow_order(loader, -1, 0, &order, "s1", &leftover, NULL),
                 STOKER_USAGE_ERROR);
    cr_expect_eq(take_first_index(loader), 2);

    cr_assert_eq(stoker_set_order(loader, -1, 0, order.indices, 4, NULL, 0, NULL), STOKER_OK);
    cr_expect_eq(take_first_index(loader), 9);
    stoker_batch *none;
    cr_expect_eq(next_status(loader, &none), STOKER_END);
    stoker_close(loader);
}

Test(loader, a_given_order_refuses_to_resume_by_option) {
    stoker_close(open_loader(NULL, 0));
    stoker_error error;
    const char *words[] = {scratch_path("data"), "--resume=s1", NULL};
    cr_assert_null(stoker_open(words, STOKER_OPEN_GIVEN_ORDER, &error));
    cr_expect(strstr(error.message, "stoker_seek"), "%s", error.message);
}

Test(loader, repeats_a_failure_until_a_seek) {
    scratch_write_text("data/class/02.png", "no image");
    stoker_loader *loader = open_loader(NULL, 0);
    cr_expect_eq(take_first_index(loader), 0);
    stoker_batch *none;
    cr_expect_eq(next_status(loader, &none), STOKER_DATA_ERROR);
    cr_expect_eq(next_status(loader, &none), STOKER_DATA_ERROR);
    cr_assert_eq(stoker_seek_epoch(loader, -1, 0, NULL), STOKER_OK);
    cr_expect_eq(take_first_index(loader), 0);
    stoker_close(loader);
}

Test(loader, scopes_nest_release_and_pass) {
    stoker_loader *loader = open_loader(NULL, 0);
    stoker_scope_begin(loader);
    stoker_batch *outer = next(loader);
    stoker_scope_begin(loader);
    next(loader);
    stoker_batch *passed = next(loader);
    stoker_batch *retained = next(loader);
    stoker_batch_retain(retained);
    cr_expect_not(stoker_scope_pass(loader, outer));
    cr_expect(stoker_scope_pass(loader, passed));
    stoker_scope_end(loader);
    cr_expect(stoker_scope_pass(loader, passed));
    stoker_scope_end(loader);
    stoker_scope_begin(loader);
    for (int i = 4; i < BATCHES; i++)
        next(loader);

    cr_expect_eq(stoker_close(loader), 2);
    cr_expect(first_index(passed) == 4 && first_index(retained) == 6);
    stoker_batch_release(passed);
    stoker_batch_release(retained);
}

Test(loader, dlpack_holds_its_batch) {
    stoker_loader *loader = open_loader("--transform=Resize((4, 5)), ToTensor()", 0);
    stoker_batch *batch = next(loader);
    DLManagedTensor *managed = stoker_batch_dlpack(batch, stoker_batch_find(batch, "image"));
    stoker_batch_release(batch);
    cr_expect_eq(stoker_close(loader), 1);
    const DLTensor *tensor = &managed->dl_tensor;
    cr_expect(tensor->device.device_type == kDLCPU && tensor->ndim == 4);
    cr_expect(tensor->dtype.code == kDLFloat && tensor->dtype.bits == 32);
    cr_expect_arr_eq(tensor->shape, ((int64_t[]){ROWS, 3, 4, 5}), 4 * sizeof(int64_t));
    cr_expect_arr_eq(tensor->strides, ((int64_t[]){60, 20, 5, 1}), 4 * sizeof(int64_t));
    cr_expect_float_eq(((const float *)tensor->data)[119], 77 / 255.0, 1e-6);
    managed->deleter(managed);
}

static void *open_endless(void *unused) {
    (void)unused;
    return open_loader("--epochs=0", 0);
}

static void *take_batch(void *loader) {
    return next(loader);
}

static void *release_batch(void *batch) {
    stoker_batch_release(batch);
    return NULL;
}

Test(loader, moves_between_a_thousand_threads) {
    int files = count_open_files();
    stoker_loader *loader = run_in_thread(open_endless, NULL);
    for (int i = 0; i < 500; i++) {
        stoker_batch *batch = run_in_thread(take_batch, loader);
        cr_assert_eq(first_index(batch), i * ROWS % SAMPLES);
        run_in_thread(release_batch, batch);
    }
    cr_expect_eq(stoker_close(loader), 0);
    cr_expect_eq(count_open_files(), files);
}

Test(loader, shares_a_process_with_others) {
    stoker_loader *loaders[] = {open_loader(NULL, 0), open_loader("--batch-size=5", 0)};
    for (int i = 0; i < 4; i++)
        cr_expect(take_first_index(loaders[0]) == 2 * i && take_first_index(loaders[1]) == 5 * i);
    stoker_close(loaders[0]);
    cr_expect_eq(take_first_index(loaders[1]), 20);
    stoker_close(loaders[1]);
}

Test(loader, is_refused_to_a_forked_child_and_unharmed_by_it) {
    stoker_loader *loader = open_loader(NULL, 0);
    stoker_batch *held = next(loader);
    pid_t child = fork();
    if (child == 0) {
        stoker_batch_release(held);
        bool refused = next_status(loader, &held) == STOKER_USAGE_ERROR;
        stoker_close(loader);
        _exit(refused ? 0 : 1);
    }
    int status;
    cr_expect(waitpid(child, &status, 0) == child && status == 0);
    for (int i = 1; i < BATCHES; i++)
        cr_expect_eq(take_first_index(loader), i * ROWS);
    cr_expect_eq(first_index(held), 0);
    stoker_batch_release(held);
    stoker_close(loader);
}
