/* Running sums of small counts. */
#pragma once

#include "kernels/runtime/cuda/cuda.cuh"

/* The sum over the earlier threads of the block. `total` gets that over all. */
template <typename Value> __device__ Value sl_block_prefix(Value value, Value *total)
{
    __shared__ Value of_warp[SL_BLOCK_THREADS / SL_WARP];
    int lane = threadIdx.x % SL_WARP, warp = threadIdx.x / SL_WARP;
    Value sum = value;
    for (int step = 1; step < SL_WARP; step *= 2)
        if (Value earlier = __shfl_up_sync(SL_ALL_LANES, sum, step); lane >= step)
            sum += earlier;
    __syncthreads(); /* an earlier call may still be reading */
    if (lane == SL_WARP - 1)
        of_warp[warp] = sum;
    __syncthreads();
    *total = 0;
    for (int i = 0; i < SL_BLOCK_THREADS / SL_WARP; i++) {
        sum += i < warp ? of_warp[i] : 0;
        *total += of_warp[i];
    }
    return sum - value;
}

template <typename Items> __global__ void sl_sum_blocks(Items items, int64_t count, uint64_t *sums)
{
    unsigned sum = 0;
    SL_FOR_EACH (i, count)
        sum += items.count_at(i);
    sum = sl_block_sum(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

/* In one block. The total follows the last sum. */
static __global__ void sl_run_through_blocks(uint64_t *sums, int64_t blocks)
{
    unsigned long long so_far = 0, total;
    for (int64_t i = threadIdx.x; i - threadIdx.x < blocks; i += SL_BLOCK_THREADS) {
        unsigned long long before =
            sl_block_prefix<unsigned long long>(i < blocks ? sums[i] : 0, &total);
        if (i < blocks)
            sums[i] = so_far + before;
        so_far += total;
    }
    if (threadIdx.x == 0)
        sums[blocks] = so_far;
}

template <typename Items>
__global__ void sl_run_within_blocks(Items items, int64_t count, const uint64_t *sums)
{
    int64_t first = ((int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x) * SL_ITEMS_PER_THREAD;
    unsigned counts[SL_ITEMS_PER_THREAD], own = 0, total;
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++)
        own += counts[i] = first + i < count ? items.count_at(first + i) : 0;
    unsigned before = (unsigned)sums[blockIdx.x] + sl_block_prefix(own, &total);
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++) {
        if (first + i < count)
            items.store(first + i, before, counts[i]);
        before += counts[i];
    }
}

/* Calls items.store(i, the sum before i modulo 2^32, items.count_at(i)) for each i. `sums` is
 * scratch that ends with the 64-bit total, for sl_fetch_prefix_total(). */
template <typename Items>
SlStatus sl_prefix_sum(SlDevice *device, Items items, int64_t count, SlBuffer *sums)
{
    SlGrid grid = sl_grid_for_each(count);
    SL_TRY(sl_buffer_allocate(sums, device, grid.blocks + 1, sizeof(uint64_t)));
    auto *of_blocks = (uint64_t *)sums->data;
    SL_TRY(sl_cuda_launch(device, sl_sum_blocks<Items>, grid, items, count, of_blocks));
    SL_TRY(sl_cuda_launch(device, sl_run_through_blocks, {1}, of_blocks, grid.blocks));
    return sl_cuda_launch(device, sl_run_within_blocks<Items>, grid, items, count, of_blocks);
}

static inline SlStatus sl_fetch_prefix_total(const SlBuffer *sums, int64_t *total)
{
    return sl_device_copy(sums->device, total, (char *)sums->data + sums->bytes - sizeof *total,
                          sizeof *total);
}
