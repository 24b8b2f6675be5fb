#include "source/list/path_advice.h"

#include "base/text.h"
#include "io/path.h"
#include "source/image_file.h"
#include "source/list/column_names.h"
#include "source/list/image_search.h"
#include "source/list/sample_table.h"

enum { MOST_ID_COLUMNS = 4 };

static void copy_first_cells(Rows *rows, Bytes *cells) {
    for (size_t i = 0; i < MOST_ID_COLUMNS; i++)
        cells[i] = arena_copy(&rows->arena, text_trim(rows_cell(rows, i)));
}

bool fail_for_bare_ids(Rows *rows, Bytes root) {
    Bytes first[MOST_ID_COLUMNS], last[MOST_ID_COLUMNS];
    const char *last_row = rows->first;
    for (rows_rewind(rows); rows_next(rows);)
        last_row = rows->row;
    if (rows->failed)
        return false;
    rows->next = last_row;
    rows_next(rows);
    copy_first_cells(rows, last);
    rows_rewind(rows);
    rows_next(rows);
    copy_first_cells(rows, first);
    for (size_t i = 0; i < MIN(rows->column_count, MOST_ID_COLUMNS); i++) {
        ImagePlace place;
        if (first[i].size && last[i].size &&
            image_search(&(ImageSearch){rows->path, root, first[i], last[i]}, &rows->arena, &place))
            return ROWS_FAIL(
                rows, "no cell is an image's path; the images are found with%s --path '{%s}%s'",
                place.root_option,
                *rows->columns[i] ? rows->columns[i] : arena_format(&rows->arena, "%zu", i + 1),
                place.extension ? place.extension : "");
    }
    return ROWS_FAIL(rows,
                     "no cell is an image's path; if this is a list, build the paths from its "
                     "columns, as in --path '{%s}.jpg'",
                     rows->columns[0]);
}

/* The template that gave the paths, without an extension; NULL where the cells hold that. */
static const char *template_stem(const Part *part, Bytes key, Arena *arena) {
    const char *column = ((const SampleTable *)part->state)->settings->path;
    Bytes template = bytes_of_text(column && strchr(column, '{') ? column : "");
    if (path_names_image(template))
        return arena_text(arena, path_stem(template));
    if (path_names_image(key))
        return NULL;
    if (template.size)
        return column;
    for (size_t i = 0; !column && i < part->info.column_count; i++) {
        if (column_name_rank(bytes_of_text(part->info.columns[i]), ROLE_PATH))
            column = part->info.columns[i];
    }
    return column ? arena_format(arena, "{%s}", column) : NULL;
}

static const char *advise(const Part *part, Arena *arena) {
    const SampleTable *table = part->state;
    ImageSearch search = {table->path, table->root, table_key_of(part, 0, arena),
                          table_key_of(part, part->info.count - 1, arena)};
    ImagePlace place;
    if (!image_search(&search, arena, &place))
        return NULL;
    if (!place.extension)
        return arena_format(arena, "they are found with%s", place.root_option);
    const char *stem = template_stem(part, search.first, arena);
    if (stem)
        return arena_format(arena, "they are found with%s --path '%s%s'", place.root_option, stem,
                            place.extension);
    return arena_format(arena, "the files end in %s, so correct the list%s%s", place.extension,
                        *place.root_option ? " and give" : "", place.root_option);
}

void note_absent_images(const Part *part) {
    const SampleTable *table = part->state;
    Arena arena = {0};
    const char *first = table_name_row(part, 0, &arena);
    if (!table->settings->quiet && part->info.count >= TABLE_SAMPLES_TRIED &&
        !path_is_url(bytes_of_text(first)) && !table_finds_images(part)) {
        const char *advice = advise(part, &arena);
        notice("%s: %s and other images that it names don't exist; %s", table->path, first,
               advice ? advice : "--root sets where paths start");
    }
    arena_free(&arena);
}
