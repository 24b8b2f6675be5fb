#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "listing.h"

TestSuite(annotations, .init = cr_redirect_stderr);

#define IMAGES                                                                                     \
    "\"images\": [{\"id\": 10, \"file_name\": \"b.jpg\"}, {\"id\": 9, \"file_name\": \"a.jpg\"}]"
#define BOX(image, category)                                                                       \
    "{\"segmentation\": [[1, 2.5]], \"image_id\": " #image ", \"bbox\": [1, 2, 3.5, 4], "          \
    "\"category_id\": " #category "}"

static const char INSTANCES[] =
    "{\"info\": {}, \"annotations\": [" BOX(10, 3) ", " BOX(77, 1) ", " BOX(
        10,
        1) "], " IMAGES
           ", \"categories\": [{\"id\": 3, \"name\": \"car\"}, {\"id\": 1, \"name\": \"person\"}]}";

Test(annotations, coco_images_go_by_id_with_boxes_in_file_order) {
    touch_all("val2017/a.jpg");
    scratch_write_text("annotations/instances_val2017.json", INSTANCES);
    expect_listing("annotations/instances_val2017.json --emit image_id",
                   "a.jpg|9 b.jpg|10[3:1,2,4.5,6][1:1,2,4.5,6] {,person,,car}");
    scratch_write_text("classes", "car\nperson\n");
    expect_listing("annotations/instances_val2017.json --classes classes",
                   "a.jpg b.jpg[0:1,2,4.5,6][1:1,2,4.5,6] {car,person}");
}

Test(annotations, coco_captions_are_fields) {
    touch_all("a.jpg");
    scratch_write_text("c.json", "{" IMAGES ", \"annotations\": [{\"image_id\": 9, \"caption\": "
                                 "\"one\"}, {\"image_id\": 9, \"caption\": \"t\\nwo\"}]}");
    expect_listing("c.json --emit caption,captions", "a.jpg|one|one\nt wo b.jpg||");
    expect_listing("c.json --emit txt", "a.jpg|one b.jpg|");
    expect_refusal("c.json --emit score", "usage",
                   "its columns are caption, captions, txt, image_id");
}

Test(annotations, coco_faults_are_named) {
    scratch_write_text("lost.json", INSTANCES);
    expect_refusal("lost.json", "error", "can't find its images, such as a.jpg; give their folder");
    scratch_write("cut.json", INSTANCES, 100);
    expect_refusal("cut.json", "error", "cut.json: line 1: the JSON is cut short");
    scratch_write_text("box.json", "{" IMAGES ",\n\"annotations\": [{\"image_id\": 9, \"bbox\": "
                                   "[1], \"category_id\": 1}]}");
    expect_refusal("box.json", "error", "box.json: line 2: a \"bbox\" is not four numbers");
    scratch_write_text("deep.json", "{" IMAGES ",\n\"info\": " TOO_DEEP "}");
    expect_refusal("deep.json", "error", "deep.json: line 2: the JSON is nested more than 64 deep");
}

Test(annotations, coco_is_read_through_a_window) {
    Buffer text = {0};
    buffer_format(&text, "{" IMAGES ", \"annotations\": [");
    for (int i = 0; i < 5; i++)
        buffer_format(&text, "{\"image_id\": 9, \"caption\": \"%d\", \"pad\": \"%*s\"},\n", i,
                      10 << 20, "");
    size_t size = text.size;
    buffer_format(&text, "{\"image_id\": 10, \"caption\": \"last\"}]}");
    scratch_write("large.json", text.data, text.size);
    expect_listing("large.json --root . --emit captions", "a.jpg|0\n1\n2\n3\n4 b.jpg|last");
    scratch_write("cut.json", text.data, size + 5);
    expect_refusal("cut.json", "error", "line 6: the JSON is cut short");
    buffer_free(&text);
}
