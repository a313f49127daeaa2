/* What is drawn over the picture and cannot be dragged. */
#pragma once

#include "ui/gtk/canvas/stage.h"

/* The step's overlays, numbers and axes, and the object of the chosen row. */
void sl_marks_snapshot_findings(SlStage *stage, GtkSnapshot *snapshot);

/* The pixel pointed at, or what it maps to on this canvas. False if nothing was drawn. */
bool sl_marks_snapshot_pointer(SlStage *stage, GtkSnapshot *snapshot);
