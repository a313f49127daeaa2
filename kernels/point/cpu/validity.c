#include "kernels/point/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SL_VECTORIZED static void restrict_chunk(SlRestrictValid job, int64_t slice, int start, int count)
{
    float *result = job.result + slice * job.rows * job.width;
    /* The usual case gets a loop without branches. */
    if (job.test == SL_VALID_FINITE && job.channels == 1 && !job.before) {
        const float *values = job.tested + slice * job.tested_stride;
#pragma omp simd
        for (int pixel = start; pixel < start + count; pixel++)
            result[pixel] = sl_is_finite(values[pixel]) ? 1.0F : 0.0F;
        return;
    }
    for (int pixel = start; pixel < start + count; pixel++)
        result[pixel] = sl_restricted_at(&job, slice, pixel);
}

SlStatus sl_cpu_restrict_valid(SlDevice *device, const SlRestrictValid *job)
{
    int64_t pixels = (int64_t)job->rows * job->width, chunks = sl_divide_up(pixels, SL_CPU_CHUNK);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t i = 0; i < job->slices * chunks; i++) {
        int64_t start = i % chunks * SL_CPU_CHUNK;
        restrict_chunk(*job, i / chunks, (int)start, sl_cpu_chunk_length(start, pixels));
    }
    return SL_OK;
}

SL_VECTORIZED static void blank_chunk(SlBlankInvalid job, int64_t plane, int start, int count)
{
#pragma omp simd
    for (int pixel = start; pixel < start + count; pixel++)
        job.result[plane * job.pixels + pixel] = sl_blanked_at(&job, plane, pixel);
}

SlStatus sl_cpu_blank_invalid(SlDevice *device, const SlBlankInvalid *job)
{
    int64_t chunks = sl_divide_up(job->pixels, SL_CPU_CHUNK);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t i = 0; i < job->slices * job->channels * chunks; i++) {
        int64_t start = i % chunks * SL_CPU_CHUNK;
        blank_chunk(*job, i / chunks, (int)start, sl_cpu_chunk_length(start, job->pixels));
    }
    return SL_OK;
}

SL_VECTORIZED static void pack_row(SlPackValid job, int64_t row)
{
    int words = (job.width + 31) / 32;
    /* Whole words get a loop of a fixed length. */
    for (int word = 0; word < job.width / 32; word++) {
        const float *valid = job.valid + row * job.width + (int64_t)32 * word;
        uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
        for (int bit = 0; bit < 32; bit++)
            bits |= (valid[bit] != 0 ? 1U : 0U) << bit;
        job.words[row * words + word] = bits;
    }
    if (job.width % 32)
        job.words[(row + 1) * words - 1] = sl_packed_word(&job, row, words - 1);
}

SlStatus sl_cpu_pack_valid(SlDevice *device, const SlPackValid *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int64_t row = 0; row < job->rows; row++)
        pack_row(*job, row);
    return SL_OK;
}
