#include "kernels/render/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

/* The job's result is on the device. */
static __global__ void render(const __grid_constant__ SlRender job, SlTiles tiles)
{
    /* Lanes that read different entries of a parameter would take turns. */
    __shared__ uint32_t palette[SL_PALETTE_SIZE];
    static_assert(SL_PALETTE_SIZE == SL_BLOCK_THREADS);
    palette[threadIdx.x] = job.palette[threadIdx.x];
    __syncthreads();

    SlTiles::Place place = tiles.place();
    int x = place.left + threadIdx.x % SL_WARP;
    if (x >= job.result_width)
        return;
    SlFootprint columns = sl_render_columns(&job, x);
    int end = min(place.top + tiles.height, job.result_height);
    for (int y = place.top + threadIdx.x / SL_WARP; y < end; y += SL_BLOCK_THREADS / SL_WARP) {
        SlFootprint rows = sl_render_rows(&job, y);
        job.result[(int64_t)y * job.result_width + x] = sl_render_hatch(
            &job, sl_render_pixel(&job, palette, columns, rows), columns, rows, x, y);
    }
}

SlStatus sl_cuda_render(SlDevice *device, const SlRender *job)
{
    int64_t pixels = (int64_t)job->result_width * job->result_height;
    SL_SCRATCH picture = {};
    SL_TRY(sl_buffer_allocate(&picture, device, pixels, sizeof(uint32_t)));
    SlRender on_device = *job;
    on_device.result = (uint32_t *)picture.data;
    SlTiles tiles = SlTiles::cover(job->result_width, job->result_height, SL_WARP, SL_WARP);
    SL_TRY(sl_cuda_launch(device, render, {tiles.count()}, on_device, tiles));
    return sl_device_copy(device, job->result, picture.data, pixels * sizeof(uint32_t));
}
