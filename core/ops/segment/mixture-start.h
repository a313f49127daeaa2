/* Where the fit of a mixture starts. */
#pragma once

#include "core/ops/segment/mixture-model.h"
#include "core/ops/segment/mixture-samples.h"

/* The cushions are a millionth of the data's variance and the floors `share` of it, so that units
 * do not matter. */
void sl_mixture_set_floors(SlMixtureModel *model, const SlSamples *samples, double share);

/* Sets the classes from the best of a few seeded k-means++ clusterings of the pilot samples. */
void sl_mixture_start(SlMixtureModel *model, const SlSamples *samples, uint64_t seed);
