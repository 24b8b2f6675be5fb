/* Looking near a list for images that aren't where it says, so that a message can give the options
 * that work. What is found is only reported. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *list;
    Bytes root;
    Bytes first, last; /* what two of its rows call their images */
} ImageSearch;

typedef struct {
    const char *root_option; /* " --root 'images'", or empty where the root is right */
    const char
        *extension; /* to follow the names, in place of any image's; NULL if they are right */
} ImagePlace;

/* Finds a local folder that holds both images. `place` lives in `arena`. */
bool image_search(const ImageSearch *search, Arena *arena, ImagePlace *place);
