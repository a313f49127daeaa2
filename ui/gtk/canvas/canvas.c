#include "ui/gtk/canvas/canvas.h"

#include "ui/gtk/canvas/brush-tool.h"
#include "ui/gtk/canvas/keys.h"
#include "ui/gtk/canvas/mark-tool.h"
#include "ui/gtk/canvas/marks.h"
#include "ui/gtk/canvas/mouse.h"
#include "ui/gtk/canvas/outline-tool.h"
#include "ui/gtk/canvas/point-tool.h"
#include "ui/gtk/canvas/profile-tool.h"
#include "ui/gtk/canvas/seed-tool.h"
#include "ui/gtk/canvas/trap-tool.h"
#include "ui/gtk/canvas/volume-tool.h"
#include "ui/gtk/canvas/wipe-tool.h"

#include <math.h>

struct _SlCanvas {
    GtkWidget parent_instance;
    SlStage stage;
    GPtrArray *tools; /* SlTool, the topmost first */
    SlMouse *mouse;
    bool shows_pointer; /* as last drawn */
};

G_DEFINE_FINAL_TYPE(SlCanvas, sl_canvas, GTK_TYPE_WIDGET)

double sl_canvas_get_zoom(SlCanvas *self)
{
    return sl_stage_get_zoom(&self->stage);
}

void sl_canvas_set_zoom(SlCanvas *self, double zoom)
{
    SlViewport viewport = sl_model_get_viewport(self->stage.document->model);
    if (sl_stage_shows_volume(&self->stage)) {
        sl_stage_zoom_camera(&self->stage, zoom);
        return;
    }
    if (zoom > 0) {
        sl_stage_zoom_about(&self->stage, zoom, viewport.width / 2.0 / sl_stage_scale(&self->stage),
                            viewport.height / 2.0 / sl_stage_scale(&self->stage));
        return;
    }
    viewport.zoom = 0;
    sl_model_set_viewport(self->stage.document->model, viewport);
}

static void update_layers(SlCanvas *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->stage.document->scheduler);
    const SlSidePicture *reference =
        &sl_scheduler_get_panel_data(self->stage.document->scheduler)->reference;
    const SlSidePicture *side = sl_scheduler_get_side_picture(self->stage.document->scheduler);
    if (self->stage.is_side) {
        sl_layer_set(&self->stage.picture, side ? side->surface : NULL,
                     side ? &side->viewport : NULL);
    } else if (frame) {
        sl_layer_set(&self->stage.picture, frame->surface, &frame->viewport);
        sl_layer_set(&self->stage.reference, reference->surface, &reference->viewport);
    }
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void update_tools(SlCanvas *self)
{
    for (guint i = 0; i < self->tools->len; i++) {
        SlTool *tool = self->tools->pdata[i];
        if (tool->methods->update)
            tool->methods->update(tool);
    }
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_frame_changed(SlCanvas *self)
{
    update_layers(self);
    update_tools(self);
    sl_mouse_probe(self->mouse);
}

static void on_view_changed(SlCanvas *self)
{
    update_layers(self);
    update_tools(self);
    if (!self->stage.is_side && sl_model_is_drawing(self->stage.document->model, NULL))
        gtk_widget_grab_focus(GTK_WIDGET(self));
}

/* A redraw of the whole picture is too much for every move of the mouse. */
static void on_pointed(SlCanvas *self)
{
    SlView view = sl_model_get_view(self->stage.document->model);
    if (view.panes.explains || view.content.compare == SL_COMPARE_SIDE_BY_SIDE ||
        self->shows_pointer || sl_pointer_get_position(self->stage.document->pointer).is_from_keys)
        gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_row_chosen(SlCanvas *self)
{
    gtk_widget_queue_draw(GTK_WIDGET(self));
    SlOverlay object;
    if (!sl_row_choice_get_object(self->stage.document->row_choice, &object) ||
        object.shape == SL_OVERLAY_SEGMENT)
        return;
    SlViewport viewport = sl_stage_viewport(&self->stage);
    if (fabs(object.x - viewport.center_x) * viewport.zoom <= viewport.width / 2.0 &&
        fabs(object.y - viewport.center_y) * viewport.zoom <= viewport.height / 2.0)
        return;
    viewport.center_x = object.x;
    viewport.center_y = object.y;
    sl_stage_move_to(&self->stage, viewport);
}

/* Between two positions across the widget. */
static void snapshot_layer(SlCanvas *self, GtkSnapshot *snapshot, const SlLayer *layer, double left,
                           double right)
{
    SlViewport viewport = sl_stage_layer_viewport(&self->stage, layer);
    gtk_snapshot_push_clip(snapshot,
                           &GRAPHENE_RECT_INIT((float)left, 0, (float)(right - left),
                                               (float)gtk_widget_get_height(GTK_WIDGET(self))));
    sl_layer_snapshot(layer, GTK_WIDGET(self), snapshot, &viewport);
    gtk_snapshot_pop(snapshot);
}

static void sl_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    SlCanvas *self = SL_CANVAS(widget);
    double width = gtk_widget_get_width(widget), divide;
    if (!self->stage.picture.texture)
        return;
    if (self->stage.reference.texture && sl_scheduler_is_peeking(self->stage.document->scheduler)) {
        snapshot_layer(self, snapshot, &self->stage.reference, 0, width);
        return;
    }
    if (sl_stage_find_wipe(&self->stage, &divide))
        snapshot_layer(self, snapshot, &self->stage.reference, 0, divide);
    else
        divide = 0;
    snapshot_layer(self, snapshot, &self->stage.picture, divide, width);
    sl_marks_snapshot_findings(&self->stage, snapshot);
    self->shows_pointer = sl_marks_snapshot_pointer(&self->stage, snapshot);
    for (guint i = self->tools->len; i > 0; i--) {
        SlTool *tool = self->tools->pdata[i - 1];
        if (tool->methods->snapshot && sl_tool_suits_picture(tool))
            tool->methods->snapshot(tool, snapshot);
    }
}

static void sl_canvas_size_allocate(GtkWidget *widget, int width, int height,
                                    G_GNUC_UNUSED int baseline)
{
    SlCanvas *self = SL_CANVAS(widget);
    SlViewport viewport = sl_model_get_viewport(self->stage.document->model);
    width = (int)ceil(width * sl_stage_scale(&self->stage));
    height = (int)ceil(height * sl_stage_scale(&self->stage));
    if (self->stage.is_side || (viewport.width == width && viewport.height == height))
        return;
    viewport.width = width;
    viewport.height = height;
    sl_model_set_viewport(self->stage.document->model, viewport);
}

void sl_canvas_set_document(SlCanvas *self, SlDocument *document, bool is_side)
{
    self->stage.is_side = is_side;
    self->stage.document =
        sl_widget_follow(self, document, G_CALLBACK(on_frame_changed), "frame-changed", NULL);
    if (!is_side) {
        g_ptr_array_add(self->tools, sl_volume_tool_new(&self->stage));
        g_ptr_array_add(self->tools, sl_mark_tool_new(&self->stage));
        g_ptr_array_add(self->tools, sl_brush_tool_new(&self->stage));
        g_ptr_array_add(self->tools, sl_seed_tool_new(&self->stage));
    }
    g_ptr_array_add(self->tools, sl_point_tool_new(&self->stage));
    g_ptr_array_add(self->tools, sl_trap_tool_new(&self->stage));
    if (!is_side) {
        g_ptr_array_add(self->tools, sl_outline_tool_new(&self->stage));
        g_ptr_array_add(self->tools, sl_wipe_tool_new(&self->stage));
        g_ptr_array_add(self->tools, sl_profile_tool_new(&self->stage));
    }
    sl_widget_follow(self, document, G_CALLBACK(on_view_changed), "view-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(on_pointed), "pointed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(gtk_widget_queue_draw), "viewport-changed",
                     "peek-changed", "recipe-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(update_tools), "tool-changed", NULL);
    if (!is_side)
        sl_widget_follow(self, document, G_CALLBACK(on_row_chosen), "row-chosen", NULL);
}

static void sl_canvas_dispose(GObject *object)
{
    sl_layer_set(&SL_CANVAS(object)->stage.picture, NULL, NULL);
    sl_layer_set(&SL_CANVAS(object)->stage.reference, NULL, NULL);
    G_OBJECT_CLASS(sl_canvas_parent_class)->dispose(object);
}

static void sl_canvas_finalize(GObject *object)
{
    g_free(SL_CANVAS(object)->mouse);
    g_ptr_array_unref(SL_CANVAS(object)->tools);
    G_OBJECT_CLASS(sl_canvas_parent_class)->finalize(object);
}

static void sl_canvas_class_init(SlCanvasClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sl_canvas_dispose;
    G_OBJECT_CLASS(class)->finalize = sl_canvas_finalize;
    widget_class->snapshot = sl_canvas_snapshot;
    widget_class->size_allocate = sl_canvas_size_allocate;
    gtk_widget_class_set_css_name(widget_class, "canvas");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/canvas.ui");
}

/* From 125% to 150% the whole factor stays 2. */
static void follow_scale(GtkWidget *widget)
{
    g_signal_connect_object(gtk_native_get_surface(gtk_widget_get_native(widget)), "notify::scale",
                            G_CALLBACK(gtk_widget_queue_allocate), widget, G_CONNECT_SWAPPED);
}

static void sl_canvas_init(SlCanvas *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    self->stage = (SlStage){.widget = GTK_WIDGET(self), .wipe = 0.5};
    self->tools = g_ptr_array_new_with_free_func((GDestroyNotify)sl_tool_free);
    self->mouse = sl_mouse_new(&self->stage, self->tools);
    sl_keys_attach(&self->stage, self->tools);
    g_signal_connect(self, "notify::scale-factor", G_CALLBACK(gtk_widget_queue_allocate), NULL);
    g_signal_connect(self, "realize", G_CALLBACK(follow_scale), NULL);
}
