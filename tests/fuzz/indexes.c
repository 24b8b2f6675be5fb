/* Any damage to a source's index and its seek index. The input is edits, since a fuzzer can't guess
 * checksums. The source must still give the right rows, and no entry may lie outside its file. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "engine/seek_index.h"

enum { ROWS = 3, EDIT_SIZE = 3 };

static const char LIST[] = "path,label\na.jpg,0\nb.jpg,1\nc.jpg,2\n";

static void require(bool condition) {
    if (!condition)
        abort();
}

/* An edit is a place, of which the top bit says to cut the file there, and a byte. */
static void damage(const char *path, const uint8_t *edits, size_t size) {
    int fd = open(path, O_WRONLY);
    struct stat facts;
    require(fd >= 0 && fstat(fd, &facts) == 0);
    for (; size >= EDIT_SIZE; edits += EDIT_SIZE, size -= EDIT_SIZE) {
        off_t place = (load_le16(edits) & 0x7fff) % facts.st_size;
        require(edits[1] & 0x80 ? ftruncate(fd, place) == 0 : pwrite(fd, edits + 2, 1, place) == 1);
    }
    close(fd);
}

static void write_seek_index(const Source *source) {
    Error error;
    uint64_t size;
    SeekIndexWriter *writer = seek_index_create(source, &error);
    for (int row = 0; row < ROWS; row++)
        require(writer && seek_index_add(writer, bytes_of_text(LIST + row), &error));
    require(seek_index_commit(writer, &size, &error));
}

static void check_rows(const Source *source, Arena *arena) {
    SeekIndex *index = seek_index_open(source);
    require(source_info(source)->count == ROWS);
    for (int row = 0; row < ROWS; row++) {
        StoredSample sample;
        Error error;
        require(source_parse(source, row, bytes_of_text(""), arena, &sample, &error));
        require(sample.label == row && sample.key.data[0] == 'a' + row);
        Bytes entry;
        require(seek_index_read(index, row, arena, &entry, &error));
        hash_bytes(entry.data, entry.size, 0); /* touches every byte */
    }
    if (index)
        seek_index_close(index);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char folder[] = "/tmp/stoker-fuzz-XXXXXX";
    require(mkdtemp(folder));
    Arena arena = {0};
    const char *list = arena_format(&arena, "%s/list.csv", folder);
    SourceSettings settings = {.names = {&list, 1},
                               .index = arena_format(&arena, "%s/index", folder)};
    int fd = open(list, O_WRONLY | O_CREAT, 0600);
    require(write(fd, LIST, sizeof LIST - 1) == sizeof LIST - 1 && close(fd) == 0);

    Error error;
    Source *source = source_open(&settings, &error);
    require(source);
    write_seek_index(source);
    char *seek_path = seek_index_path(source);
    source_close(source);
    damage(settings.index, data, size / 2);
    damage(seek_path, data + size / 2, size - size / 2);
    source = source_open(&settings, &error); /* refused only if it no longer looks like an index */
    if (source) {
        check_rows(source, &arena);
        source_close(source);
    }
    require(unlink(seek_path) == 0 && unlink(settings.index) == 0 && unlink(list) == 0 &&
            rmdir(folder) == 0);
    free(seek_path);
    arena_free(&arena);
    return 0;
}
