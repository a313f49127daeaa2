/* CUB's radix sort, on the device's stream and in its pooled memory. */
#pragma once

#include "kernels/runtime/cuda/cuda.cuh"

#include <cub/device/device_radix_sort.cuh>

/* The least comes first. */
template <typename Key>
SlStatus sl_cuda_sort_keys(SlDevice *device, const Key *keys, Key *sorted, int count)
{
    SL_SCRATCH work = {};
    size_t bytes = 0;
    /* Without `work`, it only says how much it needs. */
    auto sort = [&] {
        return sl_cuda_check(device, cub::DeviceRadixSort::SortKeys(work.data, bytes, keys, sorted,
                                                                    count, 0, 8 * sizeof(Key),
                                                                    sl_cuda(device)->stream));
    };
    SL_TRY(sort());
    SL_TRY(sl_buffer_allocate(&work, device, bytes, 1));
    return sort();
}
