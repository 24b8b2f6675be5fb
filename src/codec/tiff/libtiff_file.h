/* A TIFF file in memory, open in libtiff. The library brings in a dozen others, so it is loaded at
 * the first such file. */
#pragma once

#include <tiffio.h>

#include "base/bytes.h"
#include "base/error.h"

/* clang-format off */
#define LIBTIFF_FUNCTIONS(X) \
    X(TIFFClientOpen) X(TIFFClose) X(TIFFGetField) X(TIFFGetFieldDefaulted) X(TIFFSetField) \
    X(TIFFIsTiled) X(TIFFScanlineSize) X(TIFFComputeStrip) X(TIFFReadEncodedStrip) \
    X(TIFFTileRowSize) X(TIFFComputeTile) X(TIFFReadEncodedTile) X(TIFFReadRGBAImageOriented) \
    X(TIFFNumberOfStrips) X(TIFFNumberOfTiles) X(TIFFGetStrileOffset) X(TIFFGetStrileByteCount) \
    X(TIFFLastDirectory) X(TIFFReadDirectory) X(TIFFCurrentDirOffset) X(TIFFSetSubDirectory) \
    X(TIFFSetErrorHandler) X(TIFFSetErrorHandlerExt) X(TIFFSetWarningHandler)
/* clang-format on */

/* Closed when zeroed. It must not move while it is open. */
typedef struct {
    TIFF *handle;
    Bytes encoded;
    uint64_t position;
    bool ran_out;    /* libtiff read past the end, which it doesn't always mind */
    char fault[200]; /* libtiff's last complaint */
    bool is_loaded;
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    LIBTIFF_FUNCTIONS(DECLARE)
#undef DECLARE
} LibtiffFile;

/* Closes the file before. */
bool libtiff_open(LibtiffFile *tiff, Bytes encoded, Error *error);
void libtiff_close(LibtiffFile *tiff);
/* A tag of that type, or its default; 0 where it has neither. */
uint16_t libtiff_short(const LibtiffFile *tiff, uint32_t tag);
uint32_t libtiff_long(const LibtiffFile *tiff, uint32_t tag);
/* For a call of libtiff's that failed. Returns false. */
bool libtiff_fail(const LibtiffFile *tiff, Error *error);
