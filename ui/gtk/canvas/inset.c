#include "ui/gtk/canvas/inset.h"

#include "ui/gtk/widgets/picture.h"

#include <math.h>

#define INSET_SIDE 200

struct _SlInset {
    GtkWidget parent_instance;
    SlDocument *document;
    SlLayer picture;
    SlViewport viewport; /* the same, cut down to the picture */
};

G_DEFINE_FINAL_TYPE(SlInset, sl_inset, GTK_TYPE_WIDGET)

static void on_frame_changed(SlInset *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    GtkWidget *widget = GTK_WIDGET(self);
    gtk_widget_set_visible(widget, frame->inset != NULL);
    sl_layer_set(&self->picture, frame->inset, &frame->inset_viewport);
    if (!frame->inset)
        return;
    SlViewport viewport = frame->inset_viewport;
    viewport.width = (int)ceil(viewport.zoom * (double)viewport.image_width);
    viewport.height = (int)ceil(viewport.zoom * (double)viewport.image_height);
    if (viewport.width != self->viewport.width || viewport.height != self->viewport.height)
        gtk_widget_queue_resize(widget);
    self->viewport = viewport;
    gtk_widget_queue_draw(widget);
}

static void sl_inset_measure(GtkWidget *widget, GtkOrientation orientation,
                             G_GNUC_UNUSED int for_size, int *minimum, int *natural,
                             int *minimum_baseline, int *natural_baseline)
{
    SlViewport viewport = SL_INSET(widget)->viewport;
    int pixels = orientation == GTK_ORIENTATION_HORIZONTAL ? viewport.width : viewport.height;
    *minimum = *natural = (int)(pixels / sl_widget_get_device_scale(widget));
    *minimum_baseline = *natural_baseline = -1;
}

static void sl_inset_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    SlInset *self = SL_INSET(widget);
    double scale = sl_widget_get_device_scale(widget);
    graphene_point_t handle;
    if (!self->picture.texture)
        return;
    sl_layer_snapshot(&self->picture, widget, snapshot, &self->viewport);
    if (sl_handle_position(self->document, &self->viewport, scale, &handle))
        sl_snapshot_handle(snapshot, handle);
}

static void on_drag(SlInset *self, G_GNUC_UNUSED double x, G_GNUC_UNUSED double y, GtkGesture *drag)
{
    double pointer_x;
    double pointer_y;
    if (self->picture.texture && gtk_gesture_get_point(drag, NULL, &pointer_x, &pointer_y))
        sl_handle_move(self->document, &self->viewport,
                       sl_widget_get_device_scale(GTK_WIDGET(self)), pointer_x, pointer_y);
}

static void ask_for_size(SlInset *self)
{
    sl_scheduler_set_inset_side(self->document->scheduler,
                                (int)(INSET_SIDE * sl_widget_get_device_scale(GTK_WIDGET(self))));
}

void sl_inset_set_document(SlInset *self, SlDocument *document)
{
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(on_frame_changed), "frame-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(gtk_widget_queue_draw), "recipe-changed", NULL);
    g_signal_connect(self, "notify::scale-factor", G_CALLBACK(ask_for_size), NULL);
    ask_for_size(self);
}

static void sl_inset_dispose(GObject *object)
{
    sl_layer_set(&SL_INSET(object)->picture, NULL, NULL);
    G_OBJECT_CLASS(sl_inset_parent_class)->dispose(object);
}

static void sl_inset_class_init(SlInsetClass *class)
{
    G_OBJECT_CLASS(class)->dispose = sl_inset_dispose;
    GTK_WIDGET_CLASS(class)->measure = sl_inset_measure;
    GTK_WIDGET_CLASS(class)->snapshot = sl_inset_snapshot;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "inset");
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void sl_inset_init(SlInset *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    GtkGesture *drag = gtk_gesture_drag_new();
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag), self);
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(drag));
    gtk_widget_set_cursor_from_name(widget, "crosshair");
    gtk_widget_set_overflow(widget, GTK_OVERFLOW_HIDDEN);
    gtk_widget_set_visible(widget, FALSE);
}
