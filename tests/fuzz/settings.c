/* Any bytes as a config file, as flags and variables (a line each), a state and an index list. */
#include "base/memory.h"
#include "config/resolve.h"
#include "config/value.h"
#include "sampler/index_list.h"
#include "sampler/state.h"
#include "support/fuzz_input.h"

enum { MOST_WORDS = 32 };

static void load(const SettingsInput *input) {
    Settings settings;
    Error error;
    if (settings_load(&settings, input, &error)) {
        for (size_t i = 0; i < OPTION_COUNT; i++)
            option_show(&OPTIONS[i], &settings, &settings.arena);
        if (settings.order.batch_size < 1 || settings.order.rank >= settings.order.world_size ||
            settings.workers.count < 0)
            abort();
    }
    settings_free(&settings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FuzzFile file = fuzz_file(data, size);
    load(&(SettingsInput){.count = 2, .words = (char *[]){"--config", file.path}});
    IndexList list = {0};
    Error error;
    index_list_read(&list, file.path, 1000, &error);
    index_list_free(&list);
    close(file.fd);

    char *text = must_format("%.*s", (int)size, (const char *)data);
    Place place;
    state_read(text, &(StateGuard){0}, &place, &error);
    char *words[MOST_WORDS + 1] = {0};
    int count = 0;
    /* The fuzzer must not wander into reading the machine's own files. */
    for (char *rest = strcasestr(text, "config") ? NULL : text; rest && count < MOST_WORDS;)
        words[count++] = strsep(&rest, "\n");
    load(&(SettingsInput){.count = count, .words = words});
    load(&(SettingsInput){.environment = words, .detect_ranks = true});
    free(text);
    return 0;
}
