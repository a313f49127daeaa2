#include "core/ops/tomography/projector.h"

#include "core/data/list.h"
#include "kernels/tomography/kernels.h"

/* Gridding pays for a whole 2-D FFT however few angles there are. The direct projector costs as
 * much at about 28 angles on the CPU and 50 on a GPU. */
#define MIN_GRIDDING_ANGLES 36
#define MIN_GRIDDING_WIDTH 256

bool sl_projector_resolve(SlProjectorMethod *method, const char *key,
                          const SlScanGeometry *geometry, int subsets, GError **error)
{
    const SlAngles *angles = &geometry->angles;
    bool is_planar = sl_geometry_is_planar(geometry);
    if (!is_planar && *method != SL_METHOD_AUTO && *method != SL_METHOD_DIRECT)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: only direct works in a diverging beam or with a tilted axis"), key);
    if (*method == SL_METHOD_LOG_POLAR && !sl_log_polar_accepts(angles->directions, angles->count))
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: log-polar needs evenly spaced angles whose step divides a half "
                         "turn, and these are uneven; use gridding or auto"),
                       key);
    bool is_large = is_planar && geometry->size >= MIN_GRIDDING_WIDTH &&
                    angles->count / subsets >= MIN_GRIDDING_ANGLES;
    if (*method == SL_METHOD_AUTO)
        *method = is_large ? SL_METHOD_GRIDDING : SL_METHOD_DIRECT;
    return true;
}

SlStatus sl_project(SlDevice *device, SlProjectorMethod method, const SlProjection *job)
{
    if (method == SL_METHOD_GRIDDING)
        return sl_kernel_project_gridding(device, job);
    if (method == SL_METHOD_LOG_POLAR)
        return sl_kernel_project_log_polar(device, job);
    return sl_kernel_project_direct(device, job);
}

SlStatus sl_backproject(SlDevice *device, SlProjectorMethod method, const SlProjection *job)
{
    if (method == SL_METHOD_GRIDDING)
        return sl_kernel_backproject_gridding(device, job);
    if (method == SL_METHOD_LOG_POLAR)
        return sl_kernel_backproject_log_polar(device, job);
    return sl_kernel_backproject_direct(device, job);
}

SlConePair sl_cone_pair(const SlScanGeometry *geometry, const SlConeView *poses, int count,
                        double scale)
{
    return (SlConePair){
        .slice_stride = (int64_t)geometry->size * geometry->size,
        .width = geometry->size,
        .height = geometry->size,
        .slices = geometry->rows + 2 * geometry->margin,
        .radius = geometry->radius,
        .source_slice = (float)(geometry->center_row + geometry->margin),
        .aspect = (float)geometry->aspect,
        .count = count,
        .rows = geometry->rows,
        .bins = geometry->bins,
        .poses = poses,
        .spread = (float)geometry->spread,
        .is_upright = sl_geometry_pose(geometry) == SL_POSE_UPRIGHT && !geometry->shifts,
        .center_row = (float)geometry->center_row,
        .scale = (float)scale,
    };
}

SlStatus sl_projector_init(SlProjector *projector, SlDevice *device, SlProjectorMethod method,
                           const SlScanGeometry *geometry)
{
    *projector = (SlProjector){.device = device, .method = method, .geometry = *geometry};
    SL_TRY(SL_ALLOCATE(projector->host_directions, geometry->angles.count));
    return sl_projector_split(projector, 1);
}

void sl_projector_clear(SlProjector *projector)
{
    g_clear_pointer(&projector->host_directions, g_free);
    sl_buffer_release(&projector->directions);
}

int sl_projector_subset_start(const SlProjector *projector, int subset)
{
    int views = projector->geometry.angles.count;
    return subset * (views / projector->subsets) + MIN(subset, views % projector->subsets);
}

static SlStatus upload_poses(SlProjector *projector)
{
    int views = projector->geometry.angles.count, done = 0;
    g_autofree SlConeView *poses = NULL;
    SL_TRY(SL_ALLOCATE(poses, views));
    for (int subset = 0; subset < projector->subsets; subset++)
        for (int view = subset; view < views; view += projector->subsets)
            poses[done++] = sl_geometry_view(&projector->geometry, view, 0);
    return sl_buffer_upload(&projector->directions, projector->device, poses, views, sizeof *poses);
}

SlStatus sl_projector_split(SlProjector *projector, int subsets)
{
    if (subsets == projector->subsets)
        return SL_OK;
    const SlAngles *angles = &projector->geometry.angles;
    projector->subsets = subsets;
    sl_buffer_release(&projector->directions);
    if (!sl_geometry_is_planar(&projector->geometry))
        return upload_poses(projector);
    SlDirection *next = projector->host_directions;
    for (int subset = 0; subset < subsets; subset++)
        for (int view = subset; view < angles->count; view += subsets)
            *next++ = angles->directions[view];
    return sl_buffer_upload(&projector->directions, projector->device, projector->host_directions,
                            angles->count, sizeof(SlDirection));
}

static int count_views(const SlProjector *projector, int subset)
{
    return sl_projector_subset_start(projector, subset + 1) -
           sl_projector_subset_start(projector, subset);
}

SlSinogram sl_projector_subset_rows(const SlProjector *projector, int subset, SlSinogram whole)
{
    return (SlSinogram){whole.data + subset * whole.stride, whole.bins,
                        count_views(projector, subset), whole.stride * projector->subsets};
}

SlSinogram sl_projector_sinogram(const SlProjector *projector, int subset, float *values)
{
    int bins = projector->geometry.bins * sl_geometry_view_rows(&projector->geometry);
    return (SlSinogram){values, bins, count_views(projector, subset), bins};
}

SlSinogram sl_projector_lines(const SlProjector *projector, float *values)
{
    const SlScanGeometry *geometry = &projector->geometry;
    return (SlSinogram){values, geometry->bins,
                        geometry->angles.count * sl_geometry_view_rows(geometry), geometry->bins};
}

static SlConePair describe_cone(const SlProjector *projector, int subset, const float *volume,
                                SlSinogram views, double scale)
{
    const SlConeView *poses = projector->directions.data;
    SlConePair job =
        sl_cone_pair(&projector->geometry, poses + sl_projector_subset_start(projector, subset),
                     views.rows, scale);
    job.volume = (float *)volume;
    job.views = views.data;
    job.view_stride = views.stride;
    return job;
}

static SlProjection describe(const SlProjector *projector, int subset, const float *image,
                             SlSinogram sinogram, double scale)
{
    int start = sl_projector_subset_start(projector, subset);
    return (SlProjection){
        .image = (float *)image,
        .width = projector->geometry.size,
        .height = projector->geometry.size,
        .disc_radius = projector->geometry.radius,
        .sinogram = sinogram,
        .directions = (const SlDirection *)projector->directions.data + start,
        .host_directions = projector->host_directions + start,
        .center = projector->geometry.center,
        .scale = (float)scale,
        .is_fine = true,
        .is_transpose = true,
    };
}

SlStatus sl_projector_forward(const SlProjector *projector, int subset, const float *image,
                              SlSinogram sinogram)
{
    if (!sl_geometry_is_planar(&projector->geometry)) {
        SlConePair job = describe_cone(projector, subset, image, sinogram, 1);
        return sl_kernel_project_cone(projector->device, &job);
    }
    SlProjection job = describe(projector, subset, image, sinogram, 1);
    return sl_project(projector->device, projector->method, &job);
}

SlStatus sl_projector_transpose(const SlProjector *projector, int subset, SlSinogram sinogram,
                                double scale, float *image)
{
    if (!sl_geometry_is_planar(&projector->geometry)) {
        SlConePair job = describe_cone(projector, subset, image, sinogram, scale);
        return sl_kernel_transpose_cone(projector->device, &job);
    }
    SlProjection job = describe(projector, subset, NULL, sinogram, scale);
    job.image = image;
    return sl_backproject(projector->device, projector->method, &job);
}

SlStatus sl_projector_column_sums(SlProjector *projector, float *image)
{
    int bins = sl_projector_sinogram(projector, 0, NULL).bins;
    g_autofree float *ones = NULL;
    SL_TRY(SL_ALLOCATE(ones, bins));
    for (int i = 0; i < bins; i++)
        ones[i] = 1;
    SL_SCRATCH row = {0};
    SL_TRY(sl_buffer_upload(&row, projector->device, ones, bins, sizeof(float)));
    SL_TRY(sl_projector_split(projector, 1));
    return sl_projector_transpose(
        projector, 0, (SlSinogram){row.data, bins, projector->geometry.angles.count, 0}, 1, image);
}
