/* The details of an image are its logarithm less a blur of that, so that faint rings count like
 * bright ones. Rings are symmetric about their centre, so the details' convolution with themselves
 * peaks at twice the centre. For arcs without that symmetry, the lines across them meet there. The
 * best of those guesses is refined against the image's own radial profile. */
#include "core/ops/common/ring-fit.h"

#include "core/ops/common/beam-stop.h"
#include "core/ops/common/host-grid.h"
#include "core/ops/common/quantile.h"
#include "kernels/filter/kernels.h"

/* The longest sides, after binning, for the guesses and for the last fit. */
#define COARSE_SIDE 400
#define FINE_SIDE 1100
#define MIN_SIDE 16
#define DETAIL_REACH 10
/* In root mean squares, so that a few spots do not outweigh the rings. */
#define CLIP 4
#define PEAKS 5
#define PEAK_REACH 6
#define LINE_FITS 12
/* Noise has 0, and spots that happen to lie on circles have less than this. */
#define MIN_AGREED 3
/* A lean is kept if it explains so much more. */
#define LEAN_GAIN 1.03
/* Only sharp rings tell a lean from a shift. They explain so much more than they do when moved. */
#define SHARP_SHIFT 2
#define SHARP_GAIN 1.25

static int64_t count_pixels(const SlRingImage *image)
{
    return (int64_t)image->width * image->height;
}

static bool is_dead_patch(const SlRingImage *image, int x, int y)
{
    const float *own = image->values + (int64_t)y * image->width + x;
    bool is_dead = *own <= 0;
    for (int i = 0; is_dead && i < 9; i++)
        is_dead = own[(i / 3 - 1) * image->width + i % 3 - 1] == *own;
    return is_dead;
}

/* Gaps and beam stops that the file does not mark: patches of one value that is not above 0. Where
 * that is most of the image, it is the background. */
static SlStatus blank_dead_patches(const SlRingImage *image)
{
    g_autofree bool *is_dead = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(is_dead, count_pixels(image)));
    for (int y = 1; y + 1 < image->height; y++)
        for (int x = 1; x + 1 < image->width; x++)
            for (int i = is_dead_patch(image, x, y) ? 0 : 9; i < 9; i++)
                is_dead[(int64_t)(y + i / 3 - 1) * image->width + x + i % 3 - 1] = true;
    int64_t dead = 0;
    for (int64_t i = 0; i < count_pixels(image); i++)
        dead += is_dead[i];
    for (int64_t i = 0; i < count_pixels(image); i++)
        if (!sl_is_finite(image->values[i]) || (is_dead[i] && 3 * dead < count_pixels(image)))
            image->values[i] = NAN;
    return SL_OK;
}

static void bin_pixels(const SlRingImage *image, int factor, const SlRingImage *binned)
{
    for (int64_t i = 0; i < count_pixels(binned); i++) {
        const float *corner =
            image->values + (i / binned->width * image->width + i % binned->width) * factor;
        double sum = 0, count = 0;
        for (int64_t y = 0; y < factor; y++)
            for (int x = 0; x < factor; x++)
                if (!isnan(corner[y * image->width + x])) {
                    sum += corner[y * image->width + x];
                    count++;
                }
        binned->values[i] = 2 * count > factor * factor ? (float)(sum / count) : NAN;
    }
}

/* Above the lowest values, and softened by the usual height above them. `scratch` is as large. */
static void take_logarithm(const SlRingImage *image, float *scratch)
{
    int64_t count = 0;
    double excess = 0;
    for (int64_t i = 0; i < count_pixels(image); i++)
        if (!isnan(image->values[i]))
            scratch[count++] = image->values[i];
    double low = sl_quantile(scratch, count, 0.01), usual = sl_quantile(scratch, count, 0.5) - low;
    for (int64_t i = 0; i < count; i++)
        excess += fmax(scratch[i] - low, 0) / (double)count;
    double knee = fmax(fmax(2 * usual, excess / 4), FLT_MIN);
    for (int64_t i = 0; i < count_pixels(image); i++)
        if (!isnan(image->values[i]))
            image->values[i] = (float)log1p(fmax(image->values[i] - low, 0) / knee);
}

/* `details` gets memory for g_free(). */
static SlStatus find_details(const SlRingImage *image, int factor, SlRingImage *details)
{
    *details = (SlRingImage){NULL, image->width / factor, image->height / factor, image->aspect};
    int64_t pixels = count_pixels(details);
    g_autofree float *smooth = NULL;
    SL_TRY(SL_ALLOCATE(details->values, pixels));
    SL_TRY(SL_ALLOCATE(smooth, pixels));
    float *values = details->values;
    bin_pixels(image, factor, details);
    take_logarithm(details, smooth);
    memcpy(smooth, values, (size_t)pixels * sizeof *values);
    for (int pass = 0; pass < 2; pass++)
        SL_TRY(sl_grid_blur(smooth, (SlExtent){details->width, details->height, 1},
                            (const int[]){DETAIL_REACH, DETAIL_REACH, 0}));
    double squares = 0, count = 0;
    for (int64_t i = 0; i < pixels; i++) {
        values[i] -= smooth[i];
        squares += isnan(values[i]) ? 0 : values[i] * values[i];
        count += !isnan(values[i]);
    }
    float limit = (float)(CLIP * sqrt(squares / count));
    for (int64_t i = 0; i < pixels; i++)
        values[i] = CLAMP(values[i], -limit, limit);
    return SL_OK;
}

static SlStatus guess_from_symmetry(SlDevice *host, const SlRingImage *image,
                                    SlPoint guesses[PEAKS])
{
    int width = sl_fft_length(2 * image->width), height = sl_fft_length(2 * image->height),
        pixels = width * height;
    SL_SCRATCH turned = {0};
    SL_SCRATCH upright = {0};
    SL_TRY(sl_buffer_allocate(&turned, host, pixels, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&upright, host, pixels, sizeof(float)));
    float *first = memset(turned.data, 0, turned.bytes),
          *second = memset(upright.data, 0, upright.bytes);
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++) {
            float value = image->values[y * image->width + x];
            first[(image->height - 1 - y) * width + image->width - 1 - x] = second[y * width + x] =
                isnan(value) ? 0 : value;
        }
    SL_TRY(sl_kernel_correlate(host, &(SlCorrelate){first, second, first, width, height, 1.5F}));
    for (int k = 0; k < PEAKS; k++) {
        int best = 0;
        for (int i = 0; i < pixels; i++)
            best = first[i] > first[best] ? i : best;
        int x = best % width, y = best / width;
        guesses[k] = (SlPoint){(x - width / 2.0 + image->width - 1) / 2,
                               (y - height / 2.0 + image->height - 1) / 2};
        for (int row = MAX(y - PEAK_REACH, 0); row <= MIN(y + PEAK_REACH, height - 1); row++)
            for (int column = MAX(x - PEAK_REACH, 0); column <= MIN(x + PEAK_REACH, width - 1);
                 column++)
                first[row * width + column] = -INFINITY;
    }
    return SL_OK;
}

/* The structure tensor's gx^2 - gy^2 and 2 gx gy, one plane after the other. */
static SlStatus find_normals(const SlRingImage *image, float *planes)
{
    int width = image->width, pixels = width * image->height;
    for (int i = 0; i < pixels; i++) {
        const float *own = image->values + i;
        bool is_inner = i % width > 0 && i % width + 1 < width && i >= width && i + width < pixels;
        float across = is_inner ? own[1] - own[-1] : NAN;
        float down = is_inner ? (own[width] - own[-width]) / (float)image->aspect : NAN;
        planes[i] = across * across - down * down;
        planes[pixels + i] = 2 * across * down;
    }
    return sl_grid_blur(planes, (SlExtent){width, image->height, 2}, (const int[]){4, 4, 0});
}

/* Least squares, in which the lines that pass far from the last answer count ever less. */
static SlStatus guess_from_normals(const SlRingImage *image, SlPoint *guess)
{
    int pixels = image->width * image->height;
    g_autofree float *planes = NULL;
    SL_TRY(SL_ALLOCATE(planes, 2 * (int64_t)pixels));
    SL_TRY(find_normals(image, planes));
    double center[2] = {0};
    for (int fit = 0; fit < LINE_FITS; fit++) {
        double equations[2][SL_MAX_UNKNOWNS + 1] = {{0}};
        for (int i = 0, row = 0; i < pixels; i += 5, row = i / image->width) {
            double x = i % image->width, y = row * image->aspect, u = x - center[0],
                   v = y - center[1];
            double c = planes[i], s = planes[pixels + i], strength = sqrt(c * c + s * s);
            if (!(strength > 0))
                continue;
            /* Twice the strength times t t', for the tangent t. */
            const double tensor[2][2] = {{strength - c, -s}, {-s, strength + c}};
            double miss = (tensor[0][0] * u * u - 2 * s * u * v + tensor[1][1] * v * v) /
                          (2 * strength * (u * u + v * v + 1));
            double weight = fit == 0 ? 1 : 1 / (1 + miss * 4 * fit * fit);
            for (int j = 0; j < 2; j++) {
                equations[j][0] += weight * tensor[j][0];
                equations[j][1] += weight * tensor[j][1];
                equations[j][SL_MAX_UNKNOWNS] += weight * (tensor[j][0] * x + tensor[j][1] * y);
            }
        }
        sl_solve_normal_equations(equations, 2, center);
    }
    double far = 4.0 * MAX(image->width, image->height);
    *guess = (SlPoint){CLAMP(center[0], -far, far), CLAMP(center[1] / image->aspect, -far, far)};
    return SL_OK;
}

static SlStatus fit_coarsely(SlDevice *host, const SlRingImage *details, SlRingFit *best)
{
    SlPoint guesses[PEAKS + 1];
    SL_TRY(guess_from_symmetry(host, details, guesses));
    SL_TRY(guess_from_normals(details, &guesses[PEAKS]));
    for (int k = 0; k <= PEAKS; k++) {
        SlRingFit fit = {.geometry.center = guesses[k]};
        if (k == PEAKS)
            SL_TRY(sl_refine_rings(details, false, 2, 12, &fit));
        SL_TRY(sl_refine_rings(details, false, 1, k == PEAKS ? 8 : 2, &fit));
        if (k == 0 || fit.share > best->share)
            *best = fit;
        SL_TRY(sl_device_is_cancelled(host) ? SL_CANCELLED : SL_OK);
    }
    return sl_refine_rings(details, false, 0, 10, best);
}

/* For pixels that are `ratio` times as narrow. */
static SlRingGeometry rescale(SlRingGeometry geometry, double ratio)
{
    return (SlRingGeometry){
        {(geometry.center.x + 0.5) * ratio - 0.5, (geometry.center.y + 0.5) * ratio - 0.5},
        geometry.lean_x / ratio,
        geometry.lean_y / ratio};
}

static void clear_image(SlRingImage *image)
{
    g_free(image->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlRingImage, clear_image)

SlStatus sl_fit_rings(SlDevice *host, const SlRingImage *image, SlRingGeometry *geometry)
{
    int longer = MAX(image->width, image->height), shorter = MIN(image->width, image->height);
    *geometry = (SlRingGeometry){.center = {NAN, NAN}};
    if (shorter < MIN_SIDE)
        return SL_OK;
    int coarse_factor = MIN((int)sl_divide_up(longer, COARSE_SIDE), shorter / MIN_SIDE);
    int fine_factor = MIN((int)sl_divide_up(longer, FINE_SIDE), coarse_factor);
    g_auto(SlRingImage) coarse = {0};
    g_auto(SlRingImage) fine = {0};
    SL_TRY(blank_dead_patches(image));
    SL_TRY(find_details(image, coarse_factor, &coarse));
    SlRingFit round = {0};
    SL_TRY(fit_coarsely(host, &coarse, &round));
    SlPoint stop = rescale(round.geometry, coarse_factor).center;
    int rim;
    SL_TRY(sl_blank_beam_stop(image, stop, &rim));
    if (rim > 0) {
        g_clear_pointer(&coarse.values, g_free);
        SL_TRY(find_details(image, coarse_factor, &coarse));
        SL_TRY(sl_refine_rings(&coarse, false, 3, 12, &round));
        SL_TRY(sl_refine_rings(&coarse, false, 1, 8, &round));
    }
    SL_TRY(find_details(image, fine_factor, &fine));
    SlRingFit leaning = round;
    SL_TRY(sl_refine_rings(&coarse, true, 1, 8, &leaning));
    round.geometry = rescale(round.geometry, (double)coarse_factor / fine_factor);
    leaning.geometry = rescale(leaning.geometry, (double)coarse_factor / fine_factor);
    double coarsely_agreed = round.agreed;
    SL_TRY(sl_refine_rings(&fine, false, 0, 10, &round));
    SL_TRY(sl_refine_rings(&fine, true, 0, 10, &leaning));
    SlRingFit moved = leaning;
    moved.geometry.center.x += SHARP_SHIFT;
    moved.geometry.center.y += SHARP_SHIFT;
    SL_TRY(sl_refine_rings(&fine, true, 0, 0, &moved));
    bool leans = leaning.share > fmax(LEAN_GAIN * round.share, SHARP_GAIN * moved.share);
    const SlRingFit *best = leans ? &leaning : &round;
    if (fmax(best->agreed, coarsely_agreed) >= MIN_AGREED)
        *geometry = rescale(best->geometry, fine_factor);
    return SL_OK;
}
