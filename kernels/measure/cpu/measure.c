#include "kernels/measure/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#define BAND_ROWS 64

static SlVoxelLine row_line(SlExtent extent, int64_t row)
{
    return (SlVoxelLine){row / extent.height, 0, (int)(row % extent.height), 1, 0, extent.width};
}

SlStatus sl_cpu_measure_objects(SlDevice *device, const SlMeasureObjects *job)
{
    SlExtent extent = job->voxels.extent;
    memset(job->sums, 0, (size_t)job->slots * sizeof *job->sums);
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < extent.depth * extent.height; row++)
        sl_survey_line(job, row_line(extent, row));
    SL_TRY(sl_cpu_outcome(device));
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < extent.depth * extent.height; row++)
        sl_total_line(job, row_line(extent, row));
    return SL_OK;
}

SlStatus sl_cpu_measure_shapes(SlDevice *device, const SlMeasureShapes *job)
{
    SlExtent extent = job->objects.voxels.extent;
    memset(job->shapes, 0, (size_t)job->objects.slots * sizeof *job->shapes);
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < extent.depth * extent.height; row++) {
        const SlMeasureShapes own = *job; /* a copy that no store can alias */
        SlShapeSums rest;
        uint32_t label = sl_shape_line(&own, row_line(extent, row), &rest);
        if (label != 0)
            sl_add_shape_part(&own, label, &rest);
    }
    return SL_OK;
}

SlStatus sl_cpu_list_corners(SlDevice *device, const SlListCorners *job)
{
    SlExtent extent = job->objects.voxels.extent;
    int64_t count = 0;
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < extent.depth * extent.height; row++) {
        const SlListCorners own = *job;
        SlVoxelLine line = row_line(extent, row);
        for (int x = 0; x < extent.width; x++) {
            SlCorner corner = sl_corner_at(&own, x, line.y, line.z);
            if (corner.label == 0)
                continue;
            int64_t place = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
            if (place < own.capacity)
                own.corners[place] = corner;
        }
    }
    *job->count = count;
    return SL_OK;
}
