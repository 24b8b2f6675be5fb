#include "config/guess.h"

#include "base/suggest.h"

/* What other programs call our options. A letter is a short flag. */
static const struct {
    const char *option, *value;
    const char *names[8];
} FOREIGN[] = {
    {"source", NULL, {"i", "input", "data", "data-dir", "data-path", "dataset"}},
    {"format", NULL, {"f"}},
    {"root", NULL, {"r", "image-dir", "img-dir", "images"}},
    {"label", NULL, {"l", "target"}},
    {"batch-size", NULL, {"b", "bs", "batch"}},
    {"epochs", NULL, {"e"}},
    {"seed", NULL, {"s"}},
    {"last-batch", "discard", {"drop-last"}},
    {"sampler", "split:0-80", {"split", "val-split", "validation-split", "test-size", "subset"}},
    {"epoch-size", "N", {"n", "limit", "max-samples", "num-samples", "samples", "count"}},
    {"transform", NULL, {"t", "augment", "aug"}},
    {"transform", "'Resize(256), CenterCrop(224)'", {"size", "resize", "image-size", "img-size"}},
    {"color", "gray", {"gray", "grayscale"}},
    {"on-error", "skip", {"skip", "skip-errors", "skip-bad", "ignore-errors"}},
    {"workers", NULL, {"j", "w", "jobs", "threads", "num-threads"}},
    {"device", NULL, {"d"}},
    {"device", "cuda", {"gpu", "cuda"}},
    {"output", NULL, {"o", "out", "out-dir", "outdir", "dest"}},
    {"overwrite", NULL, {"y", "force"}},
    {"maxcount", NULL, {"shards", "num-shards", "samples-per-shard"}},
    {"maxsize", NULL, {"shard-size"}},
    {"quiet", NULL, {"q", "silent"}},
    {"preset", NULL, {"p"}},
    {"config", NULL, {"c"}},
};

Guess option_guess(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++) {
        for (const char *const *known = FOREIGN[i].names; *known; known++) {
            if (option_names_match(*known, bytes_of_text(name)))
                return (Guess){option_find(bytes_of_text(FOREIGN[i].option)), FOREIGN[i].value};
        }
    }
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; strlen(name) > 1 && i < OPTION_COUNT; i++)
        suggestion_offer(&suggestion, OPTIONS[i].name);
    return (Guess){suggestion.nearest ? option_find(bytes_of_text(suggestion.nearest)) : NULL,
                   NULL};
}
