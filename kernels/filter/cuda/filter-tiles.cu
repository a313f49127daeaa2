/* Overlap-save on tiles that stay in shared memory from their forward transform to the inverse one.
 * The weights are real, so two tiles go through each complex transform, as its two parts.
 *
 * An axis of 128 is transformed in two stages, 16 points that lie 8 apart and then 8 neighbours.
 * The spectrum stays in the order in which it comes, and the inverse takes the same steps back. */
#include "kernels/filter/cuda/filter.cuh"
#include "kernels/runtime/cuda/fft.cuh"

namespace
{

constexpr int SIDE = 128, PITCH = SIDE + 1;
constexpr int POINTS = 16, PARTS = SIDE / POINTS; /* a thread's share of a line */
constexpr int THREADS = SIDE * PARTS;
constexpr size_t TILE_BYTES = sizeof(float2) * SIDE * PITCH;
/* With more, the tiles overlap so much that larger ones in global memory are faster. */
constexpr int MAX_TAPS = 90;
/* Sums of 2^14 greater values could overflow. */
constexpr float MAX_VALUE = 1e30F;

using Points = float2[POINTS];

struct Twiddles {
    float2 of[PARTS][POINTS];
};

/* z exp(-2 pi i sixteenths / 16), or the turn back, for 0 to 7 sixteenths that are a constant. */
template <bool IS_INVERSE> __device__ __forceinline__ float2 turn(float2 z, int sixteenths)
{
    constexpr float COSINES[] = {1, 0.92387953251F, 0.70710678119F, 0.38268343237F};
    constexpr float SINES[] = {0, COSINES[3], COSINES[2], COSINES[1]};
    if (sixteenths >= 4)
        z = IS_INVERSE ? float2{-z.y, z.x} : float2{z.y, -z.x};
    int rest = sixteenths % 4;
    return rest == 0 ? z : sl_multiply(z, {COSINES[rest], IS_INVERSE ? SINES[rest] : -SINES[rest]});
}

/* Transforms each run of LENGTH points, and leaves its frequencies in bit-reversed order. */
template <int LENGTH> __device__ __forceinline__ void transform(Points &z)
{
    constexpr int HALF = LENGTH / 2;
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
        if (i & HALF)
            continue;
        float2 a = z[i], b = z[i + HALF];
        z[i] = {a.x + b.x, a.y + b.y};
        z[i + HALF] = turn<false>({a.x - b.x, a.y - b.y}, i % HALF * POINTS / LENGTH);
    }
    if constexpr (HALF > 1)
        transform<HALF>(z);
}

template <int LENGTH> __device__ __forceinline__ void transform_back(Points &z)
{
    constexpr int HALF = LENGTH / 2;
    if constexpr (HALF > 1)
        transform_back<HALF>(z);
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
        if (i & HALF)
            continue;
        float2 a = z[i], b = turn<true>(z[i + HALF], i % HALF * POINTS / LENGTH);
        z[i] = {a.x + b.x, a.y + b.y};
        z[i + HALF] = {a.x - b.x, a.y - b.y};
    }
}

/* Where a thread's points lie in the tile. The lanes of a warp take neighbouring lines. */
template <bool IS_ALONG_X, bool IS_SPREAD> struct Share {
    static constexpr int ALONG = IS_ALONG_X ? 1 : PITCH, STRIDE = ALONG * (IS_SPREAD ? PARTS : 1);
    float2 *first;

    __device__ explicit Share(float2 *tile)
        : first(tile + threadIdx.x % SIDE * (IS_ALONG_X ? PITCH : 1) +
                threadIdx.x / SIDE * ALONG * (IS_SPREAD ? 1 : POINTS))
    {
    }

    __device__ __forceinline__ void load(Points &z) const
    {
#pragma unroll
        for (int i = 0; i < POINTS; i++)
            z[i] = first[i * STRIDE];
    }

    __device__ __forceinline__ void store(const Points &z) const
    {
#pragma unroll
        for (int i = 0; i < POINTS; i++)
            first[i * STRIDE] = z[i];
    }
};

using SpreadY = Share<false, true>;
using CloseY = Share<false, false>;
using SpreadX = Share<true, true>;
using CloseX = Share<true, false>;

/* A thread stores only where it has loaded, so one barrier is enough. */
template <typename From, typename To>
__device__ __forceinline__ void exchange(float2 *tile, Points &z)
{
    From(tile).store(z);
    __syncthreads();
    To(tile).load(z);
}

__device__ __forceinline__ void first_stage(Points &z, const Twiddles &twiddles)
{
    transform<POINTS>(z);
#pragma unroll
    for (int i = 1; i < POINTS; i++)
        z[i] = sl_multiply(z[i], twiddles.of[threadIdx.x / SIDE][i]);
}

__device__ __forceinline__ void first_stage_back(Points &z, const Twiddles &twiddles)
{
#pragma unroll
    for (int i = 1; i < POINTS; i++)
        z[i] = sl_multiply(z[i], sl_conjugate(twiddles.of[threadIdx.x / SIDE][i]));
    transform_back<POINTS>(z);
}

/* From the samples of SpreadY to the frequencies of CloseX. */
__device__ __forceinline__ void transform_tile(float2 *tile, Points &z, const Twiddles &twiddles)
{
    first_stage(z, twiddles);
    exchange<SpreadY, CloseY>(tile, z);
    transform<PARTS>(z);
    exchange<CloseY, SpreadX>(tile, z);
    first_stage(z, twiddles);
    exchange<SpreadX, CloseX>(tile, z);
    transform<PARTS>(z);
}

__device__ __forceinline__ void transform_tile_back(float2 *tile, Points &z,
                                                    const Twiddles &twiddles)
{
    transform_back<PARTS>(z);
    exchange<CloseX, SpreadX>(tile, z);
    first_stage_back(z, twiddles);
    exchange<SpreadX, CloseY>(tile, z);
    transform_back<PARTS>(z);
    exchange<CloseY, SpreadY>(tile, z);
    first_stage_back(z, twiddles);
}

/* A correlation multiplies by the conjugate of the weights' spectrum. */
__global__ void __launch_bounds__(THREADS)
    transform_weights(SlFilter job, const __grid_constant__ Twiddles twiddles, float2 *response)
{
    extern __shared__ float2 tile[];
    Points z;
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
        int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE + i * PARTS;
        bool is_tap = x < job.x.taps && y < job.y.taps;
        z[i] = {is_tap ? job.weights[y * job.x.taps + x] / (SIDE * SIDE) : 0, 0};
    }
    transform_tile(tile, z, twiddles);
#pragma unroll
    for (int i = 0; i < POINTS; i++)
        response[i * THREADS + threadIdx.x] = sl_conjugate(z[i]);
}

/* A transform would spread a value that is not finite over both tiles. */
__device__ __forceinline__ void correlate_directly(const SlFilter &job, float2 *tile, Points &z)
{
    SpreadY own(tile);
    own.store(z);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
        z[i] = {0, 0};
        if (threadIdx.x % SIDE + job.x.taps > SIDE ||
            threadIdx.x / SIDE + i * PARTS + job.y.taps > SIDE)
            continue;
#pragma unroll 1
        for (int y = 0; y < job.y.taps; y++) {
            float2 sum = {0, 0};
#pragma unroll 1
            for (int x = 0; x < job.x.taps; x++) {
                float2 sample = own.first[i * SpreadY::STRIDE + y * PITCH + x];
                float weight = job.weights[y * job.x.taps + x];
                sum = {sum.x + weight * sample.x, sum.y + weight * sample.y};
            }
            z[i] = {z[i].x + sum.x, z[i].y + sum.y};
        }
    }
}

template <int HALF>
__device__ __forceinline__ void load_half(const SlFilter &job, const float *plane,
                                          SlTiles::Place place, Points &z)
{
    int x = place.left - job.x.before + threadIdx.x % SIDE, top = place.top - job.y.before;
    int column = sl_border_index(x, job.x.length, job.border), y = top + threadIdx.x / SIDE;
    if (top >= 0 && top + SIDE <= job.y.length && column >= 0) {
#pragma unroll
        for (int i = 0; i < POINTS; i++)
            (HALF ? z[i].y : z[i].x) = __ldg(plane + ((y + i * PARTS) * job.x.length + column));
        return;
    }
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
        int row = sl_border_index(y + i * PARTS, job.y.length, job.border);
        (HALF ? z[i].y : z[i].x) =
            (row | column) < 0 ? 0 : __ldg(plane + (row * job.x.length + column));
    }
}

template <int HALF>
__device__ __forceinline__ void store_half(const SlFilter &job, SlTiles tiles, float *plane,
                                           SlTiles::Place place, const Points &z)
{
    int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE, width = job.x.result_length;
    if (x >= tiles.width || place.left + x >= width)
        return;
    int rows = min(tiles.height, job.y.result_length - place.top);
#pragma unroll
    for (int i = 0; i < POINTS; i++)
        if (y + i * PARTS < rows)
            plane[(place.top + y + i * PARTS) * width + place.left + x] = HALF ? z[i].y : z[i].x;
}

/* The last tile of a plane that has an odd number is paired with itself. */
__global__ void __launch_bounds__(THREADS)
    filter_pairs(const __grid_constant__ SlFilter job, SlTiles tiles,
                 const __grid_constant__ Twiddles twiddles, const float2 *__restrict__ response)
{
    extern __shared__ float2 tile[];
    unsigned count = (unsigned)tiles.count(), pairs = (count + 1) / 2;
    unsigned first = blockIdx.x % pairs * 2, second = min(first + 1, count - 1);
    int64_t plane = blockIdx.x / pairs;
    const float *source = job.source + plane * job.x.length * job.y.length;
    Points z;
    load_half<0>(job, source, tiles.place(first), z);
    load_half<1>(job, source, tiles.place(second), z);
    bool is_tame = true;
#pragma unroll
    for (int i = 0; i < POINTS; i++)
        is_tame &= fabsf(z[i].x) <= MAX_VALUE && fabsf(z[i].y) <= MAX_VALUE;

    if (__syncthreads_and(is_tame)) {
        transform_tile(tile, z, twiddles);
#pragma unroll
        for (int i = 0; i < POINTS; i++)
            z[i] = sl_multiply(z[i], response[i * THREADS + threadIdx.x]);
        transform_tile_back(tile, z, twiddles);
    } else {
        correlate_directly(job, tile, z);
    }
    float *result = job.result + plane * job.x.result_length * job.y.result_length;
    store_half<0>(job, tiles, result, tiles.place(first), z);
    if (second != first)
        store_half<1>(job, tiles, result, tiles.place(second), z);
}

Twiddles list_twiddles()
{
    Twiddles twiddles;
    for (int part = 0; part < PARTS; part++) {
        for (int i = 0; i < POINTS; i++) {
            int frequency = (i & 1) << 3 | (i & 2) << 1 | (i & 4) >> 1 | (i & 8) >> 3;
            double angle = -2 * SL_PI * part * frequency / SIDE;
            twiddles.of[part][i] = {(float)cos(angle), (float)sin(angle)};
        }
    }
    return twiddles;
}

} // namespace

bool sl_cuda_fits_tiles(SlDevice *device, const SlFilter &job)
{
    return sl_max(job.x.taps, job.y.taps) <= MAX_TAPS &&
           (size_t)sl_cuda(device)->shared_limit >= TILE_BYTES;
}

SlStatus sl_cuda_filter_tiles(SlDevice *device, SlFilter job)
{
    static const Twiddles twiddles = list_twiddles();
    SL_SCRATCH weights = {};
    SL_SCRATCH response = {};
    SL_TRY(sl_buffer_upload(&weights, device, job.weights, job.x.taps * job.y.taps, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&response, device, SIDE * SIDE, sizeof(float2)));
    job.weights = (const float *)weights.data;
    SL_TRY(sl_cuda_launch(device, transform_weights, {1, THREADS, TILE_BYTES}, job, twiddles,
                          (float2 *)response.data));
    SlTiles tiles = SlTiles::cover(job.x.result_length, job.y.result_length, SIDE - job.x.taps + 1,
                                   SIDE - job.y.taps + 1);
    return sl_cuda_launch(device, filter_pairs,
                          {job.planes * sl_divide_up(tiles.count(), 2), THREADS, TILE_BYTES}, job,
                          tiles, twiddles, (const float2 *)response.data);
}
