#include "kernels/point/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_labels_to_float(SlDevice *device, const SlLabelsToFloat *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < job->count; i++)
        job->result[i] = (float)job->labels[i];
    return SL_OK;
}

SlStatus sl_cpu_float_to_labels(SlDevice *device, const SlFloatToLabels *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < job->count; i++)
        job->result[i] = sl_label_of_float(job->values[i]);
    return SL_OK;
}

SL_VECTORIZED static void mix_chunk(const SlMixPlanes *job, int64_t start, int count)
{
    float *result = job->result + start;
    if (job->planes == 0)
        memset(result, 0, (size_t)count * sizeof(float));
    for (int plane = 0; plane < job->planes; plane++) {
        const float *source = job->source + plane * job->pixels + start;
        float weight = job->weights[plane];
#pragma omp simd
        for (int i = 0; i < count; i++)
            result[i] = (plane > 0 ? result[i] : 0) + weight * source[i];
    }
}

SlStatus sl_cpu_mix_planes(SlDevice *device, const SlMixPlanes *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->pixels; start += SL_CPU_CHUNK)
        mix_chunk(job, start, sl_cpu_chunk_length(start, job->pixels));
    return SL_OK;
}

SL_VECTORIZED static SlRange range_of_chunk(const float *values, int count)
{
    enum {
        LANES = 16
    };
    float lows[LANES], highs[LANES];
    int bad[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++) {
        lows[lane] = INFINITY;
        highs[lane] = -INFINITY;
    }
    for (int start = 0; start < count; start += LANES) {
        int lanes = sl_min(LANES, count - start);
#pragma omp simd
        for (int lane = 0; lane < lanes; lane++) {
            bool is_finite = sl_is_finite(values[start + lane]);
            float value = is_finite ? values[start + lane] : NAN;
            lows[lane] = sl_minf(value, lows[lane]);
            highs[lane] = sl_maxf(value, highs[lane]);
            bad[lane] += !is_finite;
        }
    }
    SlRange range = {INFINITY, -INFINITY, 0};
    for (int lane = 0; lane < LANES; lane++)
        range = (SlRange){sl_minf(lows[lane], range.min), sl_maxf(highs[lane], range.max),
                          range.not_finite + bad[lane]};
    return range;
}

SlStatus sl_cpu_find_range(SlDevice *device, const SlFindRange *job)
{
    float low = INFINITY, high = -INFINITY;
    int64_t not_finite = 0, chunks = sl_divide_up(job->width, SL_CPU_CHUNK);
#pragma omp parallel for num_threads(device->threads) reduction(min : low) reduction(max : high)   \
    reduction(+ : not_finite)
    for (int64_t piece = 0; piece < job->rows * chunks; piece++) {
        int64_t start = piece % chunks * SL_CPU_CHUNK;
        SlRange range = range_of_chunk(job->source + piece / chunks * job->stride + start,
                                       sl_cpu_chunk_length(start, job->width));
        low = sl_minf(range.min, low);
        high = sl_maxf(range.max, high);
        not_finite += range.not_finite;
    }
    bool is_empty = low > high; /* clang's OpenMP starts from FLT_MAX, not from infinity */
    *job->range = (SlRange){is_empty ? INFINITY : low, is_empty ? -INFINITY : high, not_finite};
    return SL_OK;
}
