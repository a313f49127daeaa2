#include "ui/gtk/canvas/volume-tool.h"

#include "core/figure/volume-figure.h"
#include "core/view/volume-marks.h"
#include "ui/gtk/document/volume-edits.h"

#include <math.h>

#define DEGREES_PER_UNIT 0.4
#define CLICK_SLACK 3
#define CHOICE_MARGIN 6
#define ANGLE_STEPS 10 /* in a degree */

typedef enum {
    GRIP_CAMERA,
    GRIP_CROSSHAIR,
    GRIP_PLANE, /* the oblique slice itself */
    GRIP_TRACE, /* a handle of its trace on another */
} Grip;

typedef struct {
    SlTool tool;
    Grip grip;
    int pane;
    SlPoint pressed;
    bool has_moved;
    SlVolumeView start;
} VolumeTool;

static SlPoint to_surface(SlStage *stage, SlPoint position)
{
    return (SlPoint){position.x * sl_stage_scale(stage), position.y * sl_stage_scale(stage)};
}

static Grip find_grip(SlStage *stage, SlPoint position, int *pane)
{
    SlPaneLayout layout = sl_stage_pane_layout(stage);
    SlVolumeView view = sl_model_get_view(stage->document->model).volume;
    SlPoint at = to_surface(stage, position), handles[2];
    *pane = sl_pane_layout_find(&layout, at);
    if (layout.count == 1)
        return GRIP_CAMERA;
    if (*pane == SL_PANE_OBLIQUE)
        return GRIP_PLANE;
    bool has_handles = view.has_box && sl_volume_marks_find_handles(&layout, &view, *pane, handles);
    for (int end = 0; has_handles && end < 2; end++)
        if (hypot(at.x - handles[end].x, at.y - handles[end].y) <=
            SL_LINE_REACH * sl_stage_scale(stage))
            return GRIP_TRACE;
    return GRIP_CROSSHAIR;
}

static const char *cursor_at(SlTool *tool, SlPoint position)
{
    int pane;
    return find_grip(tool->stage, position, &pane) == GRIP_CROSSHAIR ? "crosshair" : "grab";
}

static void set_volume(SlStage *stage, const SlVolumeView *volume)
{
    SlView view = sl_model_get_view(stage->document->model);
    view.volume = *volume;
    sl_model_set_view(stage->document->model, view);
}

/* `at` is on the surface. */
static void move_crosshair(SlStage *stage, int pane, SlPoint at)
{
    SlPaneLayout layout = sl_stage_pane_layout(stage);
    SlVolumeView view = sl_model_get_view(stage->document->model).volume;
    SlVector position = sl_pane_unproject(&layout.panes[pane], at);
    view.crosshair = (SlVolumePoint){
        true, sl_space_snap(&layout.space, sl_space_to_voxels(&layout.space, position))};
    set_volume(stage, &view);
}

static bool press(SlTool *tool, SlPoint position)
{
    VolumeTool *self = (VolumeTool *)tool;
    self->grip = find_grip(tool->stage, position, &self->pane);
    self->pressed = position;
    self->has_moved = false;
    self->start = sl_model_get_view(tool->stage->document->model).volume;
    if (self->grip == GRIP_CROSSHAIR)
        move_crosshair(tool->stage, self->pane, to_surface(tool->stage, position));
    return true;
}

static SlOrientation rounded(SlOrientation angles)
{
    return (SlOrientation){round(angles.azimuth * ANGLE_STEPS) / ANGLE_STEPS,
                           round(angles.elevation * ANGLE_STEPS) / ANGLE_STEPS};
}

static SlOrientation pushed(SlOrientation angles, double right, double down)
{
    return rounded(sl_orientation_turn(angles, -right, down));
}

void sl_stage_turn_by(SlStage *stage, double right, double down)
{
    SlVolumeView view = sl_model_get_view(stage->document->model).volume;
    SlOrientation *angles = view.mode == SL_MODE_ORTHO ? &view.plane : &view.camera.orientation;
    *angles = pushed(*angles, right, down);
    set_volume(stage, &view);
}

/* The plane turns about the pane's normal, by the angle that the pointer has gone round the
 * crosshair. */
static SlOrientation turn_trace(const VolumeTool *self, SlPoint position)
{
    SlStage *stage = self->tool.stage;
    SlPaneLayout layout = sl_stage_pane_layout(stage);
    const SlPane *pane = &layout.panes[self->pane % layout.count];
    SlPoint middle = sl_pane_project(
        pane, sl_space_to_true(&layout.space, sl_space_crosshair(&layout.space, &self->start)));
    SlPoint from = to_surface(stage, self->pressed), to = to_surface(stage, position);
    double angle =
        atan2(to.y - middle.y, to.x - middle.x) - atan2(from.y - middle.y, from.x - middle.x);
    SlVector normal = sl_orientation_axes(self->start.plane).forward;
    double right = sl_vector_dot(normal, pane->axes.right);
    double down = sl_vector_dot(normal, pane->axes.down);
    normal =
        sl_vector_advance(normal, pane->axes.right, right * (cos(angle) - 1) - down * sin(angle));
    normal =
        sl_vector_advance(normal, pane->axes.down, down * (cos(angle) - 1) + right * sin(angle));
    return rounded(sl_orientation_of(normal, self->start.plane.azimuth));
}

static void drag(SlTool *tool, SlPoint pressed, SlPoint position)
{
    VolumeTool *self = (VolumeTool *)tool;
    double dx = position.x - pressed.x, dy = position.y - pressed.y;
    self->has_moved |= hypot(dx, dy) > CLICK_SLACK;
    if (!self->has_moved || !sl_stage_shows_volume(tool->stage))
        return;
    if (self->grip == GRIP_CROSSHAIR) {
        if (sl_stage_pane_layout(tool->stage).count > self->pane)
            move_crosshair(tool->stage, self->pane, to_surface(tool->stage, position));
        return;
    }
    SlVolumeView view = sl_model_get_view(tool->stage->document->model).volume;
    dx *= DEGREES_PER_UNIT;
    dy *= DEGREES_PER_UNIT;
    if (self->grip == GRIP_CAMERA)
        view.camera.orientation = pushed(self->start.camera.orientation, dx, dy);
    else
        view.plane = self->grip == GRIP_PLANE ? pushed(self->start.plane, dx, dy)
                                              : turn_trace(self, position);
    set_volume(tool->stage, &view);
}

static void release(SlTool *tool)
{
    VolumeTool *self = (VolumeTool *)tool;
    SlStage *stage = tool->stage;
    if (self->has_moved || self->grip == GRIP_TRACE || !sl_stage_shows_volume(stage))
        return;
    if (self->grip == GRIP_PLANE && sl_stage_pane_layout(stage).count > self->pane)
        move_crosshair(stage, self->pane, to_surface(stage, self->pressed));
    sl_row_choice_set_at(stage->document->row_choice,
                         sl_stage_to_image(stage, self->pressed.x, self->pressed.y), 0);
}

static bool take_key(SlTool *tool, SlToolKey key, SlPoint pixel)
{
    SlStage *stage = tool->stage;
    SlPaneLayout layout = sl_stage_pane_layout(stage);
    if (key == SL_TOOL_KEY_CLICK && layout.count > 1)
        move_crosshair(stage, sl_pane_layout_find(&layout, pixel),
                       (SlPoint){pixel.x + 0.5, pixel.y + 0.5});
    if (key == SL_TOOL_KEY_START) {
        SlVolumeView view = sl_model_get_view(stage->document->model).volume;
        view.camera = sl_volume_view_initial().camera;
        set_volume(stage, &view);
        return true;
    }
    return key == SL_TOOL_KEY_DELETE && sl_document_hide_chosen(stage->document);
}

/* Each node is no larger than its drawing, since the software renderer composes all of it. */
static cairo_t *snapshot_part(SlStage *stage, GtkSnapshot *snapshot, cairo_rectangle_t part)
{
    double scale = sl_stage_scale(stage);
    cairo_t *cr = gtk_snapshot_append_cairo(
        snapshot, &GRAPHENE_RECT_INIT((float)(part.x / scale), (float)(part.y / scale),
                                      (float)(part.width / scale), (float)(part.height / scale)));
    cairo_scale(cr, 1 / scale, 1 / scale);
    return cr;
}

static void snapshot_scale_bar(SlStage *stage, GtkSnapshot *snapshot, const SlFrame *frame,
                               const SlPane *pane)
{
    SlScaleBar bar;
    cairo_rectangle_int_t place = pane->place;
    double em = 0.9 * sl_stage_em(stage);
    if (!sl_scale_bar_choose_at(&(SlFigure){0}, frame->info.pixel_size.x, pane->zoom,
                                MIN(place.width, place.height), &bar, NULL))
        return;
    double width = fmin(bar.samples * pane->zoom + 6 * em, place.width);
    cairo_t *cr =
        snapshot_part(stage, snapshot,
                      (cairo_rectangle_t){place.x + place.width - width,
                                          place.y + place.height - 4 * em, width, 4 * em});
    sl_scale_bar_draw(cr, &bar, pane->zoom, place, em);
    cairo_destroy(cr);
}

/* A ring about the chosen object, which shows where it is also behind others. */
static void snapshot_choice(SlStage *stage, GtkSnapshot *snapshot, const SlPaneLayout *layout)
{
    SlVector center;
    double radius, scale = sl_stage_scale(stage);
    if (!sl_row_choice_get_ball(stage->document->row_choice, &center, &radius))
        return;
    for (int i = 0; i < layout->count; i++) {
        const SlPane *pane = &layout->panes[i];
        SlPoint at = sl_pane_project(pane, sl_space_to_true(&layout->space, center));
        double ring = radius * pane->zoom + CHOICE_MARGIN * scale, reach = ring + 3 * scale;
        double left = fmax(at.x - reach, pane->place.x), top = fmax(at.y - reach, pane->place.y);
        cairo_rectangle_t part = {left, top,
                                  fmin(at.x + reach, pane->place.x + pane->place.width) - left,
                                  fmin(at.y + reach, pane->place.y + pane->place.height) - top};
        if (!(part.width > 0 && part.height > 0))
            continue;
        cairo_t *cr = snapshot_part(stage, snapshot, part);
        cairo_arc(cr, at.x, at.y, ring, 0, 2 * G_PI);
        sl_stroke_highlight(cr, scale);
        cairo_destroy(cr);
    }
}

/* By the frame's camera, so that these stay in step with the picture. */
static void draw(SlTool *tool, GtkSnapshot *snapshot)
{
    const SlFrame *frame = sl_scheduler_get_frame(tool->stage->document->scheduler);
    SlPaneLayout layout = sl_pane_layout(&frame->info, &frame->view.volume, frame->viewport.width,
                                         frame->viewport.height);
    snapshot_choice(tool->stage, snapshot, &layout);
    snapshot_scale_bar(tool->stage, snapshot, frame, &layout.panes[layout.count - 1]);
}

SlTool *sl_volume_tool_new(SlStage *stage)
{
    static const SlToolClass methods = {
        .is_for_volumes = true,
        .cursor_at = cursor_at,
        .press = press,
        .drag = drag,
        .release = release,
        .snapshot = draw,
        .take_key = take_key,
    };
    return sl_tool_new(&methods, sizeof(VolumeTool), stage);
}
