/* Gathers the data of the panels beside a frame, from what that frame left in the cache. */
#include "core/engine/block.h"
#include "core/engine/evaluate.h"
#include "core/view/colormap.h"
#include "core/view/kernel-view.h"
#include "core/view/renderer.h"
#include "kernels/geometry/kernels.h"

/* Two pictures share a range if theirs have this much in common, as a share of the wider. */
#define SHARED_RANGE 0.25

static SlTable *new_profile_table(const SlScene *scene, int planes, bool is_calibrated)
{
    static const char *const colors[] = {"red", "green", "blue"};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup(is_calibrated ? "distance_um" : "distance_px"));
    for (int plane = 0; plane < planes; plane++)
        g_ptr_array_add(names, planes == 1 ? g_strdup("value")
                               : scene->view.content.is_composite
                                   ? g_strdup_printf("channel_%d", plane)
                                   : g_strdup(colors[MIN(plane, 2)]));
    g_ptr_array_add(names, NULL);
    return sl_table_new((const char *const *)names->pdata);
}

/* Of the samples in one column of the job's result that lie within the image. */
static double average_across(const SlWarpAffine *job, const float *plane, int column)
{
    const double slack = 1e-6;
    double sum = 0, count = 0;
    for (int row = 0; row < job->result_height; row++) {
        double x = job->map.xx * column + job->map.xy * row + job->map.x0;
        double y = job->map.yx * column + job->map.yy * row + job->map.y0;
        if (x < -slack || y < -slack || x > job->width - 1 + slack || y > job->height - 1 + slack)
            continue;
        sum += plane[(int64_t)row * job->result_width + column];
        count++;
    }
    return sum / count;
}

/* Bilinear, at equal steps of at most a pixel from end to end, on lines a pixel apart. */
static SlStatus sample_profile(SlPanelData *panel_data, const SlScene *scene)
{
    SlShape shape = scene->info.shape;
    SlDevice *device = scene->block.device;
    SlPoint ends[2];
    sl_view_profile_line(&scene->view, shape, ends);
    double dx = ends[1].x - ends[0].x, dy = ends[1].y - ends[0].y;
    int steps = MAX((int)ceil(hypot(dx, dy)), 1), count = steps + 1;
    int planes = scene->view.content.is_composite ? (int)MIN(shape.c, SL_COMPOSITE_CHANNELS)
                                                  : sl_scene_plane_count(scene);
    int lines = MAX(scene->view.panes.profile_width, 1);
    double pixels = fmax(hypot(dx, dy), 1), middle = (lines - 1) / 2.0;
    SlPoint across = {-dy / pixels, dx / pixels};
    SL_SCRATCH line = {0};
    SL_TRY(sl_buffer_allocate(&line, device, (int64_t)planes * lines * count, sizeof(float)));
    SlWarpAffine job = {
        .source = planes > 1 ? scene->block.data : sl_scene_planes(scene),
        .result = line.data,
        .planes = planes,
        .width = (int)shape.x,
        .height = (int)shape.y,
        .result_width = count,
        .result_height = lines,
        .map = {dx / steps, across.x, ends[0].x - middle * across.x, dy / steps, across.y,
                ends[0].y - middle * across.y},
    };
    SL_TRY(sl_kernel_warp_affine(device, &job));
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, (int64_t)planes * lines * count));
    SL_TRY(sl_device_copy(device, values, line.data, line.bytes));

    SlPixelSize size = sl_picture_pixel_size(&scene->info);
    bool is_calibrated = sl_pixel_size_is_known(size);
    double length = is_calibrated ? hypot(dx * size.x, dy * size.y) : hypot(dx, dy);
    panel_data->profile = new_profile_table(scene, planes, is_calibrated);
    for (int i = 0; i < count; i++) {
        double cells[1 + SL_COMPOSITE_CHANNELS] = {length * i / steps};
        for (int plane = 0; plane < planes; plane++)
            cells[1 + plane] = average_across(&job, values + (int64_t)plane * lines * count, i);
        SL_TRY(sl_table_add_row(panel_data->profile, cells));
    }
    return SL_OK;
}

static SlStatus paint_picture(SlSidePicture *picture, SlScene *scene, SlViewport viewport)
{
    picture->viewport = viewport;
    picture->step = MAX(scene->node->step, SL_STEP_INPUT);
    SL_TRY(sl_scene_paint_surface(scene, &picture->viewport, &picture->surface));
    picture->view = scene->view;
    picture->axes = sl_scene_axes(scene);
    return SL_OK;
}

/* Like values must look alike, but edges beside a photograph need a range of their own. */
static SlStatus share_range(SlScene *reference, const SlScene *shown)
{
    SlScene automatic = *shown;
    if (shown->view.style.has_range) {
        sl_style_forget_ranges(&automatic.view.style);
        SL_TRY(sl_scene_resolve_range(&automatic));
    }
    SL_TRY(sl_scene_resolve_range(reference));
    SlStyle own = reference->view.style, other = automatic.view.style;
    double common = fmin(own.high, other.high) - fmax(own.low, other.low);
    if (reference->info.kind != shown->info.kind || shown->subtracted ||
        common < SHARED_RANGE * fmax(own.high - own.low, other.high - other.low))
        return SL_OK;
    reference->view.style.has_range = true;
    reference->view.style.low = shown->view.style.low;
    reference->view.style.high = shown->view.style.high;
    memcpy(reference->view.style.channel_ranges, shown->view.style.channel_ranges,
           sizeof own.channel_ranges);
    return SL_OK;
}

static SlStatus paint_reference(SlPanelData *panel_data, SlEvaluation *evaluation,
                                const SlFrame *frame, const SlNode *viewed, const SlScene *shown)
{
    g_auto(SlScene) scene = sl_scene_choose_reference(shown, viewed);
    sl_style_forget_ranges(&scene.view.style);
    SL_TRY(sl_scene_load(&scene, evaluation));
    SL_TRY(share_range(&scene, shown));
    SlViewport viewport = frame->viewport;
    viewport.stretch = sl_scene_stretch(&scene);
    return paint_picture(&panel_data->reference, &scene, viewport);
}

/* A far field keeps its proportions, and its faint orders need a logarithmic scale. */
static SlStatus paint_other_output(SlPanelData *panel_data, SlEvaluation *evaluation,
                                   const SlFrame *frame, const SlNode *viewed)
{
    const SlNode *other = viewed->op->hooks.counterpart(viewed);
    if (!other || frame->view.content.show != SL_SHOW_RESULT)
        return SL_OK;
    SlView view = {.content.show = SL_SHOW_RESULT,
                   .content.t = frame->view.content.t,
                   .content.z = frame->view.content.z,
                   .style.is_log = other->info.is_spectrum,
                   .style.colormap =
                       other->info.is_spectrum ? sl_colormap_find("inferno", NULL) : 0};
    g_auto(SlScene) scene = sl_scene_choose(other, view);
    SL_TRY(sl_scene_load(&scene, evaluation));
    SL_TRY(sl_scene_resolve_range(&scene));
    scene.view.style.has_range = true;
    scene.view.style.low = other->info.is_spectrum ? 0 : scene.view.style.low;
    SL_TRY(paint_picture(
        &panel_data->counterpart, &scene,
        (SlViewport){.width = frame->viewport.width, .height = frame->viewport.height}));
    panel_data->counterpart.step = viewed->step;
    panel_data->counterpart.overlays = sl_scene_overlays(&scene, viewed, NULL);
    panel_data->mapping = viewed->op->hooks.mapping(viewed, NULL);
    panel_data->shows_transform = !panel_data->mapping->makes_picture;
    return SL_OK;
}

static SlStatus paint_counterpart(SlPanelData *panel_data, SlEvaluation *evaluation,
                                  const SlFrame *frame, const SlNode *viewed)
{
    const SlFindings *findings = frame->steps[frame->view.content.step].findings;
    g_autofree SlMapping *mapping = viewed->op->hooks.mapping(viewed, findings);
    if (!mapping)
        return SL_OK;
    SlShow read = mapping->reads_sinogram ? SL_SHOW_SINOGRAM : SL_SHOW_PICTURE;
    if (frame->view.content.show != read && frame->view.content.show != SL_SHOW_RESULT)
        return SL_OK;
    panel_data->shows_transform = (frame->view.content.show == read) == mapping->makes_picture;
    SlView view = {.content.show = frame->view.content.show == read ? SL_SHOW_RESULT : read,
                   .content.t = frame->view.content.t,
                   .content.z = frame->view.content.z,
                   .content.channel = frame->view.content.channel};
    SlViewport viewport = {.width = frame->viewport.width, .height = frame->viewport.height};
    /* The axes of a transform have different units, so it may as well fill the room. */
    if (!panel_data->shows_transform)
        viewport.stretch = (double)viewport.height / (double)mapping->transform.y *
                           (double)mapping->transform.x / viewport.width;
    if (!panel_data->shows_transform && mapping->methods->has_peaks) {
        view.style.colormap = sl_colormap_find("inferno", NULL);
        view.style.trims = true;
    }
    g_auto(SlScene) scene = sl_scene_choose(viewed, view);
    SL_TRY(sl_scene_load(&scene, evaluation));
    SL_TRY(paint_picture(&panel_data->counterpart, &scene, viewport));
    panel_data->counterpart.overlays = sl_scene_overlays(&scene, viewed, findings);
    panel_data->mapping = g_steal_pointer(&mapping);
    return SL_OK;
}

static SlStatus sample_mixture(SlMixtureData *data, SlEvaluation *evaluation, const SlFrame *frame,
                               const SlNode *viewed)
{
    SlView view = {.content.show = SL_SHOW_RESULT,
                   .content.t = frame->view.content.t,
                   .content.z = frame->view.content.z,
                   .content.plane = frame->view.content.plane};
    g_auto(SlScene) scene = sl_scene_choose(viewed->input, view);
    SlShape shape = scene.info.shape;
    if (sl_kind_holds_labels(scene.info.kind))
        return SL_OK;
    SL_TRY(sl_scene_load(&scene, evaluation));
    SL_TRY(sl_scene_resolve_range(&scene));
    SL_TRY(sl_histogram_survey(&data->histogram, &scene));
    int64_t pixels = shape.x * shape.y, stride = sl_divide_up(pixels, SL_SCATTER_SAMPLES) | 1;
    data->count = (int)sl_divide_up(pixels, stride);
    data->samples = g_new(float, data->count *shape.c);
    for (int64_t c = 0; c < shape.c; c++) {
        SlCopy copy = {data->samples + c * data->count,
                       (const float *)scene.block.data + c * pixels,
                       sizeof(float),
                       (size_t)data->count,
                       sizeof(float),
                       (size_t)stride * sizeof(float)};
        SL_TRY(scene.block.device->methods->copy(scene.block.device, &copy));
    }
    data->channels = (int)shape.c;
    data->is_color = scene.info.is_color;
    const SlFindings *findings = frame->steps[viewed->step].findings;
    data->gaussians = findings ? viewed->op->hooks.mixture(viewed, findings) : NULL;
    return SL_OK;
}

static SlStatus explain(SlPanelData *panel_data, SlEvaluation *evaluation, const SlFrame *frame,
                        const SlNode *viewed)
{
    const SlStep *step = sl_recipe_step(frame->recipe, frame->view.content.step);
    if (sl_step_has_kernel(step)) {
        g_autofree SlStencil *stencil = sl_step_stencil(step, true);
        panel_data->response = stencil ? sl_stencil_response(stencil) : NULL;
        return SL_OK;
    }
    if (viewed->op->hooks.mixture)
        return sample_mixture(&panel_data->mixture, evaluation, frame, viewed);
    if (viewed->op->hooks.mapping && frame->view.content.compare == SL_COMPARE_OFF &&
        frame->view.content.plane == SL_PLANE_XY)
        return (viewed->op->hooks.counterpart ? paint_other_output : paint_counterpart)(
            panel_data, evaluation, frame, viewed);
    return SL_OK;
}

/* The means on labels need their picture, which only a plan can give. */
static SlStatus measure_marks(SlPanelData *panel_data, const SlRenderer *renderer,
                              const SlRequest *request, const SlFrame *frame,
                              const SlMonitor *monitor)
{
    if (!frame->has_backdrop || sl_recipe_find_note(request->recipe, &sl_note_mark) < 0)
        return sl_scene_measure(&renderer->shown, request->recipe, &panel_data->measurements);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, renderer->engine, request->input, request->recipe, monitor);
    const SlNode *viewed = sl_plan_node(evaluation.plan, frame->view.content.step);
    if (!viewed)
        return SL_FAILED;
    g_auto(SlScene) scene = sl_scene_choose(viewed, frame->view);
    SL_TRY(sl_scene_load(&scene, &evaluation));
    SL_TRY(sl_scene_load_valid(&scene));
    return sl_scene_measure(&scene, request->recipe, &panel_data->measurements);
}

static SlStatus gather_from_plan(SlPanelData *panel_data, const SlRenderer *renderer,
                                 const SlRequest *request, const SlFrame *frame,
                                 const SlMonitor *monitor)
{
    SlView view = frame->view;
    bool wants_reference = request->wants_reference || view.content.compare == SL_COMPARE_WIPE ||
                           view.content.compare == SL_COMPARE_SIDE_BY_SIDE;
    if (!wants_reference && !view.panes.explains)
        return SL_OK;
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, renderer->engine, request->input, request->recipe, monitor);
    const SlNode *viewed = sl_plan_node(evaluation.plan, view.content.step);
    if (viewed && wants_reference)
        SL_TRY(paint_reference(panel_data, &evaluation, frame, viewed, &renderer->shown));
    if (viewed && view.panes.explains && view.content.step >= 0 &&
        viewed->step == view.content.step)
        SL_TRY(explain(panel_data, &evaluation, frame, viewed));
    return SL_OK;
}

SlPanelData *sl_renderer_gather_panel_data(const SlRenderer *renderer, const SlRequest *request,
                                           const SlFrame *frame, const SlMonitor *monitor)
{
    g_autoptr(SlPanelData) panel_data = g_new0(SlPanelData, 1);
    const SlScene *shown = &renderer->shown;
    if (!frame->surface || !shown->block.data)
        return g_steal_pointer(&panel_data);
    SlStatus status = sl_histogram_survey(&panel_data->histogram, shown);
    if (sl_scene_is_volume(shown)) /* the other panels are of a slice */
        return g_steal_pointer(&panel_data);
    if (status == SL_OK && frame->view.panes.has_profile && !sl_kind_holds_labels(shown->info.kind))
        status = sample_profile(panel_data, shown);
    if (status == SL_OK)
        status = measure_marks(panel_data, renderer, request, frame, monitor);
    if (status == SL_OK)
        status = gather_from_plan(panel_data, renderer, request, frame, monitor);
    /* The frame stands without them, so any other failure only leaves some out. */
    return status == SL_CANCELLED ? NULL : g_steal_pointer(&panel_data);
}
