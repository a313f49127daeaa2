#include "core/export/export-pictures.h"

#include "core/export/export-values.h"

#include <math.h>

static bool holds_values(const SlExportRun *run)
{
    return run->job->image_path && run->type == &sl_png_format &&
           run->job->dtype == SL_DTYPE_UINT16;
}

static SlView view_in_slices(const SlExportRun *run)
{
    SlView view = run->job->view;
    if (view.content.z == SL_MIDDLE_SLICE && view.content.plane == SL_PLANE_XY &&
        run->slices.count < run->node->info.shape.z)
        view.content.z = run->slices.start + run->slices.count / 2;
    return view;
}

static SlStatus load(SlExportRun *run, SlView view, SlPanel *panel)
{
    if (view.volume.mode != SL_MODE_SLICE && holds_values(run)) {
        sl_fail(&run->evaluation.error, SL_ERROR_USAGE,
                _("view: a 16-bit PNG holds the values of one slice"));
        return SL_FAILED;
    }
    if (view.volume.mode != SL_MODE_SLICE && run->slices.count < run->node->info.shape.z) {
        sl_fail(&run->evaluation.error, SL_ERROR_USAGE,
                _("slices: this view shows the whole volume; add a crop step"));
        return SL_FAILED;
    }
    SL_TRY(sl_panel_load(panel, &run->evaluation, run->node, view));
    return sl_accumulator_add(run->accumulator, panel->provenance);
}

static void note_slice(SlExportRun *run, const SlScene *scene)
{
    if (run->job->view.content.z != SL_MIDDLE_SLICE || run->slices.count == 1 ||
        sl_scene_is_volume(scene))
        return;
    g_autofree char *note =
        g_strdup_printf(_("a picture holds one slice: this is slice %lld of 0:%lld"),
                        (long long)scene->view.content.z, (long long)scene->info.shape.z);
    sl_notes_add_once(run->notes, note);
}

SlStatus sl_export_load_panel(SlExportRun *run, SlPanel *panel)
{
    SL_TRY(load(run, view_in_slices(run), panel));
    note_slice(run, &panel->scene);
    return SL_OK;
}

static SlStatus write_plane_values(SlExportRun *run, const SlScene *scene, SlOutput *output)
{
    SlImageInfo info = scene->info;
    info.shape = (SlShape){1, 1, sl_scene_plane_count(scene), info.shape.y, info.shape.x};
    SL_SCRATCH values = {0};
    SL_TRY(sl_buffer_allocate(&values, run->evaluation.engine->cpu,
                              info.shape.c * info.shape.y * info.shape.x, sizeof(float)));
    SL_TRY(sl_device_copy(scene->block.device, values.data, sl_scene_planes(scene), values.bytes));
    g_autoptr(SlWriter) writer = sl_export_open_writer(run, run->job, output, &info);
    GError **error = &run->evaluation.error;
    return writer && sl_writer_append(writer, values.data, 1, error) &&
                   sl_writer_finish(writer, error)
               ? SL_OK
               : SL_FAILED;
}

static SlStatus write_panel(SlExportRun *run, SlPanel *panel, SlOutput *output)
{
    if (holds_values(run))
        return write_plane_values(run, &panel->scene, output);
    const SlExport *job = run->job;
    g_autoptr(SlSheet) sheet = sl_sheet_new(&job->figure, 1, output, run->notes);
    SL_TRY(sl_sheet_add(sheet, &run->evaluation, panel, NULL));
    g_autofree char *embedded_text = sl_export_embedded_recipe(job);
    return sl_sheet_finish(sheet, embedded_text, job->surface, &run->evaluation.error) ? SL_OK
                                                                                       : SL_FAILED;
}

SlStatus sl_export_picture(SlExportRun *run, SlOutput *output)
{
    g_auto(SlPanel) panel = {0};
    SL_TRY(sl_export_load_panel(run, &panel));
    return write_panel(run, &panel, output);
}

typedef struct {
    SlView view;
    SlNumbering numbering;
    SlSpan numbers;
    int64_t length; /* of the whole axis */
} Series;

static Series choose_series(const SlExportRun *run)
{
    Series series = {.view = view_in_slices(run), .numbering = run->job->numbering};
    g_auto(SlScene) scene = sl_scene_choose(run->node, series.view);
    series.length = series.numbering == SL_NUMBER_TURNS   ? run->job->turntable_frames
                    : series.numbering == SL_NUMBER_TIMES ? scene.info.shape.t
                                                          : scene.info.shape.z;
    bool is_limited = series.numbering == SL_NUMBER_SLICES &&
                      scene.view.content.plane == SL_PLANE_XY &&
                      series.length == run->node->info.shape.z;
    series.numbers = is_limited ? run->slices : (SlSpan){0, series.length};
    return series;
}

static SlView view_at(const Series *series, int64_t index)
{
    SlView view = series->view;
    if (series->numbering == SL_NUMBER_TURNS)
        view.volume.camera.orientation = sl_orientation_turn(
            view.volume.camera.orientation, 360 * (double)index / (double)series->length, 0);
    else if (series->numbering == SL_NUMBER_TIMES)
        view.content.t = series->numbers.start + index;
    else
        sl_content_choose_slice(&view.content, series->numbers.start + index, 0);
    return view;
}

static SlStatus widen_range(SlScene scene, int64_t channel, SlChannelRange *range)
{
    sl_view_choose_channel(&scene.view, channel);
    SL_TRY(sl_scene_resolve_range(&scene));
    *range = (SlChannelRange){
        true, range->is_set ? fmin(range->low, scene.view.style.low) : scene.view.style.low,
        range->is_set ? fmax(range->high, scene.view.style.high) : scene.view.style.high};
    return SL_OK;
}

/* One grey must mean one value throughout, so the range has to cover every picture's own. */
static SlStatus find_common_range(SlExportRun *run, Series *series)
{
    SlView *view = &series->view;
    SlChannelRange own = {0}, others[SL_COMPOSITE_CHANNELS] = {0};
    for (int64_t i = 0; i < series->numbers.count; i++) {
        g_auto(SlPanel) panel = {0};
        SL_TRY(sl_panel_load(&panel, &run->evaluation, run->node, view_at(series, i)));
        SL_TRY(widen_range(panel.scene, view->content.channel, &own));
        int64_t channels = panel.scene.view.content.is_composite ? panel.scene.info.shape.c : 0;
        for (int64_t c = 0; c < MIN(channels, SL_COMPOSITE_CHANNELS); c++)
            SL_TRY(widen_range(panel.scene, c, &others[c]));
        sl_export_report(run->monitor, run->node->step,
                         0.5 * (double)(i + 1) / (double)series->numbers.count);
    }
    view->style.has_range = true;
    view->style.low = own.low;
    view->style.high = own.high;
    memcpy(view->style.channel_ranges, others, sizeof others);
    return SL_OK;
}

static bool check_series(const Series *series, GError **error)
{
    SlViewMode mode = series->view.volume.mode;
    if (series->numbering == SL_NUMBER_TURNS && !sl_mode_casts_rays(mode))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("turntable: it needs the view max, surface or volume"));
    return series->numbering != SL_NUMBER_SLICES || mode == SL_MODE_SLICE ||
           sl_fail(error, SL_ERROR_USAGE,
                   _("view: a picture of the whole volume is not numbered by slice"));
}

SlStatus sl_export_numbered_pictures(SlExportRun *run)
{
    SlEvaluation *evaluation = &run->evaluation;
    Series series = choose_series(run);
    if (!check_series(&series, &evaluation->error))
        return SL_FAILED;
    g_auto(SlScene) scene = sl_scene_choose(run->node, series.view);
    evaluation->monitor.progress = NULL;
    double start = 0;
    if ((!series.view.style.has_range || scene.view.content.is_composite) && !holds_values(run) &&
        series.numbering != SL_NUMBER_TURNS && !sl_kind_holds_labels(scene.info.kind)) {
        SL_TRY(find_common_range(run, &series));
        start = 0.5;
    }
    if (series.numbering == SL_NUMBER_TIMES)
        note_slice(run, &scene);
    for (int64_t i = 0; i < series.numbers.count; i++) {
        SlOutput *output =
            sl_outputs_add_numbered(run->outputs, run->job->image_path, series.numbers.start + i,
                                    series.length - 1, &evaluation->error);
        g_auto(SlPanel) panel = {0};
        SL_TRY(output ? load(run, view_at(&series, i), &panel) : SL_FAILED);
        SL_TRY(write_panel(run, &panel, output));
        if (!sl_output_close(output, &evaluation->error))
            return SL_FAILED;
        sl_export_report(run->monitor, run->node->step,
                         start + (1 - start) * (double)(i + 1) / (double)series.numbers.count);
        if (sl_device_is_cancelled(evaluation->engine->cpu))
            return SL_CANCELLED;
    }
    return SL_OK;
}
