#include "core/io/meaning/probe.h"

/* Most images show what they are in a few rows, so the first band of a slice is short. */
#define FIRST_BAND_SAMPLES ((int64_t)1 << 15)
#define BAND_SAMPLES ((int64_t)1 << 22)
#define MIN_SLICES 3
/* Each slice may cost the opening of a file. */
#define SAMPLES_PER_SLICE ((int64_t)1 << 16)

typedef struct {
    SlSource *source;
    SlProbe probe;
    void *data;
    bool has_failed;
} Visit;

static bool visit_band(Visit *visit, SlBox box)
{
    g_autofree float *values = g_try_new(float, sl_box_samples(box, visit->source->info.shape));
    visit->has_failed = !values || !sl_source_read_values(visit->source, box, values, NULL);
    return !visit->has_failed && visit->probe(visit->data, visit->source, box, values);
}

static bool visit_rows(Visit *visit, int64_t slice, SlSpan rows)
{
    SlShape shape = visit->source->info.shape;
    int64_t band = MAX(BAND_SAMPLES / (shape.c * shape.x), 1);
    for (int64_t y = rows.start; y < sl_span_end(rows); y += band)
        if (!visit_band(visit, (SlBox){slice / shape.z,
                                       {slice % shape.z, 1},
                                       {y, MIN(band, sl_span_end(rows) - y)}}))
            return false;
    return true;
}

bool sl_source_probe(SlSource *source, int64_t samples, SlProbe probe, void *data)
{
    Visit visit = {source, probe, data, false};
    SlShape shape = source->info.shape;
    int64_t row = shape.c * shape.x, slices = shape.t * shape.z;
    if (row > samples)
        return false;
    int64_t count = MIN(MAX(samples / MAX(row * shape.y, SAMPLES_PER_SLICE), MIN_SLICES), slices);
    int64_t rows = CLAMP(samples / count / row, 1, shape.y), top = (shape.y - rows) / 2;
    int64_t stride = (slices - 1) / MAX(count - 1, 1), rest = (slices - 1) % MAX(count - 1, 1);
    for (int64_t i = 0; i < count; i++) {
        int64_t turn = (i + count / 2) % count; /* from the middle, where the subject is */
        int64_t slice = turn * stride + turn * rest / MAX(count - 1, 1);
        int64_t first = i == 0 ? CLAMP(FIRST_BAND_SAMPLES / row, 1, rows) : rows;
        int64_t above = (rows - first) / 2;
        if (!visit_rows(&visit, slice, (SlSpan){top + above, first}) ||
            !visit_rows(&visit, slice, (SlSpan){top, above}) ||
            !visit_rows(&visit, slice, (SlSpan){top + above + first, rows - above - first}))
            break;
    }
    return !visit.has_failed;
}

float *sl_probe_residuals(SlSource *source, SlBox box)
{
    g_autofree float *residuals = g_try_new(float, sl_box_samples(box, source->info.shape));
    return residuals && sl_source_read_residuals(source, box, residuals, NULL)
               ? g_steal_pointer(&residuals)
               : NULL;
}
