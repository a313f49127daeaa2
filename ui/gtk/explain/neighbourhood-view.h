/* The pixels about the pointer times the weights of the filter in view, and their sum. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_NEIGHBOURHOOD_VIEW (sl_neighbourhood_view_get_type())
G_DECLARE_FINAL_TYPE(SlNeighbourhoodView, sl_neighbourhood_view, SL, NEIGHBOURHOOD_VIEW, GtkBox)

void sl_neighbourhood_view_set_document(SlNeighbourhoodView *self, SlDocument *document);
