#include "core/view/view.h"

#include "kernels/render/render.h"

#include <math.h>
#include <string.h>

#define MARKER_RADIUS 5.0
/* A logarithmic range that starts at or below 0 spans four decades above its start. */
#define LOG_RATIO_FROM_ZERO 1e4

const char *const sl_show_names[] = {"auto", "result", "picture", "projection", "sinogram", NULL};
const char *const sl_plane_names[] = {"xy", "xz", "yz", NULL};
const char *const sl_label_style_names[] = {"fill", "tint", "outline", NULL};
const char *const sl_compare_names[] = {"off", "wipe", "side-by-side", "difference", NULL};

void sl_view_choose_channel(SlView *view, int64_t channel)
{
    if (view->channel < SL_COMPOSITE_CHANNELS)
        view->channel_ranges[view->channel] =
            (SlChannelRange){view->has_range, view->low, view->high};
    SlChannelRange range =
        channel < SL_COMPOSITE_CHANNELS ? view->channel_ranges[channel] : (SlChannelRange){0};
    view->channel = channel;
    view->has_range = range.is_set;
    view->low = range.low;
    view->high = range.high;
}

void sl_view_forget_ranges(SlView *view)
{
    view->has_range = false;
    memset(view->channel_ranges, 0, sizeof view->channel_ranges);
}

void sl_view_copy_style(SlView *view, const SlView *from)
{
    view->has_range = from->has_range;
    view->low = from->low;
    view->high = from->high;
    view->colormap = from->colormap;
    view->gamma = from->gamma;
    view->is_log = from->is_log;
    view->trims = from->trims;
    view->hidden_channels = from->hidden_channels;
    view->label_style = from->label_style;
    view->has_profile = from->has_profile;
    view->explains = from->explains;
    memcpy(view->channel_ranges, from->channel_ranges, sizeof view->channel_ranges);
    memcpy(view->profile, from->profile, sizeof view->profile);
}

bool sl_view_looks_alike(const SlView *a, const SlView *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(a->profile); i++)
        if (a->profile[i] != b->profile[i])
            return false;
    return a->has_range == b->has_range &&
           (!a->has_range || (a->low == b->low && a->high == b->high)) &&
           a->colormap == b->colormap && a->overlays == b->overlays && a->gamma == b->gamma &&
           a->is_log == b->is_log && a->trims == b->trims && a->is_composite == b->is_composite &&
           a->hidden_channels == b->hidden_channels && a->label_style == b->label_style &&
           a->compare == b->compare && a->reference == b->reference &&
           a->has_profile == b->has_profile && a->explains == b->explains;
}

double sl_view_log_ratio(const SlView *view)
{
    if (!view->is_log)
        return 0;
    return view->low > 0 && view->high > view->low ? fmin(view->high / view->low - 1, FLT_MAX)
                                                   : LOG_RATIO_FROM_ZERO;
}

double sl_view_level(const SlView *view, double value)
{
    double share = fmin(fmax((value - view->low) / (view->high - view->low), 0), 1);
    return sl_render_curve((float)(255 * share), (float)view->gamma,
                           (float)sl_view_log_ratio(view)) /
           255;
}

void sl_view_choose_slice(SlView *view, int64_t z, int64_t depth)
{
    if (depth != view->depth)
        view->other = (SlSliceChoice){view->z, view->depth};
    view->z = z;
    view->depth = depth;
}

int64_t sl_view_slice(const SlView *view, int64_t depth)
{
    int64_t z = view->z;
    if (view->depth > 0 && view->depth != depth)
        z = view->other.depth == depth ? view->other.z : SL_MIDDLE_SLICE;
    return z == SL_MIDDLE_SLICE ? depth / 2 : CLAMP(z, 0, depth - 1);
}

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
    if (overlay.shape == SL_OVERLAY_LINE) {
        double cosine = cos(overlay.size * G_PI / 180), sine = sin(overlay.size * G_PI / 180);
        double distance = from_x * cosine + from_y * sine;
        double x = viewport->width / 2.0 + distance * cosine;
        double y = viewport->height / 2.0 + distance * sine;
        if (fabs(distance) < reach) {
            cairo_move_to(cr, x - reach * sine, y + reach * cosine);
            cairo_line_to(cr, x + reach * sine, y - reach * cosine);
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
    cairo_set_source_rgb(cr, 1, 0.3, 0.15);
    cairo_set_line_width(cr, 1.5 * scale);
    /* One stroke each: cairo is slow on a path that crosses itself often. */
    for (guint i = 0; i < overlays->len; i++) {
        sl_overlay_trace(cr, g_array_index(overlays, SlOverlay, i), viewport, scale);
        cairo_stroke(cr);
    }
    cairo_restore(cr);
}
