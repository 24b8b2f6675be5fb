/* The file is a header, the offsets at which each entry starts and the last one ends, and the
 * entries. docs/fast-jpeg.md has the format. */
#include "engine/seek_index.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/mapped_file.h"
#include "io/output_file.h"

enum { VERSION = 1, OFFSETS_HELD = 4096 };

typedef struct {
    char magic[8];
    uint64_t version, count, fingerprint;
} FileHeader;

struct SeekIndex {
    Bytes mapped;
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
    char *path = seek_index_path(source);
    Bytes mapped = {0};
    if (path)
        file_map(path, &mapped);
    free(path);
    FileHeader header = header_for(source);
    if (mapped.size < place_of_offset(header.count + 1) ||
        !bytes_start_with(mapped, &header, sizeof header)) {
        file_unmap(mapped);
        return NULL;
    }
    SeekIndex *index = NEW(SeekIndex);
    *index = (SeekIndex){mapped, header.count};
    return index;
}

void seek_index_close(SeekIndex *index) {
    if (index)
        file_unmap(index->mapped);
    free(index);
}

Bytes seek_index_entry(const SeekIndex *index, uint64_t sample) {
    if (!index || sample >= index->count)
        return (Bytes){0};
    uint64_t start = load_le64(index->mapped.data + place_of_offset(sample));
    uint64_t end = load_le64(index->mapped.data + place_of_offset(sample + 1));
    if (start > end || end > index->mapped.size)
        return (Bytes){0};
    return (Bytes){index->mapped.data + start, end - start};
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
