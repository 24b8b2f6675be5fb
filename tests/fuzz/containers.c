/* Any bytes as a container file, as a stream, and as a tf.train.Example. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "source/archive/tar_member.h"
#include "source/stream.h"
#include "source/tfrecord/example.h"

enum { MOST_SAMPLES = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition)
        abort();
}

/* Touches all that the sample points to. */
static void parse(const Source *source, uint64_t index, Bytes record, Arena *arena) {
    StoredSample sample;
    Error error;
    record.data = (const uint8_t *)arena_text(arena, record);
    if (!source_parse(source, index, record, arena, &sample, &error))
        return;
    const SourceInfo *info = source_info(source);
    require(info->label_kind != LABEL_CLASS || !info->class_count || sample.label < 0 ||
            (uint64_t)sample.label < info->class_count || info->is_stream);
    Bytes views[] = {sample.key,
                     sample.data,
                     sample.fields[0],
                     {sample.pixels.pixels, sample.pixels.stride * sample.pixels.height},
                     {(const uint8_t *)sample.labels, info->label_width * sizeof(float)}};
    for (size_t i = 0; i < COUNT_OF(views); i++)
        hash_bytes(views[i].data, views[i].size, 0);
}

static void read_indexed(const Source *source, Bytes file, Arena *arena) {
    for (uint64_t i = 0; i < MIN(source_info(source)->count, MOST_SAMPLES); i++) {
        Extent extent = source_locate(source, i, arena);
        if (extent.size == EXTENT_WHOLE_FILE)
            return; /* a list or an image */
        require(!extent.path || extent.offset + extent.size <= file.size);
        parse(source, i,
              (Bytes){extent.path ? file.data + extent.offset : extent.memory, extent.size}, arena);
        source_name(source, i, arena);
    }
}

static void read_stream(const Source *source, Arena *arena) {
    Error error;
    SampleStream *stream = stream_open(source, &(StreamRequest){.world_size = 1}, &error);
    Bytes record;
    for (int i = 0; i < MOST_SAMPLES && stream_next(stream, &record, &error) && record.size; i++) {
        parse(source, 0, record, arena);
        stream_name_record(source, record, arena);
    }
    stream_close(stream);
}

static void read_source(const char *name, const char *label, Bytes file, Arena *arena) {
    SourceSettings settings = {.names = {&name, 1}, .label = label, .quiet = true};
    Error error;
    Source *source = source_open(&settings, &error);
    if (source && source_info(source)->is_stream)
        read_stream(source, arena);
    else if (source)
        read_indexed(source, file, arena);
    source_close(source);
}

/* Checksums would keep most changes from reaching these parsers. */
static void read_example(Bytes data, Arena *arena) {
    Members members = {.window = &(Window){.bytes = data}, .arena = arena};
    Error error;
    example_list_features(&members, (Span){0, data.size}, &error);
    for (size_t i = 0; i < MIN(members.count, MOST_SAMPLES); i++) {
        Bytes text;
        Span span;
        if (example_read_text(&members, members.items[i].name, &text, &error))
            label_of_text(text, arena);
        example_find_bytes(&members, &members.items[i], &span, &error);
    }
}

static void mend_tar_checksums(uint8_t *data, size_t size) {
    for (uint8_t *block = data; block + TAR_BLOCK <= data + size; block += TAR_BLOCK) {
        uint32_t sum = tar_checksum(block);
        for (int i = 0; i < 6 && memcmp(block + TAR_MAGIC_AT, "ustar", 5) == 0; i++)
            block[TAR_CHECKSUM_AT + i] = '0' + (sum >> 3 * (5 - i) & 7);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Without these there is no cache, so every input is indexed. */
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    Arena arena = {0};
    Bytes file = {(uint8_t *)arena_text(&arena, (Bytes){data, size}), size};
    mend_tar_checksums((uint8_t *)file.data, size);
    int descriptor = memfd_create("container", 0);
    require(descriptor >= 0 && pwrite(descriptor, file.data, size, 0) == (ssize_t)size &&
            dup2(descriptor, STDIN_FILENO) == STDIN_FILENO);
    const char *path = arena_format(&arena, "/proc/self/fd/%d", descriptor);
    read_source(path, NULL, file, &arena);
    read_source(path, "a.b,txt", file, &arena);
    read_source("-", NULL, file, &arena);
    read_example((Bytes){data, size}, &arena);
    arena_free(&arena);
    close(descriptor);
    return 0;
}
