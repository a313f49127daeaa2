#include "ui/gtk/canvas/marks.h"

#include <math.h>

#define CHOICE_MARGIN 6
#define POINTER_RADIUS 6
#define TICK_EMS 0.85

/* A ring about the object, dashed if its middle lies on another slice. */
static void snapshot_choice(SlStage *stage, GtkSnapshot *snapshot, const SlViewport *viewport)
{
    SlOverlay object;
    if (!sl_row_choice_get_object(stage->document->row_choice, &object))
        return;
    double scale = sl_stage_scale(stage);
    if (object.shape == SL_OVERLAY_CIRCLE)
        object.size += CHOICE_MARGIN * scale / viewport->zoom;
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, scale);
    if (object.z >= 0 &&
        object.z != sl_scheduler_get_frame(stage->document->scheduler)->view.content.z)
        cairo_set_dash(cr, (const double[]){6.0 * scale}, 1, 0);
    sl_overlay_trace(cr, object, viewport, scale);
    sl_stroke_highlight(cr, scale);
    cairo_destroy(cr);
}

static void snapshot_overlays(SlStage *stage, GtkSnapshot *snapshot, const SlViewport *viewport)
{
    const SlSidePicture *side = sl_scheduler_get_side_picture(stage->document->scheduler);
    const SlFrame *frame = sl_scheduler_get_frame(stage->document->scheduler);
    const GArray *overlays = stage->is_side ? (side ? side->overlays : NULL) : frame->overlays;
    if (!frame->view.content.overlays || !overlays || overlays->len == 0)
        return;
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, sl_stage_scale(stage));
    double divide;
    if (sl_stage_find_wipe(stage, &divide)) {
        cairo_rectangle(cr, divide * sl_stage_scale(stage), 0, viewport->width, viewport->height);
        cairo_clip(cr);
    }
    sl_overlays_draw(cr, overlays, viewport, sl_stage_scale(stage));
    cairo_destroy(cr);
}

/* The numbers of objects, and the axes of a transform. */
static void snapshot_writing(SlStage *stage, GtkSnapshot *snapshot, const SlViewport *viewport)
{
    const SlSidePicture *side = sl_scheduler_get_side_picture(stage->document->scheduler);
    const SlFrame *frame = sl_scheduler_get_frame(stage->document->scheduler);
    const SlPictureAxes *axes = stage->is_side ? (side ? &side->axes : NULL) : &frame->axes;
    bool has_numbers = !stage->is_side && frame->numbers && frame->numbers->len > 0;
    bool has_axes = axes && axes->x.title;
    if (!has_numbers && !has_axes)
        return;
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, sl_stage_scale(stage));
    if (has_numbers)
        sl_numbers_draw(cr, &(SlMarkCanvas){viewport, .em = sl_stage_em(stage)}, frame->numbers);
    if (has_axes)
        sl_picture_axes_draw(cr, axes, viewport, TICK_EMS * sl_stage_em(stage));
    cairo_destroy(cr);
}

static void draw_guides(cairo_t *cr, const SlViewport *viewport, const SlMapping *mapping,
                        SlPoint point, bool is_transform)
{
    SlGuide guides[SL_MAX_GUIDES];
    int count = mapping->methods->guides(mapping, point, is_transform, guides);
    for (int i = 0; i < count; i++) {
        SlPoint from = guides[i].from, to = guides[i].to;
        if (guides[i].is_circle)
            sl_trace_ring(cr, viewport, from, hypot(to.x - from.x, to.y - from.y) * viewport->zoom);
        else
            sl_trace_curve(cr, viewport, (SlPoint[]){from, to}, 2);
    }
    cairo_set_source_rgba(cr, 1, 0.85, 0.2, 0.8);
    cairo_stroke(cr);
}

/* Where the pointer is on this canvas, or what it stands for here. */
static GArray *trace_pointer(SlStage *stage, const SlMapping *mapping, bool is_transform)
{
    SlPointerPosition pointer = sl_pointer_get_position(stage->document->pointer);
    SlView view = sl_model_get_view(stage->document->model);
    bool is_here = pointer.is_on_side == stage->is_side;
    if (pointer.is_set && mapping && !is_here)
        return sl_mapping_trace(mapping, pointer.at, !is_transform);
    bool is_wanted = is_here
                         ? mapping || pointer.is_from_keys ||
                               (view.panes.explains &&
                                sl_scheduler_get_panel_data(stage->document->scheduler)->response)
                         : view.content.compare == SL_COMPARE_SIDE_BY_SIDE;
    GArray *curve = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    if (pointer.is_set && is_wanted && sl_stage_holds(stage, pointer.at))
        g_array_append_val(curve, pointer.at);
    return curve;
}

bool sl_marks_snapshot_pointer(SlStage *stage, GtkSnapshot *snapshot)
{
    const SlMapping *mapping = sl_scheduler_get_mapping(stage->document->scheduler);
    bool is_transform =
        sl_scheduler_get_panel_data(stage->document->scheduler)->shows_transform != stage->is_side;
    g_autoptr(GArray) curve = trace_pointer(stage, mapping, is_transform);
    if (curve->len == 0)
        return false;
    const SlViewport asked = sl_stage_viewport(stage), *viewport = &asked;
    double scale = sl_stage_scale(stage);
    const SlPoint *points = &g_array_index(curve, SlPoint, 0);
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, scale);
    sl_viewport_clip_to_image(cr, viewport);
    cairo_set_line_width(cr, scale);
    if (mapping && mapping->methods->guides)
        draw_guides(cr, viewport, mapping, points[0], is_transform);
    if (curve->len == 1)
        sl_trace_ring(cr, viewport, points[0], fmax(POINTER_RADIUS * scale, 0.75 * viewport->zoom));
    else
        sl_trace_curve(cr, viewport, points, curve->len);
    sl_stroke_highlight(cr, scale);
    cairo_destroy(cr);
    return true;
}

void sl_marks_snapshot_findings(SlStage *stage, GtkSnapshot *snapshot)
{
    SlViewport viewport = sl_stage_viewport(stage);
    snapshot_overlays(stage, snapshot, &viewport);
    snapshot_writing(stage, snapshot, &viewport);
    if (!stage->is_side)
        snapshot_choice(stage, snapshot, &viewport);
}
