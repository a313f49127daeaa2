/* What is drawn over the picture: findings, handles, the wipe, the profile and mapped points. */
#include "ui/gtk/canvas/canvas-private.h"

#include <math.h>

#define CHOICE_MARGIN 6
#define POINTER_RADIUS 6
#define GRIP_RADIUS 13
#define END_RADIUS 5

bool sl_canvas_find_handle(SlCanvas *self, graphene_point_t *position)
{
    const SlPanelData *panel_data = sl_document_get_panel_data(self->document);
    bool shows_input =
        self->is_side
            ? panel_data->mapping &&
                  sl_document_get_side_picture(self->document) == &panel_data->counterpart &&
                  panel_data->counterpart.view.content.show == SL_SHOW_PICTURE
            : sl_document_shows_input_pixels(self->document);
    if (!shows_input || sl_document_is_drawing(self->document, NULL))
        return false;
    SlViewport viewport = sl_canvas_viewport(self);
    return sl_handle_position(self->document, &viewport, sl_canvas_scale(self), position);
}

bool sl_canvas_find_profile(SlCanvas *self, SlPoint ends[2])
{
    SlView view = sl_document_get_view(self->document);
    if (self->is_side || !view.panes.has_profile ||
        !sl_document_get_panel_data(self->document)->profile)
        return false;
    sl_view_profile_line(&view, sl_document_get_frame(self->document)->info.shape, ends);
    return true;
}

/* A ring about the object, dashed if its middle lies on another slice. */
static void snapshot_choice(SlCanvas *self, GtkSnapshot *snapshot, const SlViewport *viewport)
{
    SlOverlay object;
    if (!sl_document_get_chosen_object(self->document, &object))
        return;
    int scale = sl_canvas_scale(self);
    if (object.shape == SL_OVERLAY_CIRCLE)
        object.size += CHOICE_MARGIN * scale / viewport->zoom;
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, scale);
    if (object.z >= 0 && object.z != sl_document_get_frame(self->document)->view.content.z)
        cairo_set_dash(cr, (const double[]){6.0 * scale}, 1, 0);
    sl_overlay_trace(cr, object, viewport, scale);
    sl_stroke_highlight(cr, scale);
    cairo_destroy(cr);
}

static void snapshot_overlays(SlCanvas *self, GtkSnapshot *snapshot, const SlViewport *viewport)
{
    const SlSidePicture *side = sl_document_get_side_picture(self->document);
    const SlFrame *frame = sl_document_get_frame(self->document);
    const GArray *overlays = self->is_side ? (side ? side->overlays : NULL) : frame->overlays;
    if (!frame->view.content.overlays || !overlays || overlays->len == 0)
        return;
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, sl_canvas_scale(self));
    double divide;
    if (sl_canvas_find_wipe(self, &divide)) {
        cairo_rectangle(cr, divide * sl_canvas_scale(self), 0, viewport->width, viewport->height);
        cairo_clip(cr);
    }
    sl_overlays_draw(cr, overlays, viewport, sl_canvas_scale(self));
    cairo_destroy(cr);
}

static void snapshot_wipe(SlCanvas *self, GtkSnapshot *snapshot)
{
    double x;
    if (!sl_canvas_find_wipe(self, &x))
        return;
    float height = (float)gtk_widget_get_height(GTK_WIDGET(self));
    gtk_snapshot_append_color(snapshot, &(GdkRGBA){0, 0, 0, 0.5F},
                              &GRAPHENE_RECT_INIT((float)x - 2, 0, 4, height));
    gtk_snapshot_append_color(snapshot, &(GdkRGBA){1, 1, 1, 1},
                              &GRAPHENE_RECT_INIT((float)x - 1, 0, 2, height));
    graphene_rect_t bounds = GRAPHENE_RECT_INIT((float)x, roundf(height / 2), 0, 0);
    graphene_rect_inset(&bounds, -GRIP_RADIUS - 1, -GRIP_RADIUS - 1);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);
    cairo_translate(cr, x, roundf(height / 2));
    cairo_arc(cr, 0, 0, GRIP_RADIUS, 0, 2 * G_PI);
    cairo_set_source_rgba(cr, 0, 0, 0, 0.5);
    cairo_stroke_preserve(cr);
    cairo_set_source_rgb(cr, 1, 1, 1);
    cairo_fill(cr);
    for (int side = -1; side <= 1; side += 2) {
        cairo_move_to(cr, side * 3, -5);
        cairo_line_to(cr, side * 9, 0);
        cairo_line_to(cr, side * 3, 5);
    }
    cairo_set_source_rgb(cr, 0.2, 0.2, 0.2);
    cairo_fill(cr);
    cairo_destroy(cr);
}

static void trace_ring(cairo_t *cr, const SlViewport *viewport, SlPoint point, double radius)
{
    sl_viewport_to_surface(viewport, &point.x, &point.y);
    cairo_new_sub_path(cr);
    cairo_arc(cr, point.x, point.y, radius, 0, 2 * G_PI);
}

static void trace_curve(cairo_t *cr, const SlViewport *viewport, const SlPoint *points, guint count)
{
    cairo_new_sub_path(cr);
    for (guint i = 0; i < count; i++) {
        SlPoint point = points[i];
        sl_viewport_to_surface(viewport, &point.x, &point.y);
        cairo_line_to(cr, point.x, point.y);
    }
}

/* The start, where the plot begins, is the larger ring. */
static void snapshot_profile(SlCanvas *self, GtkSnapshot *snapshot, const SlViewport *viewport)
{
    SlPoint ends[2];
    if (!sl_canvas_find_profile(self, ends))
        return;
    int scale = sl_canvas_scale(self);
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, scale);
    trace_curve(cr, viewport, ends, 2);
    trace_ring(cr, viewport, ends[0], 1.5 * END_RADIUS * scale);
    trace_ring(cr, viewport, ends[1], END_RADIUS * scale);
    sl_stroke_highlight(cr, scale);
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
            trace_ring(cr, viewport, from, hypot(to.x - from.x, to.y - from.y) * viewport->zoom);
        else
            trace_curve(cr, viewport, (SlPoint[]){from, to}, 2);
    }
    cairo_set_source_rgba(cr, 1, 0.85, 0.2, 0.8);
    cairo_stroke(cr);
}

/* Where the pointer is on this canvas, or what it stands for here. */
static GArray *trace_pointer(SlCanvas *self, const SlMapping *mapping, bool is_transform)
{
    SlPointer pointer = sl_document_get_pointer(self->document);
    SlView view = sl_document_get_view(self->document);
    bool is_here = pointer.is_on_side == self->is_side;
    if (pointer.is_set && mapping && !is_here)
        return sl_mapping_trace(mapping, pointer.at, !is_transform);
    bool is_wanted =
        is_here ? mapping || pointer.is_from_keys ||
                      (view.panes.explains && sl_document_get_panel_data(self->document)->response)
                : view.content.compare == SL_COMPARE_SIDE_BY_SIDE;
    GArray *curve = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    if (pointer.is_set && is_wanted && sl_canvas_holds(self, pointer.at))
        g_array_append_val(curve, pointer.at);
    return curve;
}

static void snapshot_pointer(SlCanvas *self, GtkSnapshot *snapshot, const SlViewport *viewport)
{
    const SlMapping *mapping = sl_document_get_mapping(self->document);
    bool is_transform =
        sl_document_get_panel_data(self->document)->shows_transform != self->is_side;
    g_autoptr(GArray) curve = trace_pointer(self, mapping, is_transform);
    self->shows_pointer = curve->len > 0;
    if (!self->shows_pointer)
        return;
    int scale = sl_canvas_scale(self);
    const SlPoint *points = &g_array_index(curve, SlPoint, 0);
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, scale);
    sl_viewport_clip_to_image(cr, viewport);
    cairo_set_line_width(cr, scale);
    if (mapping && mapping->methods->guides)
        draw_guides(cr, viewport, mapping, points[0], is_transform);
    if (curve->len == 1)
        trace_ring(cr, viewport, points[0], fmax(POINTER_RADIUS * scale, 0.75 * viewport->zoom));
    else
        trace_curve(cr, viewport, points, curve->len);
    sl_stroke_highlight(cr, scale);
    cairo_destroy(cr);
}

void sl_canvas_snapshot_marks(SlCanvas *self, GtkSnapshot *snapshot)
{
    SlViewport viewport = sl_canvas_viewport(self);
    snapshot_overlays(self, snapshot, &viewport);
    if (!self->is_side) {
        snapshot_choice(self, snapshot, &viewport);
        sl_outline_tool_snapshot(self->tool, snapshot, &viewport, sl_canvas_scale(self));
    }
    snapshot_profile(self, snapshot, &viewport);
    snapshot_wipe(self, snapshot);
    snapshot_pointer(self, snapshot, &viewport);
    graphene_point_t handle;
    if (sl_canvas_find_handle(self, &handle))
        sl_snapshot_handle(snapshot, handle);
}
