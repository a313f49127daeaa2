/* What a text parameter offers beside typing: presets, shapes to draw and earlier results. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

bool sl_param_has_menu(const SlParam *param);

/* Its items use the actions param.preset (a text), param.draw (an SlOutlineShape) and
 * param.use-step (an index). */
GMenuModel *sl_param_menu_new(SlDocument *document, int step, const SlParam *param);
