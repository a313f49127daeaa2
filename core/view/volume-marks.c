#include "core/view/volume-marks.h"

#include <math.h>

#define MIN_EM 11.0
#define EMS_IN_PICTURE 52
#define HANDLE_SHARE 0.36 /* of a pane's shorter side, from the crosshair */
/* cairo's coordinates are 24-bit. */
#define MAX_COORDINATE 4e6

/* Of the x, y and z axes, and of the slices across them. Colour-blind readers tell them apart. */
static const uint32_t axis_colors[] = {0xff7a59, 0x5fd3a2, 0x62aeff};
#define GAP_COLOR 0x58585e
#define OBLIQUE_COLOR 0xffd933

static void set_color(cairo_t *cr, uint32_t color, double alpha)
{
    cairo_set_source_rgba(cr, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                          (color & 0xff) / 255.0, alpha);
}

static SlVector unit_along(int axis)
{
    return (SlVector){axis == 0, axis == 1, axis == 2};
}

static void trace_line(cairo_t *cr, SlPoint from, SlPoint to)
{
    if (fmax(fmax(fabs(from.x), fabs(from.y)), fmax(fabs(to.x), fabs(to.y))) > MAX_COORDINATE)
        return;
    cairo_move_to(cr, from.x, from.y);
    cairo_line_to(cr, to.x, to.y);
}

static SlPoint step_along(SlPoint from, SlPoint direction, double distance)
{
    return (SlPoint){from.x + distance * direction.x, from.y + distance * direction.y};
}

static void show_centered(cairo_t *cr, const char *text, SlPoint middle, double em)
{
    cairo_text_extents_t extents;
    cairo_text_extents(cr, text, &extents);
    cairo_move_to(cr, middle.x - extents.x_advance / 2, middle.y + 0.3 * em);
    cairo_show_text(cr, text);
    cairo_new_path(cr);
}

/* An edge lies in front if one of its two faces is turned to the viewer. The others only lighten
 * what is darker than they are, so they seem to pass behind the volume. */
static void draw_box(cairo_t *cr, const SlPaneLayout *layout, double em)
{
    const SlPane *pane = &layout->panes[0];
    SlVector half = sl_vector_scale(sl_space_sides(&layout->space), 0.5);
    cairo_set_line_width(cr, em / 12);
    for (int edge = 0; edge < 12; edge++) {
        SlVector along = unit_along(edge / 4);
        SlVector first = sl_vector_scale(unit_along((edge / 4 + 1) % 3), edge & 1 ? 1 : -1);
        SlVector second = sl_vector_scale(unit_along((edge / 4 + 2) % 3), edge & 2 ? 1 : -1);
        SlVector middle = sl_vector_advance(first, second, 1);
        bool is_in_front = sl_vector_dot(first, pane->axes.forward) < 0 ||
                           sl_vector_dot(second, pane->axes.forward) < 0;
        cairo_set_operator(cr, is_in_front ? CAIRO_OPERATOR_OVER : CAIRO_OPERATOR_LIGHTEN);
        set_color(cr, is_in_front ? 0xffffff : 0x34343a, is_in_front ? 0.36 : 1);
        trace_line(
            cr,
            sl_pane_project(pane, sl_vector_multiply(sl_vector_advance(middle, along, -1), half)),
            sl_pane_project(pane, sl_vector_multiply(sl_vector_advance(middle, along, 1), half)));
        cairo_stroke(cr);
    }
    cairo_set_operator(cr, CAIRO_OPERATOR_OVER);
}

/* In the lower left corner. */
static void draw_axes(cairo_t *cr, const SlPane *pane, double em)
{
    static const char *const names[] = {"x", "y", "z"};
    SlPoint origin = {pane->place.x + 3.8 * em, pane->place.y + pane->place.height - 3.8 * em};
    cairo_set_line_width(cr, em / 7);
    for (int axis = 0; axis < 3; axis++) {
        SlPoint seen = {sl_vector_dot(unit_along(axis), pane->axes.right),
                        sl_vector_dot(unit_along(axis), pane->axes.down)};
        double length = hypot(seen.x, seen.y);
        if (length < 0.15)
            continue;
        set_color(cr, axis_colors[axis], 1);
        trace_line(cr, origin, step_along(origin, seen, 2.2 * em));
        cairo_stroke(cr);
        show_centered(cr, names[axis], step_along(origin, seen, (2.2 + 0.7 / length) * em), em);
    }
}

static SlPoint crosshair_on(const SlPaneLayout *layout, const SlVolumeView *view, int pane)
{
    return sl_pane_project(
        &layout->panes[pane],
        sl_space_to_true(&layout->space, sl_space_crosshair(&layout->space, view)));
}

bool sl_volume_marks_find_handles(const SlPaneLayout *layout, const SlVolumeView *view, int pane,
                                  SlPoint handles[2])
{
    SlPoint direction;
    cairo_rectangle_int_t place = layout->panes[pane].place;
    if (pane == SL_PANE_OBLIQUE ||
        !sl_pane_trace(&layout->panes[pane], layout->panes[SL_PANE_OBLIQUE].axes.forward,
                       &direction))
        return false;
    for (int end = 0; end < 2; end++)
        handles[end] = step_along(crosshair_on(layout, view, pane), direction,
                                  (2 * end - 1) * HANDLE_SHARE * MIN(place.width, place.height));
    return true;
}

static uint32_t color_of_pane(int pane)
{
    static const int across[] = {[SL_PANE_XY] = 2, [SL_PANE_ZY] = 0, [SL_PANE_XZ] = 1};
    return pane == SL_PANE_OBLIQUE ? OBLIQUE_COLOR : axis_colors[across[pane]];
}

/* The other panes' planes, each in its colour. They leave the voxel in the middle free. */
static void draw_traces(cairo_t *cr, const SlPaneLayout *layout, const SlVolumeView *view,
                        int index, double em)
{
    const SlPane *pane = &layout->panes[index];
    SlPoint at = crosshair_on(layout, view, index), direction, handles[2];
    double line = round(em / 11), gap = fmax(0.6 * em, pane->zoom);
    double reach = hypot(at.x - pane->place.x, at.y - pane->place.y) +
                   hypot(pane->place.width, pane->place.height);
    at = (SlPoint){round(at.x - line / 2) + line / 2, round(at.y - line / 2) + line / 2};
    cairo_set_line_width(cr, line);
    for (int other = 0; other < SL_MAX_PANES; other++) {
        if (!sl_pane_trace(pane, layout->panes[other].axes.forward, &direction))
            continue;
        set_color(cr, color_of_pane(other), 0.85);
        for (int side = -1; side <= 1; side += 2) {
            trace_line(cr, step_along(at, direction, side * gap),
                       step_along(at, direction,
                                  side * (index == SL_PANE_OBLIQUE ? gap + 1.2 * em : reach)));
            cairo_stroke(cr);
        }
    }
    bool has_handles = sl_volume_marks_find_handles(layout, view, index, handles);
    for (int end = 0; has_handles && end < 2; end++) {
        cairo_arc(cr, handles[end].x, handles[end].y, 0.38 * em, 0, 2 * G_PI);
        set_color(cr, OBLIQUE_COLOR, 1);
        cairo_fill_preserve(cr);
        set_color(cr, 0, 0.7);
        cairo_stroke(cr);
    }
}

static char *describe_pane(const SlPaneLayout *layout, const SlVolumeView *view, int pane)
{
    SlVector at = sl_space_crosshair(&layout->space, view);
    if (pane == SL_PANE_OBLIQUE)
        return g_strdup_printf(_("Oblique   %ld°, %ld°"), lround(view->plane.azimuth),
                               lround(view->plane.elevation));
    return pane == SL_PANE_XY   ? g_strdup_printf("XY   z = %.0f", at.z)
           : pane == SL_PANE_ZY ? g_strdup_printf("ZY   x = %.0f", at.x)
                                : g_strdup_printf("XZ   y = %.0f", at.y);
}

static void draw_title(cairo_t *cr, const char *title, const SlPane *pane, uint32_t color,
                       double em)
{
    cairo_text_extents_t extents;
    cairo_text_extents(cr, title, &extents);
    set_color(cr, 0, 0.65);
    cairo_rectangle(cr, pane->place.x, pane->place.y, round(extents.x_advance + 1.2 * em),
                    round(1.8 * em));
    cairo_fill(cr);
    set_color(cr, color, 1);
    cairo_move_to(cr, pane->place.x + 0.6 * em, pane->place.y + round(1.3 * em));
    cairo_show_text(cr, title);
    cairo_new_path(cr);
}

static void draw_gaps(cairo_t *cr, cairo_rectangle_int_t first, cairo_rectangle_int_t last)
{
    cairo_rectangle(cr, first.width, 0, last.x - first.width, last.y + last.height);
    cairo_rectangle(cr, 0, first.height, last.x + last.width, last.y - first.height);
    set_color(cr, GAP_COLOR, 1);
    cairo_fill(cr);
}

void sl_volume_marks_draw(cairo_t *cr, const SlPaneLayout *layout, const SlVolumeView *view)
{
    cairo_rectangle_int_t last = layout->panes[layout->count - 1].place;
    if (layout->count > 1)
        draw_gaps(cr, layout->panes[0].place, last);
    if (!view->has_box)
        return;
    double em =
        fmax(MIN_EM, MIN(last.x + last.width, last.y + last.height) / (double)EMS_IN_PICTURE);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(cr, options);
    cairo_font_options_destroy(options);
    cairo_select_font_face(cr, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cr, em);
    if (view->mode != SL_MODE_ORTHO) {
        draw_box(cr, layout, em);
        draw_axes(cr, &layout->panes[0], em);
        return;
    }
    for (int i = 0; i < layout->count; i++) {
        cairo_rectangle_int_t place = layout->panes[i].place;
        g_autofree char *title = describe_pane(layout, view, i);
        cairo_save(cr);
        cairo_rectangle(cr, place.x, place.y, place.width, place.height);
        cairo_clip(cr);
        draw_traces(cr, layout, view, i, em);
        draw_title(cr, title, &layout->panes[i], color_of_pane(i), em);
        cairo_restore(cr);
    }
}
