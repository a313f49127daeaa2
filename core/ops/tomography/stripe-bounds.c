#include "core/ops/tomography/stripe-bounds.h"

#include "core/data/list.h"
#include "core/ops/common/quantile.h"
#include "core/ops/tomography/mirrored-stripes.h"
#include "kernels/tomography/kernels.h"

#define PERSISTENCE 5
/* Columns: for the slope beside a jump, and to either side in the search for layers. */
#define JUMP_WINDOW 7
#define MIRROR_REACH 12
/* Of the lower edge of a wide stripe to the higher. */
#define MIN_JUMP_RATIO 0.65
/* In deviations of the columns' offsets: what stands out, and what any correction may add. So a
 * detector with many faint stripes gets the whole sorting filter, and a clean one nothing. */
#define STRONG 4
#define SLACK 1

/* The arrays of segments hold them column after column. */
typedef struct {
    SlDevice *host;
    const SlStripeBounds *job;
    float *profiles, *levels, *bumps;          /* of segments */
    float *typical, *typical_levels, *scratch; /* of columns */
    float *offsets; /* of columns: the stripes that are out of the profiles */
    bool *is_spared;
} Work;

static float median_of(const float *values, int count)
{
    float sorted[SL_STRIPE_SEGMENTS] = {0};
    for (int i = 0; i < count; i++) {
        float carried = values[i];
        for (int j = 0; j < i; j++) {
            float larger = sl_maxf(sorted[j], carried);
            sorted[j] = sl_minf(sorted[j], carried);
            carried = larger;
        }
        sorted[i] = carried;
    }
    return sorted[(count - 1) / 2] / 2 + sorted[count / 2] / 2;
}

static SlStatus take_medians(const Work *work, int window, const float *source, float *result)
{
    SlSinogramShape shape = {work->job->segments, work->job->bins, 1, work->job->bins};
    return sl_kernel_median_of_columns(work->host,
                                       &(SlMedianOfColumns){shape, window, source, result});
}

static double deviation_of(const Work *work, const float *columns)
{
    for (int x = 0; x < work->job->bins; x++)
        work->scratch[x] = fabsf(columns[x]);
    return sl_robust_deviation(work->scratch, work->job->bins);
}

/* Writes the profiles' slopes, less their median, into the bumps. */
static SlStatus find_jumps(const Work *work, int window)
{
    int segments = work->job->segments;
    int64_t count = (int64_t)segments * work->job->bins;
    for (int64_t i = 0; i < count; i++)
        work->bumps[i] = i < segments ? 0 : work->profiles[i] - work->profiles[i - segments];
    SL_TRY(take_medians(work, window, work->bumps, work->levels));
    for (int64_t i = segments; i < count; i++)
        work->bumps[i] -= work->levels[i];
    return SL_OK;
}

static void take_typical(const Work *work, const float *of_segments, float *of_columns)
{
    for (int64_t x = 0; x < work->job->bins; x++)
        of_columns[x] = median_of(of_segments + x * work->job->segments, work->job->segments);
}

/* A median would overlook a bump on a slope, so only the jumps are added up. That splits into
 * levels, which keep their steps, and bumps narrower than half the window. */
static SlStatus find_bumps(const Work *work)
{
    int segments = work->job->segments;
    int64_t count = (int64_t)segments * work->job->bins;
    SL_TRY(find_jumps(work, work->job->window));
    for (int64_t i = segments; i < count; i++)
        work->bumps[i] += work->bumps[i - segments];
    SL_TRY(take_medians(work, work->job->window, work->bumps, work->levels));
    for (int64_t i = 0; i < count; i++)
        work->bumps[i] -= work->levels[i];
    take_typical(work, work->bumps, work->typical);
    take_typical(work, work->levels, work->typical_levels);
    return SL_OK;
}

/* Neighbouring columns that stand out to the same side. */
typedef struct {
    int start, end, peak;
} Run;

/* Moves on to the next one, from a run of zeros. */
static bool next_run(const Work *work, double limit, Run *run)
{
    const float *typical = work->typical;
    int bins = work->job->bins, start = run->end;
    while (start < bins && !(fabsf(typical[start]) > limit))
        start++;
    *run = (Run){start, start, start};
    for (; run->end < bins && copysignf(1, typical[start]) * typical[run->end] > limit; run->end++)
        run->peak = fabsf(typical[run->end]) > fabsf(typical[run->peak]) ? run->end : run->peak;
    return start < bins;
}

static double height_of(const Work *work, Run run)
{
    double sum = 0;
    for (int x = run.start; x < run.end; x++)
        sum += work->typical[x];
    return sum;
}

/* Whether about as much stands out near the run's mirror image. Jumps lie half a column early, and
 * mirroring changes their sign. */
static bool has_twin(const Work *work, Run run, bool is_jump)
{
    double height = height_of(work, run), twice = 2 * work->job->center + is_jump, sum = 0;
    for (int x = (int)fmax(ceil(twice - run.end - 1), 0);
         x <= twice - run.start + 2 && x < work->job->bins; x++)
        sum += fmax((is_jump ? -1 : 1) * work->typical[x] / height, 0);
    return sum > 0.5 && (is_jump || sum < 2);
}

static bool is_even(const Work *work, Run run)
{
    float ratio = work->typical[run.start] / work->typical[run.end - 1];
    return run.end - run.start > 2 || (ratio > 0.4F && ratio < 2.5F);
}

/* Of the levels, from the first column to the last. */
static double rise_between(const Work *work, double first, double last)
{
    int end = work->job->bins - 1;
    return work->typical_levels[CLAMP(lround(last), 0, end)] -
           work->typical_levels[CLAMP(lround(first), 0, end)];
}

/* A ring about the axis casts a bump too, but its shadow goes on inside it, so the bump stands on a
 * step. Where the wall is thin the step is low, and the other wall must confirm it: at both, it
 * rises towards the axis. A wire along the axis casts a bump without a step. */
static bool is_sample(const Work *work, Run run, double limit)
{
    int width = run.end - run.start, reach = MAX(width, 2);
    double height = fabsf(work->typical[run.peak]);
    double first = run.start - reach, last = run.end - 1 + reach, twice = 2 * work->job->center;
    double step = rise_between(work, first, last);
    double sign = copysign(1, work->typical[run.peak] * (twice - first - last));
    double lesser_step = fmin(sign * step, sign * rise_between(work, twice - first, twice - last));
    double off_axis = fabs((run.start + run.end - 1) / 2.0 - work->job->center);
    bool is_wire = width > 1 && off_axis < width / 2.0 && is_even(work, run);
    bool is_twin = off_axis > width && has_twin(work, run, false);
    return is_wire || (is_twin && lesser_step > fmax(limit, 0.15 * height)) ||
           (width > 2 && fabs(step) > fmax(limit, 1.5 * height));
}

/* A column that stands out further, or flickers by far more, is not spared with the bump. */
static void spare_sample(const Work *work)
{
    int segments = work->job->segments;
    double limit = STRONG * deviation_of(work, work->typical);
    for (Run run = {0}; next_run(work, limit, &run);) {
        if (!is_sample(work, run, limit))
            continue;
        for (int x = MAX(run.start - 1, 0); x < MIN(run.end + 1, work->job->bins); x++) {
            float largest = 0;
            for (int k = 0; k < segments; k++)
                largest = sl_maxf(fabsf(work->bumps[(int64_t)x * segments + k]), largest);
            float height = fabsf(work->typical[run.peak]);
            work->is_spared[x] |= largest < 5 * height && fabsf(work->typical[x]) <= height;
        }
    }
}

/* The typical bumps, smoothed by (1, 2, 1), at a fractional column. */
static double smoothed_at(const Work *work, double place)
{
    double share = place - floor(place), sum = 0;
    const double weights[] = {1 - share, 2 - share, 1 + share, share};
    for (int i = 0; i < 4; i++)
        sum += weights[i] * work->typical[CLAMP((int)place + i - 1, 0, work->job->bins - 1)];
    return sum;
}

/* Among many rings about the axis none stands out, but together they mirror themselves. */
static void spare_layers(const Work *work)
{
    int bins = work->job->bins, reach = MIRROR_REACH;
    double center = work->job->center;
    float *own = work->scratch, *other = work->typical_levels;
    for (int x = 0; x < bins; x++) {
        double mirror = 2 * center - x;
        own[x] = (float)smoothed_at(work, x);
        other[x] = mirror >= 0 && mirror <= bins - 1 ? (float)smoothed_at(work, mirror) : 0;
    }
    for (int x = 0; x < bins; x++) {
        double product = 0, squares = 0, sum = 0, own_squares = 0;
        for (int i = MAX(x - reach, 0); i <= MIN(x + reach, bins - 1); i++) {
            product += (double)own[i] * other[i];
            squares += (double)own[i] * own[i] + (double)other[i] * other[i];
            sum += fabsf(work->typical[i]);
            own_squares += (double)work->typical[i] * work->typical[i];
        }
        bool has_several = sum * sum > 4 * own_squares;
        work->is_spared[x] |=
            has_several && fabs(x - center) > reach / 2.0 && product > 0.4 * squares;
    }
}

/* A jump of the detector is there in nearly all segments. The mirror image of one of the sample's
 * falls where it rises. */
static bool is_detector_jump(const Work *work, Run run)
{
    int segments = work->job->segments, weak = 0;
    double height = height_of(work, run);
    for (int k = 0; k < segments; k++) {
        double sum = 0;
        for (int x = run.start; x < run.end; x++)
            sum += work->bumps[(int64_t)x * segments + k];
        weak += !(sum / height > 0.5);
    }
    return weak <= segments / 3 && !has_twin(work, run, true);
}

static void take_from_profiles(const Work *work, int x, float offset)
{
    for (int k = 0; k < work->job->segments; k++)
        work->profiles[(int64_t)x * work->job->segments + k] -= offset;
    work->offsets[x] += offset;
}

/* The stripe between two jumps. */
static void take_out(const Work *work, Run rise, Run fall)
{
    double up = height_of(work, rise), down = height_of(work, fall), level = 0;
    for (int x = rise.start; x < fall.end; x++) {
        double share = x < rise.end ? 1 / up : x >= fall.start ? -1 / down : 0;
        level += share * work->typical[x] * (up - down) / 2;
        take_from_profiles(work, x, (float)level);
    }
}

/* The same, but without the low flanks that the sample adds. */
static bool next_jump(const Work *work, double limit, Run *run)
{
    if (!next_run(work, limit, run))
        return false;
    Run core = {run->peak, run->peak + 1, run->peak};
    float least = fabsf(work->typical[run->peak]) * 0.25F;
    while (core.start > run->start && fabsf(work->typical[core.start - 1]) > least)
        core.start--;
    while (core.end < run->end && fabsf(work->typical[core.end]) > least)
        core.end++;
    *run = core;
    return true;
}

/* A wide stripe with sharp edges lies between a jump and one as high in the other direction. */
static SlStatus find_sharp_stripes(const Work *work)
{
    const SlStripeBounds *job = work->job;
    SL_TRY(find_jumps(work, MIN(JUMP_WINDOW, job->large_window)));
    take_typical(work, work->bumps, work->typical);
    double limit = 3 * deviation_of(work, work->typical);
    for (Run rise = {0}; next_jump(work, limit, &rise);) {
        double up = height_of(work, rise);
        if (fabs(up) < 2 * limit || !is_detector_jump(work, rise))
            continue;
        for (Run fall = rise;
             next_jump(work, limit, &fall) && fall.peak - rise.peak <= job->large_window / 2;) {
            double ratio = -height_of(work, fall) / up;
            if (!(ratio > MIN_JUMP_RATIO && ratio < 1 / MIN_JUMP_RATIO))
                continue;
            if (fall.peak - rise.peak > job->window / 2 && is_detector_jump(work, fall))
                take_out(work, rise, fall);
            rise = fall;
            break;
        }
    }
    return SL_OK;
}

static void write_bounds(const Work *work)
{
    const SlStripeBounds *job = work->job;
    int span = MIN(PERSISTENCE, job->segments);
    float slack = (float)(SLACK * deviation_of(work, work->typical));
    for (int64_t x = 0; x < job->bins; x++) {
        const float *bumps = work->bumps + x * job->segments;
        for (int k = 0; k < job->segments; k++) {
            float narrow = median_of(bumps + CLAMP(k - span / 2, 0, job->segments - span), span);
            float reach = slack + fabsf(narrow) * 0.25F + FLT_MIN;
            job->lows[k * job->stride + x] = work->is_spared[x] ? 0 : narrow - reach;
            job->highs[k * job->stride + x] = work->is_spared[x] ? 0 : narrow + reach;
        }
    }
}

/* Moves the bounds by the stripes that are too wide for the sorting filter. */
static SlStatus add_wide_stripes(const Work *work)
{
    const SlStripeBounds *job = work->job;
    float *narrow = work->typical_levels;
    for (int x = 0; x < job->bins; x++) {
        narrow[x] = work->is_spared[x] ? 0 : work->typical[x];
        take_from_profiles(work, x, narrow[x]);
    }
    SL_TRY(find_sharp_stripes(work));
    if (job->opposites[0])
        SL_TRY(sl_find_mirrored_stripes(&(SlMirroredStripes){job->bins,
                                                             job->segments,
                                                             job->large_window,
                                                             job->center,
                                                             {job->opposites[0], job->opposites[1]},
                                                             work->profiles,
                                                             work->offsets}));
    for (int k = 0; k < job->segments; k++)
        for (int x = 0; x < job->bins; x++) {
            job->lows[k * job->stride + x] += work->offsets[x] - narrow[x];
            job->highs[k * job->stride + x] += work->offsets[x] - narrow[x];
        }
    return SL_OK;
}

SlStatus sl_find_stripe_bounds(SlDevice *host, const SlStripeBounds *job)
{
    int64_t bins = job->bins, count = job->segments * bins;
    g_autofree float *storage = NULL;
    g_autofree bool *is_spared = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(storage, 3 * count + 4 * bins));
    SL_TRY(SL_ALLOCATE_ZEROED(is_spared, bins));
    float *columns = storage + 3 * count;
    Work work = {host,
                 job,
                 storage,
                 storage + count,
                 storage + 2 * count,
                 columns,
                 columns + bins,
                 columns + 2 * bins,
                 columns + 3 * bins,
                 is_spared};
    for (int64_t i = 0; i < count; i++)
        work.profiles[i] = job->means[i % job->segments * job->stride + i / job->segments];
    SL_TRY(find_bumps(&work));
    spare_sample(&work);
    spare_layers(&work);
    write_bounds(&work);
    return job->large_window > job->window ? add_wide_stripes(&work) : SL_OK;
}
