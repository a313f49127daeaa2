/* From a scene's values to colours. Each layer is rendered where its pixels lie, and the layers are
 * joined on the host, at the size of the viewport. */
#include "core/view/colormap.h"
#include "core/view/display-range.h"
#include "core/view/volume-marks.h"
#include "core/view/volume-scene.h"
#include "kernels/render/kernels.h"

#define TINT_PERCENT 40
#define MIN_CONTRAST 64 /* in levels of luminance */
#define UNSURE_COLOR 0xffff00ffU
/* Outlines are a pixel wide in viewports up to this size, and thicken in larger ones. */
#define OUTLINE_SCALE_SIDE 700

SlStatus sl_scene_resolve_range(SlScene *scene)
{
    SlView *view = &scene->view;
    SL_TRY(sl_scene_find_extremes(scene));
    if (scene->subtracted && view->style.colormap == 0) /* grey would hide the sign */
        view->style.colormap = sl_colormap_find("blue-red", NULL);
    if (view->style.has_range)
        return SL_OK;
    view->style.low = scene->info.black;
    view->style.high = scene->info.white;
    if (sl_kind_holds_labels(scene->info.kind))
        return SL_OK;
    if (view->style.trims || !(scene->info.black < scene->info.white))
        SL_TRY(sl_find_display_range(scene, &view->style.low, &view->style.high));
    if (scene->subtracted) {
        double reach = fmax(-view->style.low, view->style.high);
        view->style.high = reach > 0 ? reach : 1;
        view->style.low = -view->style.high;
    }
    return SL_OK;
}

/* All but the palette. */
static SlRender describe_job(const SlScene *scene, const SlViewport *viewport, uint32_t *pixels)
{
    double left = 0, top = 0, span = scene->view.style.high - scene->view.style.low;
    sl_viewport_to_image(viewport, &left, &top);
    SlRender job = {
        .source = sl_scene_planes(scene),
        .width = (int)scene->info.shape.x,
        .height = (int)scene->info.shape.y,
        .mode = sl_scene_plane_count(scene) > 1 ? SL_RENDER_COLOR : SL_RENDER_SCALAR,
        .low = (float)scene->view.style.low,
        .gain = span != 0 ? (float)CLAMP(255 / span, -FLT_MAX, FLT_MAX) : 1,
        .result_width = viewport->width,
        .result_height = viewport->height,
        .left = left + 0.5,
        .top = top + 0.5,
        .step = 1 / viewport->zoom,
        .stretch = viewport->stretch,
        .gamma = scene->view.style.gamma == 1 ? 0 : (float)scene->view.style.gamma,
        .log_ratio = (float)sl_style_log_ratio(&scene->view.style),
    };
    job.result = pixels;
    job.valid = scene->valid.data;
    if (sl_kind_holds_labels(scene->info.kind)) {
        job.mode = SL_RENDER_LABELS;
        for (uint32_t label = 0; label < SL_PALETTE_SIZE; label++)
            job.palette[label] =
                sl_class_color(scene->info.kind == SL_KIND_CLASSES ? scene->info.classes : NULL,
                               scene->info.class_count, label);
    }
    return job;
}

static SlStatus render(const SlScene *scene, const SlRender *job)
{
    return sl_kernel_render(scene->block.device, job);
}

static size_t count_pixels(const SlViewport *viewport)
{
    return (size_t)viewport->width * (size_t)viewport->height;
}

static SlStatus paint_composite(const SlScene *scene, const SlViewport *viewport, uint32_t *pixels)
{
    g_autofree uint32_t *layer = g_try_new(uint32_t, count_pixels(viewport));
    if (!layer)
        return SL_OUT_OF_MEMORY;
    memset(pixels, 0, count_pixels(viewport) * sizeof *pixels);
    for (int channel = 0; channel < MIN(scene->info.shape.c, SL_COMPOSITE_CHANNELS); channel++) {
        SlScene one = *scene;
        one.has_extremes = channel == scene->view.content.channel;
        sl_view_choose_channel(&one.view, channel);
        SL_TRY(sl_scene_resolve_range(&one));
        SlRender job = describe_job(&one, viewport, layer);
        sl_colormap_fill_tint(sl_channel_color(scene->info.channels, channel), job.palette);
        if (channel > 0)
            job.valid = NULL;
        if (scene->view.style.hidden_channels >> channel & 1)
            job.gain = 0;
        SL_TRY(render(scene, &job));
        sl_add_light(pixels, layer, count_pixels(viewport));
    }
    return SL_OK;
}

static void add_tint(uint32_t *pixels, const uint32_t *objects, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t *under = (uint8_t *)&pixels[i];
        const uint8_t *over = (const uint8_t *)&objects[i];
        for (size_t byte = 0; objects[i] && byte < sizeof *pixels; byte++)
            under[byte] = (under[byte] * (100 - TINT_PERCENT) + over[byte] * TINT_PERCENT) / 100;
    }
}

static int luminance(uint32_t color)
{
    return (int)(2 * (color >> 16 & 0xff) + 7 * (color >> 8 & 0xff) + (color & 0xff)) / 10;
}

static bool is_near_other(const uint32_t *objects, const SlViewport *size, int x, int y, int reach)
{
    const uint32_t *row = objects + (int64_t)y * size->width;
    return row[x] != objects[(int64_t)MAX(y - reach, 0) * size->width + x] ||
           row[x] != objects[(int64_t)MIN(y + reach, size->height - 1) * size->width + x] ||
           row[x] != row[MAX(x - reach, 0)] || row[x] != row[MIN(x + reach, size->width - 1)];
}

/* The rim inside each object. Where the picture is about as bright as the rim, a line of black or
 * white lies within it. */
static void add_outlines(uint32_t *pixels, const uint32_t *objects, const SlViewport *size)
{
    int reach = MAX(size->width, size->height) / OUTLINE_SCALE_SIDE + 1;
    for (int y = 0; y < size->height; y++) {
        for (int x = 0; x < size->width; x++, pixels++) {
            uint32_t own = objects[(int64_t)y * size->width + x];
            if (own && is_near_other(objects, size, x, y, reach))
                *pixels = own;
            else if (own && is_near_other(objects, size, x, y, reach + 1) &&
                     abs(luminance(own) - luminance(*pixels)) < MIN_CONTRAST)
                *pixels = luminance(own) > UINT8_MAX / 3 ? 0xff000000U : 0xffffffffU;
        }
    }
}

/* In their colours, and 0 elsewhere. */
static SlStatus render_objects(const SlScene *scene, const SlViewport *viewport, uint32_t *objects)
{
    if (sl_scene_is_volume(scene))
        return sl_volume_paint_objects(scene, viewport->width, viewport->height, objects);
    SlScene plain = *scene;
    plain.view = (SlView){.content.channel = scene->view.content.channel, .style.high = 1};
    SlRender job = describe_job(&plain, viewport, objects);
    job.valid = NULL;
    job.palette[0] = 0;
    for (int level = SL_PALETTE_SIZE / 2; job.mode != SL_RENDER_LABELS && level < SL_PALETTE_SIZE;
         level++)
        job.palette[level] = SL_MASK_COLOR;
    return render(scene, &job);
}

static SlStatus paint_objects(const SlScene *scene, const SlViewport *viewport, uint32_t *pixels)
{
    g_autofree uint32_t *objects = g_try_new(uint32_t, count_pixels(viewport));
    SL_TRY(objects ? render_objects(scene, viewport, objects) : SL_OUT_OF_MEMORY);
    if (scene->view.style.label_style == SL_LABELS_TINT)
        add_tint(pixels, objects, count_pixels(viewport));
    else
        add_outlines(pixels, objects, viewport);
    return SL_OK;
}

static SlStatus paint_values(SlScene *scene, const SlViewport *viewport, uint32_t *pixels);

/* Objects that are coloured by a column lie on the picture that they were found in, or on black. */
static SlStatus paint_around_objects(const SlScene *scene, const SlViewport *viewport,
                                     uint32_t *pixels)
{
    g_auto(SlScene) labels =
        sl_scene_choose(scene->node->input, (SlView){.content = scene->view.content});
    g_auto(SlScene) backdrop = sl_scene_choose_backdrop(&labels);
    g_autofree uint32_t *objects = g_try_new(uint32_t, count_pixels(viewport));
    g_autofree uint32_t *under = g_try_new0(uint32_t, count_pixels(viewport));
    SL_TRY(objects && under ? sl_scene_load(&labels, scene->evaluation) : SL_OUT_OF_MEMORY);
    SlRender job = describe_job(&labels, viewport, objects);
    job.palette[0] = 0;
    SL_TRY(render(&labels, &job));
    if (backdrop.node) {
        SL_TRY(sl_scene_load(&backdrop, scene->evaluation));
        SL_TRY(paint_values(&backdrop, viewport, under));
    }
    for (size_t i = 0; i < count_pixels(viewport); i++)
        if (pixels[i] && !objects[i])
            pixels[i] = 0xff000000U | (under[i] >> 1 & 0x7f7f7fU);
    return SL_OK;
}

static SlStatus paint_values(SlScene *scene, const SlViewport *viewport, uint32_t *pixels)
{
    SL_TRY(sl_scene_resolve_range(scene));
    if (scene->view.style.label_style != SL_LABELS_FILL && scene->evaluation) {
        g_auto(SlScene) backdrop = sl_scene_choose_backdrop(scene);
        if (backdrop.node) {
            SL_TRY(sl_scene_load(&backdrop, scene->evaluation));
            if (scene->valid.device == backdrop.block.device)
                backdrop.valid = (SlBlock){scene->valid.data, scene->valid.device, NULL};
            SL_TRY(paint_values(&backdrop, viewport, pixels));
            return paint_objects(scene, viewport, pixels);
        }
    }
    if (sl_scene_is_volume(scene))
        return sl_volume_paint(scene, viewport->width, viewport->height, pixels);
    if (scene->view.content.is_composite)
        return paint_composite(scene, viewport, pixels);
    SlRender job = describe_job(scene, viewport, pixels);
    if (job.mode != SL_RENDER_LABELS)
        sl_colormap_fill(scene->view.style.colormap, job.palette);
    SL_TRY(render(scene, &job));
    bool has_objects = scene->evaluation && !scene->subtracted && scene->node->op &&
                       scene->node->op->hooks.color_key;
    return has_objects ? paint_around_objects(scene, viewport, pixels) : SL_OK;
}

/* In proportion to the uncertainty, from a quarter up. A preview goes without. */
static SlStatus paint_uncertainty(const SlScene *scene, const SlViewport *viewport,
                                  uint32_t *pixels)
{
    const SlNode *node = scene->node;
    bool is_wanted = scene->view.style.shows_uncertainty && scene->evaluation &&
                     scene->info.kind == SL_KIND_CLASSES && node->op && node->op->hooks.paint &&
                     !node->preview_node;
    const SlNode *helper = is_wanted ? node->op->hooks.paint->uncertainty(node) : NULL;
    if (!helper)
        return SL_OK;
    SlView view = {.content = scene->view.content, .style = {.low = 0.25, .high = 1}};
    view.content.compare = SL_COMPARE_OFF;
    g_auto(SlScene) unsure = sl_scene_choose(helper, view);
    g_autofree uint32_t *levels = g_try_new(uint32_t, count_pixels(viewport));
    SL_TRY(levels ? sl_scene_load(&unsure, scene->evaluation) : SL_OUT_OF_MEMORY);
    SlRender job = describe_job(&unsure, viewport, levels);
    for (uint32_t level = 0; level < SL_PALETTE_SIZE; level++)
        job.palette[level] = level;
    SL_TRY(render(&unsure, &job));
    for (size_t i = 0; i < count_pixels(viewport); i++) {
        uint32_t level = levels[i], mixed = 0;
        for (int shift = 0; level < SL_PALETTE_SIZE && shift < 32; shift += 8)
            mixed |= ((pixels[i] >> shift & 0xff) * (255 - level) +
                      (UNSURE_COLOR >> shift & 0xff) * level) /
                         255
                     << shift;
        pixels[i] = mixed ? mixed : pixels[i];
    }
    return SL_OK;
}

SlStatus sl_scene_paint(SlScene *scene, const SlViewport *viewport, uint32_t *pixels)
{
    SL_TRY(paint_values(scene, viewport, pixels));
    if (!sl_scene_is_volume(scene))
        return paint_uncertainty(scene, viewport, pixels);
    SlPaneLayout layout =
        sl_pane_layout(&scene->info, &scene->view.volume, viewport->width, viewport->height);
    cairo_t *cr = sl_draw_on_pixels(pixels, viewport->width, viewport->height);
    sl_volume_marks_draw(cr, &layout, &scene->view.volume);
    return sl_finish_drawing(cr);
}

SlStatus sl_scene_paint_surface(SlScene *scene, SlViewport *viewport, cairo_surface_t **surface)
{
    int width = viewport->width, height = viewport->height;
    *viewport =
        sl_scene_is_volume(scene)
            ? sl_viewport_resolve((SlViewport){.width = width, .height = height}, width, height)
            : sl_viewport_resolve(*viewport, scene->info.shape.x, scene->info.shape.y);
    /* cairo's own allocation would be cleared first, only to be overwritten. */
    g_autofree uint32_t *pixels = g_try_new(uint32_t, count_pixels(viewport));
    SL_TRY(pixels ? sl_scene_paint(scene, viewport, pixels) : SL_OUT_OF_MEMORY);
    *surface = sl_surface_take_pixels(g_steal_pointer(&pixels), viewport->width, viewport->height);
    if (cairo_surface_status(*surface) == CAIRO_STATUS_SUCCESS)
        return SL_OK;
    g_clear_pointer(surface, cairo_surface_destroy);
    return SL_OUT_OF_MEMORY;
}
