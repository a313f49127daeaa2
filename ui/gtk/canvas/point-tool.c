#include "ui/gtk/canvas/point-tool.h"

#include <math.h>

typedef struct {
    SlTool base;
    graphene_point_t handle_at_press;
} PointTool;

static bool find_handle(SlStage *stage, graphene_point_t *position)
{
    const SlPanelData *panel_data = sl_scheduler_get_panel_data(stage->document->scheduler);
    bool shows_input = stage->is_side
                           ? panel_data->mapping &&
                                 sl_scheduler_get_side_picture(stage->document->scheduler) ==
                                     &panel_data->counterpart &&
                                 panel_data->counterpart.view.content.show == SL_SHOW_PICTURE
                           : sl_scheduler_shows_input_pixels(stage->document->scheduler);
    if (!shows_input || sl_model_is_drawing(stage->document->model, NULL))
        return false;
    SlViewport viewport = sl_stage_viewport(stage);
    return sl_handle_position(stage->document, &viewport, sl_stage_scale(stage), position);
}

static const char *cursor_at(SlTool *tool, SlPoint position)
{
    graphene_point_t handle;
    bool is_near = find_handle(tool->stage, &handle) &&
                   hypot(position.x - handle.x, position.y - handle.y) <= SL_HANDLE_REACH;
    return is_near ? "move" : NULL;
}

static bool press(SlTool *tool, G_GNUC_UNUSED SlPoint position)
{
    return find_handle(tool->stage, &((PointTool *)tool)->handle_at_press);
}

static void drag(SlTool *tool, SlPoint pressed, SlPoint position)
{
    graphene_point_t handle = ((PointTool *)tool)->handle_at_press;
    SlViewport viewport = sl_stage_viewport(tool->stage);
    sl_handle_move(tool->stage->document, &viewport, sl_stage_scale(tool->stage),
                   handle.x + (position.x - pressed.x), handle.y + (position.y - pressed.y));
}

static void draw(SlTool *tool, GtkSnapshot *snapshot)
{
    graphene_point_t handle;
    if (find_handle(tool->stage, &handle))
        sl_snapshot_handle(snapshot, handle);
}

SlTool *sl_point_tool_new(SlStage *stage)
{
    static const SlToolClass methods = {
        .cursor_at = cursor_at,
        .press = press,
        .drag = drag,
        .snapshot = draw,
    };
    return sl_tool_new(&methods, sizeof(PointTool), stage);
}
