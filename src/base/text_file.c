/* Reading a whole file as text. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/descriptor.h"
#include "base/text.h"

/* Returns 0 or an errno value. */
static int read_whole(int fd, Buffer *raw) {
    struct stat facts;
    if (fstat(fd, &facts) != 0)
        return errno;
    if ((uint64_t)facts.st_size > LIMIT_INFLATED_BYTES)
        return EFBIG;
    buffer_reserve(raw, facts.st_size + READ_TO_END_STEP); /* so that it never has to grow */
    return read_to_end(fd, LIMIT_INFLATED_BYTES, raw) ? 0 : errno;
}

bool text_read_file(const char *path, Buffer *text, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(error, ERROR_DATA, "%s: %s", path, strerror(errno));
    Buffer raw = {0};
    int failure = read_whole(fd, &raw);
    close(fd);
    if (failure || !text_make_utf8(&raw)) {
        buffer_free(&raw);
        return FAIL(error, ERROR_DATA, "%s: %s", path,
                    failure ? strerror(failure) : "not a text file; save it as UTF-8 text");
    }
    if (text->data) {
        buffer_append(text, raw.data, raw.size);
        buffer_free(&raw);
    } else {
        *text = raw;
    }
    return true;
}
