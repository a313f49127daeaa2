/* Paints and erases the examples of a step that learns from strokes. */
#pragma once

#include "ui/gtk/canvas/tool.h"

SlTool *sl_brush_tool_new(SlStage *stage);
