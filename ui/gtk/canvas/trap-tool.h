/* Drags the points of a step's table of rows, such as a hologram's traps, on its far field. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_trap_tool_new(SlStage *stage);
