/* Drags the point parameter of the step in view. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_point_tool_new(SlStage *stage);
