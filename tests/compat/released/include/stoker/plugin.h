/* Operators of your own, for `stoker run --plugin FILE.so`. A plug-in defines stoker_plugin() and
 * links against nothing of Stoker's. */
#ifndef STOKER_PLUGIN_H
#define STOKER_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of these structs. Stoker goes on loading plug-ins that were built for an older one. */
#define STOKER_PLUGIN_VERSION 1

/* One sample's turn. It and its pointers last until `apply` returns. */
typedef struct StokerSample {
    uint8_t *pixels;  /* to change in place; channels are interleaved */
    ptrdiff_t stride; /* bytes from a row to the next */
    int32_t width, height;
    int32_t channels;        /* 1: gray; 3: RGB */
    const double *arguments; /* one for each parameter, in their order */
    /* The next draw from this operator's stream for this sample: from 0 up to 1, or normal with
     * mean 0 and deviation 1. An operator that takes no other randomness is reproducible. */
    double (*uniform)(struct StokerSample *sample);
    double (*normal)(struct StokerSample *sample);
} StokerSample;

/* A number that the transform text gives by position or by keyword. */
typedef struct {
    const char *name;
    const char *fallback; /* the default, as text such as "0.5"; NULL if it is required */
    double min, max;      /* both 0 for no limits */
    int32_t is_whole;
} StokerParameter;

/* The operator moves pixels, so it is refused on sources with boxes or masks. */
#define STOKER_MOVES_PIXELS 1u

typedef struct {
    const char *name;
    int32_t version;  /* yours, from 1 */
    const char *help; /* one line */
    const StokerParameter *parameters;
    size_t parameter_count;
    uint32_t flags;
    /* Called from many threads at once, and in forked processes. Returns NULL, or text that lasts
     * and says why this sample is bad. */
    const char *(*apply)(StokerSample *sample);
} StokerOperator;

typedef struct {
    int32_t version; /* STOKER_PLUGIN_VERSION */
    const StokerOperator *operators;
    size_t operator_count;
} StokerPlugin;

/* Called when the file is loaded, before workers are forked, so it must start no thread. All that
 * it returns must last while the file is loaded. */
__attribute__((visibility("default"))) const StokerPlugin *stoker_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
