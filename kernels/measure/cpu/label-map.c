#include "kernels/measure/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_map_labels(SlDevice *device, const SlMapLabels *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK) {
        uint32_t label = 0, word = 0;
        for (int64_t i = start; i < start + sl_cpu_chunk_length(start, job->count); i++) {
            if (job->labels[i] != label) {
                label = job->labels[i];
                word = sl_map_label(job, label);
            }
            job->result[i] = word;
        }
    }
    return SL_OK;
}
