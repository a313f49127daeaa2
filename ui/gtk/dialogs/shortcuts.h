/* The window's keyboard shortcuts, and the dialog that lists them. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

/* They act only on keys that the widget with the focus does not use. */
void sl_shortcuts_install(GtkWidgetClass *class);
void sl_shortcuts_present(GtkWindow *parent);
