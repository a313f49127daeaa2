/* A small copy of the picture, on which a step's point is dragged while its result is in view. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_INSET (sl_inset_get_type())
G_DECLARE_FINAL_TYPE(SlInset, sl_inset, SL, INSET, GtkWidget)

void sl_inset_set_document(SlInset *self, SlDocument *document);
