/* Errors as values. A function that can fail takes an Error last, and returns false or NULL after
 * filling it. A message is one line of UTF-8: what (a file, option or variable), the cause, the way
 * out. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

typedef enum {
    ERROR_NONE,
    ERROR_USAGE,  /* the settings are wrong: exit status 2 */
    ERROR_DATA,   /* a file or sample is bad; the only kind that --on-error may pass over */
    ERROR_SYSTEM, /* the machine or the network failed */
} ErrorKind;

/* The cause, where a caller acts on it. Nothing may be read out of a message. */
typedef enum {
    CAUSE_OTHER,
    CAUSE_NOT_FOUND, /* a file or URL isn't there */
    CAUSE_REFUSED,   /* by a server, for good; a store says so of a missing object too */
} ErrorCode;

/* Holds no pointer, so it may cross shared memory. */
typedef struct {
    ErrorKind kind;
    ErrorCode code;
    char message[1020];
} Error;

/* The code is CAUSE_OTHER until the caller sets another. */
void error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);

/* Puts "context: " before the message, and keeps the kind and the code. */
void error_add_context(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* The same as expressions that are false, for `return FAIL(...)`. They are macros so that
 * compilers and analysers see the value. */
#define FAIL(...) (error_set(__VA_ARGS__), error_false())
#define FAIL_IN(...) (error_add_context(__VA_ARGS__), error_false())

static inline bool error_false(void) {
    return false;
}

/* As strerror, but it names the limit of this process that may be the cause, and how to raise it.
 */
const char *errno_text(int code);

/* Writes "stoker: message" as one line on standard error, with control characters escaped. */
void notice(const char *format, ...) PRINTF_LIKE(1);

/* Writes lines of a report on standard output, with all other control characters escaped. */
void print_escaped(const char *text);
