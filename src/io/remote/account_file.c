#include "io/remote/account_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/descriptor.h"
#include "io/text_encoding.h"

void account_file_read(const char *path, Buffer *text) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (!read_to_end(fd, LIMIT_SETTINGS_BYTES, text) ||
        !text_make_utf8(text, NULL, NULL, &(Error){0}))
        buffer_free(text);
    close(fd);
}
