/* Gaussian mixtures over the channels of an image. */
#pragma once

#include "kernels/runtime/common.h"

#define SL_MIXTURE_MAX_CLASSES 32
#define SL_MIXTURE_MAX_CHANNELS 32

/* Each class has sl_mixture_terms() numbers: a level, its mean, and a matrix W that is diagonal or
 * lower triangular, packed row by row. With z = W (x - mean), the class's weight times its density
 * is 2^(level - |z|^2). */
typedef struct {
    int classes, channels;
    bool is_full;
    const float *terms; /* host */
} SlMixture;

SL_INLINE int sl_mixture_terms(int channels, bool is_full)
{
    return 1 + channels + (is_full ? channels * (channels + 1) / 2 : channels);
}

/* Samples are planes of `count` values. One with a channel that is not finite is left out. */
typedef struct {
    SlMixture mixture;
    const float *samples;
    int64_t count;
    /* Host. For each class, laid out like its terms, the sums of r, r z and r z z' over the
     * samples, where r is the responsibility. In z they are well conditioned in float32. One more
     * number follows the classes: the sum of the samples' log2 densities. */
    double *sums;
} SlMixtureMoments;

typedef enum {
    SL_MIXTURE_LABELS,     /* uint32; 0 where a channel is not finite, and NaN in the others */
    SL_MIXTURE_MEAN_COLOR, /* a plane per channel */
    SL_MIXTURE_POSTERIOR,  /* a plane per class */
    SL_MIXTURE_SCORE,      /* -ln density */
} SlMixtureOutput;

typedef struct {
    SlMixture mixture;
    const float *samples;
    int64_t count;
    SlMixtureOutput output;
    void *result;
} SlMixtureApply;

SL_BEGIN_C

/* Adds to job->sums what mixture_moments gives for finite samples that each count `weights` times.
 * All of it is on the host, and one thread works. */
void sl_add_weighted_moments(const SlMixtureMoments *job, const float *weights);

SL_END_C
