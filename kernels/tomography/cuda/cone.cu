#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

/* A thread takes a column of one view. */
__global__ void weigh_columns(SlWeighViews job, SlTiles tiles)
{
    SlTiles::Place place = tiles.place();
    int bin = place.left + threadIdx.x, view = (int)place.plane;
    if (bin >= job.bins)
        return;
    float weight = sl_column_weight(&job, view, bin);
    const float *__restrict__ source = job.source + view * job.source_stride + bin;
    float *__restrict__ result = job.result + (int64_t)view * job.rows * job.bins + bin;
#pragma unroll 4
    for (int row = place.top; row < min(place.top + tiles.height, job.rows); row++)
        result[row * job.bins] = source[row * job.bins] * weight * sl_ray_cosine(&job, row, bin);
}

/* A thread holds a run of voxels along z, which share the view's magnification. A warp is a patch
 * of 8 x 4 such runs, so that it reads a few neighbouring columns. */
constexpr int RUN = 16;
constexpr int TILE_WIDTH = 16, TILE_HEIGHT = 16;
constexpr int PATCH_WIDTH = 8, PATCH_HEIGHT = SL_WARP / PATCH_WIDTH;
/* The views of a launch, whose rows should stay in the L2 cache while the tiles pass over them. */
constexpr int LAUNCH_VIEWS = 64;
constexpr bool USES_PAIRS = true;
constexpr int SKEW = 8;

/* Adding it leaves a float's whole part in the low bits. */
constexpr float SHIFT = 0x1p23F;
constexpr int SHIFT_BITS = 0x4b000000;

/* Each sample beside its difference to the row below, so that a voxel takes two loads. */
__global__ void pair_rows(SlConeBackprojection job, SlPatches patches, int pitch, float2 *pairs)
{
    const float *view = job.views + patches.tiles.place().plane * job.view_stride;
    patches.fill(pairs, pitch, [&](int x, int y) {
        float value = view[y * job.bins + x];
        return float2{value, view[min(y + 1, job.rows - 1) * job.bins + x] - value};
    });
}

struct Split {
    int bits; /* the whole part plus SHIFT_BITS */
    float rest;
};

/* Of share x last, with the share kept from 0 to 1, which costs no instruction of its own. */
__device__ __forceinline__ Split split(float share, float last)
{
    share = __saturatef(share);
    float shifted = __fmaf_rd(share, last, SHIFT);
    return {__float_as_int(shifted), __fmaf_rn(share, last, SHIFT - shifted)};
}

/* Both kinds of sample give the same bits. */
__device__ __forceinline__ float sample_at(const float2 *at, bool, int, float down)
{
    float2 pair = __ldg(at);
    return __fmaf_rn(down, pair.y, pair.x);
}

__device__ __forceinline__ float sample_at(const float *at, bool is_last, int pitch, float down)
{
    float value = __ldg(at);
    return __fmaf_rn(down, __ldg(is_last ? at : at + pitch) - value, value);
}

template <SlConePose POSE, int DEPTH, typename Sample>
__global__ void __launch_bounds__(TILE_WIDTH *TILE_HEIGHT)
    add_views(SlConeBackprojection job, SlTiles tiles, const Sample *samples, int pitch,
              int64_t view_stride)
{
    SlTiles::Place place = tiles.place();
    int lane = threadIdx.x % SL_WARP, warp = threadIdx.x / SL_WARP;
    constexpr int PATCHES = TILE_WIDTH / PATCH_WIDTH;
    int x = place.left + warp % PATCHES * PATCH_WIDTH + lane % PATCH_WIDTH;
    int y = place.top + warp / PATCHES * PATCH_HEIGHT + lane / PATCH_WIDTH;
    if (x >= job.size || y >= job.size)
        return;
    int first = (int)place.plane * DEPTH;
    float *voxels = job.volume + first * job.slice_stride + (int64_t)y * job.size + x;
    float sums[DEPTH], heights[DEPTH];
    unsigned seen = 0;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
        int slice = min(first + i, job.slices - 1);
        bool is_seen = first + i < job.slices && sl_is_seen(x, y, job.size, job.radii[slice]);
        seen |= (is_seen ? 1U : 0U) << i;
        heights[i] = (float)(job.first_slice + slice) - job.source_slice;
        sums[i] = is_seen && job.adds ? voxels[i * job.slice_stride] : 0;
    }

    float own_x = (float)x - (float)(job.size - 1) / 2,
          own_y = (float)y - (float)(job.size - 1) / 2;
    float last_bin = (float)(job.bins - 2), last_row = (float)(job.detector_rows - 1);
    float per_bin = 1 / fmaxf(last_bin, 1), per_row = 1 / fmaxf(last_row, 1);
    int last_bits = SHIFT_BITS + job.first_row + job.rows - 1;
    samples -= (int64_t)(SHIFT_BITS + job.first_row) * pitch + SHIFT_BITS;
    for (int view = 0; view < (seen ? job.count : 0); view++, samples += view_stride) {
        const auto *rows = reinterpret_cast<const float4 *>(job.matrices + view);
        float4 to_bin = __ldg(rows), to_row = __ldg(rows + 1), to_w = __ldg(rows + 2);
        auto base = [&](float4 m) { return __fmaf_rn(m.x, own_x, __fmaf_rn(m.y, own_y, m.w)); };
        float w = base(to_w), inverse = POSE == SL_POSE_TILTED ? 1 : __fdividef(1, w);
        float bin_scale = __fmul_rn(inverse, per_bin), row_scale = __fmul_rn(inverse, per_row);
        float bin = __fmul_rn(base(to_bin), bin_scale), bin_step = __fmul_rn(to_bin.z, bin_scale);
        float row = __fmul_rn(base(to_row), row_scale), row_step = __fmul_rn(to_row.z, row_scale);
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
            float u = POSE == SL_POSE_UPRIGHT ? bin : __fmaf_rn(bin_step, heights[i], bin);
            float v = __fmaf_rn(row_step, heights[i], row);
            if constexpr (POSE == SL_POSE_TILTED) {
                inverse = __fdividef(1, __fmaf_rn(to_w.z, heights[i], w));
                u = __fmul_rn(u, inverse);
                v = __fmul_rn(v, inverse);
            }
            Split across = split(u, last_bin), down = split(v, last_row);
            float weight = __fmul_rn(inverse, inverse), right = __fmul_rn(weight, across.rest);
            const Sample *at = samples + across.bits + (int64_t)down.bits * pitch;
            bool is_last = down.bits >= last_bits;
            sums[i] = __fmaf_rn(__fsub_rn(weight, right), sample_at(at, is_last, pitch, down.rest),
                                sums[i]);
            sums[i] = __fmaf_rn(right, sample_at(at + 1, is_last, pitch, down.rest), sums[i]);
        }
    }
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        if (seen >> i & 1 || (first + i < job.slices && !job.adds))
            voxels[i * job.slice_stride] = seen >> i & 1 ? sums[i] : 0;
}

template <int DEPTH, typename Sample>
SlStatus launch(SlDevice *device, const SlConeBackprojection &job, const Sample *samples, int pitch,
                int64_t view_stride)
{
    SlTiles tiles = SlTiles::cover(job.size, job.size, TILE_WIDTH, TILE_HEIGHT);
    auto kernel = job.pose == SL_POSE_UPRIGHT  ? add_views<SL_POSE_UPRIGHT, DEPTH, Sample>
                  : job.pose == SL_POSE_ROLLED ? add_views<SL_POSE_ROLLED, DEPTH, Sample>
                                               : add_views<SL_POSE_TILTED, DEPTH, Sample>;
    return sl_cuda_launch(device, kernel,
                          {tiles.count(sl_divide_up(job.slices, DEPTH)), TILE_WIDTH * TILE_HEIGHT},
                          job, tiles, samples, pitch, view_stride);
}

} // namespace

SlStatus sl_cuda_weigh_views(SlDevice *device, const SlWeighViews *job)
{
    SlTiles tiles = SlTiles::cover(job->bins, job->rows, SL_BLOCK_THREADS, 32);
    return sl_cuda_launch(device, weigh_columns, {tiles.count(job->views)}, *job, tiles);
}

SlStatus sl_cuda_backproject_cone(SlDevice *device, const SlConeBackprojection *job)
{
    if (job->slices < RUN / 4)
        return launch<1>(device, *job, job->views, job->bins, job->view_stride);
    int pitch = (int)sl_divide_up(job->bins, 16) * 16 + SKEW;
    int64_t plane = (int64_t)pitch * job->rows;
    int most = (int)std::clamp<int64_t>(
        (int64_t)(device->memory_budget / 16 / sizeof(float2)) / plane, 1, LAUNCH_VIEWS);
    SL_SCRATCH pairs = {};
    if (USES_PAIRS)
        SL_TRY(sl_buffer_allocate(&pairs, device, min(most, job->count) * plane, sizeof(float2)));
    SlPatches patches(job->bins, job->rows);
    SlConeBackprojection part = *job;
    for (int done = 0; done < job->count; done += part.count, part.adds = true) {
        part.count = min(most, job->count - done);
        part.views = job->views + done * job->view_stride;
        part.matrices = job->matrices + done;
        if constexpr (USES_PAIRS) {
            SL_TRY(sl_cuda_launch(device, pair_rows, patches.grid(part.count), part, patches, pitch,
                                  (float2 *)pairs.data));
            SL_TRY(launch<RUN>(device, part, (const float2 *)pairs.data, pitch, plane));
        } else {
            SL_TRY(launch<RUN>(device, part, part.views, job->bins, job->view_stride));
        }
        SL_TRY(sl_cuda_pace(device));
    }
    return SL_OK;
}
