/* About the axis, a view's spectrum is the conjugate of the opposite view's. An error d of the axis
 * leaves a gap of 2 d times the spectrum of the view's slope between them, so d follows by least
 * squares. Each band of frequencies is weighted by the gaps that remain in it, which measure noise,
 * stripes and truncation alike.
 *
 * A half turn has no opposite views, but its mirror image must continue it smoothly. A point within
 * the radius R has no angular harmonics above 2 pi R f at the frequency f (Vo et al. 2014). So the
 * harmonics above that give the gap at the seam, and those below give the slope there. */
#include "core/ops/tomography/center-refinement.h"

#include "core/data/list.h"
#include "kernels/runtime/cpu/fft.h"

#include <complex.h>

#define ROUNDS 8
/* Pixels. */
#define MAX_STEP 2.0
#define SETTLED 0.01
/* Cycles per bin. Above it, the aliases of sharp edges prevail. */
#define MAX_FREQUENCY 0.25
/* Independent frequencies in the first bands; later ones grow with their frequency. */
#define BAND 8
#define TAPER_SHARE 0.1
/* Of the detector's reach, for samples wider than the view; and harmonics for the window's leak. */
#define WEDGE_RADIUS 1.1
#define WEDGE_MARGIN 2

/* Of one frequency, as means over the pairs of views. */
typedef struct {
    double product, slope_power, gap_power;
    double gap_noise, slope_noise; /* the powers that white noise explains, where that is known */
} Evidence;

typedef struct {
    const SlViews *views;
    int half_turn, length, frequencies;
    SlCpuFft row_fft, angle_fft;
    float *taper, *row;
    fftwf_complex *spectrum, *column, *harmonics;
    float complex *levels, *slopes; /* the spectra: a row for each view */
    Evidence *evidence;
} Work;

static double power(double complex value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

/* Transforms work->row within the window, less its mean there, which drifts with the beam. */
static void transform_row(const Work *work, double area, float complex *result)
{
    int bins = work->views->bins;
    double sum = 0;
    for (int x = 0; x < bins; x++)
        sum += work->taper[x] * work->row[x];
    for (int x = 0; x < bins; x++)
        work->row[x] = work->taper[x] * (work->row[x] - (float)(sum / area));
    fftwf_execute_dft_r2c(work->row_fft.forward, work->row, work->spectrum);
    memcpy(result, work->spectrum, (size_t)work->frequencies * sizeof *result);
}

/* A window that is symmetric about the trial axis leaves out the columns that have no mirror. */
static void transform_views(const Work *work, double center, double half_width)
{
    int bins = work->views->bins;
    double area = 0;
    for (int x = 0; x < bins; x++) {
        double inside = (half_width - fabs(x - center)) / fmax(TAPER_SHARE * half_width, 3);
        work->taper[x] = (float)pow(sin(SL_PI / 2 * CLAMP(inside, 0, 1)), 2);
        area += work->taper[x];
    }
    memset(work->row, 0, (size_t)work->length * sizeof(float));
    for (int64_t i = 0; i < work->views->rows; i++) {
        const float *values = work->views->values + i * bins;
        memcpy(work->row, values, (size_t)bins * sizeof(float));
        transform_row(work, area, work->levels + i * work->frequencies);
        for (int x = 1; x < bins - 1; x++)
            work->row[x] = (values[x + 1] - values[x - 1]) / 2;
        transform_row(work, area, work->slopes + i * work->frequencies);
    }
}

/* `phase` moves the spectra's origin to the axis. */
static Evidence compare_opposites(const Work *work, int k, double complex phase)
{
    Evidence sums = {0};
    int pairs = work->views->rows - work->half_turn;
    for (int64_t i = 0; i < pairs; i++) {
        int64_t own = i * work->frequencies + k;
        int64_t other = own + (int64_t)work->half_turn * work->frequencies;
        double complex gap = phase * work->levels[own] - conj(phase * work->levels[other]);
        double complex slope = (phase * work->slopes[own] - conj(phase * work->slopes[other])) / 2;
        sums.product += creal(gap * conj(slope)) / pairs;
        sums.slope_power += power(slope) / pairs;
        sums.gap_power += power(gap) / pairs;
    }
    return sums;
}

/* The angular harmonics of a half turn and its mirror image, which has the given sign. */
static const float complex *join(const Work *work, const float complex *spectra,
                                 double complex phase, float sign)
{
    float complex *column = (float complex *)work->column;
    for (int64_t i = 0; i < work->half_turn; i++) {
        column[i] = (float complex)phase * spectra[i * work->frequencies];
        column[work->half_turn + i] = sign * conjf(column[i]);
    }
    fftwf_execute_dft(work->angle_fft.forward, work->column, work->harmonics);
    return (const float complex *)work->harmonics;
}

/* A gap g at the seam gives the harmonic m the part 2 Re g or, if m is odd, 2 i Im g, divided by
 * 1 - exp(-i pi m / views). */
static Evidence compare_at_seam(const Work *work, int k, double complex phase, double highest)
{
    int views = work->half_turn, first = (int)highest + 1;
    const float complex *harmonics = join(work, work->levels + k, phase, 1);
    double complex sums[2] = {0}, turn = cexp(SL_PI * I / views), at = cpow(turn, first);
    double norms[2] = {0}, noise = 0;
    for (int m = first; m <= views; m++, at *= turn) {
        sums[m % 2] += harmonics[m] * (1 - conj(at)) / power(1 - at);
        norms[m % 2] += 1 / power(1 - at);
        noise += power(harmonics[m]) / (views - first + 1);
    }
    double complex gap = creal(sums[0]) / norms[0] / 2 + I * cimag(sums[1]) / norms[1] / 2;

    /* The taper favours slow harmonics, where a sample about the axis has most of its power. */
    harmonics = join(work, work->slopes + k, phase, -1);
    double complex slope = 0;
    double squares = 0;
    at = cpow(turn, (first - 1) / 2.0);
    turn = conj(csqrt(turn));
    for (int m = 1 - first; m < first; m++, at *= turn) {
        double weight = (1 - (double)m * m / first / first) / (2 * views);
        slope += weight * at * harmonics[(m + 2 * views) % (2 * views)];
        squares += weight * weight;
    }
    return (Evidence){creal(gap * conj(slope)), power(slope), power(gap),
                      noise * (1 / norms[0] + 1 / norms[1]) / 8, noise * squares};
}

/* Returns the number of frequencies that give any. */
static int gather_evidence(const Work *work, double center, double half_width)
{
    double radius = WEDGE_RADIUS * fmax(center, work->views->bins - 1 - center);
    bool has_opposites = work->views->rows > work->half_turn;
    transform_views(work, center, half_width);
    for (int k = 1; k < work->frequencies; k++) {
        double radians = 2 * SL_PI * k / work->length, highest = radius * radians + WEDGE_MARGIN;
        double complex phase = cexp(I * radians * center);
        if (!has_opposites && highest >= work->half_turn - 2)
            return k;
        Evidence *own = &work->evidence[k];
        *own = has_opposites ? compare_opposites(work, k, phase)
                             : compare_at_seam(work, k, phase, highest);
        double gain = radians / sin(radians); /* which the central difference lacks */
        own->product *= gain;
        own->slope_power *= gain * gain;
    }
    return work->frequencies;
}

typedef struct {
    double moment, information;
} Regression;

/* The slopes are shrunk by their share of noise, so a band of mere noise counts for nothing. */
static void add_band(const Work *work, int first, int end, double independent, Regression *sums)
{
    const Evidence *evidence = work->evidence;
    double excess = 0, slope_power = 0, slope_noise = 0;
    for (int k = first; k < end; k++)
        excess += (evidence[k].gap_power - evidence[k].gap_noise) / (end - first);
    excess = fmax(excess, 0);
    for (int k = first; k < end; k++) {
        double radians = 2 * SL_PI * k / work->length;
        slope_power += evidence[k].slope_power;
        slope_noise += radians * radians * (evidence[k].slope_noise + excess / 4);
    }
    double trust = 1 - slope_noise / slope_power * (1 + 1 / sqrt(independent));
    for (int k = first; trust > 0 && k < end; k++) {
        double variance = evidence[k].gap_noise + excess + 1e-8 * slope_power;
        sums->moment += trust * 2 * evidence[k].product / variance;
        sums->information += trust * trust * 4 * evidence[k].slope_power / variance;
    }
}

static Regression regress(const Work *work, int count, double half_width)
{
    double oversampling = work->length / (2 * half_width);
    int pairs = MAX(work->views->rows - work->half_turn, 1);
    Regression sums = {0};
    for (int first = 1, end; first < count; first = end) {
        int width = (int)fmax(BAND * oversampling, first / 2.0);
        end = first + 3 * width / 2 < count ? first + width : count;
        add_band(work, first, end, pairs * (end - first) / oversampling, &sums);
    }
    /* Stripes are the same in all pairs, so more pairs count for less than their number. */
    double repeats = sqrt(pairs) / oversampling;
    return (Regression){sums.moment * repeats, sums.information * repeats};
}

SlStatus sl_center_refine(SlDevice *host, const SlViews *views, int half_turn, SlCenter *center)
{
    Work work = {views, half_turn, .length = sl_fft_length(views->bins)};
    work.frequencies = (int)(MAX_FREQUENCY * work.length) + 1;
    SL_TRY(sl_cpu_fft_real(work.length, 1, &work.row_fft));
    SL_TRY(sl_cpu_fft_complex(2 * half_turn, &work.angle_fft));
    SL_SCRATCH lines = {0};
    SL_SCRATCH spectra = {0};
    g_autofree Evidence *evidence = NULL;
    int64_t pitch = sl_divide_up(MAX(work.length, 2 * half_turn), 16) * 16; /* keeps them aligned */
    int64_t count = (int64_t)views->rows * work.frequencies;
    SL_TRY(sl_buffer_allocate(&lines, host, 5 * pitch, sizeof(fftwf_complex)));
    SL_TRY(sl_buffer_allocate(&spectra, host, 2 * count, sizeof(fftwf_complex)));
    SL_TRY(SL_ALLOCATE(evidence, work.frequencies));
    work.spectrum = lines.data;
    work.column = work.spectrum + pitch;
    work.harmonics = work.column + pitch;
    work.row = work.harmonics[pitch];
    work.taper = work.harmonics[2 * pitch];
    work.levels = spectra.data;
    work.slopes = work.levels + count;
    work.evidence = evidence;

    /* A step that overshoots halves the reach of the later ones. */
    double reach = MAX_STEP, last = 0;
    center->spread = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double half_width = fmin(center->position, views->bins - 1 - center->position);
        if (half_width < 4)
            break;
        Regression sums =
            regress(&work, gather_evidence(&work, center->position, half_width), half_width);
        if (!(sums.information > 0))
            break;
        double step = -sums.moment / sums.information;
        reach = step * last < 0 ? fabs(last) / 2 : reach;
        last = CLAMP(step, -reach, reach);
        center->position += last;
        center->spread = 1 / sqrt(2 * sums.information);
        if (fabs(last) < fmax(SETTLED, center->spread / 10))
            break;
    }
    return SL_OK;
}
