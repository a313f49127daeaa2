/* Draws and adjusts the mask of the step in view, for the canvas. Positions are in the image's
 * pixels, and `reach` is how far from a handle the pointer still takes it. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

typedef struct SlOutlineTool SlOutlineTool;

SlOutlineTool *sl_outline_tool_new(SlDocument *document);
void sl_outline_tool_free(SlOutlineTool *tool);

/* Forgets an unfinished shape once the document has stopped drawing. */
void sl_outline_tool_update(SlOutlineTool *tool);

bool sl_outline_tool_is_on_handle(SlOutlineTool *tool, SlPoint point, double reach);

/* False if the press is not for the tool; it then ignores the rest of the drag. */
bool sl_outline_tool_press(SlOutlineTool *tool, SlPoint point, double reach);
void sl_outline_tool_move(SlOutlineTool *tool, SlPoint point);
void sl_outline_tool_release(SlOutlineTool *tool, double reach);

/* From the keyboard: sets the next corner of the shape being drawn. */
void sl_outline_tool_mark(SlOutlineTool *tool, SlPoint point, double reach);

/* False unless a polygon with enough corners is being drawn. */
bool sl_outline_tool_close_polygon(SlOutlineTool *tool);

void sl_outline_tool_snapshot(SlOutlineTool *tool, GtkSnapshot *snapshot,
                              const SlViewport *viewport, int scale);
