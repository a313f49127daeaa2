#pragma once

#include "ui/gtk/canvas/canvas.h"
#include "ui/gtk/canvas/outline-tool.h"
#include "ui/gtk/widgets/picture.h"

typedef enum {
    SL_DRAG_NONE,
    SL_DRAG_CLICK, /* has hardly moved so far */
    SL_DRAG_PAN,
    SL_DRAG_POINT,
    SL_DRAG_OUTLINE,
    SL_DRAG_WIPE,
    SL_DRAG_PROFILE_START,
    SL_DRAG_PROFILE_END,
    SL_DRAG_PROFILE, /* the whole line */
} SlDrag;

struct _SlCanvas {
    GtkWidget parent_instance;
    SlDocument *document;
    bool is_side;
    SlLayer picture, reference;
    double wipe; /* the share of the width that shows the reference */

    bool shows_pointer; /* as last drawn */

    bool has_mouse;
    double mouse_x, mouse_y;
    SlOutlineTool *tool;
    SlDrag drag;
    double pressed_x, pressed_y;
    double dragged_x, dragged_y; /* the part of the drag that has been applied */
    graphene_point_t handle_at_start;
    SlPoint profile_at_start[2];
    double zoom_at_pinch;
};

int sl_canvas_scale(SlCanvas *self);

/* What the user has asked to see, which the picture may not show yet. These need a texture. */
SlViewport sl_canvas_viewport(SlCanvas *self);
SlPoint sl_canvas_to_image(SlCanvas *self, double x, double y);
SlPoint sl_canvas_to_widget(SlCanvas *self, SlPoint point);
bool sl_canvas_holds(SlCanvas *self, SlPoint pixel);

/* In the widget's units. Zooming keeps the image position under (x, y) where it is. */
void sl_canvas_pan_by(SlCanvas *self, double dx, double dy);
void sl_canvas_zoom_about(SlCanvas *self, double zoom, double x, double y);

/* Each is false while there is no such thing on this canvas. */
bool sl_canvas_find_handle(SlCanvas *self, graphene_point_t *position);
bool sl_canvas_find_wipe(SlCanvas *self, double *x);
bool sl_canvas_find_profile(SlCanvas *self, SlPoint ends[2]);

/* All that is drawn over the picture. */
void sl_canvas_snapshot_marks(SlCanvas *self, GtkSnapshot *snapshot);

/* Reads the values under the mouse, or under the pointer that the keys have moved. */
void sl_canvas_probe(SlCanvas *self);
void sl_canvas_set_profile(SlCanvas *self, SlPoint start, SlPoint end);

void sl_canvas_bind_mouse(GtkWidgetClass *class);
void sl_canvas_bind_keys(GtkWidgetClass *class);
