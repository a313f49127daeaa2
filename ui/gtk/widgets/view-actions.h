/* The actions view.KEY, whose states are the settings of a document's view. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

/* For the widget and all inside it. */
void sl_view_actions_install(GtkWidget *widget, SlDocument *document);
