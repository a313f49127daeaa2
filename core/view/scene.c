#include "core/view/scene.h"

#include "core/engine/plan.h"
#include "core/view/colormap.h"

static bool reconstructs(const SlNode *node)
{
    return node->op && node->op->expects == SL_KIND_PROJECTIONS && node->space == node;
}

const SlNode *sl_find_scan(const SlNode *node)
{
    while (node && node->info.kind != SL_KIND_PROJECTIONS && !reconstructs(node))
        node = node->input;
    if (node && node->info.kind != SL_KIND_PROJECTIONS)
        node = node->input;
    return node && node->info.shape.c == 1 ? node : NULL;
}

static SlShow resolve_show(const SlNode *viewed, SlView view)
{
    const SlNode *scan = sl_find_scan(viewed);
    bool is_possible = view.content.show == SL_SHOW_PICTURE      ? viewed->input != NULL
                       : view.content.show == SL_SHOW_PROJECTION ? scan && scan->info.shape.z > 1
                       : view.content.show == SL_SHOW_SINOGRAM
                           ? scan != NULL
                           : view.content.show == SL_SHOW_RESULT;
    if (is_possible)
        return view.content.show;
    if (viewed->op && viewed->op->draws_on_input && view.content.overlays &&
        view.content.compare != SL_COMPARE_DIFFERENCE)
        return SL_SHOW_PICTURE;
    return viewed->needs_whole_sinograms && scan == viewed ? SL_SHOW_SINOGRAM : SL_SHOW_RESULT;
}

static const SlNode *node_shown(const SlNode *viewed, SlShow show)
{
    if (show == SL_SHOW_PICTURE)
        return viewed->input ? viewed->input->space : viewed;
    if (show == SL_SHOW_RESULT)
        return viewed;
    const SlNode *scan = sl_find_scan(viewed);
    while (show == SL_SHOW_PROJECTION && scan->needs_whole_sinograms)
        scan = scan->input;
    return scan;
}

/* The shape in which a volume is seen along another axis, whose length becomes the depth. */
static void turn_to_plane(SlImageInfo *info, SlPlane plane)
{
    SlShape shape = info->shape;
    SlPixelSize size = info->pixel_size;
    bool is_xz = plane == SL_PLANE_XZ;
    info->shape =
        (SlShape){shape.t, is_xz ? shape.y : shape.x, shape.c, shape.z, is_xz ? shape.x : shape.y};
    info->pixel_size = (SlPixelSize){is_xz ? size.x : size.y, size.z, is_xz ? size.y : size.x};
}

static bool is_volume(const SlNode *node, SlShow show)
{
    return (show == SL_SHOW_RESULT || show == SL_SHOW_PICTURE) && node->info.shape.z > 1 &&
           node->info.kind != SL_KIND_PROJECTIONS;
}

bool sl_scene_could_be_volume(const SlScene *scene)
{
    return is_volume(scene->node, scene->view.content.show);
}

/* What lies on the pixels of a slice has no place in a volume. */
static void choose_mode(SlView *view, const SlNode *node)
{
    if (!is_volume(node, view->content.show))
        view->volume.mode = SL_MODE_SLICE;
    if (view->volume.mode == SL_MODE_SLICE)
        return;
    view->content.plane = SL_PLANE_XY;
    view->content.compare = SL_COMPARE_OFF;
    view->content.is_composite &= view->content.channel < SL_COMPOSITE_CHANNELS;
}

static SlScene choose_alone(const SlNode *viewed, SlView view)
{
    view.content.show = resolve_show(viewed, view);
    const SlNode *node = node_shown(viewed, view.content.show);
    choose_mode(&view, node);
    SlScene scene = {.node = node, .key = node->key, .info = node->info};
    scene.info.angles = NULL;
    scene.info.flats = scene.info.darks = NULL;
    SlShape *shape = &scene.info.shape;
    bool is_turned = view.content.show == SL_SHOW_SINOGRAM && shape->z > 1;
    if (is_turned) {
        *shape = (SlShape){shape->t, shape->y, 1, shape->z, shape->x};
        scene.info.kind = SL_KIND_SINOGRAM;
    }
    if (view.content.show != SL_SHOW_RESULT || shape->z == 1 ||
        node->info.kind == SL_KIND_PROJECTIONS)
        view.content.plane = SL_PLANE_XY;
    if (view.content.plane != SL_PLANE_XY)
        turn_to_plane(&scene.info, view.content.plane);
    view.content.is_composite &=
        shape->c > 1 && !scene.info.is_color && !sl_kind_holds_labels(scene.info.kind);
    view.content.t = CLAMP(view.content.t, 0, shape->t - 1);
    view.content.z = sl_content_slice(&view.content, shape->z);
    view.content.depth = 0;
    view.content.channel = CLAMP(view.content.channel, 0, shape->c - 1);
    scene.view = view;
    scene.channel_color = sl_channel_color(scene.info.channels, (int)view.content.channel);
    scene.box = is_turned ? (SlBox){view.content.t, {0, shape->y}, {view.content.z, 1}}
                          : sl_box_slice(*shape, view.content.t, view.content.z);
    if (sl_scene_is_volume(&scene))
        scene.box = sl_box_whole(*shape, view.content.t);
    if (view.content.plane != SL_PLANE_XY) {
        scene.box = sl_box_whole(node->info.shape, view.content.t);
        if (view.content.plane == SL_PLANE_XZ)
            scene.box.y = (SlSpan){view.content.z, 1};
        scene.key = sl_key_mix(scene.key, (const int64_t[]){view.content.plane, view.content.z},
                               2 * sizeof view.content.z);
    }
    return scene;
}

SlScene sl_scene_choose_reference(const SlScene *scene, const SlNode *viewed)
{
    SlView view = scene->view;
    const SlNode *node =
        viewed->input && viewed->step == view.content.step ? viewed->input : viewed;
    if (view.content.reference >= SL_STEP_INPUT &&
        sl_plan_node(viewed->plan, view.content.reference))
        node = sl_plan_node(viewed->plan, view.content.reference);
    if (view.content.show == SL_SHOW_PICTURE)
        view.content.show = SL_SHOW_RESULT;
    view.content.depth = scene->info.shape.z;
    view.content.compare = SL_COMPARE_OFF;
    view.volume.mode = SL_MODE_SLICE;
    SlScene reference = choose_alone(node, view);
    /* What goes with a slice of a reconstruction is its sinogram, and not some projection. */
    if (view.content.show == SL_SHOW_RESULT && node->info.kind == SL_KIND_PROJECTIONS &&
        (scene->info.kind != SL_KIND_PROJECTIONS || node->needs_whole_sinograms)) {
        view.content.show = SL_SHOW_SINOGRAM;
        reference = choose_alone(node, view);
    }
    return reference;
}

static bool can_subtract(const SlScene *scene, const SlScene *reference)
{
    return sl_shape_equal(scene->info.shape, reference->info.shape) &&
           sl_box_equal(scene->box, reference->box) &&
           scene->view.content.plane == reference->view.content.plane;
}

SlScene sl_scene_choose(const SlNode *viewed, SlView view)
{
    SlScene scene = choose_alone(viewed, view);
    if (scene.view.content.compare != SL_COMPARE_DIFFERENCE)
        return scene;
    SlScene reference = sl_scene_choose_reference(&scene, viewed);
    if (!can_subtract(&scene, &reference)) {
        scene.view.content.compare = SL_COMPARE_OFF;
        return scene;
    }
    scene.subtracted = reference.node;
    scene.key = sl_key_mix(scene.key, &reference.key, sizeof reference.key);
    scene.info.kind = SL_KIND_INTENSITY;
    scene.info.black = scene.info.white = 0;
    scene.view.content.is_composite = false;
    return scene;
}

SlScene sl_scene_choose_upstream(const SlScene *scene, const SlNode *upstream)
{
    SlView view = scene->view;
    view.content.step = MAX(upstream->step, SL_STEP_INPUT);
    view.content.show = SL_SHOW_RESULT;
    view.volume.look = (SlVolumeLook){0};
    sl_style_forget_ranges(&view.style);
    return choose_alone(upstream, view);
}

/* The earliest on the same pixels, but not from before the channel was picked. */
SlScene sl_scene_choose_backdrop(const SlScene *scene)
{
    const SlNode *found = NULL;
    for (const SlNode *node = scene->node->input; node && node->space == scene->node->space;
         node = node->input) {
        if (found && node->info.shape.c != found->info.shape.c)
            break;
        if (node->info.kind == SL_KIND_INTENSITY || node->info.kind == SL_KIND_VOLUME)
            found = node;
    }
    bool has_objects = sl_kind_is_segmentation(scene->info.kind);
    bool is_unfinished = scene->volume.filled < scene->volume.shape.z;
    if (!found || !has_objects || sl_mode_casts_rays(scene->view.volume.mode) || is_unfinished)
        return (SlScene){0};
    SlView view = scene->view;
    view.content.show = SL_SHOW_RESULT;
    sl_style_forget_ranges(&view.style);
    return choose_alone(found, view);
}

void sl_scene_clear(SlScene *scene)
{
    sl_block_release(&scene->block);
    sl_block_release(&scene->valid);
    sl_block_release(&scene->volume.survey);
}

SlBox sl_scene_viewed_box(const SlScene *scene, const SlNode *viewed)
{
    SlShape shape = viewed->info.shape;
    bool shares_slices = shape.z == scene->info.shape.z;
    return sl_box_slice(shape, scene->view.content.t,
                        shares_slices ? scene->view.content.z : shape.z / 2);
}

int sl_scene_plane_count(const SlScene *scene)
{
    return scene->info.is_color && scene->info.shape.c >= 3 ? 3 : 1;
}

const void *sl_scene_planes(const SlScene *scene)
{
    int64_t first = sl_scene_plane_count(scene) > 1 ? 0 : scene->view.content.channel;
    return (const float *)scene->block.data + first * scene->info.shape.y * scene->info.shape.x;
}

double sl_scene_stretch(const SlScene *scene)
{
    SlPixelSize size = scene->info.pixel_size;
    return scene->view.content.plane != SL_PLANE_XY && size.x > 0 && size.y > 0 ? size.y / size.x
                                                                                : 0;
}

GArray *sl_scene_overlays(const SlScene *scene, const SlNode *viewed, const SlFindings *findings)
{
    GArray *overlays = g_array_new(FALSE, FALSE, sizeof(SlOverlay));
    if (!findings || scene->view.content.show == SL_SHOW_SINOGRAM || sl_scene_is_volume(scene) ||
        scene->view.content.plane != SL_PLANE_XY)
        return overlays;
    for (int64_t i = 0; i < findings->results.overlays.count; i++) {
        SlOverlay overlay = findings->results.overlays.items[i];
        const SlNode *space = overlay.is_on_input ? viewed->input->space : viewed->space;
        if (space == scene->node->space && (overlay.z < 0 || overlay.z == scene->view.content.z))
            g_array_append_val(overlays, overlay);
    }
    return overlays;
}
