/* libjpeg's error and memory managers, as this program needs them. */
#pragma once

#include <setjmp.h>
#include <stdio.h> /* jpeglib.h needs FILE */

#include <jpeglib.h>

#include "base/arena.h"

/* Prints nothing. An error leaves its text in `message` and jumps to `escape`. With any
 * version of the library, a frame that is lossless or not of 8 bits is an error. */
typedef struct {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    char message[JMSG_LENGTH_MAX];
    bool met_damage; /* set by a warning that means wrong pixels */
} LibjpegErrors;

/* The value for a libjpeg object's `err`. */
struct jpeg_error_mgr *libjpeg_errors_init(LibjpegErrors *errors);

/* Serves every request from `arena` and frees nothing, where libjpeg's own manager calls malloc and
 * free a dozen times an image, and gives large blocks back to the kernel. */
typedef struct {
    struct jpeg_memory_mgr manager;
    Arena arena;
} LibjpegMemory;

/* The value for a libjpeg object's `mem`. Put its own back before destroying it. */
struct jpeg_memory_mgr *libjpeg_memory_init(LibjpegMemory *memory);
