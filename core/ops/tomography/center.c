/* A projection, mirrored about the axis, is the projection half a turn on. Two patches of the
 * sinogram are chosen that must mirror each other, and every half pixel of the detector is scored.
 *
 * Beyond a half turn the patches are pairs of opposite projections. A half turn has no such pair,
 * but its mirrored start must continue its end. Points within the radius R move at most R pixels a
 * radian, so a smooth seam has no energy in the wedge |angular frequency| > R |detector frequency|
 * (Vo et al. 2014). The patches are then the two sides of the seam, filtered to that wedge. */
#include "core/ops/tomography/center.h"

#include "core/data/list.h"
#include "kernels/runtime/cpu/fft.h"

#define PATCH_ROWS 64
#define REFINEMENTS 3
/* A poorer match is mostly noise, which more blur averages. */
#define GOOD_MATCH 0.9
/* Beyond this, errors of a quarter pixel are common. */
#define WIDEST_SPREAD 0.5
#define MEDIAN_REACH 2
/* Degrees: the minimum overlap that gives pairs, and the widest seam that can be bridged. */
#define MIN_OVERLAP 20
#define WIDEST_SEAM 8
/* Of the patches' energy. It keeps a chance match of a few columns from winning. */
#define ENERGY_FLOOR 0.02
/* In cycles per patch: how far its taper smears the spectrum. */
#define TAPER_BANDWIDTH 2.5

typedef struct {
    SlDevice *host;
    const float *sinogram;
    const SlArc *arc;
    int stride, first_bin, bins; /* of the sinogram, and of the columns that are looked at */
    int length, rows;            /* of the patches, padding included */
    double seam_step;            /* degrees between the rows of a seam; 0 for pairs */
    double blur;                 /* sigma along the detector */
    double wedge_slope;          /* R times the angle between rows; 0 for pairs */
} Search;

/* Dead pixels and hits would outweigh the sample's slopes. */
static float median_about(const float *row, int length, int x)
{
    float sorted[2 * MEDIAN_REACH + 1];
    for (int i = 0; i <= 2 * MEDIAN_REACH; i++) {
        sorted[i] = row[sl_clamp(x + i - MEDIAN_REACH, 0, length - 1)];
        for (int j = i; j > 0; j--) {
            float larger = sl_maxf(sorted[j - 1], sorted[j]);
            sorted[j - 1] = sl_minf(sorted[j - 1], sorted[j]);
            sorted[j] = larger;
        }
    }
    return sorted[MEDIAN_REACH];
}

/* Interpolates between the nearest angles, and pads with a ramp from one edge to the other. */
static void sample_row(const Search *search, double degrees, double gain, float *row)
{
    const SlStop *stops = search->arc->stops;
    int next = 1, bins = search->bins;
    while (next < search->arc->count - 1 && stops[next].degrees < degrees)
        next++;
    double gap = stops[next].degrees - stops[next - 1].degrees;
    double share = gap > 0 ? CLAMP((degrees - stops[next - 1].degrees) / gap, 0, 1) : 0;
    const float *columns = search->sinogram + search->first_bin;
    const float *before = columns + (int64_t)stops[next - 1].row * search->stride;
    const float *after = columns + (int64_t)stops[next].row * search->stride;
    for (int x = 0; x < bins; x++)
        row[x] = (float)(gain * ((1 - share) * median_about(before, bins, x) +
                                 share * median_about(after, bins, x)));
    for (int x = bins; x < search->length; x++)
        row[x] = row[bins - 1] + (row[0] - row[bins - 1]) * (float)(x - bins + 1) /
                                     (float)(search->length - bins + 1);
}

/* The second patch is negated, as mirroring negates the slopes that are compared. */
static void sample_pairs(const Search *search, float *first, float *second)
{
    for (int64_t i = 0; i < search->rows; i++) {
        double degrees = (search->arc->span - 180) * (double)i / search->rows;
        sample_row(search, degrees, 1, first + i * search->length);
        sample_row(search, degrees + 180, -1, second + i * search->length);
    }
}

/* The first patch ends where the second, half a turn on, begins. */
static void sample_seam(const Search *search, float *first, float *second)
{
    double step = search->seam_step;
    for (int64_t i = 0, half = search->rows / 2; i < half; i++) {
        double taper = pow(cos(SL_PI * ((double)i + 0.5) / search->rows), 2);
        sample_row(search, 180 - (double)(i + 1) * step, taper,
                   first + (half - 1 - i) * search->length);
        sample_row(search, (double)i * step, taper, second + (half + i) * search->length);
    }
}

/* Replaces a patch by its smoothed slope along the detector, within the wedge, and gives the
 * spectrum of that and its running energy: energies[x] is that of the columns before x. */
static SlStatus filter_patch(const Search *search, float *patch, fftwf_complex *spectrum,
                             double *energies)
{
    SlCpuFft fft;
    SL_TRY(sl_cpu_fft_real(search->length, search->rows, &fft));
    fftwf_execute_dft_r2c(fft.forward, patch, spectrum);
    int columns = search->length / 2 + 1;
    for (int u = 0; u < columns; u++) {
        double frequency = (double)u / search->length;
        double gain = frequency * exp(-2 * pow(SL_PI * search->blur * frequency, 2)) /
                      ((double)search->length * search->rows);
        double edge = search->wedge_slope * frequency * search->rows + TAPER_BANDWIDTH;
        for (int v = 0; v < search->rows; v++) {
            bool passes = search->wedge_slope == 0 || MIN(v, search->rows - v) > edge;
            float *value = spectrum[(int64_t)v * columns + u], real = value[0];
            value[0] = passes ? (float)(-gain * value[1]) : 0;
            value[1] = passes ? (float)(gain * real) : 0;
        }
    }
    fftwf_execute_dft_c2r(fft.inverse, spectrum, patch);
    for (int64_t v = 0; v < search->rows; v++) {
        float *row = patch + v * search->length;
        memset(row + search->bins, 0, (size_t)(search->length - search->bins) * sizeof *row);
        for (int x = 0; x < search->bins; x++)
            energies[x + 1] += (double)row[x] * row[x];
    }
    for (int x = 0; x < search->bins; x++)
        energies[x + 1] += energies[x];
    fftwf_execute_dft_r2c(fft.forward, patch, spectrum);
    return SL_OK;
}

/* products[k] = the sum over rows and x of first(x) second(k - x), for the centre k / 2. */
static SlStatus multiply_patches(const Search *search, fftwf_complex *first, fftwf_complex *second,
                                 float *products)
{
    int columns = search->length / 2 + 1;
    double scale = 1 / ((double)search->length * search->rows);
    for (int u = 0; u < columns; u++) {
        double real = 0, imaginary = 0;
        for (int64_t v = 0; v < search->rows; v++) {
            const float *a = first[v * columns + u];
            const float *b = second[(search->rows - v) % search->rows * columns + u];
            real += (double)a[0] * b[0] - (double)a[1] * b[1];
            imaginary += (double)a[0] * b[1] + (double)a[1] * b[0];
        }
        first[u][0] = (float)(real * scale);
        first[u][1] = (float)(imaginary * scale);
    }
    SlCpuFft fft;
    SL_TRY(sl_cpu_fft_real(search->length, 1, &fft));
    fftwf_execute_dft_c2r(fft.inverse, first, products);
    return SL_OK;
}

typedef struct {
    const float *products;
    const double *energies; /* of both patches */
    int bins;
} Scores;

/* 1 - (squared difference) / (energy), over the columns that overlap about the centre k / 2. */
static double score(const Scores *scores, int k, double floor_share)
{
    double energy = scores->energies[MIN(k + 1, scores->bins)] -
                    scores->energies[MAX(k + 1 - scores->bins, 0)] +
                    floor_share * scores->energies[scores->bins];
    return energy > 0 ? 2 * scores->products[k] / energy : 0;
}

/* Looks up to `reach` half pixels from the middle. */
static SlCenter choose_center(const Scores *scores, int reach, double blur)
{
    int best = scores->bins - 1, first = MAX(best - reach, 1), last = 2 * best - first;
    for (int k = first; k <= last; k++)
        if (score(scores, k, ENERGY_FLOOR) > score(scores, best, ENERGY_FLOOR))
            best = k;
    double rival = 0;
    for (int k = first; k <= last; k++) {
        double own = score(scores, k, ENERGY_FLOOR);
        if (abs(k - best) > 4 * blur && own > score(scores, k - 1, ENERGY_FLOOR) &&
            own >= score(scores, k + 1, ENERGY_FLOOR))
            rival = fmax(rival, own);
    }
    double lead = score(scores, best, ENERGY_FLOOR);
    double before = score(scores, best - 1, 0), after = score(scores, best + 1, 0);
    double curvature = before - 2 * score(scores, best, 0) + after;
    double shift = curvature < 0 ? CLAMP((before - after) / (2 * curvature), -1, 1) : 0;
    double match = score(scores, best, 0);
    double spread =
        curvature < 0 ? sqrt(fmax(1 - match, 0) * blur / -curvature / scores->bins) : INFINITY;
    /* Sure means a fair match that is clearly ahead of the next best. */
    double confidence = lead > 0 ? fmin(2 * lead, 2.5 * (1 - rival / lead)) : 0;
    return (SlCenter){(best + shift) / 2, CLAMP(confidence, 0, 1), spread, match};
}

static SlStatus match_patches(const Search *search, int reach, SlCenter *center)
{
    int64_t samples = (int64_t)search->rows * search->length;
    SL_SCRATCH first = {0};
    SL_SCRATCH second = {0};
    SL_SCRATCH first_spectrum = {0};
    SL_SCRATCH second_spectrum = {0};
    SL_TRY(sl_buffer_allocate(&first, search->host, samples, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&second, search->host, samples, sizeof(float)));
    int64_t frequencies = samples / 2 + search->rows;
    SL_TRY(sl_buffer_allocate(&first_spectrum, search->host, frequencies, sizeof(fftwf_complex)));
    SL_TRY(sl_buffer_allocate(&second_spectrum, search->host, frequencies, sizeof(fftwf_complex)));
    memset(first.data, 0, first.bytes);
    memset(second.data, 0, second.bytes);
    if (search->seam_step > 0)
        sample_seam(search, first.data, second.data);
    else
        sample_pairs(search, first.data, second.data);

    g_autofree double *energies = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(energies, 2 * ((int64_t)search->bins + 1)));
    double *second_energies = energies + search->bins + 1;
    SL_TRY(filter_patch(search, first.data, first_spectrum.data, energies));
    SL_TRY(filter_patch(search, second.data, second_spectrum.data, second_energies));
    for (int x = 0; x <= search->bins; x++)
        energies[x] += second_energies[x];
    SL_TRY(multiply_patches(search, first_spectrum.data, second_spectrum.data, first.data));
    *center = choose_center(&(Scores){first.data, energies, search->bins}, reach, search->blur);
    center->position += search->first_bin;
    return SL_OK;
}

/* The wedge is wide along the detector, so it leaks columns that have no mirror image into the
 * others. Cutting them off removes a bias of up to a pixel. */
static SlStatus refine_on_overlap(Search search, SlCenter *center)
{
    for (int round = 0; round < REFINEMENTS; round++) {
        int twice = (int)lround(2 * center->position);
        search.first_bin = MAX(twice + 1 - search.stride, 0);
        search.bins = MIN(twice + 1, search.stride) - search.first_bin;
        if (search.bins < 8 * search.blur) {
            center->spread = INFINITY;
            break;
        }
        SlCenter refined;
        SL_TRY(match_patches(&search, (int)(3 * search.blur), &refined));
        center->position = refined.position;
        center->spread = refined.spread;
        if (refined.match < GOOD_MATCH)
            search.blur *= 2;
        else if (lround(2 * refined.position) == twice)
            break;
    }
    center->confidence = fmin(center->confidence, SL_SURE_CENTER * WIDEST_SPREAD / center->spread);
    return SL_OK;
}

/* The centre of mass of a projection is center + a cos + b sin, if the whole sample is in view. */
static double fit_centers_of_mass(const float *sinogram, int bins, const SlAngles *angles)
{
    double normal[3][4] = {0};
    for (int row = 0; row < angles->count; row++, sinogram += bins) {
        double mass = 0, moment = 0, air = (sinogram[0] + sinogram[bins - 1]) / 2;
        for (int x = 0; x < bins; x++) {
            mass += sinogram[x] - air;
            moment += x * (sinogram[x] - air);
        }
        double terms[] = {angles->directions[row].cosine, angles->directions[row].sine, 1,
                          moment / mass};
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 4; j++)
                normal[i][j] += terms[i] * terms[j];
    }
    for (int pivot = 0; pivot < 2; pivot++)
        for (int i = pivot + 1; i < 3; i++)
            for (int j = 3; j >= pivot; j--)
                normal[i][j] -= normal[i][pivot] / normal[pivot][pivot] * normal[pivot][j];
    double center = normal[2][3] / normal[2][2];
    return center >= 0 && center <= bins - 1 ? center : (bins - 1) / 2.0;
}

SlStatus sl_center_find(SlDevice *host, const float *sinogram, int bins, const SlAngles *angles,
                        SlCenter *center)
{
    const SlArc *arc = &angles->full_turn;
    Search search = {
        .host = host,
        .sinogram = sinogram,
        .arc = arc,
        .stride = bins,
        .bins = bins,
        .length = sl_fft_length(2 * bins),
        .rows = PATCH_ROWS,
        .blur = fmax(1.5, bins / 512.0),
    };
    double step = fmax(arc->step, 180 - arc->span);
    *center = (SlCenter){.position = (bins - 1) / 2.0};
    if (bins < 4 || angles->count < 4)
        return SL_OK;
    if (arc->span >= 180 + MIN_OVERLAP) {
        SL_TRY(match_patches(&search, bins, center));
    } else if (step <= WIDEST_SEAM) {
        search.rows = 2 * MIN(PATCH_ROWS / 2, (int)(180 / step));
        search.wedge_slope = bins / 2.0 * step * SL_PI / 180;
        search.seam_step = step;
        SL_TRY(match_patches(&search, bins, center));
        SL_TRY(refine_on_overlap(search, center));
    } else {
        center->position = fit_centers_of_mass(sinogram, bins, angles);
    }
    center->position = round(20 * center->position) / 20;
    return SL_OK;
}
