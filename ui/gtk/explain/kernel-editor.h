/* The weights of the filter in view, to be edited, and its frequency response. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_KERNEL_EDITOR (sl_kernel_editor_get_type())
G_DECLARE_FINAL_TYPE(SlKernelEditor, sl_kernel_editor, SL, KERNEL_EDITOR, GtkBox)

void sl_kernel_editor_set_document(SlKernelEditor *self, SlDocument *document);
