#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <sys/stat.h>
#include <unistd.h>

#include "listing.h"

TestSuite(folders, .init = cr_redirect_stderr);

Test(folders, classes_and_names_sort_by_code_point) {
    touch_all("d/a/b.jpg d/a/B.PNG d/Z/1.jpeg d/10/1.webp d/2/1.tif");
    expect_listing("d", "10/1.webp=0 2/1.tif=1 Z/1.jpeg=2 a/B.PNG=3 a/b.jpg=3 {10,2,Z,a}");
}

Test(folders, nested_folders_sort_as_whole_paths) {
    touch_all("d/a/z.jpg d/a/b/1.jpg d/a/b/c/1.jpg d/a/b-c/1.jpg");
    expect_listing("d/", "a/z.jpg=0 a/b/1.jpg=0 a/b-c/1.jpg=0 a/b/c/1.jpg=0 {a}");
}

Test(folders, hidden_names_are_left_out_and_others_counted_once) {
    touch_all(
        "d/.git/1.jpg d/__MACOSX/a/._1.jpg d/a/1.jpg d/a/._1.jpg d/a/2.gif d/b/1.jpg d/b/x.txt");
    cr_assert_eq(mkfifo(scratch_path("d/b/pipe.jpg"), 0600), 0);
    expect_listing("d", "a/1.jpg=0 b/1.jpg=1 {a,b}");
    cr_expect_stderr_eq_str("stoker: d: passed over 3 files (not named as the images that "
                            "ImageFolder takes), such as a/2.gif; stoker check lists them\n");
}

Test(folders, images_in_other_formats_are_singled_out) {
    touch_all("d/README.md d/a/1.jpg d/a/2.JXL d/b/3.dng phone/1.jxl");
    expect_listing("d", "a/1.jpg=0 {a,b}");
    expect_refusal("phone", "error", "such as 1.jxl, are in a format that Stoker doesn't read");
    cr_expect_stderr_eq_str(
        "stoker: d: 1 of 2 class folders have no images, such as b; they keep their numbers\n"
        "stoker: d: passed over 3 files (not named as images), 2 in an image format that Stoker "
        "doesn't read, such as a/2.JXL; stoker check lists them\n");
}

Test(folders, the_label_may_be_the_folder_of_a_path) {
    touch_all("d/b/1.jpg d/10/2.jpg d/b/3.jpg top.jpg");
    scratch_write_text("paths.txt", "d/b/1.jpg\nd\\10\\2.jpg\nd/2/3.jpg\n");
    scratch_write_text("column.csv", "path,folder\nd/b/1.jpg,x\n");
    scratch_write_text("flat.txt", "d/b/1.jpg\n./top.jpg\n");
    expect_listing("d/*/*.jpg --label folder", "10/2.jpg=0 b/1.jpg=1 b/3.jpg=1 {10,b}");
    expect_listing("d/b/1.jpg d/10/2.jpg --label folder", "b/1.jpg=1 10/2.jpg=0 {10,b}");
    expect_listing("paths.txt --label folder", "d/b/1.jpg=2 d/10/2.jpg=0 d/2/3.jpg=1 {10,2,b}");
    expect_listing("column.csv --label folder", "d/b/1.jpg=0 {x}");
    expect_refusal("flat.txt --label folder", "error", "line 2: './top.jpg' shows no folder");
    expect_refusal("top.jpg --label folder", "usage", "'top.jpg' shows no folder");
}

Test(folders, a_flat_folder_has_no_labels) {
    touch_all("d/2.gif d/1.jpg d/logs/run.txt");
    expect_listing("d", "1.jpg 2.gif");
}

Test(folders, rare_images_count_where_there_are_no_others) {
    touch_all("d/a/1.gif d/b/1.pbm");
    expect_listing("d", "a/1.gif=0 b/1.pbm=1 {a,b}");
}

Test(folders, an_empty_class_keeps_its_number) {
    touch_all("d/a/1.jpg d/b/.keep d/c/1.jpg");
    expect_listing("d", "a/1.jpg=0 c/1.jpg=2 {a,b,c}");
}

Test(folders, links_are_followed_but_loops_end) {
    touch_all("d/a/1.jpg other/2.jpg");
    cr_assert_eq(symlink("../other", scratch_path("d/b")), 0);
    cr_assert_eq(symlink("..", scratch_path("d/a/up")), 0);
    cr_assert_eq(symlink(".", scratch_path("d/a/self")), 0);
    cr_assert_eq(symlink(".", scratch_path("d/root")), 0);
    expect_listing("d", "a/1.jpg=0 b/2.jpg=1 {a,b,root}");
}

Test(folders, missing_and_empty_sources_are_named) {
    touch_all("empty/.keep notes/a.txt zero");
    expect_refusal("absent", "error", "absent: ");
    expect_refusal("empty", "error", "empty: holds no images");
    expect_refusal("notes", "error", "such as a.txt");
    expect_refusal("zero", "error", "zero: the file is empty");
    expect_refusal("empty --format foldr", "usage", "did you mean folder?");
    expect_refusal("notes --emit id", "usage", "no column 'id'");
    scratch_write("noise", "\1\0\0\0\2\3\4", 7);
    expect_refusal("noise", "error", "noise: not a data set in a known format");
}

Test(folders, loose_images_are_one_source) {
    touch_all("d/a/1.jpg d/a/x/3.jpg d/b/2.jpg d/b/.4.jpg");
    scratch_write_text("photo", "\xff\xd8\xff\xe0");
    expect_listing("d/a/1.jpg", "1.jpg");
    expect_listing("photo", "photo");
    expect_listing("d/*/*.jpg", "a/1.jpg b/2.jpg");
    expect_listing("d/**/*.jpg", "a/1.jpg a/x/3.jpg b/2.jpg");
    expect_refusal("d/*.png", "error", "d/*.png: no file matches");
}

Test(folders, metadata_replaces_the_folders_labels) {
    touch_all("d/train/1.jpg d/test/2.jpg notes/a/1.jpg");
    scratch_write_text("d/train/metadata.csv", "file_name,label\n1.jpg,dog\n");
    scratch_write_text("d/test/metadata.jsonl", "{\"file_name\": \"2.jpg\", \"label\": \"cat\"}\n");
    scratch_write_text("notes/metadata.csv", "camera,lens\n");
    expect_listing("d/train", "1.jpg=0 {dog}");
    expect_listing("d", "2.jpg=0 1.jpg=1 {cat,dog}");
    expect_listing("d/train --format folder", "1.jpg");
    expect_listing("notes", "a/1.jpg=0 {a}");
}

Test(folders, shards_of_two_series_are_not_joined) {
    touch_all("d/seen-0.tar d/unseen-0.tar");
    expect_refusal("d", "error", "holds no images");
}
