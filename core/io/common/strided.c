#include "core/io/common/strided.h"

#define WINDOW_BYTES ((int64_t)1 << 18)

typedef struct {
    SlSourceClass class;
    SlFile *file;
    SlShape strides;
    SlStridedChannel *channels;
} Strided;

static bool read_rows(const SlSource *source, SlStridedChannel first, int64_t rows, float *samples,
                      GError **error)
{
    const Strided *self = source->state;
    int64_t width = source->info.shape.x, size = (int64_t)sl_dtype_size(first.storage.dtype);
    int64_t row_bytes = (width - 1) * self->strides.x + size;
    int64_t batch = MIN(rows, 1 + WINDOW_BYTES / MAX(self->strides.y, 1));
    g_autofree char *bytes =
        sl_try_allocate((batch - 1) * self->strides.y + row_bytes, 1, source->name, error);
    if (!bytes)
        return false;
    for (int64_t y = 0; y < rows; y++) {
        if (y % batch == 0 &&
            !sl_file_read(self->file, first.offset + y * self->strides.y, bytes,
                          (MIN(batch, rows - y) - 1) * self->strides.y + row_bytes, error))
            return false;
        sl_decode(first.storage, bytes + y % batch * self->strides.y, self->strides.x / size, width,
                  samples + y * width);
    }
    return true;
}

static bool read_as(SlSource *source, SlBox box, bool gives_residuals, float *samples,
                    GError **error)
{
    const Strided *self = source->state;
    if (!sl_file_check_unchanged(self->file, error))
        return false;
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++)
        for (int64_t c = 0; c < source->info.shape.c; c++) {
            SlStridedChannel first = self->channels[c];
            first.offset +=
                box.t * self->strides.t + z * self->strides.z + box.y.start * self->strides.y;
            first.storage.gives_residuals = gives_residuals;
            if (!read_rows(source, first, box.y.count, samples, error))
                return false;
            samples += box.y.count * source->info.shape.x;
        }
    return true;
}

static bool read_values(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_as(source, box, false, samples, error);
}

static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_as(source, box, true, samples, error);
}

static void free_strided(void *data)
{
    Strided *self = data;
    sl_file_unref(self->file);
    g_free(self->channels);
    g_free(self);
}

static bool fits(SlShape shape, SlShape strides, SlStridedChannel channel, int64_t end)
{
    int64_t size = (int64_t)sl_dtype_size(channel.storage.dtype);
    double last = (double)channel.offset + (double)(shape.t - 1) * (double)strides.t +
                  (double)(shape.z - 1) * (double)strides.z +
                  (double)(shape.y - 1) * (double)strides.y +
                  (double)(shape.x - 1) * (double)strides.x;
    return MIN(MIN(strides.t, strides.z), MIN(strides.y, strides.x)) >= 0 && channel.offset >= 0 &&
           strides.x % size == 0 && last + (double)size <= (double)end;
}

SlSource *sl_strided_open(const char *format, const SlFile *file, SlShape shape, SlShape strides,
                          const SlStridedChannel *channels, int64_t end, GError **error)
{
    if (!sl_shape_check(shape, file->path, error))
        return NULL;
    SlDtype dtype = channels->storage.dtype;
    for (int64_t c = 0; c < shape.c; c++) {
        dtype = MAX(dtype, channels[c].storage.dtype);
        if (!fits(shape, strides, channels[c], MIN(end, file->size))) {
            sl_fail_truncated(file->path, error);
            return NULL;
        }
    }
    Strided *self = g_new(Strided, 1);
    *self = (Strided){{format, read_values, free_strided, read_residuals},
                      sl_file_ref(file),
                      strides,
                      g_memdup2(channels, shape.c * sizeof *channels)};
    SlSource *source = sl_source_new(&self->class, file->path, self);
    source->dtype = dtype;
    source->info.shape = shape;
    return source;
}
