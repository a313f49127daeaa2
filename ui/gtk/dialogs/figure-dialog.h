/* Composes a figure of the step in view, and exports or copies it. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_FIGURE_DIALOG (sl_figure_dialog_get_type())
G_DECLARE_FINAL_TYPE(SlFigureDialog, sl_figure_dialog, SL, FIGURE_DIALOG, AdwWindow)

void sl_figure_dialog_present(GtkWindow *parent, SlDocument *document);

/* What its file chooser calls. */
void sl_figure_dialog_export(GtkWidget *dialog, const char *path);
