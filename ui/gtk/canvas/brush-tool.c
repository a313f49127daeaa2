#include "ui/gtk/canvas/brush-tool.h"

#include "core/view/colormap.h"
#include "ui/gtk/document/painting.h"
#include "ui/gtk/widgets/chart.h"
#include "ui/gtk/widgets/track.h"

#define POINT_RESOLUTION 0.1
/* A stroke gets a further point after this share of the brush's size. */
#define POINT_SPACING 0.25
#define PAINT_ALPHA 0.85

typedef struct {
    SlTool base;
    SlPoint pointer; /* in the image */
    /* While the brush is down. */
    char *earlier; /* the strokes before this one; else NULL */
    SlStroke stroke;
    GArray *xy;
} BrushTool;

static SlDocument *document_of(const BrushTool *tool)
{
    return tool->base.stage->document;
}

/* -1 unless the brush or the eraser is in hand, and the picture in view can be painted. */
static int painted_step(BrushTool *tool)
{
    SlDocument *document = document_of(tool);
    SlHand hand = sl_toolbox_get(document->toolbox).hand;
    int index = hand == SL_HAND_SEED ? -1 : sl_toolbox_find_step(document->toolbox, hand);
    return sl_document_shows_pixels_of(document, index) ? index : -1;
}

static void lift(SlTool *base)
{
    g_clear_pointer(&((BrushTool *)base)->earlier, g_free);
}

static void extend(BrushTool *tool, SlPoint point, double min_distance)
{
    int index = painted_step(tool);
    tool->pointer = point;
    if (index < 0)
        lift(&tool->base);
    const double *last =
        tool->xy->len > 0 ? &g_array_index(tool->xy, double, tool->xy->len - 2) : NULL;
    if (!tool->earlier || (last && hypot(point.x - last[0], point.y - last[1]) < min_distance))
        return;
    const double xy[] = {sl_round_to_resolution(point.x, POINT_RESOLUTION) + 0.0,
                         sl_round_to_resolution(point.y, POINT_RESOLUTION) + 0.0};
    tool->stroke.xy = (double *)g_array_append_vals(tool->xy, xy, 2)->data;
    tool->stroke.points = (int)tool->xy->len / 2;
    g_autoptr(GString) text = g_string_new(tool->earlier);
    sl_strokes_append(text, &tool->stroke);
    sl_document_set_strokes(document_of(tool), index, text->str);
}

static SlStroke stroke_in_hand(BrushTool *tool)
{
    SlToolSettings settings = sl_toolbox_get(document_of(tool)->toolbox);
    SlContent content = sl_scheduler_get_frame(document_of(tool)->scheduler)->view.content;
    return (SlStroke){settings.hand == SL_HAND_ERASER ? 0 : settings.brush_class,
                      settings.brush_size / 2, .z = content.z, .t = content.t};
}

/* The eraser must not take the place of a model or a file. */
static void put_down(BrushTool *tool, SlPoint point)
{
    const char *earlier = sl_document_get_strokes(document_of(tool), painted_step(tool));
    lift(&tool->base);
    tool->stroke = stroke_in_hand(tool);
    tool->earlier = *earlier || tool->stroke.number > 0 ? g_strdup(earlier) : NULL;
    g_array_set_size(tool->xy, 0);
    extend(tool, point, 0);
}

static const char *cursor_at(SlTool *tool, G_GNUC_UNUSED SlPoint position)
{
    return painted_step((BrushTool *)tool) >= 0 ? "crosshair" : NULL;
}

static bool press(SlTool *tool, SlPoint position)
{
    put_down((BrushTool *)tool, sl_stage_to_image(tool->stage, position.x, position.y));
    return true;
}

static void drag(SlTool *base, G_GNUC_UNUSED SlPoint pressed, SlPoint position)
{
    BrushTool *tool = (BrushTool *)base;
    extend(tool, sl_stage_to_image(base->stage, position.x, position.y),
           POINT_SPACING * 2 * tool->stroke.radius);
}

static void hover(SlTool *base, SlPoint position)
{
    BrushTool *tool = (BrushTool *)base;
    tool->pointer = sl_stage_to_image(base->stage, position.x, position.y);
    if (painted_step(tool) >= 0)
        gtk_widget_queue_draw(base->stage->widget);
}

/* One press of Space puts the brush down, and the next lifts it. */
static bool take_key(SlTool *base, SlToolKey key, SlPoint pixel)
{
    BrushTool *tool = (BrushTool *)base;
    if (key == SL_TOOL_KEY_MOVE)
        extend(tool, pixel, POINT_RESOLUTION);
    if (key != SL_TOOL_KEY_CLICK || painted_step(tool) < 0)
        return false;
    if (tool->earlier)
        lift(base);
    else
        put_down(tool, pixel);
    return true;
}

/* A stroke has one class, size and slice. */
static void update(SlTool *base)
{
    BrushTool *tool = (BrushTool *)base;
    if (!tool->earlier)
        return;
    SlStroke now = painted_step(tool) < 0 ? (SlStroke){0} : stroke_in_hand(tool);
    if (now.number != tool->stroke.number || now.radius != tool->stroke.radius ||
        now.z != tool->stroke.z || now.t != tool->stroke.t)
        lift(base);
}

static void trace_stroke(cairo_t *cr, const SlViewport *viewport, const SlStroke *stroke)
{
    for (ptrdiff_t i = -1; i < stroke->points; i++) { /* the first twice, which makes a dot */
        SlPoint point = {stroke->xy[2 * MAX(i, 0)], stroke->xy[2 * MAX(i, 0) + 1]};
        sl_viewport_to_surface(viewport, &point.x, &point.y);
        cairo_line_to(cr, point.x, point.y);
    }
}

/* Each has a dark edge, since the result about it has the same colour. */
static void draw_strokes(BrushTool *tool, cairo_t *cr, const SlViewport *viewport, int index)
{
    g_autoptr(GArray) strokes =
        sl_strokes_parse(sl_document_get_strokes(document_of(tool), index), NULL);
    g_autoptr(GArray) classes = sl_document_list_classes(document_of(tool), index);
    SlStroke here = stroke_in_hand(tool);
    cairo_push_group(cr);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    for (guint i = 0; i < strokes->len; i++) {
        const SlStroke *stroke = &g_array_index(strokes, SlStroke, i);
        if (stroke->z != here.z || stroke->t != here.t)
            continue;
        double edge = 2 * sl_stage_scale(tool->base.stage);
        double width = fmax(2 * stroke->radius * viewport->zoom, 2 * edge);
        trace_stroke(cr, viewport, stroke);
        cairo_set_operator(cr, stroke->number > 0 ? CAIRO_OPERATOR_OVER : CAIRO_OPERATOR_CLEAR);
        cairo_set_source_rgb(cr, 0, 0, 0);
        cairo_set_line_width(cr, width);
        cairo_stroke_preserve(cr);
        sl_set_source_packed(
            cr, sl_class_color((SlChannel *)classes->data, classes->len, stroke->number), 1);
        cairo_set_line_width(cr, width - edge);
        cairo_stroke(cr);
    }
    cairo_pop_group_to_source(cr);
    cairo_paint_with_alpha(cr, PAINT_ALPHA);
}

static void draw(SlTool *base, GtkSnapshot *snapshot)
{
    BrushTool *tool = (BrushTool *)base;
    int index = painted_step(tool);
    if (index < 0)
        return;
    SlViewport viewport = sl_stage_viewport(base->stage);
    double scale = sl_stage_scale(base->stage);
    cairo_t *cr = sl_snapshot_surface(snapshot, &viewport, scale);
    sl_viewport_clip_to_image(cr, &viewport);
    draw_strokes(tool, cr, &viewport, index);
    if (sl_stage_is_pointed_at(base->stage)) {
        sl_trace_ring(cr, &viewport, tool->pointer, stroke_in_hand(tool).radius * viewport.zoom);
        sl_stroke_cased(cr, 0xffffff, scale);
    }
    cairo_destroy(cr);
}

static void clear(SlTool *tool)
{
    lift(tool);
    g_array_unref(((BrushTool *)tool)->xy);
}

SlTool *sl_brush_tool_new(SlStage *stage)
{
    static const SlToolClass methods = {
        .cursor_at = cursor_at,
        .press = press,
        .drag = drag,
        .snapshot = draw,
        .release = lift,
        .hover = hover,
        .take_key = take_key,
        .update = update,
        .clear = clear,
    };
    SlTool *tool = sl_tool_new(&methods, sizeof(BrushTool), stage);
    ((BrushTool *)tool)->xy = g_array_new(FALSE, FALSE, sizeof(double));
    return tool;
}
