/* The picture on a canvas and its coordinates, which the canvas shares with its tools. Positions in
 * the widget are in its own units, and those in the image count from the first pixel's centre. */
#pragma once

#include "core/view/camera.h"
#include "ui/gtk/widgets/picture.h"

typedef struct {
    GtkWidget *widget;
    SlDocument *document;
    bool is_side; /* it shows the side picture in place of the frame */
    bool has_mouse;
    SlPoint pressed; /* where a button last went down */
    SlLayer picture, reference;
    double wipe; /* the share of the width that shows the reference */
} SlStage;

/* Device pixels per unit of the widget. */
double sl_stage_scale(SlStage *stage);

/* The size of the window's letters, in device pixels. */
double sl_stage_em(SlStage *stage);

/* By the mouse, or by the keys. */
bool sl_stage_is_pointed_at(SlStage *stage);

/* Device pixels per image pixel; 0 without a picture. */
double sl_stage_get_zoom(SlStage *stage);

/* Zooming keeps the image position under (x, y) where it is. */
void sl_stage_pan_by(SlStage *stage, double dx, double dy);
void sl_stage_zoom_about(SlStage *stage, double zoom, double x, double y);

/* False while there is no divider. */
bool sl_stage_find_wipe(SlStage *stage, double *x);

/* The picture of a volume is its own image, with a pixel for each of the device's. Panning and
 * zooming then move the camera. */
bool sl_stage_shows_volume(SlStage *stage);

/* These two need that. The panes are as the user has asked to see them. */
SlPaneLayout sl_stage_pane_layout(SlStage *stage);
/* About the focus, to so many device pixels for a voxel's width; 0 fits the volume. */
void sl_stage_zoom_camera(SlStage *stage, double zoom);

/* The rest need picture.texture. */

/* What the user has asked to see, which the picture may not show yet. */
SlViewport sl_stage_viewport(SlStage *stage);
SlViewport sl_stage_layer_viewport(SlStage *stage, const SlLayer *layer);

/* Some of the picture always stays in view. */
void sl_stage_move_to(SlStage *stage, SlViewport viewport);

SlPoint sl_stage_to_image(SlStage *stage, double x, double y);
SlPoint sl_stage_to_widget(SlStage *stage, SlPoint point);
bool sl_stage_holds(SlStage *stage, SlPoint pixel);

/* A length in the widget, in the image's pixels. */
double sl_stage_image_length(SlStage *stage, double length);
