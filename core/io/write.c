#include "core/io/write.h"

#include "core/data/number.h"
#include "core/io/common/file.h"

#include <math.h>
#include <string.h>

struct SlWriter {
    const SlSinkClass *class;
    SlSink sink;
    SlEncoding encoding;
    bool holds_labels;
    SlValidRegion *valid;
    int64_t slices_written;
    void *stored; /* one slice; NULL where samples are stored as they come */
};

static int64_t slice_samples(const SlWriter *writer)
{
    SlShape shape = writer->sink.info.shape;
    return shape.c * shape.y * shape.x;
}

SlWriter *sl_writer_new(SlOutput *output, const SlFormat *format, const SlImageInfo *info,
                        SlEncoding encoding, GError **error)
{
    const char *path = sl_output_path(output);
    if (!format->sink) {
        sl_fail(error, SL_ERROR_USAGE, _("%s: this format holds a picture, not values"), path);
        return NULL;
    }
    g_autoptr(SlWriter) writer = g_new0(SlWriter, 1);
    writer->class = format->sink;
    writer->encoding = encoding;
    writer->holds_labels = sl_kind_holds_labels(info->kind);
    if (!sl_sink_init(&writer->sink, output, info, encoding, error) ||
        !writer->class->begin(&writer->sink, error))
        return NULL;
    if (encoding.has_valid_region) {
        writer->valid = sl_valid_region_new(info->shape, path, error);
        if (!writer->valid)
            return NULL;
    }
    SlDtype dtype = writer->sink.dtype;
    SlDtype native = writer->holds_labels ? SL_DTYPE_UINT32 : SL_DTYPE_FLOAT32;
    if (dtype != native || (writer->sink.channels_last && info->shape.c > 1)) {
        writer->stored = sl_try_allocate(slice_samples(writer), sl_dtype_size(dtype), path, error);
        if (!writer->stored)
            return NULL;
    }
    return g_steal_pointer(&writer);
}

/* Stores one value as sample `index` of the slice. */
static bool encode(SlWriter *writer, double value, int64_t index, GError **error)
{
    SlDtype dtype = writer->sink.dtype;
    if (dtype == SL_DTYPE_FLOAT32) {
        ((float *)writer->stored)[index] = (float)value;
        return !writer->holds_labels || (float)value == value ||
               sl_fail(
                   error, SL_ERROR_DATA,
                   _("%s: the label %s does not fit float32; leave out --dtype, and write no MRC"),
                   sl_output_path(writer->sink.output), sl_number_format(value).text);
    }
    if (dtype == SL_DTYPE_UINT32) {
        ((uint32_t *)writer->stored)[index] = (uint32_t)value;
        return true;
    }

    double top = dtype == SL_DTYPE_UINT8 ? UINT8_MAX : UINT16_MAX;
    double level = value;
    if (writer->sink.is_rescaled) {
        SlEncoding encoding = writer->encoding;
        level = (value - encoding.low) * top / (encoding.high - encoding.low);
        level = level > 0 ? MIN(level, top) : 0; /* NaN becomes 0 */
    }
    level = rint(level);
    if (!(level >= 0 && level <= top))
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: the value %s does not fit %s; give a range or write float32"),
                       sl_output_path(writer->sink.output), sl_number_format_digits(value, 7).text,
                       sl_dtype_name(dtype));
    if (dtype == SL_DTYPE_UINT8)
        ((uint8_t *)writer->stored)[index] = (uint8_t)level;
    else
        ((uint16_t *)writer->stored)[index] = (uint16_t)level;
    return true;
}

static bool encode_slice(SlWriter *writer, const void *slice, GError **error)
{
    SlShape shape = writer->sink.info.shape;
    bool is_labels = writer->holds_labels;
    int64_t plane = shape.y * shape.x;
    for (int64_t c = 0; c < shape.c; c++)
        for (int64_t pixel = 0; pixel < plane; pixel++) {
            int64_t from = c * plane + pixel;
            double value = is_labels ? (double)((const uint32_t *)slice)[from]
                                     : (double)((const float *)slice)[from];
            if (!encode(writer, value, writer->sink.channels_last ? pixel * shape.c + c : from,
                        error))
                return false;
        }
    return true;
}

static bool fail_slice_count(const SlWriter *writer, int64_t given, GError **error)
{
    SlShape shape = writer->sink.info.shape;
    return sl_fail(error, SL_ERROR_DATA, _("%s: %lld slices were given for an image of %lld"),
                   sl_output_path(writer->sink.output), (long long)given,
                   (long long)shape.t * shape.z);
}

bool sl_writer_append(SlWriter *writer, const void *samples, int64_t slices, GError **error)
{
    SlSink *sink = &writer->sink;
    if (writer->slices_written + slices > sink->info.shape.t * sink->info.shape.z)
        return fail_slice_count(writer, writer->slices_written + slices, error);
    size_t count = (size_t)slice_samples(writer);
    for (int64_t i = 0; i < slices; i++, writer->slices_written++) {
        const void *slice = (const char *)samples + i * count * sizeof(float);
        if (writer->stored && !encode_slice(writer, slice, error))
            return false;
        const void *stored = writer->stored ? writer->stored : slice;
        bool done =
            writer->class->write_slice
                ? writer->class->write_slice(sink, writer->slices_written, stored, error)
                : sl_output_write(sink->output, stored, count * sl_dtype_size(sink->dtype), error);
        if (!done)
            return false;
    }
    return true;
}

int64_t sl_writer_count_slices(const SlWriter *writer)
{
    return writer->slices_written;
}

SlValidRegion *sl_writer_valid_region(const SlWriter *writer)
{
    return writer->valid;
}

bool sl_writer_takes_raw(const SlWriter *writer)
{
    return writer->encoding.raw && writer->class->write_raw;
}

bool sl_writer_put_raw(SlWriter *writer, SlBox box, const float *samples, GError **error)
{
    return writer->class->write_raw(&writer->sink, box, samples, error);
}

bool sl_writer_finish(SlWriter *writer, GError **error)
{
    SlShape shape = writer->sink.info.shape;
    if (writer->slices_written != shape.t * shape.z)
        return fail_slice_count(writer, writer->slices_written, error);
    if (writer->valid && !sl_valid_region_encode(writer->valid, &writer->sink.valid, error))
        return false;
    return !writer->class->finish || writer->class->finish(&writer->sink, error);
}

void sl_writer_free(SlWriter *writer)
{
    if (!writer)
        return;
    if (writer->sink.state)
        writer->class->free_state(writer->sink.state);
    sl_sink_clear(&writer->sink);
    sl_valid_region_free(writer->valid);
    g_free(writer->stored);
    g_free(writer);
}
