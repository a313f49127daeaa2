/* Over the top of the canvas: what each side shows, and whether the picture is the final answer. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_CAPTIONS (sl_captions_get_type())
G_DECLARE_FINAL_TYPE(SlCaptions, sl_captions, SL, CAPTIONS, GtkBox)

void sl_captions_set_document(SlCaptions *self, SlDocument *document);
