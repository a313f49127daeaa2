#include "ui/gtk/canvas/mark-tool.h"

#include "ui/gtk/canvas/mark-handles.h"
#include "ui/gtk/document/marking.h"

#define HANDLE_RADIUS 4.0
/* In the image's pixels, since the keys point at whole ones. */
#define KEY_REACH 0.75

typedef struct {
    int note, handle; /* -1 for none */
    SlPoint at;
} Grip;

typedef struct {
    SlTool base;
    SlHand hand;    /* with which the points were set */
    GArray *points; /* SlPoint of the mark being drawn */
    SlPoint pointer;
    Grip grip;           /* its `at` leads from the pointer to the handle */
    SlMarkShape dragged; /* as it was when the handle was taken */
} MarkTool;

static SlDocument *document_of(const MarkTool *tool)
{
    return tool->base.stage->document;
}

static bool draws(MarkTool *tool)
{
    return sl_hand_count_points(tool->hand) > 0 &&
           !sl_model_is_drawing(document_of(tool)->model, NULL);
}

static double distance(SlPoint a, SlPoint b)
{
    return hypot(a.x - b.x, a.y - b.y);
}

/* NULL unless that note is a mark in view. */
static GArray *list_handles(MarkTool *tool, int note)
{
    const SlMark *mark = sl_document_get_mark(document_of(tool), note, true);
    g_auto(SlMarkShape) shape = {0};
    return mark && sl_mark_shape_parse(mark->shape, &shape, NULL) ? sl_mark_handles(&shape) : NULL;
}

/* Only with the tool that moves, so that a new mark can start where another ends. */
static Grip find_grip(MarkTool *tool, SlPoint point, double reach)
{
    SlModel *model = document_of(tool)->model;
    Grip nearest = {-1, -1, point};
    int notes = tool->hand == SL_HAND_MOVE && !sl_model_is_drawing(model, NULL)
                    ? sl_recipe_count_notes(sl_model_get_recipe(model))
                    : 0;
    for (int note = 0; note < notes; note++) {
        g_autoptr(GArray) handles = list_handles(tool, note);
        for (int i = 0; handles && i < (int)handles->len; i++) {
            SlPoint handle = g_array_index(handles, SlPoint, i);
            if (distance(handle, point) <= reach) {
                reach = distance(handle, point);
                nearest = (Grip){note, i, {handle.x - point.x, handle.y - point.y}};
            }
        }
    }
    return nearest;
}

static void let_go(MarkTool *tool)
{
    sl_mark_shape_clear(&tool->dragged);
    tool->grip.note = -1;
}

static bool take_hold(MarkTool *tool, SlPoint point, double reach)
{
    let_go(tool);
    tool->pointer = point;
    tool->grip = find_grip(tool, point, reach);
    const SlMark *mark = sl_document_get_mark(document_of(tool), tool->grip.note, true);
    sl_toolbox_choose_mark(document_of(tool)->toolbox, tool->grip.note);
    return mark && sl_mark_shape_parse(mark->shape, &tool->dragged, NULL);
}

static void move_to(MarkTool *tool, SlPoint point)
{
    tool->pointer = point;
    if (tool->grip.note < 0)
        return;
    g_autofree char *text =
        sl_mark_drag(&tool->dragged, tool->grip.handle,
                     (SlPoint){point.x + tool->grip.at.x, point.y + tool->grip.at.y});
    sl_document_set_note(document_of(tool), tool->grip.note, "shape", text);
}

static bool finish(MarkTool *tool)
{
    g_auto(SlMarkShape) shape = {0};
    if ((int)tool->points->len < MIN(sl_hand_count_points(tool->hand), 3) ||
        !sl_mark_shape_from_points(tool->hand, tool->points, &shape))
        return false;
    g_array_set_size(tool->points, 0);
    sl_document_add_mark(document_of(tool), &shape);
    return true;
}

/* A point at the last one is none, but a click there or on the first closes a polygon. */
static void add_point(MarkTool *tool, SlPoint point, double reach, bool may_close)
{
    const SlPoint *points = (const SlPoint *)tool->points->data;
    guint count = tool->points->len;
    bool is_at_first = count > 2 && distance(points[0], point) < reach;
    tool->pointer = point;
    if (is_at_first || (count > 0 && distance(points[count - 1], point) < reach)) {
        if (may_close)
            finish(tool);
    } else if ((int)g_array_append_val(tool->points, point)->len ==
               sl_hand_count_points(tool->hand)) {
        finish(tool);
    }
}

/* A figure ends at the image's edge, so a point that is set or dragged stops there. */
static SlPoint in_image(SlTool *base, SlPoint position)
{
    MarkTool *tool = (MarkTool *)base;
    SlPoint point = sl_stage_to_image(base->stage, position.x, position.y);
    SlViewport viewport = sl_stage_viewport(base->stage);
    if (!draws(tool) && tool->grip.note < 0)
        return point;
    return (SlPoint){CLAMP(point.x, -0.5, (double)viewport.image_width - 0.5),
                     CLAMP(point.y, -0.5, (double)viewport.image_height - 0.5)};
}

static double mouse_reach(SlTool *tool)
{
    return sl_stage_image_length(tool->stage, SL_LINE_REACH);
}

static const char *cursor_at(SlTool *base, SlPoint position)
{
    MarkTool *tool = (MarkTool *)base;
    if (draws(tool))
        return "crosshair";
    return find_grip(tool, in_image(base, position), mouse_reach(base)).note >= 0 ? "move" : NULL;
}

static bool press(SlTool *base, SlPoint position)
{
    MarkTool *tool = (MarkTool *)base;
    if (!draws(tool))
        return take_hold(tool, in_image(base, position), mouse_reach(base));
    add_point(tool, in_image(base, position), mouse_reach(base) / 2, true);
    return true;
}

static void drag(SlTool *tool, G_GNUC_UNUSED SlPoint pressed, SlPoint position)
{
    move_to((MarkTool *)tool, in_image(tool, position));
}

/* So a point is set by a click, or by the end of a drag. */
static void release(SlTool *base)
{
    MarkTool *tool = (MarkTool *)base;
    let_go(tool);
    if (tool->points->len > 0 && base->stage->picture.texture)
        add_point(tool, tool->pointer, mouse_reach(base) / 2, false);
}

static void hover(SlTool *base, SlPoint position)
{
    MarkTool *tool = (MarkTool *)base;
    if (tool->points->len == 0)
        return;
    tool->pointer = in_image(base, position);
    gtk_widget_queue_draw(base->stage->widget);
}

/* Space sets a point, takes a handle, or lets it go. */
static bool take_key(SlTool *base, SlToolKey key, SlPoint pixel)
{
    MarkTool *tool = (MarkTool *)base;
    int chosen = sl_toolbox_get(document_of(tool)->toolbox).mark;
    if (key == SL_TOOL_KEY_MOVE)
        move_to(tool, pixel);
    if (key == SL_TOOL_KEY_CONFIRM)
        return draws(tool) && finish(tool);
    if (key == SL_TOOL_KEY_DELETE && sl_document_get_mark(document_of(tool), chosen, true)) {
        sl_document_remove_note(document_of(tool), chosen);
        return true;
    }
    if (key != SL_TOOL_KEY_CLICK)
        return false;
    if (draws(tool))
        add_point(tool, pixel, KEY_REACH, true);
    else if (tool->grip.note >= 0)
        let_go(tool);
    else
        return take_hold(tool, pixel, fmax(mouse_reach(base), KEY_REACH));
    return true;
}

/* An unfinished mark ends with its tool, and a grip with the choice of its mark. */
static void update(SlTool *base)
{
    MarkTool *tool = (MarkTool *)base;
    SlToolSettings settings = sl_toolbox_get(document_of(tool)->toolbox);
    if (settings.hand != tool->hand)
        g_array_set_size(tool->points, 0);
    if (settings.hand != tool->hand || settings.mark != tool->grip.note)
        let_go(tool);
    tool->hand = settings.hand;
}

static void draw_handles(cairo_t *cr, const SlViewport *viewport, const GArray *handles,
                         double scale)
{
    for (guint i = 0; handles && i < handles->len; i++)
        sl_trace_ring(cr, viewport, g_array_index(handles, SlPoint, i), HANDLE_RADIUS * scale);
    sl_stroke_highlight(cr, scale);
}

static void draw(SlTool *base, GtkSnapshot *snapshot)
{
    MarkTool *tool = (MarkTool *)base;
    const SlRecipe *recipe = sl_model_get_recipe(document_of(tool)->model);
    if (sl_recipe_find_note(recipe, &sl_note_mark) < 0 && tool->points->len == 0)
        return;
    const SlFrame *frame = sl_scheduler_get_frame(document_of(tool)->scheduler);
    SlViewport viewport = sl_stage_viewport(base->stage);
    double scale = sl_stage_scale(base->stage);
    SlMarkCanvas canvas = {&viewport, sl_picture_pixel_size(&frame->info),
                           sl_stage_em(base->stage)};
    cairo_t *cr = sl_snapshot_surface(snapshot, &viewport, scale);
    sl_marks_draw(cr, &canvas, recipe, frame->info.shape, &frame->view.content);
    g_autoptr(GArray) so_far = g_array_copy(tool->points);
    g_auto(SlMarkShape) shape = {0};
    if (so_far->len > 0 &&
        sl_mark_shape_from_points(tool->hand, g_array_append_val(so_far, tool->pointer), &shape))
        sl_mark_draw(cr, &canvas, &shape, "");
    g_autoptr(GArray) handles =
        tool->hand == SL_HAND_MOVE
            ? list_handles(tool, sl_toolbox_get(document_of(tool)->toolbox).mark)
            : g_array_ref(tool->points);
    draw_handles(cr, &viewport, handles, scale);
    cairo_destroy(cr);
}

static void clear(SlTool *tool)
{
    let_go((MarkTool *)tool);
    g_array_unref(((MarkTool *)tool)->points);
}

SlTool *sl_mark_tool_new(SlStage *stage)
{
    static const SlToolClass methods = {
        .cursor_at = cursor_at,
        .press = press,
        .drag = drag,
        .snapshot = draw,
        .release = release,
        .hover = hover,
        .take_key = take_key,
        .update = update,
        .clear = clear,
    };
    MarkTool *tool = (MarkTool *)sl_tool_new(&methods, sizeof(MarkTool), stage);
    tool->points = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    tool->grip.note = -1;
    return &tool->base;
}
