#include <criterion/criterion.h>

#include "source/repository.h"

/* Files, --split, and the files chosen or the error. */
static const char *const CASES[][3] = {
    {"README.md a.png data/train-00001-of-00002.parquet data/test-00000-of-00001-ab.parquet "
     "data/train-00000-of-00002.parquet",
     NULL, "data/train-00000-of-00002.parquet data/train-00001-of-00002.parquet"},
    {"data/train-00000-of-00001.parquet data/validation-00000-of-00001.parquet", "val",
     "data/validation-00000-of-00001.parquet"},
    {"x/train-00000-of-00001.parquet x/train_more-00000-of-00001.parquet", "train_more",
     "x/train_more-00000-of-00001.parquet"},
    {"data/test-00000-of-00001.parquet", NULL, "data/test-00000-of-00001.parquet"},
    {"data/a-00000-of-00001.parquet data/b-00000-of-00001.parquet", NULL,
     "R: has no split 'train'; --split takes a, b"},
    {"default/train/0.parquet default/test/0.parquet", "test", "default/test/0.parquet"},
    {"train/part-00000-of-00001.parquet val/part-00000-of-00001.parquet", NULL,
     "train/part-00000-of-00001.parquet"},
    {"big/train.parquet small/train.parquet", NULL,
     "R: holds several subsets; add the folder of one: big/, small/"},
    {"a/data-00000-of-00001.arrow a/cache-1.arrow b/data-00000-of-00001.arrow", "a",
     "a/data-00000-of-00001.arrow"},
    {"0.parquet 0.tar .hidden/1.tar", NULL, "0.tar"},
    {"0.parquet 1.parquet", "test", "R: has no split 'test'; --split takes train"},
    {"cc-train-0.tar cc-val-0.tar latest.tar", "validation", "cc-val-0.tar"},
    {"train/metadata.parquet train/a.jpg test/metadata.parquet", NULL, "train/metadata.parquet"},
    {"README.md", NULL, "R: holds no Parquet or Arrow files, shards or images"},
};

Test(repositories, a_split_is_chosen_by_names) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Arena arena = {0};
        const char *paths[8];
        TextList files = {paths, 0}, chosen;
        for (char *rest = arena_text(&arena, bytes_of_text(CASES[i][0])); rest;)
            paths[files.count++] = strsep(&rest, " ");
        Error error;
        bool ok = repository_choose("R", files, CASES[i][1], true, &arena, &chosen, &error);
        const char *text = ok ? "" : error.message;
        for (size_t j = 0; ok && j < chosen.count; j++)
            text = arena_format(&arena, "%s%s%s", text, j ? " " : "", chosen.items[j]);
        cr_expect_str_eq(text, CASES[i][2], "%s gave %s", CASES[i][0], text);
        arena_free(&arena);
    }
}
