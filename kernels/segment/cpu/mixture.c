/* Works on blocks of samples, class by class, so that every inner loop runs along the samples. */
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/elementary.h"
#include "kernels/runtime/cpu/vector.h"
#include "kernels/segment/kernels.h"

/* The product of a block's normalisers, each at most 32, must fit a double. */
#define BLOCK 128
/* Vectors that are worked on together, to hide the latency of each. */
#define GROUP 4

typedef struct {
    _Alignas(64) float x[SL_MIXTURE_MAX_CHANNELS][BLOCK]; /* 0 where a sample is left out */
    float z[SL_MIXTURE_MAX_CHANNELS][BLOCK];
    /* log2 densities, then the densities over the greatest of them */
    float density[SL_MIXTURE_MAX_CLASSES][BLOCK];
    float is_valid[BLOCK], greatest[BLOCK], total[BLOCK];
    int32_t best[BLOCK];
} Block;

/* 2^x for x <= 0, to 2e-7; 0 far below, which keeps slow subnormal numbers out of the sums. */
SL_INLINE float power_of_two(float x)
{
    const float rounder = 0x1.8p23F + 127; /* leaves the nearest integer, biased, in the low bits */
    float bounded = sl_maxf(x, -80);
    union {
        float value;
        uint32_t bits;
    } scale = {bounded + rounder};
    float t = bounded - (scale.value - rounder);
    scale.bits <<= 23;
    /* Interpolates (2^t - 1) / t at the Chebyshev nodes of [-1/2, 1/2]. */
    float tail = 0.00961808256F + t * (0.00133908634F + t * 0.000154531629F);
    float series = 1 + t * (0.693147188F + t * (0.240226508F + t * (0.0555035711F + t * tail)));
    return x > -80 ? series * scale.value : 0;
}

SL_INLINE void load_block(Block *block, int channels, const float *samples, int64_t stride,
                          int count)
{
#pragma omp simd
    for (int i = 0; i < BLOCK; i++)
        block->is_valid[i] = i < count ? 1 : 0;
    for (int channel = 0; channel < channels; channel++) {
        float *x = block->x[channel];
        const float *source = samples + channel * stride;
#pragma omp simd
        for (int i = 0; i < count; i++) {
            block->is_valid[i] *= sl_is_finite(source[i]) ? 1.0F : 0.0F;
            x[i] = sl_is_finite(source[i]) ? source[i] : 0;
        }
        if (count < BLOCK)
            memset(x + count, 0, (size_t)(BLOCK - count) * sizeof(float));
    }
}

SL_INLINE const float *class_terms(const SlMixture *mixture, int64_t k)
{
    return mixture->terms + k * sl_mixture_terms(mixture->channels, mixture->is_full);
}

/* One channel of z, for the group of samples from `start`. */
SL_INLINE void whiten(SlVector z[GROUP], const Block *block, SlMixture mixture, const float *terms,
                      int row, int start)
{
    const float *mean = terms + 1, *weights = mean + mixture.channels;
    weights += mixture.is_full ? row * (row + 1) / 2 : 0;
    const SlVector *own = (const SlVector *)&block->x[row][start];
#pragma GCC unroll 4
    for (int k = 0; k < GROUP; k++)
        z[k] = weights[row] * (own[k] - mean[row]);
    for (int column = 0; mixture.is_full && column < row; column++) {
        const SlVector *x = (const SlVector *)&block->x[column][start];
#pragma GCC unroll 4
        for (int k = 0; k < GROUP; k++)
            z[k] += weights[column] * (x[k] - mean[column]);
    }
}

SL_INLINE void score_block(Block *block, SlMixture mixture)
{
    const SlVector least = (SlVector){0} - FLT_MAX;
    for (int start = 0; start < BLOCK; start += GROUP * SL_LANES) {
        SlVector greatest[GROUP] = {least, least, least, least};
        for (int index = 0; index < mixture.classes; index++) {
            const float *terms = class_terms(&mixture, index);
            SlVector level = terms[0] - (SlVector){0},
                     density[GROUP] = {level, level, level, level};
            for (int row = 0; row < mixture.channels; row++) {
                SlVector z[GROUP];
                whiten(z, block, mixture, terms, row, start);
#pragma GCC unroll 4
                for (int k = 0; k < GROUP; k++)
                    density[k] -= z[k] * z[k];
            }
#pragma GCC unroll 4
            for (int k = 0; k < GROUP; k++) {
                ((SlVector *)&block->density[index][start])[k] = sl_max_lanes(density[k], least);
                greatest[k] = sl_max_lanes(density[k], greatest[k]);
            }
        }
#pragma GCC unroll 4
        for (int k = 0; k < GROUP; k++)
            ((SlVector *)&block->greatest[start])[k] = greatest[k];
    }
}

/* The first of the classes that tie. */
SL_INLINE void find_best(Block *block, int classes)
{
    memset(block->best, 0, sizeof block->best);
    for (int k = classes - 1; k >= 0; k--) {
#pragma omp simd
        for (int i = 0; i < BLOCK; i++)
            block->best[i] = block->density[k][i] == block->greatest[i] ? k : block->best[i];
    }
}

SL_INLINE void exponentiate_block(Block *block, int classes)
{
    memset(block->total, 0, sizeof block->total);
    for (int k = 0; k < classes; k++) {
        float *density = block->density[k];
#pragma omp simd
        for (int i = 0; i < BLOCK; i++) {
            density[i] = power_of_two(density[i] - block->greatest[i]);
            block->total[i] += density[i];
        }
    }
}

SL_INLINE double sum_group(const SlVector parts[GROUP])
{
    SlVector sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    sum += __builtin_shufflevector(sum, sum, 4, 5, 6, 7, 0, 1, 2, 3);
    sum += __builtin_shufflevector(sum, sum, 2, 3, 0, 1, 6, 7, 4, 5);
    return sum[0] + sum[1];
}

SL_INLINE double dot_block(const float *a, const float *b)
{
    SlVector sums[GROUP] = {0};
#pragma GCC unroll 16
    for (int i = 0; i < BLOCK / SL_LANES; i++)
        sums[i % GROUP] += ((const SlVector *)a)[i] * ((const SlVector *)b)[i];
    return sum_group(sums);
}

SL_INLINE void add_class_moments(Block *block, SlMixture mixture, int index, double *sums)
{
    const float *terms = class_terms(&mixture, index);
    _Alignas(64) float share[BLOCK], weighted[BLOCK];
    SlVector shares[GROUP] = {0};
#pragma GCC unroll 16
    for (int i = 0; i < BLOCK / SL_LANES; i++)
        shares[i % GROUP] += ((SlVector *)share)[i] =
            ((SlVector *)block->density[index])[i] * ((SlVector *)block->total)[i];
    sums[0] += sum_group(shares);

    double *products = sums + 1 + mixture.channels;
    for (int row = 0; row < mixture.channels; row++) {
        SlVector firsts[GROUP] = {0}, seconds[GROUP] = {0}, z[GROUP];
#pragma GCC unroll 4
        for (int start = 0; start < BLOCK; start += GROUP * SL_LANES) {
            whiten(z, block, mixture, terms, row, start);
#pragma GCC unroll 4
            for (int k = 0; k < GROUP; k++) {
                SlVector product = ((SlVector *)&share[start])[k] * z[k];
                firsts[k] += product;
                seconds[k] += product * z[k];
                if (mixture.is_full) {
                    ((SlVector *)&weighted[start])[k] = product;
                    ((SlVector *)&block->z[row][start])[k] = z[k];
                }
            }
        }
        sums[1 + row] += sum_group(firsts);
        for (int column = 0; mixture.is_full && column < row; column++)
            *products++ += dot_block(weighted, block->z[column]);
        *products++ += sum_group(seconds);
    }
}

/* `is_full` is the mixture's own, as a constant that compiles the loops for that kind alone. */
SL_INLINE void add_block_moments(Block *block, SlMixture mixture, bool is_full, double *sums)
{
    mixture.is_full = is_full;
    int64_t terms = sl_mixture_terms(mixture.channels, is_full);
    score_block(block, mixture);
    exponentiate_block(block, mixture.classes);
    double product = 1, exponents = 0;
#pragma omp simd reduction(* : product) reduction(+ : exponents)
    for (int i = 0; i < BLOCK; i++) {
        product *= 1 + block->is_valid[i] * (block->total[i] - 1);
        exponents += block->is_valid[i] * block->greatest[i];
        block->total[i] = block->is_valid[i] / block->total[i];
    }
    sums[mixture.classes * terms] += exponents + log2(product);
    for (int k = 0; k < mixture.classes; k++)
        add_class_moments(block, mixture, k, sums + k * terms);
}

SL_VECTORIZED static void add_moments(const SlMixtureMoments *job, int64_t start, int64_t end,
                                      double *sums)
{
    Block block;
    for (; start < end; start += BLOCK) {
        load_block(&block, job->mixture.channels, job->samples + start, job->count,
                   sl_min(BLOCK, sl_cpu_chunk_length(start, end)));
        if (job->mixture.is_full)
            add_block_moments(&block, job->mixture, true, sums);
        else
            add_block_moments(&block, job->mixture, false, sums);
    }
}

SL_INLINE void add_weighted_block(Block *block, SlMixture mixture, bool is_full, double *sums)
{
    mixture.is_full = is_full;
    int64_t terms = sl_mixture_terms(mixture.channels, is_full);
    score_block(block, mixture);
    exponentiate_block(block, mixture.classes);
    double likelihood = 0;
#pragma omp simd reduction(+ : likelihood)
    for (int i = 0; i < BLOCK; i++) {
        float density = block->greatest[i] + sl_log(block->total[i]) * (float)(1 / SL_LN_2);
        likelihood += (double)block->is_valid[i] * density;
        block->total[i] = block->is_valid[i] / block->total[i];
    }
    sums[mixture.classes * terms] += likelihood;
    for (int k = 0; k < mixture.classes; k++)
        add_class_moments(block, mixture, k, sums + k * terms);
}

SL_VECTORIZED static void add_weighted_moments(const SlMixtureMoments *job, const float *weights)
{
    Block block;
    for (int64_t start = 0; start < job->count; start += BLOCK) {
        int count = sl_min(BLOCK, sl_cpu_chunk_length(start, job->count));
        load_block(&block, job->mixture.channels, job->samples + start, job->count, count);
        memcpy(block.is_valid, weights + start, (size_t)count * sizeof *weights);
        if (job->mixture.is_full)
            add_weighted_block(&block, job->mixture, true, job->sums);
        else
            add_weighted_block(&block, job->mixture, false, job->sums);
    }
}

void sl_add_weighted_moments(const SlMixtureMoments *job, const float *weights)
{
    add_weighted_moments(job, weights);
}

SlStatus sl_cpu_mixture_moments(SlDevice *device, const SlMixtureMoments *job)
{
    enum {
        MAX_PIECES = 256
    };
    int64_t length =
        job->mixture.classes * sl_mixture_terms(job->mixture.channels, job->mixture.is_full) + 1;
    int64_t stride = sl_divide_up(length, 8) * 8; /* whole cache lines */
    int64_t piece_size = sl_divide_up(job->count, (int64_t)MAX_PIECES * 32 * BLOCK) * 32 * BLOCK;
    int64_t pieces = sl_divide_up(job->count, piece_size);
    SL_SCRATCH partial = {0};
    SL_TRY(sl_buffer_allocate(&partial, device, pieces * stride, sizeof(double)));
    double *sums = memset(partial.data, 0, partial.bytes);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t piece = 0; piece < pieces; piece++)
        if (!sl_device_is_cancelled(device))
            add_moments(job, piece * piece_size,
                        piece + 1 < pieces ? (piece + 1) * piece_size : job->count,
                        sums + piece * stride);
    memset(job->sums, 0, (size_t)length * sizeof(double));
    for (int64_t piece = 0; piece < pieces; piece++)
        for (int64_t i = 0; i < length; i++)
            job->sums[i] += sums[piece * stride + i];
    return sl_cpu_outcome(device);
}

SL_INLINE void store_block(const SlMixtureApply *job, Block *block, int64_t start, int count)
{
    const SlMixture *mixture = &job->mixture;
    float *result = (float *)job->result + start;
    const float *is_valid = block->is_valid;
    if (job->output == SL_MIXTURE_POSTERIOR || job->output == SL_MIXTURE_SCORE)
        exponentiate_block(block, mixture->classes);
    else
        find_best(block, mixture->classes);
    switch (job->output) {
    case SL_MIXTURE_LABELS:
#pragma omp simd
        for (int i = 0; i < BLOCK; i++)
            block->best[i] = is_valid[i] > 0 ? block->best[i] : 0;
        memcpy(result, block->best, (size_t)count * sizeof *block->best);
        break;
    case SL_MIXTURE_MEAN_COLOR:
        for (int channel = 0; channel < mixture->channels; channel++, result += job->count)
            for (int i = 0; i < count; i++)
                result[i] =
                    is_valid[i] > 0 ? class_terms(mixture, block->best[i])[1 + channel] : NAN;
        break;
    case SL_MIXTURE_POSTERIOR:
        for (int k = 0; k < mixture->classes; k++, result += job->count)
            for (int i = 0; i < count; i++)
                result[i] = is_valid[i] > 0 ? block->density[k][i] / block->total[i] : NAN;
        break;
    case SL_MIXTURE_SCORE:
        for (int i = 0; i < count; i++)
            result[i] = is_valid[i] > 0
                            ? -(float)SL_LN_2 * (block->greatest[i] + log2f(block->total[i]))
                            : NAN;
        break;
    }
}

SL_VECTORIZED static void apply_chunk(const SlMixtureApply *job, int64_t start, int64_t end)
{
    Block block;
    for (; start < end; start += BLOCK) {
        int count = sl_min(BLOCK, (int)(end - start));
        load_block(&block, job->mixture.channels, job->samples + start, job->count, count);
        score_block(&block, job->mixture);
        store_block(job, &block, start, count);
    }
}

SlStatus sl_cpu_mixture_apply(SlDevice *device, const SlMixtureApply *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        if (!sl_device_is_cancelled(device))
            apply_chunk(job, start, start + sl_cpu_chunk_length(start, job->count));
    return sl_cpu_outcome(device);
}
