/* With a tilted gantry the table moves at an angle to the slices' normal, so each slice starts at
 * another place within its plane. */
#include "core/io/common/format.h"
#include "core/io/formats/dicom/dicom.h"

#include <math.h>

/* In pixels. Less over the whole stack is the rounding of positions, and is not worth a blur. */
#define MIN_SHIFT 0.5
#define WHOLE_PIXEL_TOLERANCE 0.01
#define MAX_TURN 1e-3 /* between parallel slices, in radians */

typedef struct {
    double x, y; /* from 0 */
} Shift;

typedef struct {
    SlSource *inner;
    Shift *shifts;
} Sheared;

/* Where a pixel of the result comes from, along one axis. Beyond the edge that is repeated. */
typedef struct {
    int64_t first, second;
    float share; /* of the second */
    bool is_inside;
} Taps;

static Taps find_taps(int64_t index, double shift, int64_t length)
{
    double place = (double)index - shift, held = CLAMP(place, 0, (double)(length - 1));
    return (Taps){(int64_t)held, (int64_t)ceil(held), (float)(held - floor(held)), place == held};
}

static float blend(float first, float second, float share)
{
    return share == 0 ? first : first + share * (second - first);
}

static bool read_shifted(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Sheared *self = source->state;
    SlShape shape = self->inner->info.shape;
    g_autofree float *stored =
        sl_try_allocate(shape.c * (box.y.count + 1) * shape.x, sizeof(float), source->name, error);
    for (int64_t z = box.z.start; stored && z < sl_span_end(box.z); z++) {
        Shift shift = self->shifts[z];
        int64_t top = find_taps(box.y.start, shift.y, shape.y).first;
        int64_t rows = find_taps(sl_span_end(box.y) - 1, shift.y, shape.y).second + 1 - top;
        if (!sl_source_read_values(self->inner, (SlBox){box.t, {z, 1}, {top, rows}}, stored, error))
            return false;
        for (int64_t c = 0; c < shape.c; c++)
            for (int64_t y = box.y.start; y < sl_span_end(box.y); y++) {
                Taps down = find_taps(y, shift.y, shape.y);
                const float *upper = stored + (c * rows + down.first - top) * shape.x;
                const float *lower = stored + (c * rows + down.second - top) * shape.x;
                for (int64_t x = 0; x < source->info.shape.x; x++) {
                    Taps along = find_taps(x, shift.x, shape.x);
                    *samples++ = blend(blend(upper[along.first], upper[along.second], along.share),
                                       blend(lower[along.first], lower[along.second], along.share),
                                       down.share);
                }
            }
    }
    return stored != NULL;
}

static bool read_valid(SlSource *source, SlBox box, float *samples, G_GNUC_UNUSED GError **error)
{
    const Sheared *self = source->state;
    SlShape shape = self->inner->info.shape;
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++)
        for (int64_t y = box.y.start; y < sl_span_end(box.y); y++) {
            bool has_row = find_taps(y, self->shifts[z].y, shape.y).is_inside;
            for (int64_t x = 0; x < source->info.shape.x; x++)
                *samples++ = has_row && find_taps(x, self->shifts[z].x, shape.x).is_inside;
        }
    return true;
}

static void free_sheared(void *data)
{
    Sheared *self = data;
    sl_source_unref(self->inner);
    g_free(self->shifts);
    g_free(self);
}

/* Masks move by whole pixels. */
static double settle_shift(double shift, double range, bool is_mask)
{
    if (range < MIN_SHIFT)
        return 0;
    return is_mask || fabs(shift - round(shift)) < WHOLE_PIXEL_TOLERANCE ? round(shift) : shift;
}

/* NULL if the slices are not parallel, or need no shift. *range becomes the largest shift. */
static Shift *find_shifts(const GArray *slices, bool is_mask, Shift *range)
{
    const SlDicomSlice *all = &g_array_index(slices, SlDicomSlice, 0);
    Shift low = {all->x, all->y}, high = low;
    for (const SlDicomSlice *slice = all; slice < all + slices->len; slice++) {
        for (int i = 0; i < 6; i++)
            if (fabs(slice->orientation[i] - all->orientation[i]) > MAX_TURN ||
                !isfinite(slice->x + slice->y))
                return NULL;
        low = (Shift){MIN(low.x, slice->x), MIN(low.y, slice->y)};
        high = (Shift){MAX(high.x, slice->x), MAX(high.y, slice->y)};
    }
    Shift extent = {high.x - low.x, high.y - low.y};
    *range = (Shift){settle_shift(extent.x, extent.x, is_mask),
                     settle_shift(extent.y, extent.y, is_mask)};
    if ((range->x == 0 && range->y == 0) || range->x + range->y > SL_MAX_SIDE)
        return NULL;
    Shift *shifts = g_new(Shift, slices->len);
    for (guint z = 0; z < slices->len; z++)
        shifts[z] = (Shift){settle_shift(all[z].x - low.x, extent.x, is_mask),
                            settle_shift(all[z].y - low.y, extent.y, is_mask)};
    return shifts;
}

static SlSource *new_view(const SlSourceClass *class, SlSource *inner, const Shift *shifts,
                          SlShape shape)
{
    Sheared state = {sl_source_ref(inner), g_memdup2(shifts, shape.z * sizeof *shifts)};
    SlSource *source = sl_source_new(class, inner->name, g_memdup2(&state, sizeof state));
    source->info.shape = shape;
    return source;
}

SlSource *sl_dicom_unshear(SlSource *source, const GArray *slices, SlDicomSteps steps)
{
    static const SlSourceClass shifted = {"dicom", read_shifted, free_sheared, NULL};
    static const SlSourceClass valid = {"dicom", read_valid, free_sheared, NULL};
    bool is_mask = source->dtype == SL_DTYPE_BOOL;
    Shift range = {0};
    g_autofree Shift *shifts = steps.min > 0 ? find_shifts(slices, is_mask, &range) : NULL;
    SlShape shape = source->info.shape;
    shape.x += shifts ? (int64_t)ceil(range.x) : 0;
    shape.y += shifts ? (int64_t)ceil(range.y) : 0;
    if (!shifts || !sl_shape_check(shape, "", NULL))
        return source;
    SlSource *result = new_view(&shifted, source, shifts, shape);
    sl_source_take_after(result, source);
    result->dtype = is_mask ? SL_DTYPE_BOOL : SL_DTYPE_FLOAT32;
    shape.c = 1;
    result->valid = new_view(&valid, source, shifts, shape);
    result->valid->dtype = SL_DTYPE_BOOL;
    sl_source_unref(source);
    return result;
}
