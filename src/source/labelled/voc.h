/* Pascal VOC's data sets. */
#pragma once

#include <stdbool.h>

/* Whether a local folder has JPEGImages, and Annotations with an XML file. */
bool voc_root_fits(const char *folder);
