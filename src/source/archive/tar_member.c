#include "source/archive/tar_member.h"

#include <inttypes.h>

#include "base/text.h"
#include "io/path.h"
#include "source/image_file.h"

enum {
    MOST_EXTENSIONS = 8,
    LARGEST_EXTENSION = 64 << 20,
    LONGEST_END = 8 << 20, /* more zeros than this are a hole left by an unfinished download */
};

/* Sets of the letters in a header's type field. A pax header of type "g" is a member of its own. */
#define TYPES_THAT_DESCRIBE_NEXT "xXLK"
#define TYPES_OF_EXTENSIONS TYPES_THAT_DESCRIBE_NEXT "g"
#define TYPES_OF_FILES "07"
#define TYPES_OF_LINKS "12"
#define TYPES_WITHOUT_DATA TYPES_OF_LINKS "3456" /* devices and folders, whatever their size */

/* What pax and GNU headers say of the member after them. */
typedef struct {
    Bytes name, comment;
    int64_t size; /* negative if unset */
    bool is_sparse;
} Overrides;

/* Octal text, or big-endian binary after a byte 0x80. */
static bool read_number(const uint8_t *field, size_t size, uint64_t *number) {
    *number = 0;
    if (field[0] == 0x80) {
        for (size_t i = 1; i < size; i++) {
            if (*number >> 48)
                return false;
            *number = *number << 8 | field[i];
        }
        return true;
    }
    size_t i = 0;
    while (i < size && field[i] == ' ')
        i++;
    for (; i < size && field[i] >= '0' && field[i] <= '7'; i++)
        *number = *number * 8 + (field[i] - '0');
    return i == size || field[i] == ' ' || field[i] == '\0';
}

uint32_t tar_checksum(const uint8_t *header) {
    uint32_t sum = 0;
    for (int i = 0; i < TAR_BLOCK; i++)
        sum += header[i];
    for (int i = 0; i < TAR_CHECKSUM_SIZE; i++)
        sum += ' ' - header[TAR_CHECKSUM_AT + i];
    return sum;
}

bool tar_is_header(Bytes block) {
    uint64_t stored;
    if (block.size < TAR_BLOCK ||
        !read_number(block.data + TAR_CHECKSUM_AT, TAR_CHECKSUM_SIZE, &stored))
        return false;
    uint32_t sum = tar_checksum(block.data);
    if (sum == stored)
        return true;
    for (int i = 0; i < TAR_BLOCK; i++) /* old programs summed signed bytes */
        sum -= block.data[i] >= 0x80 ? 256 : 0;
    return stored && sum == stored;
}

static bool fail_damaged(uint64_t offset, Error *error) {
    return FAIL(error, ERROR_DATA, "the tar header at byte %" PRIu64 " is damaged; copy it again",
                offset);
}

static bool is_zero(Bytes bytes) {
    return !bytes.size || (!bytes.data[0] && !memcmp(bytes.data, bytes.data + 1, bytes.size - 1));
}

bool tar_is_empty(Bytes head) {
    return head.size >= TAR_BLOCK && is_zero(head);
}

/* Moves `*offset` to the next header. `block` is empty where only an end marker is left. */
static bool skip_end_marker(Window *window, uint64_t *offset, Bytes *block, Error *error) {
    for (uint64_t start = *offset; *offset - start <= LONGEST_END; *offset += TAR_BLOCK) {
        if (!window_peek(window, (Span){*offset, TAR_BLOCK}, block, error))
            return false;
        if (block->size == TAR_BLOCK && !is_zero(*block))
            return true;
        if (block->size == TAR_BLOCK)
            continue;
        if (*offset == start || !is_zero(*block))
            return FAIL(error, ERROR_DATA,
                        "cut short: it ends at byte %" PRIu64
                        " without tar's end marker; copy it again",
                        *offset + block->size);
        block->size = 0;
        return true;
    }
    return fail_damaged(*offset - LONGEST_END - TAR_BLOCK, error);
}

static Bytes up_to_nul(const uint8_t *field, size_t size) {
    return (Bytes){field, strnlen((const char *)field, size)};
}

static Bytes header_name(const uint8_t *header, Arena *arena) {
    Bytes name = up_to_nul(header, TAR_NAME_SIZE);
    Bytes prefix = up_to_nul(header + TAR_PREFIX_AT, TAR_PREFIX_SIZE);
    /* GNU headers, whose magic differs, keep times where the prefix would be. */
    if (!prefix.size || memcmp(header + TAR_MAGIC_AT, "ustar", sizeof "ustar") != 0)
        return arena_copy(arena, name);
    return bytes_of_text(arena_format(arena, "%.*s/%.*s", BYTES_ARG(prefix), BYTES_ARG(name)));
}

/* Takes one "LENGTH key=value\n" off `rest`. */
static bool take_pax_record(Bytes *rest, Bytes *key, Bytes *value) {
    size_t at = 0, length = 0;
    for (; at < MIN(rest->size, 10) && rest->data[at] >= '0' && rest->data[at] <= '9'; at++)
        length = length * 10 + (rest->data[at] - '0');
    if (length > rest->size || length < at + 3 || rest->data[at] != ' ')
        return false;
    const uint8_t *start = rest->data + at + 1, *end = rest->data + length - 1;
    const uint8_t *equals = memchr(start, '=', end - start);
    if (!equals)
        return false;
    *key = bytes_between(start, equals);
    *value = bytes_between(equals + 1, end);
    *rest = bytes_after(*rest, length);
    return true;
}

static bool read_pax(Bytes records, Arena *arena, Overrides *overrides) {
    while (records.size && records.data[0]) {
        Bytes key, value;
        if (!take_pax_record(&records, &key, &value))
            return false;
        if (bytes_are(key, "path"))
            overrides->name = arena_copy(arena, value);
        else if (bytes_are(key, "comment"))
            overrides->comment = arena_copy(arena, value);
        else if (bytes_start_with(key, "GNU.sparse.", strlen("GNU.sparse.")))
            overrides->is_sparse = true;
        else if (bytes_are(key, "size") && !text_to_integer(value, &overrides->size))
            return false;
    }
    return true;
}

static bool read_extension(Window *window, char type, Span data, Arena *arena, Overrides *overrides,
                           Error *error) {
    Bytes text;
    if (data.size > LARGEST_EXTENSION)
        return fail_damaged(data.offset - TAR_BLOCK, error);
    if (!window_view(window, data, &text, error))
        return false;
    if (type == 'L')
        overrides->name = arena_copy(arena, up_to_nul(text.data, text.size));
    else if (type != 'K' && !read_pax(text, arena, overrides))
        return fail_damaged(data.offset - TAR_BLOCK, error);
    return true;
}

static bool is_one_of(char type, const char *types) {
    return type && strchr(types, type);
}

bool tar_member_is_tar(const TarMember *member) {
    return member->kind == TAR_FILE && text_ends_with(member->name, ".tar") &&
           !path_is_hidden(path_name(member->name));
}

static bool finish_member(Window *window, char type, const Overrides *overrides, TarMember *member,
                          Error *error) {
    if (overrides->name.size)
        member->name = overrides->name;
    if (type == 'S' || overrides->is_sparse)
        return FAIL(error, ERROR_DATA, "%.*s is a sparse member; make the tar without --sparse",
                    BYTES_ARG(member->name));
    if (overrides->size >= 0 && type != 'g')
        member->data.size = overrides->size;
    if (is_one_of(type, TYPES_WITHOUT_DATA))
        member->data.size = 0;
    bool is_file = (!type || is_one_of(type, TYPES_OF_FILES)) && !text_ends_with(member->name, "/");
    member->kind = is_file ? TAR_FILE : is_one_of(type, TYPES_OF_LINKS) ? TAR_LINK : TAR_OTHER;
    member->comment = overrides->comment;
    member->whole.size =
        member->data.offset + ROUND_UP(member->data.size, TAR_BLOCK) - member->whole.offset;
    return (window->input && tar_member_is_tar(member)) ||
           window_require(window, member->whole, error);
}

bool tar_read_member(Window *window, uint64_t offset, Arena *arena, TarMember *member,
                     Error *error) {
    Bytes header;
    uint64_t at = offset;
    if (!skip_end_marker(window, &at, &header, error))
        return false;
    *member = (TarMember){.kind = TAR_END, .whole = {at, 0}, .follows_end = at != offset};
    if (!header.size)
        return true;

    Overrides overrides = {.size = -1};
    for (int extensions = 0; extensions <= MOST_EXTENSIONS; extensions++) {
        member->data.offset = at + TAR_BLOCK;
        if (!tar_is_header(header) ||
            !read_number(header.data + TAR_SIZE_AT, TAR_SIZE_SIZE, &member->data.size))
            break;
        char type = (char)header.data[TAR_TYPE_AT];
        if (!is_one_of(type, TYPES_OF_EXTENSIONS))
            member->name = header_name(header.data, arena);
        else if (!read_extension(window, type, member->data, arena, &overrides, error))
            return false;
        if (!is_one_of(type, TYPES_THAT_DESCRIBE_NEXT))
            return finish_member(window, type, &overrides, member, error);
        at = member->data.offset + ROUND_UP(member->data.size, TAR_BLOCK);
        if (!window_view(window, (Span){at, TAR_BLOCK}, &header, error))
            return false;
    }
    return fail_damaged(at, error);
}
