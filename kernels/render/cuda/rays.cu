/* Values are sampled through a 3-D texture, whose layout keeps neighbours in all directions close
 * in the cache. Where there is no room for one, and for labels, rays read the volume itself. */
#include "kernels/render/kernels.h"
#include "kernels/render/ray-colors.h"
#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/runtime/plan-cache.h"

namespace
{

/* A warp takes 8 x 4 pixels, whose rays stay together. */
constexpr int TILE_WIDTH = 8, TILE_HEIGHT = 16, THREADS = TILE_WIDTH * TILE_HEIGHT;
/* A large figure is cast in bands, for cancelling and for a display's watchdog. */
constexpr int64_t BAND_RAYS = int64_t{1} << 22;
constexpr int MAX_TEXTURE_SIDE = 16384;

struct Texture {
    SlDevice *device;
    cudaArray_t array;
    cudaTextureObject_t object;
    int width, height, depth;
    uint64_t stamp;

    size_t bytes() const
    {
        return sizeof(float) * width * height * depth;
    }
};

void free_texture(SlDevicePlan *plan)
{
    auto *texture = static_cast<Texture *>(plan->state);
    if (!texture->array)
        return;
    SlDevice *device = texture->device;
    sl_cuda_check(device, cudaStreamSynchronize(sl_cuda(device)->stream));
    if (texture->object)
        sl_cuda_check(device, cudaDestroyTextureObject(texture->object));
    sl_cuda_check(device, cudaFreeArray(texture->array));
    device->memory_used -= texture->bytes();
    *texture = {};
}

/* A slot starts empty. */
SlStatus build_slot(SlDevice *, SlDevicePlan *)
{
    return SL_OK;
}

const SlPlanType texture_type = {sizeof(Texture), build_slot, free_texture};

/* It takes only memory that is free: no result is dropped for it. */
SlStatus allocate_texture(SlDevice *device, const SlVoxelGrid &grid, Texture *texture)
{
    Texture fresh = {device, nullptr, 0, grid.width, grid.height, grid.depth, 0};
    if (device->memory_used + fresh.bytes() > device->memory_budget ||
        std::max({grid.width, grid.height, grid.depth}) > MAX_TEXTURE_SIDE)
        return SL_OUT_OF_MEMORY;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    SL_TRY(sl_cuda_check(sl_cuda(device),
                         cudaMalloc3DArray(&fresh.array, &format,
                                           make_cudaExtent(grid.width, grid.height, grid.depth))));
    *texture = fresh;
    device->memory_used += fresh.bytes();
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = texture->array;
    cudaTextureDesc sampling = {};
    for (cudaTextureAddressMode &mode : sampling.addressMode)
        mode = cudaAddressModeClamp;
    sampling.filterMode = cudaFilterModeLinear;
    sampling.readMode = cudaReadModeElementType;
    return sl_cuda_check(device,
                         cudaCreateTextureObject(&texture->object, &resource, &sampling, nullptr));
}

SlStatus fill_texture(SlDevice *device, const SlCastRays &job, SlDevicePlan *plan)
{
    auto *texture = static_cast<Texture *>(plan->state);
    const SlVoxelGrid &grid = job.grid;
    if (!texture->object || texture->width != grid.width || texture->height != grid.height ||
        texture->depth != grid.depth) {
        free_texture(plan);
        SL_TRY(allocate_texture(device, grid, texture));
    }
    if (texture->stamp == job.stamp)
        return SL_OK;
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(const_cast<void *>(grid.voxels), grid.width * sizeof(float),
                                      grid.width, grid.stride / grid.width);
    copy.dstArray = texture->array;
    copy.extent = make_cudaExtent(grid.width, grid.height, grid.depth);
    copy.kind = cudaMemcpyDeviceToDevice;
    SL_TRY(sl_cuda_check(device, cudaMemcpy3DAsync(&copy, sl_cuda(device)->stream)));
    texture->stamp = job.stamp;
    return SL_OK;
}

/* The job's result and hit are on the device. */
template <SlRayMode MODE>
__global__ __launch_bounds__(THREADS) void cast_rays(const __grid_constant__ SlCastRays job,
                                                     SlTiles tiles, int top)
{
    /* Lanes that read different entries of a parameter would take turns. */
    __shared__ SlRayTables tables;
    for (int i = threadIdx.x; i < SL_PALETTE_SIZE; i += THREADS) {
        tables.palette[i] = job.tables.palette[i];
        if (MODE == SL_RAYS_TRANSLUCENT)
            tables.opacity[i] = job.tables.opacity[i];
    }
    __syncthreads();

    SlTiles::Place place = tiles.place();
    int x = place.left + threadIdx.x % TILE_WIDTH, y = top + place.top + threadIdx.x / TILE_WIDTH;
    if (x >= job.result_width || y >= job.result_height)
        return;
    SlRayHit hit = sl_cast_pixel(&job, &tables, MODE, x, y);
    if (job.hit)
        *job.hit = hit;
    else
        job.result[(int64_t)y * job.result_width + x] = hit.color;
}

SlStatus cast_bands(SlDevice *device, const SlCastRays &job)
{
    void (*const kernels[])(SlCastRays, SlTiles, int) = {
        cast_rays<SL_RAYS_PLANE>, cast_rays<SL_RAYS_MAXIMUM>, cast_rays<SL_RAYS_SURFACE>,
        cast_rays<SL_RAYS_TRANSLUCENT>, cast_rays<SL_RAYS_OBJECTS>};
    int64_t row_rays = (int64_t)job.result_width * job.rays_per_side * job.rays_per_side;
    int rows = (int)sl_divide_up(BAND_RAYS, row_rays * TILE_HEIGHT) * TILE_HEIGHT;
    for (int top = 0; top < job.result_height; top += rows) {
        if (top > 0)
            SL_TRY(sl_cuda_pace(device));
        SlTiles tiles = SlTiles::cover(job.result_width, std::min(rows, job.result_height - top),
                                       TILE_WIDTH, TILE_HEIGHT);
        SL_TRY(
            sl_cuda_launch(device, kernels[job.mode], {tiles.count(), THREADS}, job, tiles, top));
    }
    return SL_OK;
}

SlStatus cast_one(SlDevice *device, SlCastRays job)
{
    SlRayHit *on_host = job.hit;
    SL_SCRATCH hit = {};
    SL_TRY(sl_buffer_allocate(&hit, device, 1, sizeof(SlRayHit)));
    job.hit = (SlRayHit *)hit.data;
    job.result_width = job.result_height = 1;
    SL_TRY(cast_bands(device, job));
    return sl_device_copy(device, on_host, hit.data, sizeof(SlRayHit));
}

} // namespace

SlStatus sl_cuda_cast_rays(SlDevice *device, const SlCastRays *job)
{
    SlCastRays on_device = *job;
    on_device.texture = 0;
    if (job->hit)
        return cast_one(device, on_device);
    SL_SCRATCH picture = {};
    SL_TRY(sl_buffer_allocate(&picture, device, (int64_t)job->result_width * job->result_height,
                              sizeof(uint32_t)));
    on_device.result = (uint32_t *)picture.data;

    SL_HELD_PLAN slot = nullptr;
    if (job->stamp != 0 && job->mode != SL_RAYS_PLANE && job->mode != SL_RAYS_OBJECTS) {
        SlPlanKey key = {{job->slot}};
        SL_TRY(sl_plan_acquire(&slot, device, &texture_type, &key));
        SlStatus status = fill_texture(device, *job, slot);
        if (status == SL_OK)
            on_device.texture = static_cast<Texture *>(slot->state)->object;
        else if (status != SL_OUT_OF_MEMORY)
            return status;
    }
    SL_TRY(cast_bands(device, on_device));
    size_t row_bytes = job->result_width * sizeof(uint32_t);
    SlCopy copy = {job->result,
                   picture.data,
                   row_bytes,
                   (size_t)job->result_height,
                   job->result_stride * sizeof(uint32_t),
                   row_bytes};
    return device->methods->copy(device, &copy);
}
