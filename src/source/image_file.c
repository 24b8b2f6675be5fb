#include "source/image_file.h"

#include "base/text.h"

static const struct {
    const char *extension;
    ImageName kind;
} EXTENSIONS[] = {
    {".jpg", USUAL_IMAGE_NAME},  {".jpeg", USUAL_IMAGE_NAME}, {".png", USUAL_IMAGE_NAME},
    {".webp", USUAL_IMAGE_NAME}, {".bmp", USUAL_IMAGE_NAME},  {".tif", USUAL_IMAGE_NAME},
    {".tiff", USUAL_IMAGE_NAME}, {".ppm", USUAL_IMAGE_NAME},  {".pgm", USUAL_IMAGE_NAME},
    {".gif", RARE_IMAGE_NAME},   {".pbm", RARE_IMAGE_NAME},   {".pnm", RARE_IMAGE_NAME},
    {".jfif", RARE_IMAGE_NAME},  {".jpe", RARE_IMAGE_NAME},   {".mpo", RARE_IMAGE_NAME},
    {".avif", RARE_IMAGE_NAME},  {".heic", RARE_IMAGE_NAME},  {".heif", RARE_IMAGE_NAME},
};

const char *image_extension(size_t number) {
    return number < COUNT_OF(EXTENSIONS) ? EXTENSIONS[number].extension : NULL;
}

ImageName path_image_name(Bytes path) {
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        if (text_ends_with(path, EXTENSIONS[i].extension))
            return EXTENSIONS[i].kind;
    }
    return NOT_AN_IMAGE_NAME;
}

bool path_names_npy(Bytes path) {
    return text_ends_with(path, ".npy");
}

bool path_names_unread_image(Bytes path) {
    static const char *const UNREAD[] = {".jxl", ".jp2", ".j2k", ".dng", ".cr2", ".cr3", ".nef",
                                         ".arw", ".orf", ".raf", ".rw2", ".psd", ".exr", ".hdr",
                                         ".tga", ".qoi", ".ico", ".svg", ".dcm"};
    for (size_t i = 0; i < COUNT_OF(UNREAD); i++) {
        if (text_ends_with(path, UNREAD[i]))
            return true;
    }
    return false;
}

bool image_has_signature(Bytes head) {
    static const struct {
        size_t offset;
        const char *text;
    } SIGNATURES[] = {
        {0, "\xff\xd8\xff"}, {0, "\x89PNG\r\n"}, {0, "GIF87a"},  {0, "GIF89a"},
        {8, "WEBP"},         {4, "ftypavi"},     {4, "ftyphei"}, {4, "ftypmif1"},
    };
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++) {
        const char *text = SIGNATURES[i].text;
        if (bytes_start_with(bytes_after(head, SIGNATURES[i].offset), text, strlen(text)))
            return true;
    }
    return false;
}
