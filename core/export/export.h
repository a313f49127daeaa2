/* Runs a recipe at full resolution, slab by slab, into files. */
#pragma once

#include "core/export/export-job.h"

/* Returns the SlFindings of each step up to view.content.step, over all that was exported (NULL for
 * a step that was bypassed, or that no output needed). `notes`, if given, collects lines for the
 * user. A sweep returns one SlFindings, which has its table unless only an image was asked for. */
GPtrArray *sl_engine_export(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                            GPtrArray *notes, GError **error);
