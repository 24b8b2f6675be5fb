/* Any bytes as a list, a COCO file and a class file. A source that opens must parse whole. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernel/masks.h"
#include "source/class_source.h"
#include "source/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition)
        abort();
}

static void trace_outlines(const StoredSample *sample, Arena *arena) {
    const Size size = {8, 6};
    for (size_t i = 0; sample->details && i < sample->box_count; i++) {
        Bars bars;
        if (outline_trace(sample->details[i].outline, size, arena, &bars, &(Error){0}))
            mask_paint(mask_of_bars(bars, size, arena), size,
                       image_alloc(arena, size.width, size.height, 1).pixels);
    }
}

static void read_rows(const SourceSettings *settings) {
    Error error;
    Source *source = source_open(settings, &error);
    Arena arena = {0};
    for (uint64_t i = 0; source && i < source_info(source)->count; i++) {
        const SourceInfo *info = source_info(source);
        StoredSample sample;
        require(source_parse(source, i, bytes_of_text(""), &arena, &sample, &error));
        require(sample.key.size > 0);
        require(info->label_kind != LABEL_CLASS || sample.label < 0 ||
                (uint64_t)sample.label < info->class_count);
        require(!info->objects.details || sample.details);
        trace_outlines(&sample, &arena);
        arena_reset(&arena);
    }
    arena_free(&arena);
    source_close(source);
}

static void read_classes(const char *path, Arena *arena) {
    NameTable wanted = {0};
    name_table_add(&wanted, bytes_of_text("cat"));
    ClassMap map;
    Error error;
    if (class_map_read(&(SourceSettings){.classes = path}, &wanted, arena, &map, &error))
        require((uint64_t)map.numbers[0] < map.count);
    name_table_free(&wanted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Without these there is no cache, so every input is parsed. */
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    int file = memfd_create("list", 0);
    require(file >= 0 && write(file, data, size) == (ssize_t)size);
    Arena arena = {0};
    const char *path = arena_format(&arena, "/proc/self/fd/%d", file);
    /* With a root, COCO's images are not looked for. */
    SourceSettings settings = {
        .names = {&path, 1}, .root = "/absent", .quiet = true, .format = "coco"};
    read_rows(&settings);
    settings.format = "list";
    read_rows(&settings);
    settings.path = "{1}.jpg";
    settings.column_count = 1;
    settings.columns[0] = "2";
    settings.column_options[0] = "--emit";
    read_rows(&settings);
    read_classes(path, &arena);
    arena_free(&arena);
    close(file);
    return 0;
}
