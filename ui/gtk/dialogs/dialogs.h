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

typedef enum {
    SL_ANSWER_CANCEL,
    SL_ANSWER_DISCARD,
    SL_ANSWER_OTHER,
    SL_ANSWER_ACCEPT,
} SlAnswer;

typedef void (*SlAnswerFunc)(GtkWindow *parent, SlAnswer answer, void *data);

/* `labels` has one for each answer, or NULL to leave it out. `data` lasts as long as the dialog.
 * Nothing is called if the parent has gone. */
void sl_ask(GtkWindow *parent, const char *heading, const char *body, const char *const labels[4],
            SlAnswerFunc answered, void *data, GDestroyNotify free_data);

void sl_show_about(GtkWindow *parent);
