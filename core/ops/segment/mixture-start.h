/* Where the fit of a mixture starts. */
#pragma once

#include "core/ops/segment/mixture-model.h"
#include "core/ops/segment/mixture-samples.h"

/* The cushions are a millionth of the points' variance and the floors `share` of it, so that units
 * do not matter. */
void sl_mixture_set_floors(SlMixtureModel *model, const SlSamples *samples, const SlPoints *points,
                           double share);

typedef struct {
    const SlSamples *samples; /* for their ranges */
    const SlPoints *points;
    uint64_t seed;
    int trials;
    bool is_weighted;     /* else each point counts once in the clustering */
    const double *scales; /* distances are taken in these units of each channel; or NULL */
} SlKMeans;

/* Sets the classes from the best of some seeded k-means++ clusterings. */
void sl_mixture_start(SlMixtureModel *model, const SlKMeans *method);
