/* The picture: pan, zoom, overlays, and the point, mask and objects of the step in view. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_CANVAS (sl_canvas_get_type())
G_DECLARE_FINAL_TYPE(SlCanvas, sl_canvas, SL, CANVAS, GtkWidget)

/* A side canvas shows sl_scheduler_get_side_picture(), and must be as large as the main one. */
void sl_canvas_set_document(SlCanvas *self, SlDocument *document, bool is_side);

/* Device pixels per image pixel; 0 without a picture. */
double sl_canvas_get_zoom(SlCanvas *self);

/* Zooms about the middle; 0 fits the picture. */
void sl_canvas_set_zoom(SlCanvas *self, double zoom);
