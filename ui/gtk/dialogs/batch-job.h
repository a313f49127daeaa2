/* A batch on a thread and an engine of its own, so that the window's sliders stay live. */
#pragma once

#include "core/jobs/batch.h"

typedef struct SlBatchJob SlBatchJob;

typedef struct {
    char *input;
    char *text; /* for the user: "Done", or the cause of a failure */
    bool has_failed;
} SlBatchOutcome;

/* Copies all texts, and holds the recipe. The callbacks of `batch` are not used. */
/* Steps with strokes first learn on `painted`, which may be NULL. */
SlBatchJob *sl_batch_job_start(const SlBatch *batch, SlSource *painted,
                               const SlEngineOptions *options);

/* Stops it, and waits for that. */
void sl_batch_job_free(SlBatchJob *job);
void sl_batch_job_stop(SlBatchJob *job);

double sl_batch_job_fraction(SlBatchJob *job);

/* The next input that has finished, or NULL. */
SlBatchOutcome *sl_batch_job_take_outcome(SlBatchJob *job);
void sl_batch_outcome_free(SlBatchOutcome *outcome);

/* A line on how it ended; NULL until then. */
const char *sl_batch_job_verdict(SlBatchJob *job);
