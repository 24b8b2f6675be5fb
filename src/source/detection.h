/* MXNet's labels for detection, as .lst and .rec files hold them: the header's width, an object's
 * width, the rest of the header, then for each object its class, its corners and any extras. */
#pragma once

#include "source/stored.h"

/* Whether `labels` has that layout, with any number of objects. */
bool detection_labels_fit(const float *labels, size_t count);

/* Sets the sample's boxes. As in MXNet, objects without area or class are left out. */
bool detection_labels_parse(const float *labels, size_t count, Arena *arena, StoredSample *sample,
                            Error *error);
