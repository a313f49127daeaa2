#include "kernels/measure/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

/* Pixels whose values stay in the cache for a second look. */
#define PIECE 4096

SL_VECTORIZED static SlSummary summarize_piece(const SlSummarize *job, int64_t z, int start)
{
    const SlVoxels voxels = job->voxels;
    int end = sl_min(start + PIECE, sl_extent_pixels(voxels.extent)), count = 0;
    SlSummary summary = sl_summary_empty();
    double values[PIECE];
    for (int pixel = start; pixel < end; pixel++) {
        double value = sl_voxel_value(&voxels, z, pixel);
        bool is_inside = sl_voxel_is_inside(&voxels, z, pixel), is_finite = fabs(value) <= DBL_MAX;
        summary.not_finite += is_inside && !is_finite;
        values[count] = value;
        count += is_inside && is_finite;
    }
    double sum = 0, squares = 0, low = INFINITY, high = -INFINITY;
    int64_t of_class = 0, fractional = 0, counted_class = job->counted_class;
#pragma omp simd reduction(+ : sum, of_class, fractional) reduction(min : low) reduction(max : high)
    for (int i = 0; i < count; i++) {
        sum += values[i];
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
        of_class += sl_is_of_class(values[i], counted_class);
        fractional += values[i] != floor(values[i]);
    }
    double mean = sum / sl_max(count, 1);
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (SlSummary){count, of_class, fractional, summary.not_finite, sum, squares, low, high};
}

SlStatus sl_cpu_summarize_slices(SlDevice *device, const SlSummarize *job)
{
    int64_t per_slice = sl_divide_up(sl_extent_pixels(job->voxels.extent), PIECE);
    int64_t pieces = per_slice * job->voxels.extent.depth;
    SL_SCRATCH storage = {0};
    SL_TRY(sl_buffer_allocate(&storage, device, pieces, sizeof(SlSummary)));
    SlSummary *parts = storage.data;
    SL_PARALLEL_FOR(device, 4)
    for (int64_t i = 0; i < pieces; i++)
        parts[i] = summarize_piece(job, i / per_slice, (int)(i % per_slice) * PIECE);
    sl_summary_gather(job, parts, per_slice);
    return SL_OK;
}

SlStatus sl_cpu_count_bins(SlDevice *device, const SlCountBins *job)
{
    int pixels = sl_extent_pixels(job->voxels.extent);
    int64_t per_slice = sl_divide_up(pixels, SL_CPU_CHUNK);
    float density = sl_bin_density(job->edges);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t i = 0; i < per_slice * job->voxels.extent.depth; i++) {
        const SlVoxels voxels = job->voxels;
        int64_t z = i / per_slice;
        int start = (int)(i % per_slice) * SL_CPU_CHUNK, end = sl_min(start + SL_CPU_CHUNK, pixels);
        int counts[1 + SL_HISTOGRAM_BINS] = {0};
        for (int pixel = start; pixel < end; pixel++)
            counts[1 + sl_voxel_bin(&voxels, z, pixel, job->edges, density)]++;
#pragma omp critical
        for (int bin = 0; bin < SL_HISTOGRAM_BINS; bin++)
            job->counts[bin] += counts[1 + bin];
    }
    return SL_OK;
}

SL_VECTORIZED static void threshold_row(SlApplyThreshold job, int64_t row)
{
    SlExtent extent = job.voxels.extent;
    int64_t z = row / extent.height;
    int start = (int)(row % extent.height) * extent.width;
    float *result = job.result + row * extent.width;
    float value = (float)job.value;
    if (job.voxels.holds_labels || job.voxels.mask || value != job.value) {
        for (int x = 0; x < extent.width; x++)
            result[x] = sl_threshold_at(&job, z, start + x);
        return;
    }
    const float *source = (const float *)job.voxels.values + z * job.voxels.stride + start;
    float if_above = job.is_inverted ? 0 : 1;
#pragma omp simd
    for (int x = 0; x < extent.width; x++)
        result[x] = source[x] > value ? if_above : source[x] <= value ? 1 - if_above : 0;
}

SlStatus sl_cpu_apply_threshold(SlDevice *device, const SlApplyThreshold *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int64_t row = 0; row < job->voxels.extent.depth * job->voxels.extent.height; row++)
        threshold_row(*job, row);
    return SL_OK;
}
