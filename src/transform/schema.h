/* An operator's typed parameters, and the reading of a call's arguments by them. */
#pragma once

#include <math.h>

#include "base/buffer.h"
#include "base/image.h"
#include "transform/syntax/value.h"

typedef struct {
    double low, high;
} Range;

/* One number, or a list of them. None has none. */
typedef struct {
    int count;
    const double *at;
} Numbers;

/* The first and the last, of one or more. */
static inline Range numbers_ends(Numbers numbers) {
    return (Range){numbers.at[0], numbers.at[numbers.count - 1]};
}

/* torchvision's `fill`: one value for all, or a dict of them by type. */
typedef struct {
    Numbers image, mask;
    bool is_by_type;
} Fill;

/* One spelling of an enumerator. Case, and '-' against '_', don't count. */
typedef struct {
    const char *name;
    int meaning;
    int code; /* a number that may stand for it, or NO_CODE */
} Choice;

enum { NO_CODE = -1 };

/* How many numbers a type takes. */
enum { COUNT_ONE = 1 << 1, COUNT_TWO = 1 << 2, COUNT_THREE = 1 << 3, COUNT_FOUR = 1 << 4 };

typedef struct Parameter Parameter;

typedef struct {
    const char *description; /* completes "must be ..." */
    /* Stores `value` in `field`, or returns false if it doesn't fit. */
    bool (*read)(const Parameter *parameter, const Value *value, Arena *arena, void *field);
    const Choice *choices; /* ended by a NULL name */
    unsigned counts;       /* for Numbers: COUNT_ bits; 0 allows any but none */
    bool is_whole;
    bool holds_calls;
} ParameterType;

struct Parameter {
    const char *name;
    size_t offset; /* of its field, which None leaves as it is */
    const ParameterType *type;
    const char *fallback; /* the default, as transform text; NULL if it is required */
    double min, max;      /* of each number in it; both 0 for no limits */
    bool allows_none;     /* though the default is another value */
};

/* Starts the Parameter that is read into `member` of `Struct`, and has its name. */
#define FIELD(Struct, member) .name = #member, .offset = offsetof(Struct, member)

/* Beside each is the C type of its field. */
extern const ParameterType TYPE_BOOL;               /* bool */
extern const ParameterType TYPE_INTEGER;            /* int */
extern const ParameterType TYPE_NUMBER;             /* double */
extern const ParameterType TYPE_WHOLE_NUMBER;       /* double */
extern const ParameterType TYPE_RANGE;              /* Range: (low, high) */
extern const ParameterType TYPE_SIZE;               /* Size: one side, or (height, width) */
extern const ParameterType TYPE_NUMBERS;            /* Numbers */
extern const ParameterType TYPE_INTEGERS;           /* Numbers */
extern const ParameterType TYPE_ONE_OR_TWO;         /* Numbers */
extern const ParameterType TYPE_SIDES;              /* Numbers: one or two, whole */
extern const ParameterType TYPE_PAIR;               /* Numbers */
extern const ParameterType TYPE_PER_CHANNEL;        /* Numbers, for shape_check_channels */
extern const ParameterType TYPE_FILL;               /* Fill */
extern const ParameterType TYPE_TEXT;               /* const char * */
extern const ParameterType TYPE_DICT;               /* const Value * */
extern const ParameterType TYPE_TRANSFORMS;         /* const Value *: a list that isn't empty */
extern const ParameterType TYPE_INTERPOLATION;      /* Filter */
extern const ParameterType TYPE_WARP_INTERPOLATION; /* Filter */
extern const ParameterType TYPE_LABELS_GETTER;      /* int, which says nothing */

/* Readers for types that are declared elsewhere. They store an int or enum, Numbers, a Range. */
bool read_choice(const Parameter *parameter, const Value *value, Arena *arena, void *field);
bool read_numbers(const Parameter *parameter, const Value *value, Arena *arena, void *field);
bool read_range(const Parameter *parameter, const Value *value, Arena *arena, void *field);

/* What a dict by type, such as {tv_tensors.Image: 0, "others": 1}, holds for images, or NULL. */
const Value *value_for_image(const Value *dict);

/* Reads the items of `call`, a call or dict, into the struct `fields`. `parameters` ends
 * with a NULL name, or is NULL. `owner` names the operator in errors. */
bool schema_bind(const Parameter *parameters, const char *owner, const Value *call, Arena *arena,
                 void *fields, Error *error);

/* Appends what the parameter takes: "a number, from 0 to 1". */
void parameter_describe(const Parameter *parameter, Buffer *text);
