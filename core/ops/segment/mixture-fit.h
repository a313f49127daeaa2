/* Expectation maximisation of a mixture. */
#pragma once

#include "core/ops/segment/mixture-model.h"
#include "core/ops/segment/mixture-survey.h"

/* Samples on the device, weighted points on the host, or both. */
typedef struct {
    SlRun *run;
    const SlSamples *samples; /* or NULL */
    const SlPoints *points;   /* or NULL */
} SlMixtureData;

typedef struct {
    int64_t iterations;
    bool has_converged;
    double likelihood; /* the mean of the log densities under the last model */
} SlMixtureOutcome;

/* With a tolerance it stops, as scikit-learn does, when an iteration changes the likelihood by
 * less. With NaN the iterations are accelerated, and go on until the fit has converged. */
SlStatus sl_mixture_fit(const SlMixtureData *data, int64_t max_iterations, double tolerance,
                        SlMixtureModel *model, SlMixtureOutcome *outcome);

typedef struct {
    const SlSamples *samples;
    const SlSurvey *survey;
    const SlPurity *purity; /* or NULL for all points */
    const SlPoints *pilot;  /* a thinning of those */
    uint64_t seed;
} SlMixtureSearch;

/* Sets the classes to the likeliest of several starts, each after some iterations on the pilot. */
SlStatus sl_mixture_search(SlRun *run, const SlMixtureSearch *search, SlMixtureModel *model);
