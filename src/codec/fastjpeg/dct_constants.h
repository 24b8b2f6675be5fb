/* The numbers of the inverse DCT. This header also compiles as CUDA. */
#pragma once

/* The rotations of Loeffler, Ligtenberg and Moschytz, as the IJG scaled them by 2^13. */
enum {
    SCALE_BITS = 13,
    EXTRA_BITS = 2, /* kept between the passes */
    FIRST_SHIFT = SCALE_BITS - EXTRA_BITS,
    SECOND_SHIFT = SCALE_BITS + EXTRA_BITS + 3,
    C0_298 = 2446,
    C0_390 = 3196,
    C0_541 = 4433,
    C0_765 = 6270,
    C0_899 = 7373,
    C1_175 = 9633,
    C1_501 = 12299,
    C1_847 = 15137,
    C1_961 = 16069,
    C2_053 = 16819,
    C2_562 = 20995,
    C3_072 = 25172,
};

/* Where each coefficient is in zigzag order, by row and column. */
/* clang-format off */
#define ZIGZAG_PLACES { \
    {0, 1, 5, 6, 14, 15, 27, 28},     {2, 4, 7, 13, 16, 26, 29, 42}, \
    {3, 8, 12, 17, 25, 30, 41, 43},   {9, 11, 18, 24, 31, 40, 44, 53}, \
    {10, 19, 23, 32, 39, 45, 52, 54}, {20, 22, 33, 38, 46, 51, 55, 60}, \
    {21, 34, 37, 47, 50, 56, 59, 61}, {35, 36, 48, 49, 57, 58, 62, 63}, \
}
/* clang-format on */
