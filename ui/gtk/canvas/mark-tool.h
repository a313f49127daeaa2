/* Draws and adjusts rulers, angles, regions, arrows and text. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_mark_tool_new(SlStage *stage);
