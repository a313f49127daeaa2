#include "kernels/detect/kernels.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/sort.h"

static void propose(const SlPlateauWork *work, int i)
{
    SlMaximum peak = sl_centroid_of(work, i);
    SlRaisePoints raising = sl_raising_of(&work->found);
    if (sl_needs_raising(work, i, peak))
        peak.value = sl_greatest_near(&raising, peak, 0, 1);
    sl_propose_peak(work, i, peak);
}

SlStatus sl_cpu_join_plateaus(SlDevice *device, const SlJoinPlateaus *job)
{
    int count = (int)*job->found.count, kept = 0;
    SL_SCRATCH parents = {0};
    SL_SCRATCH states = {0};
    SL_SCRATCH cells = {0};
    SL_SCRATCH storage = {0};
    SL_TRY(sl_buffer_allocate(&parents, device, count, sizeof(uint32_t)));
    SL_TRY(sl_buffer_allocate(&states, device, count, sizeof(SlPlateauState)));
    SL_TRY(sl_buffer_allocate(&cells, device, sl_peak_cells(&job->found), sizeof(uint32_t)));
    SL_TRY(sl_buffer_allocate(&storage, device, 2 * (int64_t)count, sizeof(uint64_t)));
    memset(states.data, 0, states.bytes);
    memset(cells.data, 0, cells.bytes);
    SlPlateauWork work = {job->found, count, parents.data, states.data, cells.data};
    for (int i = 0; i < count; i++)
        work.parents[i] = (uint32_t)i;
    SL_PARALLEL_FOR(device, 1024)
    for (int i = 0; i < count; i++)
        sl_link_plateau(&work, i);
    for (int i = 0; i < count; i++)
        sl_sum_plateau(&work, i);
    SL_PARALLEL_FOR(device, 256)
    for (int i = 0; i < count; i++)
        if (work.states[i].size > 0 && !sl_device_is_cancelled(device))
            propose(&work, i);

    uint64_t *keys = storage.data;
    for (int i = 0; i < count; i++) {
        if (work.states[i].state == SL_PEAK_UNDECIDED)
            work.states[i].state = sl_judge_peak(&work, i);
        if (work.states[i].state == SL_PEAK_KEPT)
            keys[kept++] = sl_peak_key(&work, i);
    }
    const uint64_t *sorted = kept > 0 ? sl_cpu_sort_entries(keys, keys + count, kept) : keys;
    for (int i = 0; i < kept; i++)
        job->found.maxima[i] = work.states[(uint32_t)sorted[i]].peak;
    *job->found.count = kept;
    return sl_cpu_outcome(device);
}
