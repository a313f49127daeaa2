#include "kernels/detect/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_weigh_cells(SlDevice *device, const SlWeighCells *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < job->count; i++)
        sl_weigh_cell(job, i);
    return SL_OK;
}

SlStatus sl_cpu_cfar(SlDevice *device, const SlCfar *job)
{
    int64_t count = 0;
    SL_PARALLEL_FOR(device, 4)
    for (int y = 0; y < job->height; y++) {
        const SlCfar own = *job; /* a copy that the stores below cannot alias */
        int width = sl_device_is_cancelled(device) ? 0 : own.width;
        for (int x = 0; x < width; x++) {
            SlDetection found;
            bool is_found = sl_cfar_detect(&own, x, y, &found);
            own.result[y * width + x] = is_found;
            int64_t place =
                is_found ? __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) : own.capacity;
            if (place < own.capacity)
                own.detections[place] = found;
        }
    }
    *job->count = count;
    return sl_cpu_outcome(device);
}
