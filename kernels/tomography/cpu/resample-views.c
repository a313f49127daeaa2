#include "kernels/runtime/cpu/cpu.h"
#include "kernels/tomography/kernels.h"

SL_VECTORIZED static void resample_line(SlResampleViews job, int64_t line)
{
    for (int x = 0; x < job.width; x++)
        job.result[line * job.width + x] = sl_resample_view(&job, line, x);
}

SlStatus sl_cpu_resample_views(SlDevice *device, const SlResampleViews *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int64_t line = 0; line < job->views * job->channels * job->result_rows; line++)
        resample_line(*job, line);
    return SL_OK;
}
