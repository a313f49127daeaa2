#include "core/ops/common/histogram-bins.h"
#include "kernels/point/kernels.h"

static void find_ends(SlRange range, double *low, double *high)
{
    *low = range.min <= range.max ? range.min : 0;
    *high = fmax(range.max, *low);
    double widening = *low < *high ? 0 : fmax(0.5, fabs(*low) / 1024);
    *low -= widening;
    *high += widening;
}

SlBins sl_bins_over(SlRange range, int count)
{
    double low, high;
    find_ends(range, &low, &high);
    return (SlBins){NULL, count, (float)low, (float)high,
                    (float)fmin(count / (high - low), FLT_MAX)};
}

SlStatus sl_bins_make(SlRun *run, SlRange range, int count, SlBuffer *edges, SlBins *bins)
{
    double low, high;
    find_ends(range, &low, &high);
    g_autofree float *values = g_new(float, count + 1);
    for (int i = 0; i <= count; i++)
        values[i] = (float)(low + (high - low) * i / count);
    SL_TRY(sl_buffer_upload(edges, run->device, values, count + 1, sizeof(float)));
    *bins = sl_bins_over(range, count);
    bins->edges = edges->data;
    return SL_OK;
}

SlStatus sl_allocate_counts(SlRun *run, int64_t count, SlBuffer *counts)
{
    SL_TRY(sl_buffer_allocate(counts, run->device, count, sizeof(uint64_t)));
    /* The float 0 has no bit set. */
    return SL_KERNEL(run, mix_planes,
                     &(SlMixPlanes){counts->data, counts->data, 2 * count, 0, NULL});
}

static SlStatus count_planes(SlRun *run, const SlVoxels *voxels, SlCountTiles job)
{
    SlExtent extent = voxels->extent;
    int64_t pixels = sl_extent_pixels(extent);
    bool is_dense = voxels->stride == pixels && !voxels->mask && !voxels->holds_labels;
    int64_t batch = is_dense ? MAX(SL_MAX_PLANE_PIXELS / pixels, 1) : 1;
    SL_SCRATCH plane = {0};
    if (voxels->mask || voxels->holds_labels)
        SL_TRY(sl_buffer_allocate(&plane, run->device, pixels, sizeof(float)));
    for (int64_t z = 0; z < extent.depth; z += batch) {
        job.source = (const float *)voxels->values + z * voxels->stride;
        job.width = job.tile_width = extent.width;
        job.height = job.tile_height = extent.height * (int)MIN(batch, extent.depth - z);
        if (voxels->holds_labels) {
            SL_TRY(SL_KERNEL(run, labels_to_float,
                             &(SlLabelsToFloat){(const uint32_t *)job.source, plane.data, pixels}));
            job.source = plane.data;
        }
        if (voxels->mask) {
            SL_TRY(SL_KERNEL(run, blank_invalid,
                             &(SlBlankInvalid){.source = job.source,
                                               .valid = voxels->mask + z * voxels->mask_stride,
                                               .result = plane.data,
                                               .slices = 1,
                                               .channels = 1,
                                               .pixels = (int)pixels,
                                               .filling = NAN}));
            job.source = plane.data;
        }
        SL_TRY(SL_KERNEL(run, count_tiles, &job));
    }
    return SL_OK;
}

/* A further bin at each end takes what lies beyond. */
SlStatus sl_count_in_bins(SlRun *run, const SlVoxels *voxels, double low, double high, int count,
                          int64_t *counts)
{
    double width = (high - low) / count;
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, count + 3));
    for (int i = 0; i < count; i++)
        values[i + 1] = (float)(low + i * width);
    values[0] = -INFINITY;
    values[count + 1] = nextafterf((float)high, INFINITY);
    values[count + 2] = INFINITY;
    SL_SCRATCH edges = {0};
    SL_SCRATCH counted = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sl_buffer_upload(&edges, run->device, values, count + 3, sizeof(float)));
    SL_TRY(sl_allocate_counts(run, count + 2, &counted));
    SlBins bins = {edges.data, count + 2, (float)fmax(low - width, -FLT_MAX),
                   (float)fmin(high + width, FLT_MAX), (float)fmin(1 / width, FLT_MAX)};
    SL_TRY(count_planes(run, voxels, (SlCountTiles){.bins = bins, .counts = counted.data}));
    const void *found = counted.data;
    SL_TRY(sl_run_bring_to_host(run, &found, 2 * ((int64_t)count + 2), &on_host));
    for (int i = 0; i < count; i++)
        counts[i] += ((const int64_t *)found)[i + 1];
    return SL_OK;
}
