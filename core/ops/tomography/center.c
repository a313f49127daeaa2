/* A view, mirrored about the axis, is the view half a turn on. Every half pixel of the detector is
 * scored by how well the slopes of such pairs agree, at scales from a pixel to a sixteenth of the
 * detector: fine ones see through truncation, and coarse ones through noise and few angles. A half
 * turn has no pair, so its first and last views are extrapolated to the seam between them. */
#include "core/ops/tomography/center.h"

#include "core/data/list.h"
#include "core/ops/tomography/center-refinement.h"
#include "kernels/runtime/cpu/fft.h"

/* Views are merged down to about this many in a half turn. */
#define MAX_VIEWS 360
#define MAX_PAIRS 24
/* Degrees: the minimum overlap that gives pairs, and the widest seam that can be bridged unless the
 * angles are as far apart everywhere. */
#define MIN_OVERLAP 20
#define WIDEST_SEAM 8
#define MIN_VIEWS 8
/* Of all the energy. It keeps a chance match of a few columns from winning. */
#define ENERGY_FLOOR 0.01
/* The evidence, in the units of score_scales(), that noise does not reach. */
#define MIN_EVIDENCE 9
/* A full turn mirrors its first half to within this share of the energy. */
#define MAX_TURN_MISMATCH 0.2
/* The squared difference between its last view and its first, over that of a step beside them. */
#define MAX_SEAM_RATIO 3

/* Sums over pairs of views, for each centre k / 2. */
typedef struct {
    int bins, length;
    SlCpuFft fft;
    SlBuffer storage;
    float *row, *gains;
    fftwf_complex *first, *second, *products;
    double *energies; /* of the columns before each one */
} Matcher;

static void clear_matcher(Matcher *matcher)
{
    sl_buffer_release(&matcher->storage);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matcher, clear_matcher)

static SlStatus open_matcher(Matcher *matcher, SlDevice *host, int bins)
{
    matcher->bins = bins;
    matcher->length = sl_fft_length(2 * bins);
    int64_t pitch = sl_divide_up(matcher->length / 2 + 1, 16) * 16; /* keeps the arrays aligned */
    SL_TRY(sl_cpu_fft_real(matcher->length, 1, &matcher->fft));
    SL_TRY(sl_buffer_allocate(&matcher->storage, host, 6 * pitch, sizeof(fftwf_complex)));
    matcher->first = matcher->storage.data;
    matcher->second = matcher->first + pitch;
    matcher->products = matcher->second + pitch;
    matcher->row = matcher->products[pitch];
    matcher->gains = matcher->products[2 * pitch];
    matcher->energies = (double *)matcher->storage.data + 5 * pitch;
    return SL_OK;
}

/* The spectrum of a view's smoothed slope. The view is padded with a ramp from one edge to the
 * other. */
static void take_slope(const Matcher *matcher, const SlViews *views, double at, double sigma,
                       fftwf_complex *spectrum)
{
    int bins = matcher->bins, length = matcher->length;
    float *row = matcher->row;
    sl_views_blend(views, at, sigma, row);
    for (int x = bins; x < length; x++)
        row[x] = row[bins - 1] +
                 (row[0] - row[bins - 1]) * (float)(x - bins + 1) / (float)(length - bins + 1);
    fftwf_execute_dft_r2c(matcher->fft.forward, row, spectrum);
    for (int u = 0; u <= length / 2; u++) {
        float real = spectrum[u][0];
        spectrum[u][0] = -matcher->gains[u] * spectrum[u][1];
        spectrum[u][1] = matcher->gains[u] * real;
    }
    fftwf_execute_dft_c2r(matcher->fft.inverse, spectrum, row);
    memset(row + bins, 0, (size_t)(length - bins) * sizeof *row);
    for (int x = 0; x < bins; x++)
        matcher->energies[x + 1] += (double)row[x] * row[x];
    fftwf_execute_dft_r2c(matcher->fft.forward, row, spectrum);
}

/* Compares `pairs` views, evenly spread from the row `first` to `last`, with those `apart` rows on.
 * `scale` is the sigma of the blur along the detector. Points at a quarter of the detector's width
 * from the axis move as far within the blur along the angle. */
static void match(const Matcher *matcher, const SlViews *views, double scale, double first,
                  double last, double apart)
{
    double sigma = fmax(4 * scale / views->bins * 180 / SL_PI / views->step, 0.7);
    int pairs = (int)CLAMP((last - first) / (2 * sigma), 1, MAX_PAIRS), length = matcher->length;
    for (int u = 0; u <= length / 2; u++) {
        double frequency = (double)u / length, decay = 2 * pow(SL_PI * scale * frequency, 2);
        matcher->gains[u] = decay < 20 ? (float)(scale * frequency * exp(-decay) / length) : 0;
    }
    memset(matcher->energies, 0, ((size_t)matcher->bins + 1) * sizeof(double));
    memset(matcher->products, 0, ((size_t)length / 2 + 1) * sizeof(fftwf_complex));
    for (int pair = 0; pair < pairs; pair++) {
        double at = first + (last - first) * (pair + 0.5) / pairs;
        take_slope(matcher, views, at, sigma, matcher->first);
        take_slope(matcher, views, at + apart, sigma, matcher->second);
        for (int u = 0; u <= length / 2; u++) {
            const float *a = matcher->first[u], *b = matcher->second[u];
            matcher->products[u][0] += a[0] * b[0] - a[1] * b[1];
            matcher->products[u][1] += a[0] * b[1] + a[1] * b[0];
        }
    }
    fftwf_execute_dft_c2r(matcher->fft.inverse, matcher->products, matcher->row);
    for (int x = 0; x < matcher->bins; x++)
        matcher->energies[x + 1] += matcher->energies[x];
}

static int overlap_at(const Matcher *matcher, int k)
{
    return MIN(k + 1, 2 * matcher->bins - 1 - k);
}

/* The squared difference between the slopes and the mirrored ones, which have the other sign, over
 * their energy. It is 0 for a perfect match and 1 for none. */
static double mismatch_at(const Matcher *matcher, int k)
{
    int first = MAX(k + 1 - matcher->bins, 0);
    double energy = matcher->energies[first + overlap_at(matcher, k)] - matcher->energies[first] +
                    ENERGY_FLOOR * matcher->energies[matcher->bins];
    return energy > 0 ? fmax(1 + 2 * matcher->row[k] / (matcher->length * energy), 1e-3) : 1;
}

/* The score is the sum of -overlap ln(mismatch) / sqrt(scale). The overlap keeps the detector's
 * ends from winning. */
static SlStatus score_scales(SlDevice *host, const SlViews *views, int half_turn, SlCenter *center)
{
    g_auto(Matcher) matcher = {0};
    int count = 2 * views->bins - 1, best = views->bins - 1;
    g_autofree double *scores = NULL;
    SL_TRY(open_matcher(&matcher, host, views->bins));
    SL_TRY(SL_ALLOCATE_ZEROED(scores, 2 * (int64_t)count));
    double *evidence = scores + count;
    for (int scale = 1; scale == 1 || scale <= views->bins / 16; scale *= 2) {
        if (views->rows > half_turn)
            match(&matcher, views, scale, 0, views->rows - 1 - half_turn, half_turn);
        else
            match(&matcher, views, scale, -0.5, -0.5, half_turn);
        for (int k = 0; k < count; k++) {
            double gain = -overlap_at(&matcher, k) * log(mismatch_at(&matcher, k));
            scores[k] += gain / sqrt(scale);
            /* In standard deviations of the match that noise gives. */
            evidence[k] = fmax(evidence[k], gain / sqrt((double)overlap_at(&matcher, k) * scale));
        }
    }
    for (int k = 0; k < count; k++)
        best = scores[k] > scores[best] ? k : best;
    *center = (SlCenter){best / 2.0, INFINITY, evidence[best] > MIN_EVIDENCE, scores[best]};
    return SL_OK;
}

/* The centre of mass of a view is center + a cos + b sin, if the whole sample is in view. A film
 * under the sample is taken for the line between the outer `margin` columns. Returns the fit's mean
 * squared miss. */
static double fit_centers_of_mass(const float *sinogram, int bins, const SlAngles *angles,
                                  int margin, double *center)
{
    double normal[4][4] = {0};
    for (int row = 0; row < angles->count; row++, sinogram += bins) {
        double left = 0, right = 0, mass = 0, moment = 0;
        for (int x = 0; x < margin; x++) {
            left += (double)sinogram[x] / margin;
            right += (double)sinogram[bins - 1 - x] / margin;
        }
        for (int x = 0; x < bins; x++) {
            double film = left + (right - left) * (x - (margin - 1) / 2.0) / (bins - margin);
            mass += sinogram[x] - film;
            moment += x * (sinogram[x] - film);
        }
        double terms[] = {angles->directions[row].cosine, angles->directions[row].sine, 1,
                          moment / mass};
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                normal[i][j] += terms[i] * terms[j];
    }
    for (int pivot = 0; pivot < 3; pivot++)
        for (int i = pivot + 1; i < 4; i++)
            for (int j = 3; j >= pivot; j--)
                normal[i][j] -= normal[i][pivot] / normal[pivot][pivot] * normal[pivot][j];
    *center = normal[2][3] / normal[2][2];
    return *center >= 0 && *center <= bins - 1 ? normal[3][3] / angles->count : INFINITY;
}

static void follow_centers_of_mass(const float *sinogram, int bins, const SlAngles *angles,
                                   SlCenter *center)
{
    static const int margins[] = {10, 25, 60}; /* in a detector's width */
    double least = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(margins); i++) {
        double position;
        double miss =
            fit_centers_of_mass(sinogram, bins, angles, MAX(bins / margins[i], 1), &position);
        center->position = miss < least ? position : center->position;
        least = fmin(least, miss);
    }
}

/* The rows of a half turn, each of which merges a whole number of steps. */
static int count_merged_views(double step)
{
    return (int)lround(180 / step / ceil(180 / step / MAX_VIEWS - 0.01));
}

SlStatus sl_center_find(SlDevice *host, const float *sinogram, int bins, const SlAngles *angles,
                        SlCenter *center)
{
    const SlArc *arc = &angles->full_turn;
    *center = (SlCenter){(bins - 1) / 2.0, INFINITY, false, 0};
    if (bins < 4 || angles->count < 4 || arc->step <= 0)
        return SL_OK;
    double seam = 180 - arc->span;
    int half_turn = count_merged_views(fmax(arc->step, seam));
    if (seam > fmax(WIDEST_SEAM, 1.5 * arc->step) || half_turn < MIN_VIEWS) {
        follow_centers_of_mass(sinogram, bins, angles, center);
        return SL_OK;
    }
    g_auto(SlViews) views = {NULL, half_turn, bins, 180.0 / half_turn};
    if (arc->span >= 180 + MIN_OVERLAP)
        views.rows = (int)((arc->span + arc->step) / views.step + 0.01);
    SL_TRY(sl_views_resample(&views, sinogram, arc));
    SL_TRY(score_scales(host, &views, half_turn, center));
    SL_TRY(sl_center_refine(host, &views, half_turn, center));
    center->position = CLAMP(center->position, 0, bins - 1);
    return SL_OK;
}

/* The least mismatch at any centre that leaves a fifth of the detector to compare. */
static double least_mismatch(const Matcher *matcher, int *best)
{
    *best = matcher->bins - 1;
    for (int k = 0; k < 2 * matcher->bins - 1; k++)
        if (5 * overlap_at(matcher, k) > matcher->bins &&
            mismatch_at(matcher, k) < mismatch_at(matcher, *best))
            *best = k;
    return mismatch_at(matcher, *best);
}

static double squared_difference(const float *sinogram, int bins, int64_t first, int64_t second)
{
    double sum = 0;
    for (int x = 0; x < bins; x++)
        sum += pow((double)sinogram[first * bins + x] - sinogram[second * bins + x], 2);
    return sum;
}

/* If the last view of a full turn repeats the first, it differs from it by noise alone. If not, the
 * view before it is two steps from the first. Where noise hides a step, `otherwise` stands. */
static SlTurn tell_closed_from_open(const float *sinogram, int rows, int bins, SlTurn otherwise)
{
    double step = squared_difference(sinogram, bins, rows - 2, rows - 1);
    if (squared_difference(sinogram, bins, rows - 1, 0) < 0.6 * step)
        return SL_TURN_CLOSED;
    return squared_difference(sinogram, bins, rows - 2, 0) > 1.6 * step ? SL_TURN_FULL : otherwise;
}

SlTurn sl_turn_find_at_seam(const float *sinogram, int rows, int bins)
{
    if (rows < 4 ||
        squared_difference(sinogram, bins, rows - 1, 0) >
            MAX_SEAM_RATIO * fmax(squared_difference(sinogram, bins, rows - 2, rows - 1),
                                  squared_difference(sinogram, bins, 0, 1)))
        return SL_TURN_UNCLEAR;
    return tell_closed_from_open(sinogram, rows, bins, SL_TURN_FULL);
}

/* What stays in its column mirrors itself in any scan, so only what moves is evidence. A sample
 * whose every view is symmetric gives none. */
SlStatus sl_turn_find(SlDevice *host, const float *sinogram, int rows, int bins, SlTurn *turn)
{
    *turn = SL_TURN_UNCLEAR;
    if (rows < 2 * MIN_VIEWS || bins < 16)
        return SL_OK;
    g_autofree SlStop *stops = NULL;
    SL_TRY(SL_ALLOCATE(stops, rows));
    double step = 360.0 / rows;
    for (int row = 0; row < rows; row++)
        stops[row] = (SlStop){row * step, row};
    int merged = (int)sl_divide_up(rows, (int64_t)2 * MAX_VIEWS), best;
    g_auto(SlViews) views = {NULL, rows / merged, bins, merged * step};
    g_auto(Matcher) matcher = {0};
    SL_TRY(sl_views_resample(&views, sinogram, &(SlArc){stops, rows, 360 - step, .step = step}));
    SL_TRY(sl_views_remove_means(&views));
    SL_TRY(open_matcher(&matcher, host, bins));

    double half = rows / 2.0 / merged, last = views.rows - 1 - half;
    for (int doubling = 0; doubling < 3 && *turn == SL_TURN_UNCLEAR; doubling++) {
        double scale = ldexp(fmax(1, bins / 512.0), doubling);
        match(&matcher, &views, scale, 0, last, half - 0.5 / merged);
        double closed = least_mismatch(&matcher, &best);
        match(&matcher, &views, scale, 0, last, half);
        double open = least_mismatch(&matcher, &best), mismatch = fmin(open, closed);
        match(&matcher, &views, scale, 0, last, 0);
        double own = mismatch_at(&matcher, best);
        if (mismatch < MAX_TURN_MISMATCH / (1 + doubling) && own > fmax(4 * mismatch, 0.3))
            *turn = tell_closed_from_open(sinogram, rows, bins,
                                          closed < 0.98 * open ? SL_TURN_CLOSED : SL_TURN_FULL);
    }
    return SL_OK;
}
