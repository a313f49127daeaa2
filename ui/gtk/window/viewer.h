/* The canvas with its tool bar, and the panes that open beside it and under it. */
#pragma once

#include "ui/gtk/canvas/canvas.h"

#define SL_TYPE_VIEWER (sl_viewer_get_type())
G_DECLARE_FINAL_TYPE(SlViewer, sl_viewer, SL, VIEWER, GtkBox)

void sl_viewer_set_document(SlViewer *self, SlDocument *document);
SlCanvas *sl_viewer_get_canvas(SlViewer *self);

/* A line above the picture, until it is dismissed or `advice` is NULL. */
void sl_viewer_advise(SlViewer *self, const char *advice);

/* Each acts as a click on its button, and does nothing while that is not on offer. */
void sl_viewer_toggle_table(SlViewer *self);
void sl_viewer_toggle_overlays(SlViewer *self);
void sl_viewer_show_next(SlViewer *self);

/* As sl_tool_bar_take_key(). */
bool sl_viewer_take_tool_key(SlViewer *self, guint key);
