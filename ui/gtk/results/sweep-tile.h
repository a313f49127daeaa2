/* One picture of a contact sheet: a button with a caption, and the work that fills it. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

GtkWidget *sl_sweep_tile_new(const char *caption);

/* The frame's picture, or else `error`. */
void sl_sweep_tile_show(GtkWidget *tile, const SlFrame *frame, const char *error);

/* The task returns an SlFrame with its overlays drawn in. */
void sl_sweep_tile_render(SlDocument *document, const SlRequest *request, GTask *task);

/* The columns with which `count` pictures of this shape are largest in the room. */
int sl_sweep_count_columns(int count, double aspect, double room_width, double room_height);
