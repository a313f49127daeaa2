/* The step in view as a figure in memory, for a preview or the clipboard. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

/* The task returns a GdkTexture. */
void sl_figure_render(SlDocument *document, SlFigure figure, GTask *task);

/* Tells the user through the document once it is on the widget's clipboard, or has failed. */
void sl_figure_copy(GtkWidget *widget, SlDocument *document, SlFigure figure);
