/* Seeds a class of a mixture with a click. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_seed_tool_new(SlStage *stage);
