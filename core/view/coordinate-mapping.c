#include "core/view/coordinate-mapping.h"

#include "core/data/number.h"
#include "core/ops/tomography/scan.h"

#define READOUT_DIGITS 4

static SlLink *new_link(SlLinkKind kind, SlShape picture, SlShape transform, const double *degrees)
{
    size_t angles = degrees ? (size_t)transform.y : 0;
    SlLink *link = g_malloc(sizeof *link + angles * sizeof *degrees);
    *link = (SlLink){.kind = kind,
                     .width = picture.x,
                     .height = picture.y,
                     .columns = transform.x,
                     .rows = transform.y};
    if (degrees)
        memcpy(link->degrees, degrees, angles * sizeof *degrees);
    return link;
}

bool sl_op_has_link(const SlOp *op)
{
    return g_strv_contains(
        SL_CHOICES("hough-lines", "polar", "log-polar", "radon", "reconstruct", "em"), op->id);
}

static bool is_op(const SlNode *node, const char *id)
{
    return node->op && g_str_equal(node->op->id, id);
}

SlLink *sl_link_new(const SlNode *node, double center)
{
    SlShape shape = node->info.shape;
    SlLink *link = NULL;
    if (is_op(node, "hough-lines")) {
        link = new_link(SL_LINK_HOUGH, node->input->info.shape, shape, NULL);
    } else if (is_op(node, "polar") || is_op(node, "log-polar")) {
        const SlPolar *polar = node->prepared;
        link = new_link(SL_LINK_POLAR, (SlShape){.x = polar->width, .y = polar->height},
                        (SlShape){.x = polar->radii, .y = polar->angles}, NULL);
        link->polar = *polar;
        link->makes_picture =
            sl_param_number(sl_op_find_param(node->op, "inverse", NULL), node->params) != 0;
    } else if (is_op(node, "radon") && shape.z == 1) {
        link = new_link(SL_LINK_SINOGRAM, node->input->info.shape, shape, node->info.angles);
        link->center = (double)(shape.x - 1) / 2;
    } else if ((is_op(node, "reconstruct") || is_op(node, "em")) && isfinite(center) &&
               shape.c == 1) {
        const SlScan *scan = node->prepared;
        link = new_link(SL_LINK_SINOGRAM, shape,
                        (SlShape){.x = scan->bins, .y = scan->angles.count}, scan->angles.degrees);
        link->center = center;
        link->makes_picture = true;
    }
    return link;
}

static double radians(double degrees)
{
    return degrees * G_PI / 180;
}

/* The angle and the distance that a pixel of the transform stands for. */
static SlPoint coordinates_of(const SlLink *link, SlPoint point)
{
    int column = (int)CLAMP(round(point.x), 0, (double)link->columns - 1);
    int row = (int)CLAMP(round(point.y), 0, (double)link->rows - 1);
    if (link->kind == SL_LINK_HOUGH)
        return (SlPoint){180.0 * column / (double)link->columns - 90,
                         row - (double)(link->rows - 1) / 2};
    if (link->kind == SL_LINK_POLAR)
        return (SlPoint){360.0 * row / (double)link->rows, sl_polar_distance(&link->polar, column)};
    return (SlPoint){link->degrees[row], column - link->center};
}

static void add_point(GArray *curve, double x, double y)
{
    g_array_append_vals(curve, &(SlPoint){x, y}, 1);
}

/* The points p with (p - origin) . (cos, sin) = distance, as far as the picture reaches. */
static void add_line(GArray *curve, const SlLink *link, SlPoint origin, double angle,
                     double distance)
{
    double reach = hypot((double)link->width, (double)link->height);
    for (int side = -1; side <= 1; side += 2)
        add_point(curve, origin.x + distance * cos(angle) - side * reach * sin(angle),
                  origin.y + distance * sin(angle) + side * reach * cos(angle));
}

static SlPoint middle_of(const SlLink *link)
{
    return (SlPoint){(double)(link->width - 1) / 2, (double)(link->height - 1) / 2};
}

static void trace_in_picture(GArray *curve, const SlLink *link, SlPoint point)
{
    SlPoint place = coordinates_of(link, point);
    double angle = radians(place.x), distance = place.y;
    if (link->kind == SL_LINK_HOUGH)
        add_line(curve, link, (SlPoint){0, 0}, angle, distance);
    else if (link->kind == SL_LINK_SINOGRAM) /* there y points up */
        add_line(curve, link, middle_of(link), -angle, distance);
    else
        add_point(curve, link->polar.center_x + distance * cos(angle),
                  link->polar.center_y + distance * sin(angle));
}

static void trace_in_polar(GArray *curve, const SlPolar *polar, SlPoint point)
{
    double dx = point.x - polar->center_x, dy = point.y - polar->center_y;
    double distance = hypot(dx, dy), turns = atan2(dy, dx) / (2 * G_PI);
    double share =
        polar->is_logarithmic ? log(distance) / log(polar->radius) : distance / polar->radius;
    if (share >= 0 && share < 1)
        add_point(curve, share * polar->radii, (turns - floor(turns)) * polar->angles);
}

static void trace_in_transform(GArray *curve, const SlLink *link, SlPoint point)
{
    if (link->kind == SL_LINK_POLAR)
        trace_in_polar(curve, &link->polar, point);
    for (int64_t column = 0; link->kind == SL_LINK_HOUGH && column < link->columns; column++) {
        double angle = G_PI * ((double)column / (double)link->columns - 0.5);
        add_point(curve, (double)column,
                  point.x * cos(angle) + point.y * sin(angle) + (double)(link->rows - 1) / 2);
    }
    SlPoint middle = middle_of(link);
    for (int64_t row = 0; link->kind == SL_LINK_SINOGRAM && row < link->rows; row++) {
        double angle = radians(link->degrees[row]);
        add_point(curve,
                  link->center + (point.x - middle.x) * cos(angle) +
                      (middle.y - point.y) * sin(angle),
                  (double)row);
    }
}

GArray *sl_link_trace(const SlLink *link, SlPoint point, bool is_in_transform)
{
    GArray *curve = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    (is_in_transform ? trace_in_picture : trace_in_transform)(curve, link, point);
    return curve;
}

char *sl_link_describe(const SlLink *link, SlPoint point, bool is_in_transform)
{
    SlPoint place = is_in_transform ? coordinates_of(link, point) : point;
    SlNumberText first = sl_number_format_digits(place.x, READOUT_DIGITS);
    SlNumberText second = sl_number_format_digits(place.y, READOUT_DIGITS);
    if (link->kind == SL_LINK_HOUGH)
        return g_strdup_printf(
            is_in_transform
                ? _("This cell counts the edges on the line at %s°, %s px from the corner.")
                : _("An edge at %s, %s votes for every line through it: this curve."),
            first.text, second.text);
    if (link->kind == SL_LINK_POLAR)
        return g_strdup_printf(is_in_transform
                                   ? _("This pixel comes from %s°, %s px from the centre.")
                                   : _("The pixel at %s, %s goes to the row of its angle and the "
                                       "column of its distance."),
                               first.text, second.text);
    return g_strdup_printf(
        is_in_transform ? _("This value sums the ray at %s°, %s px from the axis.")
                        : _("The point at %s, %s casts its shadow along this curve as it turns."),
        first.text, second.text);
}
