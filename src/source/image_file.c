#include "source/image_file.h"

#include "base/text.h"

bool path_is_hidden(Bytes name) {
    return bytes_start_with(name, ".", 1) || bytes_are(name, "__MACOSX");
}

ImageName path_image_name(Bytes path) {
    static const struct {
        const char *extension;
        ImageName kind;
    } EXTENSIONS[] = {
        {".jpg", USUAL_IMAGE_NAME},  {".jpeg", USUAL_IMAGE_NAME}, {".png", USUAL_IMAGE_NAME},
        {".webp", USUAL_IMAGE_NAME}, {".bmp", USUAL_IMAGE_NAME},  {".tif", USUAL_IMAGE_NAME},
        {".tiff", USUAL_IMAGE_NAME}, {".ppm", USUAL_IMAGE_NAME},  {".pgm", USUAL_IMAGE_NAME},
        {".gif", RARE_IMAGE_NAME},   {".pbm", RARE_IMAGE_NAME},   {".pnm", RARE_IMAGE_NAME},
        {".jfif", RARE_IMAGE_NAME},  {".jpe", RARE_IMAGE_NAME},   {".mpo", RARE_IMAGE_NAME},
    };
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        if (text_ends_with(path, EXTENSIONS[i].extension))
            return EXTENSIONS[i].kind;
    }
    return NOT_AN_IMAGE_NAME;
}

bool image_has_signature(Bytes head) {
    static const struct {
        size_t offset;
        const char *text;
    } SIGNATURES[] = {
        {0, "\xff\xd8\xff"}, {0, "\x89PNG\r\n"}, {0, "GIF87a"}, {0, "GIF89a"}, {8, "WEBP"},
    };
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++) {
        const char *text = SIGNATURES[i].text;
        if (bytes_start_with(bytes_after(head, SIGNATURES[i].offset), text, strlen(text)))
            return true;
    }
    return false;
}
