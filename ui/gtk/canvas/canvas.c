#include "ui/gtk/canvas/canvas-private.h"

#include <math.h>

#define MAX_ZOOM 256.0
#define MIN_ZOOM_OF_FIT 0.25

G_DEFINE_FINAL_TYPE(SlCanvas, sl_canvas, GTK_TYPE_WIDGET)

int sl_canvas_scale(SlCanvas *self)
{
    return gtk_widget_get_scale_factor(GTK_WIDGET(self));
}

/* Pan and zoom are the frame's, and a picture beside it follows if it has the same pixels. */
static bool is_fixed(SlCanvas *self)
{
    const SlViewport *own = &self->picture.rendered;
    SlShape shape = sl_document_get_frame(self->document)->info.shape;
    return self->is_side &&
           (sl_document_get_view(self->document).content.compare == SL_COMPARE_OFF ||
            own->image_width != shape.x || own->image_height != shape.y);
}

static SlViewport viewport_of(SlCanvas *self, const SlLayer *layer)
{
    SlViewport viewport = sl_document_get_viewport(self->document);
    viewport.stretch = layer->rendered.stretch;
    viewport.zoom = is_fixed(self) ? 0 : viewport.zoom;
    return sl_viewport_resolve(viewport, layer->rendered.image_width, layer->rendered.image_height);
}

SlViewport sl_canvas_viewport(SlCanvas *self)
{
    return viewport_of(self, &self->picture);
}

SlPoint sl_canvas_to_image(SlCanvas *self, double x, double y)
{
    SlViewport viewport = sl_canvas_viewport(self);
    SlPoint point = {x * sl_canvas_scale(self) + 0.5, y * sl_canvas_scale(self) + 0.5};
    sl_viewport_to_image(&viewport, &point.x, &point.y);
    return point;
}

SlPoint sl_canvas_to_widget(SlCanvas *self, SlPoint point)
{
    SlViewport viewport = sl_canvas_viewport(self);
    sl_viewport_to_surface(&viewport, &point.x, &point.y);
    return (SlPoint){point.x / sl_canvas_scale(self), point.y / sl_canvas_scale(self)};
}

bool sl_canvas_holds(SlCanvas *self, SlPoint pixel)
{
    const SlViewport *image = &self->picture.rendered;
    return pixel.x >= 0 && pixel.x < (double)image->image_width && pixel.y >= 0 &&
           pixel.y < (double)image->image_height;
}

/* Some of the picture always stays in view. */
static void move_to(SlCanvas *self, SlViewport viewport)
{
    viewport.center_x = CLAMP(viewport.center_x, -0.5, (double)viewport.image_width - 0.5);
    viewport.center_y = CLAMP(viewport.center_y, -0.5, (double)viewport.image_height - 0.5);
    sl_document_set_viewport(self->document, viewport);
}

void sl_canvas_pan_by(SlCanvas *self, double dx, double dy)
{
    if (!self->picture.texture || is_fixed(self))
        return;
    SlViewport viewport = sl_canvas_viewport(self);
    viewport.center_x -= dx * sl_canvas_scale(self) / viewport.zoom;
    viewport.center_y -= dy * sl_canvas_scale(self) / sl_viewport_row_zoom(&viewport);
    move_to(self, viewport);
}

void sl_canvas_zoom_about(SlCanvas *self, double zoom, double x, double y)
{
    if (!self->picture.texture || is_fixed(self))
        return;
    SlViewport viewport = sl_canvas_viewport(self);
    double stretch = sl_viewport_row_zoom(&viewport) / viewport.zoom;
    double fit = fmin(viewport.width / (double)viewport.image_width,
                      viewport.height / (double)viewport.image_height / stretch);
    zoom = CLAMP(zoom, fmin(fit * MIN_ZOOM_OF_FIT, 1), fmax(fit, MAX_ZOOM));
    double shrinkage = 1 / viewport.zoom - 1 / zoom;
    viewport.center_x += (x * sl_canvas_scale(self) - viewport.width / 2.0) * shrinkage;
    viewport.center_y += (y * sl_canvas_scale(self) - viewport.height / 2.0) * shrinkage / stretch;
    viewport.zoom = zoom;
    move_to(self, viewport);
}

double sl_canvas_get_zoom(SlCanvas *self)
{
    return self->picture.texture ? sl_canvas_viewport(self).zoom : 0;
}

void sl_canvas_set_zoom(SlCanvas *self, double zoom)
{
    SlViewport viewport = sl_document_get_viewport(self->document);
    if (zoom > 0) {
        sl_canvas_zoom_about(self, zoom, viewport.width / 2.0 / sl_canvas_scale(self),
                             viewport.height / 2.0 / sl_canvas_scale(self));
        return;
    }
    viewport.zoom = 0;
    sl_document_set_viewport(self->document, viewport);
}

static void update_layers(SlCanvas *self)
{
    const SlFrame *frame = sl_document_get_frame(self->document);
    const SlSidePicture *reference = &sl_document_get_panel_data(self->document)->reference;
    const SlSidePicture *side = sl_document_get_side_picture(self->document);
    if (self->is_side) {
        sl_layer_set(&self->picture, side ? side->surface : NULL, side ? &side->viewport : NULL);
    } else if (frame) {
        sl_layer_set(&self->picture, frame->surface, &frame->viewport);
        sl_layer_set(&self->reference, reference->surface, &reference->viewport);
    }
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_frame_changed(SlCanvas *self)
{
    update_layers(self);
    sl_canvas_probe(self);
}

static void on_view_changed(SlCanvas *self)
{
    update_layers(self);
    sl_outline_tool_update(self->tool);
    if (!self->is_side && sl_document_is_drawing(self->document, NULL))
        gtk_widget_grab_focus(GTK_WIDGET(self));
}

/* A redraw of the whole picture is too much for every move of the mouse. */
static void on_pointed(SlCanvas *self)
{
    SlView view = sl_document_get_view(self->document);
    if (view.panes.explains || view.content.compare == SL_COMPARE_SIDE_BY_SIDE ||
        self->shows_pointer || sl_document_get_pointer(self->document).is_from_keys)
        gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_row_chosen(SlCanvas *self)
{
    gtk_widget_queue_draw(GTK_WIDGET(self));
    SlOverlay object;
    if (!sl_document_get_chosen_object(self->document, &object) || object.shape == SL_OVERLAY_LINE)
        return;
    SlViewport viewport = sl_canvas_viewport(self);
    if (fabs(object.x - viewport.center_x) * viewport.zoom <= viewport.width / 2.0 &&
        fabs(object.y - viewport.center_y) * viewport.zoom <= viewport.height / 2.0)
        return;
    viewport.center_x = object.x;
    viewport.center_y = object.y;
    move_to(self, viewport);
}

bool sl_canvas_find_wipe(SlCanvas *self, double *x)
{
    *x = round(self->wipe * gtk_widget_get_width(GTK_WIDGET(self)));
    return self->reference.texture &&
           sl_document_get_view(self->document).content.compare == SL_COMPARE_WIPE;
}

/* Between two positions across the widget. */
static void snapshot_layer(SlCanvas *self, GtkSnapshot *snapshot, const SlLayer *layer, double left,
                           double right)
{
    SlViewport viewport = viewport_of(self, layer);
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
    if (!self->picture.texture)
        return;
    if (self->reference.texture && sl_document_is_peeking(self->document)) {
        snapshot_layer(self, snapshot, &self->reference, 0, width);
        return;
    }
    if (sl_canvas_find_wipe(self, &divide))
        snapshot_layer(self, snapshot, &self->reference, 0, divide);
    else
        divide = 0;
    snapshot_layer(self, snapshot, &self->picture, divide, width);
    sl_canvas_snapshot_marks(self, snapshot);
}

static void sl_canvas_size_allocate(GtkWidget *widget, int width, int height,
                                    G_GNUC_UNUSED int baseline)
{
    SlCanvas *self = SL_CANVAS(widget);
    SlViewport viewport = sl_document_get_viewport(self->document);
    if (self->is_side || (viewport.width == width * sl_canvas_scale(self) &&
                          viewport.height == height * sl_canvas_scale(self)))
        return;
    viewport.width = width * sl_canvas_scale(self);
    viewport.height = height * sl_canvas_scale(self);
    sl_document_set_viewport(self->document, viewport);
}

void sl_canvas_set_document(SlCanvas *self, SlDocument *document, bool is_side)
{
    self->is_side = is_side;
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(on_frame_changed), "frame-changed", NULL);
    self->tool = sl_outline_tool_new(document);
    sl_widget_follow(self, document, G_CALLBACK(on_view_changed), "view-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(on_pointed), "pointed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(gtk_widget_queue_draw), "viewport-changed", NULL);
    if (!is_side)
        sl_widget_follow(self, document, G_CALLBACK(on_row_chosen), "row-chosen", NULL);
}

static void sl_canvas_dispose(GObject *object)
{
    sl_layer_set(&SL_CANVAS(object)->picture, NULL, NULL);
    sl_layer_set(&SL_CANVAS(object)->reference, NULL, NULL);
    G_OBJECT_CLASS(sl_canvas_parent_class)->dispose(object);
}

static void sl_canvas_finalize(GObject *object)
{
    g_clear_pointer(&SL_CANVAS(object)->tool, sl_outline_tool_free);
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
    sl_canvas_bind_mouse(widget_class);
    sl_canvas_bind_keys(widget_class);
}

static void sl_canvas_init(SlCanvas *self)
{
    self->wipe = 0.5;
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "crosshair");
    g_signal_connect(self, "notify::scale-factor", G_CALLBACK(gtk_widget_queue_allocate), NULL);
}
