/* libstoker: training batches, lent from the engine's shared memory. See libstoker(3).
 *
 * A loader and its scopes are for one thread at a time, which may be any thread. Batches may be
 * retained and released from all threads at once. Nothing is global or thread-local. */
#ifndef STOKER_STOKER_H
#define STOKER_STOKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STOKER_API __attribute__((visibility("default")))

/* As "0.1.0". */
STOKER_API const char *stoker_version(void);

typedef enum {
    STOKER_OK = 0,
    STOKER_END = 1,           /* no more batches, until a seek */
    STOKER_AGAIN = 2,         /* the time ran out or a signal came; nothing is lost */
    STOKER_USAGE_ERROR = -1,  /* an option or argument is wrong */
    STOKER_DATA_ERROR = -2,   /* a file or sample is bad */
    STOKER_SYSTEM_ERROR = -3, /* the machine, the network or the engine failed */
} stoker_status;

/* Filled by a call that fails. The message is one line: what, why, and the way out. */
typedef struct {
    stoker_status status;
    char message[1020];
} stoker_error;

/* ---- Batches ---- */

typedef enum {
    STOKER_U8,
    STOKER_F32,
    STOKER_F16,
    STOKER_BF16,
    STOKER_BOOL,
    STOKER_I8,
    STOKER_I16,
    STOKER_I32,
    STOKER_I64,
    STOKER_U16,
    STOKER_U32,
    STOKER_U64,
    STOKER_F64,
} stoker_dtype;

enum { STOKER_HOST = -1, STOKER_NAME_SIZE = 64, STOKER_MAX_RANK = 8 };

/* Row-major without gaps, aligned to 64 bytes, and the holder's to write to. */
typedef struct {
    char name[STOKER_NAME_SIZE]; /* as in the stream: "image", "label", "key.offsets" */
    void *data;
    uint64_t size; /* in bytes */
    stoker_dtype dtype;
    int32_t device; /* a CUDA device's number, or STOKER_HOST */
    bool pinned;
    int32_t rank;
    int64_t shape[STOKER_MAX_RANK];
} stoker_tensor;

/* Only the library makes these, so later versions may add members at the end. */
typedef struct {
    uint64_t epoch, number;
    const char *state; /* for stoker_seek or --resume: continue after this batch */
    const stoker_tensor *tensors;
    uint32_t tensor_count;
    uint32_t rows;
    bool ends_epoch;
} stoker_batch;

/* NULL if the batch has none of that name. */
STOKER_API const stoker_tensor *stoker_batch_find(const stoker_batch *batch, const char *name);

/* A batch and all it points to stay as they are until its last reference is released, also after
 * stoker_close. Releasing NULL does nothing. */
STOKER_API void stoker_batch_retain(stoker_batch *batch);
STOKER_API void stoker_batch_release(stoker_batch *batch);

/* Call it before using a device or pinned batch on a cudaStream_t other than the default one. It
 * makes `stream` wait for the batch, whose memory is then reused only after the work that is queued
 * there at the last release. For other batches it does nothing. */
STOKER_API stoker_status stoker_batch_use_on(stoker_batch *batch, void *stream,
                                             stoker_error *error);

/* `tensor`, one of the batch's, as <dlpack/dlpack.h> declares it. It holds a reference to the
 * batch, which its deleter releases. NULL if memory has run out. */
struct DLManagedTensor;
STOKER_API struct DLManagedTensor *stoker_batch_dlpack(stoker_batch *batch,
                                                       const stoker_tensor *tensor);

/* ---- Loaders ---- */

/* A negative `timeout_ms` is no limit. Then only stoker_next gives STOKER_AGAIN, after a signal. */

typedef struct stoker_loader stoker_loader;

enum {
    STOKER_OPEN_NO_WAIT = 1,     /* return at once; then call stoker_wait_open */
    STOKER_OPEN_GIVEN_ORDER = 2, /* the caller will give each epoch's order */
    STOKER_OPEN_IDLE = 4,        /* load nothing ahead until the first stoker_next */
};

/* Starts an engine. `words` are the sources and options of `stoker run`, ending with NULL, and are
 * copied. Returns NULL on failure. */
STOKER_API stoker_loader *stoker_open(const char *const *words, unsigned flags,
                                      stoker_error *error);

/* Waits until the engine has read its sources. Until this has returned STOKER_OK, the only other
 * call allowed is stoker_close. */
STOKER_API stoker_status stoker_wait_open(stoker_loader *loader, int timeout_ms,
                                          stoker_error *error);

/* Ends the open scopes and the engine. Returns how many batches are still referred to. Closing NULL
 * does nothing. */
STOKER_API size_t stoker_close(stoker_loader *loader);

/* The JSON of `stoker info --json`, which lasts until stoker_close. */
STOKER_API const char *stoker_describe(const stoker_loader *loader);

/* Sets `*batch` to the next batch, or to NULL unless it returns STOKER_OK. Its one reference is
 * the innermost scope's, or the caller's where no scope is open. */
STOKER_API stoker_status stoker_next(stoker_loader *loader, int timeout_ms, stoker_batch **batch,
                                     stoker_error *error);

/* The state of the last batch taken, or "" before the first. It works after the engine has died,
 * and lasts until the next call on the loader. */
STOKER_API const char *stoker_state(const stoker_loader *loader);

/* The calls below ask the engine, which answers at once unless it is waiting for a stream.
 * After STOKER_AGAIN, repeat the call before any other but stoker_close. After an error nothing has
 * changed. Batches already taken stay valid. */

/* These continue after the batch that had `state`, and at the start of `epoch`. */
STOKER_API stoker_status stoker_seek(stoker_loader *loader, int timeout_ms, const char *state,
                                     stoker_error *error);
STOKER_API stoker_status stoker_seek_epoch(stoker_loader *loader, int timeout_ms, uint64_t epoch,
                                           stoker_error *error);

/* Needs STOKER_OPEN_GIVEN_ORDER. Goes to the start of `epoch`, whose order over all ranks is then
 * `indices`, and ends after it. `batch_ends` is NULL, or rising offsets into `indices`, the last
 * one `count`, that cut it into batches of at most --batch-size. All is copied. */
STOKER_API stoker_status stoker_set_order(stoker_loader *loader, int timeout_ms, uint64_t epoch,
                                          const int64_t *indices, size_t count,
                                          const int64_t *batch_ends, size_t batch_count,
                                          stoker_error *error);

/* An epoch's samples over all ranks, as a sampler gives them. */
typedef struct {
    const int64_t *indices;
    size_t count;
    size_t carried;            /* so many of the first indices are the last epoch's leftover */
    const int64_t *batch_ends; /* as for stoker_set_order */
    size_t batch_count;        /* 0 without them */
} stoker_order;

/* As stoker_set_order, but --repeats, --epoch-size and --epochs apply, and it continues after the
 * batch that had `state` unless that is NULL. `leftover` gets the indices that --last-batch
 * rollover will carry into the next epoch, which last until the next call on the loader. */
STOKER_API stoker_status stoker_follow_order(stoker_loader *loader, int timeout_ms, uint64_t epoch,
                                             const stoker_order *order, const char *state,
                                             stoker_order *leftover, stoker_error *error);

/* Sets `*count` to this rank's batches in such an order. It reads neither of its arrays, so with
 * buckets that is -1: follow the order, and call stoker_epoch_batches. */
STOKER_API stoker_status stoker_order_batches(stoker_loader *loader, int timeout_ms,
                                              const stoker_order *order, int64_t *count,
                                              stoker_error *error);

/* Sets `*count` to this rank's batches in that epoch, or to -1 where that isn't known ahead. */
STOKER_API stoker_status stoker_epoch_batches(stoker_loader *loader, int timeout_ms, uint64_t epoch,
                                              int64_t *count, stoker_error *error);

/* Gives each sample's class, in the source's order. They last until the next call on the loader. */
STOKER_API stoker_status stoker_classes(stoker_loader *loader, int timeout_ms,
                                        const int64_t **classes, size_t *count,
                                        stoker_error *error);

/* ---- Scopes ---- */

/* Scopes nest. Ending one releases the batches that were taken in it. */
STOKER_API void stoker_scope_begin(stoker_loader *loader);
STOKER_API void stoker_scope_end(stoker_loader *loader);

/* Moves the innermost scope's reference to the enclosing scope, or from the outermost to the
 * caller. Returns false if the innermost scope doesn't hold `batch`. */
STOKER_API bool stoker_scope_pass(stoker_loader *loader, stoker_batch *batch);

#ifdef __cplusplus
}
#endif
#endif
