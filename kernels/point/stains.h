/* Colour deconvolution (Ruifrok and Johnston 2001). */
#pragma once

#include "kernels/runtime/common.h"

/* Darker samples count as this share of white, so that black has a finite density. */
#define SL_MIN_TRANSMITTANCE 1e-6F

/* Stain k is the sum over the colours c of matrix[k][c] ln(white / value), and at least 0. */
typedef struct {
    const float *source; /* red, green and blue planes */
    float *result;       /* a plane for each stain */
    int64_t pixels;
    int stains;
    float white, matrix[3][3];
} SlUnmix;

SL_INLINE void sl_unmix_pixel(const SlUnmix *job, int64_t pixel)
{
    float densities[3];
    for (int c = 0; c < 3; c++) {
        float share = job->source[c * job->pixels + pixel] / job->white;
        densities[c] = sl_is_finite(share) ? -logf(sl_maxf(share, SL_MIN_TRANSMITTANCE)) : NAN;
    }
    for (int k = 0; k < 3; k++) {
        float amount = job->matrix[k][0] * densities[0] + job->matrix[k][1] * densities[1] +
                       job->matrix[k][2] * densities[2];
        if (k < job->stains)
            job->result[k * job->pixels + pixel] = amount <= 0 ? 0 : amount;
    }
}
