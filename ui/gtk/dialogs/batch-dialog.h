/* Applies the document's steps to many files. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_BATCH_DIALOG (sl_batch_dialog_get_type())
G_DECLARE_FINAL_TYPE(SlBatchDialog, sl_batch_dialog, SL, BATCH_DIALOG, AdwWindow)

void sl_batch_dialog_present(GtkWindow *parent, SlDocument *document);

/* What its file choosers call. */
void sl_batch_dialog_add_input(GtkWidget *dialog, const char *path);
void sl_batch_dialog_set_folder(GtkWidget *dialog, const char *path);
