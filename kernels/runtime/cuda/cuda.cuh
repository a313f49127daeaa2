/* Shared by the CUDA kernels. All work goes to one stream, so scratch may be released as soon as
 * its last kernel is launched. Sums are added in a fixed order, never with floating-point atomics,
 * so that a result is the same in every run. */
#pragma once

#include "kernels/runtime/device.h"

#include <algorithm>
#include <cuda_runtime.h>

constexpr int SL_WARP = 32;
constexpr unsigned SL_ALL_LANES = 0xffffffffU;
/* Threads in a block, where a kernel has no reason for another number. */
constexpr int SL_BLOCK_THREADS = 256;

/* Pinned memory through which host arrays travel, used round robin. */
struct SlStaging {
    static constexpr int SLOTS = 8;
    static constexpr size_t SLOT_BYTES = size_t{2} << 20;
    char *memory;
    cudaEvent_t slot_done[SLOTS];
    int slot;
    size_t used; /* of that slot */
};

struct SlCudaDevice : SlDevice {
    int index, multiprocessors;
    int shared_limit; /* bytes for one block; at least 64 KiB */
    cudaStream_t stream;
    bool has_pools; /* a virtual GPU may have none */
    cudaMemPool_t pool;
    cudaEvent_t paced;
    SlStaging staging;
    /* The last buffers released, since even the driver's pool takes microseconds for each. */
    static constexpr int SPARES = 16;
    SlBuffer spares[SPARES];
    unsigned released;
};

/* Also makes the GPU the calling thread's current one. */
static inline SlCudaDevice *sl_cuda(SlDevice *device)
{
    auto *cuda = static_cast<SlCudaDevice *>(device);
    cudaSetDevice(cuda->index); /* if this fails, so does the call that follows */
    return cuda;
}

/* Any error but a lack of memory loses the device, and is kept in its `failure`. */
SlStatus sl_cuda_check(SlDevice *device, cudaError_t error);

/* Call between the launches of long work. Waits until only those since the last call are left, so
 * that the GPU stays busy and a cancellation takes effect soon. */
SlStatus sl_cuda_pace(SlDevice *device);

SlStatus sl_cuda_copy(SlDevice *device, const SlCopy *copy);
SlStatus sl_cuda_copy_on_stream(SlCudaDevice *cuda, const SlCopy &copy);
SlDevice *sl_cuda_open_copy_stream(SlDevice *device);
SlStatus sl_cuda_clear(SlDevice *device, void *data, size_t bytes);
SlStatus sl_cuda_allocate_zeros(SlBuffer *buffer, SlDevice *device, int64_t count,
                                size_t item_size);

/* Adds up each of `rows` rows of `count` partial sums, into the host's `sums`. */
SlStatus sl_cuda_sum_rows(SlDevice *device, const double *partial, int rows, int64_t count,
                          double *sums);

/* Lets the kernel have all the shared memory that the GPU offers a block. The limit belongs to the
 * kernel and not to a launch, so every engine on that GPU must set the same. */
SlStatus sl_cuda_allow_shared_memory(SlDevice *device, const void *kernel);

/* Grids are one-dimensional, since the other dimensions end at 65535. */
struct SlGrid {
    int64_t blocks;
    dim3 threads = SL_BLOCK_THREADS;
    size_t shared_bytes = 0;
};

template <typename... Parameters, typename... Arguments>
SlStatus sl_cuda_launch(SlDevice *device, void (*kernel)(Parameters...), SlGrid grid,
                        const Arguments &...arguments)
{
    constexpr size_t SHARED_WITHOUT_ASKING = 32 << 10; /* 48 KiB, less room for static arrays */
    if (grid.blocks <= 0)
        return SL_OK;
    if (grid.blocks > INT32_MAX)
        return SL_OUT_OF_MEMORY;
    cudaStream_t stream = sl_cuda(device)->stream;
    if (grid.shared_bytes > SHARED_WITHOUT_ASKING)
        SL_TRY(sl_cuda_allow_shared_memory(device, (const void *)kernel));
    kernel<<<(unsigned)grid.blocks, grid.threads, grid.shared_bytes, stream>>>(arguments...);
    return sl_cuda_check(device, cudaGetLastError());
}

/* For a kernel that loops with SL_FOR_EACH: a few items a thread keep enough loads in flight. */
constexpr int SL_ITEMS_PER_THREAD = 4;

static inline SlGrid sl_grid_for_each(int64_t count)
{
    return {sl_divide_up(count, SL_BLOCK_THREADS * SL_ITEMS_PER_THREAD)};
}

#define SL_FOR_EACH(index, count)                                                                  \
    _Pragma("unroll") for (int turn = 0; turn < SL_ITEMS_PER_THREAD;                               \
                           turn++) if (int64_t index =                                             \
                                           ((int64_t)blockIdx.x * SL_ITEMS_PER_THREAD + turn) *    \
                                               SL_BLOCK_THREADS +                                  \
                                           threadIdx.x;                                            \
                                       index < (count))

/* result[i] = value_at(i), in a grid from sl_grid_for_each(). All loads come before the first
 * store, so they overlap even if the result is also a source. */
template <typename Value, typename Function>
__device__ __forceinline__ void sl_map(int64_t count, Value *result, Function value_at)
{
    Value values[SL_ITEMS_PER_THREAD];
    SL_FOR_EACH (i, count)
        values[turn] = value_at(i);
    SL_FOR_EACH (i, count)
        result[i] = values[turn];
}

/* Planes cut into tiles, one for each block. */
struct SlTiles {
    int width, height; /* of a tile */
    unsigned across, down;

    struct Place {
        int left, top;
        int64_t plane;
    };

    static SlTiles cover(int plane_width, int plane_height, int width, int height)
    {
        return {width, height, (unsigned)sl_divide_up(plane_width, width),
                (unsigned)sl_divide_up(plane_height, height)};
    }

    __host__ __device__ int64_t count(int64_t planes = 1) const
    {
        return planes * across * down;
    }

    __device__ Place place(unsigned tile = blockIdx.x) const
    {
        unsigned row = tile / across;
        return {(int)(tile % across) * width, (int)(row % down) * height, row / down};
    }
};

/* For a kernel that computes each item of a two-dimensional array from its position. A block takes
 * a square, so that neighbours in both directions share what they load. */
struct SlPatches {
    static constexpr int SIDE = SL_WARP, ROWS = SIDE * SIDE / SL_BLOCK_THREADS;
    int width, height;
    SlTiles tiles;

    SlPatches(int array_width, int array_height)
        : width(array_width), height(array_height), tiles(SlTiles::cover(width, height, SIDE, SIDE))
    {
    }

    SlGrid grid(int64_t planes = 1) const
    {
        return {tiles.count(planes)};
    }

    /* result[y pitch + x] = value_at(x, y), in the block's plane. */
    template <typename Value, typename Function>
    __device__ __forceinline__ void fill(Value *result, int64_t pitch, Function value_at) const
    {
        SlTiles::Place place = tiles.place();
        int x = place.left + threadIdx.x % SIDE, top = place.top + threadIdx.x / SIDE * ROWS;
        if (x >= width || top >= height)
            return;
        Value values[ROWS];
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            values[i] = value_at(x, min(top + i, height - 1));
        result += (place.plane * height + top) * pitch + x;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            if (top + i < height)
                result[i * pitch] = values[i];
    }
};

/* 2^x to 2 units in the last place, like exp2f, but without its care for subnormal results. */
__device__ inline float sl_power_of_two(float x)
{
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

/* Combines a value from each thread of a block of whole warps. Thread 0 gets the result. */
template <typename Value, typename Combine>
__device__ Value sl_block_reduce(Value value, Combine combine)
{
    __shared__ Value of_warp[SL_WARP];
    int thread = threadIdx.y * blockDim.x + threadIdx.x;
    for (int step = SL_WARP / 2; step > 0; step /= 2)
        value = combine(value, __shfl_xor_sync(SL_ALL_LANES, value, step));
    __syncthreads(); /* an earlier call may still be reading */
    if (thread % SL_WARP == 0)
        of_warp[thread / SL_WARP] = value;
    __syncthreads();
    for (int warp = 1; thread == 0 && warp < blockDim.x * blockDim.y / SL_WARP; warp++)
        value = combine(value, of_warp[warp]);
    return value;
}

template <typename Value> __device__ Value sl_block_sum(Value value)
{
    return sl_block_reduce(value, [](Value a, Value b) { return a + b; });
}

/* Reserves `count` places in a list for each thread of a block, with one global atomic, and
 * returns the first. Call it at most once in a kernel. */
__device__ inline unsigned sl_block_reserve(unsigned *list_length, unsigned count)
{
    __shared__ unsigned block_count, block_start;
    bool is_first = threadIdx.x == 0 && threadIdx.y == 0;
    if (is_first)
        block_count = 0;
    __syncthreads();
    unsigned offset = count > 0 ? atomicAdd(&block_count, count) : 0;
    __syncthreads();
    if (is_first)
        block_start = block_count > 0 ? atomicAdd(list_length, block_count) : 0;
    __syncthreads();
    return block_start + offset;
}
