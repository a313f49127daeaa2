#include "core/ops/tomography/projector.h"
#include "kernels/tomography/kernels.h"

/* Gridding pays for a whole 2-D FFT however few angles there are. The direct projector costs as
 * much at about 28 angles on the CPU and 50 on a GPU. */
#define MIN_GRIDDING_ANGLES 36
#define MIN_GRIDDING_WIDTH 256

bool sl_projector_resolve(SlProjector *projector, const char *key, const SlAngles *angles,
                          int subsets, int64_t width, GError **error)
{
    if (*projector == SL_PROJECTOR_LOG_POLAR &&
        !sl_log_polar_accepts(angles->directions, angles->count))
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: log-polar needs evenly spaced angles whose step divides a half "
                         "turn, and these are uneven; use gridding or auto"),
                       key);
    bool is_large = width >= MIN_GRIDDING_WIDTH && angles->count / subsets >= MIN_GRIDDING_ANGLES;
    if (*projector == SL_PROJECTOR_AUTO)
        *projector = is_large ? SL_PROJECTOR_GRIDDING : SL_PROJECTOR_DIRECT;
    return true;
}

SlStatus sl_project(SlRun *run, SlProjector projector, const SlProjection *job)
{
    if (projector == SL_PROJECTOR_GRIDDING)
        return SL_KERNEL(run, project_gridding, job);
    if (projector == SL_PROJECTOR_LOG_POLAR)
        return SL_KERNEL(run, project_log_polar, job);
    return SL_KERNEL(run, project_direct, job);
}

SlStatus sl_backproject(SlRun *run, SlProjector projector, const SlProjection *job)
{
    if (projector == SL_PROJECTOR_GRIDDING)
        return SL_KERNEL(run, backproject_gridding, job);
    if (projector == SL_PROJECTOR_LOG_POLAR)
        return SL_KERNEL(run, backproject_log_polar, job);
    return SL_KERNEL(run, backproject_direct, job);
}

double sl_path_length(const SlNode *node)
{
    const SlImageInfo *full = &(node->original ? node->original : node)->input->info;
    double widening = (double)full->shape.x / (double)node->input->info.shape.x;
    return widening * (full->pixel_size.x > 0 ? full->pixel_size.x * 1e-4 : 1);
}
