/* One run of a recipe into its image, table, report and recipe files. */
#pragma once

#include "core/export/export-run.h"

/* Writes the image to `output`: all its values, or the picture of one slice. */
SlStatus sl_export_image(SlExportRun *run, SlOutput *output);

/* As sl_engine_export(), for a job without a sweep. */
GPtrArray *sl_export_files(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                           GPtrArray *notes, GError **error);
