/* Uses every member of the released plugin.h. */
#include <stoker/plugin.h>

static const StokerParameter PARAMETERS[] = {
    {.name = "step", .min = 1, .max = 9, .is_whole = 1},
    {.name = "spread", .fallback = "4.5"},
};

static const char *speckle(StokerSample *sample) {
    if (sample->width == 32)
        return "too narrow for this plug-in";
    for (int y = 0; y < sample->height; y += (int)sample->arguments[0]) {
        uint8_t *row = sample->pixels + y * sample->stride;
        int x = (int)(sample->uniform(sample) * sample->width * sample->channels);
        row[x] = (uint8_t)(128 + sample->arguments[1] * sample->normal(sample));
    }
    return NULL;
}

const StokerPlugin *stoker_plugin(void) {
    static const StokerOperator OPERATORS[] = {
        {"Speckle", 1, "Changes a value in some rows.", PARAMETERS, 2, 0, speckle},
        {"Shift", 2, "Claims to move pixels.", PARAMETERS, 2, STOKER_MOVES_PIXELS, speckle},
    };
    static const StokerPlugin PLUGIN = {STOKER_PLUGIN_VERSION, OPERATORS, 2};
    return &PLUGIN;
}
