#include "source/container/stored_label.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "source/detection.h"

StoredLabel label_of_integer(int64_t value) {
    return (StoredLabel){.kind = STORED_INTEGER, .integer = value, .real = (float)value};
}

StoredLabel label_of_real(double value) {
    if (fabs(value) <= 0x1p53 && value == floor(value))
        return label_of_integer((int64_t)value);
    return (StoredLabel){.kind = STORED_REAL, .real = (float)value};
}

StoredLabel label_of_reals(const float *values, size_t count) {
    if (count < 2)
        return count ? label_of_real(values[0]) : (StoredLabel){0};
    return (StoredLabel){.kind = STORED_VECTOR, .vector = values, .width = count};
}

static bool parts_numbers(uint8_t byte) {
    return byte <= ' ' || byte == ',' || byte == '[' || byte == ']';
}

static Bytes take_word(Bytes *rest) {
    size_t start = 0;
    while (start < rest->size && parts_numbers(rest->data[start]))
        start++;
    size_t end = start;
    while (end < rest->size && !parts_numbers(rest->data[end]))
        end++;
    Bytes word = {rest->data + start, end - start};
    *rest = bytes_after(*rest, end);
    return word;
}

StoredLabel label_of_text(Bytes text, Arena *arena) {
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    text = text_trim(text);
    int64_t integer;
    if (!text.size)
        return (StoredLabel){0};
    if (text_to_integer(text, &integer))
        return label_of_integer(integer);

    StoredLabel name = {.kind = STORED_NAME, .name = text};
    if (text.size > LIMIT_LINE_BYTES || memchr(text.data, '\0', text.size))
        return (StoredLabel){0};
    float *values = arena_alloc(arena, (text.size / 2 + 1) * sizeof *values);
    size_t count = 0;
    for (Bytes word; (word = take_word(&text)).size;) {
        double value;
        if (!text_to_real(word, &value))
            return name;
        values[count++] = (float)value;
    }
    return label_of_reals(values, count);
}

static void count_class(LabelTally *tally, int64_t number) {
    if (number >= 0)
        tally->class_count = MAX(tally->class_count, (uint64_t)number + 1);
}

static void add_vector(LabelTally *tally, const StoredLabel *label, Arena *arena) {
    if (!tally->width)
        tally->width = label->width;
    StoredSample sample = {0};
    Error ignored;
    if (!detection_labels_fit(label->vector, label->width) ||
        !detection_labels_parse(label->vector, label->width, arena, &sample, &ignored))
        return;
    tally->detection_count++;
    tally->box_count += sample.box_count;
    for (size_t i = 0; i < sample.box_count; i++)
        count_class(tally, sample.boxes[i].label);
}

int64_t tally_add(LabelTally *tally, const StoredLabel *label, Arena *arena) {
    tally->counts[label->kind]++;
    if (label->kind == STORED_VECTOR)
        add_vector(tally, label, arena);
    if (label->kind == STORED_NAME)
        return (int64_t)name_table_add(&tally->names, label->name);
    if (label->kind != STORED_INTEGER)
        return -1;
    count_class(tally, label->integer);
    return label->integer;
}

LabelScheme tally_scheme(const LabelTally *tally, const SourceSettings *settings) {
    const uint64_t *counts = tally->counts;
    uint64_t numbers = counts[STORED_INTEGER] + counts[STORED_REAL];
    if (counts[STORED_NAME] > MAX(numbers, counts[STORED_VECTOR]))
        return (LabelScheme){tally->names.count, LABEL_CLASS, 1, .is_by_name = true};
    bool wants_reals = settings->label_type == LABEL_TYPE_FLOAT;
    if (counts[STORED_VECTOR] > numbers) {
        if (tally->box_count && 2 * tally->detection_count > counts[STORED_VECTOR] && !wants_reals)
            return (LabelScheme){tally->class_count, .has_boxes = true};
        return (LabelScheme){.kind = LABEL_VECTOR, .width = (int32_t)tally->width};
    }
    if (!numbers)
        return (LabelScheme){.kind = LABEL_NONE};
    if (counts[STORED_REAL] || (wants_reals && !settings->classes))
        return (LabelScheme){.kind = LABEL_REAL, .width = 1};
    return (LabelScheme){.class_count = tally->class_count, .kind = LABEL_CLASS, .width = 1};
}

void scheme_describe(const LabelScheme *scheme, SourceInfo *info) {
    info->label_kind = scheme->kind;
    info->label_width = scheme->width;
    info->has_boxes = scheme->has_boxes;
    info->class_count = scheme->class_count;
}

static int compare_with_name(const void *wanted, const void *entry) {
    const Bytes *a = wanted;
    const char *b = *(const char *const *)entry;
    int order = strncmp((const char *)a->data, b, a->size);
    return order ? order : -(b[a->size] != '\0');
}

bool class_number_find(const char *const *sorted_names, size_t count, Bytes name, int64_t *number,
                       Error *error) {
    const char *const *found =
        memchr(name.data, '\0', name.size)
            ? NULL
            : bsearch(&name, sorted_names, count, sizeof *sorted_names, compare_with_name);
    if (!found)
        return FAIL(error, ERROR_DATA, "its class '%.*s' is not among the data set's classes",
                    BYTES_ARG(name));
    *number = found - sorted_names;
    return true;
}

static bool fail_unlike(const LabelScheme *scheme, const StoredLabel *label, Error *error) {
    if (label->kind == STORED_NOTHING)
        return FAIL(error, ERROR_DATA, "has no label, unlike other samples");
    if (label->kind == STORED_NAME)
        return FAIL(error, ERROR_DATA, "its label '%.*s' is not a number",
                    (int)MIN(label->name.size, 60), (const char *)label->name.data);
    if (label->kind == STORED_REAL && scheme->kind == LABEL_CLASS && !scheme->is_by_name)
        return FAIL(error, ERROR_DATA, "its label %g is not whole; pass --label-type float",
                    label->real);
    if (scheme->is_by_name || scheme->has_boxes)
        return FAIL(error, ERROR_DATA, "its label is not %s, unlike those of other samples",
                    scheme->has_boxes ? "a list of boxes" : "a name");
    return FAIL(error, ERROR_DATA, "has %zu labels, where other samples have %d",
                MAX(label->width, 1), scheme->width);
}

bool scheme_apply(const LabelScheme *scheme, const char *const *sorted_names,
                  const StoredLabel *label, Arena *arena, StoredSample *sample, Error *error) {
    if (scheme->has_boxes && label->kind == STORED_VECTOR)
        return detection_labels_parse(label->vector, label->width, arena, sample, error);
    if (scheme->is_by_name && label->kind == STORED_NAME)
        return class_number_find(sorted_names, scheme->class_count, label->name, &sample->label,
                                 error);
    if (scheme->kind == LABEL_CLASS && !scheme->is_by_name && label->kind == STORED_INTEGER) {
        sample->label = label->integer;
    } else if (scheme->kind == LABEL_REAL &&
               (label->kind == STORED_INTEGER || label->kind == STORED_REAL)) {
        sample->labels = memcpy(arena_alloc(arena, sizeof(float)), &label->real, sizeof(float));
    } else if (scheme->kind == LABEL_VECTOR && label->width == (size_t)scheme->width) {
        sample->labels = label->vector;
    } else if (scheme_has_labels(scheme)) {
        return fail_unlike(scheme, label, error);
    }
    return true;
}
