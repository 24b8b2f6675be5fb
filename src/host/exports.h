/* All that libstoker_python.so shows. It is no stable interface: python/stoker/_native.py declares
 * the same, and comes from the same build. */
#pragma once

#include <stoker/stoker.h>

#include "base/host.h"

STOKER_API const char *stoker_python_version(void);

/* --- Loaders. They are libstoker's to use and close. `words` and `flags` are stoker_open's. --- */

/* An engine in this process, for the thread pool and --workers 0. It copies the host that is for
 * that mode. Where the settings ask for forked workers it gives NULL, with no error. */
STOKER_API stoker_loader *stoker_python_open_here(const char *const *words, unsigned flags,
                                                  const Host *for_pool, const Host *for_caller,
                                                  Error *error);
/* Takes `socket`, at whose other end a process of the caller's runs stoker_python_serve. */
STOKER_API stoker_loader *stoker_python_connect(int socket, const char *const *words,
                                                unsigned flags, Error *error);
STOKER_API int stoker_python_serve(int socket, int parent, const Host *host);

/* --- The results of a HostCall: see transform/called.h and engine/worker/hosted.h. --- */

STOKER_API void stoker_python_fail(const HostCall *call, ErrorKind kind, const char *message);
STOKER_API bool stoker_python_take_pixels(const HostCall *call, const HostPixels *pixels);
/* Both take the export of a PIL image that is RGB and of the size of the call's input. */
struct ArrowArray;
STOKER_API void stoker_python_fill_picture(const HostCall *call, const struct ArrowArray *picture);
STOKER_API bool stoker_python_take_picture(const HostCall *call, const struct ArrowArray *picture);
STOKER_API void *stoker_python_place(const HostCall *call, int64_t lane, uint64_t size);
STOKER_API void *stoker_python_place_piece(const HostCall *call, uint64_t size);
STOKER_API bool stoker_python_add_tensor(const HostCall *call, const char *name, int dtype,
                                         int rank, const int64_t *shape, const uint8_t *data);
STOKER_API const char *stoker_python_name_row(const HostCall *call, uint32_t row);

/* --- A transform by itself, for stoker.compile. --- */

/* For one thread at a time. */
typedef struct Compiled Compiled;

/* One view of a result. */
typedef struct {
    void *data; /* the caller's room for a view of known size; or NULL, and it is set */
    int32_t dtype, channels, height, width;
} CompiledView;

typedef struct {
    int32_t view_count;
    bool has_views;
    bool only_rescales; /* each value becomes value * scale + bias, and nothing else happens */
    float scale[3], bias[3];
    CompiledView views[];
} CompiledResult;

/* For images of `channels`, in bytes or floats. Results have their channels first if they are
 * `planar`. */
STOKER_API Compiled *stoker_python_compile(const char *transform, int channels, bool is_float,
                                           bool planar, Error *error);
STOKER_API void stoker_python_discard(Compiled *compiled);
/* The same for every run, and part of `compiled`. A side that depends on the photo is 0 before the
 * first. What a run sets lasts until the next. */
STOKER_API CompiledResult *stoker_python_result(Compiled *compiled);
/* On an image file's bytes, or where `file` is NULL on `pixels`. */
STOKER_API bool stoker_python_run(Compiled *compiled, const uint8_t *file, size_t size,
                                  const HostPixels *pixels, uint64_t seed, Error *error);
/* What a transform that `only_rescales` does, to planes of `area` floats. A result that `is_final`
 * isn't read soon. */
STOKER_API void stoker_python_rescale(const Compiled *compiled, const float *in, float *out,
                                      size_t area, bool is_final);
