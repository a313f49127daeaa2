#include "core/view/mark-drawing.h"

#include "core/data/number.h"

#define MEASURE_COLOR 0x4de8ff
#define CASING_ALPHA 0.8
#define ELLIPSE_SIDES 180
/* In ems. */
#define LINE_WIDTH 0.11
#define END_TICK 0.35
#define ARC_RADIUS 1.6
#define LABEL_GAP 0.5
#define CAPITAL_HEIGHT 0.73
#define TEXT_MARGIN 0.25
#define NUMBER_SIZE 0.8

static bool matches(int64_t wanted, int64_t found)
{
    return wanted == SL_AUTO_INTEGER || wanted == found;
}

bool sl_mark_fits(const SlMark *mark, SlShape shape, const SlContent *content)
{
    return matches(mark->width, shape.x) && matches(mark->height, shape.y) &&
           mark->plane == (int)content->plane;
}

bool sl_mark_is_in_view(const SlMark *mark, SlShape shape, const SlContent *content)
{
    return sl_mark_fits(mark, shape, content) && (shape.z == 1 || matches(mark->z, content->z)) &&
           (shape.t == 1 || matches(mark->t, content->t));
}

/* cairo's coordinates have 24 bits before the point. */
static SlPoint on_surface(const SlViewport *viewport, double x, double y)
{
    const double farthest = 4e6;
    sl_viewport_to_surface(viewport, &x, &y);
    return (SlPoint){CLAMP(x, -farthest, farthest), CLAMP(y, -farthest, farthest)};
}

static void line_to(cairo_t *cr, SlPoint point)
{
    cairo_line_to(cr, point.x, point.y);
}

static int count_corners(const SlOutline *outline)
{
    return outline->shape == SL_OUTLINE_POLYGON ? outline->count / 2
           : outline->shape == SL_OUTLINE_RECT  ? 4
                                                : ELLIPSE_SIDES;
}

static SlPoint corner_of(const SlOutline *outline, ptrdiff_t i, const SlViewport *viewport)
{
    const double *numbers = outline->numbers;
    if (outline->shape == SL_OUTLINE_POLYGON)
        return on_surface(viewport, numbers[2 * i], numbers[2 * i + 1]);
    if (outline->shape == SL_OUTLINE_RECT)
        return on_surface(viewport, numbers[0] - 0.5 + (i == 1 || i == 2 ? numbers[2] : 0),
                          numbers[1] - 0.5 + (i >= 2 ? numbers[3] : 0));
    double angle = 2 * G_PI * (double)i / ELLIPSE_SIDES;
    return on_surface(viewport, numbers[0] + numbers[2] * cos(angle),
                      numbers[1] + numbers[3] * sin(angle));
}

void sl_outline_trace(cairo_t *cr, const SlOutline *outline, const SlViewport *viewport)
{
    cairo_new_sub_path(cr);
    for (int i = 0; i < count_corners(outline); i++)
        line_to(cr, corner_of(outline, i, viewport));
    cairo_close_path(cr);
}

static void stroke_casing(cairo_t *cr, double width)
{
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_set_source_rgba(cr, 0, 0, 0, CASING_ALPHA);
    cairo_set_line_width(cr, width);
    cairo_stroke_preserve(cr);
}

void sl_stroke_cased(cairo_t *cr, uint32_t color, double width)
{
    stroke_casing(cr, 2.2 * width);
    cairo_set_source_rgb(cr, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                         (color & 0xff) / 255.0);
    cairo_set_line_width(cr, width);
    cairo_stroke(cr);
}

/* Where text of this width starts. What belongs to a point in view is not cut by the edge. */
static SlPoint place_text(cairo_t *cr, SlPoint at, SlPoint anchor, double width, double em)
{
    SlPoint start = {at.x - anchor.x * width, at.y + (1 - anchor.y) * CAPITAL_HEIGHT * em};
    double left, top, right, bottom, margin = TEXT_MARGIN * em;
    cairo_clip_extents(cr, &left, &top, &right, &bottom);
    if (at.x > left - em && at.x < right + em && at.y > top - em && at.y < bottom + em)
        start = (SlPoint){fmax(fmin(start.x, right - margin - width), left + margin),
                          fmax(fmin(start.y, bottom - margin), top + margin + CAPITAL_HEIGHT * em)};
    return (SlPoint){round(start.x), round(start.y)};
}

/* The letters are shown as text, so that a document can be searched and edited. */
void sl_text_draw(cairo_t *cr, const char *text, SlPoint at, SlPoint anchor, double em)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_set_font_options(cr, options);
    cairo_font_options_destroy(options);
    cairo_select_font_face(cr, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cr, em);
    cairo_text_extents_t extents;
    cairo_text_extents(cr, valid, &extents);
    at = place_text(cr, at, anchor, extents.x_advance, em);
    cairo_move_to(cr, at.x, at.y);
    cairo_text_path(cr, valid);
    stroke_casing(cr, em / 4);
    cairo_new_path(cr);
    cairo_set_source_rgb(cr, 1, 1, 1);
    cairo_move_to(cr, at.x, at.y);
    cairo_show_text(cr, valid);
    cairo_new_path(cr);
}

static double heading(SlPoint from, SlPoint to)
{
    return atan2(to.y - from.y, to.x - from.x);
}

static SlPoint step_from(SlPoint point, double angle, double length)
{
    return (SlPoint){point.x + length * cos(angle), point.y + length * sin(angle)};
}

/* The text lies beyond the point in that direction. */
static void draw_label(cairo_t *cr, const char *text, SlPoint point, double angle, double em)
{
    SlPoint anchor = {CLAMP(0.5 - 4 * cos(angle), 0, 1), CLAMP(0.5 - sin(angle), 0, 1)};
    sl_text_draw(cr, text, step_from(point, angle, LABEL_GAP * em), anchor, em);
}

static char *join_label(const char *text, const char *value)
{
    return *text ? g_strdup_printf("%s: %s", text, value) : g_strdup(value);
}

static void draw_ruler(cairo_t *cr, const SlPoint *ends, const char *label, double em)
{
    double across = heading(ends[0], ends[1]) + G_PI / 2;
    across += sin(across) > 0 ? G_PI : 0; /* upwards */
    line_to(cr, ends[0]);
    line_to(cr, ends[1]);
    for (int i = 0; i < 2; i++) {
        cairo_new_sub_path(cr);
        line_to(cr, step_from(ends[i], across, END_TICK * em));
        line_to(cr, step_from(ends[i], across, -END_TICK * em));
    }
    sl_stroke_cased(cr, MEASURE_COLOR, LINE_WIDTH * em);
    draw_label(cr, label, (SlPoint){(ends[0].x + ends[1].x) / 2, (ends[0].y + ends[1].y) / 2},
               across, em);
}

static void draw_angle(cairo_t *cr, const SlPoint *points, const char *label, double em)
{
    double first = heading(points[1], points[0]);
    double turn = remainder(heading(points[1], points[2]) - first, 2 * G_PI);
    for (int i = 0; i < 3; i++)
        line_to(cr, points[i]);
    cairo_new_sub_path(cr);
    cairo_arc(cr, points[1].x, points[1].y, ARC_RADIUS * em, first + fmin(turn, 0),
              first + fmax(turn, 0));
    sl_stroke_cased(cr, MEASURE_COLOR, LINE_WIDTH * em);
    draw_label(cr, label, points[1], first + turn / 2 + G_PI, em);
}

static void draw_arrow(cairo_t *cr, const SlPoint *ends, const char *label, double em)
{
    /* Along the arrow from its tip and across it, in ems: a barb, and where the shaft meets it. */
    const SlPoint barb = {1, 0.42}, neck = {0.9, 0.09};
    double back = heading(ends[1], ends[0]);
    line_to(cr, ends[1]);
    for (int i = 0; i < 6; i++) {
        int part = i < 3 ? i : 5 - i;
        SlPoint offset = part == 0 ? barb : neck;
        SlPoint axis = part == 2 ? ends[0] : step_from(ends[1], back, offset.x * em);
        line_to(cr, step_from(axis, back + G_PI / 2, (i < 3 ? em : -em) * offset.y));
    }
    cairo_close_path(cr);
    stroke_casing(cr, 1.4 * LINE_WIDTH * em);
    cairo_set_source_rgb(cr, 1, 1, 1);
    cairo_fill(cr);
    draw_label(cr, label, ends[0], back, em);
}

static void draw_region(cairo_t *cr, const SlMarkCanvas *canvas, const SlOutline *outline,
                        const char *label)
{
    SlPoint top = corner_of(outline, 0, canvas->viewport);
    for (int i = 1; i < count_corners(outline); i++) {
        SlPoint corner = corner_of(outline, i, canvas->viewport);
        if (corner.y <= top.y)
            top = (SlPoint){corner.y == top.y ? (corner.x + top.x) / 2 : corner.x, corner.y};
    }
    sl_outline_trace(cr, outline, canvas->viewport);
    sl_stroke_cased(cr, MEASURE_COLOR, LINE_WIDTH * canvas->em);
    draw_label(cr, label, top, -G_PI / 2, canvas->em);
}

void sl_mark_draw(cairo_t *cr, const SlMarkCanvas *canvas, const SlMarkShape *shape,
                  const char *text)
{
    SlPoint points[SL_MAX_MARK_POINTS];
    for (int i = 0; i < SL_MAX_MARK_POINTS; i++)
        points[i] = on_surface(canvas->viewport, shape->xy[i][0], shape->xy[i][1]);
    cairo_new_path(cr);
    if (shape->kind == SL_MARK_RULER) {
        g_autofree char *length =
            sl_length_describe(sl_mark_length(shape, canvas->pixel_size), 1, canvas->pixel_size);
        g_autofree char *label = join_label(text, length);
        draw_ruler(cr, points, label, canvas->em);
    } else if (shape->kind == SL_MARK_ANGLE) {
        g_autofree char *angle = sl_angle_describe(sl_mark_angle(shape, canvas->pixel_size));
        g_autofree char *label = join_label(text, angle);
        draw_angle(cr, points, label, canvas->em);
    } else if (shape->kind == SL_MARK_ARROW) {
        draw_arrow(cr, points, text, canvas->em);
    } else if (shape->kind == SL_MARK_TEXT) {
        sl_text_draw(cr, text, (SlPoint){points[0].x + LABEL_GAP * canvas->em, points[0].y},
                     (SlPoint){0, 0.5}, canvas->em);
    } else {
        draw_region(cr, canvas, shape->outline, text);
    }
}

void sl_marks_draw(cairo_t *cr, const SlMarkCanvas *canvas, const SlRecipe *recipe, SlShape shape,
                   const SlContent *content)
{
    for (int i = 0; i < sl_recipe_count_notes(recipe); i++) {
        const SlMark *mark = sl_recipe_mark(recipe, i);
        g_auto(SlMarkShape) own = {0};
        if (mark && sl_mark_is_in_view(mark, shape, content) &&
            sl_mark_shape_parse(mark->shape, &own, NULL))
            sl_mark_draw(cr, canvas, &own, mark->text);
    }
}

/* A number whose cell of a grid is taken would be unreadable, and is left out. */
void sl_numbers_draw(cairo_t *cr, const SlMarkCanvas *canvas, const GArray *numbers)
{
    const SlViewport *viewport = canvas->viewport;
    double em = NUMBER_SIZE * canvas->em, columns = ceil(viewport->width / em);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < numbers->len; i++) {
        SlObjectNumber number = g_array_index(numbers, SlObjectNumber, i);
        SlPoint at = on_surface(viewport, number.at.x, number.at.y);
        if (at.x < 0 || at.y < 0 || at.x >= viewport->width || at.y >= viewport->height)
            continue;
        int cell = (int)(floor(at.y / em) * columns + floor(at.x / (1.5 * em)));
        if (g_hash_table_add(taken, GINT_TO_POINTER(cell)))
            sl_text_draw(cr, sl_number_format(number.label).text, at, (SlPoint){0.5, 0.5}, em);
    }
}
