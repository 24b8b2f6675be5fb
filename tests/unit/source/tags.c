#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "listing.h"

TestSuite(tags, .init = cr_redirect_stderr);

static void expect_tags(const char *text, const char *options, const char *expected) {
    Arena arena = {0};
    scratch_write_text("l", text);
    const char *listing = listing_of(arena_format(&arena, "l --label-type tags%s", options));
    cr_expect(strstr(listing, expected), "%s gave\n%s\nnot\n%s", text, listing, expected);
    arena_free(&arena);
}

#define HOT "a.jpg=0.00,1.00,1.00 b.jpg=0.00,0.00,0.00 c.jpg=1.00,0.00,0.00"

Test(tags, every_way_to_write_a_set_gives_the_same_labels) {
    static const char *const NAMED[] = {
        "image,tags\na.jpg,y x\nb.jpg,\nc.jpg,w w\n",
        "image,label\na.jpg,x|y\nb.jpg\nc.jpg,w\n",
        "image,label\na.jpg,x; y;\nb.jpg,\nc.jpg,w\n",
        "image,label\na.jpg,\"x, y\"\nb.jpg,\nc.jpg,w\n",
        "image,label\na.jpg,\"['x', 'y']\"\nb.jpg,[]\nc.jpg,['w']\n",
        "image,label\na.jpg,['x' 'y']\nb.jpg,[]\nc.jpg,[w]\n",
        "image,label\na.jpg,x\u00a0y\nb.jpg,\nc.jpg,\"w\tw\nw\"\n",
        "a.jpg x y\nb.jpg\nc.jpg w\n",
        "a.jpg,x,y\nb.jpg\nc.jpg,w\n",
    };
    for (size_t i = 0; i < COUNT_OF(NAMED); i++)
        expect_tags(NAMED[i], "", HOT " {w,x,y}");
    expect_tags("{\"image\":\"a.jpg\",\"label\":[\"x\",\"\\u0079\"]}\n"
                "{\"image\":\"b.jpg\",\"label\":null}\n{\"image\":\"c.jpg\",\"label\":\"w\"}",
                "", HOT " {w,x,y}");
    expect_tags("image,one,two\na.jpg,x,y z\nb.jpg,,\nc.jpg,,w\n", " --label one,two",
                HOT " {w,x,y z}");
    expect_tags("image,label\na.jpg,x, or so|y z\n", "", "has 3 cells");
    expect_tags("image;label\na.jpg;x, or so|y z\nb.jpg;\nc.jpg;w\n", "", HOT " {w,x, or so,y z}");
    expect_tags("image,label\na.jpg,2 1\nb.jpg,\nc.jpg,0\n", "", HOT);
    expect_tags("image,label\na.jpg,\"[1, 2]\"\nb.jpg,[]\nc.jpg,[0]\n", "", HOT);
    expect_tags("a.jpg 0\nb.jpg 0\nc.jpg 1 2\n", "", "c.jpg=0.00,1.00,1.00");
    cr_expect_stderr_eq_str("");
}

Test(tags, a_class_file_fixes_their_places) {
    scratch_write_text("names", "w\nx\ny\n");
    expect_tags("a.jpg y x\nb.jpg\n", " --classes names",
                "a.jpg=0.00,1.00,1.00 b.jpg=0.00,0.00,0.00");
    expect_tags("a.jpg 1\n", " --classes names", "a.jpg=0.00,1.00,0.00 {w,x,y}");
    expect_tags("image,label\na.jpg,\n", " --classes names", "a.jpg=0.00,0.00,0.00 {w,x,y}");
    expect_tags("a.jpg x z\n", " --classes names", "lacks the source's class 'z'");
    expect_tags("a.jpg 1 3\n", " --classes names", "has the class 3, but names names only 0 to 2");
}

Test(tags, parts_are_joined_by_name) {
    touch_all("d/w/c.jpg");
    scratch_write_text("hot.csv", "image,z,x\nb.jpg,1,0\n");
    expect_tags("a.jpg x y\n", " d", "a.jpg=0.00,1.00,1.00 w/c.jpg=1.00,0.00,0.00 {w,x,y}");
    scratch_write_text("names", "x\ny\nz\n");
    expect_listing("hot.csv --label z,x", "b.jpg=1.00,0.00 {z,x}");
    expect_listing("hot.csv --label z,x --label-type tags --classes names",
                   "b.jpg=0.00,0.00,1.00 {x,y,z}");
}

Test(tags, labels_that_are_multi_hot_stay_so) {
    expect_tags("image,label\na.jpg,0 1 1\nb.jpg,0 0 0\nc.jpg,1 0 0\n", "", HOT);
    expect_tags("a.jpg 0 1\nb.jpg 1 0\n", "", "a.jpg=0.00,1.00 b.jpg=1.00,0.00");
    expect_tags("a.jpg 0 1\n", "", "a.jpg=1.00,1.00");
}

Test(tags, faulty_ones_are_refused) {
    expect_tags("a.jpg 1\nb.jpg 0.2 0.8\n", "", "line 2: the tag '0.2' is not a name, nor");
    expect_tags("{\"image\": \"a.jpg\", \"label\": [\"x\\u0000\"]}", "", "holds a NUL");
    expect_tags("a.jpg -1\n", "", "line 1: the tag '-1'");
    expect_tags("a.jpg 1 2 3\nb.jpg N/A\n", "", "line 2: the label 'N/A' stands among numbers");
    expect_tags("image,label\na.jpg,[x y\n", "", "line 2: '[x y' is not a plain list of tags");
    expect_tags("image,label\na.jpg,\n", "", "shows no tags to count");
}

Test(tags, without_the_option_a_refusal_names_it) {
    static const char *const REFUSED[] = {"image,label\na.jpg,0 1\nb.jpg,2\n",
                                          "image,label\na.jpg,x\nb.jpg,\n",
                                          "image,label\na.jpg,0|1\nb.jpg,2\nc.jpg,1\nd.jpg,1\n",
                                          "{\"image\": \"a.jpg\", \"label\": [\"x\"]}"};
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++) {
        scratch_write_text("l", REFUSED[i]);
        expect_refusal("l", "error", "give --label-type tags");
    }
}
