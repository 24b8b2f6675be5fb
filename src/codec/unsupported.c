/* Names what a file is when no codec reads it. */
#include <ctype.h>

#include "codec/codec.h"

#define MAGIC(text) text, sizeof(text) - 1
#define UNREAD(what) what ", which Stoker doesn't read; convert it to JPEG or PNG"
#define NO_IMAGE(what, advice) what ", not an image; " advice

/* What turns up in data sets under an image's name. */
static const struct {
    size_t offset;
    const char *magic;
    size_t size;
    const char *message;
} UNSUPPORTED[] = {
    {4, MAGIC("ftypcrx"), UNREAD("a Canon raw photo")},
    {4, MAGIC("ftyp"), NO_IMAGE("an MP4 or QuickTime video", "extract its frames")},
    {0, MAGIC("\x1a\x45\xdf\xa3"), NO_IMAGE("a WebM or Matroska video", "extract its frames")},
    {0, MAGIC("\xff\x0a"), UNREAD("a JPEG XL image")},
    {4, MAGIC("JXL \r\n"), UNREAD("a JPEG XL image")},
    {4, MAGIC("jP  \r\n"), UNREAD("a JPEG 2000 image")},
    {0, MAGIC("\xff\x4f\xff\x51"), UNREAD("a JPEG 2000 image")},
    {0, MAGIC("8BPS"), UNREAD("a Photoshop document")},
    {0, MAGIC("\x76\x2f\x31\x01"), UNREAD("an OpenEXR image")},
    {0, MAGIC("qoif"), UNREAD("a QOI image")},
    {0, MAGIC("\0\0\1\0"), UNREAD("a Windows icon")},
    {0, MAGIC("P7\n"), UNREAD("a PAM image")},
    {128, MAGIC("DICM"), UNREAD("a DICOM image")},
    {0, MAGIC("%PDF"), UNREAD("a PDF document")},
    {0, MAGIC("\x1f\x8b"), NO_IMAGE("gzip data", "unpack it")},
    {0, MAGIC("PK\3\4"), NO_IMAGE("a zip archive", "unpack it")},
    {0, MAGIC("\0\5\x16\7"), NO_IMAGE("a macOS sidecar file", "remove it")},
    {0, MAGIC("version https://git-lfs"), NO_IMAGE("a Git LFS pointer", "run `git lfs pull`")},
    {0, MAGIC("/annex/objects/"), NO_IMAGE("a git-annex pointer", "run `git annex get`")},
    {0, MAGIC("data:image/"), NO_IMAGE("base64 text", "decode it")},
    {0, MAGIC("/9j/"), NO_IMAGE("base64 text", "decode it")},
    {0, MAGIC("iVBORw0KGgo"), NO_IMAGE("base64 text", "decode it")},
    {0, MAGIC("\x89PNG"), "a PNG file whose line ends were converted; copy it again, as binary"},
    {0, MAGIC("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"),
     NO_IMAGE("zero bytes, as an unfinished copy leaves them", "copy it again")},
};

/* Text is told by the first of these that its start holds, in any letter case. */
static const struct {
    const char *word, *message;
} TEXTS[] = {
    {"html", NO_IMAGE("an HTML page", "its download probably failed, so fetch it again")},
    {"<svg", UNREAD("an SVG drawing")},
    {"<?xml", NO_IMAGE("XML text", "its download may have failed, so fetch it again")},
    {"", NO_IMAGE("text", "replace or remove it")},
};

static const char *describe_text(Bytes encoded) {
    char start[512] = "";
    size_t size = MIN(encoded.size, sizeof start - 1);
    memcpy(start, encoded.data, size);
    for (size_t i = 0; i < size; i++)
        if (iscntrl((unsigned char)start[i]) && !isspace((unsigned char)start[i]))
            return NULL;
    size_t kind = 0;
    while (!strcasestr(start, TEXTS[kind].word))
        kind++;
    return TEXTS[kind].message;
}

static const char *describe_unsupported(Bytes encoded) {
    if (encoded.size == 0)
        return "the file is empty; replace or remove it";
    for (size_t i = 0; i < COUNT_OF(UNSUPPORTED); i++)
        if (bytes_start_with(bytes_after(encoded, UNSUPPORTED[i].offset), UNSUPPORTED[i].magic,
                             UNSUPPORTED[i].size))
            return UNSUPPORTED[i].message;
    const char *text = describe_text(encoded);
    return text ? text
                : "not a JPEG, PNG, WebP, GIF, BMP, TIFF, PNM, AVIF, HEIC or NumPy image; replace "
                  "or remove it";
}

bool codec_fail_unknown(Bytes encoded, Error *error) {
    return FAIL(error, ERROR_DATA, "%s", describe_unsupported(encoded));
}
