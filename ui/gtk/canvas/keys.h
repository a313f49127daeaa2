/* What the keys do on a canvas. Shift and the arrows move a pointer that stands for the mouse. */
#pragma once

#include "ui/gtk/canvas/tool.h"

/* Adds a controller to the stage's widget. `tools` holds SlTool, and is borrowed. */
void sl_keys_attach(SlStage *stage, const GPtrArray *tools);
