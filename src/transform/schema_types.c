/* The parameter types that several operators share. */
#include <ctype.h>
#include <limits.h>

#include "kernel/resize.h"
#include "transform/schema.h"

/* Sums and products of a few such numbers still fit their types. */
static const double LARGEST_NUMBER = 1 << 28;

static bool number_fits(const Parameter *parameter, const Value *value) {
    double number = value->number;
    bool has_limits = parameter->min < parameter->max;
    return value->kind == VALUE_NUMBER && fabs(number) <= LARGEST_NUMBER &&
           (!parameter->type->is_whole || number == floor(number)) &&
           (!has_limits || (number >= parameter->min && number <= parameter->max));
}

static bool read_bool(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    (void)parameter, (void)arena;
    *(bool *)field = value->number != 0;
    return value->kind == VALUE_BOOL ||
           (value->kind == VALUE_NUMBER && (value->number == 0 || value->number == 1));
}

static bool read_number(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    (void)arena;
    *(double *)field = value->number;
    return number_fits(parameter, value);
}

static bool read_int(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    (void)arena;
    if (!number_fits(parameter, value))
        return false;
    *(int *)field = (int)value->number;
    return true;
}

bool read_numbers(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    const Value *items = value->kind == VALUE_LIST ? value->items : value;
    int count = value->kind == VALUE_LIST ? value->count : 1;
    unsigned counts = parameter->type->counts;
    if (counts ? count >= (int)(CHAR_BIT * sizeof counts) || !(counts >> count & 1) : count == 0)
        return false;
    double *numbers = arena_calloc(arena, count, sizeof *numbers);
    for (int i = 0; i < count; i++) {
        if (!number_fits(parameter, &items[i]))
            return false;
        numbers[i] = items[i].number;
    }
    *(Numbers *)field = (Numbers){count, numbers};
    return true;
}

bool read_range(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    Numbers ends;
    if (!read_numbers(parameter, value, arena, &ends))
        return false;
    *(Range *)field = numbers_ends(ends);
    return ends.at[0] <= ends.at[ends.count - 1];
}

static bool read_size(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    Numbers sides;
    if (!read_numbers(parameter, value, arena, &sides))
        return false;
    *(Size *)field = (Size){.width = (int)sides.at[sides.count - 1], .height = (int)sides.at[0]};
    return true;
}

const Value *value_for_image(const Value *dict) {
    return value_find(dict, "Image") ?: value_find(dict, "Tensor") ?: value_find(dict, "others");
}

static bool read_fill(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    Fill *fill = field;
    const Value *image = value, *mask = value;
    fill->is_by_type = value->kind == VALUE_DICT;
    if (fill->is_by_type) {
        image = value_for_image(value);
        mask = value_find(value, "Mask") ?: value_find(value, "others");
    }
    return (!image || image->kind == VALUE_NONE ||
            read_numbers(parameter, image, arena, &fill->image)) &&
           (!mask || mask->kind == VALUE_NONE || read_numbers(parameter, mask, arena, &fill->mask));
}

static bool read_text(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    (void)parameter, (void)arena;
    *(const char **)field = value->text;
    return value->kind == VALUE_TEXT;
}

static bool read_dict(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    (void)parameter, (void)arena;
    *(const Value **)field = value;
    return value->kind == VALUE_DICT;
}

static bool read_list(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    (void)parameter, (void)arena;
    *(const Value **)field = value;
    return value->kind == VALUE_LIST && value->count > 0;
}

static bool spells(const char *text, const char *name) {
    for (; *text && *name; text++, name++)
        if (tolower((unsigned char)(*text == '-' ? '_' : *text)) != *name)
            return false;
    return *text == *name;
}

bool read_choice(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    (void)arena;
    bool is_word = value->kind == VALUE_NAME || value->kind == VALUE_TEXT;
    for (const Choice *choice = parameter->type->choices; choice->name; choice++) {
        bool is_code =
            value->kind == VALUE_NUMBER && choice->code != NO_CODE && value->number == choice->code;
        if (is_code || (is_word && spells(value->text, choice->name))) {
            memcpy(field, &choice->meaning, sizeof choice->meaning);
            return true;
        }
    }
    return false;
}

/* The codes are Pillow's, whose one nearest filter serves both of torchvision's. */
static const Choice INTERPOLATIONS[] = {
    {"nearest", FILTER_NEAREST, 0},
    {"nearest_exact", FILTER_NEAREST, NO_CODE},
    {"bilinear", FILTER_BILINEAR, 2},
    {"bicubic", FILTER_BICUBIC, 3},
    {"lanczos", FILTER_LANCZOS, 1},
    {"box", FILTER_BOX, 4},
    {"hamming", FILTER_HAMMING, 5},
    {"opencv_bilinear", FILTER_OPENCV_BILINEAR, NO_CODE},
    {"torch_bilinear", FILTER_TORCH_BILINEAR, NO_CODE},
    {"torch_bicubic", FILTER_TORCH_BICUBIC, NO_CODE},
    {"torch_lanczos", FILTER_TORCH_LANCZOS, NO_CODE},
    {0},
};

static const Choice WARP_INTERPOLATIONS[] = {
    {"nearest", FILTER_NEAREST, 0},
    {"nearest_exact", FILTER_NEAREST, NO_CODE},
    {"bilinear", FILTER_BILINEAR, 2},
    {"bicubic", FILTER_BICUBIC, 3},
    {0},
};

const ParameterType TYPE_BOOL = {"True or False", .read = read_bool};
const ParameterType TYPE_INTEGER = {"a whole number", read_int, .is_whole = true};
const ParameterType TYPE_WHOLE_NUMBER = {"a whole number", read_number, .is_whole = true};
const ParameterType TYPE_NUMBER = {"a number", .read = read_number};
const ParameterType TYPE_RANGE = {"a pair (low, high)", read_range, .counts = COUNT_TWO};
const ParameterType TYPE_SIZE = {"a whole number or a pair (height, width)", read_size,
                                 .counts = COUNT_ONE | COUNT_TWO, .is_whole = true};
const ParameterType TYPE_NUMBERS = {"a list of numbers", .read = read_numbers};
const ParameterType TYPE_INTEGERS = {"a whole number or a list of them", read_numbers,
                                     .is_whole = true};
const ParameterType TYPE_ONE_OR_TWO = {"a number or a pair (low, high)", read_numbers,
                                       .counts = COUNT_ONE | COUNT_TWO};
const ParameterType TYPE_SIDES = {"a whole number or a pair of them", read_numbers,
                                  .counts = COUNT_ONE | COUNT_TWO, .is_whole = true};
const ParameterType TYPE_PAIR = {"a pair (x, y)", read_numbers, .counts = COUNT_TWO};
const ParameterType TYPE_PER_CHANNEL = {"a number, or one for each channel", .read = read_numbers};
const ParameterType TYPE_FILL = {
    "a number, one for each channel, or a dict such as {Image: 0, Mask: 255}", .read = read_fill};
const ParameterType TYPE_TEXT = {"a string", .read = read_text};
const ParameterType TYPE_DICT = {"a dict", .read = read_dict};
const ParameterType TYPE_TRANSFORMS = {"a list of one or more transforms", read_list,
                                       .holds_calls = true};
const ParameterType TYPE_INTERPOLATION = {"one of", read_choice, .choices = INTERPOLATIONS};
const ParameterType TYPE_WARP_INTERPOLATION = {"one of", read_choice,
                                               .choices = WARP_INTERPOLATIONS};
const ParameterType TYPE_LABELS_GETTER = {
    "None or", read_choice, .choices = (const Choice[]){{"default", 0, NO_CODE}, {0}}};
