#include "core/view/volume-levels.h"

#include "core/view/histogram.h"

/* Otsu's threshold has cut one peak in two if this share of the voxels lies within a quarter of its
 * classes' distance from it. A normal distribution has 0.31 there, and that distance is 1.6 sigma.
 */
#define CROWDED_SHARE 0.25
#define NOISE_REACH 3.1 /* in such distances: 5 sigma */
/* Of a straight way through all that lies above the level, were it one lump of its mean value. */
#define OPTICAL_DEPTH 2.2
#define LAYERS_IN_A_SIDE 16
/* Translucent rendering is brightest at most so many times as far above the level as that mean. */
#define BRIGHTEST 3
#define OBJECT_OPACITY 0.4

bool sl_volume_shows_objects(const SlScene *scene)
{
    SlViewMode mode = scene->view.volume.mode;
    return sl_mode_casts_rays(mode) &&
           (sl_kind_holds_labels(scene->info.kind) ||
            (scene->info.kind == SL_KIND_MASK && mode != SL_MODE_MAXIMUM));
}

/* The voxels between two places, which count bins from the histogram's low end. */
typedef struct {
    double count, mean;
} Part;

static Part sum_bins(const SlHistogram *histogram, double from, double to)
{
    double count = 0, moment = 0;
    for (int bin = 0; bin < SL_DISPLAY_BINS; bin++) {
        double own = (double)(histogram->counts[0][bin] + histogram->counts[1][bin] +
                              histogram->counts[2][bin]);
        own = bin + 0.5 >= from && bin + 0.5 < to ? own : 0;
        count += own;
        moment += own * (bin + 0.5);
    }
    return (Part){count, count > 0 ? moment / count : (from + to) / 2};
}

/* Otsu's threshold, in the middle of any gap. Where a few objects are lost beside the background's
 * noise, it is moved above that. */
static double find_level(const SlHistogram *histogram)
{
    Part all = sum_bins(histogram, 0, SL_DISPLAY_BINS);
    double below = 0, moment = 0, best = 0, distance = 0;
    int first = SL_DISPLAY_BINS / 2, last = first;
    for (int edge = 1; edge < SL_DISPLAY_BINS; edge++) {
        for (int plane = 0; plane < histogram->planes; plane++) {
            below += (double)histogram->counts[plane][edge - 1];
            moment += (double)histogram->counts[plane][edge - 1] * (edge - 0.5);
        }
        if (below == 0 || below == all.count)
            continue;
        double apart = (all.mean - moment / below) * all.count / (all.count - below);
        double variance = below * (all.count - below) * apart * apart;
        first = variance > best ? edge : first;
        last = variance >= best ? edge : last;
        distance = variance > best ? apart : distance;
        best = fmax(best, variance);
    }
    double level = (first + last) / 2.0;
    if (sum_bins(histogram, level - distance / 4, level + distance / 4).count <=
        CROWDED_SHARE * all.count)
        return level;
    return fmin(level + NOISE_REACH * distance, (level + SL_DISPLAY_BINS) / 2);
}

/* Absorption grows in proportion from the level up, and the more steeply the less lies above it. */
static void ramp_opacity(SlVolumeLook *look, const SlStyle *style, const SlHistogram *histogram)
{
    double bins_in_a_unit = SL_DISPLAY_BINS / (histogram->high - histogram->low);
    double level = (look->level - histogram->low) * bins_in_a_unit;
    Part above = sum_bins(histogram, level, SL_DISPLAY_BINS);
    double share = (above.count + 1) / (sum_bins(histogram, 0, SL_DISPLAY_BINS).count + 1);
    double slope = OPTICAL_DEPTH / (LAYERS_IN_A_SIDE * cbrt(share)) / fmax(above.mean - level, 1);
    look->opacity_count = SL_OPACITY_POINTS;
    for (int i = 0; i < SL_OPACITY_POINTS; i++) {
        double value = style->low + (style->high - style->low) * i / (SL_OPACITY_POINTS - 1);
        look->opacity[i] = -expm1(-slope * fmax(value - look->level, 0) * bins_in_a_unit);
    }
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
    SlStyle *style = &scene->view.style;
    bool lacks_range = mode == SL_MODE_TRANSLUCENT && !style->has_range;
    if (!lacks_opacity && !lacks_range && (mode != SL_MODE_SURFACE || look->has_level))
        return SL_OK;
    SlRange range = scene->patches.min < scene->patches.max ? scene->patches : scene->extremes;
    SlHistogram histogram;
    SL_TRY(sl_histogram_count(&histogram, scene, range.min, range.max));
    double bin = (histogram.high - histogram.low) / SL_DISPLAY_BINS;
    if (!look->has_level)
        look->level = histogram.low + bin * find_level(&histogram);
    Part above = sum_bins(&histogram, (look->level - histogram.low) / bin, SL_DISPLAY_BINS);
    double top = look->level + BRIGHTEST * (histogram.low + bin * above.mean - look->level);
    if (lacks_range && above.count > 0 &&
        top > style->low) /* or a speck of metal would leave the sample dark */
        style->high = fmin(style->high, top);
    if (lacks_opacity)
        ramp_opacity(look, style, &histogram);
    return SL_OK;
}
