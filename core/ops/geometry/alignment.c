/* Phase correlation. The magnitude of a spectrum ignores shifts, and in log-polar coordinates a
 * turn and a scale are shifts of it (Reddy and Chatterji 1996). It also ignores a half turn, so
 * each candidate is tried both ways on the planes themselves. */
#include "core/ops/geometry/alignment.h"

#include "core/ops/common/gaps.h"
#include "core/ops/common/prominence.h"
#include "core/ops/common/selection.h"
#include "core/ops/geometry/alignment-refinement.h"
#include "kernels/detect/maxima.h"
#include "kernels/filter/kernels.h"
#include "kernels/geometry/kernels.h"
#include "kernels/point/kernels.h"

/* Larger planes are binned for the search of angle and scale. */
#define LARGEST_SEARCH_SIDE 1024
#define POLAR_ANGLES 720
#define POLAR_RADII 512
/* Cycles per pixel. Higher frequencies are mostly noise and the marks of interpolation. */
#define HIGHEST_FREQUENCY 0.4
#define CANDIDATES 3
#define REFINEMENTS 2
#define LARGEST_SCALE 5

#define PEAK_BLUR 1.0F
#define PEAK_REACH 6
/* Of the highest peak. Lower ones are not sought. */
#define MIN_RIVAL 0.05
#define BORDER_FADE 0.3F
/* A gap is filled with the blur of the pixels about it, which fades where they weigh less than
 * this.
 */
#define FILL_SIGMA 4
#define FILL_WEIGHT 0.1F

/* Planes with a mean of 0, so that the zeros which a warp brings in make no strong edge. */
typedef struct {
    SlRun *run;
    int width, height;
    SlBuffer reference, moved;
} Pair;

static void clear_pair(Pair *pair)
{
    sl_buffer_release(&pair->reference);
    sl_buffer_release(&pair->moved);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, clear_pair)

typedef struct {
    double x, y, height;
} Peak;

typedef struct {
    SlSimilarity move;
    double height, rival; /* of the correlation's peak, and of the next */
} Match;

static SlStatus allocate_plane(SlRun *run, SlBuffer *buffer, int width, int height)
{
    return sl_buffer_allocate(buffer, run->device, (int64_t)width * height, sizeof(float));
}

/* The mean of each pixel's finite values, or NaN. */
static SlStatus project(SlRun *run, const float *volume, SlExtent extent, SlBuffer *result)
{
    int64_t pixels = sl_extent_pixels(extent);
    SL_SCRATCH split = {0};
    SL_SCRATCH totals = {0};
    SL_TRY(sl_buffer_allocate(result, run->device, 2 * pixels, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&split, run->device, 2 * pixels, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&totals, run->device, 2 * pixels, sizeof(double)));
    float *values = split.data, *sums = result->data;
    for (int64_t z = 0; z < extent.depth; z++) {
        SL_TRY(SL_KERNEL(
            run, split_finite,
            &(SlSplitFinite){volume + z * pixels, values, values + pixels, pixels, 0, 1}));
        SL_TRY(SL_KERNEL(run, reduce_slices,
                         &(SlReduceSlices){values, 2 * pixels, 1, SL_REDUCE_SUM, totals.data,
                                           z == 0, sums, (double)extent.depth}));
    }
    return SL_KERNEL(run, divide_by_weights,
                     &(SlDivideByWeights){sums, sums + pixels, NULL, sums, pixels, 0, false});
}

/* Gives a plane or a volume's projection a mean of 0 and a spread near 1, and fills its gaps. */
static SlStatus normalize(SlRun *run, const float *plane, SlExtent extent, SlBuffer *result,
                          bool *has_gaps)
{
    SL_SCRATCH projection = {0};
    SL_SCRATCH weights = {0};
    if (extent.depth > 1) {
        SL_TRY(project(run, plane, extent, &projection));
        plane = projection.data;
    }
    int pixels = sl_extent_pixels(extent);
    SlSummary summary = sl_summary_empty();
    SL_TRY(sl_summarize(run, &(SlVoxels){{extent.width, extent.height, 1}, plane, .stride = pixels},
                        &summary));
    double count = (double)MAX(summary.count, 1), range = summary.max - summary.min;
    double gain = range > 0 ? ldexp(1, -CLAMP(ilogb(range), -100, 100)) : 1;
    SL_TRY(allocate_plane(run, result, extent.width, extent.height));
    if (summary.not_finite > 0)
        SL_TRY(allocate_plane(run, &weights, extent.width, extent.height));
    float *values = result->data;
    SL_TRY(SL_KERNEL(run, split_finite,
                     &(SlSplitFinite){plane, values, weights.data, pixels,
                                      (float)(summary.sum / count), (float)gain}));
    if (summary.not_finite == 0)
        return SL_OK;
    *has_gaps = true;
    SL_TRY(SL_KERNEL(run, blank_invalid,
                     &(SlBlankInvalid){values, weights.data, values, 1, 0, 1, pixels, NAN}));
    SlDivideByWeights fill = {
        .source = values, .result = values, .min_weight = FILL_WEIGHT, .fills_gaps = true};
    return sl_blur_finite(run, fill, extent.width, extent.height, FILL_SIGMA, 1);
}

static SlStatus bin_plane(const Pair *whole, const SlBuffer *plane, int factor, SlBuffer *result)
{
    SL_TRY(allocate_plane(whole->run, result, whole->width / factor, whole->height / factor));
    return SL_KERNEL(whole->run, bin_pixels,
                     &(SlBinPixels){plane->data, result->data, whole->width, whole->height, 1, 1,
                                    factor, factor, 1, 1.0 * factor * factor});
}

/* The middle `width` x `height` of a plane after `move`. */
static SlStatus warp(const Pair *pair, const SlBuffer *plane, SlSimilarity move, int width,
                     int height, SlBuffer *result)
{
    SL_TRY(allocate_plane(pair->run, result, width, height));
    SlWarpAffine job = {
        .source = plane->data,
        .result = result->data,
        .planes = 1,
        .width = pair->width,
        .height = pair->height,
        .result_width = width,
        .result_height = height,
    };
    sl_similarity_apply(move, &job);
    return SL_KERNEL(pair->run, warp_affine, &job);
}

/* The top of the parabola through a maximum and its neighbours `step` samples away. */
static SlStatus refine(SlRun *run, const float *middle, int step, double *position)
{
    float values[3];
    SlCopy copy = {values, middle - step, sizeof(float), 3, sizeof(float), step * sizeof(float)};
    SL_TRY(run->device->methods->copy(run->device, &copy));
    double curvature = values[0] - 2.0 * values[1] + values[2];
    *position += curvature < 0 ? (values[0] - values[2]) / (2 * curvature) : 0;
    return SL_OK;
}

/* Fills `count` peaks, the highest first, as shifts; the missing ones have a height of 0. */
static SlStatus correlate(SlRun *run, const SlCorrelate *job, int top, int rows, Peak *peaks,
                          int count)
{
    SL_TRY(SL_KERNEL(run, correlate, job));
    SL_LOCAL SlMaxima maxima = {0};
    const float *plane = job->result + (ptrdiff_t)top * job->width;
    SL_TRY(sl_find_peaks(run,
                         &(SlPeakSearch){plane, job->width, rows, PEAK_REACH, PEAK_REACH, MIN_RIVAL,
                                         count, false, false},
                         &maxima));
    memset(peaks, 0, count * sizeof *peaks);
    for (int64_t i = 0; i < maxima.count; i++) {
        SlMaximum at = maxima.items[i];
        const float *middle = plane + (ptrdiff_t)at.y * job->width + at.x;
        at.y += top;
        peaks[i] = (Peak){at.x - job->width / 2.0, at.y - job->height / 2.0, at.value};
        if (at.x > 0 && at.x < job->width - 1)
            SL_TRY(refine(run, middle, 1, &peaks[i].x));
        if (at.y > 0 && at.y < job->height - 1)
            SL_TRY(refine(run, middle, job->width, &peaks[i].y));
    }
    return SL_OK;
}

/* Cuts out, after `move`, the part of the view that a shift of (dx, dy) leaves covered. */
static SlStatus fade_overlap(const Pair *pair, const SlBuffer *plane, SlSimilarity move,
                             SlSimilarity shift, SlBuffer *result)
{
    int dx = (int)lround(CLAMP(shift.dx, -pair->width / 2.0, pair->width / 2.0));
    int dy = (int)lround(CLAMP(shift.dy, -pair->height / 2.0, pair->height / 2.0));
    SlTaper taper = {
        .width = pair->width - abs(dx),
        .height = pair->height - abs(dy),
        .result_width = sl_fft_length(pair->width),
        .result_height = sl_fft_length(pair->height),
        .fade_x = BORDER_FADE,
        .fade_y = BORDER_FADE,
    };
    move.dx -= dx / 2.0;
    move.dy -= dy / 2.0;
    SL_SCRATCH overlap = {0};
    SL_TRY(warp(pair, plane, move, taper.width, taper.height, &overlap));
    SL_TRY(allocate_plane(pair->run, result, taper.result_width, taper.result_height));
    taper.source = overlap.data;
    taper.result = result->data;
    return SL_KERNEL(pair->run, taper, &taper);
}

/* Adds the shift that is left after `move`. */
static SlStatus match_shift(const Pair *pair, SlSimilarity move, Match *match)
{
    SlRun *run = pair->run;
    int width = sl_fft_length(pair->width), height = sl_fft_length(pair->height);
    SL_SCRATCH first = {0};
    SL_SCRATCH second = {0};
    SL_TRY(fade_overlap(pair, &pair->reference, move, move, &first));
    SL_TRY(fade_overlap(pair, &pair->moved, SL_IDENTITY, move, &second));
    Peak peaks[2];
    SlCorrelate job = {first.data, second.data, first.data, width, height, PEAK_BLUR};
    SL_TRY(correlate(run, &job, 0, height, peaks, 2));
    move.dx += peaks[0].x;
    move.dy += peaks[0].y;
    *match = (Match){move, peaks[0].height, fmax(peaks[1].height, MIN_RIVAL * peaks[0].height)};
    return SL_OK;
}

static int square_side(const Pair *pair)
{
    return sl_fft_length(2 * MAX(pair->width, pair->height)); /* padded, to interpolate well */
}

static SlStatus unwrap_spectrum(const Pair *pair, const float *plane, SlBuffer *result)
{
    SlRun *run = pair->run;
    int side = square_side(pair);
    SL_SCRATCH square = {0};
    SL_SCRATCH spectrum = {0};
    SL_SCRATCH unwrapped = {0};
    SL_TRY(allocate_plane(run, &square, side, side));
    SL_TRY(allocate_plane(run, &spectrum, side, side));
    SL_TRY(allocate_plane(run, &unwrapped, POLAR_RADII, POLAR_ANGLES));
    SL_TRY(allocate_plane(run, result, POLAR_RADII, POLAR_ANGLES));
    SL_TRY(SL_KERNEL(
        run, taper,
        &(SlTaper){plane, square.data, pair->width, pair->height, side, side, 0, 1, 1, true}));
    SL_TRY(SL_KERNEL(run, spectrum,
                     &(SlSpectrum){square.data, spectrum.data, side, side, SL_SPECTRUM_SLOPE}));
    SL_TRY(SL_KERNEL(run, warp_polar,
                     &(SlPolar){spectrum.data, unwrapped.data, 1, side, side, POLAR_RADII,
                                POLAR_ANGLES, side / 2.0, side / 2.0, HIGHEST_FREQUENCY * side,
                                true, -INFINITY, INFINITY}));
    return SL_KERNEL(run, taper,
                     &(SlTaper){unwrapped.data, result->data, POLAR_RADII, POLAR_ANGLES,
                                POLAR_RADII, POLAR_ANGLES, 0, BORDER_FADE, 0, false});
}

/* The likeliest turns, within a quarter turn either way, and scales that are left after `move`. */
static SlStatus match_spectra(const Pair *pair, SlSimilarity move, SlSimilarity rests[CANDIDATES])
{
    SL_SCRATCH warped = {0};
    SL_SCRATCH first = {0};
    SL_SCRATCH second = {0};
    SL_TRY(warp(pair, &pair->reference, move, pair->width, pair->height, &warped));
    SL_TRY(unwrap_spectrum(pair, warped.data, &first));
    SL_TRY(unwrap_spectrum(pair, pair->moved.data, &second));
    Peak peaks[CANDIDATES];
    SlCorrelate job = {first.data, second.data, first.data, POLAR_RADII, POLAR_ANGLES, PEAK_BLUR};
    SL_TRY(correlate(pair->run, &job, POLAR_ANGLES / 4, POLAR_ANGLES / 2, peaks, CANDIDATES));
    for (int i = 0; i < CANDIDATES; i++) {
        double scale = pow(HIGHEST_FREQUENCY * square_side(pair), -peaks[i].x / POLAR_RADII);
        rests[i] = (SlSimilarity){.angle = -360 * peaks[i].y / POLAR_ANGLES,
                                  .scale = CLAMP(scale, 1.0 / LARGEST_SCALE, LARGEST_SCALE)};
    }
    return SL_OK;
}

static double confidence_of(Match match)
{
    return match.height > 0 ? 1 - match.rival / match.height : 0;
}

/* The loser is a rival too: a symmetric image fits both ways. */
static SlStatus match_both_ways(const Pair *pair, SlSimilarity turn, Match *match)
{
    Match other;
    SL_TRY(match_shift(pair, turn, match));
    turn.angle += 180;
    SL_TRY(match_shift(pair, turn, &other));
    double lower = fmin(match->height, other.height);
    if (other.height > 1.001 * match->height)
        *match = other;
    match->rival = fmin(fmax(match->rival, lower), match->height);
    return SL_OK;
}

static SlStatus find_turn(const Pair *pair, SlAlignment *alignment)
{
    SlSimilarity turns[CANDIDATES + 1] = {[CANDIDATES] = SL_IDENTITY};
    SL_TRY(match_spectra(pair, SL_IDENTITY, turns));
    for (int i = 0; i <= CANDIDATES; i++) {
        Match match;
        SL_TRY(match_both_ways(pair, turns[i], &match));
        if (i == 0 || confidence_of(match) > alignment->confidence + 0.01)
            *alignment = (SlAlignment){match.move, 0, confidence_of(match)};
    }
    /* Now both planes show the same part of the scene, so their spectra agree better. */
    for (int round = 0; round < REFINEMENTS; round++) {
        SL_TRY(match_spectra(pair, alignment->move, turns));
        if (fabs(turns[0].angle) > 3 || fabs(log(turns[0].scale)) > 0.05)
            break;
        Match match;
        SL_TRY(match_shift(pair, sl_similarity_chain(alignment->move, turns[0]), &match));
        alignment->move = match.move;
    }
    return SL_OK;
}

static SlStatus find_turn_binned(const Pair *pair, SlAlignment *alignment)
{
    int factor = (int)sl_divide_up(MAX(pair->width, pair->height), LARGEST_SEARCH_SIDE);
    factor = MIN(factor, MIN(pair->width, pair->height) / SL_MIN_ALIGNED_SIDE);
    g_auto(Pair) small = {.run = pair->run, pair->width / factor, pair->height / factor};
    SL_TRY(bin_plane(pair, &pair->reference, factor, &small.reference));
    SL_TRY(bin_plane(pair, &pair->moved, factor, &small.moved));
    SL_TRY(find_turn(&small, alignment));
    alignment->move.dx *= factor;
    alignment->move.dy *= factor;
    return SL_OK;
}

static double round_to(double value, double steps)
{
    return round(value * steps) / steps + 0.0; /* the sum turns -0 into 0 */
}

static SlStatus correlate_phases(const Pair *pair, bool may_turn, SlAlignment *alignment)
{
    *alignment = (SlAlignment){.move = SL_IDENTITY};
    if (may_turn)
        SL_TRY(find_turn_binned(pair, alignment));
    /* The fade pulls a shift towards 0, by a share of it; each round measures what is left. */
    for (int round = may_turn; round <= REFINEMENTS; round++) {
        Match match;
        SL_TRY(match_shift(pair, alignment->move, &match));
        alignment->move = match.move;
        if (round == 0) /* later rounds see only what this one matched */
            alignment->confidence = confidence_of(match);
    }
    return SL_OK;
}

/* A smooth image may also have misled the search for a turn, or that for a shift. */
static SlStatus improve(const Pair *pair, const SlAlignedPair *images, SlAlignment *alignment)
{
    SlAlignment others[] = {{.move = SL_IDENTITY}, {.move = SL_IDENTITY}};
    if (images->may_turn)
        SL_TRY(correlate_phases(pair, false, &others[0]));
    if (images->extent.depth > 1) {
        SL_TRY(sl_find_depth_shift(pair->run, images, alignment));
        others[0].dz = others[1].dz = alignment->dz;
    }
    if (images->extent.depth > 1 && images->may_turn)
        SL_TRY(sl_find_depth_shift(pair->run, images, &others[0]));
    return sl_refine_alignment(pair->run, images, others, 1 + images->may_turn, alignment);
}

SlStatus sl_align(SlRun *run, const SlAlignedPair *images, SlAlignment *alignment)
{
    g_auto(Pair) pair = {.run = run, images->extent.width, images->extent.height};
    bool has_gaps = false, is_final = false;
    SL_TRY(normalize(run, images->reference, images->extent, &pair.reference, &has_gaps));
    SL_TRY(normalize(run, images->moved, images->extent, &pair.moved, &has_gaps));
    SL_TRY(correlate_phases(&pair, images->may_turn, alignment));
    if (images->extent.depth == 1 && !has_gaps && alignment->confidence >= SL_SURE_CONFIDENCE)
        SL_TRY(sl_has_fine_detail(run, images, *alignment, &is_final));
    if (!is_final)
        SL_TRY(improve(&pair, images, alignment));
    /* Further digits are rounding noise. Without them, an image that has not moved is copied. */
    SlSimilarity move = alignment->move;
    alignment->move =
        (SlSimilarity){round_to(remainder(move.angle, 360), 1e3), round_to(move.scale, 1e5),
                       round_to(move.dx, 1e3), round_to(move.dy, 1e3)};
    alignment->dz = round_to(alignment->dz, 1e3);
    return SL_OK;
}
