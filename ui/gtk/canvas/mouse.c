/* What the mouse, the touchpad and fingers do on the canvas. */
#include "ui/gtk/canvas/canvas-private.h"

#include <math.h>

#define ZOOM_PER_NOTCH 1.25
#define TOUCHPAD_PIXELS_PER_NOTCH 20
#define HANDLE_REACH 18
#define LINE_REACH 9
#define CLICK_SLACK 3

static double reach_in_image(SlCanvas *self)
{
    return LINE_REACH * sl_canvas_scale(self) / sl_canvas_viewport(self).zoom;
}

static double distance_to_segment(SlPoint start, SlPoint end, double x, double y)
{
    double dx = end.x - start.x, dy = end.y - start.y;
    double share =
        fmin(fmax(((x - start.x) * dx + (y - start.y) * dy) / (dx * dx + dy * dy), 0), 1);
    return hypot(start.x + share * dx - x, start.y + share * dy - y);
}

/* What a press here would take hold of; a click if nothing. */
static SlDrag find_grip(SlCanvas *self, double x, double y)
{
    graphene_point_t handle;
    SlPoint ends[2];
    double divide;
    if (sl_canvas_find_handle(self, &handle) && hypot(x - handle.x, y - handle.y) <= HANDLE_REACH)
        return SL_DRAG_POINT;
    if (!self->is_side && (sl_document_is_drawing(self->document, NULL) ||
                           sl_outline_tool_is_on_handle(self->tool, sl_canvas_to_image(self, x, y),
                                                        reach_in_image(self))))
        return SL_DRAG_OUTLINE;
    if (sl_canvas_find_wipe(self, &divide) && fabs(x - divide) <= HANDLE_REACH)
        return SL_DRAG_WIPE;
    if (!sl_canvas_find_profile(self, ends))
        return SL_DRAG_CLICK;
    SlPoint start = sl_canvas_to_widget(self, ends[0]), end = sl_canvas_to_widget(self, ends[1]);
    if (hypot(x - end.x, y - end.y) <= HANDLE_REACH)
        return SL_DRAG_PROFILE_END;
    if (hypot(x - start.x, y - start.y) <= HANDLE_REACH)
        return SL_DRAG_PROFILE_START;
    return distance_to_segment(start, end, x, y) <= LINE_REACH ? SL_DRAG_PROFILE : SL_DRAG_CLICK;
}

static SlPoint pixel_under_mouse(SlCanvas *self)
{
    SlPoint point = sl_canvas_to_image(self, self->mouse_x, self->mouse_y);
    return (SlPoint){floor(point.x + 0.5), floor(point.y + 0.5)};
}

void sl_canvas_probe(SlCanvas *self)
{
    SlPointer pointer = sl_document_get_pointer(self->document);
    bool follows_keys = pointer.is_set && pointer.is_from_keys && !pointer.is_on_side;
    if (!self->picture.texture || self->is_side || !(self->has_mouse || follows_keys))
        return;
    SlPoint pixel = follows_keys ? pointer.at : pixel_under_mouse(self);
    sl_document_probe(self->document, (int64_t)pixel.x, (int64_t)pixel.y);
}

static void update_cursor(SlCanvas *self)
{
    SlDrag grip = find_grip(self, self->mouse_x, self->mouse_y);
    const char *cursor = grip == SL_DRAG_WIPE ? "col-resize" : "move";
    if (grip == SL_DRAG_CLICK || sl_document_is_drawing(self->document, NULL))
        cursor = "crosshair";
    if (!g_str_equal(cursor, gdk_cursor_get_name(gtk_widget_get_cursor(GTK_WIDGET(self)))))
        gtk_widget_set_cursor_from_name(GTK_WIDGET(self), cursor);
}

static void on_motion(SlCanvas *self, double x, double y)
{
    /* The toolkit repeats the last position after a layout, which must not undo the keys' work. */
    bool has_moved = !self->has_mouse || x != self->mouse_x || y != self->mouse_y;
    self->has_mouse = true;
    self->mouse_x = x;
    self->mouse_y = y;
    if (!self->picture.texture || !has_moved)
        return;
    if (sl_document_is_drawing(self->document, NULL)) {
        sl_outline_tool_move(self->tool, sl_canvas_to_image(self, x, y));
        gtk_widget_queue_draw(GTK_WIDGET(self));
    }
    update_cursor(self);
    SlPoint pixel = pixel_under_mouse(self);
    if (sl_canvas_holds(self, pixel))
        sl_document_point(self->document,
                          (SlPointer){.is_set = true, .is_on_side = self->is_side, .at = pixel});
    sl_canvas_probe(self);
}

static void on_leave(SlCanvas *self)
{
    self->has_mouse = false;
    sl_document_probe(self->document, -1, -1);
}

static gboolean on_scroll(SlCanvas *self, G_GNUC_UNUSED double dx, double dy,
                          GtkEventControllerScroll *scroll)
{
    if (gtk_event_controller_scroll_get_unit(scroll) == GDK_SCROLL_UNIT_SURFACE)
        dy /= TOUCHPAD_PIXELS_PER_NOTCH;
    sl_canvas_zoom_about(self, sl_canvas_get_zoom(self) * pow(ZOOM_PER_NOTCH, -dy), self->mouse_x,
                         self->mouse_y);
    return TRUE;
}

static void on_pinch_begin(SlCanvas *self)
{
    self->zoom_at_pinch = sl_canvas_get_zoom(self);
}

static void on_pinch(SlCanvas *self, double factor, GtkGesture *pinch)
{
    double x;
    double y;
    if (gtk_gesture_get_bounding_box_center(pinch, &x, &y))
        sl_canvas_zoom_about(self, self->zoom_at_pinch * factor, x, y);
}

static void on_drag_begin(SlCanvas *self, double x, double y, GtkGestureSingle *drag)
{
    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->pressed_x = x;
    self->pressed_y = y;
    self->dragged_x = self->dragged_y = 0;
    self->drag = SL_DRAG_PAN;
    if (!self->picture.texture || gtk_gesture_single_get_current_button(drag) > GDK_BUTTON_PRIMARY)
        return;
    self->drag = find_grip(self, x, y);
    sl_canvas_find_handle(self, &self->handle_at_start);
    sl_canvas_find_profile(self, self->profile_at_start);
    if (self->drag == SL_DRAG_OUTLINE &&
        !sl_outline_tool_press(self->tool, sl_canvas_to_image(self, x, y), reach_in_image(self)))
        self->drag = SL_DRAG_CLICK;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void sl_canvas_set_profile(SlCanvas *self, SlPoint start, SlPoint end)
{
    SlView view = sl_document_get_view(self->document);
    const SlViewport *image = &self->picture.rendered;
    const double ends[] = {start.x, start.y, end.x, end.y};
    for (int i = 0; i < 4; i++)
        view.panes.profile[i] =
            CLAMP(round(ends[i]) + 0.0, 0,
                  (double)(i % 2 ? image->image_height : image->image_width) - 1);
    view.panes.has_profile = true;
    if (view.panes.profile[0] != view.panes.profile[2] ||
        view.panes.profile[1] != view.panes.profile[3])
        sl_document_set_view(self->document, view);
}

static void drag_profile(SlCanvas *self, SlPoint to)
{
    SlPoint from = sl_canvas_to_image(self, self->pressed_x, self->pressed_y), ends[2];
    for (int end = 0; end < 2; end++) {
        bool stays = self->drag == (end == 0 ? SL_DRAG_PROFILE_END : SL_DRAG_PROFILE_START);
        ends[end] = self->profile_at_start[end];
        if (!stays)
            ends[end] = (SlPoint){ends[end].x + to.x - from.x, ends[end].y + to.y - from.y};
    }
    sl_canvas_set_profile(self, ends[0], ends[1]);
}

static void on_drag_update(SlCanvas *self, double dx, double dy)
{
    if (self->drag == SL_DRAG_CLICK && hypot(dx, dy) > CLICK_SLACK)
        self->drag = SL_DRAG_PAN;
    if (!self->picture.texture || self->drag <= SL_DRAG_CLICK ||
        (dx == self->dragged_x && dy == self->dragged_y))
        return;
    SlViewport viewport = sl_canvas_viewport(self);
    SlPoint to = sl_canvas_to_image(self, self->pressed_x + dx, self->pressed_y + dy);
    if (self->drag == SL_DRAG_PAN)
        sl_canvas_pan_by(self, dx - self->dragged_x, dy - self->dragged_y);
    else if (self->drag == SL_DRAG_POINT)
        sl_handle_move(self->document, &viewport, sl_canvas_scale(self),
                       self->handle_at_start.x + dx, self->handle_at_start.y + dy);
    else if (self->drag == SL_DRAG_OUTLINE)
        sl_outline_tool_move(self->tool, to);
    else if (self->drag == SL_DRAG_WIPE)
        self->wipe = CLAMP((self->pressed_x + dx) / gtk_widget_get_width(GTK_WIDGET(self)), 0, 1);
    else
        drag_profile(self, to);
    self->dragged_x = dx;
    self->dragged_y = dy;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_drag_end(SlCanvas *self)
{
    double reach = self->picture.texture ? reach_in_image(self) : INFINITY;
    if (self->drag == SL_DRAG_OUTLINE)
        sl_outline_tool_release(self->tool, reach);
    else if (self->drag == SL_DRAG_CLICK && self->picture.texture && !self->is_side)
        sl_document_choose_at(self->document,
                              sl_canvas_to_image(self, self->pressed_x, self->pressed_y), reach);
    self->drag = SL_DRAG_NONE;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void sl_canvas_bind_mouse(GtkWidgetClass *class)
{
    gtk_widget_class_bind_template_callback(class, on_motion);
    gtk_widget_class_bind_template_callback(class, on_leave);
    gtk_widget_class_bind_template_callback(class, on_scroll);
    gtk_widget_class_bind_template_callback(class, on_pinch_begin);
    gtk_widget_class_bind_template_callback(class, on_pinch);
    gtk_widget_class_bind_template_callback(class, on_drag_begin);
    gtk_widget_class_bind_template_callback(class, on_drag_update);
    gtk_widget_class_bind_template_callback(class, on_drag_end);
}
