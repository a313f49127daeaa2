#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/runtime/cuda/fft.cuh"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utility>

SlStatus sl_cuda_check(SlDevice *device, cudaError_t error)
{
    if (error == cudaSuccess)
        return SL_OK;
    cudaGetLastError(); /* or the next launch would report it again */
    device->was_refused = error == cudaErrorMemoryAllocation;
    if (device->was_refused)
        return SL_OUT_OF_MEMORY;
    if (!device->failure[0])
        snprintf(device->failure, sizeof device->failure, "%s", cudaGetErrorString(error));
    return SL_DEVICE_LOST;
}

SlStatus sl_cuda_pace(SlDevice *device)
{
    SlCudaDevice *cuda = sl_cuda(device);
    SL_TRY(sl_cuda_check(device, cudaEventSynchronize(cuda->paced)));
    SL_TRY(sl_cuda_check(device, cudaEventRecord(cuda->paced, cuda->stream)));
    return sl_device_is_cancelled(device) ? SL_CANCELLED : SL_OK;
}

SlStatus sl_cuda_clear(SlDevice *device, void *data, size_t bytes)
{
    return sl_cuda_check(device, cudaMemsetAsync(data, 0, bytes, sl_cuda(device)->stream));
}

SlStatus sl_cuda_allocate_zeros(SlBuffer *buffer, SlDevice *device, int64_t count, size_t item_size)
{
    SL_TRY(sl_buffer_allocate(buffer, device, count, item_size));
    return sl_cuda_clear(device, buffer->data, buffer->bytes);
}

SlStatus sl_cuda_allow_shared_memory(SlDevice *device, const void *kernel)
{
    cudaFuncAttributes attributes;
    SL_TRY(sl_cuda_check(device, cudaFuncGetAttributes(&attributes, kernel)));
    int bytes = sl_cuda(device)->shared_limit - (int)attributes.sharedSizeBytes;
    if (attributes.maxDynamicSharedSizeBytes == bytes)
        return SL_OK;
    return sl_cuda_check(
        device, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

namespace
{

void *allocate(SlDevice *device, size_t bytes)
{
    SlCudaDevice *cuda = sl_cuda(device);
    for (SlBuffer &spare : cuda->spares)
        if (spare.data && spare.bytes == bytes)
            return std::exchange(spare.data, nullptr);
    void *data = nullptr;
    if (device->memory_used + bytes > device->memory_total)
        return nullptr;
    cudaError_t error = cuda->pool ? cudaMallocFromPoolAsync(&data, bytes, cuda->pool, cuda->stream)
                                   : cudaMalloc(&data, bytes);
    return sl_cuda_check(device, error) == SL_OK ? data : nullptr;
}

void free_spare(SlCudaDevice *cuda, SlBuffer *spare)
{
    void *data = std::exchange(spare->data, nullptr);
    if (data && cuda->pool) {
        sl_cuda_check(cuda, cudaFreeAsync(data, cuda->stream));
    } else if (data) {
        sl_cuda_check(cuda, cudaStreamSynchronize(cuda->stream)); /* kernels may still use it */
        sl_cuda_check(cuda, cudaFree(data));
    }
}

void release(SlDevice *device, void *data, size_t bytes)
{
    SlCudaDevice *cuda = sl_cuda(device);
    SlBuffer buffer = {device, data, bytes};
    /* Without a pool each release waits for the GPU, so larger buffers are worth keeping. */
    size_t room = cuda->memory_budget / (cuda->pool ? 16 : 4);
    if (bytes <= room / SlCudaDevice::SPARES)
        std::swap(buffer, cuda->spares[cuda->released++ % SlCudaDevice::SPARES]);
    free_spare(cuda, &buffer);
}

SlStatus finish(SlDevice *device)
{
    SL_TRY(sl_cuda_check(device, cudaStreamSynchronize(sl_cuda(device)->stream)));
    return device->failure[0] ? SL_DEVICE_LOST : SL_OK;
}

void trim(SlDevice *device)
{
    for (SlBuffer &spare : sl_cuda(device)->spares)
        free_spare(sl_cuda(device), &spare);
    if (finish(device) == SL_OK && sl_cuda(device)->pool)
        sl_cuda_check(device, cudaMemPoolTrimTo(sl_cuda(device)->pool, 0));
}

/* Also takes a device that is lost, or only partly started. */
void close_device(SlDevice *device)
{
    SlCudaDevice *cuda = sl_cuda(device);
    if (cuda->stream) {
        trim(device);
        cudaStreamSynchronize(cuda->stream);
        cudaStreamDestroy(cuda->stream);
    }
    for (cudaEvent_t event : cuda->staging.slot_done)
        if (event)
            cudaEventDestroy(event);
    if (cuda->paced)
        cudaEventDestroy(cuda->paced);
    if (cuda->pool)
        cudaMemPoolDestroy(cuda->pool);
    cudaFreeHost(cuda->staging.memory);
    cudaGetLastError();
    free(cuda);
}

__global__ void do_nothing()
{
}

/* For tests: makes the GPU pass for a smaller one. No limit is ever raised. */
SlStatus lower_limits(SlCudaDevice *cuda)
{
    const char *text = getenv("SLICELENS_GPU_LIMITS");
    if (!text || !*text)
        return SL_OK;
    int shared_kib, multiprocessors, memory_mib, pools, length = 0;
    sscanf(text, "shared=%6dK,multiprocessors=%6d,memory=%9dM,pools=%1d%n", &shared_kib,
           &multiprocessors, &memory_mib, &pools, &length);
    if (length == 0 || text[length] || shared_kib < 64 || multiprocessors < 1 || memory_mib < 1) {
        snprintf(
            cuda->failure, sizeof cuda->failure, "%s",
            "SLICELENS_GPU_LIMITS is not like shared=64K,multiprocessors=30,memory=6144M,pools=0");
        return SL_DEVICE_LOST;
    }
    cuda->shared_limit = std::min(cuda->shared_limit, shared_kib << 10);
    cuda->multiprocessors = std::min(cuda->multiprocessors, multiprocessors);
    cuda->memory_total = std::min(cuda->memory_total, (size_t)memory_mib << 20);
    cuda->has_pools = cuda->has_pools && pools;
    size_t used = strlen(cuda->name);
    snprintf(cuda->name + used, sizeof cuda->name - used, " (limited)");
    return SL_OK;
}

SlStatus describe(SlCudaDevice *cuda)
{
    cudaDeviceProp properties;
    size_t memory_free;
    SL_TRY(sl_cuda_check(cuda, cudaGetDeviceProperties(&properties, cuda->index)));
    SL_TRY(sl_cuda_check(cuda, cudaMemGetInfo(&memory_free, &cuda->memory_total)));
    snprintf(cuda->name, sizeof cuda->name, "%.*s", (int)sizeof cuda->name - 1, properties.name);
    cuda->multiprocessors = properties.multiProcessorCount;
    cuda->shared_limit = (int)properties.sharedMemPerBlockOptin;
    int pools = 0;
    SL_TRY(sl_cuda_check(
        cuda, cudaDeviceGetAttribute(&pools, cudaDevAttrMemoryPoolsSupported, cuda->index)));
    cuda->has_pools = pools;
    SL_TRY(lower_limits(cuda));
    int kilohertz = 0, lanes = 10 * properties.major + properties.minor > 80 ? 128 : 64;
    SL_TRY(
        sl_cuda_check(cuda, cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, cuda->index)));
    cuda->peak_flops = 2e3 * kilohertz * lanes * cuda->multiprocessors;
    /* The rest is for the desktop, loaded code and the pool's rounding. */
    cuda->memory_budget = std::min(memory_free, cuda->memory_total) / 4 * 3;
    return SL_OK;
}

SlStatus create_pool(SlCudaDevice *cuda)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, cuda->index};
    SL_TRY(sl_cuda_check(cuda, cudaMemPoolCreate(&cuda->pool, &properties)));
    /* By default every synchronisation would hand freed memory back to the driver. */
    uint64_t kept = cuda->memory_budget;
    return sl_cuda_check(
        cuda, cudaMemPoolSetAttribute(cuda->pool, cudaMemPoolAttrReleaseThreshold, &kept));
}

SlStatus start(SlCudaDevice *cuda)
{
    SL_TRY(sl_cuda_check(cuda, cudaSetDevice(cuda->index)));
    SL_TRY(describe(cuda));
    if (cuda->has_pools)
        SL_TRY(create_pool(cuda));
    SL_TRY(sl_cuda_check(cuda, cudaStreamCreateWithFlags(&cuda->stream, cudaStreamNonBlocking)));
    SL_TRY(sl_cuda_check(cuda, cudaEventCreateWithFlags(&cuda->paced, cudaEventDisableTiming)));
    for (cudaEvent_t &event : cuda->staging.slot_done)
        SL_TRY(sl_cuda_check(cuda, cudaEventCreateWithFlags(&event, cudaEventDisableTiming)));
    SL_TRY(sl_cuda_check(
        cuda, cudaMallocHost(&cuda->staging.memory, SlStaging::SLOTS * SlStaging::SLOT_BYTES)));
    /* Fails if the program holds no code for this generation of GPU. */
    SL_TRY(sl_cuda_launch(cuda, do_nothing, {1}));
    return finish(cuda);
}

SlCudaProbe probe_driver(int index, char *detail, size_t detail_size)
{
    int version = 0, count = 0;
    if (cudaDriverGetVersion(&version) != cudaSuccess || version == 0)
        return SL_CUDA_NO_DRIVER;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess)
        return index >= 0 && index < count ? SL_CUDA_READY : SL_CUDA_NO_DEVICE;
    snprintf(detail, detail_size, "%s", cudaGetErrorString(error));
    if (error == cudaErrorInsufficientDriver)
        return SL_CUDA_OLD_DRIVER;
    return error == cudaErrorNoDevice ? SL_CUDA_NO_DEVICE : SL_CUDA_FAILED;
}

} // namespace

SlCudaProbe sl_cuda_open(int index, SlDevice **device, char *detail, size_t detail_size)
{
    static const SlDeviceClass methods = {.allocate = allocate,
                                          .release = release,
                                          .trim = trim,
                                          .copy = sl_cuda_copy,
                                          .finish = finish,
                                          .close = close_device,
                                          .open_copy_stream = sl_cuda_open_copy_stream};
    *device = nullptr;
    snprintf(detail, detail_size, "%s", "");
    SlCudaProbe probe = probe_driver(index, detail, detail_size);
    if (probe != SL_CUDA_READY)
        return probe;
    if (!sl_cuda_load_fft(detail, detail_size))
        return SL_CUDA_NO_CUFFT;

    auto *cuda = static_cast<SlCudaDevice *>(calloc(1, sizeof(SlCudaDevice)));
    if (!cuda)
        return SL_CUDA_FAILED;
    cuda->methods = &methods;
    cuda->kernels = SL_KERNELS_CUDA;
    cuda->is_cuda = true;
    cuda->threads = omp_get_max_threads();
    cuda->index = index;
    if (start(cuda) != SL_OK) {
        snprintf(detail, detail_size, "%s",
                 cuda->failure[0] ? cuda->failure : cudaGetErrorString(cudaErrorMemoryAllocation));
        close_device(cuda);
        return SL_CUDA_FAILED;
    }
    *device = cuda;
    return SL_CUDA_READY;
}
