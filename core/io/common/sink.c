#include "core/io/common/sink.h"

#include "core/io/common/meaning.h"

/* Numbers that were spread over an integer type have neither the unit nor the kind of the values.
 */
static void forget_values(SlImageInfo *info)
{
    info->unit = NULL;
    info->black = info->white = 0;
    if (sl_kind_is_segmentation(info->kind)) {
        info->kind = SL_KIND_INTENSITY;
        info->class_count = 0;
        info->has_flat_objects = false;
    }
}

bool sl_sink_init(SlSink *sink, SlOutput *output, const SlImageInfo *info, SlEncoding encoding,
                  GError **error)
{
    SlDtype native = sl_kind_holds_labels(info->kind) ? SL_DTYPE_UINT32 : SL_DTYPE_FLOAT32;
    SlDtype dtype = encoding.dtype == SL_DTYPE_AUTO ? native : encoding.dtype;
    bool is_narrow = dtype == SL_DTYPE_UINT8 || dtype == SL_DTYPE_UINT16;
    if (!is_narrow && dtype != native && dtype != SL_DTYPE_FLOAT32)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("%s: %s cannot be written; use uint8, uint16 or float32"),
                       sl_output_path(output), sl_dtype_name(dtype));
    *sink = (SlSink){.output = output,
                     .info = *info,
                     .dtype = dtype,
                     .embedded_text = g_strdup(encoding.embedded_text),
                     .is_rescaled = is_narrow && encoding.low != encoding.high,
                     .has_valid_region = encoding.has_valid_region,
                     .raw = encoding.raw,
                     .raw_channel = encoding.raw_channel,
                     .part = encoding.part};
    if (sink->is_rescaled)
        forget_values(&sink->info);
    sink->meaning = sl_meaning_format(&sink->info);
    sink->is_plain = sl_meaning_is_plain(&sink->info);
    return sl_shape_check(info->shape, sl_output_path(output), error);
}

void sl_sink_clear(SlSink *sink)
{
    g_free(sink->embedded_text);
    g_free(sink->meaning);
    g_bytes_unref(sink->valid);
}

bool sl_sink_append_valid(const SlSink *sink, GError **error)
{
    return !sink->valid || sl_output_write(sink->output, g_bytes_get_data(sink->valid, NULL),
                                           g_bytes_get_size(sink->valid), error);
}
