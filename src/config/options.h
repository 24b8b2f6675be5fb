/* The option table. Flags, variables, Python keywords, --help and the man page all come from it. */
#pragma once

#include "config/settings.h"

#define VARIABLE_PREFIX "STOKER_"

typedef enum {
    OPTION_TEXT,    /* const char * */
    OPTION_LIST,    /* TextList: a flag adds to it, and a variable joins items with "::" */
    OPTION_SWITCH,  /* bool; where the default is auto, an int that may be SETTING_AUTO */
    OPTION_INTEGER, /* int64_t */
    OPTION_BITS,    /* uint64_t: any */
    OPTION_SIZE,    /* int64_t: bytes, with an optional K, M, G or T */
    OPTION_REAL,    /* double */
    OPTION_CHOICE,  /* int: the place in `value`, or SETTING_AUTO */
} OptionType;

typedef struct {
    const char *name; /* "batch-size" */
    OptionType type;
    size_t offset;        /* in Settings */
    const char *value;    /* for help: "FILE", or the choices joined by '|' */
    const char *fallback; /* the default, as a user would write it */
    const char *help;
    double least, most;
    bool is_machine;          /* a named loader also takes it from the bare variable */
    const char *old_variable; /* read when ours isn't set */
    const char *heading;      /* starts a group in help */
} Option;

extern const Option OPTIONS[];
extern const size_t OPTION_COUNT;

/* These take any letter case, and '_' for '-'. The second gives NULL if there is none. */
bool option_names_match(const char *name, Bytes typed);
const Option *option_find(Bytes name);

/* "STOKER_BATCH_SIZE" where `loader` is NULL, and else such as "STOKER_VAL__BATCH_SIZE". */
const char *option_variable(const Option *option, const char *loader, Arena *arena);

/* What set the option `name` ("batch-size"), for messages; NULL if it has its default. */
const char *settings_origin(const Settings *settings, const char *name);

static inline bool settings_given_as_flag(const Settings *settings, const char *name) {
    return bytes_start_with(bytes_of_text(settings_origin(settings, name) ?: ""), "--", 2);
}

static inline bool settings_given(const Settings *settings, const char *name) {
    return settings_origin(settings, name) != NULL;
}
