/* Drawing and point dragging, shared by the canvas and its inset. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

/* Shares the surface's pixels. */
GdkTexture *sl_texture_from_surface(cairo_surface_t *surface);

typedef struct {
    cairo_surface_t *surface; /* the texture keeps it alive */
    GdkTexture *texture;      /* NULL if there is no picture */
    SlViewport rendered;
} SlLayer;

/* `surface` may be NULL, and then `rendered` too. */
void sl_layer_set(SlLayer *layer, cairo_surface_t *surface, const SlViewport *rendered);

/* Draws the layer where it belongs in `viewport`. Viewports are in device pixels. */
void sl_layer_snapshot(const SlLayer *layer, GtkWidget *widget, GtkSnapshot *snapshot,
                       const SlViewport *viewport);

/* A context for drawing over the whole viewport, in its device pixels. */
cairo_t *sl_snapshot_surface(GtkSnapshot *snapshot, const SlViewport *viewport, double scale);

/* These add to the path. Points are in the image, and the radius is in device pixels. */
void sl_trace_ring(cairo_t *cr, const SlViewport *viewport, SlPoint point, double radius);
void sl_trace_curve(cairo_t *cr, const SlViewport *viewport, const SlPoint *points, guint count);

/* Strokes the path so that it shows on any picture. */
void sl_stroke_highlight(cairo_t *cr, double scale);

/* Where the document's point lies in the widget; false if there is none. */
bool sl_handle_position(SlDocument *document, const SlViewport *viewport, double scale,
                        graphene_point_t *position);
void sl_snapshot_handle(GtkSnapshot *snapshot, graphene_point_t position);

/* Sets the document's point from a position in the widget. */
void sl_handle_move(SlDocument *document, const SlViewport *viewport, double scale, double x,
                    double y);
