/* What an export will take, known before it starts. */
#pragma once

#include "core/export/export-run.h"

typedef struct {
    SlShape shape;           /* of the whole result */
    SlSpan slices;           /* resolved */
    int64_t slab;            /* slices at a time */
    uint64_t memory, budget; /* bytes on the back end, for each worker */
    uint64_t output_bytes;   /* of the values; 0 with a figure or no image */
    const char *whole_step;  /* the first operation that needs the whole volume at once, or NULL */
    bool has_side_outputs;   /* see side-outputs.h */
} SlEstimate;

SlEstimate sl_export_estimate(const SlExportRun *run);
bool sl_export_check_memory(const SlExportRun *run, GError **error);

/* Fails as the export would for a faulty step, or too little memory. */
bool sl_engine_estimate(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                        SlEstimate *estimate, GError **error);

/* Fails if the disk that `path` would lie on has no room for so many bytes. */
bool sl_check_disk(const char *path, uint64_t bytes, GError **error);

/* As "2048 x 2048 x 2048 in slabs of 8: about 1.0 GiB of memory, and 32.0 GiB to write". */
char *sl_estimate_describe(const SlEstimate *estimate);
