/* The program's share of the desktop's list of recent files. */
#pragma once

#include <gtk/gtk.h>

/* Samples and pasted pictures are left out. */
void sl_recent_add(const char *path);

/* Replaces the menu's items by the latest files, which activate win.open-recent with a URI. */
void sl_recent_fill_menu(GMenu *menu);
