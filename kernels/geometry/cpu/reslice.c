#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_reslice(SlDevice *device, const SlReslice *job)
{
    int64_t rows = (int64_t)job->result_slices * job->channels * job->result_height;
    SL_PARALLEL_FOR(device, 16)
    for (int64_t row = 0; row < rows; row++) {
        if (sl_device_is_cancelled(device))
            continue;
        float *result = job->result + row * job->result_width;
        int y = (int)(row % job->result_height);
        for (int x = 0; x < job->result_width; x++)
            result[x] = sl_resliced_voxel(job, x, y, row / job->result_height);
    }
    return sl_cpu_outcome(device);
}
