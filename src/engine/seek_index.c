/* The file is a header, the offsets at which each entry starts and the last one ends, and the
 * entries. docs/fast-jpeg.md has the format. */
#include "engine/seek_index.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "io/file.h"
#include "io/index_file.h"
#include "io/output_file.h"

enum { VERSION = 1, OFFSETS_HELD = 4096, LARGEST_ENTRY = LIMIT_SAMPLE_BYTES / 16 };

typedef struct {
    char magic[8];
    uint64_t version, count, fingerprint;
} FileHeader;

struct SeekIndex {
    char *path;
    IndexFile file;
    uint64_t count;
};

struct SeekIndexWriter {
    OutputFile *file;
    char *path;
    bool has_entries;
    uint64_t offset_count;          /* so far */
    uint64_t offsets[OFFSETS_HELD]; /* the latest of them, which are not in the file yet */
    size_t held;
};

static FileHeader header_for(const Source *source) {
    const SourceInfo *info = source_info(source);
    return (FileHeader){
        {'S', 'T', 'K', 'R', 'S', 'E', 'E', 'K'}, VERSION, info->count, info->fingerprint};
}

static uint64_t place_of_offset(uint64_t number) {
    return sizeof(FileHeader) + number * sizeof(uint64_t);
}

char *seek_index_path(const Source *source) {
    const char *beside = source_info(source)->is_stream ? NULL : source_index_path(source);
    return beside ? must_format("%s.seek", beside) : NULL;
}

SeekIndex *seek_index_open(const Source *source) {
    FileHeader expected = header_for(source), found;
    SeekIndex *index = NEW(SeekIndex);
    *index = (SeekIndex){seek_index_path(source), .count = expected.count};
    if (index->path && index_file_open(&index->file, index->path) &&
        index->file.size >= place_of_offset(index->count + 1) &&
        index_file_read(&index->file, 0, &found, sizeof found) &&
        memcmp(&found, &expected, sizeof found) == 0)
        return index;
    seek_index_close(index);
    return NULL;
}

void seek_index_close(SeekIndex *index) {
    if (!index)
        return;
    index_file_close(&index->file);
    free(index->path);
    free(index);
}

static Bytes read_entry(const SeekIndex *index, uint64_t sample, Arena *arena) {
    uint64_t ends[2];
    if (!index_file_read(&index->file, place_of_offset(sample), ends, sizeof ends) ||
        ends[0] >= ends[1] || ends[1] - ends[0] > MIN(index->file.size, LARGEST_ENTRY))
        return (Bytes){0};
    size_t size = ends[1] - ends[0];
    uint8_t *data = arena_alloc(arena, size);
    return index_file_read(&index->file, ends[0], data, size) ? (Bytes){data, size} : (Bytes){0};
}

bool seek_index_read(const SeekIndex *index, uint64_t sample, Arena *arena, Bytes *entry,
                     Error *error) {
    *entry = (Bytes){0};
    if (!index || sample >= index->count)
        return true;
    *entry = read_entry(index, sample, arena);
    return !index_file_has_changed(&index->file) ||
           FAIL(error, ERROR_SYSTEM, "its seek index %s: " FILE_HAS_CHANGED, index->path);
}

static bool flush_offsets(SeekIndexWriter *writer, Error *error) {
    size_t held = writer->held;
    writer->held = 0;
    return output_file_patch(writer->file, place_of_offset(writer->offset_count - held),
                             writer->offsets, held * sizeof(uint64_t), error);
}

static bool note_offset(SeekIndexWriter *writer, Error *error) {
    if (writer->held == OFFSETS_HELD && !flush_offsets(writer, error))
        return false;
    writer->offsets[writer->held++] = output_file_size(writer->file);
    writer->offset_count++;
    return true;
}

/* Leaves room for the offsets, which are patched in as they become known. */
static bool start_file(SeekIndexWriter *writer, const FileHeader *header, Error *error) {
    char *copy = must_strdup(writer->path);
    bool ok = make_folders(dirname(copy), error);
    free(copy);
    writer->file = ok ? output_file_create(writer->path, true, error) : NULL;
    ok = writer->file && output_file_write(writer->file, header, sizeof *header, error);
    const uint64_t unknown = 0;
    for (uint64_t i = 0; ok && i <= header->count; i++)
        ok = output_file_write(writer->file, &unknown, sizeof unknown, error);
    return ok && note_offset(writer, error);
}

SeekIndexWriter *seek_index_create(const Source *source, Error *error) {
    SeekIndexWriter *writer = NEW(SeekIndexWriter);
    writer->path = seek_index_path(source);
    FileHeader header = header_for(source);
    if (!writer->path)
        error_set(error, ERROR_USAGE,
                  "there is no place for an index: set XDG_CACHE_HOME, or give --index FILE");
    else if (start_file(writer, &header, error))
        return writer;
    seek_index_discard(writer);
    return NULL;
}

bool seek_index_add(SeekIndexWriter *writer, Bytes entry, Error *error) {
    if (entry.size > 0 && !output_file_write(writer->file, entry.data, entry.size, error))
        return false;
    writer->has_entries |= entry.size > 0;
    return note_offset(writer, error);
}

static bool finish_file(SeekIndexWriter *writer, uint64_t *size, Error *error) {
    *size = 0;
    if (!writer->has_entries)
        return unlink(writer->path) == 0 || errno == ENOENT ||
               FAIL(error, ERROR_SYSTEM, "%s: can't remove it: %m", writer->path);
    if (!flush_offsets(writer, error))
        return false;
    OutputFile *file = writer->file;
    writer->file = NULL;
    *size = output_file_size(file);
    return output_file_commit(file, error);
}

bool seek_index_commit(SeekIndexWriter *writer, uint64_t *size, Error *error) {
    bool ok = finish_file(writer, size, error);
    seek_index_discard(writer);
    return ok;
}

void seek_index_discard(SeekIndexWriter *writer) {
    if (writer->file)
        output_file_discard(writer->file);
    free(writer->path);
    free(writer);
}
