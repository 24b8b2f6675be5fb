/* Reads the strips or tiles of the page that libtiff is at. */
#pragma once

#include "codec/tiff/format.h"
#include "codec/tiff/libtiff_file.h"

typedef struct {
    const LibtiffFile *tiff;
    const Samples *samples;
    bool are_tiles;
    uint32_t width, height, image_height;
    size_t stride;
    bool lie_bare; /* their samples can be taken from the file as they are */
} Pieces;

/* Borrows `tiff` and `samples`. */
bool pieces_measure(Pieces *pieces, const LibtiffFile *tiff, const Samples *samples, Error *error);

/* Fails if the file ends before any of them does, whether that one is wanted or not. */
bool pieces_check_present(const Pieces *pieces, Error *error);

/* Makes `raster` show `area` in the file's own bytes, if they lie as an Image's do. */
bool pieces_borrow(const Pieces *pieces, Rect area, Raster *raster);

/* Fills the raster, from its band `first_band` on, from those pieces that its area touches. Where
 * samples aren't whole bytes, the area starts at the image's left edge. Resets `scratch`. */
bool pieces_read(const Pieces *pieces, const Raster *raster, int first_band, Arena *scratch,
                 Error *error);
