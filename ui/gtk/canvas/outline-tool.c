#include "ui/gtk/canvas/outline-tool.h"

#include "ui/gtk/canvas/outline-handles.h"

#include <math.h>

/* A polygon with more corners than these can only be moved as a whole. */
#define MAX_CORNERS_WITH_HANDLES 200
#define HANDLE_RADIUS 4.0
/* In the image's pixels, since the keys point at whole ones. */
#define KEY_REACH 0.5

typedef struct {
    SlTool base;
    /* SlPoint of the shape being drawn: the first corner of a box, or a polygon's so far. */
    GArray *corners;
    SlPoint pointer;
    SlOutline *dragged; /* as it was when a handle was taken; else NULL */
    int handle;
    SlPoint grip; /* from the pointer to that handle */
} OutlineTool;

static SlDocument *document_of(const OutlineTool *tool)
{
    return tool->base.stage->document;
}

static bool is_drawing(OutlineTool *tool, SlOutlineShape *shape)
{
    return sl_model_is_drawing(document_of(tool)->model, shape) &&
           sl_scheduler_shows_input_pixels(document_of(tool)->scheduler);
}

/* NULL unless there is one to adjust on the picture in view. */
static SlOutline *outline_in_view(OutlineTool *tool)
{
    bool is_shown = sl_scheduler_shows_input_pixels(document_of(tool)->scheduler) &&
                    !sl_model_is_drawing(document_of(tool)->model, NULL) &&
                    sl_model_get_view(document_of(tool)->model).content.overlays;
    return is_shown ? sl_document_get_outline(document_of(tool)) : NULL;
}

static GArray *offered_handles(const SlOutline *outline)
{
    GArray *handles = sl_outline_handles(outline);
    if (sl_outline_count_corners(outline) > MAX_CORNERS_WITH_HANDLES)
        g_array_set_size(handles, 1);
    return handles;
}

static double distance_to(const GArray *points, guint index, SlPoint point)
{
    SlPoint other = g_array_index(points, SlPoint, index);
    return hypot(point.x - other.x, point.y - other.y);
}

/* The nearest within reach, or -1. */
static int find_handle(const SlOutline *outline, SlPoint point, double reach, SlPoint *position)
{
    g_autoptr(GArray) handles = offered_handles(outline);
    int nearest = -1;
    for (guint i = 0; i < handles->len; i++) {
        if (distance_to(handles, i, point) < reach) {
            nearest = (int)i;
            reach = distance_to(handles, i, point);
            *position = g_array_index(handles, SlPoint, i);
        }
    }
    return nearest;
}

static bool close_polygon(OutlineTool *tool)
{
    if (tool->corners->len < 3)
        return false;
    g_autofree char *text = sl_outline_join(tool->corners);
    sl_document_set_outline(document_of(tool), text);
    return true;
}

/* A press on the first corner closes a polygon, and so does a second one on the last. */
static void add_corner(OutlineTool *tool, SlPoint point, double reach)
{
    guint count = tool->corners->len;
    if (count > 0 && fmin(distance_to(tool->corners, 0, point),
                          distance_to(tool->corners, count - 1, point)) < reach)
        close_polygon(tool);
    else
        g_array_append_val(tool->corners, point);
}

static bool press_at(OutlineTool *tool, SlPoint point, double reach)
{
    SlOutlineShape shape;
    tool->pointer = point;
    if (is_drawing(tool, &shape)) {
        if (shape != SL_OUTLINE_POLYGON)
            g_array_set_size(tool->corners, 0);
        add_corner(tool, point, reach);
        return true;
    }
    g_autofree SlOutline *outline = outline_in_view(tool);
    SlPoint position = point;
    tool->handle = outline ? find_handle(outline, point, reach, &position) : -1;
    if (tool->handle < 0)
        return false;
    g_free(tool->dragged);
    tool->dragged = g_steal_pointer(&outline);
    tool->grip = (SlPoint){position.x - point.x, position.y - point.y};
    return true;
}

static void move_to(OutlineTool *tool, SlPoint point)
{
    bool has_moved = point.x != tool->pointer.x || point.y != tool->pointer.y;
    tool->pointer = point;
    if (!tool->dragged || !has_moved)
        return;
    g_autofree char *text = sl_outline_drag(
        tool->dragged, tool->handle, (SlPoint){point.x + tool->grip.x, point.y + tool->grip.y});
    sl_document_set_outline(document_of(tool), text);
}

/* The rectangle or ellipse being drawn, or NULL. */
static char *spanned_text(OutlineTool *tool)
{
    SlOutlineShape shape;
    if (!is_drawing(tool, &shape) || shape == SL_OUTLINE_POLYGON || tool->corners->len == 0)
        return NULL;
    return sl_outline_span(shape, g_array_index(tool->corners, SlPoint, 0), tool->pointer);
}

static void release_within(OutlineTool *tool, double reach)
{
    g_clear_pointer(&tool->dragged, g_free);
    g_autofree char *text = spanned_text(tool);
    if (!text)
        return;
    if (distance_to(tool->corners, 0, tool->pointer) >= reach)
        sl_document_set_outline(document_of(tool), text);
    g_array_set_size(tool->corners, 0);
}

/* From the keyboard: the first corner of a box is a press, and the second a release. */
static void mark_at(OutlineTool *tool, SlPoint point, double reach)
{
    tool->pointer = point;
    g_autofree char *spanned = spanned_text(tool);
    if (spanned)
        release_within(tool, reach);
    else
        press_at(tool, point, reach);
}

static SlPoint on_surface(const SlViewport *viewport, SlPoint point)
{
    sl_viewport_to_surface(viewport, &point.x, &point.y);
    return point;
}

static void trace_to(cairo_t *cr, const SlViewport *viewport, SlPoint point)
{
    point = on_surface(viewport, point);
    cairo_line_to(cr, point.x, point.y);
}

/* Those from `first_small` on are drawn smaller. */
static void trace_handles(cairo_t *cr, const SlViewport *viewport, double scale,
                          const GArray *handles, guint first_small)
{
    for (guint i = 0; i < handles->len; i++) {
        SlPoint point = on_surface(viewport, g_array_index(handles, SlPoint, i));
        cairo_new_sub_path(cr);
        cairo_arc(cr, point.x, point.y, scale * HANDLE_RADIUS / (i < first_small ? 1 : 2), 0,
                  2 * G_PI);
    }
}

static void draw(SlTool *base, GtkSnapshot *snapshot)
{
    OutlineTool *tool = (OutlineTool *)base;
    g_autofree char *spanned = spanned_text(tool);
    g_autofree SlOutline *outline =
        spanned ? sl_outline_parse(spanned, NULL) : outline_in_view(tool);
    if (!outline && tool->corners->len == 0)
        return;
    const SlViewport asked = sl_stage_viewport(base->stage), *viewport = &asked;
    double scale = sl_stage_scale(base->stage);
    cairo_t *cr = sl_snapshot_surface(snapshot, viewport, scale);
    if (outline) {
        g_autoptr(GArray) handles = offered_handles(outline);
        sl_outline_trace(cr, outline, viewport);
        trace_handles(cr, viewport, scale, handles, 1 + (guint)sl_outline_count_corners(outline));
    } else {
        for (guint i = 0; i < tool->corners->len; i++)
            trace_to(cr, viewport, g_array_index(tool->corners, SlPoint, i));
        trace_to(cr, viewport, tool->pointer);
        trace_handles(cr, viewport, scale, tool->corners, 1);
    }
    sl_stroke_highlight(cr, scale);
    cairo_destroy(cr);
}

static SlPoint in_image(SlTool *tool, SlPoint position)
{
    return sl_stage_to_image(tool->stage, position.x, position.y);
}

static double mouse_reach(SlTool *tool)
{
    return sl_stage_image_length(tool->stage, SL_LINE_REACH);
}

static const char *cursor_at(SlTool *tool, SlPoint position)
{
    if (sl_model_is_drawing(tool->stage->document->model, NULL))
        return "crosshair";
    g_autofree SlOutline *outline = outline_in_view((OutlineTool *)tool);
    SlPoint handle;
    bool is_near =
        outline && find_handle(outline, in_image(tool, position), mouse_reach(tool), &handle) >= 0;
    return is_near ? "move" : NULL;
}

static bool press(SlTool *tool, SlPoint position)
{
    return press_at((OutlineTool *)tool, in_image(tool, position), mouse_reach(tool));
}

static void drag(SlTool *tool, G_GNUC_UNUSED SlPoint pressed, SlPoint position)
{
    move_to((OutlineTool *)tool, in_image(tool, position));
}

static void release(SlTool *tool)
{
    release_within((OutlineTool *)tool,
                   tool->stage->picture.texture ? mouse_reach(tool) : INFINITY);
}

static void hover(SlTool *tool, SlPoint position)
{
    if (!sl_model_is_drawing(tool->stage->document->model, NULL))
        return;
    move_to((OutlineTool *)tool, in_image(tool, position));
    gtk_widget_queue_draw(tool->stage->widget);
}

static bool take_key(SlTool *base, SlToolKey key, SlPoint pixel)
{
    OutlineTool *tool = (OutlineTool *)base;
    if (key == SL_TOOL_KEY_MOVE)
        move_to(tool, pixel);
    if (key == SL_TOOL_KEY_CONFIRM)
        return close_polygon(tool);
    if (key != SL_TOOL_KEY_CLICK || !sl_model_is_drawing(document_of(tool)->model, NULL))
        return false;
    mark_at(tool, pixel, KEY_REACH);
    return true;
}

/* An unfinished shape ends with the drawing. */
static void update(SlTool *tool)
{
    if (!sl_model_is_drawing(tool->stage->document->model, NULL))
        g_array_set_size(((OutlineTool *)tool)->corners, 0);
}

static void clear(SlTool *tool)
{
    g_array_unref(((OutlineTool *)tool)->corners);
    g_free(((OutlineTool *)tool)->dragged);
}

SlTool *sl_outline_tool_new(SlStage *stage)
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
    SlTool *tool = sl_tool_new(&methods, sizeof(OutlineTool), stage);
    ((OutlineTool *)tool)->corners = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    return tool;
}
