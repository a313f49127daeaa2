#include "ui/gtk/canvas/profile-tool.h"

#include <math.h>

#define END_RADIUS 5

/* Bit i says that end i moves. */
enum {
    GRIP_NONE,
    GRIP_START,
    GRIP_END,
    GRIP_LINE,
};

typedef struct {
    SlTool base;
    int grip;
    SlPoint ends_at_press[2];
} ProfileTool;

static bool find_line(SlStage *stage, SlPoint ends[2])
{
    SlView view = sl_model_get_view(stage->document->model);
    if (!view.panes.has_profile ||
        !sl_scheduler_get_panel_data(stage->document->scheduler)->profile)
        return false;
    sl_view_profile_line(&view, sl_scheduler_get_frame(stage->document->scheduler)->info.shape,
                         ends);
    return true;
}

static void set_line(SlStage *stage, SlPoint start, SlPoint end)
{
    SlView view = sl_model_get_view(stage->document->model);
    const SlViewport *image = &stage->picture.rendered;
    const double ends[] = {start.x, start.y, end.x, end.y};
    for (int i = 0; i < 4; i++)
        view.panes.profile[i] =
            CLAMP(round(ends[i]) + 0.0, 0,
                  (double)(i % 2 ? image->image_height : image->image_width) - 1);
    view.panes.has_profile = true;
    if (view.panes.profile[0] != view.panes.profile[2] ||
        view.panes.profile[1] != view.panes.profile[3])
        sl_model_set_view(stage->document->model, view);
}

static double distance_to_segment(SlPoint start, SlPoint end, double x, double y)
{
    double dx = end.x - start.x, dy = end.y - start.y;
    double share =
        fmin(fmax(((x - start.x) * dx + (y - start.y) * dy) / (dx * dx + dy * dy), 0), 1);
    return hypot(start.x + share * dx - x, start.y + share * dy - y);
}

static int find_grip(SlStage *stage, SlPoint position)
{
    SlPoint ends[2];
    if (!find_line(stage, ends))
        return GRIP_NONE;
    SlPoint start = sl_stage_to_widget(stage, ends[0]), end = sl_stage_to_widget(stage, ends[1]);
    if (hypot(position.x - end.x, position.y - end.y) <= SL_HANDLE_REACH)
        return GRIP_END;
    if (hypot(position.x - start.x, position.y - start.y) <= SL_HANDLE_REACH)
        return GRIP_START;
    return distance_to_segment(start, end, position.x, position.y) <= SL_LINE_REACH ? GRIP_LINE
                                                                                    : GRIP_NONE;
}

static const char *cursor_at(SlTool *tool, SlPoint position)
{
    return find_grip(tool->stage, position) != GRIP_NONE ? "move" : NULL;
}

static bool press(SlTool *tool, SlPoint position)
{
    ProfileTool *self = (ProfileTool *)tool;
    self->grip = find_grip(tool->stage, position);
    return find_line(tool->stage, self->ends_at_press);
}

static void drag(SlTool *tool, SlPoint pressed, SlPoint position)
{
    const ProfileTool *self = (ProfileTool *)tool;
    SlPoint from = sl_stage_to_image(tool->stage, pressed.x, pressed.y);
    SlPoint to = sl_stage_to_image(tool->stage, position.x, position.y), ends[2];
    for (int end = 0; end < 2; end++) {
        ends[end] = self->ends_at_press[end];
        if (self->grip >> end & 1)
            ends[end] = (SlPoint){ends[end].x + to.x - from.x, ends[end].y + to.y - from.y};
    }
    set_line(tool->stage, ends[0], ends[1]);
}

static bool take_key(SlTool *tool, SlToolKey key, SlPoint pixel)
{
    SlPoint ends[2];
    if ((key != SL_TOOL_KEY_START && key != SL_TOOL_KEY_END) || !find_line(tool->stage, ends))
        return false;
    ends[key == SL_TOOL_KEY_END] = pixel;
    set_line(tool->stage, ends[0], ends[1]);
    return true;
}

/* The start, where the plot begins, is the larger ring. */
static void draw(SlTool *tool, GtkSnapshot *snapshot)
{
    SlPoint ends[2];
    if (!find_line(tool->stage, ends))
        return;
    SlViewport viewport = sl_stage_viewport(tool->stage);
    double scale = sl_stage_scale(tool->stage);
    cairo_t *cr = sl_snapshot_surface(snapshot, &viewport, scale);
    int width = sl_model_get_view(tool->stage->document->model).panes.profile_width;
    if (width > 1) {
        sl_trace_curve(cr, &viewport, ends, 2);
        cairo_set_source_rgba(cr, 1, 0.85, 0.2, 0.3);
        cairo_set_line_width(cr, width * viewport.zoom);
        cairo_stroke(cr);
    }
    sl_trace_curve(cr, &viewport, ends, 2);
    sl_trace_ring(cr, &viewport, ends[0], 1.5 * END_RADIUS * scale);
    sl_trace_ring(cr, &viewport, ends[1], END_RADIUS * scale);
    sl_stroke_highlight(cr, scale);
    cairo_destroy(cr);
}

SlTool *sl_profile_tool_new(SlStage *stage)
{
    static const SlToolClass methods = {
        .cursor_at = cursor_at,
        .press = press,
        .drag = drag,
        .snapshot = draw,
        .take_key = take_key,
    };
    return sl_tool_new(&methods, sizeof(ProfileTool), stage);
}
