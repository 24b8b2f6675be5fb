/* What only the data tells of a field: where its files lie, its bands and scale, or how many
 * numbers it has. A few samples are asked, so that one bad one decides nothing. */
#pragma once

#include "sample/schema.h"

/* Fills in the origins' rules and the fields' shapes; raw photos get the bands and type of the
 * first. It fails where a template finds no file, or no raw photo can be read. */
bool probe_fields(Schema *schema, Error *error);
