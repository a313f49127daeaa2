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

/* A thread holds a run of voxels along z, which share the view's magnification. Runs start at
 * multiples of their length, so a voxel's arithmetic is the same in any slab. */
constexpr int RUN = 32;
constexpr int TILE = 16, THREADS = TILE * TILE, WARPS = THREADS / SL_WARP;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 3;
/* Half a warp is a patch of 4 x 4 runs. It reads up to 8 columns of 2 rows of the shadow, which
 * this pitch puts in different banks. */
constexpr int PATCH = 4, PITCH = SL_WARP + 8;
/* The shadow of a tile in one view, up to a magnification of about 1.4 over that of the axis. */
constexpr int ROWS_PER_WARP = 7, SHADOW_ROWS = WARPS * ROWS_PER_WARP;
constexpr int LAUNCH_VIEWS = 128;

/* Adding it leaves a float's whole part in the low bits. */
constexpr float SHIFT = 0x1p23F;
constexpr int SHIFT_BITS = 0x4b000000;

struct Split {
    int bits; /* the whole part plus SHIFT_BITS */
    float rest;
};

/* Of share x last, with the share kept from 0 to 1, which costs no instruction of its own. */
__device__ __forceinline__ Split split(float share, float last)
{
    share = __saturatef(share);
    float shifted = __fmaf_rd(share, last, SHIFT);
    return {__float_as_int(shifted), __fmaf_rn(share, last, __fsub_rn(SHIFT, shifted))};
}

struct Detector {
    float last_bin, last_row, per_bin, per_row;
};

/* Where a run falls in one view, as shares of the detector. The rounding is spelt out, so that
 * every kernel gives the same bits. */
template <SlConePose POSE> struct Path {
    float bin, bin_step, row, row_step, w, w_step, inverse;

    __device__ __forceinline__ Path(const SlConeMatrix *matrix, Detector detector, float x, float y,
                                    float z)
    {
        const auto *rows = reinterpret_cast<const float4 *>(matrix);
        float4 to_bin = rows[0], to_row = rows[1], to_w = rows[2];
        auto start = [&](float4 m) {
            return __fmaf_rn(m.x, x, __fmaf_rn(m.y, y, __fmaf_rn(m.z, z, m.w)));
        };
        w = start(to_w);
        w_step = to_w.z;
        inverse = POSE == SL_POSE_TILTED ? 1 : __fdividef(1, w);
        float bin_scale = __fmul_rn(inverse, detector.per_bin),
              row_scale = __fmul_rn(inverse, detector.per_row);
        bin = __fmul_rn(start(to_bin), bin_scale);
        bin_step = __fmul_rn(to_bin.z, bin_scale);
        row = __fmul_rn(start(to_row), row_scale);
        row_step = __fmul_rn(to_row.z, row_scale);
    }

    /* read(column bits, row bits, 0 or 1 columns further) gives a sample and its rise to the row
     * below. */
    template <typename Read>
    __device__ __forceinline__ float add(float sum, float step, Detector detector, Read read) const
    {
        float u = POSE == SL_POSE_UPRIGHT ? bin : __fmaf_rn(bin_step, step, bin);
        float v = __fmaf_rn(row_step, step, row), scale = inverse;
        if constexpr (POSE == SL_POSE_TILTED) {
            scale = __fdividef(1, __fmaf_rn(w_step, step, w));
            u = __fmul_rn(u, scale);
            v = __fmul_rn(v, scale);
        }
        Split across = split(u, detector.last_bin), down = split(v, detector.last_row);
        float weight = __fmul_rn(scale, scale), right = __fmul_rn(weight, across.rest);
        float2 first = read(across.bits, down.bits, 0), second = read(across.bits, down.bits, 1);
        sum = __fmaf_rn(__fsub_rn(weight, right), __fmaf_rn(down.rest, first.y, first.x), sum);
        return __fmaf_rn(right, __fmaf_rn(down.rest, second.y, second.x), sum);
    }
};

struct GlobalReader {
    const float *view;
    int bins, first_bits, last_row;

    __device__ GlobalReader(const SlConeBackprojection &job, int index)
        : view(job.views + index * job.view_stride), bins(job.bins),
          first_bits(SHIFT_BITS + job.first_row), last_row(job.rows - 1)
    {
    }

    __device__ __forceinline__ float2 operator()(int bin_bits, int row_bits, int further) const
    {
        int row = sl_clamp(row_bits - first_bits, 0, last_row);
        const float *at = view + (row * bins + (bin_bits - SHIFT_BITS)) + further;
        float value = __ldg(at);
        return {value, __fsub_rn(__ldg(row < last_row ? at + bins : at), value)};
    }
};

struct Voxel {
    int x, y;
    float own_x, own_y;

    __device__ Voxel(const SlConeBackprojection &job, SlTiles::Place place)
    {
        int lane = threadIdx.x % SL_WARP, warp = threadIdx.x / SL_WARP;
        x = place.left + warp % (TILE / PATCH) * PATCH + lane % PATCH;
        y = place.top + warp / (TILE / PATCH) * (SL_WARP / PATCH) + lane / PATCH;
        own_x = (float)x - (float)(job.size - 1) / 2;
        own_y = (float)y - (float)(job.size - 1) / 2;
    }

    __device__ float *in(const SlConeBackprojection &job, int slice) const
    {
        return job.volume + slice * job.slice_stride + (int64_t)y * job.size + x;
    }
};

/* For a few slices, where a thread takes one voxel. */
template <SlConePose POSE>
__global__ void __launch_bounds__(THREADS)
    add_to_voxels(SlConeBackprojection job, Detector detector, SlTiles tiles)
{
    SlTiles::Place place = tiles.place();
    Voxel own(job, place);
    int slice = (int)place.plane, step = (job.first_slice + slice) % RUN;
    if (own.x >= job.size || own.y >= job.size)
        return;
    bool is_seen = sl_is_seen(own.x, own.y, job.size, job.radii[slice]);
    float sum = is_seen && job.adds ? *own.in(job, slice) : 0;
    float z = (float)(job.first_slice + slice - step) - job.source_slice;
#pragma unroll 4
    for (int view = 0; view < (is_seen ? job.count : 0); view++)
        sum = Path<POSE>(job.matrices + view, detector, own.own_x, own.own_y, z)
                  .add(sum, (float)step, detector, GlobalReader(job, view));
    *own.in(job, slice) = sum;
}

/* The corner of a tile's shadow and its rows, or none if it is too large for shared memory. */
struct __align__(16) Shadow
{
    int bin, row, rows;
};

__device__ Shadow find_shadow(const SlConeBackprojection &job, const SlConeMatrix &matrix,
                              SlTiles::Place place, float z)
{
    constexpr float ROUNDING = 0.05F;
    float lows[2] = {FLT_MAX, FLT_MAX}, highs[2] = {-FLT_MAX, -FLT_MAX}, nearest = 1;
    const float lasts[2] = {(float)(job.bins - 2), (float)(job.detector_rows - 1)};
    for (int corner = 0; corner < 8; corner++) {
        float x = (float)(place.left + (corner & 1) * (TILE - 1)) - (float)(job.size - 1) / 2;
        float y = (float)(place.top + (corner >> 1 & 1) * (TILE - 1)) - (float)(job.size - 1) / 2;
        float own_z = z + (float)((corner >> 2) * (RUN - 1));
        float w = sl_matrix_base(&matrix, 2, x, y) + matrix.m[2][2] * own_z;
        nearest = fminf(nearest, w);
#pragma unroll
        for (int i = 0; i < 2; i++) {
            float at = (sl_matrix_base(&matrix, i, x, y) + matrix.m[i][2] * own_z) / w;
            lows[i] = fminf(lows[i], fminf(fmaxf(at - ROUNDING, 0), lasts[i]));
            highs[i] = fmaxf(highs[i], fminf(fmaxf(at + ROUNDING, 0), lasts[i]));
        }
    }
    Shadow shadow = {(int)lows[0], (int)lows[1], (int)highs[1] - (int)lows[1] + 1};
    bool fits =
        nearest > 0.1F && (int)highs[0] + 1 - shadow.bin < SL_WARP && shadow.rows <= SHADOW_ROWS;
    return fits ? shadow : Shadow{};
}

/* A warp carries some rows of the next view's shadow in registers while the present one is added.
 */
struct Carrier {
    float values[ROWS_PER_WARP + 1];
    int count;

    __device__ __forceinline__ void load(const SlConeBackprojection &job, int view, Shadow shadow)
    {
        count = (shadow.rows + WARPS - 1) / WARPS;
        int first = shadow.row - job.first_row + (int)threadIdx.x / SL_WARP * count;
        const float *column = job.views + view * job.view_stride +
                              min(shadow.bin + (int)threadIdx.x % SL_WARP, job.bins - 1);
#pragma unroll
        for (int i = 0; i <= ROWS_PER_WARP; i++)
            if (i <= count)
                values[i] = __ldg(column + sl_clamp(first + i, 0, job.rows - 1) * job.bins);
    }

    __device__ __forceinline__ void store(float2 *samples) const
    {
        samples += threadIdx.x / SL_WARP * count * PITCH + threadIdx.x % SL_WARP;
#pragma unroll
        for (int i = 0; i < ROWS_PER_WARP; i++)
            if (i < count)
                samples[i * PITCH] = {values[i], __fsub_rn(values[i + 1], values[i])};
    }
};

template <SlConePose POSE>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    add_to_runs(SlConeBackprojection job, Detector detector, SlTiles tiles)
{
    __shared__ float2 samples[2][SHADOW_ROWS * PITCH];
    __shared__ Shadow shadows[LAUNCH_VIEWS];
    __shared__ __align__(16) SlConeMatrix matrices[LAUNCH_VIEWS];
    SlTiles::Place place = tiles.place();
    Voxel own(job, place);
    int first = (int)place.plane * RUN - job.first_slice % RUN; /* among the job's slices */
    float z = (float)(job.first_slice + first) - job.source_slice, sums[RUN];
    unsigned held = 0, seen = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        bool is_held =
            own.x < job.size && own.y < job.size && first + i >= 0 && first + i < job.slices;
        bool is_seen = is_held && sl_is_seen(own.x, own.y, job.size, job.radii[first + i]);
        held |= (is_held ? 1U : 0U) << i;
        seen |= (is_seen ? 1U : 0U) << i;
        sums[i] = is_seen && job.adds ? *own.in(job, first + i) : 0;
    }
    for (int view = threadIdx.x; view < job.count; view += THREADS) {
        SlConeMatrix matrix = matrices[view] = job.matrices[view];
        shadows[view] = find_shadow(job, matrix, place, z);
    }

    int views = __syncthreads_or(seen != 0) ? job.count : 0;
    Carrier carrier = {};
    if (views > 0)
        carrier.load(job, 0, shadows[0]);
    for (int view = 0; view < views; view++) {
        float2 *present = samples[view % 2];
        carrier.store(present);
        __syncthreads();
        if (view + 1 < views)
            carrier.load(job, view + 1, shadows[view + 1]);
        if (!seen)
            continue;
        Shadow shadow = shadows[view];
        Path<POSE> path(matrices + view, detector, own.own_x, own.own_y, z);
        /* The bits overflow, and the corner's take that back. */
        unsigned corner = (unsigned)__cvta_generic_to_shared(present) -
                          (unsigned)sizeof(float2) * ((unsigned)(SHIFT_BITS + shadow.row) * PITCH +
                                                      (unsigned)(SHIFT_BITS + shadow.bin));
        auto read_shared = [&](int bin_bits, int row_bits, int further) {
            unsigned column = corner + (unsigned)bin_bits * (unsigned)sizeof(float2);
            return static_cast<const float2 *>(__cvta_shared_to_generic(
                column + (unsigned)row_bits * (unsigned)(PITCH * sizeof(float2))))[further];
        };
        auto add_run = [&](auto read) {
#pragma unroll
            for (int i = 0; i < RUN; i++)
                sums[i] = path.add(sums[i], (float)i, detector, read);
        };
        if (shadow.rows > 0)
            add_run(read_shared);
        else
            add_run(GlobalReader(job, view));
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if ((job.adds ? seen : held) >> i & 1)
            *own.in(job, first + i) = seen >> i & 1 ? sums[i] : 0;
}

template <SlConePose POSE> SlStatus add_views(SlDevice *device, const SlConeBackprojection &job)
{
    SlTiles tiles = SlTiles::cover(job.size, job.size, TILE, TILE);
    float last_bin = (float)(job.bins - 2), last_row = (float)(job.detector_rows - 1);
    Detector detector = {last_bin, last_row, 1 / fmaxf(last_bin, 1), 1 / fmaxf(last_row, 1)};
    if (job.slices < RUN / 4)
        return sl_cuda_launch(device, add_to_voxels<POSE>, {tiles.count(job.slices), THREADS}, job,
                              detector, tiles);
    int64_t runs = sl_divide_up(job.first_slice % RUN + job.slices, RUN);
    int most = (int)sl_divide_up(job.count, sl_divide_up(job.count, LAUNCH_VIEWS));
    SlConeBackprojection part = job;
    for (int done = 0; done < job.count; done += most, part.adds = true) {
        part.count = min(most, job.count - done);
        part.views = job.views + done * job.view_stride;
        part.matrices = job.matrices + done;
        SL_TRY(sl_cuda_launch(device, add_to_runs<POSE>, {tiles.count(runs), THREADS}, part,
                              detector, tiles));
        SL_TRY(sl_cuda_pace(device));
    }
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_weigh_views(SlDevice *device, const SlWeighViews *job)
{
    SlTiles tiles = SlTiles::cover(job->bins, job->rows, SL_BLOCK_THREADS, 32);
    return sl_cuda_launch(device, weigh_columns, {tiles.count(job->views)}, *job, tiles);
}

SlStatus sl_cuda_backproject_cone(SlDevice *device, const SlConeBackprojection *job)
{
    return job->pose == SL_POSE_UPRIGHT  ? add_views<SL_POSE_UPRIGHT>(device, *job)
           : job->pose == SL_POSE_ROLLED ? add_views<SL_POSE_ROLLED>(device, *job)
                                         : add_views<SL_POSE_TILTED>(device, *job);
}
