/* Masks of the pixels that hold data. */
#pragma once

#include "kernels/runtime/common.h"

typedef enum {
    SL_VALID_NOT_ZERO, /* and not NaN */
    SL_VALID_COVERED,  /* a resampled mask is 1 but for rounding: no invalid pixel went into it */
    SL_VALID_FINITE,   /* in each of the channels */
    SL_VALID_IN_DISC,  /* about the middle of the plane; a radius of 0 takes all */
} SlValidTest;

/* result = 1 where `before` is not 0 and the test holds, else 0. Both inputs may be NULL where they
 * are not needed, and a stride from slice to slice of 0 repeats one plane. */
typedef struct {
    const float *before, *tested;
    int64_t before_stride, tested_stride;
    SlValidTest test;
    int channels;
    int radius;          /* 0 for the whole plane, and negative for none of it */
    int width, height;   /* of a whole plane */
    int first_row, rows; /* those that the arrays hold */
    int64_t slices;
    float *result;
} SlRestrictValid;

SL_INLINE float sl_restricted_at(const SlRestrictValid *job, int64_t slice, int pixel)
{
    bool is_valid = !job->before || job->before[slice * job->before_stride + pixel] != 0;
    int64_t index = slice * job->tested_stride + pixel;
    if (job->test == SL_VALID_NOT_ZERO)
        is_valid &= fabsf(job->tested[index]) > 0;
    else if (job->test == SL_VALID_COVERED)
        is_valid &= job->tested[index] >= 0.9999F;
    else if (job->test == SL_VALID_FINITE)
        for (int64_t channel = 0; channel < job->channels; channel++)
            is_valid &= sl_is_finite(job->tested[index + channel * job->rows * job->width]);
    else if (job->radius != 0)
        is_valid &=
            job->radius > 0 && sl_in_disc(pixel % job->width, job->first_row + pixel / job->width,
                                          job->width, job->height, job->radius);
    return is_valid ? 1.0F : 0.0F;
}

/* result = source where `valid` is not 0, else `filling`. Both are (slices, channels, pixels). */
typedef struct {
    const float *source, *valid;
    float *result;
    int64_t slices, valid_stride;
    int channels, pixels;
    float filling;
} SlBlankInvalid;

SL_INLINE float sl_blanked_at(const SlBlankInvalid *job, int64_t plane, int pixel)
{
    float value = job->source[plane * job->pixels + pixel];
    return job->valid[plane / job->channels * job->valid_stride + pixel] != 0 ? value
                                                                              : job->filling;
}

/* One bit for each sample, set where it is not 0. Each row fills whole words from the low bit. */
typedef struct {
    const float *valid;
    uint32_t *words;
    int64_t rows;
    int width;
} SlPackValid;

SL_INLINE uint32_t sl_packed_word(const SlPackValid *job, int64_t row, int word)
{
    const float *valid = job->valid + row * job->width + (int64_t)32 * word;
    int count = job->width - 32 * word < 32 ? job->width - 32 * word : 32;
    uint32_t bits = 0;
    for (int bit = 0; bit < count; bit++)
        bits |= (valid[bit] != 0 ? 1U : 0U) << bit;
    return bits;
}
