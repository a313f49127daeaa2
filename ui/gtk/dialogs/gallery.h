/* What an empty window shows: a card for each demonstration, which activates win.open-demo. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_GALLERY (sl_gallery_get_type())
G_DECLARE_FINAL_TYPE(SlGallery, sl_gallery, SL, GALLERY, GtkBox)
