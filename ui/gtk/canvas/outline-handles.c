#include "ui/gtk/canvas/outline-handles.h"

#include "ui/gtk/widgets/track.h"

#include <math.h>

#define CORNER_RESOLUTION 0.1

int sl_outline_count_corners(const SlOutline *outline)
{
    return outline->shape == SL_OUTLINE_POLYGON ? outline->count / 2 : 4;
}

/* Clockwise from the top left for a box. */
static SlPoint corner_of(const SlOutline *outline, int index)
{
    const double *numbers = outline->numbers;
    ptrdiff_t corner = index % sl_outline_count_corners(outline);
    if (outline->shape == SL_OUTLINE_POLYGON)
        return (SlPoint){numbers[2 * corner], numbers[2 * corner + 1]};
    double right = corner == 1 || corner == 2;
    double down = corner >= 2;
    if (outline->shape == SL_OUTLINE_RECT)
        return (SlPoint){numbers[0] - 0.5 + right * numbers[2],
                         numbers[1] - 0.5 + down * numbers[3]};
    return (SlPoint){numbers[0] + (2 * right - 1) * numbers[2],
                     numbers[1] + (2 * down - 1) * numbers[3]};
}

static SlPoint middle_of(const SlOutline *outline, int first, int count)
{
    SlPoint sum = {0, 0};
    for (int i = first; i < first + count; i++)
        sum = (SlPoint){sum.x + corner_of(outline, i).x, sum.y + corner_of(outline, i).y};
    return (SlPoint){sum.x / count, sum.y / count};
}

GArray *sl_outline_handles(const SlOutline *outline)
{
    int corners = sl_outline_count_corners(outline);
    GArray *handles = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    SlPoint point = middle_of(outline, 0, corners);
    g_array_append_val(handles, point);
    for (int i = 0; i < (outline->shape == SL_OUTLINE_POLYGON ? 2 * corners : corners); i++) {
        point = i < corners ? corner_of(outline, i) : middle_of(outline, i, 2);
        g_array_append_val(handles, point);
    }
    return handles;
}

char *sl_outline_span(SlOutlineShape shape, SlPoint corner, SlPoint opposite)
{
    /* The first pixel inside, and the number of pixels. */
    double x = ceil(fmin(corner.x, opposite.x)) + 0.0; /* adding 0 turns -0 into 0 */
    double y = ceil(fmin(corner.y, opposite.y)) + 0.0;
    double width = fmax(ceil(fmax(corner.x, opposite.x)) - x, 1);
    double height = fmax(ceil(fmax(corner.y, opposite.y)) - y, 1);
    const double rect[] = {x, y, width, height};
    const double ellipse[] = {x + (width - 1) / 2, y + (height - 1) / 2, width / 2, height / 2};
    return sl_outline_format(shape, shape == SL_OUTLINE_RECT ? rect : ellipse, 4);
}

char *sl_outline_join(const GArray *corners)
{
    g_autofree double *numbers = g_new(double, 2 * (size_t)corners->len);
    for (size_t i = 0; i < corners->len; i++) {
        SlPoint corner = g_array_index(corners, SlPoint, i);
        numbers[2 * i] = sl_round_to_resolution(corner.x, CORNER_RESOLUTION) + 0.0;
        numbers[2 * i + 1] = sl_round_to_resolution(corner.y, CORNER_RESOLUTION) + 0.0;
    }
    return sl_outline_format(SL_OUTLINE_POLYGON, numbers, 2 * (int)corners->len);
}

static char *drag_polygon(const SlOutline *outline, int handle, SlPoint to, SlPoint shift)
{
    int count = sl_outline_count_corners(outline);
    g_autoptr(GArray) corners = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    for (int i = 0; i < count; i++) {
        SlPoint corner = handle == 1 + i ? to : corner_of(outline, i);
        if (handle == 0)
            corner = (SlPoint){corner.x + shift.x, corner.y + shift.y};
        g_array_append_val(corners, corner);
        if (handle == 1 + count + i)
            g_array_append_val(corners, to);
    }
    return sl_outline_join(corners);
}

char *sl_outline_drag(const SlOutline *outline, int handle, SlPoint to)
{
    /* A move by whole pixels keeps the number of pixels inside. */
    SlPoint middle = middle_of(outline, 0, sl_outline_count_corners(outline));
    SlPoint shift = {round(to.x - middle.x), round(to.y - middle.y)};
    if (outline->shape == SL_OUTLINE_POLYGON)
        return drag_polygon(outline, handle, to, shift);
    if (handle > 0)
        return sl_outline_span(outline->shape, to, corner_of(outline, handle + 1));
    const double *numbers = outline->numbers;
    const double moved[] = {numbers[0] + shift.x, numbers[1] + shift.y, numbers[2], numbers[3]};
    return sl_outline_format(outline->shape, moved, 4);
}
