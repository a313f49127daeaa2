/* Draws and adjusts the mask or the rectangle of the step in view. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_outline_tool_new(SlStage *stage);
