#include "io/zip.h"

#include <iconv.h>

#include "base/text.h"
#include "io/path.h"
#include "io/zip_method.h"

enum { LOCAL_SIZE = 30, CENTRAL_SIZE = 46, END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56 };
enum { FLAG_ENCRYPTED = 1, EXTRA_ZIP64 = 1 };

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

static bool has_magic(Bytes bytes, const char *magic) {
    return bytes_start_with(bytes, magic, strlen(magic));
}

bool zip_may_start(Bytes head) {
    return has_magic(head, END_MAGIC) ||
           memmem(head.data, head.size, LOCAL_MAGIC, strlen(LOCAL_MAGIC));
}

static bool fail_damaged(Error *error) {
    return FAIL(error, ERROR_DATA, "the zip's directory is damaged; copy it again");
}

static bool has_magic_at(Window *window, uint64_t offset, const char *magic) {
    Bytes bytes;
    Error ignored; /* the next read meets it too */
    return offset < file_size(window->file) &&
           window_peek(window, (Span){offset, strlen(magic)}, &bytes, &ignored) &&
           has_magic(bytes, magic);
}

/* `*end_at` moves from the end record to the ZIP64 one, which lies before its locator. */
static bool read_end64(Window *window, uint64_t noted_at, uint64_t *end_at, Span *directory,
                       Error *error) {
    uint64_t usual_at = *end_at - LOCATOR_SIZE - END64_SIZE;
    *end_at = has_magic_at(window, usual_at, END64_MAGIC) ? usual_at : noted_at;
    Bytes end;
    if (!has_magic_at(window, *end_at, END64_MAGIC) ||
        !window_view(window, (Span){*end_at, END64_SIZE}, &end, error))
        return fail_damaged(error);
    *directory = (Span){load_le64(end.data + END64_OFFSET), load_le64(end.data + END64_LENGTH)};
    return true;
}

bool zip_find_directory(Window *window, ZipDirectory *found, Error *error) {
    Span *directory = &found->rest;
    uint64_t size = file_size(window->file);
    uint64_t tail_size = MIN(size, LOCATOR_SIZE + END_SIZE + UINT16_MAX);
    Bytes tail;
    if (!window_view(window, (Span){size - tail_size, tail_size}, &tail, error))
        return false;
    ptrdiff_t at = (ptrdiff_t)tail.size - END_SIZE;
    while (at >= 0 && memcmp(tail.data + at, END_MAGIC, strlen(END_MAGIC)) != 0)
        at--;
    if (at < 0)
        return FAIL(error, ERROR_DATA, "cut short, or no zip: it has no directory; copy it again");
    const uint8_t *end = tail.data + at;
    if (load_le16(end + END_DISK) && load_le16(end + END_DISK) != UINT16_MAX)
        return FAIL(error, ERROR_DATA, "is one piece of a split zip; join them with `zip -s 0`");
    *directory = (Span){load_le32(end + END_OFFSET), load_le32(end + END_LENGTH)};
    uint64_t end_at = size - tail_size + at;
    if (at >= LOCATOR_SIZE && has_magic((Bytes){end - LOCATOR_SIZE, LOCATOR_SIZE}, LOCATOR_MAGIC) &&
        !read_end64(window, load_le64(end - LOCATOR_SIZE + LOCATOR_OFFSET), &end_at, directory,
                    error))
        return false;
    uint64_t start = end_at - directory->size;
    found->prefix = has_magic_at(window, start, CENTRAL_MAGIC) ? start - directory->offset : 0;
    found->start = directory->offset += found->prefix;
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

/* A name that iconv can't convert stays as it is. */
static Bytes from_cp437(Bytes name, Arena *arena) {
    iconv_t converter = iconv_open("UTF-8", "CP437");
    if ((intptr_t)converter == -1)
        return name;
    size_t left = name.size, room = 3 * name.size;
    char *in = (char *)name.data, *start = arena_alloc(arena, room), *end = start;
    iconv(converter, &in, &left, &end, &room);
    iconv_close(converter);
    return left ? name : bytes_between(start, end);
}

/* Many programs write UTF-8 without the flag for it, and some use backslashes. */
static Bytes member_path(Bytes name, Arena *arena) {
    if (!text_is_utf8(name))
        name = from_cp437(name, arena);
    char *path = arena_text(arena, name);
    path_use_slashes(path);
    return (Bytes){(const uint8_t *)path, name.size};
}

bool zip_take_member(Window *window, ZipDirectory *found, Arena *arena, ZipMember *member,
                     Error *error) {
    Span *directory = &found->rest;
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
    member->offset += found->prefix;
    return member->offset < found->start || fail_damaged(error);
}

Bytes zip_read_name(Window *window, uint64_t offset, Arena *arena) {
    Bytes bytes;
    Error ignored;
    if (window_view(window, (Span){offset, LOCAL_SIZE}, &bytes, &ignored) &&
        has_magic(bytes, LOCAL_MAGIC) &&
        window_view(window, (Span){offset + LOCAL_SIZE, load_le16(bytes.data + LOCAL_NAME_LENGTH)},
                    &bytes, &ignored))
        return member_path(bytes, arena);
    return bytes_of_text("");
}

bool zip_read_data(Bytes member, size_t size, uint32_t crc, Arena *arena, Bytes *data,
                   Error *error) {
    const uint8_t *header = member.data;
    if (load_le16(header + LOCAL_FLAGS) & FLAG_ENCRYPTED)
        return FAIL(error, ERROR_DATA, "is encrypted; unpack the zip first");
    size_t start = LOCAL_SIZE + load_le16(header + LOCAL_NAME_LENGTH) +
                   load_le16(header + LOCAL_EXTRAS_LENGTH);
    return zip_decompress(load_le16(header + LOCAL_METHOD), bytes_after(member, start), size, crc,
                          arena, data, error);
}
