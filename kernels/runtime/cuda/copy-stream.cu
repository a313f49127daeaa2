/* A second stream of a GPU, on which another thread copies while the kernels run. */
#include "kernels/runtime/cuda/cuda.cuh"

#include <stdlib.h>

namespace
{

void *allocate_pinned(SlDevice *lane, size_t bytes)
{
    void *data = nullptr;
    sl_cuda(lane);
    return sl_cuda_check(lane, cudaMallocHost(&data, bytes)) == SL_OK ? data : nullptr;
}

void release_pinned(SlDevice *lane, void *data, size_t)
{
    sl_cuda_check(sl_cuda(lane), cudaFreeHost(data));
}

void keep_nothing(SlDevice *)
{
}

SlStatus start_copy(SlDevice *lane, const SlCopy *copy)
{
    return sl_cuda_copy_on_stream(sl_cuda(lane), *copy);
}

/* It sleeps while it waits, since the host's cores are busy with reading and writing. */
SlStatus finish_copies(SlDevice *lane)
{
    SlCudaDevice *cuda = sl_cuda(lane);
    SL_TRY(sl_cuda_check(lane, cudaEventRecord(cuda->paced, cuda->stream)));
    return sl_cuda_check(lane, cudaEventSynchronize(cuda->paced));
}

void close_lane(SlDevice *lane)
{
    SlCudaDevice *cuda = sl_cuda(lane);
    if (cuda->paced)
        cudaEventDestroy(cuda->paced);
    if (cuda->stream)
        cudaStreamDestroy(cuda->stream);
    cudaGetLastError();
    free(cuda);
}

} // namespace

SlDevice *sl_cuda_open_lane(SlDevice *device)
{
    static const SlDeviceClass methods = {.allocate = allocate_pinned,
                                          .release = release_pinned,
                                          .trim = keep_nothing,
                                          .copy = start_copy,
                                          .finish = finish_copies,
                                          .close = close_lane};
    auto *lane = static_cast<SlCudaDevice *>(calloc(1, sizeof(SlCudaDevice)));
    if (!lane)
        return nullptr;
    lane->methods = &methods;
    lane->index = sl_cuda(device)->index;
    lane->memory_budget = device->memory_budget;
    if (cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking) == cudaSuccess &&
        cudaEventCreateWithFlags(&lane->paced, cudaEventDisableTiming | cudaEventBlockingSync) ==
            cudaSuccess)
        return lane;
    close_lane(lane);
    return nullptr;
}
