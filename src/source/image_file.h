/* Telling the files that may be samples from others, without decoding them. */
#pragma once

#include "io/path.h"

typedef enum {
    NOT_AN_IMAGE_NAME,
    RARE_IMAGE_NAME,  /* readable, though torchvision's ImageFolder passes it over */
    USUAL_IMAGE_NAME, /* ImageFolder takes it */
} ImageName;

/* By the extension, in any letter case. */
ImageName path_image_name(Bytes path);

static inline bool path_names_image(Bytes path) {
    return path_image_name(path) != NOT_AN_IMAGE_NAME;
}

bool path_names_npy(Bytes path);

/* `takes_npy` is that of SourceSettings. */
static inline bool path_names_sample(Bytes path, bool takes_npy) {
    return path_names_image(path) || (takes_npy && path_names_npy(path));
}

/* By the extension too: JPEG XL, camera raw and others that no codec reads. */
bool path_names_unread_image(Bytes path);

/* The extensions of the images that are read, with their dots; NULL past the last. */
const char *image_extension(size_t number);

/* Whether `head` starts as a JPEG, PNG, GIF, WebP, AVIF or HEIC file does. Other kinds have
 * signatures too short to go by. */
bool image_has_signature(Bytes head);
