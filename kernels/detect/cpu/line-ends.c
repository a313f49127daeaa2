#include "kernels/detect/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_find_line_ends(SlDevice *device, const SlFindLineEnds *job)
{
    SL_PARALLEL_FOR(device, 4)
    for (int64_t i = 0; i < job->count; i++)
        job->best[i] = sl_walk_line(job, job->walks[i], 0, sl_walk_length(job, job->walks[i])).best;
    return SL_OK;
}
