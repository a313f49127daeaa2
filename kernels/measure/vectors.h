/* The similarity of all pairs of vectors. */
#pragma once

#include "kernels/runtime/atomics.h"

/* A similarity s falls in the bin trunc(1000 (s + 1)). */
#define SL_PAIR_BINS 2001
/* Vectors are padded with zeros to a multiple of this. */
#define SL_VECTOR_STEP 16
/* Products are summed in float32 over stretches of this length, and those in double. */
#define SL_VECTOR_STRETCH 4096

typedef struct {
    const float *source; /* finite */
    int count;
    int64_t length;
    bool is_dice;      /* of the bits "not 0"; otherwise the cosine */
    float *matrix;     /* count x count, or NULL */
    const int *labels; /* or NULL */
    /* Host, with labels: the pairs of different vectors with unequal labels, then with equal ones.
     */
    uint64_t *histograms;
    /* Without a matrix, several devices may each take a share of the pairs; 0 shares mean all. */
    int share, shares;
} SlCompareVectors;

SL_BEGIN_C
/* Whether OpenBLAS can be loaded. Without it the CPU's kernel fails. */
bool sl_cpu_has_blas(void);
SL_END_C

/* Rows of tiles are dealt in turn, which evens out the triangle. */
SL_INLINE bool sl_takes_tile_row(const SlCompareVectors *job, int tile_row)
{
    return job->shares == 0 || tile_row % job->shares == job->share;
}

SL_INLINE int64_t sl_vector_pitch(const SlCompareVectors *job)
{
    return sl_divide_up(job->length, SL_VECTOR_STEP) * SL_VECTOR_STEP;
}

/* A vector's size is the sum of these. */
SL_INLINE double sl_vector_square(const SlCompareVectors *job, float value)
{
    return job->is_dice ? value != 0 : (double)value * value;
}

/* Vectors become bits, or get the length 1. */
SL_INLINE float sl_vector_component(const SlCompareVectors *job, float value, double inverse_length)
{
    return job->is_dice ? (float)(value != 0) : (float)(value * inverse_length);
}

/* Two empty vectors have a cosine of 0, and a Dice of 1. */
SL_INLINE float sl_pair_similarity(const SlCompareVectors *job, float product, const float *sizes,
                                   int row, int column)
{
    if (!job->is_dice)
        return sl_minf(sl_maxf(product, -1), 1);
    float both = sizes[row] + sizes[column];
    return both > 0 ? 2 * product / both : 1;
}

SL_INLINE int sl_pair_bin(float similarity, bool is_same)
{
    return is_same * SL_PAIR_BINS + sl_clamp((int)(1000 * (similarity + 1)), 0, SL_PAIR_BINS - 1);
}
