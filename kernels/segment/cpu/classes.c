#include "kernels/runtime/cpu/cpu.h"
#include "kernels/segment/kernels.h"

#define BAND_ROWS 16

SL_VECTORIZED static void combine_chunk(SlCombinePair job, int64_t start)
{
    int64_t end = start + sl_cpu_chunk_length(start, job.count);
#pragma omp simd
    for (int64_t i = start; i < end; i++)
        job.result[i] = sl_combine_pair(job.rule, job.first[i], job.second[i]);
}

SlStatus sl_cpu_combine_pair(SlDevice *device, const SlCombinePair *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        combine_chunk(*job, start);
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_gather_pixels(SlDevice *device, const SlGatherPixels *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < job->planes * job->count; i++)
        job->result[i] = sl_gathered_at(job, i);
    return SL_OK;
}

SlStatus sl_cpu_score_classes(SlDevice *device, const SlScoreClasses *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < job->pixels; i++)
        sl_score_pixel(job, i);
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_boundary_costs(SlDevice *device, const SlBoundaryCosts *job)
{
    SL_PARALLEL_FOR(device, BAND_ROWS)
    for (int y = 0; y < job->height; y++)
        for (int x = 0; x < job->width; x++)
            job->result[(int64_t)y * job->width + x] = sl_boundary_cost(job, x, y);
    return SL_OK;
}

SL_VECTORIZED static void step_dual_row(SlSmoothScores job, SlSmoothingState state, int y)
{
    int64_t first = (int64_t)y * job.width, last = first + job.width - 1;
    int below = y + 1 < job.height ? job.width : 0;
#pragma omp simd
    for (int64_t at = first; at < last; at++)
        sl_smoothing_dual(&job, &state, at, 1, below);
    sl_smoothing_dual(&job, &state, last, 0, below);
}

SL_VECTORIZED static void step_primal_row(SlSmoothScores job, SlSmoothingState state, int y)
{
    int64_t first = (int64_t)y * job.width;
    /* The last row's dual down is 0, so it can stand for the row above the first. */
    int64_t above = (y > 0 ? -1 : job.height - 1) * (int64_t)job.width;
    sl_smoothing_primal(&job, &state, first, state.down[first + above]);
#pragma omp simd
    for (int64_t at = first + 1; at < first + job.width; at++)
        sl_smoothing_primal(&job, &state, at, state.across[at - 1] + state.down[at + above]);
}

SlStatus sl_cpu_smooth_scores(SlDevice *device, const SlSmoothScores *job)
{
    int64_t pixels = (int64_t)job->width * job->height;
    size_t bytes = (size_t)pixels * sizeof(float);
    SL_SCRATCH planes = {0};
    SL_TRY(sl_buffer_allocate(&planes, device, 3, bytes));
    SlSmoothingState state = sl_smoothing_start(planes.data, pixels);
    memcpy(job->result, job->scores, bytes);
    memcpy(state.ahead, job->scores, bytes);
    memset(state.across, 0, 2 * bytes);
    for (int i = 0; i < job->iterations && !sl_device_is_cancelled(device); i++) {
        sl_smoothing_advance(&state);
        SL_PARALLEL_FOR(device, BAND_ROWS)
        for (int y = 0; y < job->height; y++)
            step_dual_row(*job, state, y);
        SL_PARALLEL_FOR(device, BAND_ROWS)
        for (int y = 0; y < job->height; y++)
            step_primal_row(*job, state, y);
    }
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_choose_classes(SlDevice *device, const SlChooseClasses *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < job->pixels; i++)
        sl_choose_class(job, i);
    return SL_OK;
}
