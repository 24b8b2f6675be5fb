/* AWS's credentials and config files, which are INI files as Python's configparser reads them. */
#pragma once

#include "base/arena.h"

/* The section "[KIND NAME]", or "[NAME]" where `kind` is NULL. NAME may be quoted. */
typedef struct {
    Bytes text; /* of the whole file */
    const char *kind, *name;
} AwsSection;

bool aws_section_exists(const AwsSection *section);

/* With a `group`, the key is one of those that are indented below "GROUP =". A section inherits
 * from [DEFAULT]. NULL for a value that is missing or empty. */
const char *aws_section_value(const AwsSection *section, const char *group, const char *key,
                              Arena *arena);
