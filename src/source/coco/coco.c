/* COCO's annotation files, numbered and labelled as torchvision's CocoDetection does it: images by
 * id, and each one's boxes in the file's order, crowds too, with category ids for classes.
 * In a file without a box, the categories are the images' labels. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"
#include "io/path.h"
#include "io/text_file.h"
#include "source/coco/coco_file.h"
#include "source/formats.h"
#include "source/list/sample_table.h"

#define NO_ANNOTATION SIZE_MAX

typedef struct {
    const SampleTable *opening;
    CocoFile coco;
    size_t *first, *next; /* each id's annotations, as a chain */
    NameTable columns;
    Buffer scratch, tags, details;
    size_t unlabelled, with_more_classes; /* images */
    Arena arena, row_arena;
} Building;

static const CocoAnnotation *annotation_at(const Building *building, size_t number) {
    return (const CocoAnnotation *)building->coco.annotations.data + number;
}

static void chain_annotations(Building *building) {
    size_t count = building->coco.annotations.size / sizeof(CocoAnnotation);
    size_t id_bytes = building->coco.ids.count * sizeof(size_t);
    building->first = memset(arena_alloc(&building->arena, id_bytes), 0xff, id_bytes);
    building->next = arena_alloc(&building->arena, count * sizeof(size_t));
    for (size_t i = count; i-- > 0;) {
        size_t *first = &building->first[annotation_at(building, i)->id];
        building->next[i] = *first;
        *first = i;
    }
}

/* Numbers come before names. */
static int compare_images(const void *a, const void *b, void *ids) {
    const char *left = name_table_get(ids, ((const CocoImage *)a)->id);
    const char *right = name_table_get(ids, ((const CocoImage *)b)->id);
    int64_t x;
    int64_t y;
    bool x_is_number = text_to_integer(bytes_of_text(left), &x);
    bool y_is_number = text_to_integer(bytes_of_text(right), &y);
    if (x_is_number != y_is_number)
        return y_is_number - x_is_number;
    return x_is_number && x != y ? (x > y) - (x < y) : strcmp(left, right);
}

static bool choose_columns(Building *building, TableBuilder *table, Error *error) {
    NameTable *columns = &building->columns;
    if (building->coco.counts[COCO_CAPTION]) {
        name_table_add(columns, bytes_of_text("caption"));
        name_table_add(columns, bytes_of_text("captions"));
        name_table_add(columns, bytes_of_text("txt"));
    }
    name_table_add(columns, bytes_of_text("image_id"));
    const CocoImage *first = (const CocoImage *)building->coco.images.data;
    JsonItems members = json_items(coco_text(&building->coco, first->object));
    for (Bytes name, value; json_next(&members, &name, &value);)
        name_table_add(columns, json_text(name, &building->arena));
    buffer_append(&table->columns, columns->text.data, columns->text.size);

    const SourceSettings *settings = building->opening->settings;
    for (int i = 0; i < settings->column_count; i++) {
        if (name_table_find(columns, bytes_of_text(settings->columns[i])) != NAME_ABSENT)
            continue;
        for (size_t j = 0; j < columns->count; j++)
            buffer_format(&building->scratch, "%s%s", j ? ", " : "", name_table_get(columns, j));
        return FAIL(error, ERROR_USAGE, "%s: %s has no column '%s'; its columns are %s",
                    settings->column_options[i], building->opening->path, settings->columns[i],
                    building->scratch.data);
    }
    return true;
}

/* All of them, a line each; or else the first as it is. */
static Bytes captions_of(Building *building, const CocoImage *image, bool all) {
    Buffer *lines = &building->scratch;
    lines->size = 0;
    for (size_t i = building->first[image->id]; i != NO_ANNOTATION; i = building->next[i]) {
        if (annotation_at(building, i)->kind != COCO_CAPTION)
            continue;
        Bytes caption = coco_text(&building->coco, annotation_at(building, i)->caption);
        if (!all)
            return caption;
        buffer_append(lines, "\n", lines->size > 0);
        uint8_t *line = buffer_extend(lines, caption.size);
        for (size_t j = 0; j < caption.size; j++)
            line[j] = caption.data[j] == '\n' ? ' ' : caption.data[j];
    }
    return buffer_bytes(lines);
}

static Bytes member_of(Building *building, const CocoImage *image, const char *name) {
    Bytes value;
    return json_find(coco_text(&building->coco, image->object), name, &value)
               ? json_text(value, &building->row_arena)
               : bytes_of_text("");
}

static Bytes field_of(Building *building, const CocoImage *image, const char *column) {
    bool all = strcmp(column, "captions") == 0;
    bool first = strcmp(column, "caption") == 0 || strcmp(column, "txt") == 0;
    if (building->coco.counts[COCO_CAPTION] && (all || first))
        return captions_of(building, image, all);
    return member_of(building, image, strcmp(column, "image_id") == 0 ? "id" : column);
}

/* LVIS gives only a URL, which ends in the split's folder and the name. */
static Bytes path_of(Building *building, const CocoImage *image) {
    Bytes name = text_trim(member_of(building, image, "file_name"));
    if (name.size == 0) {
        Bytes url = member_of(building, image, "coco_url");
        size_t skipped = path_parent(&building->row_arena, path_folder(url)).size;
        name = skipped < url.size ? bytes_after(url, skipped) : name;
    }
    char *path = arena_text(&building->row_arena, name);
    path_use_slashes(path);
    return bytes_of_text(path);
}

/* An image without a category gets -1, the usual mark of no class. */
static void add_label(Building *building, const CocoImage *image, TableBuilder *table) {
    int64_t first = -1;
    bool has_more = false;
    for (size_t i = building->first[image->id]; i != NO_ANNOTATION; i = building->next[i]) {
        if (annotation_at(building, i)->kind != COCO_CLASS)
            continue;
        int64_t label = annotation_at(building, i)->box.label;
        first = first < 0 ? label : first;
        has_more |= label != first;
        buffer_append(&building->tags, &label, sizeof label);
        table->class_count = MAX(table->class_count, (uint64_t)label + 1);
    }
    bool is_class = table->label_kind == LABEL_CLASS;
    building->unlabelled += is_class && first < 0;
    building->with_more_classes += is_class && has_more;
    int64_t tags_end = (int64_t)(building->tags.size / sizeof(int64_t));
    buffer_append(&table->labels, is_class ? &first : &tags_end, sizeof(int64_t));
}

static int stated_side(Building *building, const CocoImage *image, const char *name) {
    return table_parse_side(member_of(building, image, name));
}

static void add_objects(Building *building, const CocoImage *image, TableBuilder *table) {
    Buffer *boxes = &building->scratch, *details = &building->details;
    boxes->size = details->size = 0;
    for (size_t i = building->first[image->id]; i != NO_ANNOTATION; i = building->next[i]) {
        const CocoAnnotation *object = annotation_at(building, i);
        if (object->kind != COCO_BOX)
            continue;
        buffer_append(boxes, &object->box, sizeof(Box));
        buffer_append(details, building->coco.details.packed.data + object->details.start,
                      object->details.size);
    }
    Size stated = {stated_side(building, image, "width"), stated_side(building, image, "height")};
    table_add_boxes_on(table, (const Box *)boxes->data, boxes->size / sizeof(Box), stated);
    if (table->objects.details)
        table_add_details(table, buffer_bytes(details));
}

static bool add_row(Building *building, const CocoImage *image, TableBuilder *table, Error *error) {
    arena_reset(&building->row_arena);
    Bytes path = path_of(building, image);
    bool is_repeated = table->count && image[-1].id == image->id;
    if (path.size == 0 || is_repeated)
        return FAIL(error, ERROR_DATA, "%s: the image with the id %s %s", building->opening->path,
                    name_table_get(&building->coco.ids, image->id),
                    is_repeated ? "is listed twice; give each its own id" : "has no \"file_name\"");
    table_add_row(table, path);
    const SourceSettings *settings = building->opening->settings;
    for (int i = 0; i < settings->column_count; i++)
        table_add_field(table, field_of(building, image, settings->columns[i]));
    if (table->has_boxes)
        add_objects(building, image, table);
    if (table->label_kind != LABEL_NONE)
        add_label(building, image, table);
    return true;
}

/* A category that is used but not described is named by its id. */
static void name_classes(Building *building, TableBuilder *table) {
    const CocoFile *coco = &building->coco;
    const CocoCategory *categories = (const CocoCategory *)coco->categories.data;
    size_t count = coco->categories.size / sizeof *categories;
    if (count == 0 || (!table->has_boxes && table->label_kind == LABEL_NONE))
        return;
    for (size_t i = 0; i < count; i++)
        table->class_count = MAX(table->class_count, (uint64_t)categories[i].number + 1);
    const char **names = arena_calloc(&building->arena, table->class_count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[categories[i].number] =
            arena_text(&building->arena, coco_text(coco, categories[i].name));
    for (size_t i = 0; i < coco->annotations.size / sizeof(CocoAnnotation); i++) {
        const CocoAnnotation *annotation = annotation_at(building, i);
        int64_t number = annotation->box.label;
        if (annotation->kind != COCO_CAPTION && (uint64_t)number < table->class_count &&
            (!names[number] || !*names[number]))
            names[number] = arena_format(&building->arena, "%" PRId64, number);
    }
    for (size_t i = 0; i < table->class_count; i++)
        buffer_format(&table->class_names, "%s%c", names[i] ? names[i] : "", '\0');
}

static void choose_labels(const Building *building, TableBuilder *table) {
    const size_t *counts = building->coco.counts;
    table->has_boxes = counts[COCO_BOX] || !(counts[COCO_CAPTION] || counts[COCO_CLASS]);
    if (table->has_boxes) {
        Bytes order = coco_details_flip_order(&building->coco.details);
        table->objects = building->coco.details.facts;
        buffer_append(&table->flip_order, order.data, order.size);
    }
    if (table->has_boxes || !counts[COCO_CLASS])
        return;
    bool wants_tags = building->opening->settings->label_type == LABEL_TYPE_TAGS;
    table->label_kind = wants_tags ? LABEL_TAGS : LABEL_CLASS;
    table->label_width = 1;
    if (wants_tags)
        buffer_append(&table->labels, &(int64_t){0}, sizeof(int64_t));
}

static void tell_of_losses(const Building *building, TableBuilder *table) {
    const CocoFile *coco = &building->coco;
    const struct {
        size_t count;
        const char *what;
    } losses[] = {
        {coco->ids.count - table->count, "the annotations of %zu images that it doesn't list"},
        {table->has_boxes ? coco->counts[COCO_CLASS] : 0, "%zu annotations without a \"bbox\""},
        {building->with_more_classes,
         "all but the first category of %zu images, which --label-type tags keeps"},
    };
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        if (!losses[i].count)
            continue;
        buffer_format(&table->left_out, "%s", table->left_out.size ? ", and " : "passed over ");
        buffer_format(&table->left_out, losses[i].what, losses[i].count);
    }
    if (building->unlabelled)
        TABLE_NOTICE(table, "%zu images have no category, and get the label -1",
                     building->unlabelled);
}

static bool fill_table(Building *building, TableBuilder *table, Error *error) {
    CocoFile *coco = &building->coco;
    CocoImage *images = (CocoImage *)coco->images.data;
    size_t count = coco->images.size / sizeof *images;
    qsort_r(images, count, sizeof *images, compare_images, &coco->ids);
    chain_annotations(building);
    choose_labels(building, table);
    if (!choose_columns(building, table, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!add_row(building, &images[i], table, error))
            return false;
    }
    name_classes(building, table);
    if (table->label_kind == LABEL_TAGS)
        buffer_append(&table->labels, building->tags.data, building->tags.size);
    tell_of_losses(building, table);
    return true;
}

static bool build_table(const SampleTable *opening, TableBuilder *table, Error *error) {
    Building building = {.opening = opening};
    bool ok =
        coco_file_read(opening->path, source_timeout(opening->settings), &building.coco, error) &&
        fill_table(&building, table, error);
    coco_file_free(&building.coco);
    name_table_free(&building.columns);
    buffer_free(&building.scratch);
    buffer_free(&building.tags);
    buffer_free(&building.details);
    arena_free(&building.arena);
    arena_free(&building.row_arena);
    return ok;
}

/* For annotations/instances_val2017.json the images are in val2017; exporters have other habits. */
static bool find_root(Part *part, Error *error) {
    SampleTable *table = part->state;
    Arena *arena = &table->arena;
    Bytes here = table->root;
    Bytes above = path_parent(arena, here);
    const char *split = arena_text(arena, path_name(bytes_of_text(table->path)));
    split = strrchr(split, '_') ? strrchr(split, '_') + 1 : split;
    split = arena_format(arena, "%.*s", (int)strcspn(split, "."), split);
    const char *images_of_split = arena_format(arena, "images/%s", split);
    const struct {
        Bytes folder;
        const char *below;
    } places[] = {{here, split},     {here, images_of_split}, {here, ""},
                  {here, "images"},  {above, split},          {above, images_of_split},
                  {above, "images"}, {here, "data"},          {above, ""}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        table->root =
            bytes_of_text(path_join(arena, places[i].folder, bytes_of_text(places[i].below)));
        if (table_finds_images(part))
            return true;
    }
    return FAIL(error, ERROR_DATA,
                "%s: can't find its images, such as %.*s; give their folder with --root",
                table->path, BYTES_ARG(table_key_of(part, 0, arena)));
}

static bool open_coco(const PartRequest *request, Part *part, Error *error) {
    if (!table_open(request, COCO_FORMAT.name, build_table, part, error))
        return false;
    if (request->settings->root || find_root(part, error))
        return true;
    table_close(part);
    return false;
}

/* One object with one of COCO's arrays, which the head may cut short. */
static bool probe_coco(const Probe *probe) {
    static const char *const SECTIONS[] = {"images", "annotations", "categories", "licenses"};
    Buffer text = {0};
    bool has_section = false;
    bool is_row = !text_file_head(probe->head, &text);
    JsonItems members = json_items(buffer_bytes(&text));
    for (bool more = !is_row; more;) {
        Bytes name = {0};
        Bytes value;
        more = json_next(&members, &name, &value);
        is_row |= json_string_is(name, "file_name");
        for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
            has_section |= json_string_is(name, SECTIONS[i]);
    }
    is_row |= !members.failed && json_take_mark(&members.rest, '{');
    buffer_free(&text);
    return has_section && !is_row;
}

const SourceFormat COCO_FORMAT = {"coco", probe_coco, open_coco, READS_TABLE_ROWS};
