/* stoker env: each setting with its origin, and what the machine has. */
#include <inttypes.h>
#include <stdio.h>

#include "base/report.h"
#include "base/url.h"
#include "cli/commands.h"
#include "client/device/device.h"
#include "config/presets.h"
#include "config/value.h"
#include "io/reader.h"
#include "transform/known_operators.h"
#include "transform/listing.h"
#include "transform/plan.h"

typedef struct {
    const char *name, *value;
} Fact;

enum { FACT_COUNT = 7 };

static void gather_facts(Fact facts[FACT_COUNT], Arena *arena) {
    static const char *const LEVELS[] = {"none", "avx2", "avx2 avx512"};
    const char *uring = uring_refusal();
    Error no_gpu;
    int gpus = device_count(false, &no_gpu);
    TextList presets = preset_names(arena);
    const char *names = "";
    for (size_t i = 0; i < presets.count; i++)
        names = arena_format(arena, "%s%s%s", names, i ? " " : "", presets.items[i]);
    Fact all[FACT_COUNT] = {
        {"version", STOKER_BUILD_VERSION},
        {"cpus", arena_format(arena, "%d", machine_usable_cpus())},
        {"cpu_features", LEVELS[machine_simd_level()]},
        {"memory", arena_format(arena, "%" PRIu64 " MiB", machine_memory_limit() >> 20)},
        {"io_uring", uring ? arena_format(arena, "no (%s); pread is used", uring) : "yes"},
        {"cuda", gpus ? arena_format(arena, "%d GPU%s", gpus, gpus == 1 ? "" : "s")
                      : arena_format(arena, "no (%s)", no_gpu.message)},
        {"presets", names},
    };
    memcpy(facts, all, sizeof all);
}

static const char *origin_of(const Settings *settings, size_t option) {
    return settings->origins[option] ? settings->origins[option] : "default";
}

static const char *value_of(const Settings *settings, size_t option, Arena *arena) {
    char *value = arena_text(arena, bytes_of_text(option_show(&OPTIONS[option], settings, arena)));
    url_remove_secrets(value);
    return value;
}

static void report_json(const Settings *settings, const Fact *facts, Arena *arena) {
    Report *report = report_new_object();
    for (int i = 0; i < FACT_COUNT; i++)
        report_add_text(report, facts[i].name, facts[i].value);
    Report *options = report_add(report, "settings", report_new_object());
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        Report *option = report_add(options, OPTIONS[i].name, report_new_object());
        report_add_text(option, "variable", option_variable(&OPTIONS[i], NULL, arena));
        report_add_text(option, "value", value_of(settings, i, arena));
        report_add_text(option, "from", origin_of(settings, i));
    }
    report_print(report, REPORT_ONE_LINE);
}

static const char *on_one_line(const char *text, Arena *arena) {
    char *line = arena_text(arena, bytes_of_text(text));
    char *end = line;
    for (; *text; text++) {
        bool is_blank = (unsigned char)*text <= ' ';
        if (!is_blank || (end > line && end[-1] != ' '))
            *end++ = is_blank ? ' ' : *text;
    }
    *end = '\0';
    return line;
}

static void report_text(const Settings *settings, const Fact *facts, Arena *arena, Buffer *out) {
    for (size_t i = 0; i < OPTION_COUNT; i++)
        buffer_format(out, "%-29s %-12s (%s)\n", option_variable(&OPTIONS[i], NULL, arena),
                      on_one_line(value_of(settings, i, arena), arena), origin_of(settings, i));
    buffer_format(out, "\n");
    for (int i = 0; i < FACT_COUNT; i++)
        buffer_format(out, "%-13s %s\n", facts[i].name, facts[i].value);
}

static bool report_operators(const Settings *settings, Buffer *out, Error *error) {
    Registry *registry = registry_create(settings->transform.plugins, error);
    if (!registry)
        return false;
    operators_describe(registry, settings->command.json ? LISTING_JSON : LISTING_TEXT, out);
    registry_destroy(registry);
    return true;
}

bool command_env(const Settings *settings, Error *error) {
    Buffer out = {0};
    Arena arena = {0};
    bool ok = true;
    if (settings->command.operators) {
        ok = report_operators(settings, &out, error);
    } else {
        Fact facts[FACT_COUNT];
        gather_facts(facts, &arena);
        if (settings->command.json)
            report_json(settings, facts, &arena);
        else
            report_text(settings, facts, &arena, &out);
    }
    if (out.size)
        print_escaped((const char *)out.data);
    buffer_free(&out);
    arena_free(&arena);
    return ok;
}
