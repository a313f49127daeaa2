/* Projection through the Fourier slice theorem: the spectrum of a projection is a ray through the
 * spectrum of the image. It is interpolated from a grid 1.25 times finer with 6 x 6 taps of the
 * kernel exp(beta (sqrt(1 - (d / reach)^2) - 1)), whose transform the image is divided by first.
 * Back-projection is the exact transpose.
 *
 * The pixel (width / 2, height / 2) is the grid's origin. The grid holds the half u >= 0. */
#pragma once

#include "kernels/runtime/plan-cache.h"
#include "kernels/tomography/detector-window.h"

SL_BEGIN_C

#define SL_GRIDDING_TAPS 6
/* Just under half the taps, so that a sample on a grid line has no seventh. */
#define SL_GRIDDING_REACH 2.9999F
#define SL_GRIDDING_BETA 10.97F

/* Frequency k of a sinogram's row lies at (u, v) = k (step_u, step_v) on the grid, where it is
 * conjugated if `sign` is -1. That keeps step_u >= 0. */
typedef struct __attribute__((aligned(16))) {
    float step_u, step_v;
    float inverse_u, inverse_v; /* of the steps, and finite */
    int row;
    float sign;
    float origin;      /* the position of the grid's origin on the detector, from the axis */
    float slope_angle; /* atan(step_v / step_u) */
} SlGriddingRay;

typedef struct {
    int grid_width, grid_height;
    int length; /* of the detector's window; its Nyquist frequency is left out */
    int ray_count;
    int bucket_count;          /* equal ranges of slope_angle, from -pi / 2 to pi / 2 */
    const SlGriddingRay *rays; /* by rising slope_angle */
    const int *bucket_starts;
    const float *gain_x, *gain_y; /* for each column and row of the image */
} SlGridding;

/* The plan's state is an SlGridding. */
SlStatus sl_gridding_plan(SlDevicePlan **plan, SlDevice *device, const SlProjection *job);

double sl_gridding_kernel(double distance);

/* Where a column or row of the image lies in the grid's array. */
SL_INLINE int sl_gridding_index(int pixel, int pixels, int grid_length)
{
    int centered = pixel - pixels / 2;
    return centered < 0 ? centered + grid_length : centered;
}

/* Cycles per bin. A sharp edge on the detector has much of its ramp-filtered spectrum near the
 * Nyquist frequency. Cut off there, it would ring, and the ripples of a centred object's edge would
 * all meet on the axis. A later start is enough for filtered back-projection, but not for EM. */
#define SL_GRIDDING_FADE_START 0.25F

/* Both directions multiply frequency k by this, which falls smoothly to 0 at 0.5 cycles per bin. */
SL_INLINE float sl_gridding_fade(int k, int length)
{
    float left = (0.5F - (float)k * (1 / (float)length)) * (1 / (0.5F - SL_GRIDDING_FADE_START));
    float share = sl_minf(left, 1);
    return share * share * (3 - 2 * share);
}

/* Frequency k of a window, times (-1)^k exp(2 pi i k turns), is that about the grid's origin. */
SL_INLINE float sl_gridding_turns(const SlGriddingRay *ray, SlDetectorWindow window)
{
    return (window.fraction + ray->origin) / (float)window.length;
}

SL_END_C
