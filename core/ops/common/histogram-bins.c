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
