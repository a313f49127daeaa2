/* Lists the CPU and the GPUs, and moves the document to the one that is chosen. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_DEVICE_CHOOSER (sl_device_chooser_get_type())
G_DECLARE_FINAL_TYPE(SlDeviceChooser, sl_device_chooser, SL, DEVICE_CHOOSER, GtkPopover)

void sl_device_chooser_set_document(SlDeviceChooser *self, SlDocument *document);
