/* What the mouse, the touchpad and fingers do on a canvas. */
#pragma once

#include "ui/gtk/canvas/tool.h"

typedef struct SlMouse SlMouse;

/* Adds controllers to the stage's widget. `tools` holds SlTool, and is borrowed. Free it with
 * g_free() when the widget goes. */
SlMouse *sl_mouse_new(SlStage *stage, const GPtrArray *tools);

/* Reads the values under the mouse, or under the pointer that the keys have moved. */
void sl_mouse_probe(SlMouse *self);
