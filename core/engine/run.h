/* What an operation's fit() and run() work with. */
#pragma once

#include "core/data/findings.h"
#include "core/engine/node.h"
#include "kernels/runtime/device.h"

typedef struct SlEntry SlEntry;
typedef struct SlEvaluation SlEvaluation;

/* The same step's result after fewer iterations. */
typedef struct {
    const float *pixels; /* of region.output; NULL if there is none */
    const SlTable *table;
    int64_t iterations;
    const SlBuffer *state; /* what it gave to sl_run_keep_state(), in order; or NULL */
} SlEarlierResult;

struct SlRun {
    const SlNode *node;
    const void *params, *prepared;
    SlDevice *device;
    SlFindings *findings;
    void *fit; /* fit() sets it to host memory for g_free(), and run() reads it */

    /* For run() alone. Pixels are on the device. */
    SlRegion region;
    const float *input; /* NULL if region.input has no slices, or is read in parts */
    void *output;       /* NULL if the image passes through */
    SlEarlierResult earlier;
    const SlFindings *fitted; /* what fit() has found, or NULL */

    /* The engine's own. */
    SlEvaluation *evaluation;
    SlEntry *entry;
    bool is_fitting;
};

/* Calls a kernel on the run's device: SL_KERNEL(run, minus_log, &job). */
#define SL_KERNEL(run, name, ...) sl_kernel_##name((run)->device, __VA_ARGS__)

/* A box of some result, held until the variable goes out of scope: `SL_BLOCK mask = {0};`. */
typedef struct {
    const void *data;
    SlDevice *device;
    SlEntry *entry;
} SlBlock;

void sl_block_release(SlBlock *block);
#define SL_BLOCK __attribute__((cleanup(sl_block_release))) SlBlock

/* Computes a box of the input or of a secondary input, as float32 on the run's device or on the
 * host. */
SlStatus sl_run_fetch(SlRun *run, const SlNode *node, SlBox box, SlBlock *block);
SlStatus sl_run_fetch_to_host(SlRun *run, const SlNode *node, SlBox box, SlBlock *block);

/* The same, but labels stay uint32, which float32 holds only up to 2^24. */
SlStatus sl_run_fetch_labels(SlRun *run, const SlNode *node, SlBox box, SlBlock *block);

/* The table that another step finds in a box, or NULL. */
SlStatus sl_run_fetch_table(SlRun *run, const SlNode *node, SlBox box, SlTable **table);

/* The table of the whole data set that another step has in its fit, or NULL. */
SlStatus sl_run_fetch_fitted_table(SlRun *run, const SlNode *node, SlTable **table);

/* What the step that made a block has found there. */
const SlFindings *sl_block_findings(const SlBlock *block);

/* The CPU, for small work that must not depend on the back end. */
SlDevice *sl_run_host(const SlRun *run);

/* Returns SL_FAILED. The step's name is put before the message. */
G_GNUC_PRINTF(2, 3)
SlStatus sl_run_fail(SlRun *run, const char *format, ...);

/* Before trying again with less, after a fetch that ran out of memory. */
void sl_run_forget_failure(SlRun *run);

/* Returns SL_CANCELLED when the result is no longer wanted. */
SlStatus sl_run_progress(SlRun *run, double fraction);

/* True when it is time to show the unfinished output and findings with sl_run_publish(). */
bool sl_run_should_publish(const SlRun *run);
SlStatus sl_run_publish(SlRun *run);

/* Whether anyone is watching. A step that has no preview shows its first state without waiting. */
bool sl_run_may_publish(const SlRun *run);

/* Moves device buffers into the cached result, for a later run with more iterations. A run calls it
 * for each of its slices or for none. */
SlStatus sl_run_keep_state(SlRun *run, SlBuffer *buffers, int count);

/* Whether a state of that size is worth keeping: not in an export, nor if memory is short. */
bool sl_run_may_keep_state(const SlRun *run, size_t bytes);

/* Starts the step's table, without the columns whose name is NULL. In fit() it is of the data
 * set. In run() it is of the slices, and a stack's gets the further columns z and t. */
SlTable *sl_run_begin_table(SlRun *run, const SlColumn *columns, int count);

/* For run(), of what belongs to all slices together: it has no column z. */
SlTable *sl_run_begin_volume_table(SlRun *run, const SlColumn *columns, int count);

/* For run(). They fill in z and t, after the first `count` cells of each row. */
SL_MUST_CHECK SlStatus sl_run_add_row(SlRun *run, int64_t z, const double *cells, int count);
SL_MUST_CHECK SlStatus sl_run_add_rows(SlRun *run, int64_t z, int64_t rows, int count,
                                       double **cells);

/* Tells the window the value that a parameter came to, and its slider's range on this data. */
void sl_run_hint(SlRun *run, const char *key, double value, double slider_min, double slider_max);

/* Of the finite values among `count` on the device. */
SlStatus sl_run_find_range(SlRun *run, const float *values, int64_t count, SlRange *range);

/* Points `*words`, which are `count` of 4 bytes or NULL, at a copy if they are on a GPU. */
SlStatus sl_run_bring_to_host(SlRun *run, const void **words, int64_t count, SlBuffer *copy);
