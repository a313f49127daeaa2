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

/* Draws one pixel from each of `count` equal stretches of a plane; all of them if count is their
 * number. A pixel outside the disc or the mask gives NaN. */
typedef struct {
    const float *source;
    const float *mask; /* one plane, or NULL */
    int width, height, channels;
    int disc_radius; /* 0 for none */
    uint64_t seed;
    int64_t count;
    float *result;
    int64_t result_stride; /* between channels */
} SlGatherSamples;

SL_INLINE void sl_gather_sample(const SlGatherSamples *job, int64_t index)
{
    int64_t pixels = (int64_t)job->width * job->height;
    int64_t first = index * pixels / job->count, end = (index + 1) * pixels / job->count;
    uint64_t random = sl_random_bits(job->seed, (uint64_t)index) >> 32;
    int pixel = (int)(first + (int64_t)(random * (uint64_t)(end - first) >> 32));
    bool is_inside =
        (!job->mask || fabsf(job->mask[pixel]) > 0) &&
        (job->disc_radius == 0 || sl_in_disc(pixel % job->width, pixel / job->width, job->width,
                                             job->height, job->disc_radius));
    for (int channel = 0; channel < job->channels; channel++)
        job->result[channel * job->result_stride + index] =
            is_inside ? job->source[channel * pixels + pixel] : NAN;
}
