#include "kernels/measure/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

static void add_run(const SlCountOverlaps *job, float result, float truth, uint64_t length)
{
    if (result != result || truth != truth)
        return;
    int own = sl_class_of(result, job->classes), other = sl_class_of(truth, job->classes);
    sl_atomic_add(own == other ? &job->overlaps[own].both : &job->overlaps[own].only_result,
                  length);
    if (own != other)
        sl_atomic_add(&job->overlaps[other].only_truth, length);
    SlOverlap *any = &job->overlaps[job->classes + 1];
    if (result != 0 || truth != 0)
        sl_atomic_add(result == 0  ? &any->only_truth
                      : truth == 0 ? &any->only_result
                                   : &any->both,
                      length);
}

/* Segmentations come in long runs, so the shared counts are seldom touched. */
SlStatus sl_cpu_count_overlaps(SlDevice *device, const SlCountOverlaps *job)
{
    const SlTrial trial = job->trial;
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < trial.count; start += SL_CPU_CHUNK) {
        int64_t end = start + sl_cpu_chunk_length(start, trial.count);
        for (int64_t first = start, next = start; first < end; first = next) {
            float result = trial.result[first], truth = sl_truth_at(&trial, first);
            next++;
            while (next < end && trial.result[next] == result && sl_truth_at(&trial, next) == truth)
                next++;
            add_run(job, result, truth, next - first);
        }
    }
    return SL_OK;
}

SlStatus sl_cpu_split_scores(SlDevice *device, const SlSplitScores *job)
{
    (void)device;
    SlScores scores = job->scores;
    for (int64_t i = 0; i < job->trial.count; i++) {
        float score = job->trial.result[i], truth = sl_truth_at(&job->trial, i);
        if (score == score && truth == truth)
            scores.ranks[truth != 0 ? scores.counts[0]++ : scores.capacity - ++scores.counts[1]] =
                sl_score_rank(score);
    }
    return SL_OK;
}

static void radix_sort(uint32_t *ranks, uint32_t *spare, int64_t count)
{
    uint32_t *from = ranks, *to = spare;
    for (int shift = 0; shift < 32; shift += DIGIT_BITS) {
        int64_t places[DIGITS + 1] = {0};
        for (int64_t i = 0; i < count; i++)
            places[(from[i] >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (int64_t i = 0; i < count; i++)
            to[places[(from[i] >> shift) % DIGITS]++] = from[i];
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
    memcpy(ranks, spare, count * sizeof *ranks); /* after an odd number of passes */
}

SlStatus sl_cpu_trace_roc(SlDevice *device, const SlTraceRoc *job)
{
    int64_t count = job->positive_count + job->negative_count;
    SL_SCRATCH spare = {0};
    SL_TRY(sl_buffer_allocate(&spare, device, count, sizeof(uint32_t)));
    SL_PARALLEL_FOR(device, 1)
    for (int kind = 0; kind < 2; kind++)
        radix_sort(kind ? job->negatives : job->positives,
                   (uint32_t *)spare.data + kind * job->positive_count,
                   kind ? job->negative_count : job->positive_count);

    uint64_t wins = 0, distinct = 0;
#pragma omp parallel for num_threads(device->threads) reduction(+ : wins, distinct)
    for (int64_t i = 0; i < count; i++) {
        uint32_t rank;
        wins += i < job->positive_count ? sl_roc_wins(job, i) : 0;
        distinct += sl_roc_takes(job, i, false, &rank);
    }
    *job->summary = (SlRocSummary){.wins = wins, .distinct = distinct};
    for (int rate = 0; rate < SL_ROC_RATES; rate++)
        job->summary->found[rate] = sl_roc_found(job, rate);
    for (int64_t i = 0; i < count; i++) {
        uint32_t rank;
        if (sl_roc_takes(job, i, distinct > SL_ROC_POINTS, &rank))
            job->points[job->summary->point_count++] = sl_roc_point(job, rank);
    }
    return sl_cpu_outcome(device);
}
