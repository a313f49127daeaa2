/* FFTW's plans, made once per shape. Any thread may run a plan on its own aligned arrays. */
#pragma once

#include "kernels/runtime/device.h"

#include <fftw3.h>

/* Out of place, between (height, width) reals and (height, width / 2 + 1) complex numbers. Neither
 * direction scales, and the inverse destroys its input. */
typedef struct {
    fftwf_plan forward, inverse;
} SlCpuFft;

SlStatus sl_cpu_fft_real(int width, int height, SlCpuFft *fft);

/* The same between two arrays of `length` complex numbers; the input survives. */
SlStatus sl_cpu_fft_complex(int length, SlCpuFft *fft);

/* Rows of a cyclic array from row `first` on, which may be negative. As a transform's input, the
 * other rows are 0 and rows that coincide add up. */
typedef struct {
    fftwf_complex *data;
    int64_t pitch;
    int first, count;
} SlCpuRows;

typedef struct {
    SlCpuRows from, to; /* may be the same */
    int columns, length;
    bool is_inverse;
    /* If not NULL, this is a convolution: the transform is multiplied by an even response, given as
     * length / 2 + 1 numbers for each column, and inverted. */
    fftwf_complex *response;
} SlCpuColumnFft;

/* The strided half of a two-dimensional transform, on all the device's threads. */
SlStatus sl_cpu_fft_columns(SlDevice *device, const SlCpuColumnFft *job);
