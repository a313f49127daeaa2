#include "core/data/partial-source.h"

#include <string.h>

typedef struct {
    SlSource *whole;
    SlSpan channels, columns;
} Partial;

/* The packed rows are spread in place, from the last to the first. */
static bool read_values(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Partial *partial = source->state;
    SlSpan channels = partial->channels, columns = partial->columns;
    SlShape shape = source->info.shape;
    g_mutex_lock(&partial->whole->lock);
    bool done = partial->whole->read_part(partial->whole, box, channels, columns, samples, error);
    g_mutex_unlock(&partial->whole->lock);
    float *end = samples + sl_box_samples(box, shape);
    for (int64_t row = box.z.count * channels.count * box.y.count; done && row-- > 0;) {
        int64_t plane = row / box.y.count, c = channels.start + plane % channels.count;
        float *place =
            samples +
            ((plane / channels.count * shape.c + c) * box.y.count + row % box.y.count) * shape.x +
            columns.start;
        memmove(place, samples + row * columns.count, (size_t)columns.count * sizeof *place);
        memset(place + columns.count, 0, (size_t)(end - place - columns.count) * sizeof *place);
        end = place;
    }
    memset(samples, 0, (size_t)(end - samples) * sizeof *samples);
    return done;
}

static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Partial *partial = source->state;
    SlShape shape = source->info.shape;
    if (!sl_source_read_residuals(partial->whole, box, samples, error))
        return false;
    for (int64_t i = 0, count = sl_box_samples(box, shape); i < count; i++) {
        int64_t x = i % shape.x - partial->columns.start;
        int64_t c = i / (box.y.count * shape.x) % shape.c - partial->channels.start;
        samples[i] = x >= 0 && x < partial->columns.count && c >= 0 && c < partial->channels.count
                         ? samples[i]
                         : 0;
    }
    return true;
}

static void free_partial(void *data)
{
    sl_source_unref(((Partial *)data)->whole);
    g_free(data);
}

static SlSpan widen(SlSpan span, int64_t chunk, int64_t length)
{
    int64_t start = span.start / chunk * chunk,
            end = (sl_span_end(span) - 1) / chunk * chunk + chunk;
    return (SlSpan){start, MIN(end, length) - start};
}

SlSource *sl_partial_source_new(SlSource *whole, SlSpan *channels, SlSpan *columns)
{
    static const SlSourceClass class = {"partial", read_values, free_partial, read_residuals};
    SlShape shape = whole->info.shape;
    if (!whole->read_part)
        return NULL;
    *channels = widen(*channels, whole->chunk_channels, shape.c);
    *columns = widen(*columns, whole->chunk_columns, shape.x);
    if (channels->count == shape.c && columns->count == shape.x)
        return NULL;
    Partial partial = {sl_source_ref(whole), *channels, *columns};
    SlSource *source = sl_source_new(&class, whole->name, g_memdup2(&partial, sizeof partial));
    source->info = (SlImageInfo){.shape = shape, .kind = whole->info.kind};
    source->dtype = whole->dtype;
    source->gaps = whole->gaps;
    return source;
}
