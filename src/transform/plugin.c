#include "transform/plugin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <stoker/plugin.h>

#include "base/memory.h"
#include "kernel/image_store.h"

enum { MOST_PARAMETERS = 32 };

/* A plug-in's operator in our terms. */
typedef struct {
    Operator op;
    Parameter parameters[MOST_PARAMETERS + 1];
    const StokerOperator *foreign;
    void *library; /* a reference of its own */
} Adapter;

typedef struct {
    Step step;
    double arguments[MOST_PARAMETERS];
} ForeignStep;

typedef struct {
    StokerSample sample;
    Random *random;
} PluginCall;

static double draw_uniform(StokerSample *sample) {
    return random_unit(((PluginCall *)sample)->random);
}

static double draw_normal(StokerSample *sample) {
    return random_normal(((PluginCall *)sample)->random);
}

static bool paint_foreign(const Step *step, Canvas *canvas, Random *random, Error *error) {
    Image source, target;
    if (!canvas_edit(canvas, &source, &target, error))
        return false;
    if (target.pixels != source.pixels) {
        Store copy = store_into(&target);
        image_store(canvas->simd, &source, &copy, canvas->arena);
    }
    PluginCall turn = {{target.pixels, target.stride, target.width, target.height, target.channels,
                        ((const ForeignStep *)step)->arguments, draw_uniform, draw_normal},
                       random};
    const char *cause = ((const Adapter *)step->op)->foreign->apply(&turn.sample);
    return !cause || FAIL(error, ERROR_DATA, "%s: %s", step->op->name, cause);
}

static void release_adapter(void *owner) {
    Adapter *adapter = owner;
    dlclose(adapter->library);
    free(adapter);
}

static bool check_operator(const StokerOperator *foreign, Error *error) {
    if (!foreign->name || !foreign->help || !foreign->apply || foreign->version < 1)
        return FAIL(error, ERROR_USAGE, "each operator needs a name, a version, help and apply");
    if (foreign->parameter_count > MOST_PARAMETERS)
        return FAIL(error, ERROR_USAGE, "%s may have at most %d parameters", foreign->name,
                    MOST_PARAMETERS);
    for (size_t i = 0; i < foreign->parameter_count; i++)
        if (!foreign->parameters || !foreign->parameters[i].name)
            return FAIL(error, ERROR_USAGE, "each parameter of %s needs a name", foreign->name);
    return true;
}

static Adapter *adapt(const StokerOperator *foreign, void *library) {
    Adapter *adapter = NEW(Adapter);
    adapter->foreign = foreign;
    adapter->library = library;
    adapter->op = (Operator){
        .name = foreign->name,
        .help = foreign->help,
        .parameters = adapter->parameters,
        .step_size = sizeof(ForeignStep),
        .paint = paint_foreign,
        .traits = NEEDS_COLORS | (foreign->flags & STOKER_MOVES_PIXELS ? MOVES_ONLY_PHOTOS : 0),
        .version = foreign->version,
    };
    for (size_t i = 0; i < foreign->parameter_count; i++) {
        const StokerParameter *given = &foreign->parameters[i];
        adapter->parameters[i] = (Parameter){
            .name = given->name,
            .offset = offsetof(ForeignStep, arguments) + i * sizeof(double),
            .type = given->is_whole ? &TYPE_WHOLE_NUMBER : &TYPE_NUMBER,
            .fallback = given->fallback,
            .min = given->min,
            .max = given->max,
        };
    }
    return adapter;
}

static void *open_library(const char *path, Error *error) {
    /* Without a slash, dlopen would search the system's folders in place of the current one. */
    char *file = must_format("%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    free(file);
    if (!library)
        error_set(error, ERROR_USAGE, "%s; give a shared library, made with cc -shared -fPIC",
                  dlerror());
    return library;
}

static bool register_all(Registry *registry, void *library, const char *path, Error *error) {
    const StokerPlugin *(*describe)(void) = dlsym(library, "stoker_plugin");
    const StokerPlugin *plugin = describe ? describe() : NULL;
    if (!plugin || !plugin->operators)
        return FAIL(error, ERROR_USAGE, "it has no operators; define stoker_plugin() in it");
    if (plugin->version != STOKER_PLUGIN_VERSION)
        return FAIL(error, ERROR_USAGE,
                    "it was built for plug-in version %d, and this is %d; build it again",
                    plugin->version, STOKER_PLUGIN_VERSION);
    for (size_t i = 0; i < plugin->operator_count; i++) {
        const StokerOperator *foreign = &plugin->operators[i];
        void *reference = check_operator(foreign, error) ? open_library(path, error) : NULL;
        if (!reference)
            return false;
        Adapter *adapter = adapt(foreign, reference);
        if (!registry_register(registry, &adapter->op, release_adapter, adapter, error))
            return false;
    }
    return true;
}

bool plugin_load(Registry *registry, const char *path, Error *error) {
    void *library = open_library(path, error);
    bool is_loaded = library && register_all(registry, library, path, error);
    if (library)
        dlclose(library);
    return is_loaded || FAIL_IN(error, "--plugin %s", path);
}
