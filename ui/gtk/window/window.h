/* The main window, which shows one document. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_WINDOW (sl_window_get_type())
G_DECLARE_FINAL_TYPE(SlWindow, sl_window, SL, WINDOW, AdwApplicationWindow)

/* `application` may be NULL. */
SlWindow *sl_window_new(GtkApplication *application, SlDocument *document);

/* Asks about each piece of unsaved work that a crash has left. */
void sl_window_offer_recovery(SlWindow *self);
