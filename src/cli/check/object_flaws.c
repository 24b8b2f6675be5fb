#include "cli/check/object_flaws.h"

#include <inttypes.h>

#include "base/text.h"

enum { MOST_NAMED = 100 };

/* Corners that were stored as fractions, or with two decimals, may pass the edge by a little. */
static const float ROUNDING = 0.5F;

static const struct {
    const char *key, *words;
} FLAWS[FLAW_COUNT] = {
    [FLAW_OUTSIDE] = {"outside", "outside the image, wholly or in part"},
    [FLAW_EMPTY] = {"empty", "empty"},
    [FLAW_UNKNOWN_CLASS] = {"unknown_class", "of an unknown class"},
    [FLAW_OTHER_SIZE] = {"other_size", "drawn on an image of another width or height"},
};

static bool is_numeral(const char *name, int64_t *number) {
    return text_to_integer(bytes_of_text(name), number);
}

/* COCO's reader names a category that isn't described by its number. */
static bool is_unknown(const SourceInfo *source, int64_t label) {
    if (label < 0 || !source->class_names || !classes_are_of_boxes(source))
        return label < 0;
    int64_t number;
    if ((uint64_t)label >= source->class_count || !*source->class_names[label])
        return true;
    if (strcmp(source->format, "coco") != 0 || !is_numeral(source->class_names[label], &number) ||
        number != label)
        return false;
    for (size_t i = 0; i < source->class_count; i++) {
        if (*source->class_names[i] && !is_numeral(source->class_names[i], &number))
            return true;
    }
    return false;
}

ObjectFlaws object_flaws_find(const TaskItem *item) {
    const StoredSample *sample = item->stored;
    ObjectFlaws flaws = {.objects = sample->box_count};
    if (!sample->box_count)
        return flaws;
    const ImageFacts *facts = decoder_facts(item->decoders->items[IMAGE_FIELD]);
    flaws.image = (Size){facts->width, facts->height};
    Size stated = sample->stated_size;
    float width = (float)facts->width, height = (float)facts->height;
    for (size_t i = 0; i < sample->box_count; i++) {
        Box box = sample->boxes[i];
        if (sample->boxes_are_fractions)
            box =
                (Box){box.x1 * width, box.y1 * height, box.x2 * width, box.y2 * height, box.label};
        bool has[FLAW_COUNT] = {
            [FLAW_OUTSIDE] = MIN(box.x1, box.y1) < -ROUNDING || box.x2 > width + ROUNDING ||
                             box.y2 > height + ROUNDING,
            [FLAW_EMPTY] = !(box.x2 > box.x1 && box.y2 > box.y1),
            [FLAW_UNKNOWN_CLASS] = is_unknown(source_info(item->dataset->source), box.label),
            [FLAW_OTHER_SIZE] =
                stated.width && (stated.width != facts->width || stated.height != facts->height),
        };
        for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
            if (has[flaw] && !flaws.counts[flaw]++)
                flaws.first[flaw] = box;
        }
    }
    return flaws;
}

/* A member that is set again keeps its place, so the counts come first. */
static void add_counts(const ObjectCheck *check) {
    report_add_integer(check->report, "count", (int64_t)check->objects);
    for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++)
        report_add_integer(check->report, FLAWS[flaw].key, (int64_t)check->counts[flaw]);
}

void object_check_start(ObjectCheck *check, const Dataset *dataset, Report *report) {
    *check = (ObjectCheck){dataset, .report = report_add(report, "objects", report_new_object())};
    add_counts(check);
    check->entries = report_add(check->report, "doubtful", report_new_array());
}

bool object_check_add(ObjectCheck *check, const ObjectFlaws *flaws) {
    uint64_t found = 0;
    check->objects += flaws->objects;
    for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        check->counts[flaw] += flaws->counts[flaw];
        found += flaws->counts[flaw];
    }
    return found;
}

void object_check_list(ObjectCheck *check, const ObjectFlaws *flaws, uint64_t index,
                       const char *name) {
    for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        uint64_t count = flaws->counts[flaw];
        const Box *box = &flaws->first[flaw];
        if (!count)
            continue;
        Error line; /* for its escaping of names */
        error_set(&line, ERROR_DATA,
                  "%s (%dx%d): %" PRIu64 " box%s %s, such as %g %g %g %g of the class %" PRId64,
                  name, flaws->image.width, flaws->image.height, count,
                  count == 1 ? " is" : "es are", FLAWS[flaw].words, box->x1, box->y1, box->x2,
                  box->y2, box->label);
        if (check->dataset->settings->command.json) {
            Report *entry = report_new_object();
            report_add_integer(entry, "index", (int64_t)index);
            report_add_text(entry, "name", name);
            report_add_text(entry, "flaw", FLAWS[flaw].key);
            report_add_integer(entry, "count", (int64_t)count);
            report_add_text(entry, "message", line.message);
            report_add_row(check->entries, entry);
        } else if (check->named++ < MOST_NAMED) {
            notice("doubtful: %s", line.message);
        } else if (check->named == MOST_NAMED + 1) {
            notice("more boxes are doubtful; --json lists them all");
        }
    }
}

bool object_check_finish(const ObjectCheck *check) {
    bool has_any = false;
    for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        has_any |= check->counts[flaw] > 0;
        if (check->counts[flaw] && !check->dataset->settings->command.json)
            notice("boxes that are %s: %" PRIu64 " of %" PRIu64, FLAWS[flaw].words,
                   check->counts[flaw], check->objects);
    }
    if (check->report)
        add_counts(check);
    return has_any;
}
