/* Exports that show one slice at a time: figures, and PNGs of the values. */
#pragma once

#include "core/export/export-run.h"
#include "core/figure/sheet.h"

SlStatus sl_export_load_panel(SlExportRun *run, SlPanel *panel);
SlStatus sl_export_picture(SlExportRun *run, SlOutput *output);
SlStatus sl_export_numbered_pictures(SlExportRun *run);
