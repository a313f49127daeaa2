#pragma once

#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/detector-window.h"

/* Between the rows of a sinogram and as many rows of window.length samples. */
SlStatus sl_cuda_cut_windows(SlDevice *device, const SlSinogram *sinogram, SlDetectorWindow window,
                             float *samples);
SlStatus sl_cuda_paste_windows(SlDevice *device, const SlSinogram *sinogram,
                               SlDetectorWindow window, const float *samples);
