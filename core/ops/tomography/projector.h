/* The choice among the projectors. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/tomography/angles.h"
#include "kernels/tomography/projection.h"

typedef enum {
    SL_PROJECTOR_AUTO,
    SL_PROJECTOR_DIRECT,
    SL_PROJECTOR_LOG_POLAR,
    SL_PROJECTOR_GRIDDING,
} SlProjector;

#define SL_PROJECTOR_NAMES SL_CHOICES("auto", "direct", "log-polar", "gridding")
#define SL_PROJECTOR_HELP                                                                          \
    N_("direct interpolates linearly; gridding and log-polar go through FFTs and are sharper; "    \
       "auto takes the fastest")

/* For prepare(). Replaces `auto`, alike on both back ends, and refuses what cannot work. Each pass
 * of the projector takes one of `subsets` parts of the angles. Messages start with `key`. */
bool sl_projector_resolve(SlProjector *projector, const char *key, const SlAngles *angles,
                          int subsets, int64_t width, GError **error);

SlStatus sl_project(SlRun *run, SlProjector projector, const SlProjection *job);
SlStatus sl_backproject(SlRun *run, SlProjector projector, const SlProjection *job);

/* The length of a pixel of the step's input in the unit that attenuation is given per: centimetres,
 * or pixels if their size is unknown. */
double sl_path_length(const SlNode *node);
