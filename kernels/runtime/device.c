#include "kernels/runtime/device.h"
#include "kernels/runtime/plan-cache.h"

void sl_device_close(SlDevice *device)
{
    while (sl_plan_drop_oldest(device))
        continue;
    device->methods->close(device);
}

bool sl_device_is_cancelled(const SlDevice *device)
{
    return device->is_cancelled && device->is_cancelled(device->owner);
}

SlStatus sl_device_copy(SlDevice *device, void *to, const void *from, size_t bytes)
{
    return device->methods->copy(device, &(SlCopy){to, from, bytes, 1, bytes, bytes});
}

static bool reclaim(SlDevice *device)
{
    return (device->reclaim && device->reclaim(device->owner, device)) ||
           sl_plan_drop_oldest(device);
}

SlStatus sl_buffer_allocate(SlBuffer *buffer, SlDevice *device, int64_t count, size_t item_size)
{
    size_t bytes;
    device->was_refused = false;
    if (__builtin_mul_overflow(count > 0 ? count : 1, item_size, &bytes) ||
        bytes > device->memory_budget)
        return SL_OUT_OF_MEMORY;
    while (device->memory_used > device->memory_budget - bytes)
        if (!reclaim(device))
            return SL_OUT_OF_MEMORY;

    void *data = device->methods->allocate(device, bytes);
    for (bool has_more = true; !data && has_more;) {
        has_more = reclaim(device);
        device->methods->trim(device);
        data = device->methods->allocate(device, bytes);
    }
    device->was_refused = !data;
    if (!data)
        return device->failure[0] ? SL_DEVICE_LOST : SL_OUT_OF_MEMORY;
    device->memory_used += bytes;
    *buffer = (SlBuffer){device, data, bytes};
    return SL_OK;
}

SlStatus sl_buffer_upload(SlBuffer *buffer, SlDevice *device, const void *items, int64_t count,
                          size_t item_size)
{
    SL_TRY(sl_buffer_allocate(buffer, device, count, item_size));
    return sl_device_copy(device, buffer->data, items, (size_t)count * item_size);
}

void sl_buffer_release(SlBuffer *buffer)
{
    if (!buffer->data)
        return;
    buffer->device->methods->release(buffer->device, buffer->data, buffer->bytes);
    buffer->device->memory_used -= buffer->bytes;
    buffer->data = NULL;
}
