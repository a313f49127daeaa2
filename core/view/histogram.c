#include "core/view/histogram.h"

#include "core/view/display-range.h"
#include "core/view/volume-scene.h"
#include "kernels/measure/kernels.h"

/* Named apart so that the window includes no kernel's header. */
G_STATIC_ASSERT(SL_DISPLAY_BINS == SL_HISTOGRAM_BINS);

#define MAX_SAMPLES (1 << 18)
#define TRIMMED_SHARE 0.001
/* Each pass can narrow the range 256 times, which a single hot pixel may call for. */
#define TRIM_PASSES 4
#define TRIM_MARGIN 0.25

/* With a bin for each whole number there are no empty ones between them. */
static void widen_to_whole_bins(double *low, double *high)
{
    double span = *high - *low;
    if (*low != floor(*low) || *high != floor(*high) || span < SL_DISPLAY_BINS / 2.0 ||
        span >= SL_DISPLAY_BINS)
        return;
    *low -= 0.5;
    *high = *low + SL_DISPLAY_BINS;
}

SlStatus sl_histogram_count(SlHistogram *histogram, const SlScene *scene, double low, double high)
{
    *histogram = (SlHistogram){.low = low, .high = high > low ? high : low + fmax(fabs(low), 1)};
    histogram->color = scene->channel_color;
    if (sl_kind_holds_labels(scene->info.kind))
        return SL_OK;
    float edges[SL_DISPLAY_BINS + 1];
    for (int i = 0; i <= SL_DISPLAY_BINS; i++)
        edges[i] = (float)fmin(low + (histogram->high - low) * i / SL_DISPLAY_BINS, FLT_MAX);
    SlShape shape = scene->info.shape;
    int64_t row_step =
        ((shape.x * shape.y - 1) / MAX_SAMPLES + 1) | 1; /* odd: it misses fewer patterns */
    SlCountBins job = {.voxels = {.extent = {(int)shape.x, 1, sl_divide_up(shape.y, row_step)},
                                  .stride = row_step * shape.x},
                       .edges = edges};
    for (int plane = 0; plane < sl_scene_plane_count(scene); plane++) {
        job.voxels.values = (const float *)sl_scene_planes(scene) + plane * shape.x * shape.y;
        if (sl_scene_is_volume(scene))
            job.voxels = sl_volume_sample(scene, plane);
        job.counts = histogram->counts[plane];
        SL_TRY(sl_kernel_count_bins(scene->block.device, &job));
    }
    histogram->planes = sl_scene_plane_count(scene);
    return SL_OK;
}

static int64_t count_in(const SlHistogram *histogram, int bin)
{
    return histogram->counts[0][bin] + histogram->counts[1][bin] + histogram->counts[2][bin];
}

/* The first bin, going in `direction` from `bin`, that holds more than may still be left out. */
static int skip_bins(const SlHistogram *histogram, int bin, int direction, double *spare)
{
    for (int left = SL_DISPLAY_BINS - 1; left > 0 && (double)count_in(histogram, bin) <= *spare;
         left--, bin += direction)
        *spare -= (double)count_in(histogram, bin);
    return bin;
}

SlStatus sl_histogram_trim(const SlScene *scene, double *low, double *high)
{
    *low = scene->extremes.min;
    *high = scene->extremes.max;
    double spare_dark = 0, spare_bright = 0;
    for (int pass = 0; pass < TRIM_PASSES && *low < *high; pass++) {
        SlHistogram histogram;
        SL_TRY(sl_histogram_count(&histogram, scene, *low, *high));
        for (int bin = 0; pass == 0 && bin < SL_DISPLAY_BINS; bin++)
            spare_dark = spare_bright += TRIMMED_SHARE * (double)count_in(&histogram, bin);
        int first = skip_bins(&histogram, 0, 1, &spare_dark);
        int last = skip_bins(&histogram, SL_DISPLAY_BINS - 1, -1, &spare_bright);
        if (first > last)
            break;
        double width = (*high - *low) / SL_DISPLAY_BINS;
        *high = *low + (last + 1) * width;
        *low += first * width;
        if (last - first >= SL_DISPLAY_BINS / 4)
            return SL_OK;
    }
    /* Nearly all values are equal, so the few others are the picture. */
    *low = scene->extremes.min;
    *high = scene->extremes.max;
    return SL_OK;
}

SlStatus sl_histogram_survey(SlHistogram *histogram, const SlScene *scene)
{
    double low = scene->extremes.min, high = scene->extremes.max;
    if (scene->view.style.trims || !(scene->info.black < scene->info.white)) {
        SL_TRY(sl_find_slice_range(scene, &low, &high));
        double margin = TRIM_MARGIN * (high - low);
        low = fmax(low - margin, scene->extremes.min);
        high = fmin(high + margin, scene->extremes.max);
        if (!scene->view.style.has_range) { /* that of the whole stack */
            low = fmin(low, scene->view.style.low);
            high = fmax(high, scene->view.style.high);
        }
    } else {
        low = fmin(low, scene->info.black);
        high = fmax(high, scene->info.white);
    }
    if (scene->subtracted) {
        high = fmax(-low, high);
        low = -high;
    }
    widen_to_whole_bins(&low, &high);
    return sl_histogram_count(histogram, scene, low, high);
}
