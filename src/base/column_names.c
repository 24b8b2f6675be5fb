#include "base/column_names.h"

#include "base/text_fold.h"

/* Folded, and the likeliest first. */
static const char *const PATHS[] = {
    "filename", "path",  "filepath",  "imagepath", "imgpath",   "image",         "img",
    "file",     "fname", "imagefile", "imgname",   "imagename", "imagefilename", "imageurl",
    "url",      "paths", "images",    "files",     "filenames", "filepaths",     NULL};
static const char *const LABELS[] = {
    "label",      "labels",   "labelid",    "labelindex", "labelidx",  "classid",
    "classindex", "classidx", "class",      "classlabel", "classname", "labelname",
    "target",     "targets",  "categoryid", "category",   "cls",       "y",
    "classes",    "species",  "breed",      NULL};
static const char *const CAPTIONS[] = {"txt",    "caption", "text", "captions",
                                       "prompt", "title",   NULL};
static const char *const OTHERS[] = {"id",    "index", "imageid", "weight",
                                     "split", "mask",  "name",    NULL};
static const char *const *const USUAL_NAMES[COLUMN_USE_COUNT] = {PATHS, LABELS, CAPTIONS, OTHERS};

enum { HIGHEST_RANK = 100 };

static Buffer fold(Bytes name) {
    Buffer folded = {0};
    text_fold(name, " \t\r\n!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", &folded);
    return folded;
}

bool column_names_alike(Bytes a, Bytes b) {
    Buffer x = fold(a), y = fold(b);
    bool are_alike = x.size && bytes_equal(buffer_bytes(&x), buffer_bytes(&y));
    buffer_free(&x);
    buffer_free(&y);
    return are_alike;
}

int column_name_rank(Bytes name, ColumnUse use) {
    Buffer folded = fold(name);
    int i = 0;
    while (USUAL_NAMES[use][i] && !bytes_are(buffer_bytes(&folded), USUAL_NAMES[use][i]))
        i++;
    buffer_free(&folded);
    return USUAL_NAMES[use][i] ? HIGHEST_RANK - i : 0;
}

bool column_name_is_usual(Bytes name) {
    for (int use = 0; use < COLUMN_USE_COUNT; use++) {
        if (column_name_rank(name, use))
            return true;
    }
    return false;
}
