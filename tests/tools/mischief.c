/* A plug-in whose operator crashes, or sleeps, on images of a given width. */
#include <signal.h>
#include <stoker/plugin.h>
#include <unistd.h>

enum { WIDTH, SLEEP, PARAMETER_COUNT };

static const char *misbehave(StokerSample *sample) {
    if (sample->width != (int)sample->arguments[WIDTH])
        return NULL;
    if (sample->arguments[SLEEP] == 0) {
        signal(SIGSEGV, SIG_DFL); /* past a sanitizer's handler */
        raise(SIGSEGV);
    }
    for (int slept = 0; slept < sample->arguments[SLEEP] * 100; slept++)
        usleep(10000);
    return NULL;
}

const StokerPlugin *stoker_plugin(void) {
    static const StokerParameter PARAMETERS[] = {{.name = "width"},
                                                 {.name = "sleep", .fallback = "0"}};
    static const StokerOperator MISCHIEF = {.name = "Mischief",
                                            .version = 1,
                                            .help = "Crashes, or sleeps.",
                                            .parameters = PARAMETERS,
                                            .parameter_count = PARAMETER_COUNT,
                                            .apply = misbehave};
    static const StokerPlugin PLUGIN = {STOKER_PLUGIN_VERSION, &MISCHIEF, 1};
    return &PLUGIN;
}
