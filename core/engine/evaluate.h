/* Computes boxes of a plan's nodes through the cache. Frames and exports are built on it. */
#pragma once

#include "core/engine/cache.h"
#include "core/engine/engine.h"
#include "core/engine/run.h"

struct SlEngine {
    SlEngineOptions options;
    SlDevice *cpu, *cuda; /* `cuda` may be NULL */
    SlDevice *device;     /* the one in use */
    char reason[256];
    SlCache cache;
    SlOpenFiles *files;
    SlEvaluation *evaluation;   /* the one at work, or NULL */
    struct SlDevicePool *pool;  /* the other workers while they are idle, or NULL */
    const int *downsampling;    /* for the plans of a preview; else NULL */
    const char *wanted_columns; /* see sl_engine_want_columns() */
};

typedef struct {
    double ms;
    bool ran_on_cpu, ran_on_cuda;
} SlStepCost;

struct SlEvaluation {
    SlEngine *engine;
    SlPlan *plan;
    SlMonitor monitor;
    bool keeps_to_device; /* lack of GPU memory is reported, though the CPU could step in */
    bool is_transient;    /* results are not worth keeping for long */

    /* Optional: shows an iterating step's unfinished output. */
    SlStatus (*publish)(SlEvaluation *evaluation, const SlRun *run);
    void *owner;

    /* After a failure other than cancelling. */
    GError *error;
    int failed_step;

    SlStepCost costs[SL_RECIPE_MAX_STEPS]; /* of all that was computed, not taken from the cache */

    int step;          /* at work */
    int open_fits;     /* fits under way, which read other slices than the one in view */
    double charged_ms; /* to steps or to reading, so far */
    int64_t published_at;
    SlEvaluation *outer;
};

/* Makes the plan, which lasts until the end. `monitor` may be NULL. */
void sl_evaluation_begin(SlEvaluation *evaluation, SlEngine *engine, SlSource *input,
                         SlRecipe *recipe, const SlMonitor *monitor);
void sl_evaluation_end(SlEvaluation *evaluation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlEvaluation, sl_evaluation_end)

/* The node's own samples, uint32 for labels, on whichever device made them. */
SlStatus sl_evaluate(SlEvaluation *evaluation, const SlNode *node, SlBox box, SlBlock *block);

/* Words for a status that is not SL_OK, in evaluation->error unless it has some. Returns it. */
SlStatus sl_evaluation_explain(SlEvaluation *evaluation, const SlNode *node, SlStatus status);

/* After SL_DEVICE_LOST: moves the engine to the CPU if that is allowed, and says whether it did. */
bool sl_engine_abandon_gpu(SlEngine *engine);
