/* Gauss-Newton steps fit moved = gain x reference(map) + offset on the overlap. Both images are
 * blurred, more and more until their gradients stand above their noise. */
#include "core/ops/geometry/alignment-refinement.h"

#include "kernels/filter/kernels.h"
#include "kernels/geometry/kernels.h"

#define MIN_POINTS (1 << 16)
#define MAX_POINTS (1 << 21)
#define VOXELS_PER_POINT 8
#define MIN_USED_POINTS 24

#define MAX_SIGMA 16
#define BLUR_REACH 2.5 /* sigmas */
#define MAX_RADIUS 40
#define MAX_STEPS 20
/* In pixels, at the image's corner. */
#define SETTLED_STEP 1e-4
#define ALMOST_SETTLED_STEP 0.02

/* Correlations of the gradients. Below the first, steps are too slow to go on with; above the last,
 * more blur gains nothing. */
#define POOR_SLOPES 0.5
#define FAIR_SLOPES 0.7
#define CLEAN_SLOPES 0.9
/* Correlations of the values. */
#define FAIR_VALUES 0.9
#define PERFECT_VALUES 0.999
#define MIN_OVERLAP 0.2

/* From a blur of 1 to one of 2, a photograph's squared gradient falls to a half, and that of noise
 * which was blurred by 4 to 0.72. */
#define MAX_DETAILED_ENERGY 0.6

/* The depth is searched for in slices that are binned to about this side. */
#define SEARCH_SIDE 48
/* Of the correlation, for a shift by the whole depth: among equal fits the smallest shift wins. */
#define DEPTH_PENALTY 0.1

/* Copies of both images, blurred or binned. */
typedef struct {
    SlRun *run;
    SlBuffer copies[2];
    SlAlignmentSums job;
    bool may_turn;
} Level;

static void clear_level(Level *level)
{
    sl_buffer_release(&level->copies[0]);
    sl_buffer_release(&level->copies[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Level, clear_level)

static SlStatus allocate_level(SlRun *run, SlExtent extent, int64_t points, Level *level)
{
    int64_t voxels = sl_extent_voxels(extent);
    level->run = run;
    for (int i = 0; i < 2; i++)
        SL_TRY(sl_buffer_allocate(&level->copies[i], run->device, voxels, sizeof(float)));
    level->job = (SlAlignmentSums){level->copies[0].data, level->copies[1].data, extent,
                                   .points = MIN(points, voxels)};
    return SL_OK;
}

static int blur_radius(int sigma)
{
    return (int)ceil(BLUR_REACH * sigma);
}

/* Gaps spread, and the borders are left out, so both copies show the same of the scene. */
static SlStatus blur(SlRun *run, const SlAlignedPair *images, int sigma, Level *level)
{
    SlExtent extent = images->extent;
    int64_t points = CLAMP(sl_extent_voxels(extent) / VOXELS_PER_POINT, MIN_POINTS, MAX_POINTS);
    SL_TRY(allocate_level(run, extent, points, level));
    int radius = level->job.margin = blur_radius(sigma), taps = 2 * radius + 1;
    level->may_turn = images->may_turn;
    float weights[2 * (2 * MAX_RADIUS + 1)];
    for (int i = 0; i < 2 * taps; i++)
        weights[i] = (float)(exp(-pow(i % taps - radius, 2) / (2 * sigma * sigma)) /
                             (sqrt(2 * SL_PI) * sigma));
    for (int i = 0; i < 2; i++) {
        SlFilter job = {
            .source = i ? images->moved : images->reference,
            .result = level->copies[i].data,
            .planes = extent.depth,
            .x = {extent.width, extent.width, taps, radius},
            .y = {extent.height, extent.height, taps, radius},
            .border = SL_BORDER_NEAREST,
            .weights = weights,
        };
        SL_TRY(SL_KERNEL(run, filter_separable, &job));
    }
    return SL_OK;
}

typedef struct {
    double sums[SL_ALIGNMENT_SUMS];
    double points;
    double values, slopes; /* correlations; 0 where they cannot be told */
} Agreement;

static double product(const Agreement *agreement, int i, int j)
{
    return agreement->sums[MAX(i, j) * (MAX(i, j) + 1) / 2 + MIN(i, j)];
}

/* The same about the means. */
static double scatter(const Agreement *agreement, int i, int j)
{
    return product(agreement, i, j) - product(agreement, i, SL_FEATURE_ONE) / agreement->points *
                                          product(agreement, j, SL_FEATURE_ONE);
}

static double correlation(double shared, double first, double second)
{
    return first > 0 && second > 0 ? shared / (sqrt(first) * sqrt(second)) : 0;
}

static SlStatus compare(const Level *level, SlAlignment alignment, Agreement *result)
{
    SlAlignmentSums job = level->job;
    SlWarpAffine warp = {0};
    warp.width = warp.result_width = job.extent.width;
    warp.height = warp.result_height = job.extent.height;
    sl_similarity_apply(alignment.move, &warp);
    job.map = warp.map;
    job.dz = alignment.dz;
    job.sums = result->sums;
    SL_TRY(SL_KERNEL(level->run, alignment_sums, &job));
    result->points = product(result, SL_FEATURE_ONE, SL_FEATURE_ONE);
    result->values = result->slopes = 0;
    if (result->points < MIN_USED_POINTS)
        return SL_OK;
    result->values = correlation(scatter(result, SL_FEATURE_VALUE, SL_FEATURE_MOVED),
                                 scatter(result, SL_FEATURE_VALUE, SL_FEATURE_VALUE),
                                 scatter(result, SL_FEATURE_MOVED, SL_FEATURE_MOVED));
    double slopes =
        product(result, SL_FEATURE_X, SL_FEATURE_X) + product(result, SL_FEATURE_Y, SL_FEATURE_Y);
    result->slopes = correlation(result->sums[SL_SUM_SHARED_SLOPES] * alignment.move.scale, slopes,
                                 result->sums[SL_SUM_MOVED_SLOPES]);
    return SL_OK;
}

/* Regresses the moved values on the features by Gauss-Jordan elimination. A feature that is not
 * wanted, or that the others explain, as a shift along stripes or a round spot's turn, gets 0. */
static void regress(const Agreement *agreement, bool may_turn, double *coefficients)
{
    enum {
        FIRST = SL_FEATURE_VALUE,
        LAST = SL_FEATURE_MOVED
    };
    double rows[LAST][LAST + 1];
    bool is_used[LAST] = {false};
    for (int i = FIRST; i < LAST; i++)
        for (int j = FIRST; j <= LAST; j++)
            rows[i][j] = scatter(agreement, i, j);
    double slopes = rows[SL_FEATURE_X][SL_FEATURE_X] + rows[SL_FEATURE_Y][SL_FEATURE_Y];
    for (int i = FIRST; i < (may_turn ? LAST : SL_FEATURE_TURN); i++) {
        is_used[i] = rows[i][i] > fmax(1e-4 * scatter(agreement, i, i), 1e-8 * slopes);
        for (int other = FIRST; is_used[i] && other < LAST; other++) {
            double factor = other == i ? 0 : rows[other][i] / rows[i][i];
            for (int j = FIRST; j <= LAST; j++)
                rows[other][j] -= factor * rows[i][j];
        }
    }
    for (int i = FIRST; i < LAST; i++)
        coefficients[i] = is_used[i] ? rows[i][LAST] / rows[i][i] : 0;
}

/* Returns how far it has moved the image; infinite if it has not, for want of a direction. */
static double take_step(const Level *level, const Agreement *agreement, SlAlignment *alignment)
{
    double step[SL_FEATURE_COUNT] = {0};
    regress(agreement, level->may_turn, step);
    if (!(step[SL_FEATURE_VALUE] > 0))
        return INFINITY;
    for (int i = SL_FEATURE_X; i <= SL_FEATURE_SCALE; i++)
        step[i] /= step[SL_FEATURE_VALUE];
    double corner = hypot(level->job.extent.width, level->job.extent.height) / 2;
    double length = hypot(hypot(step[SL_FEATURE_X], step[SL_FEATURE_Y]), step[SL_FEATURE_Z]) +
                    corner * hypot(step[SL_FEATURE_TURN], step[SL_FEATURE_SCALE]);
    double share = fmin(corner / 8 / length, 1);
    if (!isfinite(length))
        return INFINITY;
    SlSimilarity rest = {share * step[SL_FEATURE_TURN] * 180 / SL_PI,
                         exp(share * step[SL_FEATURE_SCALE]), share * step[SL_FEATURE_X],
                         share * step[SL_FEATURE_Y]};
    alignment->move =
        sl_similarity_inverse(sl_similarity_chain(sl_similarity_inverse(alignment->move), rest));
    alignment->dz -= CLAMP(share * step[SL_FEATURE_Z], -1, 1);
    return length;
}

typedef struct {
    SlAlignment alignment;
    double values, slopes;
    bool is_fair;
} Fit;

static SlStatus descend(const Level *level, SlAlignment start, Fit *fit)
{
    Agreement agreement = {0};
    double length = INFINITY, first_points = 0;
    fit->alignment = start;
    for (int i = 0; i < MAX_STEPS && length > SETTLED_STEP; i++) {
        SL_TRY(compare(level, fit->alignment, &agreement));
        first_points = fmax(first_points, agreement.points);
        if (agreement.points < MIN_USED_POINTS || (i > 3 && agreement.slopes < POOR_SLOPES))
            break;
        length = take_step(level, &agreement, &fit->alignment);
        if (isinf(length))
            break;
    }
    fit->values = agreement.values;
    fit->slopes = agreement.slopes;
    fit->is_fair = length < ALMOST_SETTLED_STEP && agreement.slopes >= FAIR_SLOPES &&
                   agreement.values >= FAIR_VALUES &&
                   agreement.points >= MIN_OVERLAP * first_points;
    return SL_OK;
}

static bool is_near(SlAlignment a, SlAlignment b)
{
    return hypot(hypot(a.move.dx - b.move.dx, a.move.dy - b.move.dy), a.dz - b.dz) < 1 &&
           fabs(remainder(a.move.angle - b.move.angle, 360)) < 1;
}

/* Refines each start on each level, until one fits cleanly. */
static SlStatus find_best_fit(SlRun *run, const SlAlignedPair *images, const SlAlignment *starts,
                              int count, Fit *best)
{
    int side = MIN(images->extent.width, images->extent.height);
    *best = (Fit){0};
    for (int sigma = 1; sigma <= MAX_SIGMA && (sigma == 1 || 8 * blur_radius(sigma) <= side);
         sigma *= 2) {
        g_auto(Level) level = {0};
        SL_TRY(blur(run, images, sigma, &level));
        Fit leader = {0};
        for (int i = 0; i < count && !(leader.is_fair && leader.values >= PERFECT_VALUES); i++) {
            if (leader.is_fair && is_near(starts[i], leader.alignment))
                continue;
            Fit fit;
            SL_TRY(descend(&level, starts[i], &fit));
            if (fit.is_fair && (!leader.is_fair || 1 - fit.values < 0.7 * (1 - leader.values)))
                leader = fit;
        }
        if (best->is_fair && !(leader.slopes > best->slopes))
            break;
        *best = leader;
        if (best->slopes >= CLEAN_SLOPES)
            break;
    }
    return SL_OK;
}

SlStatus sl_refine_alignment(SlRun *run, const SlAlignedPair *images, const SlAlignment *others,
                             int count, SlAlignment *alignment)
{
    g_autofree SlAlignment *starts = g_new(SlAlignment, count + 1);
    /* Among equal fits the first stays, and a symmetric image should not be turned. */
    bool is_sure = alignment->confidence >= SL_SURE_CONFIDENCE;
    starts[is_sure ? 0 : count] = *alignment;
    memcpy(starts + is_sure, others, count * sizeof *others);
    Fit best;
    SL_TRY(find_best_fit(run, images, starts, count + 1, &best));
    if (!best.is_fair)
        return SL_OK;
    /* Uneven light that stays in place can win the fit, but then the finest detail agrees less. */
    g_auto(Level) finest = {0};
    Agreement before, after;
    SL_TRY(blur(run, images, 1, &finest));
    SL_TRY(compare(&finest, *alignment, &before));
    SL_TRY(compare(&finest, best.alignment, &after));
    double doubt = 10 * (1 - before.slopes * before.slopes) / sqrt(fmax(after.points, 1));
    if (after.slopes >= before.slopes - doubt - 1e-3)
        *alignment = (SlAlignment){best.alignment.move, best.alignment.dz, alignment->confidence};
    return SL_OK;
}

SlStatus sl_has_fine_detail(SlRun *run, const SlAlignedPair *images, SlAlignment alignment,
                            bool *has_detail)
{
    double energies[2];
    for (int i = 0; i < 2; i++) {
        g_auto(Level) level = {0};
        Agreement agreement;
        SL_TRY(blur(run, images, 1 << i, &level));
        level.job.margin = blur_radius(2);
        SL_TRY(compare(&level, alignment, &agreement));
        energies[i] = agreement.sums[SL_SUM_SHARED_SLOPES];
    }
    *has_detail = energies[1] > 0 && energies[1] < MAX_DETAILED_ENERGY * energies[0];
    return SL_OK;
}

SlStatus sl_find_depth_shift(SlRun *run, const SlAlignedPair *images, SlAlignment *alignment)
{
    SlExtent full = images->extent;
    int factor = MAX(MIN(full.width, full.height) / SEARCH_SIDE, 1);
    g_auto(Level) level = {0};
    SL_TRY(allocate_level(run, (SlExtent){full.width / factor, full.height / factor, full.depth},
                          2 * (int64_t)MIN_POINTS, &level));
    for (int i = 0; i < 2; i++)
        SL_TRY(SL_KERNEL(run, bin_pixels,
                         &(SlBinPixels){i ? images->moved : images->reference, level.copies[i].data,
                                        full.width, full.height, 1, full.depth, factor, factor, 1,
                                        1.0 * factor * factor}));
    SlAlignment trial = *alignment;
    trial.move.dx /= factor;
    trial.move.dy /= factor;
    double best = -INFINITY, last = NAN, before_last = NAN;
    for (int64_t dz = -(full.depth / 2); dz <= full.depth / 2 + 1; dz++) {
        Agreement agreement = {.values = NAN};
        trial.dz = (double)dz;
        if (dz <= full.depth / 2)
            SL_TRY(compare(&level, trial, &agreement));
        double score = last - DEPTH_PENALTY * fabs(trial.dz - 1) / (double)full.depth;
        if (score > best) {
            double curvature = before_last - 2 * last + agreement.values;
            double rest = curvature < 0 ? (before_last - agreement.values) / (2 * curvature) : 0;
            alignment->dz = trial.dz - 1 + CLAMP(rest, -0.5, 0.5);
            best = score;
        }
        before_last = last;
        last = agreement.values;
    }
    return SL_OK;
}
