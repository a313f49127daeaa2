#include "core/ops/common/gaps.h"

#include "core/ops/common/filtering.h"
#include "core/ops/common/selection.h"
#include "kernels/filter/kernels.h"
#include "kernels/point/kernels.h"

SlStatus sl_blank_outside_mask(SlRun *run, SlBox box, int64_t channels, SlBuffer *scratch,
                               const float **planes)
{
    if (!sl_node_has_mask(run->node))
        return SL_OK;
    SlBlankInvalid job = {.source = *planes,
                          .slices = box.z.count,
                          .channels = (int)channels,
                          .pixels = (int)(box.y.count * run->node->input->info.shape.x),
                          .filling = NAN};
    SL_BLOCK mask = {0};
    SL_TRY(sl_fetch_mask(run, box, &mask, &job.valid_stride));
    int64_t count = job.slices * channels * job.pixels;
    if (!scratch->data || scratch->bytes < (size_t)count * sizeof(float)) {
        sl_buffer_release(scratch);
        SL_TRY(sl_buffer_allocate(scratch, run->device, count, sizeof(float)));
    }
    job.valid = mask.data;
    *planes = job.result = scratch->data;
    return SL_KERNEL(run, blank_invalid, &job);
}

SlStatus sl_find_channel_range(SlRun *run, SlBox box, const float *values, int64_t channel,
                               SlRange *range)
{
    SlShape shape = run->node->input->info.shape;
    int64_t pixels = box.y.count * shape.x;
    values += channel * pixels;
    if (!sl_node_has_mask(run->node) && (shape.c == 1 || box.z.count == 1))
        return sl_run_find_range(run, values, box.z.count * pixels, range);
    if (!sl_node_has_mask(run->node))
        return SL_KERNEL(run, find_range,
                         &(SlFindRange){values, pixels, box.z.count, shape.c * pixels, range});
    SlVoxels voxels = {
        {(int)shape.x, (int)box.y.count, box.z.count}, values, .stride = shape.c * pixels};
    SL_BLOCK mask = {0};
    SL_TRY(sl_fetch_mask(run, box, &mask, &voxels.mask_stride));
    voxels.mask = mask.data;
    SlSummary summary = sl_summary_empty();
    SL_TRY(sl_summarize(run, &voxels, &summary));
    *range = (SlRange){(float)summary.min, (float)summary.max, summary.not_finite};
    return SL_OK;
}

SlStatus sl_blur_finite(SlRun *run, SlDivideByWeights job, int width, int height, double sigma,
                        float gain)
{
    int radius = sl_gaussian_radius(sigma), taps = 2 * radius + 1;
    g_autofree float *weights = sl_gaussian_weights_xy(sigma);
    job.count = (int64_t)width * height;
    SL_SCRATCH split = {0};
    SL_SCRATCH blurred = {0};
    SL_TRY(sl_buffer_allocate(&split, run->device, 2 * job.count, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&blurred, run->device, 2 * job.count, sizeof(float)));
    float *values = split.data;
    SL_TRY(SL_KERNEL(run, split_finite,
                     &(SlSplitFinite){job.source, values, values + job.count, job.count, 0, gain}));
    SlFilter blur = {
        .source = values,
        .result = blurred.data,
        .planes = 2,
        .x = {width, width, taps, radius},
        .y = {height, height, taps, radius},
        .border = SL_BORDER_CONSTANT,
        .weights = weights,
    };
    SL_TRY(SL_KERNEL(run, filter_separable, &blur));
    job.sums = blur.result;
    job.weights = blur.result + job.count;
    return SL_KERNEL(run, divide_by_weights, &job);
}
