#include "base/role.h"

const RoleTraits ROLES[ROLE_COUNT] = {
    [ROLE_IMAGE] = {"image", FORM_PIXELS, DTYPE_U8, .is_photo = true},
    [ROLE_MAP] = {"map", FORM_PIXELS, .dtype = DTYPE_F32},
    [ROLE_MASK] = {"mask", FORM_PIXELS, DTYPE_I64, .is_categorical = true, .padding = 255},
    [ROLE_TEXT] = {"text", FORM_STRING, DTYPE_U8, .is_utf8 = true},
    [ROLE_BYTES] = {"bytes", FORM_STRING, .dtype = DTYPE_U8},
    [ROLE_INT] = {"int", FORM_NUMBERS, .dtype = DTYPE_I64},
    [ROLE_FLOAT] = {"float", FORM_NUMBERS, .dtype = DTYPE_F32},
    [ROLE_BOXES] = {"boxes", FORM_BOXES, .dtype = DTYPE_F32},
    [ROLE_MASKS] = {"masks", FORM_OUTLINES, .dtype = DTYPE_U8},
    [ROLE_KEYPOINTS] = {"keypoints", FORM_POINTS, .dtype = DTYPE_F32},
    [ROLE_AREA] = {"float", FORM_AREAS, .dtype = DTYPE_F32},
    [ROLE_ARRAY] = {"array", .form = FORM_NUMBERS},
    [ROLE_CELL] = {NULL, FORM_STRING, .dtype = DTYPE_U8},
};
