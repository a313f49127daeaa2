/* A dialog that opens one of an HDF5 file's data sets. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_DATASET_PICKER (sl_dataset_picker_get_type())
G_DECLARE_FINAL_TYPE(SlDatasetPicker, sl_dataset_picker, SL, DATASET_PICKER, AdwWindow)

void sl_dataset_picker_present(GtkWindow *parent, SlDocument *document, SlDatasetList *list);
