/* Each class's score is denoised by total variation, with a cost that falls at edges, and the
 * greatest wins. This approximates the Potts model, and being convex it has no local minima. */
#include "core/ops/segment/class-smoothing.h"

#include "core/ops/common/filtering.h"
#include "core/ops/common/gaps.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "kernels/filter/kernels.h"
#include "kernels/segment/kernels.h"

/* Of a pixel's length of boundary away from edges, at the usual strength, in units of score. */
#define BOUNDARY_COST 8
#define ITERATIONS 30
/* The share of their scores that the slices before and after add. Both together weigh less than a
 * voxel's own, so a clear layer of one slice stays. */
#define NEIGHBOUR_SHARE 0.4

double sl_voxel_aspect(const SlNode *node, int axes)
{
    SlPixelSize size = sl_voxel_size(&(node->original ? node->original : node)->input->info);
    return sl_node_is_flat(node, axes) ? 0 : fmin(size.x / size.z, 1);
}

SlRegion sl_class_smoothing_region(const SlNode *node, SlBox wanted, double strength, double depth)
{
    SlRegion boxes = sl_region_planes(node, wanted);
    if (strength * depth > 0)
        boxes.input.z = sl_span_grow(wanted.z, 1, 1, node->info.shape.z);
    return boxes;
}

static SlStatus score_slices(SlRun *run, const SlClassSmoothing *method, const float *samples,
                             int64_t slices, SlBuffer *scores)
{
    SlScoreClasses job = method->scoring;
    job.pixels = sl_plane_pixels(run->node->info.shape);
    SL_SCRATCH posteriors = {0};
    SL_TRY(
        sl_buffer_allocate(scores, run->device, slices * job.classes * job.pixels, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&posteriors, run->device, method->mixture.classes * job.pixels,
                              sizeof(float)));
    job.posteriors = posteriors.data;
    for (int64_t z = 0; z < slices; z++) {
        SL_TRY(SL_KERNEL(run, mixture_apply,
                         &(SlMixtureApply){method->mixture,
                                           samples + z * method->mixture.channels * job.pixels,
                                           job.pixels, SL_MIXTURE_POSTERIOR, posteriors.data}));
        job.scores = (float *)scores->data + z * job.classes * job.pixels;
        SL_TRY(SL_KERNEL(run, score_classes, &job));
    }
    return SL_OK;
}

/* Afterwards the scores are those of the output's slices. */
static SlStatus add_neighbours(SlRun *run, const SlClassSmoothing *method, SlSpan slices,
                               SlBuffer *scores)
{
    float share = (float)(NEIGHBOUR_SHARE * fmin(method->strength, 1) * method->depth);
    if (share == 0)
        return SL_OK;
    SlSpan wanted = run->region.output.z;
    int64_t slice = method->scoring.classes * sl_plane_pixels(run->node->info.shape);
    SL_SCRATCH own = *scores;
    *scores = (SlBuffer){0};
    SL_TRY(sl_buffer_allocate(scores, run->device, wanted.count * slice, sizeof(float)));
    return SL_KERNEL(run, filter_columns,
                     &(SlColumnFilter){own.data, scores->data, slice,
                                       sl_filter_axis(slices, wanted, 3, 1), SL_BORDER_CONSTANT,
                                       (const float[]){share, 1, share}});
}

static SlStatus find_costs(SlRun *run, const SlClassSmoothing *method, const float *slice,
                           const SlBuffer *costs)
{
    SlShape shape = run->node->info.shape;
    int64_t pixels = sl_plane_pixels(shape);
    SlBoundaryCosts job = {
        slice,        costs->data,           (int)shape.x,
        (int)shape.y, method->edge_channels, (float)(BOUNDARY_COST * method->strength),
        {0}};
    for (int i = 0; i < job.channels; i++)
        job.gains[i] = method->edge_gains[i] / sqrtf((float)job.channels);
    SL_SCRATCH blurred = {0};
    if (method->edge_sigma > 0) {
        SL_TRY(sl_buffer_allocate(&blurred, run->device, job.channels * pixels, sizeof(float)));
        job.guide = blurred.data;
    }
    for (int64_t at = 0; blurred.data && at < job.channels * pixels; at += pixels) {
        SlDivideByWeights blur = {
            .source = slice + at, .result = (float *)blurred.data + at, .min_weight = FLT_MIN};
        SL_TRY(sl_blur_finite(run, blur, job.width, job.height, method->edge_sigma, 1));
    }
    return SL_KERNEL(run, boundary_costs, &job);
}

static SlStatus upload_means(SlRun *run, SlMixture mixture, SlBuffer *means)
{
    float values[SL_MIXTURE_MAX_CLASSES * SL_MIXTURE_MAX_CHANNELS];
    int count = mixture.classes * mixture.channels;
    int terms = sl_mixture_terms(mixture.channels, mixture.is_full);
    for (int i = 0; i < count; i++)
        values[i] = mixture.terms[i / mixture.channels * terms + 1 + i % mixture.channels];
    return sl_buffer_upload(means, run->device, values, count, sizeof(float));
}

SlStatus sl_smooth_classes(SlRun *run, const SlClassSmoothing *method, const float *samples,
                           SlSpan slices)
{
    SlShape shape = run->node->info.shape;
    SlSpan wanted = run->region.output.z;
    int64_t pixels = sl_plane_pixels(shape), classes = method->scoring.classes;
    SL_SCRATCH scores = {0};
    SL_SCRATCH smoothed = {0};
    SL_SCRATCH costs = {0};
    SL_SCRATCH means = {0};
    SL_TRY(score_slices(run, method, samples, slices.count, &scores));
    SL_TRY(add_neighbours(run, method, slices, &scores));
    SL_TRY(sl_buffer_allocate(&costs, run->device, pixels, sizeof(float)));
    if (method->strength > 0)
        SL_TRY(sl_buffer_allocate(&smoothed, run->device, classes * pixels, sizeof(float)));
    if (method->choice.output == SL_CLASSES_COLOR)
        SL_TRY(upload_means(run, method->mixture, &means));

    SlChooseClasses choice = method->choice;
    choice.costs = costs.data;
    choice.colors = means.data;
    choice.pixels = pixels;
    choice.classes = (int)classes;
    choice.channels = (int)shape.c;
    for (int64_t i = 0; i < wanted.count; i++) {
        const float *own = (float *)scores.data + i * classes * pixels;
        int64_t held = wanted.start + i - slices.start;
        SL_TRY(find_costs(run, method, samples + held * method->mixture.channels * pixels, &costs));
        for (int64_t at = 0; smoothed.data && at < classes * pixels; at += pixels)
            SL_TRY(SL_KERNEL(run, smooth_scores,
                             &(SlSmoothScores){own + at, costs.data, (float *)smoothed.data + at,
                                               (int)shape.x, (int)shape.y, ITERATIONS}));
        choice.scores = smoothed.data ? smoothed.data : own;
        choice.result = (float *)run->output + i * shape.c * pixels;
        SL_TRY(SL_KERNEL(run, choose_classes, &choice));
        SL_TRY(sl_run_progress(run, (double)(i + 1) / (double)wanted.count));
    }
    return SL_OK;
}
