#include "kernels/runtime/cpu/cpu.h"
#include "kernels/segment/kernels.h"

#define BAND_ROWS 32

static SlVoxelPlace row_start(SlExtent extent, int64_t row)
{
    return (SlVoxelPlace){0, (int)(row % extent.height), row / extent.height,
                          (uint32_t)(row * extent.width)};
}

static bool is_peak(const SlFloodBasins *job, SlVoxelPlace summit)
{
    for (int limit = 1; limit > 0; limit = sl_next_limit(job, limit)) {
        SlSurroundings near = sl_surroundings(job, summit, limit);
        for (int64_t z = near.front; z <= near.back; z++)
            for (int y = near.top; y <= near.bottom; y++) {
                int64_t start = (z * job->extent.height + y) * job->extent.width;
                for (int x = near.left; x <= near.right; x++)
                    if (sl_outdoes(job, (uint32_t)(start + x), summit.index))
                        return false;
            }
    }
    return true;
}

/* True if a basin spilled. */
static bool flood_once(SlDevice *device, const SlFloodBasins *job, uint64_t *passes,
                       bool weighs_peaks)
{
    SlExtent extent = job->extent;
    int64_t rows = extent.depth * extent.height;
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < rows; row++)
        for (int x = 0; x < extent.width; x++)
            sl_settle_basin(job, passes, (uint32_t)(row * extent.width + x));
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < rows; row++)
        for (SlVoxelPlace at = row_start(extent, row); at.x < extent.width; at.x++, at.index++)
            sl_offer_passes(job, passes, at);
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < (weighs_peaks ? rows : 0); row++)
        for (int x = 0; x < extent.width; x++)
            sl_claim_peak(job, passes, (uint32_t)(row * extent.width + x));
    int has_spilled = 0;
#pragma omp parallel for num_threads(device->threads) reduction(| : has_spilled)
    for (int64_t i = 0; i < rows * extent.width; i++)
        has_spilled |= sl_spill(job, passes, (uint32_t)i);
    return has_spilled;
}

SlStatus sl_cpu_flood_basins(SlDevice *device, const SlFloodBasins *job)
{
    SlExtent extent = job->extent;
    int64_t count = sl_extent_voxels(extent);
    SL_SCRATCH storage = {0};
    SL_TRY(sl_buffer_allocate(&storage, device, count, sizeof(uint64_t)));
    uint64_t *passes = storage.data;
#pragma omp parallel for num_threads(device->threads)
    for (int64_t i = 0; i < count; i++)
        job->result[i] = (uint32_t)i;
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < extent.depth * extent.height; row++) {
        if (sl_device_is_cancelled(device))
            continue;
        for (SlVoxelPlace at = row_start(extent, row); at.x < extent.width; at.x++, at.index++)
            passes[at.index] = sl_climb(job, at) && is_peak(job, at) ? SL_HAS_PEAK : SL_NO_PASS;
    }
    do
        SL_TRY(sl_cpu_outcome(device));
    while (flood_once(device, job, passes, false));
    if (job->prominence > 0) {
        memset(passes, 0, (size_t)count * sizeof *passes);
        do
            SL_TRY(sl_cpu_outcome(device));
        while (flood_once(device, job, passes, true));
    }
#pragma omp parallel for num_threads(device->threads)
    for (int64_t i = 0; i < count; i++)
        job->result[i] = job->objects[i] != 0 ? job->result[i] + 1 : 0;
    return SL_OK;
}

SlStatus sl_cpu_smooth_heights(SlDevice *device, const SlSmoothHeights *job)
{
    SlExtent extent = job->extent;
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int64_t row = 0; row < extent.depth * extent.height; row++) {
        const SlSmoothHeights own = *job; /* a copy that the stores below cannot alias */
        for (SlVoxelPlace at = row_start(extent, row); at.x < extent.width; at.x++, at.index++)
            own.result[at.index] = sl_smoothed_height(&own, at.z, at.x, at.y);
    }
    return SL_OK;
}
