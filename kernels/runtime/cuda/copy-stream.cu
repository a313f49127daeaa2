/* A second stream of a GPU, on which another thread copies while the kernels run. */
#include "kernels/runtime/cuda/cuda.cuh"

#include <stdlib.h>

namespace
{

void *allocate_pinned(SlDevice *copier, size_t bytes)
{
    void *data = nullptr;
    sl_cuda(copier);
    return sl_cuda_check(copier, cudaMallocHost(&data, bytes)) == SL_OK ? data : nullptr;
}

void release_pinned(SlDevice *copier, void *data, size_t)
{
    sl_cuda_check(sl_cuda(copier), cudaFreeHost(data));
}

void keep_nothing(SlDevice *)
{
}

SlStatus start_copy(SlDevice *copier, const SlCopy *copy)
{
    return sl_cuda_copy_on_stream(sl_cuda(copier), *copy);
}

/* It sleeps while it waits, since the host's cores are busy with reading and writing. */
SlStatus finish_copies(SlDevice *copier)
{
    SlCudaDevice *cuda = sl_cuda(copier);
    SL_TRY(sl_cuda_check(copier, cudaEventRecord(cuda->paced, cuda->stream)));
    return sl_cuda_check(copier, cudaEventSynchronize(cuda->paced));
}

void close_stream(SlDevice *copier)
{
    SlCudaDevice *cuda = sl_cuda(copier);
    if (cuda->paced)
        cudaEventDestroy(cuda->paced);
    if (cuda->stream)
        cudaStreamDestroy(cuda->stream);
    cudaGetLastError();
    free(cuda);
}

} // namespace

SlDevice *sl_cuda_open_copy_stream(SlDevice *device)
{
    static const SlDeviceClass methods = {.allocate = allocate_pinned,
                                          .release = release_pinned,
                                          .trim = keep_nothing,
                                          .copy = start_copy,
                                          .finish = finish_copies,
                                          .close = close_stream};
    auto *copier = static_cast<SlCudaDevice *>(calloc(1, sizeof(SlCudaDevice)));
    if (!copier)
        return nullptr;
    copier->methods = &methods;
    copier->index = sl_cuda(device)->index;
    copier->memory_budget = device->memory_budget;
    if (cudaStreamCreateWithFlags(&copier->stream, cudaStreamNonBlocking) == cudaSuccess &&
        cudaEventCreateWithFlags(&copier->paced, cudaEventDisableTiming | cudaEventBlockingSync) ==
            cudaSuccess)
        return copier;
    close_stream(copier);
    return nullptr;
}
