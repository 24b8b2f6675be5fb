/* The keys that an AWS profile's credential_process prints. Thread-safe. Errors never quote its
 * output. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "io/timeout.h"

typedef struct KeyProcess KeyProcess;

/* The text lasts until the KeyProcess is destroyed, and each run's is in a new place. */
typedef struct {
    const char *key, *secret, *token;
} AwsKeys;

KeyProcess *key_process_create(void);
void key_process_destroy(KeyProcess *process);

/* Runs `command` the first time, and again well before the keys expire. */
bool key_process_get(KeyProcess *process, const char *command, Timeout timeout, AwsKeys *keys,
                     Error *error);
/* A server took this `key` for no valid one. Unless there are newer ones, the next get runs. */
void key_process_distrust(KeyProcess *process, const char *key);
