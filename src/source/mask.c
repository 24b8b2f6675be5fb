#include "source/mask.h"

#include "base/url.h"
#include "io/path.h"
#include "source/image_file.h"

static const char KEY[] = "{key}";

enum { SAMPLES_TRIED = 4 };

static Bytes without_first_folder(Bytes path) {
    size_t size = path_top(path).size;
    return size < path.size ? bytes_after(path, size + 1) : path;
}

static const char *mask_path(const MaskRule *rule, Bytes key, Arena *arena) {
    if (!rule->keeps_extension && path_names_image(key))
        key = path_stem(key);
    for (int i = 0; i < rule->folders_dropped; i++)
        key = without_first_folder(key);
    const char *path = "";
    const char *rest = rule->template;
    for (const char *found; (found = strstr(rest, KEY)); rest = found + strlen(KEY))
        path = arena_format(arena, "%s%.*s%.*s%s", path, (int)(found - rest), rest, BYTES_ARG(key),
                            strstr(found + 1, KEY) ? "" : found + strlen(KEY));
    return path_below(arena, rule->base, bytes_of_text(path));
}

/* Empty where the record is bad, which is reported when the sample is read. */
static Bytes key_of(const OpenPart *part, uint64_t row, Arena *arena) {
    if (part->format->key_of)
        return part->format->key_of(&part->part, row, arena);
    File *file = NULL;
    Sample sample;
    Error unwanted;
    bool ok = part_read_sample(part, row, &file, arena, &sample, &unwanted);
    file_close(file);
    return ok ? sample.key : bytes_of_text("");
}

Extent mask_locate(const OpenPart *part, uint64_t row, Arena *arena) {
    return (Extent){.path = mask_path(&part->mask, key_of(part, row, arena), arena),
                    .size = EXTENT_WHOLE_FILE};
}

/* The nearest place, and the fullest key, that lead to a file. */
static bool fit_rule(OpenPart *part, const Bytes *bases, size_t base_count, Bytes key,
                     Arena *scratch) {
    MaskRule *rule = &part->mask;
    int folders = 0;
    for (size_t i = 0; i < key.size; i++)
        folders += key.data[i] == '/';
    for (size_t i = 0; i < base_count; i++) {
        for (int form = 0; form < 2 * (folders + 1); form++) {
            *rule = (MaskRule){rule->template, bases[i], form / 2, form % 2};
            if (path_is_file(mask_path(rule, key, scratch), part->timeout))
                return true;
        }
    }
    return false;
}

/* The source's own folders come before the current one, which may hold another split's masks. */
static bool find_rule(OpenPart *part, const char *root, Arena *arena, Error *error) {
    Bytes path = bytes_of_text(part_path(part));
    Bytes folder = part->facts.is_folder ? path : path_folder(url_before_query(path));
    Bytes here = bytes_of_text("");
    Bytes bases[] = {root ? bytes_of_text(root) : folder, folder, here, path_parent(arena, folder)};
    Arena scratch = {0};
    bool found = false;
    uint64_t count = part->part.info.count;
    for (uint64_t i = 0; !found && i < MIN(count, SAMPLES_TRIED); i++) {
        Bytes key = key_of(part, i * count / MIN(count, SAMPLES_TRIED), &scratch);
        found = fit_rule(part, bases, COUNT_OF(bases), key, &scratch);
    }
    if (!found) {
        MaskRule plain = {.template = part->mask.template};
        error_set(error, ERROR_DATA,
                  "--mask: can't find %s, the mask of %s, from the current folder or from the "
                  "source's; correct the template",
                  mask_path(&plain, key_of(part, 0, &scratch), &scratch),
                  part->format->name_row(&part->part, 0, &scratch));
    }
    arena_free(&scratch);
    return found;
}

bool masks_find(PartList parts, const SourceSettings *settings, Arena *arena, Error *error) {
    if (!strstr(settings->mask, KEY))
        return FAIL(error, ERROR_USAGE, "--mask: '%s' lacks {key}; write it like 'masks/{key}.png'",
                    settings->mask);
    for (OpenPart *part = parts.items; part < parts.items + parts.count; part++) {
        part->mask.template = settings->mask;
        if (part->part.info.is_stream)
            return FAIL(error, ERROR_USAGE, "--mask: %s is a stream, since %s; unpack it first",
                        part_path(part), part->part.info.stream_cause);
        if (!find_rule(part, settings->root, arena, error))
            return false;
    }
    return true;
}
