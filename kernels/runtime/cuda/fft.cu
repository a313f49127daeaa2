#include "kernels/runtime/cuda/fft.cuh"
#include "kernels/runtime/plan-cache.h"

#include <cufft.h>
#include <dlfcn.h>
#include <stdio.h>

#define CUFFT_FUNCTIONS(F)                                                                         \
    F(Create)                                                                                      \
    F(Destroy)                                                                                     \
    F(SetAutoAllocation)                                                                           \
    F(MakePlanMany64)                                                                              \
    F(SetStream)                                                                                   \
    F(SetWorkArea)                                                                                 \
    F(ExecC2C)                                                                                     \
    F(ExecR2C)                                                                                     \
    F(ExecC2R)

namespace
{

struct Library {
#define DECLARE(name) decltype(&cufft##name) name;
    CUFFT_FUNCTIONS(DECLARE)
    char failure[256];
};

Library load_library()
{
    Library library = {};
    void *handle = dlopen("libcufft.so.12", RTLD_LAZY | RTLD_LOCAL);
    bool is_complete = handle != nullptr;
#define FIND(name)                                                                                 \
    is_complete =                                                                                  \
        is_complete && (library.name = (decltype(library.name))dlsym(handle, "cufft" #name));
    CUFFT_FUNCTIONS(FIND)
    if (!is_complete)
        snprintf(library.failure, sizeof library.failure, "%s", dlerror());
    return library;
}

const Library &cufft()
{
    static const Library library = load_library();
    return library;
}

SlStatus check(SlDevice *device, cufftResult result)
{
    if (result == CUFFT_SUCCESS)
        return SL_OK;
    SL_TRY(sl_cuda_check(device, cudaGetLastError()));
    device->was_refused = result == CUFFT_ALLOC_FAILED;
    if (device->was_refused || result == CUFFT_INVALID_SIZE)
        return SL_OUT_OF_MEMORY;
    snprintf(device->failure, sizeof device->failure, "cuFFT error %d", (int)result);
    return SL_DEVICE_LOST;
}

/* Marks a shape whose arrays are the columns of one, `count` wide. */
constexpr int INTERLEAVED = 0;

struct Transform {
    SlDevice *device; /* NULL until there is a handle */
    cufftHandle handle;
    size_t work_bytes;
};

SlStatus build_transform(SlDevice *device, SlDevicePlan *plan)
{
    auto *transform = static_cast<Transform *>(plan->state);
    const int *sizes = plan->key.sizes;
    int width = sizes[0], height = sizes[1], count = sizes[2], type = sizes[3];
    long long lengths[] = {height, width};
    int rank = height > 1 ? 2 : 1;
    /* Without a layout, cuFFT ignores the strides and packs the arrays. */
    long long *layout = height == INTERLEAVED ? &lengths[1] : nullptr, stride = count;
    cudaStream_t stream = sl_cuda(device)->stream;
    SL_TRY(check(device, cufft().Create(&transform->handle)));
    transform->device = device;
    SL_TRY(check(device, cufft().SetAutoAllocation(transform->handle, false)));
    SL_TRY(check(device, cufft().MakePlanMany64(transform->handle, rank, lengths + 2 - rank, layout,
                                                stride, 1, layout, stride, 1, (cufftType)type,
                                                count, &transform->work_bytes)));
    /* Planning leaves an upload under way on the default stream, which ours does not wait for. On
     * a busy GPU the first transform could overtake it, and fault. */
    SL_TRY(sl_cuda_check(device, cudaStreamSynchronize(cudaStreamLegacy)));
    return check(device, cufft().SetStream(transform->handle, stream));
}

void destroy_transform(SlDevicePlan *plan)
{
    auto *transform = static_cast<Transform *>(plan->state);
    if (!transform->device)
        return;
    /* Its kernels may still be reading the handle's tables. */
    cudaStreamSynchronize(sl_cuda(transform->device)->stream);
    cufft().Destroy(transform->handle);
}

const SlPlanType TRANSFORM = {sizeof(Transform), build_transform, destroy_transform};

template <typename Function, typename... Arguments>
SlStatus execute(SlDevice *device, SlFftShape shape, cufftType type, Function function,
                 Arguments... arguments)
{
    SlPlanKey key = {{shape.width, shape.height, shape.count, type}};
    SL_HELD_PLAN plan = nullptr;
    SL_SCRATCH work = {};
    SL_TRY(sl_plan_acquire(&plan, sl_cuda(device), &TRANSFORM, &key));
    const auto *transform = static_cast<const Transform *>(plan->state);
    if (transform->work_bytes > 0) {
        SL_TRY(sl_buffer_allocate(&work, device, transform->work_bytes, 1));
        SL_TRY(check(device, cufft().SetWorkArea(transform->handle, work.data)));
    }
    return check(device, function(transform->handle, arguments...));
}

} // namespace

bool sl_cuda_load_fft(char *detail, size_t detail_size)
{
    snprintf(detail, detail_size, "%s", cufft().failure);
    return !cufft().failure[0];
}

SlStatus sl_cuda_fft(SlDevice *device, SlFftShape shape, float2 *data)
{
    return execute(device, shape, CUFFT_C2C, cufft().ExecC2C, data, data, CUFFT_FORWARD);
}

SlStatus sl_cuda_inverse_fft(SlDevice *device, SlFftShape shape, float2 *data)
{
    return execute(device, shape, CUFFT_C2C, cufft().ExecC2C, data, data, CUFFT_INVERSE);
}

SlStatus sl_cuda_real_fft(SlDevice *device, SlFftShape shape, float *samples, float2 *spectrum)
{
    return execute(device, shape, CUFFT_R2C, cufft().ExecR2C, samples, spectrum);
}

SlStatus sl_cuda_inverse_real_fft(SlDevice *device, SlFftShape shape, float2 *spectrum,
                                  float *samples)
{
    return execute(device, shape, CUFFT_C2R, cufft().ExecC2R, spectrum, samples);
}

SlStatus sl_cuda_fft_columns(SlDevice *device, int width, int height, bool is_inverse, float2 *data)
{
    return execute(device, {height, INTERLEAVED, width}, CUFFT_C2C, cufft().ExecC2C, data, data,
                   is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD);
}
