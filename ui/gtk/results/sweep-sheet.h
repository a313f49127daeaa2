/* A contact sheet over the values of one parameter, with a plot of what the steps count or score.
 * It emits `closed` once a value is adopted, it is dismissed, or its step has gone. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_SWEEP_SHEET (sl_sweep_sheet_get_type())
G_DECLARE_FINAL_TYPE(SlSweepSheet, sl_sweep_sheet, SL, SWEEP_SHEET, GtkBox)

void sl_sweep_sheet_set_document(SlSweepSheet *self, SlDocument *document);

/* The sheet chooses the count. */
void sl_sweep_sheet_open(SlSweepSheet *self, SlSweep sweep);

/* False if it was not open. */
bool sl_sweep_sheet_close(SlSweepSheet *self);
