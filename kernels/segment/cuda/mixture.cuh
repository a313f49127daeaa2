/* One sample under one class. With a constant number of channels, the loops unroll and the arrays
 * stay in registers. */
#pragma once

#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/segment/mixture.h"

/* Returns whether all channels are finite. If not, the sample becomes 0. */
__device__ __forceinline__ bool sl_load_sample(float *x, int channels, const float *samples,
                                               int64_t count, int64_t index)
{
    bool is_valid = index < count;
    for (int channel = 0; channel < channels; channel++)
        x[channel] = index < count ? samples[channel * count + index] : 0;
    for (int channel = 0; channel < channels; channel++)
        is_valid &= sl_is_finite(x[channel]);
    for (int channel = 0; channel < channels; channel++)
        x[channel] = is_valid ? x[channel] : 0;
    return is_valid;
}

/* Fills z, and returns the log2 of the class's weight times its density. */
__device__ __forceinline__ float sl_whiten(float *z, const float *x, const float *terms,
                                           int channels, bool is_full)
{
    const float *mean = terms + 1, *matrix = mean + channels;
    float density = terms[0];
    for (int row = 0; row < channels; row++) {
        const float *weights = is_full ? matrix + row * (row + 1) / 2 : matrix;
        float sum = weights[row] * (x[row] - mean[row]);
        for (int column = 0; is_full && column < row; column++)
            sum += weights[column] * (x[column] - mean[column]);
        z[row] = sum;
        density -= sum * sum;
    }
    return fmaxf(density, -FLT_MAX);
}

/* Gives `mixture` a copy of its terms on the device. */
static inline SlStatus sl_upload_terms(SlBuffer *terms, SlDevice *device, SlMixture *mixture)
{
    int count = mixture->classes * sl_mixture_terms(mixture->channels, mixture->is_full);
    SL_TRY(sl_buffer_upload(terms, device, mixture->terms, count, sizeof(float)));
    mixture->terms = (const float *)terms->data;
    return SL_OK;
}

/* For any shape, but several times slower. */
SlStatus sl_cuda_mixture_moments_in_batches(SlDevice *device, const SlMixtureMoments *job);
