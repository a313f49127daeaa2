#include "ui/gtk/canvas/stage.h"

#include <math.h>

#define PIXELS_PER_POINT (96.0 / 72)
#define MAX_ZOOM 256.0
#define MIN_ZOOM_OF_FIT 0.25

double sl_stage_scale(SlStage *stage)
{
    return sl_widget_get_device_scale(stage->widget);
}

double sl_stage_em(SlStage *stage)
{
    const PangoFontDescription *font =
        pango_context_get_font_description(gtk_widget_get_pango_context(stage->widget));
    double size = pango_units_to_double(pango_font_description_get_size(font));
    return sl_stage_scale(stage) * size *
           (pango_font_description_get_size_is_absolute(font) ? 1 : PIXELS_PER_POINT);
}

bool sl_stage_is_pointed_at(SlStage *stage)
{
    return stage->has_mouse || sl_pointer_get_position(stage->document->pointer).is_from_keys;
}

bool sl_stage_shows_volume(SlStage *stage)
{
    const SlFrame *frame = sl_scheduler_get_frame(stage->document->scheduler);
    return !stage->is_side && frame && frame->surface && frame->view.volume.mode != SL_MODE_SLICE;
}

SlPaneLayout sl_stage_pane_layout(SlStage *stage)
{
    const SlFrame *frame = sl_scheduler_get_frame(stage->document->scheduler);
    SlVolumeView view = sl_model_get_view(stage->document->model).volume;
    SlViewport size = sl_model_get_viewport(stage->document->model);
    view.mode = frame->view.volume.mode;
    return sl_pane_layout(&frame->info, &view, MAX(size.width, 1), MAX(size.height, 1));
}

void sl_stage_zoom_camera(SlStage *stage, double zoom)
{
    SlView view = sl_model_get_view(stage->document->model);
    SlCamera *camera = &view.volume.camera;
    double factor = sl_camera_zoom(camera) * zoom / sl_stage_get_zoom(stage);
    camera->zoom = zoom > 0 ? CLAMP(factor, SL_MIN_CAMERA_ZOOM, SL_MAX_CAMERA_ZOOM) : 0;
    camera->focus.is_set &= zoom > 0;
    sl_model_set_view(stage->document->model, view);
}

static void pan_camera(SlStage *stage, double dx, double dy)
{
    SlView view = sl_model_get_view(stage->document->model);
    SlPaneLayout layout = sl_stage_pane_layout(stage);
    double scale = sl_stage_scale(stage);
    int pane =
        sl_pane_layout_find(&layout, (SlPoint){stage->pressed.x * scale, stage->pressed.y * scale});
    sl_camera_pan(&view.volume.camera, &layout, pane, (SlPoint){dx * scale, dy * scale});
    sl_model_set_view(stage->document->model, view);
}

static void zoom_camera_about(SlStage *stage, double zoom, double x, double y)
{
    SlView view = sl_model_get_view(stage->document->model);
    SlPaneLayout layout = sl_stage_pane_layout(stage);
    double scale = sl_stage_scale(stage);
    sl_camera_zoom_about(&view.volume.camera, &layout,
                         sl_camera_zoom(&view.volume.camera) * zoom / layout.panes[0].zoom,
                         (SlPoint){x * scale, y * scale});
    sl_model_set_view(stage->document->model, view);
}

/* Pan and zoom are the frame's, and a picture beside it follows if it has the same pixels. */
static bool is_fixed(SlStage *stage)
{
    const SlViewport *own = &stage->picture.rendered;
    SlShape shape = sl_scheduler_get_frame(stage->document->scheduler)->info.shape;
    return stage->is_side &&
           (sl_model_get_view(stage->document->model).content.compare == SL_COMPARE_OFF ||
            own->image_width != shape.x || own->image_height != shape.y);
}

SlViewport sl_stage_layer_viewport(SlStage *stage, const SlLayer *layer)
{
    SlViewport viewport = sl_model_get_viewport(stage->document->model);
    viewport.stretch = layer->rendered.stretch;
    viewport.zoom = is_fixed(stage) || sl_stage_shows_volume(stage) ? 0 : viewport.zoom;
    return sl_viewport_resolve(viewport, layer->rendered.image_width, layer->rendered.image_height);
}

SlViewport sl_stage_viewport(SlStage *stage)
{
    return sl_stage_layer_viewport(stage, &stage->picture);
}

SlPoint sl_stage_to_image(SlStage *stage, double x, double y)
{
    SlViewport viewport = sl_stage_viewport(stage);
    SlPoint point = {x * sl_stage_scale(stage) + 0.5, y * sl_stage_scale(stage) + 0.5};
    sl_viewport_to_image(&viewport, &point.x, &point.y);
    return point;
}

SlPoint sl_stage_to_widget(SlStage *stage, SlPoint point)
{
    SlViewport viewport = sl_stage_viewport(stage);
    sl_viewport_to_surface(&viewport, &point.x, &point.y);
    return (SlPoint){point.x / sl_stage_scale(stage), point.y / sl_stage_scale(stage)};
}

bool sl_stage_holds(SlStage *stage, SlPoint pixel)
{
    const SlViewport *image = &stage->picture.rendered;
    return pixel.x >= 0 && pixel.x < (double)image->image_width && pixel.y >= 0 &&
           pixel.y < (double)image->image_height;
}

void sl_stage_move_to(SlStage *stage, SlViewport viewport)
{
    viewport.center_x = CLAMP(viewport.center_x, -0.5, (double)viewport.image_width - 0.5);
    viewport.center_y = CLAMP(viewport.center_y, -0.5, (double)viewport.image_height - 0.5);
    sl_model_set_viewport(stage->document->model, viewport);
}

void sl_stage_pan_by(SlStage *stage, double dx, double dy)
{
    if (!stage->picture.texture || is_fixed(stage))
        return;
    if (sl_stage_shows_volume(stage)) {
        pan_camera(stage, dx, dy);
        return;
    }
    SlViewport viewport = sl_stage_viewport(stage);
    viewport.center_x -= dx * sl_stage_scale(stage) / viewport.zoom;
    viewport.center_y -= dy * sl_stage_scale(stage) / sl_viewport_row_zoom(&viewport);
    sl_stage_move_to(stage, viewport);
}

void sl_stage_zoom_about(SlStage *stage, double zoom, double x, double y)
{
    if (!stage->picture.texture || is_fixed(stage))
        return;
    if (sl_stage_shows_volume(stage)) {
        zoom_camera_about(stage, zoom, x, y);
        return;
    }
    SlViewport viewport = sl_stage_viewport(stage);
    double stretch = sl_viewport_row_zoom(&viewport) / viewport.zoom;
    double fit = fmin(viewport.width / (double)viewport.image_width,
                      viewport.height / (double)viewport.image_height / stretch);
    zoom = CLAMP(zoom, fmin(fit * MIN_ZOOM_OF_FIT, 1), fmax(fit, MAX_ZOOM));
    double shrinkage = 1 / viewport.zoom - 1 / zoom;
    viewport.center_x += (x * sl_stage_scale(stage) - viewport.width / 2.0) * shrinkage;
    viewport.center_y += (y * sl_stage_scale(stage) - viewport.height / 2.0) * shrinkage / stretch;
    viewport.zoom = zoom;
    sl_stage_move_to(stage, viewport);
}

double sl_stage_get_zoom(SlStage *stage)
{
    if (sl_stage_shows_volume(stage))
        return sl_stage_pane_layout(stage).panes[0].zoom;
    return stage->picture.texture ? sl_stage_viewport(stage).zoom : 0;
}

bool sl_stage_find_wipe(SlStage *stage, double *x)
{
    *x = round(stage->wipe * gtk_widget_get_width(stage->widget));
    return stage->reference.texture &&
           sl_model_get_view(stage->document->model).content.compare == SL_COMPARE_WIPE;
}

double sl_stage_image_length(SlStage *stage, double length)
{
    return length * sl_stage_scale(stage) / sl_stage_viewport(stage).zoom;
}
