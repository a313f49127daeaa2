#include "ui/gtk/canvas/mark-handles.h"

#include "ui/gtk/canvas/outline-handles.h"
#include "ui/gtk/widgets/track.h"

#define POINT_RESOLUTION 0.1

static SlMarkKind kind_of(SlHand hand)
{
    return hand == SL_HAND_RULER   ? SL_MARK_RULER
           : hand == SL_HAND_ANGLE ? SL_MARK_ANGLE
           : hand == SL_HAND_ARROW ? SL_MARK_ARROW
           : hand == SL_HAND_TEXT  ? SL_MARK_TEXT
                                   : SL_MARK_REGION;
}

int sl_hand_count_points(SlHand hand)
{
    if (hand == SL_HAND_RECTANGLE || hand == SL_HAND_ELLIPSE)
        return 2;
    return hand == SL_HAND_POLYGON ? INT_MAX : sl_mark_count_points(kind_of(hand));
}

static void set_point(SlMarkShape *shape, int index, SlPoint point)
{
    shape->xy[index][0] = sl_round_to_resolution(point.x, POINT_RESOLUTION) + 0.0;
    shape->xy[index][1] = sl_round_to_resolution(point.y, POINT_RESOLUTION) + 0.0;
}

bool sl_mark_shape_from_points(SlHand hand, const GArray *points, SlMarkShape *shape)
{
    const SlPoint *at = (const SlPoint *)points->data;
    bool is_begun = points->len == 2 && sl_hand_count_points(hand) > 2;
    *shape = (SlMarkShape){.kind = is_begun ? SL_MARK_RULER : kind_of(hand)};
    if ((int)points->len < MIN(sl_hand_count_points(hand), 2))
        return false;
    for (int i = 0; i < sl_mark_count_points(shape->kind); i++)
        set_point(shape, i, at[i]);
    if (shape->kind != SL_MARK_REGION)
        return true;
    g_autofree char *text =
        hand == SL_HAND_POLYGON
            ? sl_outline_join(points)
            : sl_outline_span(hand == SL_HAND_ELLIPSE ? SL_OUTLINE_ELLIPSE : SL_OUTLINE_RECT, at[0],
                              at[1]);
    return sl_mark_shape_parse(text, shape, NULL);
}

static SlPoint middle_of(const SlMarkShape *shape)
{
    int count = sl_mark_count_points(shape->kind);
    SlPoint middle = {0, 0};
    for (int i = 0; i < count; i++)
        middle = (SlPoint){middle.x + shape->xy[i][0] / count, middle.y + shape->xy[i][1] / count};
    return middle;
}

GArray *sl_mark_handles(const SlMarkShape *shape)
{
    if (shape->outline)
        return sl_outline_handles(shape->outline);
    GArray *handles = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    SlPoint middle = middle_of(shape);
    g_array_append_val(handles, middle);
    for (int i = 0; shape->kind != SL_MARK_TEXT && i < sl_mark_count_points(shape->kind); i++)
        g_array_append_vals(handles, &(SlPoint){shape->xy[i][0], shape->xy[i][1]}, 1);
    return handles;
}

char *sl_mark_drag(const SlMarkShape *shape, int handle, SlPoint to)
{
    if (shape->outline)
        return sl_outline_drag(shape->outline, handle, to);
    SlMarkShape moved = *shape;
    SlPoint middle = middle_of(shape);
    for (int i = 0; handle == 0 && i < sl_mark_count_points(shape->kind); i++)
        set_point(&moved, i,
                  (SlPoint){shape->xy[i][0] + to.x - middle.x, shape->xy[i][1] + to.y - middle.y});
    if (handle > 0)
        set_point(&moved, handle - 1, to);
    return sl_mark_shape_format(&moved);
}
