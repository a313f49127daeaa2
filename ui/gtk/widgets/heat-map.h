/* A small grid of numbers as coloured squares. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_HEAT_MAP (sl_heat_map_get_type())
G_DECLARE_FINAL_TYPE(SlHeatMap, sl_heat_map, SL, HEAT_MAP, GtkWidget)

typedef enum {
    SL_HEAT_GRAY,   /* from the minimum to the maximum */
    SL_HEAT_SIGNED, /* blue below 0, and red above */
    SL_HEAT_GAIN,   /* from 0 to the greatest */
} SlHeatScale;

/* It keeps copies. With `factors`, each square also reads "value × factor". */
void sl_heat_map_show(SlHeatMap *self, const SlStencil *values, SlHeatScale scale,
                      const SlStencil *factors);
