#include "kernels/point/kernels.h"
#include "kernels/runtime/atomics.h"
#include "kernels/runtime/cpu/cpu.h"

#define BAND_ROWS 64

static void count_band(const SlCountTiles *job, int64_t tile, int band, uint32_t *counts)
{
    int across = (int)sl_divide_up(job->width, job->tile_width);
    int left = (int)(tile % across) * job->tile_width,
        top = (int)(tile / across) * job->tile_height;
    int right = sl_min(left + job->tile_width, job->width);
    int bottom = sl_min(top + sl_min((band + 1) * BAND_ROWS, job->tile_height), job->height);
    const SlBins bins = job->bins;
    memset(counts, 0, bins.count * sizeof *counts);
    for (int y = top + band * BAND_ROWS; y < bottom; y++) {
        const float *row = job->source + (int64_t)y * job->width;
        for (int x = left; x < right; x++)
            if (sl_is_finite(row[x]))
                counts[sl_find_bin(&bins, row[x])]++;
    }
    for (int i = 0; i < bins.count; i++)
        if (counts[i] > 0)
            sl_atomic_add(&job->counts[tile * bins.count + i], counts[i]);
}

SlStatus sl_cpu_count_tiles(SlDevice *device, const SlCountTiles *job)
{
    SL_SCRATCH counts = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&counts, device, job->bins.count, sizeof(uint32_t)));
    int64_t bands = sl_divide_up(job->tile_height, BAND_ROWS);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t i = 0; i < sl_tile_count(job) * bands; i++)
        count_band(job, i / bands, (int)(i % bands), sl_cpu_own_part(&counts));
    return SL_OK;
}

SlStatus sl_cpu_apply_curve(SlDevice *device, const SlApplyCurve *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK) {
        const SlApplyCurve own = *job; /* a copy that the stores below cannot alias */
        for (int64_t i = start; i < start + sl_cpu_chunk_length(start, own.count); i++)
            own.result[i] = sl_curve_at(&own, own.source[i]);
    }
    return SL_OK;
}

SlStatus sl_cpu_blend_tiles(SlDevice *device, const SlBlendTiles *job)
{
    int64_t tiles = sl_tile_count(&job->counted);
    SL_SCRATCH levels = {0};
    SL_TRY(sl_buffer_allocate(&levels, device, tiles * job->counted.bins.count, sizeof(float)));
    SL_PARALLEL_FOR(device, 16)
    for (int64_t tile = 0; tile < tiles; tile++)
        sl_tile_levels(job, tile, levels.data);
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->counted.height; y++) {
        const SlBlendTiles own = *job;
        for (int x = 0; x < own.counted.width; x++)
            own.result[y * own.counted.width + x] = sl_blend_tiles_at(&own, levels.data, x, y);
    }
    return SL_OK;
}
