/* The classes and the brush of a step that learns from strokes, on its card. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_PAINT_PANEL (sl_paint_panel_get_type())
G_DECLARE_FINAL_TYPE(SlPaintPanel, sl_paint_panel, SL, PAINT_PANEL, GtkBox)

GtkWidget *sl_paint_panel_new(SlDocument *document, int index);
void sl_paint_panel_update(SlPaintPanel *self);
