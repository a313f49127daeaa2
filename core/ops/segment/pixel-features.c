#include "core/ops/segment/pixel-features.h"

#include "core/ops/common/filtering.h"
#include "core/ops/common/gaps.h"
#include "core/ops/common/planes.h"
#include "kernels/filter/kernels.h"
#include "kernels/segment/kernels.h"

#define SCALES 3
/* Over which the magnitude of a band is averaged, in the plane. */
#define TEXTURE_SIGMA 3
/* In slices. It keeps the slices that one result needs, perhaps each reconstructed, to 17. */
#define MAX_DEPTH_SIGMA 2
#define GAP_SIGMA 6

/* A band is the difference of the grey image from one blur to the next. */
static const struct {
    double sigma;
    int scale; /* the one that it gives, or -1 */
} blurs[] = {{0.7, 0}, {1.2, -1}, {2, 1}, {SL_WIDEST_FEATURE, 2}};

int sl_feature_scales(int channels)
{
    return SCALES * channels <= SL_MAX_FEATURE_CHANNELS ? SCALES : 1;
}

static double depth_sigma(const SlFeatureParams *params, double sigma)
{
    return fmin(sigma * params->scale * params->depth, MAX_DEPTH_SIGMA);
}

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    sl_node_set_channels(node, sl_feature_count((int)node->info.shape.c));
    node->valid = NULL;
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    SlRegion boxes = sl_region_planes(node, wanted);
    int reach = sl_gaussian_radius(depth_sigma(node->params, blurs[G_N_ELEMENTS(blurs) - 1].sigma));
    boxes.input.z = sl_span_grow(wanted.z, reach, reach, node->info.shape.z);
    return boxes;
}

static SlStatus blur_planes(SlRun *run, SlFilter job, double sigma)
{
    SlShape shape = run->node->info.shape;
    sigma *= ((const SlFeatureParams *)run->params)->scale;
    int radius = sl_gaussian_radius(sigma), taps = 2 * radius + 1;
    g_autofree float *weights = sl_gaussian_weights_xy(sigma);
    job.x = (SlFilterAxis){(int)shape.x, (int)shape.x, taps, radius};
    job.y = (SlFilterAxis){(int)shape.y, (int)shape.y, taps, radius};
    job.weights = weights;
    return SL_KERNEL(run, filter_separable, &job);
}

/* Of all channels of slice z. `samples` are those of the region's input. */
static SlStatus blur_slice(SlRun *run, const float *samples, int64_t z, double sigma, float *result)
{
    SlShape shape = run->node->input->info.shape;
    int64_t slice = shape.c * sl_plane_pixels(shape);
    SlFilter job = {samples + (z - run->region.input.z.start) * slice, .planes = shape.c};
    job.result = result;
    double deep = depth_sigma(run->params, sigma);
    int radius = sl_gaussian_radius(deep);
    SL_SCRATCH across = {0};
    if (radius > 0) {
        float weights[8 * MAX_DEPTH_SIGMA + 1];
        sl_gaussian_weights(deep, weights);
        SL_TRY(sl_buffer_allocate(&across, run->device, slice, sizeof(float)));
        SlFilterAxis axis =
            sl_filter_axis(run->region.input.z, (SlSpan){z, 1}, 2 * radius + 1, radius);
        SL_TRY(SL_KERNEL(
            run, filter_columns,
            &(SlColumnFilter){samples, across.data, slice, axis, SL_BORDER_REFLECT, weights}));
        job.source = across.data;
    }
    return blur_planes(run, job, sigma);
}

/* The fourth root spreads textures much as a logarithm would, but has no pole at a flat area.
 * `finer` is used up. */
static SlStatus measure_band(SlRun *run, float *finer, const float *coarser, float *texture)
{
    int64_t pixels = sl_plane_pixels(run->node->info.shape);
    SL_TRY(SL_KERNEL(run, combine_pair,
                     &(SlCombinePair){finer, coarser, finer, pixels, SL_PAIR_DISTANCE}));
    SL_TRY(blur_planes(run, (SlFilter){finer, texture, .planes = 1}, TEXTURE_SIGMA));
    return SL_KERNEL(run, combine_pair,
                     &(SlCombinePair){texture, texture, texture, pixels, SL_PAIR_FOURTH_ROOT});
}

static SlStatus describe_slice(SlRun *run, const float *samples, int64_t z, float *features)
{
    const SlImageInfo *info = &run->node->input->info;
    int64_t pixels = sl_plane_pixels(info->shape), slice = info->shape.c * pixels;
    int scales = sl_feature_scales((int)info->shape.c);
    SL_SCRATCH scratch = {0};
    SL_TRY(sl_buffer_allocate(&scratch, run->device, 2 * pixels + slice, sizeof(float)));
    float *grays = scratch.data, *unkept = grays + 2 * pixels;
    SL_TRY(sl_mix_to_gray(run, info, samples + (z - run->region.input.z.start) * slice, pixels,
                          grays));
    for (int i = 0; i < (int)G_N_ELEMENTS(blurs); i++) {
        bool is_kept = blurs[i].scale >= 0 && blurs[i].scale < scales;
        float *blurred = is_kept ? features + blurs[i].scale * slice : unkept;
        if (is_kept || i < SL_TEXTURE_FEATURES)
            SL_TRY(blur_slice(run, samples, z, blurs[i].sigma, blurred));
        if (i >= SL_TEXTURE_FEATURES)
            continue;
        float *finer = grays + i % 2 * pixels, *coarser = grays + (i + 1) % 2 * pixels;
        SL_TRY(sl_mix_to_gray(run, info, blurred, pixels, coarser));
        SL_TRY(measure_band(run, finer, coarser, features + scales * slice + i * pixels));
    }
    return SL_OK;
}

/* So that a gap neither spreads nor looks like an edge. */
static SlStatus fill_gaps(SlRun *run, int64_t count, SlBuffer *filled)
{
    SlShape shape = run->node->info.shape;
    SL_TRY(sl_buffer_allocate(filled, run->device, count, sizeof(float)));
    for (int64_t at = 0; at < count; at += sl_plane_pixels(shape)) {
        SlDivideByWeights job = {.source = run->input + at,
                                 .result = (float *)filled->data + at,
                                 .min_weight = 1e-6F,
                                 .fills_gaps = true};
        SL_TRY(sl_blur_finite(run, job, (int)shape.x, (int)shape.y, GAP_SIGMA, 1));
    }
    return SL_OK;
}

static SlStatus run_features(SlRun *run)
{
    SlShape shape = run->node->input->info.shape;
    SlSpan slices = run->region.output.z;
    int64_t pixels = sl_plane_pixels(shape), count = sl_box_samples(run->region.input, shape);
    SlRange range;
    SL_SCRATCH filled = {0};
    SL_TRY(sl_run_find_range(run, run->input, count, &range));
    if (range.not_finite > 0)
        SL_TRY(fill_gaps(run, count, &filled));
    for (int64_t z = slices.start; z < sl_span_end(slices); z++) {
        float *features =
            (float *)run->output + (z - slices.start) * run->node->info.shape.c * pixels;
        const float *own = run->input + (z - run->region.input.z.start) * shape.c * pixels;
        SL_TRY(describe_slice(run, filled.data ? filled.data : run->input, z, features));
        if (filled.data)
            SL_TRY(SL_KERNEL(
                run, combine_pair,
                &(SlCombinePair){features, own, features, shape.c * pixels, SL_PAIR_KEEP_GAPS}));
    }
    return SL_OK;
}

static const SlOp features_op = {
    .id = "classify",
    .params_size = sizeof(SlFeatureParams),
    .prepare = prepare,
    .region = region,
    .run = run_features,
};

const SlNode *sl_features_new(const SlNode *owner, SlFeatureParams params, GError **error)
{
    SlNode *node = sl_node_new_helper(owner, &features_op, &params, sl_blank_invalid(owner->input));
    return sl_node_prepare_helper(node, error) ? node : NULL;
}
