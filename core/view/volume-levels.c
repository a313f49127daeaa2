#include "core/view/volume-levels.h"

#include "core/view/histogram.h"

/* Otsu's classes are noise cut in two if their means are closer than this share of the range. */
#define MIN_CLASS_DISTANCE 0.15
#define TOP_OPACITY 0.5
#define OBJECT_OPACITY 0.4

bool sl_volume_shows_objects(const SlScene *scene)
{
    SlViewMode mode = scene->view.volume.mode;
    return sl_mode_casts_rays(mode) &&
           (sl_kind_holds_labels(scene->info.kind) ||
            (scene->info.kind == SL_KIND_MASK && mode != SL_MODE_MAXIMUM));
}

/* As a share of the histogram's range. Across empty bins it is the middle of the gap. */
static double find_otsu_share(const SlHistogram *histogram)
{
    double counts[SL_DISPLAY_BINS], total = 0, moment = 0;
    for (int bin = 0; bin < SL_DISPLAY_BINS; bin++) {
        counts[bin] = (double)(histogram->counts[0][bin] + histogram->counts[1][bin] +
                               histogram->counts[2][bin]);
        total += counts[bin];
        moment += bin * counts[bin];
    }
    double below = 0, below_moment = 0, best = 0, distance = 0;
    int first = 0, last = 0;
    for (int bin = 0; bin < SL_DISPLAY_BINS; bin++) {
        below += counts[bin];
        below_moment += bin * counts[bin];
        if (below == 0 || below == total)
            continue;
        double apart = (moment - below_moment) / (total - below) - below_moment / below;
        double variance = below * (total - below) * apart * apart;
        first = variance > best ? bin : first;
        last = variance >= best ? bin : last;
        distance = variance > best ? apart : distance;
        best = fmax(best, variance);
    }
    return distance < MIN_CLASS_DISTANCE * SL_DISPLAY_BINS
               ? 0.5
               : (first + last + 2) / (2.0 * SL_DISPLAY_BINS);
}

static SlStatus find_level(const SlScene *scene, double *level)
{
    SlRange range = scene->patches.min < scene->patches.max ? scene->patches : scene->extremes;
    SlHistogram histogram;
    SL_TRY(sl_histogram_count(&histogram, scene, range.min, range.max));
    *level = histogram.low + find_otsu_share(&histogram) * (histogram.high - histogram.low);
    return SL_OK;
}

SlStatus sl_volume_resolve_look(SlScene *scene)
{
    SlVolumeLook *look = &scene->view.volume.look;
    SlViewMode mode = scene->view.volume.mode;
    bool lacks_opacity = mode == SL_MODE_TRANSLUCENT && look->opacity_count == 0;
    if (sl_volume_shows_objects(scene)) {
        if (lacks_opacity)
            look->opacity[look->opacity_count++] = OBJECT_OPACITY;
        return SL_OK;
    }
    if (!look->has_level && (mode == SL_MODE_SURFACE || lacks_opacity))
        SL_TRY(find_level(scene, &look->level));
    if (!lacks_opacity)
        return SL_OK;
    const SlStyle *style = &scene->view.style;
    double start = (look->level - style->low) / (style->high - style->low);
    start = fmin(fmax(start, 0), 0.9);
    look->opacity_count = SL_OPACITY_POINTS;
    for (int i = 0; i < SL_OPACITY_POINTS; i++)
        look->opacity[i] =
            TOP_OPACITY * fmax(i / (SL_OPACITY_POINTS - 1.0) - start, 0) / (1 - start);
    return SL_OK;
}
