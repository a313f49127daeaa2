/* Drags the line of the profile, or one of its ends. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_profile_tool_new(SlStage *stage);
