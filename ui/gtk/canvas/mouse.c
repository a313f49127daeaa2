#include "ui/gtk/canvas/mouse.h"

#include <math.h>

#define ZOOM_PER_NOTCH 1.25
#define TOUCHPAD_PIXELS_PER_NOTCH 20
#define CLICK_SLACK 3

typedef enum {
    DRAG_NONE,
    DRAG_CLICK, /* has hardly moved so far */
    DRAG_PAN,
    DRAG_TOOL,
} Drag;

struct SlMouse {
    SlStage *stage;
    const GPtrArray *tools;
    SlPoint position;

    Drag drag;
    SlTool *tool; /* that has the drag */
    SlPoint pressed;
    SlPoint dragged; /* the part of the drag that has been applied */
    double zoom_at_pinch;
};

/* The tool that a press here is for, or NULL. */
static SlTool *find_tool(SlMouse *self, SlPoint position, const char **cursor)
{
    for (guint i = 0; i < self->tools->len; i++) {
        SlTool *tool = self->tools->pdata[i];
        *cursor = sl_tool_suits_picture(tool) ? tool->methods->cursor_at(tool, position) : NULL;
        if (*cursor)
            return tool;
    }
    *cursor = "crosshair";
    return NULL;
}

static SlPoint pixel_under_mouse(SlMouse *self)
{
    SlPoint point = sl_stage_to_image(self->stage, self->position.x, self->position.y);
    return (SlPoint){floor(point.x + 0.5), floor(point.y + 0.5)};
}

void sl_mouse_probe(SlMouse *self)
{
    SlStage *stage = self->stage;
    SlPointerPosition pointer = sl_pointer_get_position(stage->document->pointer);
    bool follows_keys = pointer.is_set && pointer.is_from_keys && !pointer.is_on_side;
    if (!stage->picture.texture || stage->is_side || !(self->stage->has_mouse || follows_keys))
        return;
    SlPoint pixel = follows_keys ? pointer.at : pixel_under_mouse(self);
    sl_pointer_probe(stage->document->pointer, (int64_t)pixel.x, (int64_t)pixel.y);
}

static void update_cursor(SlMouse *self)
{
    const char *cursor;
    find_tool(self, self->position, &cursor);
    if (!g_str_equal(cursor, gdk_cursor_get_name(gtk_widget_get_cursor(self->stage->widget))))
        gtk_widget_set_cursor_from_name(self->stage->widget, cursor);
}

static void on_motion(SlMouse *self, double x, double y)
{
    SlStage *stage = self->stage;
    /* The toolkit repeats the last position after a layout, which must not undo the keys' work. */
    bool has_moved = !self->stage->has_mouse || x != self->position.x || y != self->position.y;
    self->stage->has_mouse = true;
    self->position = (SlPoint){x, y};
    if (!stage->picture.texture || !has_moved)
        return;
    for (guint i = 0; i < self->tools->len; i++) {
        SlTool *tool = self->tools->pdata[i];
        if (tool->methods->hover && sl_tool_suits_picture(tool))
            tool->methods->hover(tool, self->position);
    }
    update_cursor(self);
    SlPoint pixel = pixel_under_mouse(self);
    if (sl_stage_holds(stage, pixel))
        sl_pointer_move(
            stage->document->pointer,
            (SlPointerPosition){.is_set = true, .is_on_side = stage->is_side, .at = pixel});
    sl_mouse_probe(self);
}

static void on_leave(SlMouse *self)
{
    self->stage->has_mouse = false;
    if (sl_toolbox_get(self->stage->document->toolbox).hand != SL_HAND_MOVE)
        gtk_widget_queue_draw(self->stage->widget);
    sl_pointer_probe(self->stage->document->pointer, -1, -1);
}

static gboolean on_scroll(SlMouse *self, G_GNUC_UNUSED double dx, double dy,
                          GtkEventControllerScroll *scroll)
{
    if (gtk_event_controller_scroll_get_unit(scroll) == GDK_SCROLL_UNIT_SURFACE)
        dy /= TOUCHPAD_PIXELS_PER_NOTCH;
    sl_stage_zoom_about(self->stage, sl_stage_get_zoom(self->stage) * pow(ZOOM_PER_NOTCH, -dy),
                        self->position.x, self->position.y);
    return TRUE;
}

static void on_pinch_begin(SlMouse *self)
{
    self->zoom_at_pinch = sl_stage_get_zoom(self->stage);
}

static void on_pinch(SlMouse *self, double factor, GtkGesture *pinch)
{
    double x;
    double y;
    if (gtk_gesture_get_bounding_box_center(pinch, &x, &y))
        sl_stage_zoom_about(self->stage, self->zoom_at_pinch * factor, x, y);
}

static void on_drag_begin(SlMouse *self, double x, double y, GtkGestureSingle *drag)
{
    gtk_widget_grab_focus(self->stage->widget);
    self->pressed = self->stage->pressed = (SlPoint){x, y};
    self->dragged = (SlPoint){0, 0};
    self->drag = DRAG_PAN;
    if (!self->stage->picture.texture ||
        gtk_gesture_single_get_current_button(drag) > GDK_BUTTON_PRIMARY)
        return;
    const char *cursor;
    self->tool = find_tool(self, self->pressed, &cursor);
    bool is_taken = self->tool && self->tool->methods->press(self->tool, self->pressed);
    self->drag = is_taken ? DRAG_TOOL : DRAG_CLICK;
    gtk_widget_queue_draw(self->stage->widget);
}

static void on_drag_update(SlMouse *self, double dx, double dy)
{
    if (self->drag == DRAG_CLICK && hypot(dx, dy) > CLICK_SLACK)
        self->drag = DRAG_PAN;
    if (!self->stage->picture.texture || (dx == self->dragged.x && dy == self->dragged.y))
        return;
    if (self->drag == DRAG_PAN)
        sl_stage_pan_by(self->stage, dx - self->dragged.x, dy - self->dragged.y);
    else if (self->drag == DRAG_TOOL && self->tool->methods->drag)
        self->tool->methods->drag(self->tool, self->pressed,
                                  (SlPoint){self->pressed.x + dx, self->pressed.y + dy});
    else
        return;
    self->dragged = (SlPoint){dx, dy};
    gtk_widget_queue_draw(self->stage->widget);
}

static void on_drag_end(SlMouse *self)
{
    SlStage *stage = self->stage;
    if (self->drag == DRAG_TOOL && self->tool->methods->release)
        self->tool->methods->release(self->tool);
    else if (self->drag == DRAG_CLICK && stage->picture.texture && !stage->is_side)
        sl_row_choice_set_at(stage->document->row_choice,
                             sl_stage_to_image(stage, self->pressed.x, self->pressed.y),
                             sl_stage_image_length(stage, SL_LINE_REACH));
    self->drag = DRAG_NONE;
    gtk_widget_queue_draw(stage->widget);
}

static void *add_controller(SlMouse *self, void *controller)
{
    gtk_widget_add_controller(self->stage->widget, controller);
    return controller;
}

SlMouse *sl_mouse_new(SlStage *stage, const GPtrArray *tools)
{
    SlMouse *self = g_new(SlMouse, 1);
    *self = (SlMouse){.stage = stage, .tools = tools};
    gtk_widget_set_cursor_from_name(stage->widget, "crosshair");

    void *motion = add_controller(self, gtk_event_controller_motion_new());
    g_signal_connect_swapped(motion, "enter", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);

    void *scroll =
        add_controller(self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_VERTICAL));
    g_signal_connect_swapped(scroll, "scroll", G_CALLBACK(on_scroll), self);

    void *drag = add_controller(self, gtk_gesture_drag_new());
    gtk_gesture_single_set_button(drag, 0);
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);

    void *pinch = add_controller(self, gtk_gesture_zoom_new());
    g_signal_connect_swapped(pinch, "begin", G_CALLBACK(on_pinch_begin), self);
    g_signal_connect_swapped(pinch, "scale-changed", G_CALLBACK(on_pinch), self);
    return self;
}
