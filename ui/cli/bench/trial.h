/* One case while it is timed: its recipe, the files that it names, and how it is run. */
#pragma once

#include "core/engine/evaluate.h"
#include "core/view/frame.h"
#include "ui/cli/bench/bench.h"

typedef struct SlBenchTrial SlBenchTrial;

/* What differs between the modes. Only run() is timed. */
typedef struct {
    int min_runs, max_runs, max_warm_up_runs;
    double percentile;
    bool (*begin)(SlBenchTrial *trial, GError **error);
    bool (*run)(SlBenchTrial *trial, GError **error);
    bool (*check)(SlBenchTrial *trial, GError **error);
    void (*end)(SlBenchTrial *trial); /* optional; also after a failure */
} SlTrialClass;

extern const SlTrialClass sl_step_trial, sl_live_trial, sl_preview_trial, sl_stream_trial,
    sl_growth_trial, sl_pair_trial;

/* The first tenth of the time points, or else of the slices, or else of the rows. */
SlSource *sl_bench_tenth_of(SlSource *input);

struct SlBenchTrial {
    SlBench *setup;
    SlBenchCase bench;
    SlSource *input;
    SlRecipe *recipe;
    char *folder, *path;
    int64_t result_samples;
    void *state; /* the class's own */
};

bool sl_trial_make_recipe(SlBenchTrial *trial, GError **error);
bool sl_trial_move_parameter(SlBenchTrial *trial, GError **error);
void sl_trial_clear(SlBenchTrial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlBenchTrial, sl_trial_clear)

/* The node of a step, or why there is none. */
const SlNode *sl_trial_node(const SlEvaluation *evaluation, int step, GError **error);

bool sl_bench_save(const char *path, const SlImageInfo *info, const void *samples, GError **error);
