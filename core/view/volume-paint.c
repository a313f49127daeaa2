/* From a volume's view to rays. Each channel is cast alone, and their light is added. */
#include "core/view/camera.h"
#include "core/view/colormap.h"
#include "core/view/volume-levels.h"
#include "core/view/volume-scene.h"
#include "kernels/render/kernels.h"

G_STATIC_ASSERT(SL_MAX_HIDDEN < SL_RAY_MAX_HIDDEN);

#define BACKGROUND 0xff000000U
/* Around a slice, as on the canvas. Channels that are added keep black. */
#define BESIDE_SLICE 0xff303034U
/* A surface has this colour of the map. */
#define SURFACE_LEVEL 235
/* An opacity is that of a layer of this share of the volume's diagonal. */
#define LAYER_SHARE (1.0 / 32)
/* A voxel that is at least so many rays wide gets two samples. */
#define WIDE_VOXEL 1.5

static SlRayVector narrow(SlVector vector)
{
    return (SlRayVector){(float)vector.x, (float)vector.y, (float)vector.z};
}

static SlVector reduction_of(const SlScene *scene)
{
    SlShrinkage by = scene->volume.reduction;
    return (SlVector){by.x, by.y, by.z};
}

/* From a position in the volume's voxels to one in those of its copy. */
static SlVector to_copy(const SlScene *scene, SlVector position)
{
    const SlVector half = {0.5, 0.5, 0.5};
    return sl_vector_advance(
        sl_vector_divide(sl_vector_advance(position, half, 1), reduction_of(scene)), half, -1);
}

static void aim_clipping_plane(SlCastRays *job, const SlScene *scene, const SlVolumeSpace *space)
{
    const SlVolumeView *view = &scene->view.volume;
    if (!(view->clip > 0))
        return;
    SlVector normal = sl_orientation_axes(view->plane).forward;
    double depth = (view->clip - 0.5) * sl_box_length_along(sl_space_sides(space), normal);
    SlVector on_plane = to_copy(scene, sl_space_to_voxels(space, sl_vector_scale(normal, depth)));
    normal = sl_vector_multiply(normal, sl_vector_multiply(space->voxel, reduction_of(scene)));
    job->clip = narrow(normal);
    job->clip_offset = (float)sl_vector_dot(normal, on_plane);
}

/* The picture starts at `corner`, and each of its pixels is `spacing` of the pane's wide. */
static void aim(SlCastRays *job, const SlScene *scene, const SlVolumeSpace *space,
                const SlPane *pane, SlPoint corner, double spacing)
{
    SlVector voxel = sl_vector_multiply(space->voxel, reduction_of(scene));
    SlViewAxes axes = pane->axes;
    double pixel = spacing / pane->zoom;
    job->origin =
        narrow(to_copy(scene, sl_space_to_voxels(space, sl_pane_unproject(pane, corner))));
    job->right = narrow(sl_vector_divide(sl_vector_scale(axes.right, pixel), voxel));
    job->down = narrow(sl_vector_divide(sl_vector_scale(axes.down, pixel), voxel));
    job->forward = narrow(sl_vector_divide(axes.forward, voxel));
    job->density = narrow(sl_vector_divide((SlVector){1, 1, 1}, voxel));
    job->end = narrow(to_copy(scene, sl_vector_advance(space->counts, (SlVector){1, 1, 1}, -0.5)));
    job->end.z = fminf(job->end.z, (float)scene->volume.filled - 0.5F);
    job->radius = (float)(sl_space_diagonal(space) / 2);
    job->substeps = fmin(fmin(voxel.x, voxel.y), voxel.z) >= WIDE_VOXEL * pixel ? 2 : 1;
    /* From above the viewer's left shoulder. */
    job->to_viewer = narrow(sl_vector_scale(axes.forward, -1));
    job->to_light = narrow(sl_vector_advance(
        sl_vector_advance(sl_vector_scale(axes.forward, -0.64), axes.right, -0.48), axes.down,
        -0.6));
    aim_clipping_plane(job, scene, space);
}

/* A layer lets 1 - a through, so a step of a share s of it lets (1 - a)^s through. */
static void fill_opacity(SlCastRays *job, const SlScene *scene)
{
    const SlStyle *style = &scene->view.style;
    double layers = sl_ray_step(job) / (2 * job->radius * LAYER_SHARE);
    int first = SL_PALETTE_SIZE, last = -1;
    for (int level = 0; level < SL_PALETTE_SIZE; level++) {
        double opacity = sl_volume_look_opacity(&scene->view.volume.look, level / 255.0);
        job->tables.opacity[level] = (float)(1 - pow(1 - opacity, layers));
        first = opacity > 0 ? MIN(first, level) : first;
        last = opacity > 0 ? level : last;
    }
    double width = style->high > style->low ? (style->high - style->low) / 255 : 1;
    job->clear_below = first == 0 ? -INFINITY : (float)(style->low + (first - 1) * width);
    job->clear_above = last == 255 ? INFINITY : (float)(style->low + (last + 1) * width);
}

static void describe_objects(SlCastRays *job, const SlScene *scene)
{
    const SlVolumeLook *look = &scene->view.volume.look;
    job->mode = SL_RAYS_OBJECTS;
    job->object_opacity = scene->view.volume.mode == SL_MODE_TRANSLUCENT ? 0 : 1;
    for (int i = 0; i < look->opacity_count; i++)
        job->object_opacity = fmaxf(job->object_opacity, (float)look->opacity[i]);
    if (scene->info.kind != SL_KIND_CLASSES || !look->shows_class_zero)
        job->hidden[job->hidden_count++] = 0;
    for (int i = 0; i < look->hidden_count; i++)
        job->hidden[job->hidden_count++] = look->hidden[i];
}

static void fill_palette(SlCastRays *job, const SlScene *scene, int64_t channel)
{
    uint32_t *palette = job->tables.palette;
    bool are_classes = scene->info.kind == SL_KIND_CLASSES;
    if (sl_kind_holds_labels(scene->info.kind)) {
        for (uint32_t label = 0; label < SL_PALETTE_SIZE; label++)
            palette[label] = sl_class_color(are_classes ? scene->info.classes : NULL,
                                            scene->info.class_count, label);
    } else if (job->mode == SL_RAYS_OBJECTS) {
        for (int i = 0; i < SL_PALETTE_SIZE; i++)
            palette[i] = SL_MASK_COLOR;
    } else if (scene->view.content.is_composite) {
        sl_colormap_fill_tint(scene->channel_color, palette);
    } else if (sl_scene_plane_count(scene) > 1) {
        sl_colormap_fill_tint(0xff0000U >> 8 * channel, palette);
    } else {
        sl_colormap_fill(scene->view.style.colormap, palette);
    }
    job->surface_color = palette[SURFACE_LEVEL];
}

/* All but the picture. The scene's view is resolved. */
static SlCastRays describe_job(const SlScene *scene, int64_t channel, const SlPaneLayout *layout,
                               int pane, SlPoint corner, double spacing)
{
    static const SlRayMode modes[] = {[SL_MODE_ORTHO] = SL_RAYS_PLANE,
                                      [SL_MODE_MAXIMUM] = SL_RAYS_MAXIMUM,
                                      [SL_MODE_SURFACE] = SL_RAYS_SURFACE,
                                      [SL_MODE_TRANSLUCENT] = SL_RAYS_TRANSLUCENT};
    const SlStyle *style = &scene->view.style;
    double span = style->high - style->low;
    SlCastRays job = {
        .grid = sl_volume_grid(scene, channel),
        .bricks = sl_volume_bricks(scene, channel),
        .mode = modes[scene->view.volume.mode],
        .rays_per_side = 1,
        .is_nearest = pane != SL_PANE_OBLIQUE || scene->info.kind == SL_KIND_MASK,
        .low = (float)style->low,
        .gain = span > 0 ? (float)fmin(255 / span, FLT_MAX) : 1,
        .gamma = style->gamma == 1 ? 0 : (float)style->gamma,
        .log_ratio = (float)sl_style_log_ratio(style),
        .level = (float)scene->view.volume.look.level,
        .background = BACKGROUND,
        .slot = (int)(channel - sl_volume_channels(scene).start),
    };
    aim(&job, scene, &layout->space, &layout->panes[pane], corner, spacing);
    if (sl_volume_shows_objects(scene))
        describe_objects(&job, scene);
    if (job.mode == SL_RAYS_TRANSLUCENT)
        fill_opacity(&job, scene);
    if (scene->volume.filled == scene->volume.shape.z)
        memcpy(&job.stamp, sl_key_mix(scene->key, &channel, sizeof channel).bytes,
               sizeof job.stamp);
    return job;
}

/* A picture that is `coarseness` times narrower than the layout. */
typedef struct {
    SlPaneLayout layout;
    int coarseness, width, height;
    bool is_of_objects; /* all else stays 0 */
} Target;

static size_t count_pixels(const Target *target)
{
    return (size_t)target->width * (size_t)target->height;
}

static void clear_background(SlCastRays *job)
{
    job->background = job->tables.palette[0] = 0;
    if (!job->grid.holds_labels)
        job->tables.palette[SL_PALETTE_SIZE - 1] = SL_MASK_COLOR;
}

static SlStatus cast_channel(const SlScene *scene, int64_t channel, const Target *target,
                             uint32_t *pixels)
{
    for (int i = 0; i < target->layout.count; i++) {
        cairo_rectangle_int_t place = target->layout.panes[i].place;
        if (place.width == 0 || place.height == 0)
            continue;
        SlCastRays job = describe_job(scene, channel, &target->layout, i,
                                      (SlPoint){place.x, place.y}, target->coarseness);
        fill_palette(&job, scene, channel);
        if (job.mode == SL_RAYS_PLANE && sl_volume_channels(scene).count == 1)
            job.background = BESIDE_SLICE;
        if (target->is_of_objects)
            clear_background(&job);
        job.rays_per_side = scene->volume.is_antialiased && job.mode != SL_RAYS_PLANE ? 2 : 1;
        job.result = pixels + (int64_t)place.y * target->width + place.x;
        job.result_width = (int)sl_divide_up(place.width, target->coarseness);
        job.result_height = (int)sl_divide_up(place.height, target->coarseness);
        job.result_stride = target->width;
        SL_TRY(sl_kernel_cast_rays(scene->block.device, &job));
    }
    return SL_OK;
}

static SlStatus resolve(SlScene *scene)
{
    SL_TRY(sl_scene_resolve_range(scene));
    return sl_volume_resolve_look(scene);
}

/* `asked` is the view before it was resolved, from which each channel of a composite starts. */
static SlStatus cast_channels(const SlScene *scene, const SlView *asked, const Target *target,
                              uint32_t *pixels)
{
    SlSpan channels = sl_volume_channels(scene);
    if (channels.count == 1)
        return cast_channel(scene, channels.start, target, pixels);
    g_autofree uint32_t *layer = g_try_new0(uint32_t, count_pixels(target));
    if (!layer)
        return SL_OUT_OF_MEMORY;
    for (size_t i = 0; i < count_pixels(target); i++)
        pixels[i] = BACKGROUND;
    for (int channel = 0; channel < channels.count; channel++) {
        SlScene one = *scene;
        if (scene->view.content.is_composite) {
            if (asked->style.hidden_channels >> channel & 1)
                continue;
            one.view = *asked;
            one.has_extremes = false;
            one.channel_color = sl_channel_color(scene->info.channels, channel);
            sl_view_choose_channel(&one.view, channel);
            SL_TRY(resolve(&one));
        }
        SL_TRY(cast_channel(&one, channel, target, layer));
        sl_add_light(pixels, layer, count_pixels(target));
    }
    return SL_OK;
}

static void enlarge(cairo_t *cr, uint32_t *pixels, const Target *target)
{
    cairo_surface_t *coarse =
        cairo_image_surface_create_for_data((unsigned char *)pixels, CAIRO_FORMAT_ARGB32,
                                            target->width, target->height, 4 * target->width);
    cairo_scale(cr, target->coarseness, target->coarseness);
    cairo_set_source_surface(cr, coarse, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_BILINEAR);
    cairo_pattern_set_extend(cairo_get_source(cr), CAIRO_EXTEND_PAD);
    cairo_set_operator(cr, CAIRO_OPERATOR_SOURCE);
    cairo_paint(cr);
    cairo_surface_destroy(coarse);
}

static SlStatus cast_picture(SlScene *scene, const SlView *asked, const Target *target,
                             uint32_t *pixels)
{
    int64_t start_us = g_get_monotonic_time();
    SL_TRY(cast_channels(scene, asked, target, pixels));
    scene->volume.us_per_pixel =
        (double)(g_get_monotonic_time() - start_us) / (double)count_pixels(target);
    return SL_OK;
}

SlStatus sl_volume_paint(SlScene *scene, int width, int height, uint32_t *pixels)
{
    SlView asked = scene->view;
    SL_TRY(resolve(scene));
    int coarseness = sl_mode_casts_rays(asked.volume.mode) ? MAX(scene->volume.coarseness, 1) : 1;
    Target target = {sl_pane_layout(&scene->info, &asked.volume, width, height), coarseness,
                     (int)sl_divide_up(width, coarseness), (int)sl_divide_up(height, coarseness),
                     false};
    if (target.layout.count > 1) /* for the gaps between the panes */
        memset(pixels, 0, count_pixels(&target) * sizeof *pixels);
    if (coarseness == 1)
        return cast_picture(scene, &asked, &target, pixels);
    g_autofree uint32_t *coarse = g_try_new(uint32_t, count_pixels(&target));
    SL_TRY(coarse ? cast_picture(scene, &asked, &target, coarse) : SL_OUT_OF_MEMORY);
    cairo_t *cr = sl_draw_on_pixels(pixels, width, height);
    enlarge(cr, coarse, &target);
    return sl_finish_drawing(cr);
}

SlStatus sl_volume_paint_objects(const SlScene *scene, int width, int height, uint32_t *objects)
{
    SlScene plain = *scene;
    plain.view.style = (SlStyle){.high = 1};
    Target target = {sl_pane_layout(&scene->info, &scene->view.volume, width, height), 1, width,
                     height, true};
    memset(objects, 0, count_pixels(&target) * sizeof *objects);
    return cast_channel(&plain, scene->view.content.channel, &target, objects);
}

bool sl_volume_pick(const SlScene *scene, int width, int height, SlPoint pixel, SlVector *voxel,
                    double *value)
{
    SlPaneLayout layout = sl_pane_layout(&scene->info, &scene->view.volume, width, height);
    int index = sl_pane_layout_find(&layout, pixel);
    SlSpan drawn = sl_volume_channels(scene);
    int64_t channel = MIN(scene->view.content.channel, sl_span_end(drawn) - 1);
    SlCastRays job = describe_job(scene, channel, &layout, index, pixel, 1);
    SlRayHit hit;
    job.hit = &hit;
    if (sl_kernel_cast_rays(scene->block.device, &job) != SL_OK || isnan(hit.t))
        return false;
    const SlPane *pane = &layout.panes[index];
    SlVector at =
        sl_vector_advance(sl_pane_unproject(pane, (SlPoint){pixel.x + 0.5, pixel.y + 0.5}),
                          pane->axes.forward, hit.t);
    *voxel = sl_space_snap(&layout.space, sl_space_to_voxels(&layout.space, at));
    SlSample32 sample = {.label = hit.label};
    int64_t nearest = sl_grid_nearest(&job.grid, narrow(to_copy(scene, *voxel)));
    if (job.mode != SL_RAYS_OBJECTS &&
        sl_device_copy(scene->block.device, &sample, (const float *)job.grid.voxels + nearest,
                       sizeof sample) != SL_OK)
        return false;
    *value = job.grid.holds_labels ? (double)sample.label : sample.value;
    return true;
}
