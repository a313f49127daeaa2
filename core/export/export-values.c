#include "core/export/export-values.h"

#include "core/export/export-walk.h"
#include "core/export/side-outputs.h"
#include "core/figure/sheet.h"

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
    if (info.beam.shifts)
        info.beam.shifts += slices.start;
    info.flat_drift.start += (double)slices.start * info.flat_drift.step;
    return info;
}

SlEncoding sl_export_encoding(const SlExport *job, const char *embedded_text)
{
    const SlView *view = &job->view;
    return (SlEncoding){.dtype = job->dtype,
                        .low = view->style.has_range ? view->style.low : 0,
                        .high = view->style.has_range ? view->style.high : 0,
                        .embedded_text = embedded_text,
                        .part = job->part};
}

SlEncoding sl_export_file_encoding(const SlExportRun *run, const char *embedded_text)
{
    SlEncoding encoding = sl_export_encoding(run->job, embedded_text);
    sl_side_outputs_declare(run, &encoding);
    return encoding;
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
    SlSideOutputs sides = {0};
    if (writer)
        sl_side_outputs_init(&sides, run, sl_writer_valid_region(writer),
                             sl_writer_count_slices(writer), writer);
    return sl_export_walk(run, run->job->view.content.step, run->slices,
                          (SlSliceSink){writer ? append_slices : NULL, writer}, sides.list);
}

static void note_lost_frames(const SlExportRun *run)
{
    const SlImageInfo *info = &run->node->info;
    if (run->type != &sl_hdf5_format && info->kind == SL_KIND_PROJECTIONS &&
        (info->flats || info->darks))
        sl_notes_add_once(run->notes, _("only a .h5 file holds the flats and darks of a scan"));
}

SlStatus sl_export_values(SlExportRun *run, SlOutput *output)
{
    SlImageInfo info = sl_export_describe(run, run->slices);
    g_autofree char *embedded_text = sl_export_embedded_recipe(run->job);
    g_autoptr(SlWriter) writer =
        sl_writer_new(output, run->type, &info, sl_export_file_encoding(run, embedded_text),
                      &run->evaluation.error);
    note_lost_frames(run);
    if (!writer)
        return SL_FAILED;
    if (run->type == &sl_mrc_format && sl_writer_valid_region(writer))
        sl_notes_add_once(run->notes, _("an MRC file does not say which pixels hold no data; "
                                        "for later measurements write .h5 or .tif"));
    SL_TRY(sl_export_append(run, writer));
    return sl_writer_finish(writer, &run->evaluation.error) ? SL_OK : SL_FAILED;
}

typedef struct {
    const SlExportRun *run;
    SlEncoding encoding;
    SlValidRegion *valid; /* of all the slices, or NULL */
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
        if (writer && series->valid)
            sl_valid_region_copy(sl_writer_valid_region(writer), 0, series->valid,
                                 box.z.start + i - run->slices.start);
        if (!writer || !sl_writer_append(writer, slice, 1, error) ||
            !sl_writer_finish(writer, error) || !sl_output_close(output, error))
            return false;
    }
    return true;
}

SlStatus sl_export_numbered_values(SlExportRun *run)
{
    g_autofree char *embedded_text = sl_export_embedded_recipe(run->job);
    SlEncoding encoding = sl_export_file_encoding(run, embedded_text);
    g_autoptr(SlValidRegion) valid =
        encoding.has_valid_region
            ? sl_valid_region_new(sl_export_describe(run, run->slices).shape, run->job->image_path,
                                  &run->evaluation.error)
            : NULL;
    if (encoding.has_valid_region && !valid)
        return SL_FAILED;
    Series series = {run, encoding, valid};
    SlSideOutputs sides;
    sl_side_outputs_init(&sides, run, valid, 0, NULL);
    note_lost_frames(run);
    return sl_export_walk(run, run->job->view.content.step, run->slices,
                          (SlSliceSink){write_each_slice, &series}, sides.list);
}
