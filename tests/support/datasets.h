/* Settings from a command line, and images for them to name, in the scratch folder. */
#pragma once

#include <criterion/criterion.h>
#include <unistd.h>

#include "config/resolve.h"
#include "config/settings.h"
#include "support/scratch.h"

/* `words` are split at spaces. `environment` may be NULL. */
static inline bool load_settings(Settings *settings, const char *words, char *const *environment,
                                 Error *error) {
    char text[1024], *split[64], *rest = text;
    cr_assert_lt(strlen(words), sizeof text);
    memcpy(text, words, strlen(words) + 1);
    SettingsInput input = {.words = split, .environment = environment};
    while (rest)
        split[input.count++] = strsep(&rest, " ");
    cr_assert_eq(chdir(scratch_path("")), 0);
    return settings_load(settings, &input, error);
}

/* A gray image, all of one value. */
static inline void write_gray(const char *name, int width, int height, uint8_t value) {
    Buffer file = {0};
    buffer_format(&file, "P5 %d %d 255\n", width, height);
    memset(buffer_extend(&file, (size_t)width * height), value, (size_t)width * height);
    scratch_write(name, file.data, file.size);
    buffer_free(&file);
}
