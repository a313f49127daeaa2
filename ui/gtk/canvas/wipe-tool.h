/* Drags the divider between the step in view and its reference. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_wipe_tool_new(SlStage *stage);
