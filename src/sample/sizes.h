/* The sides of every image in an indexed source, before any is decoded. */
#pragma once

#include "sample/schema.h"

/* Fills an element of `sizes` for each sample, from the size index or else from the image's header,
 * and brings that index up to date if it can be written. A sample whose header can't be read gets
 * 0 by 0, and is reported when its turn comes. */
bool sizes_read(const Schema *schema, Size *sizes, Error *error);
