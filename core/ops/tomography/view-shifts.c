/* Each view is first matched with its neighbour in angle. Those errors add up, so then the odd
 * views are matched with the projections of what the even ones show, and the other way round. */
#include "core/ops/tomography/view-shifts.h"

#include "core/ops/tomography/projector.h"
#include "kernels/runtime/cpu/fft.h"
#include "kernels/tomography/kernels.h"

#define MAX_ROUNDS 12
/* Pixels, as a root mean square over the views. */
#define SETTLED 0.02
#define BLUR_SIGMA 1.0
#define TAPER_SHARE 0.06

typedef struct {
    SlDevice *host;
    const float *frames;
    int width, height, padded_width, padded_height;
    int64_t pixels;
    float *shifts, *steadied, *predicted;
    SlCpuFft fft;
    SlBuffer storage, padded, spectra[2], slice;
    SlProjector projector;
} Work;

static void clear_work(Work *work)
{
    sl_buffer_release(&work->storage);
    sl_buffer_release(&work->padded);
    sl_buffer_release(&work->spectra[0]);
    sl_buffer_release(&work->spectra[1]);
    sl_buffer_release(&work->slice);
    sl_projector_clear(&work->projector);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, clear_work)

static float taper(int position, int length)
{
    double share = fmin((MIN(position, length - 1 - position) + 1) / (TAPER_SHARE * length + 1), 1);
    return (float)(share * share * (3 - 2 * share));
}

/* The frame's borders and its background, which do not move with the sample, must not match. So the
 * level of the border is taken off, and the rest fades towards it. */
static void fade_borders(const Work *work, float *frame)
{
    double sum = 0, area = 0;
    for (int64_t i = 0; i < work->pixels; i++) {
        double weight = 1 - taper((int)(i % work->width), work->width) *
                                taper((int)(i / work->width), work->height);
        sum += weight * frame[i];
        area += weight;
    }
    float level = area > 0 ? (float)(sum / area) : 0;
    for (int64_t i = 0; i < work->pixels; i++)
        frame[i] = (frame[i] - level) * taper((int)(i % work->width), work->width) *
                   taper((int)(i / work->width), work->height);
}

static SlStatus steady_view(const Work *work, int64_t view)
{
    SlResampleViews job = {work->frames + view * work->pixels,
                           work->steadied + view * work->pixels,
                           1,
                           1,
                           work->width,
                           work->height,
                           work->height,
                           .xx = 1,
                           .yy = 1,
                           .shifts = work->shifts + 2 * view};
    SL_TRY(sl_kernel_resample_views(work->host, &job));
    fade_borders(work, job.result);
    return SL_OK;
}

static void transform(const Work *work, const float *frame, fftwf_complex *spectrum)
{
    float *padded = work->padded.data;
    memset(padded, 0, (size_t)work->padded_width * work->padded_height * sizeof(float));
    for (int64_t y = 0; y < work->height; y++)
        memcpy(padded + y * work->padded_width, frame + y * work->width,
               (size_t)work->width * sizeof(float));
    fftwf_execute_dft_r2c(work->fft.forward, padded, spectrum);
}

static double correlation_at(const Work *work, int x, int y)
{
    int64_t row = (y + work->padded_height) % work->padded_height;
    return ((const float *)work->padded
                .data)[row * work->padded_width + (x + work->padded_width) % work->padded_width];
}

static double vertex(double before, double own, double after)
{
    double curvature = before - 2 * own + after;
    return curvature < 0 ? CLAMP((before - after) / (2 * curvature), -1, 1) : 0;
}

/* How far the frame lies from the reference, by up to a quarter of its size. The correlation is
 * weighted by the frequency, which also stands in for the ramp filter of the back-projection. */
static SlPoint correlate(const Work *work, const float *frame, const float *reference)
{
    fftwf_complex *own = work->spectra[0].data, *other = work->spectra[1].data;
    transform(work, frame, own);
    transform(work, reference, other);
    int columns = work->padded_width / 2 + 1;
    for (int64_t i = 0; i < (int64_t)columns * work->padded_height; i++) {
        int64_t row = i / columns;
        float u = (float)(i % columns) / (float)work->padded_width;
        float v = (float)MIN(row, work->padded_height - row) / (float)work->padded_height;
        float square = u * u + v * v, real = own[i][0];
        float gain = sqrtf(square) * expf((float)(-2 * pow(SL_PI * BLUR_SIGMA, 2)) * square);
        own[i][0] = gain * (real * other[i][0] + own[i][1] * other[i][1]);
        own[i][1] = gain * (own[i][1] * other[i][0] - real * other[i][1]);
    }
    fftwf_execute_dft_c2r(work->fft.inverse, own, work->padded.data);
    int best_x = 0, best_y = 0;
    for (int y = -work->height / 4; y <= work->height / 4; y++) {
        for (int x = -work->width / 4; x <= work->width / 4; x++) {
            bool is_better = correlation_at(work, x, y) > correlation_at(work, best_x, best_y);
            best_x = is_better ? x : best_x;
            best_y = is_better ? y : best_y;
        }
    }
    double peak = correlation_at(work, best_x, best_y);
    return (SlPoint){best_x + vertex(correlation_at(work, best_x - 1, best_y), peak,
                                     correlation_at(work, best_x + 1, best_y)),
                     best_y + vertex(correlation_at(work, best_x, best_y - 1), peak,
                                     correlation_at(work, best_x, best_y + 1))};
}

/* Subtracts the least-squares fit of the first `count` of 1, cos and sin from every other value. */
static SlStatus remove_fit(const SlAngles *angles, int count, float *values)
{
    int64_t views = angles->count;
    g_autofree double *bases = NULL;
    SL_TRY(SL_ALLOCATE(bases, (count + 1) * views));
    for (int term = 0; term <= count; term++) {
        double *own = bases + term * views;
        for (int64_t i = 0; i < views; i++)
            own[i] = term == count ? values[2 * i]
                     : term == 0   ? 1
                     : term == 1   ? angles->directions[i].cosine
                                   : angles->directions[i].sine;
        for (const double *earlier = bases; earlier < own; earlier += views) {
            double product = 0, square = 0;
            for (int64_t i = 0; i < views; i++) {
                product += earlier[i] * own[i];
                square += earlier[i] * earlier[i];
            }
            for (int64_t i = 0; square > 1e-12 && i < views; i++)
                own[i] -= product / square * earlier[i];
        }
    }
    for (int64_t i = 0; i < views; i++)
        values[2 * i] = (float)bases[count * views + i];
    return SL_OK;
}

static SlStatus remove_rigid_motion(const SlAngles *angles, float *shifts)
{
    SL_TRY(remove_fit(angles, 3, shifts));
    return remove_fit(angles, 1, shifts + 1);
}

static SlStatus match_neighbors(const Work *work, const SlAngles *angles)
{
    const SlStop *stops = angles->full_turn.stops;
    for (int view = 0; view < angles->count; view++)
        SL_TRY(steady_view(work, view));
    for (int i = 1; i < angles->count; i++) {
        int64_t view = stops[i].row, before = stops[i - 1].row;
        SlPoint shift = correlate(work, work->steadied + view * work->pixels,
                                  work->steadied + before * work->pixels);
        work->shifts[2 * view] = work->shifts[2 * before] + (float)shift.x;
        work->shifts[2 * view + 1] = work->shifts[2 * before + 1] + (float)shift.y;
    }
    SL_TRY(remove_rigid_motion(angles, work->shifts));
    for (int view = 0; view < angles->count; view++)
        SL_TRY(steady_view(work, view));
    return SL_OK;
}

/* Corrects the views of one subset, and adds up the squares of the changes. */
static SlStatus match_projections(const Work *work, int subset, double *squares)
{
    const SlProjector *projector = &work->projector;
    int views = projector->geometry.angles.count;
    for (int64_t y = 0; y < work->height; y++) {
        SlSinogram seen = {work->steadied + y * work->width, work->width, views, work->pixels};
        SlSinogram predicted = {work->predicted + y * work->width, work->width, views,
                                work->pixels};
        SL_TRY(sl_projector_transpose(projector, !subset,
                                      sl_projector_subset_rows(projector, !subset, seen),
                                      1.0 / views / work->width, work->slice.data));
        SL_TRY(sl_projector_forward(projector, subset, work->slice.data,
                                    sl_projector_subset_rows(projector, subset, predicted)));
    }
    for (int64_t view = subset; view < views; view += 2) {
        fade_borders(work, work->predicted + view * work->pixels);
        SlPoint change = correlate(work, work->steadied + view * work->pixels,
                                   work->predicted + view * work->pixels);
        work->shifts[2 * view] += (float)change.x;
        work->shifts[2 * view + 1] += (float)change.y;
        *squares += change.x * change.x + change.y * change.y;
        SL_TRY(steady_view(work, view));
    }
    return SL_OK;
}

static SlStatus set_up(Work *work, const SlAngles *angles)
{
    work->pixels = (int64_t)work->width * work->height;
    work->padded_width = sl_fft_length(work->width + work->width / 4 + 2);
    work->padded_height = sl_fft_length(work->height + work->height / 4 + 2);
    int64_t padded = (int64_t)(work->padded_width + 2) * work->padded_height;
    SL_TRY(sl_cpu_fft_real(work->padded_width, work->padded_height, &work->fft));
    SL_TRY(sl_buffer_allocate(&work->padded, work->host, padded, sizeof(float)));
    for (int i = 0; i < 2; i++)
        SL_TRY(sl_buffer_allocate(&work->spectra[i], work->host, padded, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&work->storage, work->host, 2 * work->pixels * angles->count,
                              sizeof(float)));
    work->steadied = work->storage.data;
    work->predicted = work->steadied + work->pixels * angles->count;

    /* The slice is wider than the view, so that no ray of a film is much shorter than another. */
    SlScanGeometry geometry = {*angles, work->width, work->height, (work->width - 1) / 2.0,
                               .size = work->width + 2 * (work->width / 8)};
    geometry.radius = MAX(geometry.size / 2, 1);
    SL_TRY(sl_buffer_allocate(&work->slice, work->host, (int64_t)geometry.size * geometry.size,
                              sizeof(float)));
    SlProjectorMethod method = SL_METHOD_AUTO;
    sl_projector_resolve(&method, "", &geometry, 2, NULL);
    SL_TRY(sl_projector_init(&work->projector, work->host, method, &geometry));
    return sl_projector_split(&work->projector, 2);
}

SlStatus sl_find_view_shifts(SlRun *run, const float *frames, int width, int height,
                             const SlAngles *angles, float *shifts)
{
    g_auto(Work) work = {sl_run_host(run), frames, width, height, .shifts = shifts};
    memset(shifts, 0, 2 * (size_t)angles->count * sizeof *shifts);
    SL_TRY(set_up(&work, angles));
    SL_TRY(match_neighbors(&work, angles));
    double squares = INFINITY;
    for (int round = 0; round < MAX_ROUNDS && squares > SETTLED * SETTLED * angles->count;
         round++) {
        squares = 0;
        for (int subset = 0; subset < 2; subset++)
            SL_TRY(match_projections(&work, subset, &squares));
        SL_TRY(sl_run_progress(run, (round + 1.0) / MAX_ROUNDS));
    }
    return remove_rigid_motion(angles, shifts);
}
