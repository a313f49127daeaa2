#include "ui/gtk/widgets/picture.h"

#include "ui/gtk/widgets/track.h"

#include <math.h>

#define HANDLE_RADIUS 7.0
#define HANDLE_ARM 14.0f

GdkTexture *sl_texture_from_surface(cairo_surface_t *surface)
{
    int height = cairo_image_surface_get_height(surface);
    size_t stride = (size_t)cairo_image_surface_get_stride(surface);
    g_autoptr(GBytes) pixels = g_bytes_new_with_free_func(
        cairo_image_surface_get_data(surface), stride * (size_t)height,
        (GDestroyNotify)cairo_surface_destroy, cairo_surface_reference(surface));
    return gdk_memory_texture_new(cairo_image_surface_get_width(surface), height,
                                  GDK_MEMORY_DEFAULT, pixels, stride);
}

void sl_layer_set(SlLayer *layer, cairo_surface_t *surface, const SlViewport *rendered)
{
    if (surface == layer->surface)
        return;
    g_clear_object(&layer->texture);
    if (surface)
        *layer = (SlLayer){surface, sl_texture_from_surface(surface), *rendered};
    layer->surface = surface;
}

/* Of the widget on its surface, in device pixels. At a fractional scale it lies between them. */
static SlPoint find_origin(GtkWidget *widget, double scale)
{
    GtkNative *native = gtk_widget_get_native(widget);
    graphene_point_t corner;
    SlPoint shadow;
    gtk_native_get_surface_transform(native, &shadow.x, &shadow.y);
    if (!gtk_widget_compute_point(widget, GTK_WIDGET(native), graphene_point_zero(), &corner))
        return (SlPoint){0, 0};
    return (SlPoint){(corner.x + shadow.x) * scale, (corner.y + shadow.y) * scale};
}

void sl_layer_snapshot(const SlLayer *layer, GtkWidget *widget, GtkSnapshot *snapshot,
                       const SlViewport *viewport)
{
    const SlViewport *rendered = &layer->rendered;
    double scale = sl_widget_get_device_scale(widget);
    double left = 0;
    double top = 0;
    sl_viewport_to_image(rendered, &left, &top);
    sl_viewport_to_surface(viewport, &left, &top);
    double stretch = viewport->zoom / rendered->zoom / scale;
    /* Whole device pixels keep an unscaled picture sharp, and on the renderer's fast path. */
    SlPoint origin = find_origin(widget, scale);
    graphene_rect_t bounds =
        GRAPHENE_RECT_INIT((float)((round(left + origin.x) - origin.x) / scale),
                           (float)((round(top + origin.y) - origin.y) / scale),
                           (float)(rendered->width * stretch), (float)(rendered->height * stretch));
    if (!GSK_IS_CAIRO_RENDERER(gtk_native_get_renderer(gtk_widget_get_native(widget)))) {
        gtk_snapshot_append_texture(snapshot, layer->texture, &bounds);
        return;
    }
    /* The software renderer would convert a texture pixel by pixel, at every paint. */
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);
    /* Cairo would copy the pixels if they were let go before the recording that draws them. */
    static const cairo_user_data_key_t drawn;
    cairo_surface_set_user_data(cairo_get_target(cr), &drawn,
                                cairo_surface_reference(layer->surface),
                                (cairo_destroy_func_t)cairo_surface_destroy);
    cairo_translate(cr, bounds.origin.x, bounds.origin.y);
    cairo_scale(cr, stretch, stretch);
    cairo_set_source_surface(cr, layer->surface, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_FAST);
    cairo_paint(cr);
    cairo_destroy(cr);
}

cairo_t *sl_snapshot_surface(GtkSnapshot *snapshot, const SlViewport *viewport, double scale)
{
    graphene_rect_t bounds = GRAPHENE_RECT_INIT(0, 0, (float)viewport->width / (float)scale,
                                                (float)viewport->height / (float)scale);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);
    cairo_scale(cr, 1.0 / scale, 1.0 / scale);
    return cr;
}

void sl_trace_ring(cairo_t *cr, const SlViewport *viewport, SlPoint point, double radius)
{
    sl_viewport_to_surface(viewport, &point.x, &point.y);
    cairo_new_sub_path(cr);
    cairo_arc(cr, point.x, point.y, radius, 0, 2 * G_PI);
}

void sl_trace_curve(cairo_t *cr, const SlViewport *viewport, const SlPoint *points, guint count)
{
    cairo_new_sub_path(cr);
    for (guint i = 0; i < count; i++) {
        SlPoint point = points[i];
        sl_viewport_to_surface(viewport, &point.x, &point.y);
        cairo_line_to(cr, point.x, point.y);
    }
}

void sl_stroke_highlight(cairo_t *cr, double scale)
{
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_set_source_rgba(cr, 0, 0, 0, 0.8);
    cairo_set_line_width(cr, 4 * scale);
    cairo_stroke_preserve(cr);
    cairo_set_source_rgb(cr, 1, 0.85, 0.2);
    cairo_set_line_width(cr, 2 * scale);
    cairo_stroke(cr);
}

bool sl_handle_position(SlDocument *document, const SlViewport *viewport, double scale,
                        graphene_point_t *position)
{
    SlPoint point;
    if (!sl_document_get_point(document, &point))
        return false;
    sl_viewport_to_surface(viewport, &point.x, &point.y);
    *position = GRAPHENE_POINT_INIT((float)(point.x / scale), (float)(point.y / scale));
    return true;
}

void sl_snapshot_handle(GtkSnapshot *snapshot, graphene_point_t position)
{
    graphene_rect_t bounds = GRAPHENE_RECT_INIT(position.x, position.y, 0, 0);
    graphene_rect_inset(&bounds, -HANDLE_ARM - 2, -HANDLE_ARM - 2);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);
    cairo_translate(cr, position.x, position.y);
    cairo_arc(cr, 0, 0, HANDLE_RADIUS, 0, 2 * G_PI);
    for (int arm = 0; arm < 4; arm++) {
        cairo_move_to(cr, HANDLE_RADIUS, 0);
        cairo_line_to(cr, HANDLE_ARM, 0);
        cairo_rotate(cr, G_PI / 2);
    }
    sl_stroke_highlight(cr, 1);
    cairo_destroy(cr);
}

void sl_handle_move(SlDocument *document, const SlViewport *viewport, double scale, double x,
                    double y)
{
    x *= scale;
    y *= scale;
    sl_viewport_to_image(viewport, &x, &y);
    x = CLAMP(x, 0, (double)viewport->image_width - 1);
    y = CLAMP(y, 0, (double)viewport->image_height - 1);
    double resolution = fmin(1, 1 / viewport->zoom);
    sl_document_set_point(document, (SlPoint){sl_round_to_resolution(x, resolution),
                                              sl_round_to_resolution(y, resolution)});
}
