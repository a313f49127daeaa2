#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

/* A tile reads few rows of the source at any angle. */
#define TILE_SIDE 32

SL_VECTORIZED static void warp_band(const SlWarpAffine *shared, int64_t plane, int top)
{
    const SlWarpAffine job = *shared; /* a copy that the stores below cannot alias */
    const float *source = job.source + plane * job.width * job.height;
    for (int left = 0; left < job.result_width; left += TILE_SIDE) {
        for (int y = top; y < sl_min(top + TILE_SIDE, job.result_height); y++) {
            float *row = job.result + (plane * job.result_height + y) * job.result_width;
            for (int x = left; x < sl_min(left + TILE_SIDE, job.result_width); x++)
                row[x] = sl_affine_sample(&job, source, x, y);
        }
    }
}

SlStatus sl_cpu_warp_affine(SlDevice *device, const SlWarpAffine *job)
{
    int64_t bands = sl_divide_up(job->result_height, TILE_SIDE);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t band = 0; band < job->planes * bands; band++)
        warp_band(job, band / bands, (int)(band % bands) * TILE_SIDE);
    return SL_OK;
}

/* Slice after slice over a chunk, which reads the memory in order. */
SL_VECTORIZED static void reduce_chunk(const SlReduceSlices *job, int64_t start, int length)
{
    double *totals = job->totals + start;
    for (int i = 0; job->starts && i < length; i++)
        totals[i] = job->source[start + i];
    for (int64_t slice = job->starts; slice < job->slices; slice++) {
        const float *values = job->source + slice * job->count + start;
        SlReduction reduction = job->reduction;
#pragma omp simd
        for (int i = 0; i < length; i++)
            totals[i] = sl_reduce(reduction, totals[i], values[i]);
    }
    for (int i = 0; i < length; i++)
        job->result[start + i] = (float)(totals[i] / job->divisor);
}

SlStatus sl_cpu_reduce_slices(SlDevice *device, const SlReduceSlices *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        reduce_chunk(job, start, sl_cpu_chunk_length(start, job->count));
    return SL_OK;
}

SlStatus sl_cpu_bin_pixels(SlDevice *device, const SlBinPixels *job)
{
    int width = job->width / job->factor_x, height = job->height / job->factor_y;
    SL_PARALLEL_FOR(device, 8)
    for (int64_t row = 0; row < job->result_slices * job->channels * height; row++)
        for (int x = 0; x < width; x++)
            job->result[row * width + x] = sl_bin_sample(job, row / height, x, (int)(row % height));
    return SL_OK;
}

SlStatus sl_cpu_ring_sums(SlDevice *device, const SlRingSums *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int64_t i = 0; i < job->rings; i++) {
        SlRingTotal total = {0};
        for (int y = 0; y < job->height; y++)
            sl_add_ring_row(job, job->first_ring + (int)i, y, &total);
        job->totals[i] = total;
    }
    return SL_OK;
}
