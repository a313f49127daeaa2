/* The rim of a beam stop is a step in the radial profile: from near darkness to a level that lasts.
 * A ring falls again. */
#include "core/ops/common/beam-stop.h"

#include "core/data/list.h"

/* Of the profile's length. */
#define MAX_RADIUS 0.2
/* The rim lies within this share of the radius, for its penumbra and the centre's error. */
#define RIM 0.3

static double radius_at(const SlRingImage *image, SlPoint center, int x, int y)
{
    double across = x - center.x, down = (y - center.y) * image->aspect;
    return sqrt(across * across + down * down);
}

int sl_beam_stop_radius(const SlRingTotal *rings, int count)
{
    double highest = 0;
    int rim = 0;
    for (int radius = 2; radius <= MAX_RADIUS * count; radius++) {
        const SlRingTotal *inside = &rings[(int)((1 - RIM) * radius)];
        int end = (int)((1 + RIM) * radius) + 2;
        double dark = inside->sum / inside->count, level = NAN;
        for (int k = end; k <= 2 * radius + 2; k++)
            level = fmin(level, rings[k].sum / rings[k].count);
        if (level > 2 * fabs(dark) && level - dark > highest) {
            highest = level - dark;
            rim = end;
        }
    }
    return rim;
}

SlStatus sl_blank_beam_stop(const SlRingImage *image, SlPoint center, int *rim)
{
    int count = (int)hypot(image->width, image->height) / 2;
    g_autofree SlRingTotal *rings = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(rings, count));
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++) {
            double radius = radius_at(image, center, x, y);
            float value = image->values[(int64_t)y * image->width + x];
            if (radius < count && !isnan(value)) {
                rings[(int)radius].sum += value;
                rings[(int)radius].count++;
            }
        }
    *rim = sl_beam_stop_radius(rings, count);
    for (int y = 0; *rim > 0 && y < image->height; y++)
        for (int x = 0; x < image->width; x++)
            if (radius_at(image, center, x, y) < *rim)
                image->values[(int64_t)y * image->width + x] = NAN;
    return SL_OK;
}
