/* An export for each value of a sweep, gathered into one sheet, stack or table. */
#pragma once

#include "core/export/export-run.h"

GPtrArray *sl_export_sweep(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                           GPtrArray *notes, GError **error);
