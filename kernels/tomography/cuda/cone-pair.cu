#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

constexpr int WARPS = SL_BLOCK_THREADS / SL_WARP;
/* Neighbouring views cross nearly the same voxels, so blocks that run together take these many. */
constexpr int VIEW_GROUP = 64;
/* From this depth on a warp shares a column of rays or voxels, and from the second its threads take
 * whole runs. */
constexpr int WARP_DEPTH = 24, RUN_DEPTH = 160, SHORT_RUN = 2, RUN = SL_RUN / 2;
/* The work of one launch, in voxels times views, between which a cancellation takes effect. */
constexpr double LAUNCH_WORK = 2e10;

__global__ void describe_fans(SlConePair job, SlFan *fans)
{
    sl_map((int64_t)job.count * job.bins, fans,
           [&](int64_t i) { return sl_fan(&job, (int)(i / job.bins), (int)(i % job.bins)); });
}

/* Calls store(x, y, load(x, y)) in the block's square. Loads run along x and stores along y. */
template <typename Load, typename Store>
__device__ void transpose_square(SlTiles::Place place, int width, int height, Load load,
                                 Store store)
{
    __shared__ float square[SL_WARP][SL_WARP + 1];
    int lane = threadIdx.x % SL_WARP;
    for (int i = threadIdx.x / SL_WARP; i < SL_WARP; i += WARPS)
        if (place.left + lane < width && place.top + i < height)
            square[i][lane] = load(place.left + lane, place.top + i);
    __syncthreads();
    for (int i = threadIdx.x / SL_WARP; i < SL_WARP; i += WARPS)
        if (place.left + i < width && place.top + lane < height)
            store(place.left + i, place.top + lane, square[lane][i]);
}

__global__ void hold_volume(SlConePair job, SlUprightPair held, SlTiles tiles)
{
    SlTiles::Place place = tiles.place();
    int y = (int)place.plane;
    transpose_square(
        place, job.width, job.slices,
        [&](int x, int z) { return job.volume[z * job.slice_stride + y * job.width + x]; },
        [&](int x, int z, float value) {
            held.columns[sl_volume_column(&job, x, y) * held.pitch + 1 + z] = value;
        });
}

__global__ void hold_views(SlConePair job, SlUprightPair held, SlTiles tiles)
{
    SlTiles::Place place = tiles.place();
    transpose_square(
        place, job.bins, job.rows,
        [&](int bin, int row) {
            return job.views[place.plane * job.view_stride + row * job.bins + bin] *
                   sl_cone_ray(&job, job.poses + place.plane, bin, (float)row).length;
        },
        [&](int bin, int row, float value) {
            held.columns[(place.plane * job.bins + bin) * held.pitch + held.border + row] = value;
        });
}

/* LANES threads share a column, and each takes COUNT of its rows. */
template <int LANES, int COUNT>
__global__ void __launch_bounds__(SL_BLOCK_THREADS, 3)
    project_runs(SlConePair job, SlUprightPair held)
{
    constexpr int BINS = SL_BLOCK_THREADS / LANES;
    unsigned across = (job.bins + BINS - 1) / BINS,
             groups = (job.count + VIEW_GROUP - 1) / VIEW_GROUP;
    unsigned tile = blockIdx.x / VIEW_GROUP;
    int view = tile / across % groups * VIEW_GROUP + blockIdx.x % VIEW_GROUP;
    int bin = tile % across * BINS + threadIdx.x / LANES;
    int first = tile / across / groups * LANES * COUNT + threadIdx.x % LANES;
    if (view >= job.count || bin >= job.bins)
        return;
    float sums[COUNT];
    sl_project_run(&job, &held, held.fans[(int64_t)view * job.bins + bin], first, LANES, COUNT,
                   sums);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        if (int row = first + i * LANES; row < job.rows)
            job.views[view * job.view_stride + row * job.bins + bin] =
                sums[i] * sl_cone_ray(&job, job.poses + view, bin, (float)row).length;
}

template <int LANES, int COUNT>
__global__ void __launch_bounds__(SL_BLOCK_THREADS, COUNT > RUN ? 2 : 3)
    transpose_runs(SlConePair job, SlUprightPair held, SlTiles tiles, unsigned first_tile)
{
    SlTiles::Place place = tiles.place(first_tile + blockIdx.x);
    int column = threadIdx.x / LANES,
        first = (int)place.plane * LANES * COUNT + threadIdx.x % LANES;
    int x = place.left + column % tiles.width, y = place.top + column / tiles.width;
    if (x >= job.width || y >= job.height)
        return;
    float sums[COUNT];
    sl_transpose_run(&job, &held, x, y, first, LANES, COUNT, sums);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        if (int z = first + i * LANES; z < job.slices)
            job.volume[z * job.slice_stride + y * job.width + x] = sums[i];
}

__global__ void project_any_rays(SlConePair job, SlTiles tiles)
{
    SlTiles::Place place = tiles.place();
    int bin = place.left + threadIdx.x % tiles.width, row = place.top + threadIdx.x / tiles.width;
    if (bin < job.bins && row < job.rows)
        job.views[place.plane * job.view_stride + row * job.bins + bin] =
            sl_project_any_ray(&job, (int)place.plane, row, bin);
}

__global__ void transpose_any_voxels(SlConePair job, SlUprightPair, SlTiles tiles,
                                     unsigned first_tile)
{
    SlTiles::Place place = tiles.place(first_tile + blockIdx.x);
    int x = place.left + threadIdx.x % tiles.width, y = place.top + threadIdx.x / tiles.width;
    if (x < job.width && y < job.height)
        job.volume[place.plane * job.slice_stride + y * job.width + x] =
            sl_transpose_any_voxel(&job, x, y, (int)place.plane);
}

struct Upright {
    SlUprightPair held = {};
    SlBuffer fans = {}, columns = {};

    SlStatus open(SlDevice *device, const SlConePair &job, int64_t count, int border, int pitch)
    {
        int64_t fan_count = (int64_t)job.count * job.bins;
        SL_TRY(sl_buffer_allocate(&fans, device, fan_count, sizeof(SlFan)));
        SL_TRY(sl_cuda_allocate_zeros(&columns, device, count * pitch, sizeof(float)));
        held = {(SlFan *)fans.data, (float *)columns.data, pitch, border};
        return sl_cuda_launch(device, describe_fans, sl_grid_for_each(fan_count), job, held.fans);
    }

    ~Upright()
    {
        sl_buffer_release(&fans);
        sl_buffer_release(&columns);
    }
};

int64_t count_launches(const SlConePair &job)
{
    double work = (double)job.width * job.height * job.slices * job.count;
    return (int64_t)ceil(work * (job.is_upright ? 1 : 8) / LAUNCH_WORK);
}

int count_in_run(int depth)
{
    return depth < WARP_DEPTH ? 1 : depth < RUN_DEPTH ? SHORT_RUN : RUN;
}

SlStatus project_views(SlDevice *device, const SlConePair &job, const SlUprightPair &held)
{
    if (!job.is_upright) {
        SlTiles tiles = SlTiles::cover(job.bins, job.rows, 16, 16);
        return sl_cuda_launch(device, project_any_rays, {tiles.count(job.count)}, job, tiles);
    }
    int lanes = job.rows < WARP_DEPTH ? 1 : SL_WARP, run = count_in_run(job.rows);
    int64_t blocks = sl_divide_up(job.count, VIEW_GROUP) * VIEW_GROUP *
                     sl_divide_up(job.bins, SL_BLOCK_THREADS / lanes) *
                     sl_divide_up(job.rows, lanes * run);
    auto kernel = run == RUN         ? project_runs<SL_WARP, RUN>
                  : run == SHORT_RUN ? project_runs<SL_WARP, SHORT_RUN>
                                     : project_runs<1, 1>;
    return sl_cuda_launch(device, kernel, {blocks}, job, held);
}

} // namespace

SlStatus sl_cuda_project_cone(SlDevice *device, const SlConePair *job)
{
    Upright upright;
    if (job->is_upright) {
        SL_TRY(upright.open(device, *job, (int64_t)(job->width + 2) * (job->height + 2), 1,
                            job->slices + 3));
        SlTiles tiles = SlTiles::cover(job->width, job->slices, SL_WARP, SL_WARP);
        SL_TRY(sl_cuda_launch(device, hold_volume, {tiles.count(job->height)}, *job, upright.held,
                              tiles));
    }
    int most = (int)sl_divide_up(job->count, count_launches(*job) * VIEW_GROUP) * VIEW_GROUP;
    for (int done = 0; done < job->count; done += most) {
        SlConePair part = *job;
        SlUprightPair held = upright.held;
        part.count = min(most, job->count - done);
        part.views += done * job->view_stride;
        part.poses += done;
        held.fans += job->is_upright ? (int64_t)done * job->bins : 0;
        SL_TRY(project_views(device, part, held));
        SL_TRY(sl_cuda_pace(device));
    }
    return SL_OK;
}

SlStatus sl_cuda_transpose_cone(SlDevice *device, const SlConePair *job)
{
    Upright upright;
    if (job->is_upright) {
        int border = sl_upright_border(job);
        SL_TRY(upright.open(device, *job, (int64_t)job->count * job->bins, border,
                            job->rows + 2 * border));
        SlTiles tiles = SlTiles::cover(job->bins, job->rows, SL_WARP, SL_WARP);
        SL_TRY(sl_cuda_launch(device, hold_views, {tiles.count(job->count)}, *job, upright.held,
                              tiles));
    }
    int run = job->is_upright ? count_in_run(job->slices) : 1;
    /* A longer run shares more of each fan's work, and is taken where it adds no idle threads. */
    if (run == RUN && sl_divide_up(job->slices, SL_WARP * RUN) % 2 == 0)
        run = SL_RUN;
    SlTiles tiles = SlTiles::cover(job->width, job->height, run > 1 ? 4 : 16, run > 1 ? 2 : 16);
    auto kernel = run == SL_RUN      ? transpose_runs<SL_WARP, SL_RUN>
                  : run == RUN       ? transpose_runs<SL_WARP, RUN>
                  : run == SHORT_RUN ? transpose_runs<SL_WARP, SHORT_RUN>
                  : job->is_upright  ? transpose_runs<1, 1>
                                     : transpose_any_voxels;
    int64_t blocks = tiles.count(sl_divide_up(job->slices, run > 1 ? SL_WARP * run : 1));
    int64_t most = sl_divide_up(blocks, count_launches(*job));
    for (int64_t done = 0; done < blocks; done += most) {
        SL_TRY(sl_cuda_launch(device, kernel, {std::min(most, blocks - done)}, *job, upright.held,
                              tiles, (unsigned)done));
        SL_TRY(sl_cuda_pace(device));
    }
    return SL_OK;
}
