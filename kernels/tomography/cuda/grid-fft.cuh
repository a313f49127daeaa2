/* Between a slice and its spectrum on the grid. Cell (u, v) is at u grid_height + grid_height / 2
 * + v, for u from 0 to grid_width / 2. `spare` is as large as the grid. */
#pragma once

#include "kernels/runtime/cuda/fft.cuh"
#include "kernels/tomography/gridding.h"

SlStatus sl_cuda_image_to_grid(SlDevice *device, const SlProjection &slice,
                               const SlGridding &gridding, float2 *grid, float2 *spare);

/* Destroys the grid. */
SlStatus sl_cuda_grid_to_image(SlDevice *device, const SlProjection &slice,
                               const SlGridding &gridding, float2 *grid, float2 *spare);
