#include "sample/paths.h"

#include <limits.h>

#include "base/text.h"
#include "io/file.h"
#include "io/path.h"
#include "source/image_file.h"

static Bytes shaped_key(const PathRule *rule, Bytes key) {
    if (!rule->keeps_extension && path_names_sample(key, true))
        key = path_stem(key);
    for (int i = 0; i < rule->folders_dropped && path_top(key).size < key.size; i++)
        key = bytes_after(key, path_top(key).size + 1);
    return key;
}

static bool is_one_line(Bytes cell) {
    for (size_t i = 0; i < cell.size; i++) {
        if (cell.data[i] < ' ' || i == PATH_MAX)
            return false;
    }
    return true;
}

static bool read_cell(const TemplatePiece *piece, const StoredSample *stored, Arena *arena,
                      Bytes *text, Error *error) {
    Bytes cell = stored->fields[piece->column];
    cell = cell.size ? text_trim(cell) : cell;
    if (!cell.size || !is_one_line(cell))
        return FAIL(error, ERROR_DATA, "'%s' holds no path", piece->name);
    char *path = arena_text(arena, cell);
    path_use_slashes(path);
    *text = bytes_of_text(path);
    return true;
}

static bool fill_in(const PathRule *rule, const Template *template, const StoredSample *stored,
                    Arena *arena, Bytes *path, Error *error) {
    Bytes cells[LIMIT_FIELDS], key = shaped_key(rule, stored->key);
    for (const TemplatePiece *piece = template->pieces; piece < template->pieces + template->count;
         piece++) {
        if (piece->column != TEMPLATE_KEY &&
            !read_cell(piece, stored, arena, &cells[piece->column], error))
            return false;
    }
    const TemplatePiece *lacking = NULL;
    *path = template_fill(template, key, cells, arena, &lacking);
    if (!lacking)
        return true;
    /* Left as it is, the path would often be the image's own. */
    Bytes value = lacking->column == TEMPLATE_KEY ? key : cells[lacking->column];
    return FAIL(error, ERROR_DATA, "its %s '%.*s' has no '%.*s' to replace", lacking->name,
                BYTES_ARG(value), BYTES_ARG(lacking->old));
}

static bool holds_file(const PathRule *rule, const FieldRequest *field, Bytes cell) {
    if (field->is_template || rule->has_only_paths || !cell.size)
        return false;
    Bytes text = text_trim(cell);
    return !is_one_line(text) || !path_names_sample(text, true);
}

bool path_rule_locate(const PathRule *rule, const FieldRequest *field, const StoredSample *stored,
                      Arena *arena, Extent *extent, Error *error) {
    Bytes cell = field->is_template ? (Bytes){0} : stored->fields[field->path.pieces->column];
    if (holds_file(rule, field, cell)) {
        *extent = (Extent){.memory = cell.data, .size = cell.size};
        return true;
    }
    if (!field->is_template && !cell.size)
        return FAIL(error, ERROR_DATA, "'%s' is missing or empty", field->where);
    Bytes path;
    if (!fill_in(rule, &field->path, stored, arena, &path, error))
        return false;
    path = bytes_after(path, rule->drops_slash && bytes_start_with(path, "/", 1));
    *extent = (Extent){.path = path_below(arena, rule->base, path), .size = EXTENT_WHOLE_FILE};
    return true;
}

/* A key whose folder is rewritten says by itself where the file lies. */
static int droppable_folders(const FieldRequest *field, Bytes key) {
    bool uses_key = false;
    for (const TemplatePiece *piece = field->path.pieces; field->is_template && piece->name;
         piece++) {
        if (piece->column == TEMPLATE_KEY && piece->old.size &&
            memmem(key.data, path_folder(key).size, piece->old.data, piece->old.size))
            return 0;
        uses_key |= piece->column == TEMPLATE_KEY;
    }
    int folders = 0;
    for (size_t i = 0; uses_key && i < key.size; i++)
        folders += key.data[i] == '/';
    return folders;
}

static bool leads_to_file(const PathRule *rule, const SourceSettings *settings,
                          const FieldRequest *field, const StoredSample *stored, Arena *arena) {
    Extent extent;
    Error unwanted;
    return path_rule_locate(rule, field, stored, arena, &extent, &unwanted) &&
           (!extent.path || path_is_file(extent.path, source_timeout(settings)));
}

/* The source's own folders come before the current one, which may hold another split's files. */
bool path_rule_find(const SourceSettings *settings, const PartFacts *part,
                    const FieldRequest *field, const StoredSample *stored, Arena *arena,
                    PathRule *rule) {
    Bytes root = settings->root ? bytes_of_text(settings->root) : part->folder;
    Bytes bases[] = {root, part->folder, bytes_of_text(""), path_parent(arena, part->folder)};
    int forms = 2 * (droppable_folders(field, stored->key) + 1);
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        for (int form = 0; form < forms; form++) {
            *rule = (PathRule){bases[i], form / 2, form % 2, .has_only_paths = part->is_listed};
            if (leads_to_file(rule, settings, field, stored, arena))
                return true;
        }
    }
    *rule =
        (PathRule){root, .drops_slash = settings->root != NULL, .has_only_paths = part->is_listed};
    if (settings->root && leads_to_file(rule, settings, field, stored, arena))
        return true;
    rule->drops_slash = false;
    return false;
}
