/* A pixel on a blurred edge is part one class and part another. Such pixels would widen one of the
 * two, which would then take them all. So the classes are fitted to pure pixels, and the boundaries
 * between them are put where each gets as many pixels as its parts add up to. */
#pragma once

#include "core/ops/segment/mixture-model.h"
#include "core/ops/segment/mixture-survey.h"

/* `has_slopes` is false if too few points stand out as steep for that to matter. */
SlStatus sl_find_purity(const SlSurvey *survey, SlPurity *purity, bool *has_slopes);

/* Whether the points halfway between some two classes are steeper than those classes. In a skewed
 * class, such as speckle, they are not. */
SlStatus sl_find_blurred_edges(const SlSurvey *survey, const SlMixtureModel *pure,
                               bool *has_blurred_edges);

/* Gives the classes their biases, and their shares of the volume as weights. */
SlStatus sl_share_edges(SlRun *run, const SlSurvey *survey, SlPurity purity, SlMixtureModel *model);
