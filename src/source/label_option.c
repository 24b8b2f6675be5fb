#include "source/label_option.h"

#include "base/text.h"
#include "base/url.h"
#include "io/path.h"

bool labels_are_off(const SourceSettings *settings) {
    return settings->label && strcmp(settings->label, NO_LABEL) == 0;
}

bool labels_are_folders(const SourceSettings *settings) {
    return settings->label && strcmp(settings->label, FOLDER_LABEL) == 0;
}

Bytes label_of_folder(Bytes path) {
    Bytes folder = path_folder(url_before_query(path));
    while (folder.size && folder.data[folder.size - 1] == '/')
        folder.size--;
    Bytes name = path_name(folder);
    return bytes_are(name, ".") || bytes_are(name, "..") ? bytes_of_text("") : name;
}

Bytes label_columns(const char *label) {
    return bytes_of_text(label && strcmp(label, NO_LABEL) != 0 ? label : "");
}

bool label_take_column(Bytes *rest, Bytes *column) {
    if (!rest->size)
        return false;
    const uint8_t *comma = memchr(rest->data, ',', rest->size);
    size_t size = comma ? (size_t)(comma - rest->data) : rest->size;
    *column = text_trim((Bytes){rest->data, size});
    size += comma != NULL;
    *rest = bytes_after(*rest, size);
    return true;
}
