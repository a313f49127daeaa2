/* A volume on the canvas: orbiting, the crosshair and the oblique plane, and the scale bar. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_volume_tool_new(SlStage *stage);

/* Turns the camera, or among the slices the oblique plane, as if its near side were pushed so many
 * degrees to the right and down. */
void sl_stage_turn_by(SlStage *stage, double right, double down);
