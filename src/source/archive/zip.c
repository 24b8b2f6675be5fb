/* A zip of class folders. Only its central directory is read to index it. Zip libraries are not
 * used, since they hide where a member lies, and workers fetch records by their place. */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/path.h"
#include "source/archive/folders.h"
#include "source/container/indexed.h"
#include "source/formats.h"

enum { LOCAL_SIZE = 30, CENTRAL_SIZE = 46, END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56 };
enum { METHOD_STORED = 0, METHOD_DEFLATE = 8, FLAG_ENCRYPTED = 1, EXTRA_ZIP64 = 1 };

/* Where the fields are, in each kind of header. */
enum { LOCAL_FLAGS = 6, LOCAL_METHOD = 8, LOCAL_NAME_LENGTH = 26, LOCAL_EXTRAS_LENGTH = 28 };
enum {
    CENTRAL_CRC = 16,
    CENTRAL_STORED_LENGTH = 20,
    CENTRAL_FULL_LENGTH = 24,
    CENTRAL_NAME_LENGTH = 28,
    CENTRAL_EXTRAS_LENGTH = 30,
    CENTRAL_COMMENT_LENGTH = 32,
    CENTRAL_OFFSET = 42,
};
enum { END_DISK = 4, END_LENGTH = 12, END_OFFSET = 16 };
enum { LOCATOR_OFFSET = 8, END64_LENGTH = 40, END64_OFFSET = 48 };

#define LOCAL_MAGIC "PK\3\4"
#define CENTRAL_MAGIC "PK\1\2"
#define END_MAGIC "PK\5\6"
#define END64_MAGIC "PK\6\6"
#define LOCATOR_MAGIC "PK\6\7"

typedef struct {
    uint64_t size, stored_size, offset; /* in the order of the ZIP64 field */
    uint32_t crc;
    Bytes name;
} ZipMember;

static bool has_magic(Bytes bytes, const char *magic) {
    return bytes_start_with(bytes, magic, strlen(magic));
}

static bool fail_damaged(Error *error) {
    return FAIL(error, ERROR_DATA, "the zip's directory is damaged; copy it again");
}

static bool find_directory(Window *window, Span *directory, Error *error) {
    uint64_t size = file_size(window->file);
    uint64_t tail_size = MIN(size, LOCATOR_SIZE + END_SIZE + UINT16_MAX);
    Bytes tail;
    if (!window_view(window, (Span){size - tail_size, tail_size}, &tail, error))
        return false;
    ptrdiff_t at = (ptrdiff_t)tail.size - END_SIZE;
    while (at >= 0 && memcmp(tail.data + at, END_MAGIC, strlen(END_MAGIC)) != 0)
        at--;
    if (at < 0)
        return FAIL(error, ERROR_DATA, "cut short: the zip has no directory; copy it again");
    const uint8_t *end = tail.data + at;
    if (load_le16(end + END_DISK) && load_le16(end + END_DISK) != UINT16_MAX)
        return FAIL(error, ERROR_DATA, "is one piece of a split zip; join them with `zip -s 0`");
    *directory = (Span){load_le32(end + END_OFFSET), load_le32(end + END_LENGTH)};
    if (at >= LOCATOR_SIZE && has_magic((Bytes){end - LOCATOR_SIZE, LOCATOR_SIZE}, LOCATOR_MAGIC)) {
        Span place = {MIN(load_le64(end - LOCATOR_SIZE + LOCATOR_OFFSET), size), END64_SIZE};
        if (!window_view(window, place, &tail, error) || !has_magic(tail, END64_MAGIC))
            return fail_damaged(error);
        *directory =
            (Span){load_le64(tail.data + END64_OFFSET), load_le64(tail.data + END64_LENGTH)};
    }
    return (directory->offset <= size && directory->size <= size - directory->offset) ||
           fail_damaged(error);
}

static void read_zip64(Bytes extras, ZipMember *member) {
    while (extras.size >= 4) {
        size_t size = MIN(load_le16(extras.data + 2), extras.size - 4);
        const uint8_t *at = extras.data + 4, *end = at + size;
        uint64_t *numbers[] = {&member->size, &member->stored_size, &member->offset};
        for (size_t i = 0; load_le16(extras.data) == EXTRA_ZIP64 && i < COUNT_OF(numbers); i++) {
            if (*numbers[i] == UINT32_MAX && end - at >= 8) {
                *numbers[i] = load_le64(at);
                at += 8;
            }
        }
        extras = (Bytes){end, extras.size - 4 - size};
    }
}

/* Some Windows programs part folders with backslashes. */
static Bytes member_path(Bytes name, Arena *arena) {
    char *path = arena_text(arena, name);
    path_use_slashes(path);
    return folders_path((Bytes){(const uint8_t *)path, name.size});
}

static bool take_member(Window *window, Span *directory, Arena *arena, ZipMember *member,
                        Error *error) {
    Bytes entry;
    if (!window_view(window, (Span){directory->offset, CENTRAL_SIZE}, &entry, error))
        return false;
    size_t name_size = load_le16(entry.data + CENTRAL_NAME_LENGTH),
           extras_size = load_le16(entry.data + CENTRAL_EXTRAS_LENGTH);
    size_t size =
        CENTRAL_SIZE + name_size + extras_size + load_le16(entry.data + CENTRAL_COMMENT_LENGTH);
    if (!has_magic(entry, CENTRAL_MAGIC) || size > directory->size)
        return fail_damaged(error);
    if (!window_view(window, (Span){directory->offset, size}, &entry, error))
        return false;
    *member =
        (ZipMember){.size = load_le32(entry.data + CENTRAL_FULL_LENGTH),
                    .stored_size = load_le32(entry.data + CENTRAL_STORED_LENGTH),
                    .offset = load_le32(entry.data + CENTRAL_OFFSET),
                    .crc = load_le32(entry.data + CENTRAL_CRC),
                    .name = member_path((Bytes){entry.data + CENTRAL_SIZE, name_size}, arena)};
    read_zip64((Bytes){entry.data + CENTRAL_SIZE + name_size, extras_size}, member);
    *directory = (Span){directory->offset + size, directory->size - size};
    return true;
}

static int compare_offsets(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The length of a member's own header isn't in the directory, so a record runs to the next. */
static void end_rows(Survey *survey, uint64_t *starts, size_t count) {
    qsort(starts, count, sizeof *starts, compare_offsets);
    CatalogRow *rows = (CatalogRow *)survey->rows.data;
    for (uint64_t i = 0; i < survey_count(survey); i++) {
        CatalogRow *row = &rows[i];
        const uint64_t *next =
            bsearch(&row->span.offset, starts, count, sizeof *starts, compare_offsets);
        while (*next == row->span.offset) /* the directory's start lies behind them all */
            next++;
        row->span.size = MIN(row->span.size, *next - row->span.offset);
    }
}

/* A row's `extra` holds the member's size above its checksum. */
static bool add_members(Survey *survey, Window *window, Span directory, Buffer *starts,
                        Error *error) {
    uint64_t data_end = directory.offset;
    buffer_append(starts, &data_end, sizeof data_end);
    for (ZipMember member; directory.size;) {
        arena_reset(&survey->arena);
        if (!take_member(window, &directory, &survey->arena, &member, error))
            return false;
        if (member.offset >= data_end)
            return fail_damaged(error);
        buffer_append(starts, &member.offset, sizeof member.offset);
        if (!folders_take(&survey->catalog, member.name))
            continue;
        if (MAX(member.size, member.stored_size) > LIMIT_SAMPLE_BYTES)
            return FAIL(error, ERROR_DATA, "%.*s is larger than the 1 GiB that a sample may have",
                        BYTES_ARG(member.name));
        survey_add(survey, (Span){member.offset, LOCAL_SIZE + 2 * UINT16_MAX + member.stored_size},
                   member.size << 32 | member.crc,
                   (StoredLabel){.kind = STORED_NAME, .name = member.name});
    }
    end_rows(survey, (uint64_t *)starts->data, starts->size / sizeof(uint64_t));
    return true;
}

static bool survey_zip(Survey *survey, Window *window, Error *error) {
    Span directory;
    Buffer starts = {0};
    bool ok = find_directory(window, &directory, error) &&
              add_members(survey, window, directory, &starts, error);
    buffer_free(&starts);
    return ok;
}

static Bytes name_member(Window *window, Span span, Arena *arena) {
    Bytes bytes;
    Error ignored;
    if (window_view(window, (Span){span.offset, LOCAL_SIZE}, &bytes, &ignored) &&
        has_magic(bytes, LOCAL_MAGIC) &&
        window_view(window,
                    (Span){span.offset + LOCAL_SIZE, load_le16(bytes.data + LOCAL_NAME_LENGTH)},
                    &bytes, &ignored))
        return member_path(bytes, arena);
    return (Bytes){0};
}

/* Up to `size` bytes, which only the checksum vouches for. */
static Bytes inflate_member(Bytes stored, size_t size, Arena *arena) {
    enum { GREATEST_RATIO = 1032 };
    size = MIN(size, stored.size * GREATEST_RATIO);
    struct inflate_state *state = arena_alloc(arena, sizeof *state);
    isal_inflate_init(state);
    uint8_t *out = arena_alloc(arena, size);
    state->next_in = (uint8_t *)stored.data;
    state->avail_in = stored.size;
    state->next_out = out;
    state->avail_out = size;
    bool is_damaged = isal_inflate_stateless(state) < ISAL_DECOMP_OK;
    return (Bytes){out, is_damaged ? 0 : MIN(state->total_out, size)};
}

static bool parse_member(const Catalog *catalog, const Record *record, Arena *arena, Sample *sample,
                         StoredLabel *label, Error *error) {
    (void)catalog;
    const uint8_t *header = record->bytes.data;
    Bytes name = name_member(&(Window){.bytes = record->bytes}, (Span){0}, arena);
    if (!name.size)
        return FAIL(error, ERROR_DATA, "damaged: its zip header is missing");
    *label = (StoredLabel){.kind = STORED_NAME, .name = name};
    unsigned method = load_le16(header + LOCAL_METHOD);
    if (load_le16(header + LOCAL_FLAGS) & FLAG_ENCRYPTED)
        return FAIL(error, ERROR_DATA, "is encrypted; unpack the zip first");
    if (method != METHOD_STORED && method != METHOD_DEFLATE)
        return FAIL(error, ERROR_DATA,
                    "is compressed by method %u, and only deflate is read; unpack the zip first",
                    method);

    size_t start = LOCAL_SIZE + load_le16(header + LOCAL_NAME_LENGTH) +
                   load_le16(header + LOCAL_EXTRAS_LENGTH);
    Bytes stored = bytes_after(record->bytes, start);
    size_t size = record->extra >> 32;
    sample->data = method == METHOD_DEFLATE ? inflate_member(stored, size, arena)
                                            : (Bytes){stored.data, MIN(size, stored.size)};
    if (sample->data.size != size ||
        crc32_gzip_refl(0, sample->data.data, size) != (uint32_t)record->extra)
        return FAIL(error, ERROR_DATA, "damaged: its checksum does not match");
    return true;
}

const Framing ZIP_FRAMING = {
    .name = "zip",
    .has_folders = true,
    .parse = parse_member,
    .name_record = name_member,
};

static bool probe_zip(const Probe *probe) {
    return has_magic(probe->head, LOCAL_MAGIC) || has_magic(probe->head, END_MAGIC);
}

static bool open_zip(const PartRequest *request, Part *part, Error *error) {
    Bytes path = bytes_of_text(request->probe->path);
    if (text_ends_with(path, ".npz"))
        return FAIL(error, ERROR_DATA, "%s: unzip it, and give the .npy file of its images",
                    request->probe->path);
    return indexed_open(request, &(Indexer){&ZIP_FRAMING, probe_zip, .survey = survey_zip}, part,
                        error);
}

const SourceFormat ZIP_FORMAT = {"zip", probe_zip, open_zip, INDEXED_CALLBACKS};
