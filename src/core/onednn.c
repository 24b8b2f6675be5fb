#include "core/onednn.h"

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <sched.h>
#include <stdlib.h>

#include "base/library.h"
#include "base/memory.h"

// clang-format off
#if DNNL_VERSION_MAJOR >= 3
#define VERSION_FUNCTIONS(X) \
    X(memory_desc_create_with_strides) X(memory_desc_destroy) \
    X(binary_primitive_desc_create) X(reduction_primitive_desc_create)
#else
#define VERSION_FUNCTIONS(X) \
    X(memory_desc_init_by_strides) X(binary_desc_init) X(reduction_desc_init) \
    X(primitive_desc_create)
#endif

#define ONEDNN_FUNCTIONS(X) VERSION_FUNCTIONS(X) \
    X(set_primitive_cache_capacity) X(status2str) X(engine_create) X(engine_destroy) \
    X(stream_create) X(stream_wait) X(stream_destroy) X(reorder_primitive_desc_create) \
    X(primitive_desc_query) X(primitive_desc_destroy) X(primitive_create) X(primitive_execute) \
    X(primitive_destroy) X(memory_create) X(memory_set_data_handle) X(memory_destroy)
// clang-format on

enum { CACHE_SIZE = 24 };

typedef struct {
    OnednnStep step;
    uint64_t last_use; /* 0: vacant */
    dnnl_primitive_desc_t description;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[3]; /* the result, then the operands */
} Primitive;

struct Onednn {
#define DECLARE(name) __typeof__(dnnl_##name) *(name);
    ONEDNN_FUNCTIONS(DECLARE)
    void (*set_openmp_threads)(int); /* NULL where oneDNN was built without OpenMP */
    dnnl_engine_t engine;
    dnnl_stream_t stream; /* set once all is loaded */
    uint64_t uses;
    Primitive cache[CACHE_SIZE];
};

#define FUNCTION(name) {"dnnl_" #name, offsetof(Onednn, name)},
static const LibraryFunction FUNCTIONS[] = {ONEDNN_FUNCTIONS(FUNCTION)};
static const Library ONEDNN = {"dnnl", "oneDNN", "libdnnl-dev", FUNCTIONS, COUNT_OF(FUNCTIONS)};

static const dnnl_alg_kind_t ALGORITHMS[] = {
    [ONEDNN_ADD] = dnnl_binary_add,
    [ONEDNN_MULTIPLY] = dnnl_binary_mul,
    [ONEDNN_SUM_ROWS] = dnnl_reduction_sum,
};

static bool check(const Onednn *onednn, dnnl_status_t status, Error *error) {
    return status == dnnl_success ||
           FAIL(error, ERROR_SYSTEM, "oneDNN failed (%s); --simd none does without it",
                onednn->status2str(status));
}

/* With OMP_PROC_BIND set, OpenMP ties the thread that loads it to one CPU: every worker to the
 * same. */
static void *open_library(Onednn *onednn, Error *error) {
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    void *library = library_load(&ONEDNN, onednn, error);
    if (known)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return library;
}

static bool load(Onednn *onednn, Error *error) {
    void *library = open_library(onednn, error);
    if (!library)
        return false;
    *(void **)&onednn->set_openmp_threads = dlsym(library, "omp_set_num_threads");
    /* Its own cache would keep a thousand primitives. */
    return check(onednn, onednn->set_primitive_cache_capacity(0), error) &&
           (onednn->engine ||
            check(onednn, onednn->engine_create(&onednn->engine, dnnl_cpu, 0), error)) &&
           check(onednn,
                 onednn->stream_create(&onednn->stream, onednn->engine, dnnl_stream_default_flags),
                 error);
}

/* Version 3 made the shapes opaque, and dropped the operation descriptors. */
#if DNNL_VERSION_MAJOR >= 3
#define SHAPE(shape) (shape)
#define make_shape memory_desc_create_with_strides

static void free_shape(const Onednn *onednn, dnnl_memory_desc_t *shape) {
    onednn->memory_desc_destroy(*shape);
}

static dnnl_status_t describe_arithmetic(const Onednn *onednn, dnnl_alg_kind_t algorithm,
                                         const dnnl_memory_desc_t shapes[2],
                                         dnnl_primitive_desc_t *description) {
    if (algorithm == dnnl_reduction_sum)
        return onednn->reduction_primitive_desc_create(description, onednn->engine, algorithm,
                                                       shapes[1], shapes[0], 0, 0, NULL);
    return onednn->binary_primitive_desc_create(description, onednn->engine, algorithm, shapes[1],
                                                shapes[1], shapes[0], NULL);
}
#else
#define SHAPE(shape) (&(shape))
#define make_shape memory_desc_init_by_strides

static void free_shape(const Onednn *onednn, dnnl_memory_desc_t *shape) {
    (void)onednn;
    (void)shape;
}

static dnnl_status_t describe_arithmetic(const Onednn *onednn, dnnl_alg_kind_t algorithm,
                                         const dnnl_memory_desc_t shapes[2],
                                         dnnl_primitive_desc_t *description) {
    union {
        dnnl_reduction_desc_t reduction;
        dnnl_binary_desc_t binary;
    } operation;
    dnnl_status_t status = algorithm == dnnl_reduction_sum
                               ? onednn->reduction_desc_init(&operation.reduction, algorithm,
                                                             &shapes[1], &shapes[0], 0, 0)
                               : onednn->binary_desc_init(&operation.binary, algorithm, &shapes[1],
                                                          &shapes[1], &shapes[0]);
    if (status != dnnl_success)
        return status;
    return onednn->primitive_desc_create(description, &operation, NULL, onednn->engine, NULL);
}
#endif

static int argument_count(OnednnStep step) {
    return step.operation == ONEDNN_ADD || step.operation == ONEDNN_MULTIPLY ? 3 : 2;
}

/* `shapes` are the result's and an operand's. */
static bool assemble(const Onednn *onednn, Primitive *made, const dnnl_memory_desc_t shapes[2],
                     Error *error) {
    static const int ROLES[] = {DNNL_ARG_DST, DNNL_ARG_SRC_0, DNNL_ARG_SRC_1};
    dnnl_status_t status = made->step.operation == ONEDNN_TO_PLANES
                               ? onednn->reorder_primitive_desc_create(
                                     &made->description, SHAPE(shapes[1]), onednn->engine,
                                     SHAPE(shapes[0]), onednn->engine, NULL)
                               : describe_arithmetic(onednn, ALGORITHMS[made->step.operation],
                                                     shapes, &made->description);
    if (status == dnnl_success)
        status = onednn->primitive_create(&made->primitive, made->description);
    for (int i = 0; i < argument_count(made->step) && status == dnnl_success; i++) {
        made->arguments[i].arg = ROLES[i];
        status = onednn->memory_create(&made->arguments[i].memory, SHAPE(shapes[i > 0]),
                                       onednn->engine, DNNL_MEMORY_NONE);
    }
    return check(onednn, status, error);
}

/* A batch of one, whose channels are the rows: the form that oneDNN's vector code expects. */
static bool build(const Onednn *onednn, Primitive *made, Error *error) {
    OnednnStep step = made->step;
    bool transposes = step.operation == ONEDNN_TO_PLANES;
    dnnl_dims_t result = {1, step.rows, step.operation == ONEDNN_SUM_ROWS ? 1 : step.columns};
    dnnl_dims_t operand = {1, step.rows, step.columns};
    dnnl_dims_t interleaved = {step.rows * step.columns, 1, step.rows};
    dnnl_memory_desc_t shapes[2] = {0};
    bool ok = check(onednn, onednn->make_shape(&shapes[0], 3, result, dnnl_f32, NULL), error) &&
              check(onednn,
                    onednn->make_shape(&shapes[1], 3, operand, transposes ? dnnl_u8 : dnnl_f32,
                                       transposes ? interleaved : NULL),
                    error) &&
              assemble(onednn, made, shapes, error);
    free_shape(onednn, &shapes[0]);
    free_shape(onednn, &shapes[1]);
    return ok;
}

static void vacate(const Onednn *onednn, Primitive *primitive) {
    for (size_t i = 0; i < COUNT_OF(primitive->arguments); i++)
        if (primitive->arguments[i].memory)
            onednn->memory_destroy(primitive->arguments[i].memory);
    if (primitive->primitive)
        onednn->primitive_destroy(primitive->primitive);
    if (primitive->description)
        onednn->primitive_desc_destroy(primitive->description);
    *primitive = (Primitive){0};
}

/* From the cache, or in place of the one that has gone unused longest. */
static Primitive *prepare(Onednn *onednn, OnednnStep step, Error *error) {
    if (!onednn->stream && !load(onednn, error))
        return NULL;
    /* Each time, since the setting belongs to a thread and the caller may have changed thread. */
    if (onednn->set_openmp_threads)
        onednn->set_openmp_threads(1);
    Primitive *oldest = onednn->cache;
    for (Primitive *at = onednn->cache; at < onednn->cache + CACHE_SIZE; at++) {
        if (at->last_use && at->step.operation == step.operation && at->step.rows == step.rows &&
            at->step.columns == step.columns) {
            at->last_use = ++onednn->uses;
            return at;
        }
        if (at->last_use < oldest->last_use)
            oldest = at;
    }
    vacate(onednn, oldest);
    oldest->step = step;
    if (!build(onednn, oldest, error))
        return NULL;
    oldest->last_use = ++onednn->uses;
    return oldest;
}

Onednn *onednn_create(void) {
    return NEW(Onednn);
}

void onednn_destroy(Onednn *onednn) {
    for (int i = 0; i < CACHE_SIZE; i++)
        vacate(onednn, &onednn->cache[i]);
    if (onednn->stream)
        onednn->stream_destroy(onednn->stream);
    if (onednn->engine)
        onednn->engine_destroy(onednn->engine);
    free(onednn);
}

bool onednn_run(Onednn *onednn, OnednnStep step, const void *first, const void *second,
                float *result, Error *error) {
    const Primitive *made = prepare(onednn, step, error);
    if (!made)
        return false;
    void *data[] = {result, (void *)first, (void *)second};
    int count = argument_count(step);
    for (int i = 0; i < count; i++)
        if (!check(onednn, onednn->memory_set_data_handle(made->arguments[i].memory, data[i]),
                   error))
            return false;
    return check(onednn,
                 onednn->primitive_execute(made->primitive, onednn->stream, count, made->arguments),
                 error) &&
           check(onednn, onednn->stream_wait(onednn->stream), error);
}

const char *onednn_implementation(Onednn *onednn, OnednnStep step, Error *error) {
    const Primitive *made = prepare(onednn, step, error);
    const char *name = NULL;
    if (made)
        check(onednn,
              onednn->primitive_desc_query(made->description, dnnl_query_impl_info_str, 0, &name),
              error);
    return name;
}
