#include "core/export/export-values.h"

#include "core/export/export-walk.h"

static bool append_slices(void *writer, SlBox box, const void *samples, GError **error)
{
    return sl_writer_append(writer, samples, box.z.count, error);
}

SlImageInfo sl_export_describe(const SlExportRun *run, SlSpan slices)
{
    SlImageInfo info = run->node->info;
    info.shape.z = slices.count;
    if (info.kind == SL_KIND_PROJECTIONS && info.angles)
        info.angles += slices.start;
    return info;
}

SlEncoding sl_export_encoding(const SlExport *job, const char *embedded_text)
{
    const SlView *view = &job->view;
    return (SlEncoding){job->dtype, view->style.has_range ? view->style.low : 0,
                        view->style.has_range ? view->style.high : 0, embedded_text};
}

SlWriter *sl_export_open_writer(SlExportRun *run, const SlExport *job, SlOutput *output,
                                const SlImageInfo *info)
{
    g_autofree char *embedded_text = sl_export_embedded_recipe(job);
    return sl_writer_new(output, run->type, info, sl_export_encoding(job, embedded_text),
                         &run->evaluation.error);
}

SlStatus sl_export_append(SlExportRun *run, SlWriter *writer)
{
    return sl_export_walk(run, run->job->view.content.step, run->slices,
                          (SlSliceSink){writer ? append_slices : NULL, writer});
}

SlStatus sl_export_values(SlExportRun *run, SlOutput *output)
{
    SlImageInfo info = sl_export_describe(run, run->slices);
    g_autoptr(SlWriter) writer = sl_export_open_writer(run, run->job, output, &info);
    if (!writer)
        return SL_FAILED;
    SL_TRY(sl_export_append(run, writer));
    return sl_writer_finish(writer, &run->evaluation.error) ? SL_OK : SL_FAILED;
}

typedef struct {
    const SlExportRun *run;
    SlEncoding encoding;
} Series;

static bool write_each_slice(void *data, SlBox box, const void *samples, GError **error)
{
    const Series *series = data;
    const SlExportRun *run = series->run;
    SlShape shape = run->node->info.shape;
    for (int64_t i = 0; i < box.z.count; i++) {
        SlImageInfo info = sl_export_describe(run, (SlSpan){box.z.start + i, 1});
        SlOutput *output = sl_outputs_add_numbered(run->outputs, run->job->image_path,
                                                   box.z.start + i, shape.z - 1, error);
        g_autoptr(SlWriter) writer =
            output ? sl_writer_new(output, run->type, &info, series->encoding, error) : NULL;
        const float *slice = (const float *)samples + i * shape.c * shape.y * shape.x;
        if (!writer || !sl_writer_append(writer, slice, 1, error) ||
            !sl_writer_finish(writer, error) || !sl_output_close(output, error))
            return false;
    }
    return true;
}

SlStatus sl_export_numbered_values(SlExportRun *run)
{
    g_autofree char *embedded_text = sl_export_embedded_recipe(run->job);
    Series series = {run, sl_export_encoding(run->job, embedded_text)};
    return sl_export_walk(run, run->job->view.content.step, run->slices,
                          (SlSliceSink){write_each_slice, &series});
}
