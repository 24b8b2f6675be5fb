#include "io/remote/key_process.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/pipe.h"

enum { LARGEST_OUTPUT = 1 << 20, READ_STEP = 4096 };

/* In seconds. Keys are renewed when half their time is left, or this much if that is less. */
static const double EARLIEST_RENEWAL = 600, LEAST_PAUSE = 1;

struct KeyProcess {
    pthread_mutex_t lock;
    AwsKeys keys;
    double expiry, next_run; /* by the wall clock, which goes on through a suspension */
    Error failure;           /* of the latest run, if it had one */
    Arena arena;
};

static double wall_time(void) {
    return 1e-9 * (double)clock_wall();
}

KeyProcess *key_process_create(void) {
    KeyProcess *process = NEW(KeyProcess);
    pthread_mutex_init(&process->lock, NULL);
    return process;
}

void key_process_destroy(KeyProcess *process) {
    if (!process)
        return;
    pthread_mutex_destroy(&process->lock);
    arena_free(&process->arena);
    free(process);
}

static bool read_output(const char *command, Timeout timeout, Buffer *output, Error *error) {
    char *name = must_format(PIPE_COMMAND_PREFIX "%s", command);
    Pipe *pipe = pipe_open(name, error);
    free(name);
    bool ok = pipe != NULL;
    for (size_t got = 1; ok && got;) {
        char bytes[READ_STEP];
        ok = pipe_read(pipe, timeout, bytes, sizeof bytes, &got, error) &&
             (output->size < LARGEST_OUTPUT || FAIL(error, ERROR_SYSTEM, "it prints without end"));
        buffer_append(output, bytes, ok ? got : 0);
    }
    pipe_close(pipe);
    return ok;
}

/* NULL for one that is missing, null or empty. */
static const char *member(Bytes object, const char *name, Arena *arena) {
    Bytes value;
    Bytes text = json_find(object, name, &value) ? json_text(value, arena) : (Bytes){0};
    return text.size ? arena_text(arena, text) : NULL;
}

/* RFC 3339; without a zone, UTC. */
static bool parse_time(const char *text, double *seconds) {
    struct tm date = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%T", &date) ?: strptime(text, "%Y-%m-%d %T", &date);
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest && *rest)
        rest = strptime(rest, "%z", &zone);
    *seconds = (double)(timegm(&date) - zone.tm_gmtoff);
    return rest && !*rest;
}

static bool take_keys(KeyProcess *process, Bytes output, Error *error) {
    Arena *arena = &process->arena;
    Bytes object = json_skip_space(output);
    const char *version = member(object, "Version", arena);
    const char *expiration = member(object, "Expiration", arena);
    AwsKeys keys = {member(object, "AccessKeyId", arena), member(object, "SecretAccessKey", arena),
                    member(object, "SessionToken", arena)};
    double expiry = INFINITY;
    if (!version || strcmp(version, "1") != 0 || !keys.key || !keys.secret ||
        strpbrk(keys.key, "\r\n") || strpbrk(keys.token ?: "", "\r\n"))
        return FAIL(error, ERROR_SYSTEM,
                    "it must print JSON with \"Version\": 1, AccessKeyId and SecretAccessKey");
    if (expiration && !parse_time(expiration, &expiry))
        return FAIL(error, ERROR_SYSTEM, "its Expiration is no time such as 2030-01-31T12:00:00Z");
    if (expiry <= wall_time())
        return FAIL(error, ERROR_SYSTEM,
                    "its keys have expired already; log in again, or check this machine's clock");
    process->keys = keys;
    process->expiry = expiry;
    return true;
}

static void run(KeyProcess *process, const char *command, Timeout timeout) {
    Buffer output = {0};
    Error *failure = &process->failure;
    failure->kind = ERROR_NONE;
    if (!read_output(command, timeout, &output, failure) ||
        !take_keys(process, buffer_bytes(&output), failure))
        error_add_context(failure, "the AWS profile's credential_process");
    buffer_free(&output);
    double now = wall_time(), left = process->expiry - now;
    process->next_run = now + (left > 0 ? fmax(left - EARLIEST_RENEWAL, left / 2) : LEAST_PAUSE);
}

/* While the old keys last, a failure to renew them does no harm. */
bool key_process_get(KeyProcess *process, const char *command, Timeout timeout, AwsKeys *keys,
                     Error *error) {
    pthread_mutex_lock(&process->lock);
    if (wall_time() >= process->next_run)
        run(process, command, timeout);
    bool ok = process->failure.kind == ERROR_NONE || wall_time() < process->expiry;
    *keys = process->keys;
    if (!ok)
        *error = process->failure;
    pthread_mutex_unlock(&process->lock);
    return ok;
}

void key_process_distrust(KeyProcess *process, const char *key) {
    pthread_mutex_lock(&process->lock);
    if (key == process->keys.key && process->expiry > 0)
        process->next_run = process->expiry = 0;
    pthread_mutex_unlock(&process->lock);
}
