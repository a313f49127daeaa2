/* What the parts of an export share. */
#pragma once

#include "core/export/export-job.h"
#include "core/export/outputs.h"
#include "core/io/write.h"
#include "core/stream/slabs.h"

/* One recipe at work. The caller sets the first four members. */
typedef struct {
    const SlExport *job;
    const SlMonitor *monitor;
    GPtrArray *notes;
    SlOutputs *outputs;

    SlEvaluation evaluation;
    SlAccumulator *accumulator;
    const SlNode *node;   /* of the last step */
    SlSpan slices;        /* resolved */
    const SlFormat *type; /* of the image */
} SlExportRun;

bool sl_export_run_begin(SlExportRun *run, SlEngine *engine, GError **error);
void sl_export_run_clear(SlExportRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlExportRun, sl_export_run_clear)

/* Turns a failure, or a request to stop, into an error. */
bool sl_export_run_check(SlExportRun *run, SlStatus status, GError **error);

/* Tells the monitor of the share done, and lets it pause. */
void sl_export_report(const SlMonitor *monitor, int step, double fraction);

/* Each step's findings so far, whose warnings it adds to the notes. */
GPtrArray *sl_export_sum_findings(const SlExportRun *run);

bool sl_export_is_picture(const SlExportRun *run);

/* The text for the job's image to carry. */
char *sl_export_embedded_recipe(const SlExport *job);

/* The text for job->recipe_path. */
char *sl_export_recipe_text(const SlExport *job);
