/* Where an image lies on a surface, and drawing on that surface. */
#pragma once

#include "core/data/findings.h"

#include <cairo.h>

/* Surface pixel (i, j) shows the image at center + ((i, j) + 0.5 - (width, height) / 2) / zoom. */
typedef struct {
    int width, height; /* of the surface, in device pixels */
    double zoom;       /* device pixels per image pixel; 0 fits the image into the surface */
    double center_x, center_y;
    /* The image that zoom and centre were chosen for. One of another size is fitted instead. */
    int64_t image_width, image_height;
    double stretch; /* above 0: a pixel is shown this many times as high as wide */
} SlViewport;

/* Device pixels per image row. */
double sl_viewport_row_zoom(const SlViewport *viewport);

/* Replaces a zoom of 0, or one meant for another image, by the fit. */
SlViewport sl_viewport_resolve(SlViewport viewport, int64_t image_width, int64_t image_height);

/* Surface positions count from the top left corner, image positions from the first pixel's centre.
 */
void sl_viewport_to_image(const SlViewport *viewport, double *x, double *y);
void sl_viewport_to_surface(const SlViewport *viewport, double *x, double *y);

void sl_viewport_clip_to_image(cairo_t *cr, const SlViewport *viewport);

/* Adds the overlay to the path, in surface pixels. */
void sl_overlay_trace(cairo_t *cr, SlOverlay overlay, const SlViewport *viewport, double scale);

/* Draws an array of SlOverlay in surface pixels, clipped to the image. `scale` thickens strokes. */
void sl_overlays_draw(cairo_t *cr, const GArray *overlays, const SlViewport *viewport,
                      double scale);

/* An image surface that owns the pixels (g_free), also when cairo refuses them. */
cairo_surface_t *sl_surface_take_pixels(uint32_t *pixels, int width, int height);

/* A context on ARGB32 pixels, which the second destroys. */
cairo_t *sl_draw_on_pixels(uint32_t *pixels, int width, int height);
SlStatus sl_finish_drawing(cairo_t *cr);
