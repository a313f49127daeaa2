/* A per-pixel formula, as a tree. The CPU walks it for rows of pixels; CUDA compiles it. */
#pragma once

#include "kernels/runtime/common.h"

#define SL_MAX_TERMS 500
#define SL_SLIDERS 4

/* Terms with operands: the name, its spelling, their number, and its value in C and CUDA from the
 * floats p, q and r. */
/* clang-format off */
#define SL_OPERATORS(T)                                                                            \
    T(NEGATE, "-", 1, -p)                                                                          \
    T(NOT, "!", 1, p == 0)                                                                         \
    T(BIT_NOT, "~", 1, ~SL_BITS(p))                                                                \
    T(ADD, "+", 2, p + q)                                                                          \
    T(SUBTRACT, "-", 2, p - q)                                                                     \
    T(MULTIPLY, "*", 2, (p) * (q))                                                                 \
    T(DIVIDE, "/", 2, p / q)                                                                       \
    T(REMAINDER, "%", 2, fmodf(p, q))                                                              \
    T(LESS, "<", 2, p < q)                                                                         \
    T(AT_MOST, "<=", 2, p <= q)                                                                    \
    T(GREATER, ">", 2, p > q)                                                                      \
    T(AT_LEAST, ">=", 2, p >= q)                                                                   \
    T(EQUAL, "==", 2, p == q)                                                                      \
    T(UNEQUAL, "!=", 2, p != q)                                                                    \
    T(AND, "&&", 2, p != 0 && q != 0)                                                              \
    T(OR, "||", 2, p != 0 || q != 0)                                                               \
    T(BIT_AND, "&", 2, SL_BITS(p) & SL_BITS(q))                                                    \
    T(BIT_OR, "|", 2, SL_BITS(p) | SL_BITS(q))                                                     \
    T(LEFT, "<<", 2, ldexpf(truncf(p), SL_BITS(q)))                                                \
    T(RIGHT, ">>", 2, floorf(ldexpf(truncf(p), -SL_BITS(q))))                                      \
    T(CHOOSE, "?", 3, p != 0 ? q : r)                                                              \
    T(XOR, "xor", 2, SL_BITS(p) ^ SL_BITS(q))                                                      \
    T(ABS, "abs", 1, fabsf(p))                                                                     \
    T(MIN, "min", 2, fminf(p, q))                                                                  \
    T(MAX, "max", 2, fmaxf(p, q))                                                                  \
    T(CLAMP, "clamp", 3, p < q ? q : (p > r ? r : p))                                              \
    T(ISNAN, "isnan", 1, p != p)                                                                   \
    T(ISFINITE, "isfinite", 1, fabsf(p) <= 3.402823466e38F)                                        \
    SL_UNARY(T, floor) SL_UNARY(T, ceil) SL_UNARY(T, round) SL_UNARY(T, trunc)                     \
    SL_UNARY(T, rint) SL_UNARY(T, fabs) SL_UNARY(T, sqrt) SL_UNARY(T, cbrt)                        \
    SL_UNARY(T, exp) SL_UNARY(T, exp2) SL_UNARY(T, expm1) SL_UNARY(T, log)                         \
    SL_UNARY(T, log2) SL_UNARY(T, log10) SL_UNARY(T, log1p) SL_UNARY(T, sin)                       \
    SL_UNARY(T, cos) SL_UNARY(T, tan) SL_UNARY(T, asin) SL_UNARY(T, acos)                          \
    SL_UNARY(T, atan) SL_UNARY(T, sinh) SL_UNARY(T, cosh) SL_UNARY(T, tanh)                        \
    SL_UNARY(T, asinh) SL_UNARY(T, acosh) SL_UNARY(T, atanh) SL_UNARY(T, erf)                      \
    SL_UNARY(T, erfc) SL_UNARY(T, tgamma) SL_BINARY(T, pow) SL_BINARY(T, atan2)                    \
    SL_BINARY(T, hypot) SL_BINARY(T, fmod) SL_BINARY(T, fmin) SL_BINARY(T, fmax)                   \
    SL_BINARY(T, copysign)
/* clang-format on */

#define SL_UNARY(T, name) T(name, #name, 1, name##f(p))
#define SL_BINARY(T, name) T(name, #name, 2, name##f(p, q))
/* The whole part, within the range of an int; NaN gives the least. */
#define SL_BITS(value) ((int)fminf(fmaxf(value, -2147483520.0F), 2147483520.0F))

#define SL_TERM_KIND(name, ...) SL_TERM_##name,
typedef enum {
    SL_TERM_NUMBER,
    SL_TERM_VALUE,
    SL_TERM_OTHER,
    SL_TERM_X,
    SL_TERM_Y,
    SL_TERM_Z,
    SL_TERM_CHANNEL,
    SL_TERM_UNIFORM, /* number `uniform` of the job's */
    SL_TERM_AT,      /* the pixel at the offset (p, q), rounded; beyond the border, the nearest */
    SL_OPERATORS(SL_TERM_KIND)
} SlTermKind;

typedef enum {
    SL_UNIFORM_TIME = SL_SLIDERS,
    SL_UNIFORM_WIDTH,
    SL_UNIFORM_HEIGHT,
    SL_UNIFORMS,
} SlUniform;

/* Operands are earlier terms, and each is used once. The last term is the root. */
typedef struct {
    SlTermKind kind;
    int operands[3]; /* 0 where there is none */
    int uniform;
    float number;
} SlTerm;

/* The generated CUDA declares the same members. */
#define SL_EXPRESSION_DATA                                                                         \
    const float *source, *other;                                                                   \
    float *result;                                                                                 \
    long long other_slice_stride, other_channel_stride;                                            \
    int width, height, channels, slices, first_y, first_z;                                         \
    float uniforms[7];

typedef struct {
    SL_EXPRESSION_DATA
} SlExpressionData;

typedef struct {
    SlExpressionData data;
    const SlTerm *terms; /* host */
    int term_count;
    int digest[4]; /* of the terms: their compiled code is kept under it */
} SlExpression;
