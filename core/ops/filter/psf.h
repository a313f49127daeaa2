/* Point spread functions: weights that are not negative and sum to 1, with an origin. */
#pragma once

#include "core/engine/run.h"

/* Free with g_free(). Those that return one give NULL for lack of memory. */
typedef struct {
    int size[3], origin[3]; /* x, y, z */
    float weights[];        /* plane after plane */
} SlPsf;

static inline int sl_psf_count(const SlPsf *psf)
{
    return psf->size[0] * psf->size[1] * psf->size[2];
}

#define SL_PSF_MAX_WEIGHTS (1 << 26)

/* Cut at four sigma, like the blur of gaussian. */
SlPsf *sl_psf_gaussian(double sigma, double sigma_z);

/* (2 J1(r) / r)^2 with its first dark ring at `radius`, cut at the fourth. */
SlPsf *sl_psf_airy(double radius);

/* In the order of SlPsfOrigin. */
#define SL_PSF_ORIGIN_NAMES SL_CHOICES("auto", "middle", "peak")

typedef enum {
    SL_PSF_ORIGIN_AUTO,
    SL_PSF_ORIGIN_MIDDLE,
    SL_PSF_ORIGIN_PEAK,
} SlPsfOrigin;

/* From an image of at most SL_PSF_MAX_WEIGHTS samples, less its background, which NaN leaves
 * to be found. */
SlStatus sl_psf_measure(SlRun *run, const SlNode *image, double background, SlPsfOrigin origin,
                        SlPsf **result);

/* Replaces it by one whose samples lie `step` of its own apart along the axis, about the origin.
 * Wider samples are sums over their width, and narrower ones are interpolated linearly. */
SlStatus sl_psf_resample(SlRun *run, int axis, double step, SlPsf **psf);
