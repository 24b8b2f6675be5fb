#include "transform/syntax/fold.h"

#include <math.h>

static Value number_at(const Value *place, double number) {
    return (Value){
        .kind = VALUE_NUMBER, .line = place->line, .column = place->column, .number = number};
}

static Value *become_list(Value *value, int count, Arena *arena) {
    Value *items = arena_calloc(arena, count, sizeof *items);
    *value = (Value){.kind = VALUE_LIST,
                     .line = value->line,
                     .column = value->column,
                     .items = items,
                     .count = count};
    return items;
}

static bool check_length(const Value *list, double count, Error *error) {
    return count <= VALUE_MAX_ITEMS ||
           FAIL_AT(list, error, "a list may hold at most %d items", VALUE_MAX_ITEMS);
}

static bool join_lists(Value *result, Value first, Value second, Arena *arena, Error *error) {
    int count = first.count + second.count;
    if (!check_length(result, count, error))
        return false;
    Value *items = become_list(result, count, arena);
    for (int i = 0; i < count; i++)
        items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    return true;
}

static bool repeat_list(Value *result, Value list, double times, Arena *arena, Error *error) {
    if (times != floor(times))
        return FAIL_AT(result, error, "a list can only be repeated a whole number of times");
    double count = list.count * MAX(times, 0);
    if (!check_length(result, count, error))
        return false;
    Value *items = become_list(result, (int)count, arena);
    for (int i = 0; i < result->count; i++)
        items[i] = list.items[i % list.count];
    return true;
}

static bool fold_numbers(Value *left, Arithmetic operation, const Value *right, Error *error) {
    const Value *odd = left->kind == VALUE_NUMBER ? right : left;
    if (odd->kind != VALUE_NUMBER)
        return value_fail_misplaced(
            odd, "arithmetic needs numbers, or lists to join (+) or repeat (*)", error);
    double a = left->number, b = right->number;
    const double results[] = {
        [FOLD_ADD] = a + b,
        [FOLD_SUBTRACT] = a - b,
        [FOLD_MULTIPLY] = a * b,
        [FOLD_DIVIDE] = a / b,
        [FOLD_FLOOR_DIVIDE] = floor(a / b),
        [FOLD_POWER] = pow(a, b),
    };
    left->number = results[operation];
    return isfinite(left->number) ||
           FAIL_AT(left, error, "this divides by zero, or has no finite result");
}

/* Item by item, as in NumPy. A number stands for each item. */
static bool fold_arrays(Value *left, Arithmetic operation, const Value *right, Arena *arena,
                        Error *error) {
    const Value first = *left;
    if (first.kind == right->kind && first.count != right->count)
        return FAIL_AT(right, error, "these arrays differ in length");
    Value *items = become_list(left, first.is_array ? first.count : right->count, arena);
    left->is_array = true;
    for (int i = 0; i < left->count; i++) {
        items[i] = first.kind == VALUE_LIST ? first.items[i] : first;
        if (!fold_numbers(&items[i], operation,
                          right->kind == VALUE_LIST ? &right->items[i] : right, error))
            return false;
    }
    return true;
}

bool fold_arithmetic(Value *left, Arithmetic operation, const Value *right, Arena *arena,
                     Error *error) {
    if (left->is_array || right->is_array)
        return fold_arrays(left, operation, right, arena, error);
    if (operation == FOLD_ADD && left->kind == VALUE_LIST && right->kind == VALUE_LIST)
        return join_lists(left, *left, *right, arena, error);
    if (operation == FOLD_MULTIPLY && left->kind == VALUE_LIST && right->kind == VALUE_NUMBER)
        return repeat_list(left, *left, right->number, arena, error);
    if (operation == FOLD_MULTIPLY && left->kind == VALUE_NUMBER && right->kind == VALUE_LIST)
        return repeat_list(left, *right, left->number, arena, error);
    return fold_numbers(left, operation, right, error);
}

static const Value *find_item(const Value *container, const Value *index) {
    if (container->kind == VALUE_DICT && index->kind == VALUE_TEXT)
        return value_find(container, index->text);
    double position = index->number < 0 ? index->number + container->count : index->number;
    bool is_there = container->kind == VALUE_LIST && index->kind == VALUE_NUMBER &&
                    position == floor(position) && position >= 0 && position < container->count;
    return is_there ? &container->items[(int)position] : NULL;
}

bool fold_subscript(Value *container, const Value *index, Error *error) {
    if (container->kind != VALUE_LIST && container->kind != VALUE_DICT)
        return value_fail_misplaced(container, "only a list or a dict has items", error);
    const Value *item = find_item(container, index);
    if (!item)
        return value_fail_misplaced(index, "there is no such item", error);
    *container = *item;
    container->key = NULL;
    return true;
}

static bool fold_range(Value *call, Arena *arena, Error *error) {
    double bounds[3] = {0, 0, 1};
    bool is_valid = call->count >= 1 && call->count <= 3;
    for (int i = 0; is_valid && i < call->count; i++) {
        is_valid = call->items[i].kind == VALUE_NUMBER;
        bounds[call->count == 1 ? 1 : i] = call->items[i].number;
    }
    if (!is_valid || bounds[2] == 0)
        return FAIL_AT(call, error, "range takes a start, a stop and a step that isn't 0");
    double count = MAX(ceil((bounds[1] - bounds[0]) / bounds[2]), 0);
    if (!check_length(call, count, error))
        return false;
    Value *items = become_list(call, (int)count, arena);
    for (int i = 0; i < call->count; i++)
        items[i] = number_at(call, bounds[0] + i * bounds[2]);
    return true;
}

/* Calls of one argument, of the kind `takes`. Those without a function only wrap it. */
static const struct {
    const char *name;
    ValueKind takes;
    double (*function)(double);
    bool makes_array;
} CONVERSIONS[] = {
    {"int", VALUE_NUMBER, .function = trunc},
    {"round", VALUE_NUMBER, .function = rint},
    {"floor", VALUE_NUMBER, .function = floor},
    {"ceil", VALUE_NUMBER, .function = ceil},
    {"float", .takes = VALUE_NUMBER},
    {"list", .takes = VALUE_LIST},
    {"tuple", .takes = VALUE_LIST},
    {"ModuleList", .takes = VALUE_LIST},
    {"tensor", VALUE_LIST, .makes_array = true},
    {"Tensor", VALUE_LIST, .makes_array = true},
    {"array", VALUE_LIST, .makes_array = true},
    {"InterpolationMode", .takes = VALUE_TEXT},
    {"AutoAugmentPolicy", .takes = VALUE_TEXT},
    {"str_to_interp_mode", .takes = VALUE_TEXT},
};

static void fold_conversion(Value *call) {
    const Value *argument = &call->items[0];
    for (size_t i = 0; i < COUNT_OF(CONVERSIONS); i++) {
        if (argument->kind != CONVERSIONS[i].takes || strcmp(call->text, CONVERSIONS[i].name) != 0)
            continue;
        *call = CONVERSIONS[i].function ? number_at(call, CONVERSIONS[i].function(argument->number))
                                        : *argument;
        call->key = NULL;
        call->is_array = CONVERSIONS[i].makes_array;
        return;
    }
}

static void fold_extreme(Value *call, double (*choose)(double, double)) {
    if (call->count == 2 && call->items[0].kind == VALUE_NUMBER &&
        call->items[1].kind == VALUE_NUMBER)
        *call = number_at(call, choose(call->items[0].number, call->items[1].number));
}

bool fold_call(Value *call, Arena *arena, Error *error) {
    bool has_keywords = call->count > 0 && call->items[call->count - 1].key;
    if (strcmp(call->text, "range") == 0)
        return fold_range(call, arena, error);
    if (strcmp(call->text, "min") == 0)
        fold_extreme(call, fmin);
    else if (strcmp(call->text, "max") == 0)
        fold_extreme(call, fmax);
    else if (strcmp(call->text, "Sequential") == 0 && !has_keywords)
        call->kind = VALUE_LIST;
    else if (strcmp(call->text, "dict") == 0 && (call->count == 0 || call->items[0].key))
        call->kind = VALUE_DICT;
    else if (call->count == 1)
        fold_conversion(call);
    return true;
}

static const struct {
    const char *name;
    ValueKind kind;
    double numbers[3];
} CONSTANTS[] = {
    {"None", VALUE_NONE, {0}},
    {"False", VALUE_BOOL, {0}},
    {"True", VALUE_BOOL, {1}},
    {"IMAGENET_DEFAULT_MEAN", VALUE_LIST, {0.485, 0.456, 0.406}},
    {"IMAGENET_DEFAULT_STD", VALUE_LIST, {0.229, 0.224, 0.225}},
    {"IMAGENET_INCEPTION_MEAN", VALUE_LIST, {0.5, 0.5, 0.5}},
    {"IMAGENET_INCEPTION_STD", VALUE_LIST, {0.5, 0.5, 0.5}},
    {"OPENAI_CLIP_MEAN", VALUE_LIST, {0.48145466, 0.4578275, 0.40821073}},
    {"OPENAI_CLIP_STD", VALUE_LIST, {0.26862954, 0.26130258, 0.27577711}},
};

void fold_name(Value *name, Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(CONSTANTS); i++) {
        if (strcmp(name->text, CONSTANTS[i].name) != 0)
            continue;
        name->kind = CONSTANTS[i].kind;
        name->number = CONSTANTS[i].numbers[0];
        if (name->kind == VALUE_LIST) {
            Value *items = become_list(name, 3, arena);
            for (int channel = 0; channel < 3; channel++)
                items[channel] = number_at(name, CONSTANTS[i].numbers[channel]);
        }
        return;
    }
}
