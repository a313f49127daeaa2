/* Every operation by family. Choosing one activates win.add-step. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_OP_CHOOSER (sl_op_chooser_get_type())
G_DECLARE_FINAL_TYPE(SlOpChooser, sl_op_chooser, SL, OP_CHOOSER, GtkPopover)
