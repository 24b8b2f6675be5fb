#include "listing.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <unistd.h>

#include "config/resolve.h"

static Arena texts;

static int split_words(const char *text, char **words) {
    int count = 0;
    char *rest = arena_text(&texts, bytes_of_text(text));
    for (char *word; (word = strsep(&rest, " "));)
        words[count++] = word;
    return count;
}

void touch_all(const char *names) {
    char *words[64];
    for (int i = split_words(names, words); i-- > 0;)
        scratch_write_text(words[i], "");
}

void opened_open(Opened *opened, const char *words) {
    *opened = (Opened){0};
    cr_assert_eq(chdir(scratch_path("")), 0);
    char *split[32];
    SettingsInput input = {.count = split_words(words, split), .words = split};
    if (settings_load(&opened->settings, &input, &opened->error))
        opened->source = source_open(&opened->settings.source, &opened->error);
}

void opened_close(Opened *opened) {
    source_close(opened->source);
    settings_free(&opened->settings);
}

static void add_labels(Buffer *out, const SourceInfo *info, const StoredSample *sample) {
    if (info->label_kind == LABEL_CLASS)
        buffer_format(out, "=%" PRId64, sample->label);
    for (int i = 0; info->label_kind > LABEL_CLASS && i < info->label_width; i++)
        buffer_format(out, "%s%.2f", i ? "," : "=", sample->labels[i]);
}

static bool add_sample(Buffer *out, Opened *opened, uint64_t index) {
    const SourceInfo *info = source_info(opened->source);
    StoredSample sample;
    if (!source_parse(opened->source, index, bytes_of_text(""), &texts, &sample, &opened->error))
        return false;
    buffer_format(out, "%s%.*s", index ? " " : "", BYTES_ARG(sample.key));
    add_labels(out, info, &sample);
    for (int i = 0; i < opened->settings.source.column_count; i++)
        buffer_format(out, "|%.*s", BYTES_ARG(sample.fields[i]));
    for (size_t i = 0; i < sample.box_count; i++) {
        Box box = sample.boxes[i];
        buffer_format(out, "[%" PRId64 ":%g,%g,%g,%g%s]", box.label, box.x1, box.y1, box.x2, box.y2,
                      sample.boxes_are_fractions ? "f" : "");
    }
    return true;
}

static bool add_source(Buffer *out, Opened *opened) {
    const SourceInfo *info = source_info(opened->source);
    for (uint64_t i = 0; i < info->count; i++) {
        if (!add_sample(out, opened, i))
            return false;
    }
    for (size_t i = 0; info->class_names && i < info->class_count; i++)
        buffer_format(out, "%s%s%s", i ? "," : " {", info->class_names[i],
                      i + 1 == info->class_count ? "}" : "");
    return true;
}

const char *listing_of(const char *words) {
    Opened opened;
    Buffer out = {0};
    opened_open(&opened, words);
    const char *listing =
        opened.source && add_source(&out, &opened)
            ? arena_text(&texts, buffer_bytes(&out))
            : arena_format(&texts, "%s: %s", opened.error.kind == ERROR_USAGE ? "usage" : "error",
                           opened.error.message);
    buffer_free(&out);
    opened_close(&opened);
    return listing;
}

void expect_listing(const char *words, const char *expected) {
    const char *listing = listing_of(words);
    cr_expect_str_eq(listing, expected, "%s gave\n%s\nnot\n%s", words, listing, expected);
}

void expect_refusal(const char *words, const char *kind, const char *cause) {
    const char *listing = listing_of(words);
    cr_expect(strncmp(listing, kind, strlen(kind)) == 0 && strstr(listing, cause),
              "%s gave\n%s\nnot\n%s: ...%s...", words, listing, kind, cause);
}
