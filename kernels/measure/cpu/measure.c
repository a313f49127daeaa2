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
