#include "core/view/viewport.h"

#include <math.h>

#define MARKER_RADIUS 5.0

static double stretch_of(const SlViewport *viewport)
{
    return viewport->stretch > 0 ? viewport->stretch : 1;
}

double sl_viewport_row_zoom(const SlViewport *viewport)
{
    return viewport->zoom * stretch_of(viewport);
}

SlViewport sl_viewport_resolve(SlViewport viewport, int64_t image_width, int64_t image_height)
{
    if (viewport.zoom > 0 && viewport.image_width == image_width &&
        viewport.image_height == image_height)
        return viewport;
    viewport.zoom = fmin((double)viewport.width / (double)image_width,
                         (double)viewport.height / (double)image_height / stretch_of(&viewport));
    viewport.center_x = (double)(image_width - 1) / 2;
    viewport.center_y = (double)(image_height - 1) / 2;
    viewport.image_width = image_width;
    viewport.image_height = image_height;
    return viewport;
}

void sl_viewport_to_image(const SlViewport *viewport, double *x, double *y)
{
    *x = viewport->center_x + (*x - viewport->width / 2.0) / viewport->zoom;
    *y = viewport->center_y + (*y - viewport->height / 2.0) / sl_viewport_row_zoom(viewport);
}

void sl_viewport_to_surface(const SlViewport *viewport, double *x, double *y)
{
    *x = (*x - viewport->center_x) * viewport->zoom + viewport->width / 2.0;
    *y = (*y - viewport->center_y) * sl_viewport_row_zoom(viewport) + viewport->height / 2.0;
}

/* cairo's coordinates are fixed-point, so only what is near the surface goes into the path. */
void sl_overlay_trace(cairo_t *cr, SlOverlay overlay, const SlViewport *viewport, double scale)
{
    sl_viewport_to_surface(viewport, &overlay.x, &overlay.y);
    double reach = hypot(viewport->width, viewport->height) / 2 + 4 * MARKER_RADIUS * scale;
    double from_x = overlay.x - viewport->width / 2.0, from_y = overlay.y - viewport->height / 2.0;
    cairo_new_sub_path(cr);
    if (overlay.shape == SL_OVERLAY_SEGMENT) {
        double dx = overlay.size * viewport->zoom, dy = overlay.height * viewport->zoom;
        double length = fmax(hypot(dx, dy), 1), nearest = -(from_x * dx + from_y * dy) / length;
        double first = fmax(nearest - reach, 0) / length;
        double last = fmin(nearest + reach, length) / length;
        if (first < last && fabs(from_x * dy - from_y * dx) < reach * length) {
            cairo_move_to(cr, overlay.x + first * dx, overlay.y + first * dy);
            cairo_line_to(cr, overlay.x + last * dx, overlay.y + last * dy);
        }
        return;
    }
    if (overlay.shape ==
        SL_OVERLAY_BOX) { /* cairo's coordinates are 24-bit, so far edges are drawn in */
        double left = overlay.x - viewport->zoom / 2, top = overlay.y - viewport->zoom / 2;
        double right = CLAMP(left + overlay.size * viewport->zoom, -reach, 3 * reach);
        double bottom = CLAMP(top + overlay.height * viewport->zoom, -reach, 3 * reach);
        left = CLAMP(left, -reach, 3 * reach);
        top = CLAMP(top, -reach, 3 * reach);
        cairo_rectangle(cr, left, top, right - left, bottom - top);
        return;
    }
    double radius =
        overlay.shape == SL_OVERLAY_POINT ? MARKER_RADIUS * scale : overlay.size * viewport->zoom;
    double distance = hypot(from_x, from_y), towards = atan2(-from_y, -from_x);
    double half_arc = distance > 2 * reach ? asin(reach / distance) : G_PI;
    if (fabs(distance - radius) < reach)
        cairo_arc(cr, overlay.x, overlay.y, radius, towards - half_arc, towards + half_arc);
}

void sl_viewport_clip_to_image(cairo_t *cr, const SlViewport *viewport)
{
    double left = -0.5, right = (double)viewport->image_width - 0.5;
    double top = -0.5, bottom = (double)viewport->image_height - 0.5;
    sl_viewport_to_surface(viewport, &left, &top);
    sl_viewport_to_surface(viewport, &right, &bottom);
    left = round(CLAMP(left, 0, viewport->width));
    top = round(CLAMP(top, 0, viewport->height));
    cairo_rectangle(cr, left, top, round(CLAMP(right, left, viewport->width)) - left,
                    round(CLAMP(bottom, top, viewport->height)) - top);
    cairo_clip(cr);
}

void sl_overlays_draw(cairo_t *cr, const GArray *overlays, const SlViewport *viewport, double scale)
{
    cairo_save(cr);
    sl_viewport_clip_to_image(cr, viewport);
    /* One stroke each: cairo is slow on a path that crosses itself often. All the dark edges come
     * first, so that none cuts another overlay. */
    for (int is_edge = 1; is_edge >= 0; is_edge--) {
        cairo_set_source_rgba(cr, is_edge ? 0 : 1, is_edge ? 0 : 0.3, is_edge ? 0 : 0.15,
                              is_edge ? 0.7 : 1);
        cairo_set_line_width(cr, (is_edge ? 3.5 : 1.5) * scale);
        for (guint i = 0; i < overlays->len; i++) {
            sl_overlay_trace(cr, g_array_index(overlays, SlOverlay, i), viewport, scale);
            cairo_stroke(cr);
        }
    }
    cairo_restore(cr);
}

cairo_surface_t *sl_surface_take_pixels(uint32_t *pixels, int width, int height)
{
    static const cairo_user_data_key_t owner;
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        (unsigned char *)pixels, CAIRO_FORMAT_ARGB32, width, height, 4 * width);
    if (cairo_surface_set_user_data(surface, &owner, pixels, g_free) == CAIRO_STATUS_SUCCESS)
        return surface;
    cairo_surface_destroy(surface);
    g_free(pixels);
    return cairo_image_surface_create(CAIRO_FORMAT_ARGB32, -1, -1); /* one that tells of failure */
}

cairo_t *sl_draw_on_pixels(uint32_t *pixels, int width, int height)
{
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        (unsigned char *)pixels, CAIRO_FORMAT_ARGB32, width, height, 4 * width);
    cairo_t *cr = cairo_create(surface);
    cairo_surface_destroy(surface);
    return cr;
}

SlStatus sl_finish_drawing(cairo_t *cr)
{
    SlStatus status = cairo_status(cr) == CAIRO_STATUS_SUCCESS ? SL_OK : SL_OUT_OF_MEMORY;
    cairo_destroy(cr);
    return status;
}
