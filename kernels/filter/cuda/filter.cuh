/* Quicker ways for filters of the usual sizes, which the general kernels try first. */
#pragma once

#include "kernels/filter/filter.h"
#include "kernels/runtime/cuda/cuda.cuh"

/* For filter_dense. */
bool sl_cuda_is_small_filter(const SlFilter &job);
SlStatus sl_cuda_filter_small(SlDevice *device, const SlFilter &job);

/* For filter_fft. */
bool sl_cuda_fits_tiles(SlDevice *device, const SlFilter &job);
SlStatus sl_cuda_filter_tiles(SlDevice *device, SlFilter job);
