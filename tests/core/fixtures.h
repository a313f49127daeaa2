/* Engines, recipes and results for the tests of core. */
#pragma once

#include "core/engine/evaluate.h"
#include "core/export/export.h"

/* Without a GPU it skips the test and returns NULL, or fails if SLICELENS_REQUIRE_CUDA is 1. */
SlEngine *open_engine(SlBackend backend, size_t memory);

/* Registers PATH/cpu and PATH/cuda. */
void add_on_each_backend(const char *path, void (*test)(SlBackend backend));

SlRecipe *recipe_of(const char *words);

/* Smooth blobs from 50 to about 250, with noise. */
SlSource *new_blobs(SlShape shape);

typedef struct {
    SlShape shape;
    SlBox box;
    float *samples; /* labels are converted; NULL after a failure */
    char *error;
    SlFindings *findings;
    int computed_steps;
} Result;

/* The last step's result in `box`, or all of it for NULL. */
Result compute(SlEngine *engine, SlSource *input, SlRecipe *recipe, const SlBox *box);
void clear_result(Result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, clear_result)

/* Runs the job, whose step is set to the last. Returns the image's bytes and removes its file;
 * after a failure, demands that there is none. */
GBytes *export_bytes(SlEngine *engine, SlExport job, GPtrArray *notes, GError **error);

/* Compares the samples of `part` with the same ones of `whole`. */
bool results_agree(const Result *part, const Result *whole, SlTolerance tolerance);
