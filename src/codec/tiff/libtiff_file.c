#include "codec/tiff/libtiff_file.h"

#include "base/library.h"
#include "codec/codec.h"

#define FUNCTION(name) {#name, offsetof(LibtiffFile, name)},
static const LibraryFunction FUNCTIONS[] = {LIBTIFF_FUNCTIONS(FUNCTION)};
static const Library LIBTIFF = {"tiff", "libtiff", "libtiff-dev", FUNCTIONS, COUNT_OF(FUNCTIONS)};

static void keep_fault(thandle_t client, const char *module, const char *format,
                       va_list arguments) {
    (void)module;
    LibtiffFile *tiff = client;
    if (tiff)
        vsnprintf(tiff->fault, sizeof tiff->fault, format, arguments);
}

static bool load_library(LibtiffFile *tiff, Error *error) {
    tiff->is_loaded = library_load(&LIBTIFF, tiff, error) != NULL;
    if (!tiff->is_loaded)
        return false;
    /* Before version 4.5, handlers can only be set for the whole process. */
    tiff->TIFFSetWarningHandler(NULL);
    tiff->TIFFSetErrorHandler(NULL);
    tiff->TIFFSetErrorHandlerExt(keep_fault);
    return true;
}

static tmsize_t read_bytes(thandle_t client, void *out, tmsize_t count) {
    LibtiffFile *tiff = client;
    Bytes rest = bytes_after(tiff->encoded, tiff->position);
    size_t size = MIN(rest.size, (size_t)count);
    memcpy(out, rest.data, size);
    tiff->position += size;
    tiff->ran_out |= size < (size_t)count;
    return (tmsize_t)size;
}

static toff_t size_of(thandle_t client) {
    return ((LibtiffFile *)client)->encoded.size;
}

static toff_t seek(thandle_t client, toff_t offset, int whence) {
    LibtiffFile *tiff = client;
    toff_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tiff->position : size_of(client);
    return tiff->position = origin + offset;
}

static int do_nothing(thandle_t client) {
    (void)client;
    return 0;
}

bool libtiff_open(LibtiffFile *tiff, Bytes encoded, Error *error) {
    libtiff_close(tiff);
    if (!tiff->is_loaded && !load_library(tiff, error))
        return false;
    tiff->encoded = encoded;
    tiff->position = 0;
    tiff->ran_out = false;
    tiff->fault[0] = '\0';
    /* It wants a function to write with, which it never calls in this mode. */
    tiff->handle = tiff->TIFFClientOpen("file", "r", tiff, read_bytes, read_bytes, seek, do_nothing,
                                        size_of, NULL, NULL);
    return tiff->handle || libtiff_fail(tiff, error);
}

void libtiff_close(LibtiffFile *tiff) {
    if (tiff->handle)
        tiff->TIFFClose(tiff->handle);
    tiff->handle = NULL;
}

uint16_t libtiff_short(const LibtiffFile *tiff, uint32_t tag) {
    uint16_t value = 0;
    tiff->TIFFGetFieldDefaulted(tiff->handle, tag, &value);
    return value;
}

uint32_t libtiff_long(const LibtiffFile *tiff, uint32_t tag) {
    uint32_t value = 0;
    tiff->TIFFGetFieldDefaulted(tiff->handle, tag, &value);
    return value;
}

bool libtiff_fail(const LibtiffFile *tiff, Error *error) {
    if (tiff->ran_out)
        return codec_fail_truncated("TIFF", error);
    return codec_fail_damaged("TIFF", *tiff->fault ? tiff->fault : "it is damaged", error);
}
