#include "source/list/column_names.h"

#include <ctype.h>

/* The likeliest first. */
static const char *const PATHS[] = {
    "file_name", "path",  "file_path",  "image_path", "img_path",   "image",           "img",
    "file",      "fname", "image_file", "img_name",   "image_name", "image_file_name", "image_url",
    "url",       "paths", "images",     "files",      "file_names", "file_paths",      NULL};
static const char *const LABELS[] = {
    "label",       "labels",    "label_id",    "label_index", "label_idx",  "class_id",
    "class_index", "class_idx", "class",       "class_label", "class_name", "label_name",
    "target",      "targets",   "category_id", "category",    "cls",        "y",
    "classes",     "species",   "breed",       NULL};
static const char *const CAPTIONS[] = {"txt",    "caption", "text", "captions",
                                       "prompt", "title",   NULL};
static const char *const OTHERS[] = {"id",    "index", "image_id", "weight",
                                     "split", "mask",  "name",     NULL};
static const char *const *const USUAL_NAMES[ROLE_COUNT] = {PATHS, LABELS, CAPTIONS, OTHERS};

enum { HIGHEST_RANK = 100 };

/* The next letter or digit in lower case, or 0. */
static int take_letter(Bytes *name) {
    while (name->size) {
        uint8_t byte = *name->data;
        *name = bytes_after(*name, 1);
        if (byte == 0xc2 && name->size && *name->data == 0xa0) /* a no-break space */
            *name = bytes_after(*name, 1);
        else if (isalnum(byte) || byte >= 0x80)
            return tolower(byte);
    }
    return 0;
}

bool column_names_alike(Bytes a, Bytes b) {
    for (bool any = false;; any = true) {
        int letter = take_letter(&a);
        if (letter != take_letter(&b))
            return false;
        if (!letter)
            return any;
    }
}

int column_name_rank(Bytes name, ColumnRole role) {
    for (int i = 0; USUAL_NAMES[role][i]; i++) {
        if (column_names_alike(name, bytes_of_text(USUAL_NAMES[role][i])))
            return HIGHEST_RANK - i;
    }
    return 0;
}

bool column_name_is_usual(Bytes name) {
    for (int role = 0; role < ROLE_COUNT; role++) {
        if (column_name_rank(name, role))
            return true;
    }
    return false;
}
