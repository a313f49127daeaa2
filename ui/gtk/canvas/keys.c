/* What the keys do on the canvas. Shift and the arrows move a pointer that stands for the mouse. */
#include "ui/gtk/canvas/canvas-private.h"

#include <math.h>

#define KEY_PAN 48
#define WIPE_STEP 0.05
#define LONG_STEP 16
#define KEY_REACH 0.5

static gboolean on_pan(GtkWidget *widget, GVariant *direction, G_GNUC_UNUSED void *data)
{
    int dx, dy;
    g_variant_get(direction, "(ii)", &dx, &dy);
    sl_canvas_pan_by(SL_CANVAS(widget), -dx * KEY_PAN, -dy * KEY_PAN);
    return TRUE;
}

/* The middle of the view, until something on this canvas is pointed at. */
static SlPoint pointed_pixel(SlCanvas *self)
{
    SlPointer pointer = sl_document_get_pointer(self->document);
    if (pointer.is_set && pointer.is_on_side == self->is_side && sl_canvas_holds(self, pointer.at))
        return pointer.at;
    SlViewport viewport = sl_canvas_viewport(self);
    return (SlPoint){fmax(floor(viewport.center_x), 0), fmax(floor(viewport.center_y), 0)};
}

static gboolean on_point(GtkWidget *widget, GVariant *direction, G_GNUC_UNUSED void *data)
{
    SlCanvas *self = SL_CANVAS(widget);
    if (!self->picture.texture)
        return FALSE;
    int dx, dy;
    g_variant_get(direction, "(ii)", &dx, &dy);
    SlPoint from = pointed_pixel(self), to = {from.x + dx, from.y + dy};
    to = sl_canvas_holds(self, to) ? to : from;
    sl_outline_tool_move(self->tool, to);
    sl_document_point(self->document, (SlPointer){true, self->is_side, true, to});
    sl_canvas_probe(self);
    return TRUE;
}

/* A click at the pointer. The first of two corners of a box is a press, and the second a release.
 */
static gboolean on_click(GtkWidget *widget, G_GNUC_UNUSED GVariant *none, G_GNUC_UNUSED void *data)
{
    SlCanvas *self = SL_CANVAS(widget);
    if (!self->picture.texture || self->is_side)
        return FALSE;
    SlPoint pixel = pointed_pixel(self);
    if (sl_document_is_drawing(self->document, NULL))
        sl_outline_tool_mark(self->tool, pixel, KEY_REACH);
    else
        sl_document_choose_at(self->document, pixel, LONG_STEP / sl_canvas_viewport(self).zoom);
    gtk_widget_queue_draw(widget);
    return TRUE;
}

static gboolean on_enter(GtkWidget *widget, G_GNUC_UNUSED GVariant *none, G_GNUC_UNUSED void *data)
{
    return sl_outline_tool_close_polygon(SL_CANVAS(widget)->tool);
}

static gboolean on_profile_end(GtkWidget *widget, GVariant *end, G_GNUC_UNUSED void *data)
{
    SlCanvas *self = SL_CANVAS(widget);
    SlPoint ends[2];
    if (!self->picture.texture || !sl_canvas_find_profile(self, ends))
        return FALSE;
    ends[g_variant_get_int32(end)] = pointed_pixel(self);
    sl_canvas_set_profile(self, ends[0], ends[1]);
    return TRUE;
}

static gboolean on_wipe(GtkWidget *widget, GVariant *direction, G_GNUC_UNUSED void *data)
{
    SlCanvas *self = SL_CANVAS(widget);
    self->wipe = CLAMP(self->wipe + WIPE_STEP * g_variant_get_int32(direction), 0, 1);
    gtk_widget_queue_draw(widget);
    return TRUE;
}

void sl_canvas_bind_keys(GtkWidgetClass *class)
{
    static const struct {
        guint key;
        int dx, dy;
    } arrows[] = {
        {GDK_KEY_Left, -1, 0}, {GDK_KEY_Right, 1, 0}, {GDK_KEY_Up, 0, -1}, {GDK_KEY_Down, 0, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(arrows); i++) {
        guint key = arrows[i].key;
        int dx = arrows[i].dx, dy = arrows[i].dy;
        gtk_widget_class_add_binding(class, key, 0, on_pan, "(ii)", dx, dy);
        gtk_widget_class_add_binding(class, key, GDK_SHIFT_MASK, on_point, "(ii)", dx, dy);
        gtk_widget_class_add_binding(class, key, GDK_SHIFT_MASK | GDK_CONTROL_MASK, on_point,
                                     "(ii)", dx * LONG_STEP, dy * LONG_STEP);
        if (dx != 0)
            gtk_widget_class_add_binding(class, key, GDK_CONTROL_MASK, on_wipe, "i", dx);
    }
    gtk_widget_class_add_binding(class, GDK_KEY_space, 0, on_click, NULL);
    gtk_widget_class_add_binding(class, GDK_KEY_Return, 0, on_enter, NULL);
    gtk_widget_class_add_binding(class, GDK_KEY_Home, 0, on_profile_end, "i", 0);
    gtk_widget_class_add_binding(class, GDK_KEY_End, 0, on_profile_end, "i", 1);
}
