/* A plug-in with one operator:
 *
 *     cc -O2 -shared -fPIC -I PREFIX/include salt_and_pepper.c -o salt_and_pepper.so
 *     stoker run photos --plugin salt_and_pepper.so \
 *         --transform 'RandomResizedCrop(224), SaltAndPepper(amount=0.02), ToTensor()'
 */
#include <stoker/plugin.h>
#include <string.h>

enum { AMOUNT, SALT, PARAMETER_COUNT };

static const StokerParameter PARAMETERS[PARAMETER_COUNT] = {
    [AMOUNT] = {.name = "amount", .fallback = "0.05", .min = 0, .max = 1},
    [SALT] = {.name = "salt", .fallback = "0.5", .min = 0, .max = 1},
};

static const char *sprinkle(StokerSample *sample) {
    for (int y = 0; y < sample->height; y++) {
        uint8_t *pixel = sample->pixels + y * sample->stride;
        for (int x = 0; x < sample->width; x++, pixel += sample->channels) {
            if (sample->uniform(sample) >= sample->arguments[AMOUNT])
                continue;
            int value = sample->uniform(sample) < sample->arguments[SALT] ? 255 : 0;
            memset(pixel, value, sample->channels);
        }
    }
    return NULL;
}

static const StokerOperator SALT_AND_PEPPER = {
    .name = "SaltAndPepper",
    .version = 1,
    .help = "Turns a share of the pixels white (salt) or black.",
    .parameters = PARAMETERS,
    .parameter_count = PARAMETER_COUNT,
    .apply = sprinkle,
};

const StokerPlugin *stoker_plugin(void) {
    static const StokerPlugin PLUGIN = {STOKER_PLUGIN_VERSION, &SALT_AND_PEPPER, 1};
    return &PLUGIN;
}
