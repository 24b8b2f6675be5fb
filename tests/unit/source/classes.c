#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "listing.h"

TestSuite(classes, .init = cr_redirect_stderr);

Test(classes, names_are_joined_over_parts) {
    touch_all("x/ant/1.jpg x/cat/2.jpg y/bee/3.jpg");
    scratch_write_text("z.csv", "4.jpg,cat\n");
    expect_listing("x y z.csv", "ant/1.jpg=0 cat/2.jpg=2 bee/3.jpg=1 4.jpg=2 {ant,bee,cat}");

    Opened opened;
    int64_t classes[4];
    opened_open(&opened, "{x,y} z.csv");
    cr_assert(source_read_classes(opened.source, classes, &opened.error));
    cr_expect_arr_eq(classes, ((int64_t[]){0, 2, 1, 2}), sizeof classes);
    cr_expect_str_eq(source_info(opened.source)->format, "mixed");
    opened_close(&opened);
}

Test(classes, kinds_of_label_must_agree) {
    touch_all("flat/1.jpg");
    scratch_write_text("whole.txt", "a.jpg 3\n");
    scratch_write_text("real.txt", "b.jpg 0.5\n");
    expect_listing("whole.txt real.txt", "a.jpg=3.00 b.jpg=0.50");
    expect_listing("whole.txt --label-type float", "a.jpg=3.00");
    expect_listing("flat whole.txt --label none", "1.jpg a.jpg");
    expect_refusal("flat whole.txt", "error", "flat has no labels, but whole.txt has one number");
}

Test(classes, a_class_file_is_read_as_people_save_it) {
    static const char *const FORMS[] = {
        "cat\nbee\nant\n",
        "\xef\xbb\xbf cat \r\n\r\n\"bee\",,\r\nant",
        "Class Name\ncat\nbee\nant\n",
        "Our three classes\n\ncat\nbee\nant\n",
        "```\ncat\nbee\nant\n```\n",
        "# classes\ncat\nbee\nant\n",
        "id;name\n2;ant\n0;cat\n1;bee\n",
        "id,name,legs\n0,cat,4\n1,bee,6\n2,ant,6\n",
        "ant 2\nbee 1\ncat 0\n",
        "0: cat\n1: bee\n2: ant\n",
        "cat house cat, Felis\nbee honey bee\nant emmet\n",
        "[\"cat\", \"bee\", \"ant\"]",
        "[{\"name\": \"cat\"}, {\"legs\": 6, \"name\": \"bee\"}, {\"id\": \"ant\"}]",
        "{\"ant\": \"2\", \"bee\": \"1\", \"cat\": \"0\"}",
        "{\"ant\": 2, \"bee\": 1, \"cat\": 0}",
        "{\"0\": [\"cat\", \"Felis\"], \"1\": \"bee\", \"2\": [\"n2\", \"ant\"]}",
    };
    touch_all("d/ant/1.jpg d/cat/2.jpg");
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        scratch_write_text("classes", FORMS[i]);
        const char *listing = listing_of("d --classes classes");
        cr_expect_str_eq(listing, "ant/1.jpg=2 cat/2.jpg=0 {cat,bee,ant}", "%s gave %s", FORMS[i],
                         listing);
    }
}

Test(classes, faulty_json_is_not_read_as_lines) {
    scratch_write_text("list.txt", "a.jpg 1\n");
    scratch_write_text("cut", "[\n\"cat\",\n\"bee\",\n");
    scratch_write_text("python", "{0: 'cat',\n 1: 'bee'}\n");
    scratch_write_text("deep", TOO_DEEP);
    scratch_write_text("fenced", "```json\n[\n\"cat\",\n\"bee\"\n]\n```\n");
    scratch_write_text("commented", "// ours\n{\"cat\": 0, \"bee\": 1}\n");
    expect_refusal("list.txt --classes fenced", "error", "fenced: line 2: JSON starts here");
    expect_refusal("list.txt --classes commented", "error", "line 2: JSON starts here");
    scratch_write_text("lines", "[none]\nbee\n");
    expect_refusal("list.txt --classes cut", "error", "cut: line 3: the JSON is cut short");
    expect_refusal("list.txt --classes python", "error", "python: line 1: not valid JSON");
    expect_refusal("list.txt --classes deep", "error", "nested more than 64 deep");
    expect_listing("list.txt --classes lines", "a.jpg=1 {[none],bee}");
}

Test(classes, a_table_names_numbered_labels) {
    scratch_write_text("list.txt", "a.jpg 1\n");
    scratch_write_text("wide", "id,name,note\n1,bee,x\n0,cat,y\n");
    scratch_write_text("long", "id,name\n1,bee\n0,cat, Felis\n");
    scratch_write_text("stray", "Animals\nid,name\n1,bee\n0,cat\n");
    scratch_write_text("grades", "grade 0\ngrade 1\nother\n");
    expect_listing("list.txt --classes wide", "a.jpg=1 {cat,bee}");
    expect_listing("list.txt --classes long", "a.jpg=1 {cat, Felis,bee}");
    expect_refusal("list.txt --classes stray", "error", "stray: line 1: 'Animals' has no number");
    expect_listing("list.txt --classes grades", "a.jpg=1 {grade 0,grade 1,other}");
}

Test(classes, a_name_may_end_in_a_number) {
    scratch_write_text("list.csv", "a.jpg,grade 2\n");
    scratch_write_text("classes", "grade 1\ngrade 2\n");
    expect_listing("list.csv --classes classes", "a.jpg=1 {grade 1,grade 2}");
}

Test(classes, a_class_outside_the_file_is_an_error) {
    touch_all("d/ant/1.jpg d/cat/2.jpg");
    scratch_write_text("list.txt", "a.jpg 0\nb.jpg 2\n");
    scratch_write_text("two", "ant\nCat\n");
    scratch_write_text("twice", "ant\ncat\nant\n");
    expect_refusal("d --classes two", "error", "class 'cat'; add it, or correct 'Cat'");
    expect_refusal("d --classes twice", "error", "twice: line 3: 'ant' is named twice");
    expect_refusal("list.txt --classes two", "error", "has the class 2, but two names only 0 to 1");
    expect_listing("list.txt --classes twice", "a.jpg=0 b.jpg=2 {ant,cat,ant}");
}

static uint64_t fingerprint_of(const char *words) {
    Opened opened;
    opened_open(&opened, words);
    cr_assert_not_null(opened.source, "%s", opened.error.message);
    uint64_t fingerprint = source_info(opened.source)->fingerprint;
    opened_close(&opened);
    return fingerprint;
}

Test(classes, the_fingerprint_follows_numbering_and_labels_but_not_place) {
    touch_all("x/a/1.jpg x/b/2.jpg copy/a/1.jpg copy/b/2.jpg moved/a/2.jpg moved/b/1.jpg");
    scratch_write_text("reversed", "b\na\n");
    scratch_write_text("one.txt", "a.jpg 1\n");
    scratch_write_text("two.txt", "a.jpg 2\n");
    cr_expect_eq(fingerprint_of("x"), fingerprint_of("copy/"));
    cr_expect_neq(fingerprint_of("x"), fingerprint_of("moved"));
    cr_expect_neq(fingerprint_of("x"), fingerprint_of("x --classes reversed"));
    cr_expect_neq(fingerprint_of("one.txt"), fingerprint_of("two.txt"));
}

Test(classes, accents_in_another_unicode_form_are_named_as_the_cause) {
    scratch_write_text("val.csv", "a.jpg,e\u0301te\u0301\n");
    scratch_write_text("names", "\u00e9t\u00e9\n");
    expect_refusal("val.csv --classes names", "error", "Unicode forms (NFC and NFD)");
}

Test(classes, a_json_map_may_hold_a_class_without_a_name) {
    scratch_write_text("val.csv", "a.jpg,ant\nb.jpg,cat\n");
    scratch_write_text("map", "{\"ant\": 2, \"cat\": 0, \"\": 1}");
    expect_listing("val.csv --classes map", "a.jpg=2 b.jpg=0 {cat,,ant}");
}

Test(classes, another_data_set_gives_its_classes) {
    touch_all("train/ant/1.jpg train/bee/2.jpg train/cat/3.jpg flat/1.jpg 0.jpg 1.jpg 2.jpg");
    scratch_write_text("val.csv", "id,label\n0,cat\n");
    scratch_write_text("paths.csv", "x.jpg,cat\ny.jpg,bee\nz.jpg,ant\nw.jpg,cat\n");
    scratch_write_text("ids.csv", "id,label\n0,cat\n1,bee\n2,ant\n3,cat\n");
    scratch_write_text("table.csv", "id,label\n0,cat\n1,bee\n2,ant\n");
    const char *expected = "0.jpg=2 {ant,bee,cat}";
    expect_listing("val.csv --path {id}.jpg --classes train", expected);
    expect_listing("val.csv --path {id}.jpg --classes ids.csv", expected);
    expect_listing("val.csv --path {id}.jpg --classes table.csv", "0.jpg=0 {cat,bee,ant}");
    touch_all("val/cat/0.jpg");
    expect_listing("val --classes paths.csv", "cat/0.jpg=2 {ant,bee,cat}");
    expect_refusal("val --classes flat", "error", "--classes: flat: has no classes");
    expect_refusal("val --classes absent", "error", "--classes: absent: No such file");
}

Test(classes, a_list_that_may_be_a_class_file_is_not_guessed_at) {
    scratch_write_text("val.csv", "id,label\n7,cat\n");
    scratch_write_text("train.csv", "id,label\n0,cat\n1,bee\n2,cat\n");
    scratch_write_text("numbered.csv", "id,label\n0,5\n1,6\n2,5\n");
    expect_refusal("val.csv --path v/{id}.jpg --classes train.csv", "error",
                   "`stoker info 'train.csv' --path 'v/{id}.jpg' --json > classes.json`");
    expect_refusal("numbered.csv --path {id}.jpg --classes numbered.csv", "error",
                   "'5' is named twice");
}

Test(classes, the_lines_of_yaml_are_no_classes) {
    static const char *const FORMS[] = {"path: ../sets\nnames:\n  0: cat\n  1: bee\n",
                                        "nc: 2\nnames: [cat, bee]\n", "- cat\n- bee\n"};
    scratch_write_text("list.txt", "a.jpg 1\n");
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        scratch_write_text("names", FORMS[i]);
        expect_refusal("list.txt --classes names", "error", "is YAML");
    }
    scratch_write_text("flat.yml", "train: a\nval: b\n");
    scratch_write_text("plain.yml", "0: cat\n1: bee\n");
    expect_refusal("list.txt --classes flat.yml", "error", "line 1: 'train: a' is YAML");
    expect_listing("list.txt --classes plain.yml", "a.jpg=1 {cat,bee}");
}
