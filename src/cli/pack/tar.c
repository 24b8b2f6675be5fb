/* A WebDataset in pax format. It holds no time or owner, so the same data gives the same bytes. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/pack/writer.h"
#include "codec/decoder.h"
#include "io/path.h"
#include "source/archive/folders.h"
#include "source/archive/webdataset_members.h"
#include "source/container/pack_notes.h"
#include "source/container/packed_objects.h"
#include "source/image_file.h"

enum { END_SIZE = 2 * TAR_BLOCK };

static const char MAGIC_AND_VERSION[] = {'u', 's', 't', 'a', 'r', '\0', '0', '0'};
static const uint8_t ZEROS[END_SIZE];

static void append_entry(Buffer *out, char type, Bytes name, Bytes data) {
    char *header = memset(buffer_extend(out, TAR_BLOCK), 0, TAR_BLOCK);
    memcpy(header, name.data, MIN(name.size, TAR_NAME_SIZE));
    /* The mode, owner, group, size and time follow each other. */
    snprintf(header + TAR_MODE_AT, TAR_BLOCK - TAR_MODE_AT, "%07o%c%07o%c%07o%c%011zo%c%011o", 0644,
             0, 0, 0, 0, 0, data.size, 0, 0);
    header[TAR_TYPE_AT] = type;
    memcpy(header + TAR_MAGIC_AT, MAGIC_AND_VERSION, sizeof MAGIC_AND_VERSION);
    snprintf(header + TAR_CHECKSUM_AT, TAR_CHECKSUM_SIZE, "%06o",
             tar_checksum((uint8_t *)header) & 0777777);
    header[TAR_CHECKSUM_AT + TAR_CHECKSUM_SIZE - 1] = ' ';
    buffer_append(out, data.data, data.size);
    buffer_append(out, ZEROS, -data.size % TAR_BLOCK);
}

/* The length at its start counts its own digits. */
static const char *pax_record(const char *key, Bytes value, Arena *arena) {
    size_t rest = strlen(" =\n") + strlen(key) + value.size, length = rest;
    while (length != rest + snprintf(NULL, 0, "%zu", length))
        length++;
    return arena_format(arena, "%zu %s=%.*s\n", length, key, BYTES_ARG(value));
}

static void append_member(PackShard *shard, Bytes base, Bytes field, Bytes data, Bytes comment) {
    Arena *arena = &shard->arena;
    Bytes name = bytes_of_text(arena_format(arena, "%.*s.%.*s", BYTES_ARG(base), BYTES_ARG(field)));
    const char *path = name.size > TAR_NAME_SIZE ? pax_record("path", name, arena) : "";
    const char *remark = comment.size ? pax_record("comment", comment, arena) : "";
    if (*path || *remark)
        append_entry(&shard->record, 'x', bytes_of_text("PaxHeader"),
                     bytes_of_text(arena_format(arena, "%s%s", path, remark)));
    append_entry(&shard->record, '0', name, data);
}

static const char *label_field(const SourceInfo *source) {
    return pack_has_reals(source) ? "label" : source->label_kind == LABEL_CLASS ? "cls" : NULL;
}

static bool start(PackShard *shard, Error *error) {
    Buffer notes = {0}, entry = {0};
    pack_append_notes(shard->contents, label_field(shard->contents->source), "", &notes);
    append_entry(&entry, 'g', bytes_of_text("pax_global_header"),
                 bytes_of_text(pax_record("comment", buffer_bytes(&notes), &shard->arena)));
    bool ok = output_file_write(shard->files[0], entry.data, entry.size, error);
    buffer_free(&notes);
    buffer_free(&entry);
    return ok;
}

static bool finish(PackShard *shard, Error *error) {
    return output_file_write(shard->files[0], ZEROS, END_SIZE, error);
}

/* The key as WebDataset can take it: with no dot in its last name, no way out of the archive, and
 * no name that readers pass over. */
static Bytes safe_base(Bytes key, Arena *arena) {
    key = folders_path(!path_names_sample(key, true) ? key : path_stem(key));
    char *base = arena_text(arena, key);
    size_t folder = path_folder(key).size;
    for (size_t i = 0; i < key.size; i++)
        if (!base[i] || (base[i] == '.' && (i >= folder || i == 0 || base[i - 1] == '/')))
            base[i] = '_';
    MemberName name;
    TarMember member = {TAR_FILE, .name = bytes_of_text(arena_format(arena, "%s.txt", base))};
    if (!webdataset_name(&member, arena, &name))
        base = arena_format(arena, "-%s-", base);
    return bytes_of_text(base);
}

static Bytes unique_base(PackShard *shard, Bytes key) {
    Bytes base = safe_base(key, &shard->arena);
    while (name_table_find(&shard->names, base) != NAME_ABSENT)
        base = bytes_of_text(
            arena_format(&shard->arena, "%.*s_%" PRIu64, BYTES_ARG(base), shard->count));
    name_table_add(&shard->names, base);
    return base;
}

static Bytes label_text(const PackSample *sample, Arena *arena) {
    enum { LONGEST_REAL = 24 };
    size_t count = sample->reals.size / sizeof(float);
    if (!count)
        return bytes_of_text(arena_format(arena, "%" PRId64, sample->label));
    char *text = arena_alloc(arena, count * LONGEST_REAL), *end = text;
    for (size_t i = 0; i < count; i++) {
        float real;
        memcpy(&real, sample->reals.data + i * sizeof real, sizeof real);
        end += snprintf(end, LONGEST_REAL, "%s%.9g", i ? " " : "", real);
    }
    return bytes_of_text(text);
}

static const char *extension_of(Bytes file) {
    const char *codec = codec_name_of(file);
    return strcmp(codec, "jpeg") == 0 ? "jpg" : codec;
}

static Bytes member_of(const FieldRequest *field, Bytes value, Arena *arena) {
    const char *name = field->name;
    if (ROLES[field->role].form == FORM_PIXELS)
        name = arena_format(arena, "%s.%s", name, extension_of(value));
    return webdataset_field(bytes_of_text(name), arena);
}

/* A column with the label's name is left out: it is the one that the label came from. */
static bool append_fields(PackShard *shard, const PackSample *sample, Bytes base, Bytes image_field,
                          Error *error) {
    const SourceSettings *kept = shard->contents->settings;
    const char *label = label_field(shard->contents->source);
    if (label)
        append_member(shard, base, bytes_of_text(label), label_text(sample, &shard->arena),
                      (Bytes){0});
    if (sample->objects.size)
        append_member(shard, base, bytes_of_text(PACKED_OBJECTS_MEMBER), sample->objects,
                      (Bytes){0});
    for (int i = 0; i < kept->field_count; i++) {
        const FieldRequest *field = &kept->fields[i];
        Bytes member = member_of(field, sample->fields[i], &shard->arena);
        bool is_label = label && bytes_are(member, label);
        if (is_label && field->role == ROLE_CELL)
            continue;
        if (is_label || webdataset_image_rank(member) >= webdataset_image_rank(image_field))
            return FAIL(
                error, ERROR_USAGE, "its field '%s' would be taken for the %s; rename it with %s",
                field->name, is_label ? "label" : "image",
                field->role == ROLE_CELL ? arena_format(&shard->arena, "--emit other.%.*s=%s",
                                                        BYTES_ARG(member), field->where)
                                         : "--fields");
        append_member(shard, base, member, sample->fields[i], (Bytes){0});
    }
    return true;
}

static bool format(PackShard *shard, const PackSample *sample, Error *error) {
    Bytes image_field = bytes_of_text(extension_of(sample->image));
    if (!webdataset_image_rank(
            image_field)) /* an array, which readers would not take for the image */
        image_field = bytes_of_text("img");
    Bytes base = unique_base(shard, sample->key), comment = {0};
    if (!bytes_equal(base, sample->key))
        comment = bytes_of_text(
            arena_format(&shard->arena, PACK_KEY_COMMENT "%.*s", BYTES_ARG(sample->key)));
    append_member(shard, base, image_field, sample->image, comment);
    return append_fields(shard, sample, base, image_field, error);
}

/* Ours starts with the notes. A tool that adds members pads the end, or leaves an end within. */
static bool wrote(const char *path, const Settings *settings) {
    Error unwanted;
    Arena arena = {0};
    Window window = {.file = file_open(path, source_timeout(&settings->source), &unwanted)};
    TarMember member;
    bool is_ours = window.file && tar_read_member(&window, 0, &arena, &member, &unwanted) &&
                   pack_notes_fit(member.comment);
    uint64_t end = 0;
    while (is_ours && member.kind != TAR_END) {
        end = span_end(member.whole);
        arena_reset(&arena);
        is_ours = tar_read_member(&window, end, &arena, &member, &unwanted) &&
                  (member.kind == TAR_END || !member.follows_end);
    }
    is_ours = is_ours && end + END_SIZE == file_size(window.file);
    window_close(&window);
    arena_free(&arena);
    return is_ours;
}

const PackWriter PACK_TAR = {
    .extensions = {".tar"},
    .end_size = END_SIZE,
    .start = start,
    .format = format,
    .finish = finish,
    .wrote = wrote,
};
