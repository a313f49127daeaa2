/* Projection as a convolution in log-polar coordinates (Andersson, Carlsson and Nikitin, 2016).
 *
 * The point e^r (cos t', sin t') lies on the line with the normal t and the distance e^rho when
 * rho = r + ln cos(t - t'). The origin is singular, so the image's disc is shrunk to the radius 1/3
 * and moved to (2/3, 0), and the angles are taken in three spans of 60 degrees, each with the image
 * turned to face it. Interpolation is by cubic B-splines. The two directions are separate
 * approximations, not exact transposes.
 *
 * The steps are driven from log-polar.c; a back end supplies the loops. */
#pragma once

#include "kernels/runtime/plan-cache.h"
#include "kernels/tomography/detector-window.h"

SL_BEGIN_C

/* The period of rho, ln(2 + sqrt 3): the widest range that the lines at one angle take. */
#define SL_RHO_PERIOD 1.31695789692481671
#define SL_EXP_MINUS_RHO_PERIOD 0.267949192F
/* Pixels around the image over which its spline's coefficients die out. */
#define SL_SPLINE_PAD 10

/* Column i lies at rho = (i / columns - 1) SL_RHO_PERIOD, and row j at t = (j - middle row) pi /
 * half_turn. Every measured angle is a row. Only the first `used_rows` are ever other than 0 before
 * the convolution, or needed after it. */
typedef struct {
    int columns, rows, used_rows;
    int half_turn;
    bool is_forward;
} SlLogPolarGrid;

/* A row of the sinogram, at `step` pi / half_turn from the first; half a turn further if `sign` is
 * -1, which mirrors it. */
typedef struct {
    int step, row;
    float sign;
} SlLogPolarView;

typedef struct {
    SlProjection job; /* one slice */
    SlDetectorWindow window;
    SlLogPolarGrid shape;
    float *grid;
    /* Of the image with its padding, or of the sinogram's windows. */
    const float *coefficients;
    const float *distances;       /* e^rho for each column */
    const float *cosines, *sines; /* of t for each used row */
    const SlLogPolarView *views;  /* all of them, by rising step */
    const int *step_starts;       /* the first view at each step or later */
    int first_step, middle_step, end_step, first_view, end_view;
    float cosine, sine; /* of the middle step's angle */
    bool adds;          /* to what an earlier span left in the image */
} SlLogPolarSpan;

typedef struct {
    /* Fills a row of `samples` for each row of the sinogram. */
    SlStatus (*cut_windows)(SlDevice *device, const SlSinogram *sinogram, SlDetectorWindow window,
                            float *samples);
    /* Fills the grid from the coefficients, convolves it, and stores or adds the span's results. */
    SlStatus (*run_span)(SlDevice *device, const SlLogPolarSpan *span);
} SlLogPolarLoops;

SlStatus sl_log_polar_run(SlDevice *device, const SlProjection *job, bool is_forward,
                          const SlLogPolarLoops *loops);

/* The key of a plan that holds the convolution's spectrum, and its inverse. */
SlPlanKey sl_log_polar_spectrum_key(SlLogPolarGrid shape);
SlLogPolarGrid sl_log_polar_spectrum_shape(const SlPlanKey *key);

/* The spectrum at (l, m), the frequencies along rho and t, is sl_log_polar_gain() times frequency m
 * of the transform of this many points of sl_log_polar_integrand(). It is even in m. */
int sl_log_polar_quadrature_length(SlLogPolarGrid shape);

/* Points and lines of a span are at most 60 degrees apart; the kernel is cut a little further. */
#define SL_LOG_POLAR_KERNEL_REACH (1.1 * SL_PI / 3)

typedef struct {
    double turns; /* of the phase, for each unit of l */
    float size;
} SlLogPolarIntegrand;

/* (cos t)^(-1 - i w) forwards and (cos t)^(i w) back, with w = 2 pi l / SL_RHO_PERIOD. */
SL_INLINE SlLogPolarIntegrand sl_log_polar_integrand(SlLogPolarGrid shape, int point, int points)
{
    double t = SL_PI * shape.rows / shape.half_turn * sl_min(point, points - point) / points;
    SlLogPolarIntegrand integrand = {0, 0};
    if (t <= SL_LOG_POLAR_KERNEL_REACH) {
        integrand.turns = (shape.is_forward ? -1 : 1) * log(cos(t)) / SL_RHO_PERIOD;
        integrand.size = shape.is_forward ? (float)(1 / cos(t)) : 1;
    }
    return integrand;
}

/* What sampling a cubic B-spline does to a frequency. */
SL_INLINE float sl_spline_response(int frequency, int length)
{
    return (2 + cosf(2 * (float)SL_PI * (float)frequency / (float)length)) / 3;
}

/* Scales the quadrature and the FFTs, and turns samples into the coefficients of splines. */
SL_INLINE float sl_log_polar_gain(SlLogPolarGrid shape, int l, int m, int points)
{
    if (2 * l == shape.columns || 2 * m == shape.rows)
        return 0;
    float gain = 1 / ((float)points * (float)shape.columns * sl_spline_response(l, shape.columns));
    return shape.is_forward ? gain * (float)SL_PI / (float)shape.half_turn
                            : gain / sl_spline_response(m, shape.rows);
}

typedef struct {
    int first;
    float weights[4];
} SlSplineTaps;

SL_INLINE SlSplineTaps sl_spline_taps(float position)
{
    float whole = floorf(position), d = position - whole, e = 1 - d;
    SlSplineTaps taps = {(int)whole - 1,
                         {e * e * e * (1 / 6.0F), 2 / 3.0F + d * d * (0.5F * d - 1),
                          2 / 3.0F + e * e * (0.5F * e - 1), d * d * d * (1 / 6.0F)}};
    return taps;
}

SL_INLINE float sl_spline_along(const float *row, SlSplineTaps x)
{
    row += x.first;
    return x.weights[0] * row[0] + x.weights[1] * row[1] + x.weights[2] * row[2] +
           x.weights[3] * row[3];
}

SL_INLINE float sl_spline_across(const float *plane, int64_t pitch, SlSplineTaps x, SlSplineTaps y)
{
    float sum = 0;
    for (int i = 0; i < 4; i++)
        sum += y.weights[i] * sl_spline_along(plane + (y.first + i) * pitch, x);
    return sum;
}

SL_INLINE int sl_log_polar_middle_row(const SlLogPolarSpan *span)
{
    return span->shape.used_rows / 2;
}

/* Forwards: the grid before the convolution. */
SL_INLINE float sl_log_polar_image_node(const SlLogPolarSpan *span, int column, int row)
{
    int width = span->job.width + 2 * SL_SPLINE_PAD, height = span->job.height + 2 * SL_SPLINE_PAD;
    float radius = (float)span->window.radius, distance = 3 * radius * span->distances[column];
    float u = distance * span->cosines[row] - 2 * radius, v = distance * span->sines[row];
    float x = 0.5F * (float)(width - 1) + (u * span->cosine - v * span->sine);
    float y = 0.5F * (float)(height - 1) - (u * span->sine + v * span->cosine);
    if (u * u + v * v > radius * radius ||
        !(x >= 1 && x < (float)(width - 2) && y >= 1 && y < (float)(height - 2)))
        return 0;
    return distance *
           sl_spline_across(span->coefficients, width, sl_spline_taps(x), sl_spline_taps(y));
}

/* Forwards: one bin of the result, from the convolved grid. */
SL_INLINE void sl_log_polar_store_bin(const SlLogPolarSpan *span, SlLogPolarView view, int bin)
{
    int sample = bin - span->window.first_bin, columns = span->shape.columns;
    float weight = sl_window_weight(span->window, sample), sum = 0;
    if (weight > 0) {
        int row = view.step - span->middle_step + sl_log_polar_middle_row(span);
        float share =
            view.sign * sl_window_offset(span->window, sample) / (float)span->window.radius;
        float rho = logf((share + 2 * span->cosines[row]) * (1 / 3.0F));
        SlSplineTaps taps = sl_spline_taps(rho * (float)(1 / SL_RHO_PERIOD) * (float)columns);
        for (int i = 0; i < 4; i++) {
            int column = taps.first + i;
            column += column >= 0 ? 0 : (column >= -columns ? columns : 2 * columns);
            sum += taps.weights[i] * span->grid[(int64_t)row * columns + column];
        }
    }
    span->job.sinogram.data[view.row * span->job.sinogram.stride + bin] =
        span->job.scale * weight * sum;
}

/* Back: the grid before the convolution. Rows between the measured angles stay 0. */
SL_INLINE float sl_log_polar_sinogram_node(const SlLogPolarSpan *span, int column, int row)
{
    int step = span->middle_step + row - sl_log_polar_middle_row(span);
    if (step < span->first_step || step >= span->end_step)
        return 0;
    float distance = 3 * span->distances[column], middle = 2 * span->cosines[row];
    float share = distance - middle;
    if (share > 1) /* then the column stands for the rho one period lower */
        share = distance * SL_EXP_MINUS_RHO_PERIOD - middle;
    if (fabsf(share) > 1)
        return 0;
    float sum = 0;
    for (int i = span->step_starts[step]; i < span->step_starts[step + 1]; i++) {
        SlLogPolarView view = span->views[i];
        const float *axis =
            span->coefficients + (int64_t)view.row * span->window.length + span->window.length / 2;
        sum += sl_spline_along(axis, sl_spline_taps(view.sign * share * (float)span->window.radius +
                                                    span->window.fraction));
    }
    return sum;
}

/* Back: the span's share of a pixel, from the convolved grid. The window's margin keeps all taps
 * off the grid's edges. */
SL_INLINE float sl_log_polar_pixel(const SlLogPolarSpan *span, int column, int row)
{
    if (!sl_is_projected(&span->job, column, row))
        return 0;
    float shrink = 1 / (3 * (float)span->window.radius);
    float x = shrink * ((float)column - 0.5F * (float)(span->job.width - 1));
    float y = shrink * (0.5F * (float)(span->job.height - 1) - (float)row);
    float u = x * span->cosine + y * span->sine + 2 / 3.0F, v = y * span->cosine - x * span->sine;
    float rho = 0.5F * logf(u * u + v * v), t = atanf(v / u);
    int64_t columns = span->shape.columns;
    return span->job.scale *
           sl_spline_across(span->grid + (sl_log_polar_middle_row(span) + 1) * columns, columns,
                            sl_spline_taps(rho * (float)(1 / SL_RHO_PERIOD) * (float)columns),
                            sl_spline_taps(t * (float)(1 / SL_PI) * (float)span->shape.half_turn));
}

SL_END_C
