/* Any bytes as a data.yaml, a YOLO label file, a Pascal VOC annotation, a column of objects, and
 * packed objects. Whatever is accepted must be sound, and must come back from packing as it was. */
#include <math.h>
#include <stdlib.h>

#include "source/container/packed_objects.h"
#include "source/labelled/voc_xml.h"
#include "source/labelled/yolo_rows.h"
#include "source/object_lists.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const ObjectFacts FACTS = {.details = DETAIL_BIT(DETAIL_COUNT) - 1};
static const ObjectScheme SCHEME = {.details = DETAIL_BIT(DETAIL_COUNT) - 1};

static void require(bool condition) {
    if (!condition)
        abort();
}

static void require_round_trip(const StoredSample *sample, Arena *arena) {
    Buffer first = {0}, second = {0};
    StoredSample read = {0};
    Error error;
    packed_objects_append(sample, &FACTS, &first);
    require(packed_objects_read(buffer_bytes(&first), &SCHEME, arena, &read, &error));
    packed_objects_append(&read, &FACTS, &second);
    require(bytes_equal(buffer_bytes(&first), buffer_bytes(&second)));
    buffer_free(&first);
    buffer_free(&second);
}

static void read_yaml(Bytes input, Arena *arena) {
    DataYaml data;
    Error error;
    if (!data_yaml_parse(input, arena, &data, &error))
        return;
    require(data.splits.count && data.entries[0].count);
    for (size_t i = 0; data.names && i < data.class_count; i++)
        require(data.names[i] != NULL);
    require(!data.flips || flip_order_is_sound(data.flips, data.point_count));
}

static void read_yolo(Bytes input, int point_numbers, Arena *arena) {
    DataYaml data = {
        .class_count = 2, .point_count = point_numbers, .point_numbers = point_numbers};
    YoloRows rows = {.data = &data};
    Error error;
    if (yolo_rows_parse(&rows, input, &error) && rows.boxes.size) {
        StoredSample sample = {.boxes = (Box *)rows.boxes.data,
                               .box_count = rows.boxes.size / sizeof(Box)};
        sample.details = details_unpack(buffer_bytes(&rows.details), sample.box_count, arena);
        require(sample.details && (uint64_t)sample.boxes->label < data.class_count);
        require_round_trip(&sample, arena);
    }
    yolo_rows_free(&rows);
}

static void read_voc(Bytes input) {
    NameTable names = {0};
    Buffer objects = {0};
    Error error;
    voc_xml_parse(input, &names, &objects, &(Size){0}, &error);
    for (size_t i = 0; i < objects.size / sizeof(VocObject); i++) {
        const Box *box = &((const VocObject *)objects.data)[i].box;
        require((uint64_t)box->label < names.count && isfinite(box->x1) && isfinite(box->y2));
    }
    name_table_free(&names);
    buffer_free(&objects);
}

static void read_column(Bytes input, Arena *arena) {
    ObjectLists lists = object_lists_of_json(input, arena);
    ObjectClasses classes = {0};
    object_classes_add_all(&classes, &lists, arena);
    object_classes_settle(&classes);
    StoredSample sample = {0};
    object_lists_read(&lists, &classes, (int)(input.size % BOX_ORDER_COUNT), arena, &sample);
    require_round_trip(&sample, arena);
    name_table_free(&classes.names);
}

static void read_packed(Bytes input, Arena *arena) {
    StoredSample sample = {0};
    Error error;
    Bytes trailer = packed_objects_take_trailer(&input);
    if (packed_objects_read(trailer.size ? trailer : input, &SCHEME, arena, &sample, &error))
        require_round_trip(&sample, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Bytes input = {data, size};
    read_yaml(input, &arena);
    read_yolo(input, 0, &arena);
    read_yolo(input, 2, &arena);
    read_yolo(input, 3, &arena);
    read_voc(input);
    read_column(input, &arena);
    read_packed(input, &arena);
    arena_free(&arena);
    return 0;
}
