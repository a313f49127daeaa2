#include "core/io/meaning/precision.h"

#include "core/data/number.h"
#include "core/io/meaning/probe.h"

/* A channel is flattened if its whole range spans fewer steps of float32 than this. */
#define MIN_LEVELS 64
/* A range below this share of the values is the round-off of float64, and no signal. */
#define ROUND_OFF 1e-13
/* Zeros beside values of this size are padding, and say nothing of the signal. */
#define LARGE_OFFSET 0x1p24
/* A sample may miss a small subject, so a refusal rests on this much. */
#define CONFIRMING_SAMPLES ((int64_t)1 << 30)

typedef struct {
    double min, max; /* of the finite values but 0 */
    bool has_zero, is_rounded;
} Range;

static double magnitude_of(const Range *range)
{
    return fmax(fabs(range->min), fabs(range->max));
}

static bool is_resolved(const Range *range)
{
    double magnitude = magnitude_of(range), width = range->max - range->min;
    if (range->max < range->min)
        return false;
    if (range->has_zero && magnitude < LARGE_OFFSET)
        width = fmax(width, magnitude);
    return width >= MIN_LEVELS * fmax(ldexp(FLT_EPSILON, ilogb(magnitude)), FLT_TRUE_MIN);
}

static bool is_flattened(const Range *range)
{
    double magnitude = magnitude_of(range);
    return range->is_rounded && !is_resolved(range) &&
           (magnitude < FLT_MIN || range->max - range->min > ROUND_OFF * magnitude);
}

static void widen(Range *range, const float *values, const float *residuals, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        double value = (double)values[i] + (residuals ? residuals[i] : 0);
        range->has_zero |= value == 0;
        if (value == 0 || !isfinite(value))
            continue;
        range->min = MIN(range->min, value);
        range->max = MAX(range->max, value);
        range->is_rounded |= residuals && residuals[i] != 0;
    }
}

/* The rounded values mostly settle it, and the exact ones are then never read. */
static bool add_band(void *data, SlSource *source, SlBox box, const float *values)
{
    Range *ranges = data;
    int64_t plane = box.y.count * source->info.shape.x;
    g_autofree float *residuals = NULL;
    bool is_open = false;
    for (int64_t c = 0; c < source->info.shape.c; c++) {
        Range rounded = ranges[c];
        widen(&rounded, values + c * plane, NULL, plane);
        if (is_resolved(&rounded)) {
            ranges[c] = rounded;
            continue;
        }
        residuals = residuals ? residuals : sl_probe_residuals(source, box);
        widen(&ranges[c], values + c * plane, residuals ? residuals + c * plane : NULL, plane);
        is_open = true;
    }
    return is_open;
}

static const Range *find_flattened(SlSource *source, Range *ranges, int64_t samples)
{
    if (!sl_source_probe(source, samples, add_band, ranges))
        return NULL;
    for (int64_t c = 0; c < source->info.shape.c; c++)
        if (is_flattened(&ranges[c]))
            return &ranges[c];
    return NULL;
}

bool sl_source_check_precision(SlSource *source, GError **error)
{
    int64_t channels = source->info.shape.c;
    if (!sl_source_may_round(source) || sl_kind_is_segmentation(source->info.kind) ||
        channels > SL_PROBED_SAMPLES / MIN_LEVELS)
        return true;
    g_autofree Range *ranges = g_new(Range, channels);
    for (int64_t c = 0; c < channels; c++)
        ranges[c] = (Range){.min = INFINITY, .max = -INFINITY};
    const Range *range = find_flattened(source, ranges, SL_PROBED_SAMPLES)
                             ? find_flattened(source, ranges, CONFIRMING_SAMPLES)
                             : NULL;
    if (!range)
        return true;
    if (magnitude_of(range) < FLT_MIN)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: its values are too small for float32; save them in a smaller unit"),
                       source->name);
    return sl_fail(error, SL_ERROR_DATA,
                   _("%s: float32 would flatten values that lie within %s of %s; save them with "
                     "that offset subtracted, or open numbered objects with --kind labels"),
                   source->name, sl_number_format_digits(range->max - range->min, 3).text,
                   sl_number_format_digits(range->min, 13).text);
}
