/* File, alert and about dialogs: the part of the toolkit that differs between its versions. */
#pragma once

#include <gtk/gtk.h>

typedef enum {
    SL_CHOOSE_FILE,
    SL_CHOOSE_FILES, /* calls back for each */
    SL_CHOOSE_FOLDER,
    SL_CHOOSE_NEW_FILE,
} SlChoice;

typedef void (*SlPathFunc)(GtkWidget *widget, const char *path);

/* Calls `chosen` unless the dialog is dismissed or the widget has gone. A new file that is typed
 * without an extension gets that of `suggested_name`, which is NULL for the other choices. */
void sl_choose_file(GtkWidget *widget, SlChoice choice, const char *title,
                    const char *suggested_name, SlPathFunc chosen);

/* Both texts are plain. */
void sl_show_alert(GtkWindow *parent, const char *heading, const char *body);
void sl_show_about(GtkWindow *parent);
