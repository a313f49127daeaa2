#include "kernels/render/kernels.h"
#include "kernels/render/ray-colors.h"
#include "kernels/runtime/cpu/cpu.h"

/* The rays of a tile pass through the same cache lines. */
#define TILE_SIDE 16

SL_VECTORIZED static SlRayHit cast_pixel(const SlCastRays *job, int x, int y)
{
    return sl_cast_pixel(job, &job->tables, job->mode, x, y);
}

static void cast_tile(const SlCastRays *job, int left, int top)
{
    for (int y = top; y < sl_min(top + TILE_SIDE, job->result_height); y++)
        for (int x = left; x < sl_min(left + TILE_SIDE, job->result_width); x++)
            job->result[(int64_t)y * job->result_stride + x] = cast_pixel(job, x, y).color;
}

SlStatus sl_cpu_cast_rays(SlDevice *device, const SlCastRays *job)
{
    if (job->hit) {
        *job->hit = cast_pixel(job, 0, 0);
        return SL_OK;
    }
    int64_t across = sl_divide_up(job->result_width, TILE_SIDE);
    int64_t tiles = across * sl_divide_up(job->result_height, TILE_SIDE);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t tile = 0; tile < tiles; tile++)
        if (!sl_device_is_cancelled(device))
            cast_tile(job, (int)(tile % across) * TILE_SIDE, (int)(tile / across) * TILE_SIDE);
    return sl_cpu_outcome(device);
}
