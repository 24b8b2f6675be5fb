/* The byte that follows 0xff in each of JPEG's markers. */
#pragma once

enum {
    MARKER_SOF0 = 0xc0, /* a baseline frame; the lowest that has a payload */
    MARKER_SOF2 = 0xc2, /* a progressive frame */
    MARKER_DHT = 0xc4,  /* Huffman codes */
    MARKER_RST0 = 0xd0, /* the first of eight restart markers */
    MARKER_EOI = 0xd9,  /* the image's end */
    MARKER_SOS = 0xda,  /* a scan */
    MARKER_DQT = 0xdb,  /* quantisers */
    MARKER_DRI = 0xdd,  /* the restart interval */
    MARKER_APP0 = 0xe0,
    MARKER_APP1 = 0xe1,  /* EXIF and XMP */
    MARKER_APP14 = 0xee, /* Adobe's colour transform */
    MARKER_APP15 = 0xef,
    MARKER_COM = 0xfe, /* a comment */
};
