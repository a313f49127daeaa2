#include "core/view/picture-axes.h"

#include "core/data/number.h"
#include "core/view/mark-drawing.h"

/* In ems. */
#define TICK_LENGTH 0.4
#define X_SPACING 7
#define Y_SPACING 4.5
#define X_MARGIN 3.2
#define Y_MARGIN 5.5
#define DIGIT_WIDTH 0.64
#define MAX_TICKS 64

/* Of so many pixels, from the values of the first, of the one at half their number, and the last.
 * It has no title if they lie neither evenly nor by equal ratios. */
static SlPictureAxis fit_axis(const char *title, const double values[3], int64_t count)
{
    for (int is_logarithmic = 0; count > 1 && is_logarithmic <= 1; is_logarithmic++) {
        double at[3];
        for (int i = 0; i < 3; i++)
            at[i] = is_logarithmic ? log(values[i]) : values[i];
        double step = (at[2] - at[0]) / (double)(count - 1);
        if (fabs(at[0] + step * floor((double)count / 2) - at[1]) < fabs(step))
            return (SlPictureAxis){title, at[0], step, is_logarithmic};
    }
    return (SlPictureAxis){0};
}

static SlPictureAxes sinogram_axes(const SlScene *scene)
{
    const double *angles = scene->node->info.angles;
    int64_t count = scene->info.shape.y;
    SlPictureAxis y = {0};
    if (angles)
        y = fit_axis(_("Angle (°)"),
                     (const double[]){angles[0], angles[count / 2], angles[count - 1]}, count);
    return (SlPictureAxes){{_("Detector column (px)"), .step = 1},
                           y.title ? y : (SlPictureAxis){_("Projection"), .step = 1}};
}

/* `pixel` is the size of one in the image that was transformed, or 0. */
static SlPictureAxis frequency_axis(const char *title, int64_t count, double pixel)
{
    double step = 1 / ((double)count * (pixel > 0 ? pixel : 1));
    return (SlPictureAxis){title, -floor((double)count / 2) * step, step, false};
}

static SlPictureAxes spectrum_axes(const SlScene *scene)
{
    const SlNode *read = scene->node->space->input;
    SlPixelSize size = read && sl_pixel_size_is_known(read->info.pixel_size) ? read->info.pixel_size
                                                                             : (SlPixelSize){0};
    return (SlPictureAxes){
        frequency_axis(size.x > 0 ? _("Frequency along x (1/µm)") : _("Frequency along x (1/px)"),
                       scene->info.shape.x, size.x),
        frequency_axis(size.x > 0 ? _("Frequency along y (1/µm)") : _("Frequency along y (1/px)"),
                       scene->info.shape.y, size.y)};
}

/* One axis of such a transform is an angle, and the other a distance. */
static SlPictureAxis mapped_axis(const SlMapping *mapping, bool is_down)
{
    int count = (int)(is_down ? mapping->transform.y : mapping->transform.x);
    const int places[] = {0, count / 2, count - 1};
    double angles[3], distances[3];
    for (int i = 0; i < 3; i++) {
        SlPoint point = mapping->methods->coordinates(mapping, is_down ? 0 : places[i],
                                                      is_down ? places[i] : 0);
        angles[i] = point.x;
        distances[i] = point.y;
    }
    return angles[0] != angles[2] ? fit_axis(_("Angle (°)"), angles, count)
                                  : fit_axis(_("Distance (px)"), distances, count);
}

SlPictureAxes sl_scene_axes(const SlScene *scene)
{
    const SlNode *maker = scene->node->space;
    if (scene->view.content.plane != SL_PLANE_XY || sl_scene_is_volume(scene))
        return (SlPictureAxes){0};
    if (scene->info.kind == SL_KIND_SINOGRAM || scene->view.content.show == SL_SHOW_SINOGRAM)
        return sinogram_axes(scene);
    if (scene->info.is_spectrum)
        return spectrum_axes(scene);
    g_autofree SlMapping *mapping =
        maker->op && maker->op->hooks.mapping ? maker->op->hooks.mapping(maker, NULL) : NULL;
    if (!mapping || mapping->makes_picture)
        return (SlPictureAxes){0};
    SlPictureAxes axes = {mapped_axis(mapping, false), mapped_axis(mapping, true)};
    return axes.x.title && axes.y.title ? axes : (SlPictureAxes){0};
}

static double value_at(const SlPictureAxis *axis, double pixel)
{
    double value = axis->first + pixel * axis->step;
    return axis->is_logarithmic ? exp(value) : value;
}

static double pixel_of(const SlPictureAxis *axis, double value)
{
    return ((axis->is_logarithmic ? log(value) : value) - axis->first) / axis->step;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `value`. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value))), leading = value / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

/* Round values between two pixels, at least `gap` pixels apart. Returns their number. */
static int find_ticks(const SlPictureAxis *axis, double from, double to, double gap,
                      double ticks[MAX_TICKS])
{
    double low = fmin(value_at(axis, from), value_at(axis, to));
    double high = fmax(value_at(axis, from), value_at(axis, to));
    double apart = fabs(gap * axis->step);
    int count = 0;
    for (; count < MAX_TICKS; count++) {
        double step = round_up(axis->is_logarithmic ? low * fmin(expm1(apart), 1) / 2 : apart);
        ticks[count] = ceil(low / step - 1e-9) * step + 0.0;
        if (!(ticks[count] <= high))
            break;
        low = axis->is_logarithmic ? ticks[count] * exp(apart) : ticks[count] + step;
    }
    return count;
}

/* An edge of the picture, in a frame in which it runs along x and the outside lies below. */
typedef struct {
    bool is_down;
    double from, to, level;
    double side; /* 1 to label outside the picture, and -1 inside */
} Edge;

static SlPoint on_edge(Edge edge, double along, double out)
{
    return edge.is_down ? (SlPoint){edge.level - edge.side * out, along}
                        : (SlPoint){along, edge.level + edge.side * out};
}

static void draw_axis(cairo_t *cr, const SlPictureAxis *axis, const SlViewport *viewport, Edge edge,
                      double em)
{
    SlPoint origin = {0, 0};
    sl_viewport_to_surface(viewport, &origin.x, &origin.y);
    double start = edge.is_down ? origin.y : origin.x;
    double zoom = edge.is_down ? sl_viewport_row_zoom(viewport) : viewport->zoom, ticks[MAX_TICKS];
    /* The ends stay clear for the other axis, and for captions. */
    double inset = (edge.side < 0 ? X_MARGIN : 0) * em;
    double from = fmax(edge.from + inset, em);
    double to = fmin(edge.to - inset, (edge.is_down ? viewport->height : viewport->width) - em);
    int count = find_ticks(axis, (from - start) / zoom, (to - start) / zoom,
                           (edge.is_down ? Y_SPACING : X_SPACING) * em / zoom, ticks);
    double widest = 0, beyond = edge.side > 0 ? 0 : 1;
    SlPoint anchor = edge.is_down ? (SlPoint){1 - beyond, 0.5} : (SlPoint){0.5, beyond};
    for (int i = 0; i < count; i++) {
        double along = floor(start + pixel_of(axis, ticks[i]) * zoom) + 0.5;
        SlPoint foot = on_edge(edge, along, 0), tip = on_edge(edge, along, TICK_LENGTH * em);
        cairo_move_to(cr, foot.x, foot.y);
        cairo_line_to(cr, tip.x, tip.y);
        sl_stroke_cased(cr, 0xffffff, em / 12);
        g_autofree char *number = g_strconcat(
            ticks[i] < 0 ? "\u2212" : "", sl_number_format_digits(fabs(ticks[i]), 7).text, NULL);
        widest = fmax(widest, DIGIT_WIDTH * (double)g_utf8_strlen(number, -1));
        sl_text_draw(cr, number, on_edge(edge, along, 1.8 * TICK_LENGTH * em), anchor, em);
    }
    SlPoint middle = on_edge(edge, (edge.from + edge.to) / 2,
                             (1.8 * TICK_LENGTH + (edge.is_down ? widest : 0.7) + 0.9) * em);
    cairo_save(cr);
    cairo_translate(cr, round(middle.x), round(middle.y));
    cairo_rotate(cr, edge.is_down ? -G_PI / 2 : 0);
    sl_text_draw(cr, axis->title, (SlPoint){0, 0}, (SlPoint){0.5, 0.5}, em);
    cairo_restore(cr);
}

void sl_picture_axes_draw(cairo_t *cr, const SlPictureAxes *axes, const SlViewport *viewport,
                          double em)
{
    double left = -0.5, right = (double)viewport->image_width - 0.5;
    double top = -0.5, bottom = (double)viewport->image_height - 0.5;
    sl_viewport_to_surface(viewport, &left, &top);
    sl_viewport_to_surface(viewport, &right, &bottom);
    left = fmax(left, 0);
    top = fmax(top, 0);
    right = fmin(right, viewport->width);
    bottom = fmin(bottom, viewport->height);
    draw_axis(
        cr, &axes->x, viewport,
        (Edge){false, left, right, bottom, viewport->height - bottom > X_MARGIN * em ? 1 : -1}, em);
    draw_axis(cr, &axes->y, viewport,
              (Edge){true, top, bottom, left, left > Y_MARGIN * em ? 1 : -1}, em);
}
