#include "ui/gtk/canvas/trap-tool.h"

#include "ui/gtk/document/row-edits.h"

#include <math.h>

/* More rings than this would hide the picture. */
#define MAX_HANDLES 128
#define RING_RADIUS 9

typedef struct {
    SlTool base;
    SlTable *held; /* the rows as they were at the press */
    int step;
    int64_t row;
} TrapTool;

static int step_in_view(const SlTool *tool)
{
    return sl_model_get_view(tool->stage->document->model).content.step;
}

/* NULL unless this canvas shows the plane that they lie in. */
static SlTable *find_points(const SlTool *tool)
{
    SlDocument *document = tool->stage->document;
    int step = step_in_view(tool);
    const SlRowFormat *format = sl_document_get_row_format(document, step);
    const SlFrame *frame = sl_scheduler_get_frame(document->scheduler);
    if (!format || !format->holds_points || !frame || frame->shown_step != step ||
        frame->view.content.plane != SL_PLANE_XY)
        return NULL;
    bool is_far_field = tool->stage->is_side ? sl_scheduler_get_mapping(document->scheduler) &&
                                                   !frame->info.is_spectrum
                                             : frame->info.is_spectrum;
    return is_far_field ? sl_document_get_rows(document, step, MAX_HANDLES) : NULL;
}

static SlPoint point_of(const SlTable *rows, int64_t row)
{
    return (SlPoint){sl_table_row(rows, row)[0], sl_table_row(rows, row)[1]};
}

/* The row within reach of a position in the widget, or -1. */
static int64_t find_nearest(const SlTool *tool, const SlTable *rows, SlPoint position)
{
    int64_t nearest = -1;
    double reach = SL_HANDLE_REACH;
    for (int64_t row = 0; rows && row < rows->rows; row++) {
        SlPoint handle = sl_stage_to_widget(tool->stage, point_of(rows, row));
        double distance = hypot(handle.x - position.x, handle.y - position.y);
        nearest = distance <= reach ? row : nearest;
        reach = fmin(reach, distance);
    }
    return nearest;
}

static const char *cursor_at(SlTool *tool, SlPoint position)
{
    g_autoptr(SlTable) rows = find_points(tool);
    return find_nearest(tool, rows, position) >= 0 ? "move" : NULL;
}

static void release(SlTool *tool)
{
    g_clear_pointer(&((TrapTool *)tool)->held, sl_table_unref);
}

static bool press(SlTool *tool, SlPoint position)
{
    TrapTool *self = (TrapTool *)tool;
    release(tool);
    self->held = find_points(tool);
    self->step = step_in_view(tool);
    self->row = find_nearest(tool, self->held, position);
    return self->row >= 0;
}

/* To whole pixels, where the far field shows a trap's full height. */
static void drag(SlTool *tool, SlPoint pressed, SlPoint position)
{
    TrapTool *self = (TrapTool *)tool;
    g_autoptr(SlTable) present = find_points(tool);
    if (!present || self->step != step_in_view(tool))
        return;
    SlViewport viewport = sl_stage_viewport(tool->stage);
    SlPoint from = sl_stage_to_image(tool->stage, pressed.x, pressed.y);
    SlPoint to = sl_stage_to_image(tool->stage, position.x, position.y);
    SlPoint start = point_of(self->held, self->row);
    const double place[] = {
        CLAMP(round(start.x + to.x - from.x), 0, (double)viewport.image_width - 1) + 0.0,
        CLAMP(round(start.y + to.y - from.y), 0, (double)viewport.image_height - 1) + 0.0};
    sl_document_set_cells(tool->stage->document, self->step, self->held, self->row, 0, place, 2,
                          NULL);
}

static bool take_key(SlTool *tool, SlToolKey key, SlPoint pixel)
{
    g_autoptr(SlTable) rows = key == SL_TOOL_KEY_DELETE ? find_points(tool) : NULL;
    int64_t row = find_nearest(tool, rows, sl_stage_to_widget(tool->stage, pixel));
    if (row >= 0)
        sl_document_remove_row(tool->stage->document, step_in_view(tool), rows, row);
    return row >= 0;
}

static void draw(SlTool *tool, GtkSnapshot *snapshot)
{
    g_autoptr(SlTable) rows = find_points(tool);
    if (!rows)
        return;
    SlViewport viewport = sl_stage_viewport(tool->stage);
    double scale = sl_stage_scale(tool->stage);
    cairo_t *cr = sl_snapshot_surface(snapshot, &viewport, scale);
    for (int64_t row = 0; row < rows->rows; row++)
        sl_trace_ring(cr, &viewport, point_of(rows, row), RING_RADIUS * scale);
    sl_stroke_highlight(cr, scale);
    cairo_destroy(cr);
}

SlTool *sl_trap_tool_new(SlStage *stage)
{
    static const SlToolClass methods = {
        .cursor_at = cursor_at,
        .press = press,
        .drag = drag,
        .release = release,
        .take_key = take_key,
        .snapshot = draw,
        .clear = release,
    };
    return sl_tool_new(&methods, sizeof(TrapTool), stage);
}
