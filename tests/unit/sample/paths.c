#include "sample/probe.h"
#include "sample/schema.h"
#include "support/datasets.h"

static void touch(const char *names) {
    char text[256], *rest = text;
    memcpy(text, names, strlen(names) + 1);
    while (rest)
        scratch_write_text(strsep(&rest, " "), "");
}

static bool list_files(const Schema *schema, Arena *arena, Buffer *out, Error *error) {
    const SourceInfo *info = source_info(schema->source);
    const Origin *origin = &schema->origins[schema_field_of(schema, schema->settings->fields)];
    for (uint64_t i = 0; i < info->count; i++) {
        StoredSample stored;
        Extent file;
        cr_assert(source_peek(schema->source, i, arena, &stored));
        if (!path_rule_locate(origin->rules, origin->request, &stored, arena, &file, error))
            return false;
        buffer_format(out, "%s%.*s@%s", i ? " " : "", BYTES_ARG(stored.key), file.path);
    }
    for (size_t i = 0; i < info->class_count; i++)
        buffer_format(out, " {%s}", info->class_names[i]);
    return true;
}

/* Each sample as key@file, for the first field, and then each class in braces. An error need only
 * hold `expected`. */
static void expect_files(const char *words, const char *expected) {
    Settings settings;
    Schema schema = {0};
    Buffer listing = {0};
    Error error;
    cr_assert(load_settings(&settings, words, NULL, &error), "%s", error.message);
    Source *source = source_open(&settings.source, &error);
    SchemaRequest request = {source, &settings.source, &settings.transform.emit,
                             .decoding.channels = 3};
    if (source && schema_open(&schema, &request, &error) && probe_fields(&schema, &error) &&
        list_files(&schema, &settings.arena, &listing, &error))
        cr_expect_str_eq((const char *)listing.data, expected, "%s gave %s", words, listing.data);
    else
        cr_expect(strstr(error.message, expected), "%s: %s", words, error.message);
    buffer_free(&listing);
    schema_close(&schema);
    source_close(source);
    settings_free(&settings);
}

Test(paths, files_are_found_from_the_source_or_from_here) {
    touch("voc/JPEGImages/x.jpg voc/Masks/x.png");
    scratch_write_text("voc/train.txt", "JPEGImages/x.jpg\n");
    expect_files("voc/JPEGImages --mask voc/Masks/{key}.png", "x.jpg@voc/Masks/x.png");
    expect_files("voc/JPEGImages --mask Masks/{key}.png", "x.jpg@voc/Masks/x.png");
    expect_files("voc/train.txt --mask Masks/{key}.png", "JPEGImages/x.jpg@voc/Masks/x.png");
    expect_files("voc/JPEGImages --mask Mask/{key}.png", "can't find Mask/x.png");
    expect_files("voc/JPEGImages --mask Masks", "a path with {key}");
}

Test(paths, a_key_keeps_folders_and_inner_dots) {
    touch("d/a/v1.2.jpg m/a/v1.2_v1.2.png n/a/v1.2.jpg.png o/a/v1.2.png o/v1.2.png");
    expect_files("d --mask m/a/{key}_{key}.png", "a/v1.2.jpg@m/a/v1.2_v1.2.png {a}");
    expect_files("d --mask n/{key}.png", "a/v1.2.jpg@n/a/v1.2.jpg.png {a}");
    expect_files("d --mask o/{key}.png", "a/v1.2.jpg@o/a/v1.2.png {a}");
}

Test(paths, files_that_a_template_names_are_no_samples) {
    touch("d/images/x.jpg d/masks/x.png e/a.png e/a_m.png e/b.png e/b_m.png f/c/a.jpg f/c/a.png");
    expect_files("d --mask masks/{key}.png", "images/x.jpg@d/masks/x.png {images}");
    expect_files("d --mask ./d/masks/{key}.png", "images/x.jpg@./d/masks/x.png {images}");
    expect_files("d --mask {key/images/masks}.png", "images/x.jpg@d/masks/x.png {images}");
    expect_files("e --mask {key}_m.png", "a.png@e/a_m.png b.png@e/b_m.png");
    expect_files("e --mask e/{key}_m.png", "a.png@e/a_m.png b.png@e/b_m.png");
    expect_files("e/*.png --mask {key}_m.png", "a.png@e/a_m.png b.png@e/b_m.png");
    expect_files("f --mask {key}.png", "c/a.jpg@f/c/a.png {c}");
    expect_files("f --mask {key/.jpg/.png}", "c/a.jpg@f/c/a.png {c}");
}

Test(paths, columns_give_paths) {
    touch("s/l/l1.jpg s/l/r1.jpg s/m/7.png");
    scratch_write_text("s/all.csv", "image,id,seg\nl/l1.jpg,7, m\\7.png\n");
    expect_files("s/all.csv --mask seg", "l/l1.jpg@s/m/7.png");
    expect_files("s/all.csv --mask m/{id}.png", "l/l1.jpg@s/m/7.png");
    expect_files("s/all.csv --mask m/{2}.png", "l/l1.jpg@s/m/7.png");
    expect_files("s/all.csv --fields r=image:{image/l/r}", "l/l1.jpg@s/l/r1.jpg");
    expect_files("s/all.csv --fields r=image:{image/left/right}", "has no 'left' to replace");
    expect_files("s/all.csv --fields r=image:{nothing}",
                 "--fields: s/all.csv has no column 'nothing'; its columns are");
    scratch_write_text("slash.csv", "image,seg\nl/l1.jpg,/m/7.png\n");
    expect_files("slash.csv --root s --mask seg", "l/l1.jpg@s/m/7.png");
}
