/* A pixel on a blurred edge is part one class and part another. Such pixels would widen one of the
 * two, which would then take them all. So the classes are fitted to pure pixels, and the boundaries
 * between them are put where each gets as many pixels as its parts add up to. */
#pragma once

#include "core/ops/segment/mixture-model.h"
#include "core/ops/segment/mixture-survey.h"

/* `has_slopes` is false if too few points are mixed for that to matter. */
SlStatus sl_find_purity(const SlSurvey *survey, SlPurity *purity, bool *has_slopes);

/* In a fine structure even the purest pixels are somewhat mixed. A class then widens until it
 * reaches a narrow one, and its mean means nothing. A covariance that all share prevents that. */
bool sl_has_swallowing_class(const SlMixtureModel *model);

/* Of the points halfway between two classes, the share that lies on slopes, for the pair where that
 * is highest. Noise and speckle have such points too, but on no slope. */
SlStatus sl_find_sloped_share(const SlSurvey *survey, const SlMixtureModel *pure, double *share);

/* Gives the classes their biases, and their shares of the volume as weights. */
SlStatus sl_share_edges(const SlSurvey *survey, SlPurity purity, SlMixtureModel *model);
