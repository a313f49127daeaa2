#include "kernels/measure/kernels.h"
#include "kernels/runtime/cuda/sort-keys.cuh"

namespace
{

constexpr int SHARED_CLASSES = 256, OVERLAP_BLOCKS = 1024;
enum {
    BOTH,
    ONLY_RESULT,
    ONLY_TRUTH,
    KINDS
};

/* A block's share stays under 2^32 for any box that fits in memory. */
__global__ void tally_overlaps(SlCountOverlaps job)
{
    __shared__ unsigned shared[SHARED_CLASSES * KINDS];
    for (int i = threadIdx.x; i < SHARED_CLASSES * KINDS; i += SL_BLOCK_THREADS)
        shared[i] = 0;
    __syncthreads();
    auto *counts = &job.overlaps->both;
    auto add = [&](int label, int kind) {
        if (label < SHARED_CLASSES)
            atomicAdd(&shared[label * KINDS + kind], 1);
        else
            sl_atomic_add(&counts[label * KINDS + kind], 1);
    };
    unsigned any[KINDS] = {};
#pragma unroll 4
    for (int64_t i = blockIdx.x * SL_BLOCK_THREADS + threadIdx.x; i < job.trial.count;
         i += OVERLAP_BLOCKS * SL_BLOCK_THREADS) {
        float result = job.trial.result[i], truth = sl_truth_at(&job.trial, i);
        if (result != result || truth != truth)
            continue;
        int own = sl_class_of(result, job.classes), other = sl_class_of(truth, job.classes);
        add(own, own == other ? BOTH : ONLY_RESULT);
        if (own != other)
            add(other, ONLY_TRUTH);
        any[BOTH] += result != 0 && truth != 0;
        any[ONLY_RESULT] += result != 0 && truth == 0;
        any[ONLY_TRUTH] += result == 0 && truth != 0;
    }
    for (int kind = 0; kind < KINDS; kind++)
        if (unsigned sum = sl_block_sum(any[kind]); threadIdx.x == 0)
            sl_atomic_add(&counts[(job.classes + 1) * KINDS + kind], sum);
    for (int i = threadIdx.x; i < SHARED_CLASSES * KINDS; i += SL_BLOCK_THREADS)
        if (shared[i] > 0)
            sl_atomic_add(&counts[i], shared[i]);
}

__global__ void split(SlSplitScores job)
{
    __shared__ unsigned block_counts[2];
    __shared__ unsigned long long block_starts[2];
    if (threadIdx.x < 2)
        block_counts[threadIdx.x] = 0;
    __syncthreads();
    uint32_t ranks[SL_ITEMS_PER_THREAD], offsets[SL_ITEMS_PER_THREAD];
    int kinds[SL_ITEMS_PER_THREAD];
    SL_FOR_EACH (i, job.trial.count) {
        float score = job.trial.result[i], truth = sl_truth_at(&job.trial, i);
        ranks[turn] = sl_score_rank(score);
        kinds[turn] = score == score && truth == truth ? truth == 0 : -1;
        if (kinds[turn] == 0)
            offsets[turn] = atomicAdd(&block_counts[0], 1);
        else if (kinds[turn] == 1)
            offsets[turn] = atomicAdd(&block_counts[1], 1);
    }
    __syncthreads();
    if (threadIdx.x < 2)
        block_starts[threadIdx.x] = atomicAdd((unsigned long long *)&job.scores.counts[threadIdx.x],
                                              block_counts[threadIdx.x]);
    __syncthreads();
    SL_FOR_EACH (i, job.trial.count) {
        if (kinds[turn] < 0)
            continue;
        int64_t place = block_starts[kinds[turn]] + offsets[turn];
        job.scores.ranks[kinds[turn] ? job.scores.capacity - 1 - place : place] = ranks[turn];
    }
}

__global__ void summarize(SlTraceRoc job, SlRocSummary *summary)
{
    unsigned long long wins = 0, distinct = 0;
    SL_FOR_EACH (i, job.positive_count + job.negative_count) {
        uint32_t rank;
        wins += i < job.positive_count ? sl_roc_wins(&job, i) : 0;
        distinct += sl_roc_takes(&job, i, false, &rank);
    }
    if (blockIdx.x == 0 && threadIdx.x < SL_ROC_RATES)
        summary->found[threadIdx.x] = sl_roc_found(&job, threadIdx.x);
    wins = sl_block_sum(wins);
    distinct = sl_block_sum(distinct);
    if (threadIdx.x == 0) {
        sl_atomic_add(&summary->wins, wins);
        sl_atomic_add(&summary->distinct, distinct);
    }
}

__global__ void list_points(SlTraceRoc job, SlRocSummary *summary, SlRocPoint *points)
{
    bool is_thinned = summary->distinct > SL_ROC_POINTS;
    SL_FOR_EACH (i, job.positive_count + job.negative_count)
        if (uint32_t rank; sl_roc_takes(&job, i, is_thinned, &rank))
            points[atomicAdd((unsigned long long *)&summary->point_count, 1)] =
                sl_roc_point(&job, rank);
}

} // namespace

SlStatus sl_cuda_count_overlaps(SlDevice *device, const SlCountOverlaps *job)
{
    return sl_cuda_launch(device, tally_overlaps, {OVERLAP_BLOCKS}, *job);
}

SlStatus sl_cuda_split_scores(SlDevice *device, const SlSplitScores *job)
{
    return sl_cuda_launch(device, split, sl_grid_for_each(job->trial.count), *job);
}

SlStatus sl_cuda_trace_roc(SlDevice *device, const SlTraceRoc *job)
{
    int64_t count = job->positive_count + job->negative_count;
    SL_SCRATCH ranks = {};
    SL_SCRATCH summary = {};
    SL_SCRATCH points = {};
    SL_TRY(sl_buffer_allocate(&ranks, device, count, sizeof(uint32_t)));
    SL_TRY(sl_cuda_allocate_zeros(&summary, device, 1, sizeof(SlRocSummary)));
    SL_TRY(sl_buffer_allocate(&points, device, SL_ROC_POINTS, sizeof(SlRocPoint)));
    SlTraceRoc sorted = *job;
    sorted.positives = (uint32_t *)ranks.data;
    sorted.negatives = sorted.positives + job->positive_count;
    SL_TRY(sl_cuda_sort_keys(device, job->positives, sorted.positives, (int)job->positive_count));
    SL_TRY(sl_cuda_sort_keys(device, job->negatives, sorted.negatives, (int)job->negative_count));
    auto *on_device = (SlRocSummary *)summary.data;
    SL_TRY(sl_cuda_launch(device, summarize, sl_grid_for_each(count), sorted, on_device));
    SL_TRY(sl_cuda_launch(device, list_points, sl_grid_for_each(count), sorted, on_device,
                          (SlRocPoint *)points.data));
    SL_TRY(sl_device_copy(device, job->summary, on_device, sizeof *on_device));
    return sl_device_copy(device, job->points, points.data,
                          job->summary->point_count * sizeof(SlRocPoint));
}
