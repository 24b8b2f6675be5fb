#include "config/resolve.h"

#include <ctype.h>

#include "base/url.h"
#include "config/assignment.h"
#include "config/derive.h"
#include "config/fields.h"
#include "config/presets.h"
#include "config/value.h"
#include "io/remote/network.h"

/* The strongest first. Each is a Buffer of Assignments, in which a later one beats an earlier. */
typedef enum {
    FROM_FLAGS,
    FROM_ENVIRONMENT,
    FROM_CONFIG,
    FROM_PRESET,
    IF_UNNAMED, /* never wins: what would, had the loader no name */
    LAYER_COUNT
} LayerKind;

static const Assignment *last_in(const Buffer *layer, const Option *option) {
    const Assignment *list = (const Assignment *)layer->data;
    for (size_t i = layer->size / sizeof *list; i > 0; i--) {
        if (list[i - 1].option == option)
            return &list[i - 1];
    }
    return NULL;
}

/* An empty flag wins too, and stands for the default. */
static const Assignment *winner(const Buffer layers[], const char *name, LayerKind *kind) {
    for (*kind = 0; *kind < IF_UNNAMED; ++*kind) {
        const Assignment *found = last_in(&layers[*kind], option_find(bytes_of_text(name)));
        if (found)
            return *found->value ? found : NULL;
    }
    return NULL;
}

/* The winner, unless it only spells out the default. */
static const Assignment *chosen(const Buffer layers[], const char *name) {
    LayerKind kind;
    const Assignment *found = winner(layers, name, &kind);
    return found && strcmp(found->value, found->option->fallback) != 0 ? found : NULL;
}

/* Returns the loader's name, or NULL. A variable may give it, and it decides which variables count,
 * so they are selected twice. */
static const char *add_environment(Buffer layers[], const SettingsInput *input, Arena *arena) {
    Buffer variables = {0};
    read_environment(input->environment, arena, &variables);
    select_variables(&variables, (VariableScope){0}, arena, &layers[FROM_ENVIRONMENT]);
    select_variables(&variables, (VariableScope){0}, arena, &layers[IF_UNNAMED]);
    const Assignment *named = chosen(layers, "name");
    VariableScope scope = {.name = named ? named->value : NULL, .warn_unknown = true};
    Assignment kept = named ? *named : (Assignment){0};
    layers[FROM_ENVIRONMENT].size = 0;
    select_variables(&variables, scope, arena, &layers[FROM_ENVIRONMENT]);
    if (named)
        buffer_append(&layers[FROM_ENVIRONMENT], &kept, sizeof kept);
    buffer_free(&variables);
    return scope.name;
}

/* A file that has lines for this loader's name serves several loaders, and is read like the
 * environment. Any other was written for this loader alone. */
static bool add_file(Buffer layers[], LayerKind kind, const char *path, const char *name,
                     Arena *arena, Error *error) {
    static const char *const NEEDED_EARLIER[] = {"config", "name"};
    Buffer variables = {0};
    bool ok = read_config_file(path, arena, &variables, error);
    VariableScope scope = {
        .name = name, .bare_all = !variables_mention(&variables, name), .warn_unknown = true};
    if (ok) {
        select_variables(&variables, scope, arena, &layers[kind]);
        select_variables(&variables, (VariableScope){0}, arena, &layers[IF_UNNAMED]);
    }
    buffer_free(&variables);
    for (size_t i = 0; ok && i < COUNT_OF(NEEDED_EARLIER); i++) {
        const Assignment *late =
            last_in(&layers[kind], option_find(bytes_of_text(NEEDED_EARLIER[i])));
        if (late)
            ok = FAIL(error, ERROR_USAGE, "%s can't be set in a file; pass --%s", late->origin,
                      late->option->name);
    }
    return ok;
}

static bool gather(Buffer layers[], const SettingsInput *input, Arena *arena, Error *error) {
    if (!read_flags(input->count, input->words, arena, &layers[FROM_FLAGS], error))
        return false;
    const char *name = add_environment(layers, input, arena);
    const Assignment *config = chosen(layers, "config");
    if (config && !add_file(layers, FROM_CONFIG, config->value, name, arena, error))
        return FAIL_IN(error, "%s", config->origin);
    const Assignment *preset = chosen(layers, "preset");
    if (!preset)
        return true;
    const char *path = preset_path(preset->value, arena, error);
    return (path && add_file(layers, FROM_PRESET, path, name, arena, error)) ||
           FAIL_IN(error, "%s", preset->origin);
}

static bool store_winner(const Buffer layers[], const Option *option, Settings *settings,
                         Error *error) {
    LayerKind kind;
    const Assignment *last = winner(layers, option->name, &kind);
    if (kind == IF_UNNAMED && last_in(&layers[kind], option))
        settings->unread[option - OPTIONS] = last_in(&layers[kind], option)->origin;
    if (!last)
        return option_store(option, option->fallback, settings, error);
    settings->origins[option - OPTIONS] =
        kind == FROM_PRESET
            ? arena_format(&settings->arena, "preset %s", chosen(layers, "preset")->value)
            : last->origin;
    bool adds_up = option->type == OPTION_LIST && kind == FROM_FLAGS;
    for (const Assignment *at = adds_up ? (const Assignment *)layers[kind].data : last; at <= last;
         at++) {
        if (at->option == option && !option_store(option, at->value, settings, error))
            return FAIL_IN(error, "%s", at->origin);
    }
    return true;
}

/* A preset's choices give way in silence, as they would to any flag. */
static bool check_batch_sampler(const Buffer layers[], Settings *settings, Error *error) {
    static const char *const EXCLUDED[] = {"batch-size", "shuffle", "sampler", "last-batch",
                                           "epoch-size", "repeats", "buckets", "weights"};
    for (size_t i = 0; settings->order.batch_sampler && i < COUNT_OF(EXCLUDED); i++) {
        LayerKind kind;
        const Assignment *given = winner(layers, EXCLUDED[i], &kind);
        if (!given || (given->option->type == OPTION_SWITCH && !settings->order.shuffle))
            continue;
        if (kind != FROM_PRESET)
            return FAIL(error, ERROR_USAGE, "--batch-sampler fixes the batches, so it excludes %s",
                        given->origin);
        option_store(given->option, given->option->fallback, settings, error);
    }
    return true;
}

static bool check_decoder(const Settings *settings, Error *error) {
    return settings->transform.decoder != DECODER_CUDA ||
           strcmp(settings->workers.device ?: "cpu", "cpu") != 0 ||
           FAIL(error, ERROR_USAGE,
                "--decoder cuda makes its pixels on a GPU; add --device cuda, or --device auto");
}

/* Work is claimed by rows, so a few batches keep all threads busy unless they are tiny. */
static int64_t usual_prefetch(int64_t threads, int64_t batch_size) {
    enum { BATCHES = 3, ROWS_A_THREAD = 4, MOST = 1024 };
    return threads ? MIN(BATCHES + ROWS_A_THREAD * threads / batch_size, MOST) : 0;
}

static void size_for_machine(Settings *settings) {
    int64_t threads_each = settings->workers.thread_pool ? 1 : settings->workers.mp_worker_nthreads;
    if (settings->workers.count == SETTING_AUTO)
        settings->workers.count = MAX(settings->workers.cpus / threads_each, 1);
    settings->workers.prefetch_may_grow = settings->workers.prefetch == SETTING_AUTO;
    if (settings->workers.prefetch_may_grow)
        settings->workers.prefetch =
            usual_prefetch(settings->workers.count * threads_each, settings->order.batch_size);
    int widest = machine_simd_level();
    settings->workers.simd =
        settings->workers.simd == SETTING_AUTO ? widest : MIN(settings->workers.simd, widest);
    if (!settings->workers.device)
        settings->workers.device = "cpu";
}

/* The hub counts requests over five minutes, and may ask for a wait of as long. */
static void allow_for_hub(Settings *settings) {
    enum { HUB_TIMEOUT = 420 };
    SourceSettings *source = &settings->source;
    bool uses_hub = source->root && url_is_hub(bytes_of_text(source->root));
    for (size_t i = 0; i < source->names.count; i++)
        uses_hub |= url_is_hub(bytes_of_text(source->names.items[i]));
    if (!uses_hub || settings_given(settings, "timeout"))
        return;
    source->timeout = settings->workers.timeout = HUB_TIMEOUT;
    for (size_t i = 0; i < source->group_count; i++)
        source->groups[i].timeout = HUB_TIMEOUT;
}

bool settings_load(Settings *settings, const SettingsInput *input, Error *error) {
    *settings = (Settings){0};
    settings->origins = arena_calloc(&settings->arena, OPTION_COUNT, sizeof *settings->origins);
    settings->unread = arena_calloc(&settings->arena, OPTION_COUNT, sizeof *settings->unread);
    Buffer layers[LAYER_COUNT] = {0};
    bool ok = gather(layers, input, &settings->arena, error);
    for (size_t i = 0; ok && i < OPTION_COUNT; i++)
        ok = store_winner(layers, &OPTIONS[i], settings, error);
    ok = ok && check_batch_sampler(layers, settings, error) && derive_fields(settings, error) &&
         derive_list_options(settings, error) && derive_ranks(settings, input, error) &&
         check_decoder(settings, error);
    if (ok) {
        size_for_machine(settings);
        if (settings->order.buckets && !settings->transform.code)
            settings->transform.code = BUCKET_TRANSFORM;
        settings->source.timeout = settings->workers.timeout;
        settings->source.quiet = settings->command.quiet;
        settings->source.network = network_create(settings->workers.disk_cache);
        ok = derive_source_groups(settings, error);
        allow_for_hub(settings);
    }
    for (int i = 0; i < LAYER_COUNT; i++)
        buffer_free(&layers[i]);
    return ok;
}

void settings_free(Settings *settings) {
    network_destroy(settings->source.network);
    settings->source.network = NULL;
    arena_free(&settings->arena);
}

static bool mentions(const char *message, const char *flag) {
    for (const char *at = message; (at = strstr(at, flag));) {
        at += strlen(flag);
        if (*at != '-' && !isalnum((unsigned char)*at))
            return true;
    }
    return false;
}

void settings_explain(const Settings *settings, Error *error) {
    Arena arena = {0};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (settings->unread[i] && settings->name &&
            mentions(error->message, arena_format(&arena, "--%s", OPTIONS[i].name)))
            error_set(error, error->kind, "%s; %s doesn't reach a loader named %s, so set %s",
                      error->message, settings->unread[i], settings->name,
                      option_variable(&OPTIONS[i], settings->name, &arena));
    }
    arena_free(&arena);
}
