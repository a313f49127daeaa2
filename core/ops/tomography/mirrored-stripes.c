#include "core/ops/tomography/mirrored-stripes.h"

#include "core/data/list.h"
#include "core/ops/common/quantile.h"
#include "core/ops/tomography/stripe-bounds.h"
#include "kernels/tomography/stripes.h"

/* In degrees. */
#define MAX_STEP 3
#define MIN_WIDTH 4
/* In deviations of the noise, for the mean of a run. */
#define MIN_HEIGHT 2.5
/* The part of the difference that no stripe can explain may be this share of the rest. */
#define MAX_UNEXPLAINED 0.5
/* Columns to either side that the roughness at a column depends on. */
#define REACH 3
#define MIN_GAIN 0.1F

/* The least-squares line through the stops nearest to that angle, evaluated there. */
static bool weigh_stops(const SlArc *arc, double degrees, int *rows, float *weights)
{
    int first = 0;
    while (first + SL_OPPOSITE_ROWS < arc->count &&
           arc->stops[first + SL_OPPOSITE_ROWS / 2].degrees < degrees)
        first++;
    const SlStop *stops = arc->stops + first;
    double mean = 0, squares = 0;
    for (int i = 0; i < SL_OPPOSITE_ROWS; i++)
        mean += stops[i].degrees / SL_OPPOSITE_ROWS;
    for (int i = 0; i < SL_OPPOSITE_ROWS; i++)
        squares += pow(stops[i].degrees - mean, 2);
    for (int i = 0; i < SL_OPPOSITE_ROWS && squares > 0; i++) {
        rows[i] = stops[i].row;
        weights[i] = (float)(1.0 / SL_OPPOSITE_ROWS +
                             (stops[i].degrees - mean) * (degrees - mean) / squares);
    }
    return squares > 0;
}

bool sl_find_opposites(const SlAngles *angles, SlOpposites *opposites)
{
    const SlArc *arc = &angles->full_turn;
    double start = (arc->span - 180) / 2;
    return arc->count >= SL_OPPOSITE_ROWS && arc->step <= MAX_STEP && start >= -arc->step &&
           weigh_stops(arc, start, opposites->rows[0], opposites->weights[0]) &&
           weigh_stops(arc, start + 180, opposites->rows[1], opposites->weights[1]);
}

/* NaN beyond the detector. */
static float mirrored(const SlMirroredStripes *job, const float *row, int x)
{
    double place = 2 * job->center - x;
    if (!(place >= 0 && place <= job->bins - 1))
        return NAN;
    int left = (int)place;
    return row[left] + (float)(place - left) * (row[MIN(left + 1, job->bins - 1)] - row[left]);
}

/* Splits the difference of the opposites into the part that changes its sign in the mirror, and
 * the rest, which comes from motion, drift and the interpolation. Both are 0 where unknown. */
static void split_difference(const SlMirroredStripes *job, float *odd, float *even, float *scratch)
{
    const float *a = job->opposites[0], *b = job->opposites[1];
    for (int x = 0; x < job->bins; x++) {
        float own = a[x] - mirrored(job, b, x), other = mirrored(job, a, x) - b[x];
        scratch[x] = (own - other) / 2 - (job->offsets[x] - mirrored(job, job->offsets, x));
        even[x] = sl_is_finite(scratch[x]) ? (own + other) / 2 : 0;
        scratch[x] = sl_is_finite(scratch[x]) ? scratch[x] : 0;
    }
    for (int x = 0; x < job->bins; x++)
        odd[x] = sl_median_about(scratch, job->bins, x);
}

typedef struct {
    int start, end;
} Run;

/* The sum of the magnitudes of smoothed second differences about a run, of `scale` times the
 * profile less the bump. */
static double roughness(const SlMirroredStripes *job, Run run, int segment, float scale,
                        const float *bump)
{
    static const double weights[] = {1, 2, -1, -4, -1, 2, 1};
    double sum = 0;
    for (int x = run.start - REACH; x < run.end + REACH; x++) {
        double curvature = 0;
        for (int i = -REACH; i <= REACH; i++) {
            int at = CLAMP(x + i, 0, job->bins - 1);
            double value = scale * job->profiles[(int64_t)at * job->segments + segment];
            bool is_inside = bump && at >= run.start && at < run.end;
            curvature += weights[i + REACH] * (is_inside ? value - bump[at] : value);
        }
        sum += fabs(curvature);
    }
    return sum;
}

/* How much smoother the profiles get without the bump, in the median over the segments: 1 if it
 * is all their roughness there, and -1 if they do not have it. */
static float gain_of(const SlMirroredStripes *job, Run run, const float *bump)
{
    float gains[SL_STRIPE_SEGMENTS];
    double own = roughness(job, run, 0, 0, bump);
    for (int k = 0; k < job->segments; k++) {
        double gain = (roughness(job, run, k, 1, NULL) - roughness(job, run, k, 1, bump)) / own;
        gains[k] = isfinite(gain) ? (float)gain : -1;
    }
    return sl_quantile(gains, job->segments, 0.5);
}

static Run widen(Run run, int bins)
{
    return (Run){MAX(run.start - 1, 0), MIN(run.end + 1, bins)};
}

/* A run ends in the noise, or in a deep valley: one stripe may lie beside another's mirror image.
 */
static int find_end(const float *bumps, int bins, int start, double noise)
{
    double sign = copysign(1, bumps[start]), peak = 0;
    int end = start, valley = start;
    for (; end < bins && sign * bumps[end] > noise; end++) {
        double own = sign * bumps[end];
        if (fmin(own, peak) > 2 * sign * bumps[valley] + noise)
            return valley;
        valley = own > peak || own < sign * bumps[valley] ? end : valley;
        peak = fmax(peak, own);
    }
    return end;
}

/* A run and its mirror image are the same evidence. The stripe is where the profiles have it. */
static bool is_stripe(const SlMirroredStripes *job, Run run, const float *bumps)
{
    Run image = {(int)fmax(round(2 * job->center) - run.end + 1, 0),
                 (int)fmin(round(2 * job->center) - run.start + 1, job->bins)};
    float gain = gain_of(job, widen(run, job->bins), bumps);
    return gain > MIN_GAIN && gain > gain_of(job, widen(image, job->bins), bumps);
}

SlStatus sl_find_mirrored_stripes(const SlMirroredStripes *job)
{
    int bins = job->bins;
    g_autofree float *odd = NULL;
    SL_TRY(SL_ALLOCATE(odd, 3 * (int64_t)bins));
    float *even = odd + bins, *scratch = even + bins;
    split_difference(job, odd, even, scratch);
    int known = 0;
    for (int x = 0; x < bins; x++)
        if (!isnan(mirrored(job, odd, x)))
            scratch[known++] = fabsf(odd[x]);
    double noise = sl_robust_deviation(scratch, known);
    for (int x = 0; x < bins; x++)
        scratch[x] = (odd[MAX(x - 1, 0)] + 4 * odd[x] + odd[MIN(x + 1, bins - 1)]) / 6;
    const float *bumps = scratch;
    for (Run run = {0}; run.end < bins;) {
        run.start = run.end;
        double sign = copysign(1, bumps[run.start]), height = 0, unexplained = 0;
        for (int end = find_end(bumps, bins, run.start, noise); run.end < end; run.end++) {
            height += sign * bumps[run.end];
            unexplained += even[run.end];
        }
        int width = run.end - run.start;
        if (width >= MIN_WIDTH && width <= job->max_width && height > MIN_HEIGHT * noise * width &&
            fabs(unexplained) < MAX_UNEXPLAINED * height && is_stripe(job, run, bumps)) {
            Run all = widen(run, bins);
            for (int x = all.start; x < all.end; x++)
                if ((x >= run.start && x < run.end) || sign * bumps[x] <= noise)
                    job->offsets[x] += (float)(sign * fmax(sign * bumps[x], 0));
        }
        run.end += width == 0;
    }
    return SL_OK;
}
