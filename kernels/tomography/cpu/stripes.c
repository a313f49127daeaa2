#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/vector.h"
#include "kernels/tomography/kernels.h"

SL_VECTORIZED static bool has_gaps(const float *row, const uint8_t *is_dead, int bins)
{
    int count = 0;
#pragma omp simd reduction(+ : count)
    for (int bin = 0; bin < bins; bin++)
        count += !sl_is_finite(row[bin]);
    return count > 0 || (is_dead && memchr(is_dead, 1, (size_t)bins));
}

SlStatus sl_cpu_fill_gaps(SlDevice *device, const SlFillGaps *job)
{
    SlSinogramShape shape = job->shape;
    int64_t filled = 0, empty_rows = 0;
#pragma omp parallel for num_threads(device->threads) reduction(+ : filled, empty_rows)
    for (int64_t index = 0; index < (int64_t)shape.angles * shape.sinograms; index++) {
        int64_t column = index % shape.sinograms * shape.bins;
        int64_t start = index / shape.sinograms * shape.stride + column;
        const float *row = job->source + start;
        const uint8_t *is_dead = job->is_dead ? job->is_dead + column : NULL;
        memcpy(job->result + start, row, (size_t)shape.bins * sizeof *row);
        if (!has_gaps(row, is_dead, shape.bins))
            continue;
        for (int bin = 0; bin < shape.bins; bin++) {
            if (!sl_is_gap(row, is_dead, bin))
                continue;
            int length = sl_fill_gap(row, is_dead, shape.bins, bin, job->result + start);
            filled += length < shape.bins ? length : 0;
            empty_rows += length == shape.bins;
            bin += length;
        }
    }
    if (job->counts)
        *job->counts = (SlGapCounts){filled, empty_rows};
    return SL_OK;
}

#define STRIP_WIDTH 256

SL_VECTORIZED static void sum_roughness(const SlColumnRoughness *job, int left)
{
    int count = sl_min(STRIP_WIDTH, sl_column_count(job->shape) - left);
    double sums[STRIP_WIDTH] = {0};
    for (int angle = 0; angle < job->shape.angles; angle++) {
        int64_t offsets[SL_ROUGHNESS_ANGLES];
        sl_roughness_offsets(job->shape, angle, offsets);
#pragma omp simd
        for (int i = 0; i < count; i++)
            sums[i] += sl_roughness_term(job->source + left + i, offsets);
    }
    for (int i = 0; i < count; i++)
        job->sums[left + i] = sums[i] / SL_ROUGHNESS_ANGLES;
}

SlStatus sl_cpu_column_roughness(SlDevice *device, const SlColumnRoughness *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int left = 0; left < sl_column_count(job->shape); left += STRIP_WIDTH)
        sum_roughness(job, left);
    return SL_OK;
}

/* Ranks that slide together: a cache line of each column. */
#define RANKS 16
#define VECTORS (RANKS / SL_LANES)
#define PREFETCHED_COLUMNS 8

typedef struct {
    SlVector parts[VECTORS];
} Ranks;

SL_INLINE void copy_ranks(void *to, const void *from, int count)
{
    if (count == RANKS)
        memcpy(to, from, sizeof(Ranks));
    else
        memcpy(to, from, (size_t)count * sizeof(float));
}

/* `window` ends with one more entry, which stays INFINITY. */
SL_INLINE void slide(Ranks *window, int length, const Ranks *leaving, const Ranks *entering)
{
    SlVector gone[VECTORS], carried[VECTORS];
#pragma GCC unroll 2
    for (int k = 0; k < VECTORS; k++) {
        gone[k] = leaving->parts[k];
        carried[k] = entering->parts[k];
    }
    for (int i = 0; i < length; i++) {
#pragma GCC unroll 2
        for (int k = 0; k < VECTORS; k++) {
            SlVector own = window[i].parts[k];
            SlVector kept = sl_if_less(own, gone[k], own, window[i + 1].parts[k]);
            window[i].parts[k] = sl_min_lanes(kept, carried[k]);
            carried[k] = sl_max_lanes(kept, carried[k]);
        }
    }
}

SL_VECTORIZED static void slide_ranks(const SlMedianOfColumns *job, int64_t start, int ranks)
{
    _Alignas(64) Ranks window[SL_STRIPES_MAX_WINDOW + 1];
    Ranks leaving, entering = {0};
    for (int k = 0; k < VECTORS; k++)
        leaving.parts[k] = entering.parts[k] + INFINITY;
    for (int i = 0; i <= job->window; i++)
        window[i] = leaving;

    const float *sorted = job->sorted + start;
    int64_t angles = job->shape.angles;
    int bins = job->shape.bins, ahead = (job->window - 1) / 2;
    for (int bin = 1 - job->window; bin < bins; bin++) {
        int enters = sl_border_index(bin + ahead, bins, SL_BORDER_REFLECT);
        int leaves = sl_border_index(bin + ahead - job->window, bins, SL_BORDER_REFLECT);
        int64_t later = sl_min(enters + PREFETCHED_COLUMNS, bins - 1) * angles;
        __builtin_prefetch(sorted + later);
        __builtin_prefetch(job->result + start + later, 1);
        copy_ranks(&entering, sorted + enters * angles, ranks);
        if (bin > 0)
            copy_ranks(&leaving, sorted + leaves * angles, ranks);
        slide(window, job->window, &leaving, &entering);
        if (bin >= 0)
            copy_ranks(job->result + start + bin * angles, &window[job->window / 2], ranks);
    }
}

SlStatus sl_cpu_median_of_columns(SlDevice *device, const SlMedianOfColumns *job)
{
    SlSinogramShape shape = job->shape;
    int64_t groups = sl_divide_up(shape.angles, RANKS);
    SL_PARALLEL_FOR(device, 2)
    for (int64_t piece = 0; piece < shape.sinograms * groups; piece++) {
        int rank = (int)(piece % groups) * RANKS;
        if (!sl_device_is_cancelled(device))
            slide_ranks(job, piece / groups * shape.bins * shape.angles + rank,
                        sl_min(RANKS, shape.angles - rank));
    }
    return sl_cpu_outcome(device);
}

SL_VECTORIZED static double sum_finite(const float *values, int count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += sl_is_finite(values[i]) ? values[i] : 0.0F;
    return sum;
}

SlStatus sl_cpu_trimmed_sums(SlDevice *device, const SlTrimmedSums *job)
{
    int angles = job->shape.angles;
    SL_PARALLEL_FOR(device, 64)
    for (int64_t column = 0; column < sl_column_count(job->shape); column++)
        job->sums[column] =
            sum_finite(job->sorted + column * angles + job->trimmed, angles - 2 * job->trimmed);
    return SL_OK;
}

SL_VECTORIZED static void scale(float *values, int count, float gain)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        values[i] *= gain;
}

SlStatus sl_cpu_level_columns(SlDevice *device, const SlLevelColumns *job)
{
    int angles = job->shape.angles;
    SL_PARALLEL_FOR(device, 64)
    for (int64_t column = 0; column < sl_column_count(job->shape); column++) {
        float *sorted = job->sorted + column * angles;
        if (job->gains[column] == 0)
            memcpy(sorted, job->substitutes + column * angles, (size_t)angles * sizeof *sorted);
        else
            scale(sorted, angles, job->gains[column]);
    }
    return SL_OK;
}

SlStatus sl_cpu_segment_means(SlDevice *device, const SlSegmentMeans *job)
{
    int64_t columns = sl_column_count(job->shape);
    SL_PARALLEL_FOR(device, 256)
    for (int64_t i = 0; i < job->segments * columns; i++)
        job->means[i] = sl_segment_mean(job, (int)(i / columns), (int)(i % columns));
    return SL_OK;
}

SL_VECTORIZED static void limit_row(SlLimitCorrection job, int angle)
{
    float *row = job.filtered + (int64_t)angle * sl_column_count(job.shape);
    for (int column = 0; column < sl_column_count(job.shape); column++)
        row[column] = sl_limit_correction(&job, angle, column);
}

SlStatus sl_cpu_limit_correction(SlDevice *device, const SlLimitCorrection *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int angle = 0; angle < job->shape.angles; angle++)
        limit_row(*job, angle);
    return SL_OK;
}
