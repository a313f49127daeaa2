/* cuFFT, loaded at run time so that the program starts without it. Plans are cached by shape. */
#pragma once

#include "kernels/runtime/cuda/cuda.cuh"

/* `count` arrays of (height, width) samples, one after the other. A height of 1 gives transforms
 * along one axis. The spectrum of a real array has width / 2 + 1 columns. */
struct SlFftShape {
    int width, height, count;
};

/* None of these scales. Complex arrays are transformed in place. */
SlStatus sl_cuda_fft(SlDevice *device, SlFftShape shape, float2 *data);
SlStatus sl_cuda_inverse_fft(SlDevice *device, SlFftShape shape, float2 *data);
SlStatus sl_cuda_real_fft(SlDevice *device, SlFftShape shape, float *samples, float2 *spectrum);
/* Destroys the spectrum. */
SlStatus sl_cuda_inverse_real_fft(SlDevice *device, SlFftShape shape, float2 *spectrum,
                                  float *samples);

/* Down each column of one array, in place. */
SlStatus sl_cuda_fft_columns(SlDevice *device, int width, int height, bool is_inverse,
                             float2 *data);

/* On failure `detail` gets the loader's words. */
bool sl_cuda_load_fft(char *detail, size_t detail_size);

/* The size of equal batches that cover `count` arrays and, by default, stay in the L2 cache between
 * passes. */
static inline int sl_fft_batch(int64_t count, size_t bytes_each, size_t bytes = size_t{24} << 20)
{
    int64_t most = std::max<int64_t>(bytes / bytes_each, 1);
    return (int)sl_divide_up(count, std::max<int64_t>(sl_divide_up(count, most), 1));
}

__device__ inline float2 sl_multiply(float2 a, float2 b)
{
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

__device__ inline float2 sl_conjugate(float2 a)
{
    return {a.x, -a.y};
}
