#include "core/io/meaning/recognition.h"

#include "core/io/meaning/probe.h"

#define FIRST_ROUNDED_INTEGER 0x1p24
/* So many runs show that an image is noisy. */
#define TELLING_RUNS 2000
/* Fewer numbers are labels only if they count up from 1 with few gaps. */
#define MANY_LABELS 32
#define MIN_LABELS 3

/* Of the runs of equal values along the rows, and of the borders between them. */
typedef struct {
    int64_t runs, lone_pixels, pixels; /* of those that are not 0 */
    int64_t borders, borders_with_zero, steps_of_one;
    double distinct[MANY_LABELS], max;
    int distinct_count;
    bool has_negative;
} Runs;

static void add_run(Runs *runs, double value, int64_t length)
{
    runs->has_negative |= value < 0;
    if (value == 0)
        return;
    runs->runs++;
    runs->lone_pixels += length == 1;
    runs->pixels += length;
    runs->max = MAX(runs->max, value);
    int known = 0;
    while (known < runs->distinct_count && runs->distinct[known] != value)
        known++;
    if (known == runs->distinct_count && known < MANY_LABELS)
        runs->distinct[runs->distinct_count++] = value;
}

static void add_border(Runs *runs, double a, double b)
{
    if (a == b)
        return;
    runs->borders++;
    runs->borders_with_zero += a == 0 || b == 0;
    runs->steps_of_one += a != 0 && b != 0 && fabs(a - b) == 1;
}

static bool is_noisy(const Runs *runs)
{
    return runs->runs >= TELLING_RUNS && 2 * runs->lone_pixels > runs->runs;
}

static double exact_at(const float *values, const float *residuals, int64_t index)
{
    return (double)values[index] + (residuals ? residuals[index] : 0);
}

static bool add_band(void *data, SlSource *source, SlBox box, const float *values)
{
    Runs *runs = data;
    int64_t width = source->info.shape.x, count = box.y.count * width;
    int is_rounded = 0;
    for (int64_t i = 0; i < count; i++)
        is_rounded |= values[i] >= FIRST_ROUNDED_INTEGER;
    g_autofree float *residuals = is_rounded ? sl_probe_residuals(source, box) : NULL;
    for (int64_t row = 0; row < count && !is_noisy(runs); row += width) {
        for (int64_t i = row, start = row; i < row + width; i++) {
            double value = exact_at(values, residuals, i);
            double next = i + 1 < row + width ? exact_at(values, residuals, i + 1) : value;
            if (row > 0)
                add_border(runs, value, exact_at(values, residuals, i - width));
            if (next == value && i + 1 < row + width)
                continue;
            add_border(runs, value, next);
            add_run(runs, value, i + 1 - start);
            start = i + 1;
        }
    }
    return !is_noisy(runs) && !runs->has_negative;
}

/* Areas have lone pixels only at their tips. Noise, dithering and smoothed edges make many. */
static bool has_areas(SlSource *source, Runs *runs)
{
    return sl_source_probe(source, SL_PROBED_SAMPLES, add_band, runs) && !runs->has_negative &&
           runs->runs > 0 && 4 * runs->lone_pixels <= runs->runs && runs->pixels >= 3 * runs->runs;
}

bool sl_source_looks_like_labels(SlSource *source)
{
    Runs runs = {0};
    if (source->dtype < SL_DTYPE_UINT8 || source->dtype > SL_DTYPE_INT64 ||
        source->info.shape.c > 1 || !has_areas(source, &runs) || runs.max > UINT32_MAX ||
        4 * runs.borders_with_zero < runs.borders)
        return false;
    /* As intensities they would be rounded, and neighbours merged. */
    if (runs.max >= FIRST_ROUNDED_INTEGER)
        return runs.distinct_count > 1;
    return 4 * runs.steps_of_one <= runs.borders &&
           (runs.distinct_count == MANY_LABELS ||
            (runs.distinct_count >= MIN_LABELS && runs.max <= 2 * runs.distinct_count));
}

bool sl_source_looks_like_classes(SlSource *source)
{
    Runs runs = {0};
    if (!has_areas(source, &runs))
        return false;
    /* Objects on a background may be small and many. Areas that fill the picture are few and
     * smooth, unlike those of a photograph in few colours. */
    return 2 * runs.borders_with_zero >= runs.borders ||
           (runs.distinct_count < MANY_LABELS && 16 * runs.lone_pixels <= runs.runs &&
            runs.pixels >= 6 * runs.runs);
}

typedef struct {
    float opaque;
    int64_t opaque_count, other_count; /* of the samples that are not 0 */
} Opacity;

static bool add_opacity(void *data, SlSource *source, SlBox box, const float *values)
{
    Opacity *opacity = data;
    int64_t plane = box.y.count * source->info.shape.x;
    values += (source->info.shape.c - 1) * plane;
    for (int64_t i = 0; i < plane; i++) {
        opacity->opaque_count += values[i] == opacity->opaque;
        opacity->other_count += values[i] != opacity->opaque && values[i] != 0;
    }
    return opacity->opaque_count + opacity->other_count < TELLING_RUNS;
}

bool sl_source_looks_to_have_alpha(SlSource *source)
{
    Opacity opacity = {.opaque = source->dtype == SL_DTYPE_UINT8    ? UINT8_MAX
                                 : source->dtype == SL_DTYPE_UINT16 ? UINT16_MAX
                                                                    : 1};
    bool is_float = source->dtype >= SL_DTYPE_FLOAT16;
    return (is_float || opacity.opaque > 1) &&
           sl_source_probe(source, SL_PROBED_SAMPLES, add_opacity, &opacity) &&
           opacity.opaque_count > opacity.other_count;
}
