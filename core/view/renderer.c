#include "core/view/renderer.h"

#include "core/engine/evaluate.h"
#include "core/view/colormap.h"
#include "core/view/volume-scene.h"

#include <math.h>

/* What the rays of a coarse frame should take on the CPU. */
#define COARSE_US 22000.0
#define FIRST_COARSENESS 4
#define MAX_COARSENESS 16

typedef struct {
    SlRenderer *renderer;
    const SlRequest *request;
    SlFrameFunc on_partial;
    int64_t start_us;
    int wanted_step; /* whose result is to be shown */
    SlEvaluation *evaluation;
} Job;

/* The step whose result this one reads. */
static int step_read_by(const SlRecipe *recipe, int step)
{
    int read = MAX(step - 1, SL_STEP_INPUT);
    if (step >= 0 && step < sl_recipe_length(recipe) && sl_recipe_step(recipe, step)->from)
        sl_recipe_find_name(recipe, sl_recipe_step(recipe, step)->from, step, &read);
    return read;
}

static void copy_info(SlFrame *frame, const SlScene *scene)
{
    const SlChannel *channels = scene->info.channels;
    frame->info = scene->info;
    frame->info.channels = frame->info.classes = NULL;
    frame->info.unit = g_intern_string(scene->info.unit);
    frame->channel_name =
        channels ? g_intern_string(channels[scene->view.content.channel].name) : NULL;
    for (int i = 0; i < MIN(scene->info.shape.c, SL_COMPOSITE_CHANNELS); i++)
        frame->channels[i] = (SlChannel){channels ? g_intern_string(channels[i].name) : NULL,
                                         sl_channel_color(channels, i) & 0xffffff};
    const SlChannel *classes = scene->info.classes;
    for (int i = 0; i < MIN(scene->info.class_count, SL_LISTED_CLASSES); i++) {
        frame->class_colors[i] = sl_class_color(classes, scene->info.class_count, i) & 0xffffff;
        frame->class_names[i] = classes ? g_intern_string(classes[i].name) : NULL;
    }
}

static SlFrame *frame_new(const SlEvaluation *evaluation, const SlRequest *request)
{
    SlFrame *frame = g_new0(SlFrame, 1);
    frame->recipe = sl_recipe_ref(request->recipe);
    frame->view = request->view;
    frame->asked_step = MIN(request->view.content.step, sl_recipe_length(frame->recipe) - 1);
    frame->viewport = request->viewport;
    frame->overlays = g_array_new(FALSE, FALSE, sizeof(SlOverlay));
    frame->steps = g_new0(SlStepReport, sl_recipe_length(frame->recipe));
    for (int step = 0; step < sl_recipe_length(frame->recipe); step++) {
        const SlNode *node = sl_plan_node(evaluation->plan, step);
        int culprit;
        const GError *error = sl_plan_error(evaluation->plan, step, &culprit);
        if (node)
            frame->steps[step] = (SlStepReport){.shape = node->info.shape, .kind = node->info.kind};
        else if (culprit == step)
            frame->steps[step].error = g_strdup(error->message);
    }
    return frame;
}

static void report_findings(SlFrame *frame, const SlPlan *plan, SlProvenance *provenance)
{
    for (int step = 0; step < sl_recipe_length(frame->recipe); step++) {
        const SlNode *node = sl_plan_node(plan, step);
        if (!node || node->step != step || frame->steps[step].findings)
            continue;
        const SlRecord *record = sl_provenance_find(provenance, node->key);
        frame->steps[step].findings = record ? sl_findings_ref(record->all) : NULL;
    }
}

static SlStatus paint_frame(SlFrame *frame, SlScene *scene, const SlNode *viewed)
{
    frame->viewport.stretch = sl_scene_stretch(scene);
    SL_TRY(sl_scene_paint_surface(scene, &frame->viewport, &frame->surface));
    frame->view = scene->view;
    copy_info(frame, scene);
    frame->axes = sl_scene_axes(scene);
    g_clear_pointer(&frame->numbers, g_array_unref);
    SL_TRY(sl_scene_list_numbers(scene, &frame->numbers));
    frame->data_min = scene->extremes.min;
    frame->data_max = scene->extremes.max;
    frame->shown_step = MAX(scene->node->step, SL_STEP_INPUT);
    frame->subtracted_step =
        scene->subtracted ? MAX(scene->subtracted->step, SL_STEP_INPUT) : SL_STEP_INPUT;
    frame->has_backdrop = sl_scene_choose_backdrop(scene).node != NULL;
    const SlNode *read = sl_plan_node(viewed->plan, step_read_by(frame->recipe, frame->asked_step));
    frame->is_on_input = read && read->space == scene->node->space &&
                         scene->view.content.show != SL_SHOW_SINOGRAM &&
                         scene->view.content.plane == SL_PLANE_XY && !sl_scene_is_volume(scene);
    frame->has_volume = sl_scene_could_be_volume(scene);
    if (sl_scene_is_volume(scene)) {
        const SlVolume *volume = &scene->volume;
        frame->reduction = MAX(MAX(volume->reduction.x, volume->reduction.y), volume->reduction.z);
        frame->filled = (double)volume->filled / (double)volume->shape.z;
        frame->coarseness = volume->coarseness;
    }
    g_array_unref(frame->overlays);
    frame->overlays = sl_scene_overlays(
        scene, viewed, viewed->step < 0 ? NULL : frame->steps[viewed->step].findings);
    const SlNode *scan = sl_find_scan(viewed);
    frame->has_scan = scan != NULL;
    frame->has_projections = scan && scan->info.shape.z > 1;
    frame->is_scan = scan == viewed;
    return SL_OK;
}

static void finish_frame(SlFrame *frame, const SlEvaluation *evaluation)
{
    for (int step = 0; step < sl_recipe_length(frame->recipe); step++)
        frame->steps[step].was_computed =
            evaluation->costs[step].ran_on_cpu || evaluation->costs[step].ran_on_cuda;
    frame->device = sl_engine_status(evaluation->engine);
    frame->ms = (double)(g_get_monotonic_time() - ((const Job *)evaluation->owner)->start_us) / 1e3;
}

static SlStatus paint_inset(SlFrame *frame, SlEvaluation *evaluation, const SlNode *viewed)
{
    const SlRequest *request = ((const Job *)evaluation->owner)->request;
    if (request->inset_width < 1 || request->inset_height < 1 || !viewed->input ||
        frame->is_on_input)
        return SL_OK;
    g_auto(SlScene) scene = sl_scene_choose(viewed, (SlView){.content.show = SL_SHOW_PICTURE,
                                                             .content.t = frame->view.content.t,
                                                             .content.z = frame->view.content.z});
    SL_TRY(sl_evaluate(evaluation, scene.node, scene.box, &scene.block));
    frame->inset_viewport =
        (SlViewport){.width = request->inset_width, .height = request->inset_height};
    return sl_scene_paint_surface(&scene, &frame->inset_viewport, &frame->inset);
}

/* These may have changed while a long step ran. */
static void take_latest_looks(const Job *job, SlScene *scene)
{
    const SlView *latest = &job->request->view;
    bool is_volume = sl_scene_is_volume(scene);
    scene->view.style = latest->style;
    scene->view.panes = latest->panes;
    scene->view.volume = latest->volume;
    if (!is_volume)
        scene->view.volume.mode = SL_MODE_SLICE;
    if (scene->view.content.step != job->wanted_step) {
        scene->view.style.has_range = false;
        scene->view.volume.look = (SlVolumeLook){0};
    }
}

static int choose_coarseness(const Job *job, const SlScene *scene)
{
    if (scene->block.device->is_cuda || !sl_mode_casts_rays(job->request->view.volume.mode))
        return 1;
    SlViewport size = job->request->viewport;
    double us = job->renderer->us_per_ray * size.width * size.height;
    return us > 0 ? (int)CLAMP(round(sqrt(us / COARSE_US)), 1, MAX_COARSENESS) : FIRST_COARSENESS;
}

static void learn_speed(SlRenderer *renderer, const SlScene *scene)
{
    if (sl_mode_casts_rays(scene->view.volume.mode) && !scene->block.device->is_cuda)
        renderer->us_per_ray = scene->volume.us_per_pixel;
}

/* Gives the scene the pixels of a result that is still being written, where that has them. */
static SlStatus borrow_output(const Job *job, SlScene *scene, const SlRun *run)
{
    SlBox output = run->region.output;
    if (sl_scene_is_volume(scene)) {
        SL_TRY(sl_volume_borrow(scene, job->evaluation, (SlBlock){run->output, run->device, NULL}));
        scene->volume.coarseness = choose_coarseness(job, scene);
    } else if (scene->view.content.plane != SL_PLANE_XY) {
        SL_TRY(sl_scene_cut_volume(scene, run->output, run->device));
    } else if (sl_box_contains(output, scene->box)) {
        int64_t skipped = (scene->box.z.start - output.z.start) *
                          sl_box_samples(scene->box, run->node->info.shape);
        scene->block = (SlBlock){(const float *)run->output + skipped, run->device, NULL};
    }
    return SL_OK;
}

/* Only the whole result of the step in view can be shown as a cut or a volume. No single slice
 * interrupts a volume, and neither does a helper node. */
static SlStatus publish_partial(SlEvaluation *evaluation, const SlRun *run)
{
    const Job *job = evaluation->owner;
    const SlNode *node = run->node;
    SlView view = job->request->view;
    SlBox output = run->region.output;
    bool is_viewed = view.content.step == node->step;
    bool is_whole = is_viewed && sl_box_equal(output, sl_box_whole(node->info.shape, output.t));
    if (node->step < 0 || (job->renderer->is_on_volume && !is_whole))
        return SL_OK;
    view.style.has_range &= is_viewed && view.content.compare != SL_COMPARE_DIFFERENCE;
    view.content.step = node->step;
    view.content.show = SL_SHOW_RESULT;
    view.content.plane = is_whole ? view.content.plane : SL_PLANE_XY;
    view.volume.mode = job->renderer->is_on_volume ? view.volume.mode : SL_MODE_SLICE;
    view.content.compare = SL_COMPARE_OFF;
    g_auto(SlScene) scene = sl_scene_choose(node, view);
    if (scene.box.t == output.t)
        SL_TRY(borrow_output(job, &scene, run));
    if (!scene.block.data)
        return SL_OK;

    g_autoptr(SlFrame) frame = frame_new(evaluation, job->request);
    report_findings(frame, evaluation->plan, run->entry->provenance);
    SlFindings *so_far = frame->steps[node->step].findings =
        sl_findings_snapshot(run->fitted, run->findings);
    if (!so_far)
        return SL_OUT_OF_MEMORY;
    so_far->diagnostics.ms = NAN; /* not known yet */
    so_far->diagnostics.ran_on_cuda = run->device->is_cuda;
    frame->is_partial = true;
    SL_TRY(paint_frame(frame, &scene, node));
    if (is_viewed)
        SL_TRY(paint_inset(frame, evaluation, node));
    finish_frame(frame, evaluation);
    job->on_partial(g_steal_pointer(&frame), evaluation->monitor.data);
    return SL_OK;
}

/* A volume that is being filled in, or whose fine picture is to follow. */
static SlStatus publish_volume(SlScene *loaded, void *data)
{
    const Job *job = data;
    SlEvaluation *evaluation = job->evaluation;
    SlScene scene = *loaded;
    take_latest_looks(job, &scene);
    scene.volume.coarseness = choose_coarseness(job, &scene);
    g_autoptr(SlFrame) frame = frame_new(evaluation, job->request);
    if (scene.volume.filled == scene.volume.shape.z)
        report_findings(frame, evaluation->plan, scene.block.entry->provenance);
    frame->is_partial = true;
    SL_TRY(paint_frame(frame, &scene, sl_plan_node(evaluation->plan, scene.view.content.step)));
    learn_speed(job->renderer, &scene);
    finish_frame(frame, evaluation);
    job->on_partial(g_steal_pointer(&frame), evaluation->monitor.data);
    return SL_OK;
}

static SlStatus load_scene(Job *job, SlScene *scene)
{
    if (!sl_scene_is_volume(scene) || !job->on_partial)
        return sl_scene_load(scene, job->evaluation);
    SL_TRY(sl_volume_load(scene, job->evaluation, &(SlVolumeWatcher){publish_volume, job}));
    if (choose_coarseness(job, scene) == 1)
        return SL_OK;
    SL_TRY(sl_evaluation_explain(job->evaluation, scene->node, publish_volume(scene, job)));
    job->evaluation->step = SL_STEP_DRAWING;
    return SL_OK;
}

/* Panning and zooming need not look at every pixel again. */
static void reuse_extremes(SlScene *scene, const SlScene *earlier)
{
    if (earlier->block.data && !sl_scene_is_volume(earlier) && !sl_scene_is_volume(scene) &&
        sl_key_equal(earlier->key, scene->key) && sl_box_equal(earlier->box, scene->box) &&
        earlier->view.content.channel == scene->view.content.channel) {
        scene->has_extremes = earlier->has_extremes;
        scene->is_empty = earlier->is_empty;
        scene->extremes = earlier->extremes;
        scene->patches = earlier->patches;
    }
}

static SlStatus show_step(SlFrame *frame, SlEvaluation *evaluation, int step)
{
    Job *job = evaluation->owner;
    SlRenderer *renderer = job->renderer;
    const SlRequest *request = job->request;
    const SlNode *viewed = sl_plan_node(evaluation->plan, step);
    SlView view = request->view;
    view.content.step = step;
    if (step != job->wanted_step) { /* it stands in for a step that failed */
        view.content.compare = SL_COMPARE_OFF;
        view.content.show = view.content.show == SL_SHOW_PICTURE ? SL_SHOW_AUTO : view.content.show;
    }
    g_auto(SlScene) scene = sl_scene_choose(viewed, view);
    reuse_extremes(&scene, &renderer->shown);
    sl_scene_clear(&renderer->shown);
    renderer->is_on_volume = sl_scene_is_volume(&scene);
    if (scene.view.content.show == SL_SHOW_PICTURE) {
        SL_BLOCK result = {0};
        SL_TRY(sl_evaluate(evaluation, viewed, sl_scene_viewed_box(&scene, viewed), &result));
        report_findings(frame, evaluation->plan, result.entry->provenance);
    }
    SL_TRY(load_scene(job, &scene));
    report_findings(frame, evaluation->plan, scene.block.entry->provenance);
    if (request->marks_invalid)
        SL_TRY(sl_evaluation_explain(evaluation, viewed, sl_scene_load_valid(&scene)));

    frame->viewport = request->viewport;
    take_latest_looks(job, &scene);
    SlStatus status = paint_frame(frame, &scene, viewed);
    evaluation->step = SL_STEP_INPUT;
    if (status == SL_OK)
        status = paint_inset(frame, evaluation, viewed);
    SL_TRY(sl_evaluation_explain(evaluation, viewed, status));
    learn_speed(renderer, &scene);
    renderer->width = frame->viewport.width;
    renderer->height = frame->viewport.height;
    renderer->shown = scene;
    renderer->shown.evaluation = NULL; /* these end with the plan */
    renderer->shown.info = frame->info;
    scene.block.entry = scene.valid.entry = scene.volume.survey.entry = NULL;
    return SL_OK;
}

/* Returns the step to try instead. */
static int note_failure(SlFrame *frame, int step, int culprit, const GError *error)
{
    if (!frame->error)
        frame->error = g_strdup(error->message);
    if (culprit >= 0 && !frame->steps[culprit].error)
        frame->steps[culprit].error = g_strdup(error->message);
    g_clear_pointer(&frame->surface, cairo_surface_destroy);
    return culprit >= 0 ? MIN(step, culprit) - 1 : (step >= 0 ? SL_STEP_INPUT : step - 1);
}

SlFrame *sl_renderer_render(SlRenderer *renderer, const SlRequest *request,
                            const SlMonitor *monitor, SlFrameFunc on_partial)
{
    SlEngine *engine = renderer->engine;
    int step =
        CLAMP(request->view.content.step, SL_STEP_INPUT, sl_recipe_length(request->recipe) - 1);
    if (request->view.content.show == SL_SHOW_INPUT)
        step = step_read_by(request->recipe, step);
    sl_engine_want_columns(engine, request->columns);
    g_auto(SlEvaluation) evaluation;
    Job job = {renderer, request, on_partial, g_get_monotonic_time(), step, &evaluation};
    renderer->is_on_volume = false;
    sl_evaluation_begin(&evaluation, engine, request->input, request->recipe, monitor);
    const SlPlan *plan = evaluation.plan;
    evaluation.owner = &job;
    evaluation.publish = on_partial ? publish_partial : NULL;

    g_autoptr(SlFrame) frame = frame_new(&evaluation, request);
    while (step >= SL_STEP_INPUT) {
        if (!sl_plan_node(plan, step)) {
            int culprit;
            const GError *error = sl_plan_error(plan, step, &culprit);
            if (error->code == SL_ERROR_CANCELLED)
                return NULL;
            step = note_failure(frame, step, culprit, error);
            continue;
        }
        SlStatus status = show_step(frame, &evaluation, step);
        if (status == SL_CANCELLED)
            return NULL;
        if (status == SL_OK)
            break;
        if (status != SL_DEVICE_LOST || !sl_engine_abandon_gpu(engine))
            step = note_failure(frame, step, evaluation.failed_step, evaluation.error);
        g_clear_error(&evaluation.error);
    }
    finish_frame(frame, &evaluation);
    return g_steal_pointer(&frame);
}

SlFrame *sl_render_frame(SlEngine *engine, const SlRequest *request, const SlMonitor *monitor)
{
    g_auto(SlRenderer) renderer = {.engine = engine};
    return sl_renderer_render(&renderer, request, monitor, NULL);
}

void sl_renderer_clear(SlRenderer *renderer)
{
    sl_scene_clear(&renderer->shown);
}

SlProbe sl_renderer_probe(const SlRenderer *renderer, int64_t x, int64_t y)
{
    const SlScene *scene = &renderer->shown;
    SlShape shape = scene->info.shape;
    SlProbe probe = {.x = x, .y = y};
    if (scene->block.data && sl_scene_is_volume(scene)) {
        probe.count = x >= 0 && x < renderer->width && y >= 0 && y < renderer->height &&
                      sl_volume_pick(scene, renderer->width, renderer->height,
                                     (SlPoint){(double)x, (double)y}, &probe.voxel, probe.values);
        return probe;
    }
    if (!scene->block.data || x < 0 || x >= shape.x || y < 0 || y >= shape.y)
        return probe;
    union {
        float value;
        uint32_t label;
    } samples[SL_PROBE_CHANNELS];
    int count = sl_scene_plane_count(scene) > 1 ? (int)MIN(shape.c, SL_PROBE_CHANNELS) : 1;
    SlCopy copy = {samples,         (const float *)sl_scene_planes(scene) + y * shape.x + x,
                   sizeof *samples, (size_t)count,
                   sizeof *samples, (size_t)(shape.x * shape.y) * sizeof *samples};
    if (scene->block.device->methods->copy(scene->block.device, &copy) != SL_OK)
        return probe;
    float is_valid = 1;
    if (scene->valid.data && sl_device_copy(scene->valid.device, &is_valid,
                                            (const float *)scene->valid.data + y * shape.x + x,
                                            sizeof is_valid) != SL_OK)
        return probe;
    probe.is_outside = is_valid == 0;
    probe.count = count;
    for (int i = 0; i < count; i++)
        probe.values[i] =
            sl_kind_holds_labels(scene->info.kind) ? (double)samples[i].label : samples[i].value;
    return probe;
}
