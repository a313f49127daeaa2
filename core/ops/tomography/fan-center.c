/* The ray at the fan angle gamma of the view beta is parallel to the central ray of the view
 * beta - gamma. So once each column is moved along the angle by its gamma, a view mirrored about
 * the axis is the view half a turn on, as in a parallel beam. */
#include "core/ops/tomography/fan-center.h"

#include "core/data/list.h"

/* A centre that is wrong by a small angle only turns the sample. Beyond this many radians, the
 * columns are moved again about the centre found. */
#define MAX_CENTER_ERROR 0.02

static double fan_degrees(const SlScanGeometry *geometry, double bins)
{
    return atan(bins * geometry->spread) * 180 / SL_PI;
}

void sl_shear_column(const float *column, int bins, const SlArc *arc, double degrees, float *result)
{
    const SlStop *stops = arc->stops;
    for (int i = 0, next = 1; i < arc->count; i++) {
        double at = stops[i].degrees + degrees;
        at = arc->is_closed ? at - 360 * floor(at / 360) : CLAMP(at, 0, arc->span);
        next = at < stops[next - 1].degrees ? 1 : next;
        while (next < arc->count && stops[next].degrees < at)
            next++;
        SlStop before = stops[next - 1],
               after = next < arc->count ? stops[next] : (SlStop){360, stops[0].row};
        double gap = after.degrees - before.degrees;
        float share = gap > 0 ? (float)((at - before.degrees) / gap) : 0;
        result[(int64_t)stops[i].row * bins] = (1 - share) * column[(int64_t)before.row * bins] +
                                               share * column[(int64_t)after.row * bins];
    }
}

/* Leaves out the ends of a short scan, where some columns were not measured, but keeps a half turn.
 */
static void trim_arc(SlArc *arc, double degrees, SlStop *storage)
{
    double trim =
        arc->is_closed ? 0 : CLAMP((arc->span + arc->step - 180) / 2 - arc->step, 0, degrees);
    int count = 0;
    for (const SlStop *stop = arc->stops; stop < arc->stops + arc->count; stop++)
        if (stop->degrees >= trim && stop->degrees <= arc->span - trim)
            storage[count++] = *stop;
    for (int i = count - 1; i >= 0; i--)
        storage[i].degrees -= storage[0].degrees;
    if (count > 1)
        *arc = (SlArc){storage, count, storage[count - 1].degrees, arc->step, arc->is_closed, NULL};
}

/* Opposite views of a tilted axis see the sample from above and below. Only the mean of a whole
 * turn mirrors itself. */
static void repeat_mean(const float *sinogram, int rows, int bins, float *result)
{
    for (int64_t i = 0; i < (int64_t)rows * bins; i++)
        result[i % bins] += sinogram[i] / (float)rows;
    for (int64_t i = bins; i < (int64_t)rows * bins; i++)
        result[i] = result[i - bins];
}

SlStatus sl_fan_center_find(SlDevice *host, const float *sinogram, const SlScanGeometry *geometry,
                            SlCenter *center)
{
    int bins = geometry->bins, rows = geometry->angles.count;
    if (sl_geometry_is_planar(geometry) || rows < 4)
        return sl_center_find(host, sinogram, bins, &geometry->angles, center);
    g_autofree float *sheared = NULL;
    g_autofree SlStop *stops = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(sheared, (int64_t)rows * bins));
    SL_TRY(SL_ALLOCATE(stops, rows));
    if (geometry->tilt != 0 && geometry->angles.full_turn.is_closed) {
        repeat_mean(sinogram, rows, bins, sheared);
        return sl_center_find(host, sheared, bins, &geometry->angles, center);
    }
    SlAngles angles = geometry->angles;
    trim_arc(&angles.full_turn, fan_degrees(geometry, bins / 2.0), stops);
    center->position = (bins - 1) / 2.0;
    for (int round = 0; round < 2; round++) {
        double assumed = center->position;
        for (int x = 0; x < bins; x++)
            sl_shear_column(sinogram + x, bins, &geometry->angles.full_turn,
                            fan_degrees(geometry, x - assumed), sheared + x);
        SL_TRY(sl_center_find(host, sheared, bins, &angles, center));
        if (fabs(center->position - assumed) * geometry->spread < MAX_CENTER_ERROR)
            break;
    }
    center->is_matched &= geometry->tilt == 0;
    return SL_OK;
}
