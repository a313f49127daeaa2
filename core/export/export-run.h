/* What the parts of an export share. */
#pragma once

#include "core/export/estimate.h"
#include "core/export/outputs.h"
#include "core/figure/sheet.h"
#include "core/io/write.h"
#include "core/stream/slabs.h"

/* One recipe at work. The caller sets the first four members. */
typedef struct {
    const SlExport *job;
    const SlMonitor *monitor;
    GPtrArray *notes;
    SlOutputs *outputs;

    SlEvaluation evaluation;
    SlTally *tally;
    const SlNode *node; /* of the last step */
    SlSpan slices;      /* resolved */
    SlFileType type;    /* of the image */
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

/* Writes the image to `output`: all its values, or the picture of one slice. */
SlStatus sl_export_image(SlExportRun *run, SlOutput *output);

/* estimate.c */
SlEstimate sl_export_estimate(const SlExportRun *run);
bool sl_export_check_memory(const SlExportRun *run, GError **error);

/* export-walk.c: computes the slices of a step on every idle worker. */
SlStatus sl_export_walk(SlExportRun *run, int step, SlSpan slices, SlSliceSink sink);

/* export-values.c */
SlImageInfo sl_export_describe(const SlExportRun *run, SlSpan slices);
SlEncoding sl_export_encoding(const SlExport *job, const char *stamp);
/* A writer of values in that shape, encoded and stamped for `job`. */
SlWriter *sl_export_open_writer(SlExportRun *run, const SlExport *job, SlOutput *output,
                                const SlImageInfo *info);
/* Computes the run's slices. `writer` may be NULL. */
SlStatus sl_export_append(SlExportRun *run, SlWriter *writer);
SlStatus sl_export_values(SlExportRun *run, SlOutput *output);
SlStatus sl_export_numbered_values(SlExportRun *run);

/* export-pictures.c */
bool sl_export_is_picture(const SlExportRun *run);
SlStatus sl_export_load_panel(SlExportRun *run, SlPanel *panel);
SlStatus sl_export_picture(SlExportRun *run, SlOutput *output);
SlStatus sl_export_numbered_pictures(SlExportRun *run);

/* export-sweep.c */
GPtrArray *sl_export_sweep(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                           GPtrArray *notes, GError **error);
