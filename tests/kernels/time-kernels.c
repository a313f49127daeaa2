/* time-kernels cpu|cuda [PATTERN...]: times kernels alone, for tuning them and for choosing among
 * them. A pattern is a glob on the cases' names. Users' timings come from `slicelens-cli bench`. */
#include "kernels/kernels.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_REPEATS 15
#define PATIENCE_MS 600
#define MOST_SLICES 8

static SlDevice *device;
static char **patterns;
/* The side of the images. Sinograms have half as many bins. */
static int side;
/* Each has room for three images. */
static float *source, *halfway, *result;

static void check(SlStatus status)
{
    if (status != SL_OK)
        g_error("status %d %s", status, device->failure);
}

#define RUN(kernel, job) check(device->kernels->kernel(device, job))

static gboolean is_wanted(const char *name)
{
    for (char **pattern = patterns; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, name))
            return TRUE;
    return !*patterns;
}

static int compare_times(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

typedef struct {
    char name[64];
    int turn; /* the first one warms up */
    gint64 start;
    double times[MOST_REPEATS + 1], total;
} Timer;

static gboolean next_turn(Timer *timer)
{
    if (timer->turn == 0 && !is_wanted(timer->name))
        return FALSE;
    check(device->methods->finish(device));
    if (timer->turn > 0)
        timer->total += timer->times[timer->turn - 1] =
            (double)(g_get_monotonic_time() - timer->start) / 1000;
    int count = timer->turn - 1;
    if (count == MOST_REPEATS || (count >= 3 && timer->total > PATIENCE_MS)) {
        qsort(timer->times + 1, (size_t)count, sizeof(double), compare_times);
        printf("%-36s %9.3f ms  least %9.3f  first %9.3f\n", timer->name,
               timer->times[1 + count / 2], timer->times[1], timer->times[0]);
        return FALSE;
    }
    timer->turn++;
    timer->start = g_get_monotonic_time();
    return TRUE;
}

G_GNUC_PRINTF(1, 2)
static Timer new_timer(const char *format, ...)
{
    Timer timer = {0};
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(timer.name, sizeof timer.name, format, arguments);
    va_end(arguments);
    return timer;
}

/* The head of a loop that repeats its body and prints the median time. */
#define TIMED(...)                                                                                 \
    Timer timer = new_timer(__VA_ARGS__);                                                          \
    next_turn(&timer);

/* Waves of many lengths with 1% noise, from about 0 to 1. */
static float *new_picture(int64_t count)
{
    float *values = g_new(float, count);
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++) {
        float x = (float)(i % side), y = floorf((float)i / (float)side);
        values[i] = 0.5F + 0.45F * sinf(x / 23 + 4 * sinf(y / 41)) * sinf(y / 31 + sinf(x / 9)) +
                    0.035F * (float)sl_random_uniform(1, (uint64_t)i);
    }
    return values;
}

static SlFilter new_filter(int taps, const float *weights)
{
    SlFilterAxis axis = {side, side, taps, taps / 2};
    return (SlFilter){source, result, 1, axis, axis, SL_BORDER_REFLECT, weights};
}

static void time_filters(void)
{
    static const int separable[] = {3, 9, 17, 33, 35, 49, 65, 97, 129, 193, 257, 385, 513, 769};
    static const int dense[] = {3, 5, 7, 9, 11, 15, 19, 23, 27, 31};
    static const int by_fft[] = {7, 15, 23, 31, 63, 129, 257, 385, 513, 769};
    g_autofree float *weights = new_picture((int64_t)769 * 769);
    for (TIMED("copy"))
        check(sl_device_copy(device, result, source, sizeof(float) * side * side));
    for (size_t i = 0; i < G_N_ELEMENTS(separable); i++)
        for (TIMED("filter-separable-%d", separable[i])) {
            SlFilter job = new_filter(separable[i], weights);
            RUN(filter_separable, &job);
        }
    for (size_t i = 0; i < G_N_ELEMENTS(dense); i++)
        for (TIMED("filter-dense-%d", dense[i])) {
            SlFilter job = new_filter(dense[i], weights);
            RUN(filter_dense, &job);
        }
    for (size_t i = 0; i < G_N_ELEMENTS(by_fft); i++)
        for (TIMED("filter-fft-%d", by_fft[i])) {
            SlFilter job = new_filter(by_fft[i], weights);
            RUN(filter_fft, &job);
        }
}

static void time_medians(void)
{
    static const int sizes[] = {2, 3, 4, 5, 6, 7, 9, 15, 31};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        int size = sizes[i];
        SlFilterAxis axis = {side, side, size, size / 2},
                     strip = {side / 16, side / 16, size, size / 2};
        SlMedian plane = {source, result, 1, axis, axis, {1, 1, 1, 0}, SL_BORDER_REFLECT};
        SlMedian volume = {source,           result, 1, axis, strip, {16, 16, size, size / 2},
                           SL_BORDER_REFLECT};
        for (TIMED("median-%d", size))
            RUN(median, &plane);
        if (size <= 7)
            for (TIMED("median-cube-%d", size))
                RUN(median, &volume);
    }
}

static void time_canny(void)
{
    enum {
        TAPS = 17
    };
    float weights[2 * TAPS];
    for (int i = 0; i < 2 * TAPS; i++)
        weights[i] = 0.2F * expf(-powf((float)(i % TAPS) - 8, 2) / 8);
    g_autofree float *ones = g_new(float, side);
    for (int i = 0; i < side; i++)
        ones[i] = 1;
    SL_SCRATCH gains = {0};
    check(sl_buffer_upload(&gains, device, ones, side, sizeof *ones));
    SlFilter blur = new_filter(TAPS, weights);
    blur.result = halfway;
    SlTraceEdges job = {{halfway, gains.data, gains.data, side, side}, 0.1F, 0.2F, result};
    for (TIMED("canny")) {
        RUN(filter_separable, &blur);
        RUN(trace_edges, &job);
    }
    double energy;
    for (TIMED("canny-energy"))
        RUN(gradient_energy, (&(SlGradientEnergy){job.plane, &energy}));
    SlPolar polar = {source,     result,     1,          side, side, side, side,
                     side / 2.0, side / 2.0, side / 1.5, true, 0,    1};
    for (TIMED("polar-warp"))
        RUN(warp_polar, &polar);
    for (TIMED("polar-unwarp"))
        RUN(unwarp_polar, &polar);
}

static SlDirection *new_directions(int count, double first)
{
    SlDirection *directions = g_new(SlDirection, count);
    for (int i = 0; i < count; i++)
        directions[i] =
            (SlDirection){cos(first + SL_PI * i / count), sin(first + SL_PI * i / count)};
    return directions;
}

static void time_hough(void)
{
    int width = side / 2, angles = 1440, offset = (int)ceil(hypot(width, width));
    g_autofree float *edges = g_new(float, width *width);
    for (int i = 0; i < width * width; i++)
        edges[i] = sl_random_uniform(2, (uint64_t)i) < 0.029 || i % (width - 3) == 0;
    check(sl_device_copy(device, halfway, edges, sizeof *edges * width * width));
    g_autofree SlDirection *directions = new_directions(angles, -SL_PI / 2);
    int64_t voters, count;
    SlMaximum maxima[4096];
    SlVoteLines votes = {halfway, width, width, directions, angles, offset, result, &voters};
    SlFindMaxima search = {result, angles, 2 * offset + 1,       10,    9,
                           200,    maxima, G_N_ELEMENTS(maxima), &count};
    for (TIMED("hough-votes"))
        RUN(vote_lines, &votes);
    for (TIMED("hough-lines")) {
        SlRange range;
        RUN(vote_lines, &votes);
        RUN(find_range, (&(SlFindRange){result, angles, search.height, angles, &range}));
        search.threshold = range.max / 2;
        RUN(find_maxima, &search);
    }
}

static void time_mixture(int classes, int channels, bool is_full, int64_t count)
{
    int each = sl_mixture_terms(channels, is_full);
    g_autofree float *terms = new_picture((int64_t)classes * each);
    g_autofree double *sums = g_new(double, classes *each + 1);
    SlMixture mixture = {classes, channels, is_full, terms};
    const char *kind = is_full ? "full" : "diag";
    for (TIMED("gmm-%s-%dx%d-%" G_GINT64_FORMAT, kind, classes, channels, count))
        RUN(mixture_moments, (&(SlMixtureMoments){mixture, source, count, sums}));
    for (TIMED("gmm-labels-%s-%dx%d-%" G_GINT64_FORMAT, kind, classes, channels, count))
        RUN(mixture_apply, (&(SlMixtureApply){mixture, source, count, SL_MIXTURE_LABELS, result}));
}

static void time_projectors(int bins, int angles, int slices)
{
    g_autofree SlDirection *directions = new_directions(angles, 0);
    SL_SCRATCH uploaded = {0};
    check(sl_buffer_upload(&uploaded, device, directions, angles, sizeof *directions));
    const SlKernels *all = device->kernels;
    const struct {
        const char *name;
        SlStatus (*back)(SlDevice *, const SlProjection *);
        SlStatus (*forward)(SlDevice *, const SlProjection *);
        bool is_fine;
    } methods[] = {{"direct", all->backproject_direct, all->project_direct, false},
                   {"gridding", all->backproject_gridding, all->project_gridding, false},
                   {"log-polar", all->backproject_log_polar, all->project_log_polar, false},
                   {"fine", all->backproject_log_polar, all->project_log_polar, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        SlProjection job = {.image = result,
                            .width = bins,
                            .height = bins,
                            .disc_radius = bins / 2,
                            .sinogram = {source, bins, angles, bins},
                            .directions = uploaded.data,
                            .center = bins / 2.0 - 0.25,
                            .scale = 1,
                            .host_directions = directions,
                            .is_fine = methods[i].is_fine,
                            .slices = slices,
                            .image_slice_stride = (int64_t)bins * bins,
                            .sinogram_slice_stride = (int64_t)bins * angles};
        for (TIMED("back-%s-%dx%d*%d", methods[i].name, angles, bins, slices))
            check(methods[i].back(device, &job));
        job.sinogram.data = halfway;
        for (TIMED("forward-%s-%dx%d*%d", methods[i].name, angles, bins, slices))
            check(methods[i].forward(device, &job));
    }
}

static void time_sinogram_steps(int bins, int angles)
{
    SlSinogram measured = {source, bins, angles, bins}, estimate = {result, bins, angles, bins};
    for (TIMED("sinogram-filter"))
        RUN(filter_sinogram,
            (&(SlSinogramFilter){measured, estimate, 0, 2 * bins, 0, source, source, source}));
    for (TIMED("em-residual-and-update")) {
        RUN(em_residual, (&(SlEmResidual){measured, estimate, 0.01F, (double *)halfway}));
        RUN(em_update, (&(SlEmUpdate){result, source, (int64_t)bins * bins}));
    }
}

static void time_cleaning(int bins, int angles)
{
    int64_t replaced, count = (int64_t)bins * angles;
    for (int size = 3; size <= SL_OUTLIERS_MAX_SIZE; size = 2 * size - 1)
        for (TIMED("outliers-%d", size))
            RUN(remove_outliers, (&(SlRemoveOutliers){source, result, 1, side, side, 0, side, size,
                                                      0.1F, INFINITY, &replaced}));
    for (int length = 2; length <= 20; length *= 10)
        for (TIMED("paganin-%d", length))
            RUN(paganin, (&(SlPaganin){source, result, 1, bins, bins, 0, bins, length, length,
                                       SL_PAGANIN_RIPPLE}));

    SlSinogramShape shape = {angles, bins, 1, bins};
    SlSortColumns sort = {shape, source, halfway, (int32_t *)halfway + count};
    SlGapCounts gaps;
    g_autofree double *sums = g_new(double, bins);
    RUN(sort_columns, &sort);
    for (TIMED("stripes-fill"))
        RUN(fill_gaps, (&(SlFillGaps){shape, source, result, NULL, &gaps}));
    for (TIMED("stripes-roughness"))
        RUN(column_roughness, (&(SlColumnRoughness){shape, source, sums}));
    for (TIMED("stripes-sort"))
        RUN(sort_columns, &sort);
    for (int window = 21; window <= SL_STRIPES_MAX_WINDOW; window = 3 * window - 2)
        for (TIMED("stripes-median-%d", window))
            RUN(median_of_columns, (&(SlMedianOfColumns){shape, window, halfway, result}));
    for (TIMED("stripes-unsort"))
        RUN(unsort_columns, (&(SlUnsortColumns){shape, halfway, sort.origins, result}));
}

static void time_pixels(void)
{
    int64_t count = (int64_t)side * side, bad[2];
    g_autofree float *host = new_picture(3 * count);
    for (TIMED("upload-3-images"))
        check(sl_device_copy(device, source, host, 3 * count * sizeof *host));
    for (TIMED("download-3-images"))
        check(sl_device_copy(device, host, source, 3 * count * sizeof *host));
    SlRange range;
    for (TIMED("find-range"))
        RUN(find_range, (&(SlFindRange){source, count, 1, count, &range}));
    for (TIMED("minus-log"))
        RUN(minus_log, (&(SlMinusLog){source, result, count}));
    RUN(mix_planes, (&(SlMixPlanes){source, halfway, side, 0, NULL}));
    for (TIMED("flat-field"))
        RUN(flat_field, (&(SlFlatField){source, source, halfway, result, side, side, 1, bad}));
    SlRender view = {source,
                     side,
                     side,
                     SL_RENDER_SCALAR,
                     .gain = 255,
                     .result = (uint32_t *)host,
                     .result_width = 1920,
                     .result_height = 1080,
                     .step = side / 1920.0};
    for (TIMED("render"))
        RUN(render, &view);
}

static void time_all(void)
{
    time_pixels();
    time_filters();
    time_medians();
    time_canny();
    time_hough();
    int64_t pixels = (int64_t)side * side;
    time_mixture(8, 3, false, pixels);
    time_mixture(5, 3, false, pixels);
    time_mixture(8, 3, true, pixels);
    time_mixture(3, 1, false, pixels);
    time_mixture(5, 3, false, 1 << 18);
    int bins = side / 2, angles = bins / 4 * 3;
    for (int divisor = 8; divisor > 1; divisor /= 2)
        time_projectors(bins / divisor, angles / divisor, 1);
    for (int subsets = 64; subsets >= 1; subsets /= 4)
        time_projectors(bins, angles / subsets, 1);
    time_projectors(bins, angles, MOST_SLICES);
    time_sinogram_steps(bins, angles);
    time_cleaning(bins, angles);
}

int main(int argc, char **argv)
{
    char detail[256] = "";
    if (argc > 1 && g_str_equal(argv[1], "cpu"))
        device = sl_cpu_open(0);
    else if (argc > 1 && g_str_equal(argv[1], "cuda"))
        sl_cuda_open(0, &device, detail, sizeof detail);
    if (!device) {
        g_printerr("Usage: time-kernels cpu|cuda [PATTERN...]; cuda needs a GPU. %s\n", detail);
        return EXIT_FAILURE;
    }
    patterns = argv + 2;
    side = device->is_cuda ? 4096 : 2048;
    printf("%s, %d threads, images of %d x %d\n", device->name, device->threads, side, side);

    int64_t count = (int64_t)3 * side * side;
    g_autofree float *picture = new_picture(count);
    SlBuffer buffers[3];
    for (int i = 0; i < 3; i++)
        check(sl_buffer_upload(&buffers[i], device, picture, count, sizeof *picture));
    source = buffers[0].data;
    halfway = buffers[1].data;
    result = buffers[2].data;
    time_all();
    for (int i = 0; i < 3; i++)
        sl_buffer_release(&buffers[i]);
    sl_device_close(device);
    return EXIT_SUCCESS;
}
