#include "core/data/mark.h"

#include "core/data/number.h"

#include <string.h>

#define FARTHEST 1e8
#define SHOWN_DIGITS 4

static const struct {
    const char *name;
    int points;
} kinds[] = {{"ruler", 2}, {"angle", 3}, {"arrow", 2}, {"text", 1}, {"region", 0}};

int sl_mark_count_points(SlMarkKind kind)
{
    return kinds[kind].points;
}

const char *sl_mark_kind_name(SlMarkKind kind)
{
    return kinds[kind].name;
}

static bool parse_points(const char *text, SlMarkShape *shape)
{
    g_auto(GStrv) words = g_strsplit(text, ",", 0);
    bool is_valid = (int)g_strv_length(words) == 2 * kinds[shape->kind].points;
    for (int i = 0; is_valid && words[i]; i++) {
        double *number = &shape->xy[i / 2][i % 2];
        is_valid = sl_number_parse(words[i], number) && fabs(*number) < FARTHEST;
    }
    return is_valid;
}

bool sl_mark_shape_parse(const char *text, SlMarkShape *shape, GError **error)
{
    if (sl_outline_is_meant(text)) {
        *shape = (SlMarkShape){SL_MARK_REGION, .outline = sl_outline_parse(text, error)};
        return shape->outline != NULL;
    }
    for (shape->kind = 0; shape->kind < SL_MARK_REGION; shape->kind++) {
        size_t length = strlen(kinds[shape->kind].name);
        if (g_ascii_strncasecmp(text, kinds[shape->kind].name, length) == 0 &&
            text[length] == ':' && parse_points(text + length + 1, shape))
            return true;
    }
    return sl_fail(error, SL_ERROR_USAGE,
                   _("'%s' is not ruler:X,Y,X,Y, angle:X,Y,X,Y,X,Y, arrow:X,Y,X,Y, text:X,Y or the "
                     "outline of a region, as rect:X,Y,WIDTH,HEIGHT"),
                   text);
}

char *sl_mark_shape_format(const SlMarkShape *shape)
{
    const SlOutline *outline = shape->outline;
    if (outline)
        return sl_outline_format(outline->shape, outline->numbers, outline->count);
    GString *text = g_string_new(kinds[shape->kind].name);
    for (int i = 0; i < 2 * kinds[shape->kind].points; i++)
        g_string_append_printf(text, "%c%s", i > 0 ? ',' : ':',
                               sl_number_format(shape->xy[i / 2][i % 2]).text);
    return g_string_free(text, FALSE);
}

void sl_mark_shape_clear(SlMarkShape *shape)
{
    g_clear_pointer(&shape->outline, g_free);
}

static SlPixelSize in_plane(SlPixelSize size)
{
    return sl_pixel_size_is_known(size) ? size : (SlPixelSize){1, 1, 1};
}

static double distance(const double *from, const double *to, SlPixelSize size)
{
    return hypot((to[0] - from[0]) * size.x, (to[1] - from[1]) * size.y);
}

static double direction(const double *from, const double *to, SlPixelSize size)
{
    return atan2((from[1] - to[1]) * size.y, (to[0] - from[0]) * size.x) * 180 / G_PI;
}

static double perimeter(const SlOutline *outline, SlPixelSize size)
{
    const double *numbers = outline->numbers;
    double a = numbers[2] * size.x, b = numbers[3] * size.y, sum = 0;
    if (outline->shape == SL_OUTLINE_RECT)
        return 2 * (a + b);
    if (outline->shape == SL_OUTLINE_ELLIPSE) { /* Ramanujan's second approximation */
        double h = 3 * pow((a - b) / (a + b), 2);
        return G_PI * (a + b) * (1 + h / (10 + sqrt(4 - h)));
    }
    for (int i = 0; i < outline->count; i += 2)
        sum += distance(numbers + i, numbers + (i + 2) % outline->count, size);
    return sum;
}

double sl_mark_length(const SlMarkShape *shape, SlPixelSize size)
{
    size = in_plane(size);
    if (shape->outline)
        return perimeter(shape->outline, size);
    double first = distance(shape->xy[0], shape->xy[1], size);
    if (shape->kind == SL_MARK_ANGLE)
        return first + distance(shape->xy[1], shape->xy[2], size);
    return shape->kind == SL_MARK_RULER ? first : NAN;
}

double sl_mark_angle(const SlMarkShape *shape, SlPixelSize size)
{
    size = in_plane(size);
    if (shape->kind == SL_MARK_ANGLE)
        return fabs(remainder(direction(shape->xy[1], shape->xy[0], size) -
                                  direction(shape->xy[1], shape->xy[2], size),
                              360));
    return shape->kind == SL_MARK_RULER ? direction(shape->xy[0], shape->xy[1], size) : NAN;
}

char *sl_length_describe(double length, int power, SlPixelSize size)
{
    static const struct {
        double micrometres;
        const char *name;
    } units[] = {{1e3, "mm"}, {1, "\u00b5m"}, {1e-3, "nm"}};
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && length < 0.9999 * pow(units[unit].micrometres, power))
        unit++;
    bool is_known = sl_pixel_size_is_known(size);
    length /= is_known ? pow(units[unit].micrometres, power) : 1;
    return g_strdup_printf("%s %s%s",
                           sl_number_format_digits(length >= 1e4 ? round(length) : length,
                                                   length >= 1e4 ? 12 : SHOWN_DIGITS)
                               .text,
                           is_known ? units[unit].name : "px",
                           power == 2 && is_known ? "\u00b2" : "");
}

char *sl_angle_describe(double degrees)
{
    return g_strconcat(sl_number_format(round(10 * degrees) / 10 + 0.0).text, "\u00b0", NULL);
}
