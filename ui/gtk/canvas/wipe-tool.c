#include "ui/gtk/canvas/wipe-tool.h"

#include <math.h>

#define GRIP_RADIUS 13
#define KEY_STEP 0.05

static const char *cursor_at(SlTool *tool, SlPoint position)
{
    double x;
    bool is_near = sl_stage_find_wipe(tool->stage, &x) && fabs(position.x - x) <= SL_HANDLE_REACH;
    return is_near ? "col-resize" : NULL;
}

static bool press(G_GNUC_UNUSED SlTool *tool, G_GNUC_UNUSED SlPoint position)
{
    return true;
}

static void drag(SlTool *tool, G_GNUC_UNUSED SlPoint pressed, SlPoint position)
{
    tool->stage->wipe = CLAMP(position.x / gtk_widget_get_width(tool->stage->widget), 0, 1);
}

static bool take_key(SlTool *tool, SlToolKey key, G_GNUC_UNUSED SlPoint pixel)
{
    int direction = (key == SL_TOOL_KEY_RIGHT) - (key == SL_TOOL_KEY_LEFT);
    tool->stage->wipe = CLAMP(tool->stage->wipe + KEY_STEP * direction, 0, 1);
    return direction != 0;
}

static void draw(SlTool *tool, GtkSnapshot *snapshot)
{
    SlStage *stage = tool->stage;
    double x;
    if (!sl_stage_find_wipe(stage, &x))
        return;
    float height = (float)gtk_widget_get_height(stage->widget);
    gtk_snapshot_append_color(snapshot, &(GdkRGBA){0, 0, 0, 0.5F},
                              &GRAPHENE_RECT_INIT((float)x - 2, 0, 4, height));
    gtk_snapshot_append_color(snapshot, &(GdkRGBA){1, 1, 1, 1},
                              &GRAPHENE_RECT_INIT((float)x - 1, 0, 2, height));
    graphene_rect_t bounds = GRAPHENE_RECT_INIT((float)x, roundf(height / 2), 0, 0);
    graphene_rect_inset(&bounds, -GRIP_RADIUS - 1, -GRIP_RADIUS - 1);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);
    cairo_translate(cr, x, roundf(height / 2));
    cairo_arc(cr, 0, 0, GRIP_RADIUS, 0, 2 * G_PI);
    cairo_set_source_rgba(cr, 0, 0, 0, 0.5);
    cairo_stroke_preserve(cr);
    cairo_set_source_rgb(cr, 1, 1, 1);
    cairo_fill(cr);
    for (int side = -1; side <= 1; side += 2) {
        cairo_move_to(cr, side * 3, -5);
        cairo_line_to(cr, side * 9, 0);
        cairo_line_to(cr, side * 3, 5);
    }
    cairo_set_source_rgb(cr, 0.2, 0.2, 0.2);
    cairo_fill(cr);
    cairo_destroy(cr);
}

SlTool *sl_wipe_tool_new(SlStage *stage)
{
    static const SlToolClass methods = {
        .cursor_at = cursor_at,
        .press = press,
        .drag = drag,
        .snapshot = draw,
        .take_key = take_key,
    };
    return sl_tool_new(&methods, sizeof(SlTool), stage);
}
