#include "core/io/common/channel-view.h"

#include "core/io/common/file.h"

#include <string.h>

typedef struct {
    SlSourceClass class;
    SlSource *inner;
    SlSpan channels;
} View;

static void free_view(void *data)
{
    View *view = data;
    sl_source_unref(view->inner);
    g_free(view);
}

static SlSource *new_view(SlSource *inner, SlSpan channels, SlReadBox read, SlReadBox residuals)
{
    View *view = g_new(View, 1);
    *view =
        (View){{inner->class->format, read, free_view, residuals}, sl_source_ref(inner), channels};
    SlSource *source = sl_source_new(&view->class, inner->name, view);
    source->info.shape = inner->info.shape;
    source->dtype = inner->dtype;
    return source;
}

static float *read_inner(const View *view, SlReadBox read, SlBox box, GError **error)
{
    SlSource *inner = view->inner;
    g_autofree float *block =
        sl_try_allocate(sl_box_samples(box, inner->info.shape), sizeof(float), inner->name, error);
    return block && read(inner, box, block, error) ? g_steal_pointer(&block) : NULL;
}

static bool keep_first(SlReadBox read, SlSource *source, SlBox box, float *samples, GError **error)
{
    const View *view = source->state;
    g_autofree float *block = read_inner(view, read, box, error);
    int64_t plane = box.y.count * source->info.shape.x, kept = view->channels.count * plane;
    for (int64_t z = 0; block && z < box.z.count; z++)
        memcpy(samples + z * kept, block + z * view->inner->info.shape.c * plane,
               (size_t)kept * sizeof(float));
    return block != NULL;
}

static bool read_first(SlSource *source, SlBox box, float *samples, GError **error)
{
    return keep_first(sl_source_read_values, source, box, samples, error);
}

static bool read_first_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    return keep_first(sl_source_read_residuals, source, box, samples, error);
}

SlSource *sl_source_first_channels(SlSource *inner, int64_t count)
{
    SlSource *source = new_view(inner, (SlSpan){0, count}, read_first,
                                inner->class->read_residuals ? read_first_residuals : NULL);
    source->info.shape.c = count;
    return source;
}

static bool read_positive(SlSource *source, SlBox box, float *samples, GError **error)
{
    const View *view = source->state;
    g_autofree float *block = read_inner(view, sl_source_read_values, box, error);
    int64_t plane = box.y.count * source->info.shape.x;
    for (int64_t z = 0; block && z < box.z.count; z++) {
        const float *slice = block + z * view->inner->info.shape.c * plane;
        for (int64_t i = 0; i < plane; i++) {
            bool is_positive = true;
            for (int64_t c = view->channels.start; c < sl_span_end(view->channels); c++)
                is_positive &= slice[c * plane + i] > 0;
            samples[z * plane + i] = is_positive;
        }
    }
    return block != NULL;
}

SlSource *sl_source_where_positive(SlSource *inner, SlSpan channels)
{
    SlSource *source = new_view(inner, channels, read_positive, NULL);
    source->info.shape.c = 1;
    source->dtype = SL_DTYPE_BOOL;
    return source;
}

static bool read_repeated(SlSource *source, SlBox box, float *samples, GError **error)
{
    SlSource *mask = ((const View *)source->state)->inner;
    SlShape own = mask->info.shape, shape = source->info.shape;
    int64_t plane = box.y.count * shape.x;
    for (int64_t i = 0; i < box.z.count * shape.c; i++) {
        SlBox rows = {box.t % own.t, {(box.z.start + i / shape.c) % own.z, 1}, box.y};
        if (!sl_source_read_values(mask, rows, samples + i * plane, error))
            return false;
    }
    return true;
}

SlSource *sl_source_repeat_mask(SlSource *mask, SlShape shape)
{
    SlSource *source = new_view(mask, (SlSpan){0, 1}, read_repeated, NULL);
    source->info.shape = shape;
    return source;
}
