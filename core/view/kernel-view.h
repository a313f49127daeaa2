/* What a linear filter does: its weights, its frequency response, and its sum at one pixel. */
#pragma once

#include "core/ops/common/stencil.h"
#include "core/view/frame.h"

#define SL_KERNEL_VIEW_SIDE 129
#define SL_RESPONSE_SIDE 65

bool sl_step_has_kernel(const SlStep *step);

/* The weights as they are written, or as they are applied after any normalisation. NULL for a
 * kernel that comes from a file or is wider than SL_KERNEL_VIEW_SIDE. Free with g_free(). */
SlStencil *sl_step_stencil(const SlStep *step, bool is_as_applied);

/* As it is typed: "1,2,1;2,4,2". */
char *sl_stencil_format(const SlStencil *stencil);

/* Cut or padded with zeros about the middle. */
SlStencil *sl_stencil_resize(const SlStencil *stencil, int side);

/* The gain from -1/2 to 1/2 cycle per pixel, SL_RESPONSE_SIDE values each way. */
SlStencil *sl_stencil_response(const SlStencil *stencil);

/* The pixels that a filter reads for one pixel of its result, and the weight that meets each. */
typedef struct {
    int64_t x, y;
    SlStencil *values, *weights;
    double sum;
} SlNeighbourhood;

/* For the step, slice and channel in view. NULL outside the result, and where the filter also reads
 * other slices. */
SlNeighbourhood *sl_neighbourhood_read(SlEngine *engine, const SlRequest *request,
                                       const SlMonitor *monitor, int64_t x, int64_t y);
void sl_neighbourhood_free(SlNeighbourhood *neighbourhood);
