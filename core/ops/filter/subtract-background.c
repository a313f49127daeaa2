#include "core/engine/validity.h"
#include "core/ops/common/pieces.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "core/ops/filter/coarse-background.h"
#include "kernels/filter/kernels.h"

/* Blocks are a sixth of the radius wide, up to 4 pixels, but at least a sixteenth of it. */
#define FEW_BLOCKS 6
#define USUAL_BLOCK 4
#define MANY_BLOCKS 16

/* Whether the objects are dark is judged on so many slices, in so many blocks a side. */
#define JUDGED_SLICES 5
#define JUDGED_SIDE 256
#define LIGHT_SKEWNESS (-0.25)

enum {
    BACKGROUND_AUTO,
    BACKGROUND_DARK,
    BACKGROUND_LIGHT
};

#define PARAMS(P)                                                                                  \
    P(REAL, radius, "radius", .label = N_("Radius"), .initial = "50", .min = 1, .max = 1e5,        \
      .slider_min = 2, .slider_max = 400, .is_logarithmic = true, .is_length = true,               \
      .help = N_("Above that of the largest object; what is wider counts as background"))          \
    P(CHOICE, background, "background", .label = N_("Background"), .initial = "auto",              \
      .choices = SL_CHOICES("auto", "dark", "light"),                                              \
      .help = N_("Whether it is darker or lighter than the objects"))                              \
    SL_VOLUME_AXES_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

/* The means of one channel of a box, over all its slices. `result` is on the device. */
static SlStatus average_blocks(SlRun *run, const SlBlock *block, int64_t slices, int64_t channel,
                               SlExtent grid, float *result)
{
    SlShape shape = run->node->input->info.shape;
    SlBlockMeans job = {.voxels = {{(int)shape.x, (int)shape.y, slices},
                                   (const float *)block->data + channel * sl_plane_pixels(shape),
                                   .stride = shape.c * sl_plane_pixels(shape)},
                        .columns = grid.width,
                        .rows = grid.height};
    job.result = result;
    return SL_KERNEL(run, block_means, &job);
}

static SlStatus fit_lightness(SlRun *run)
{
    bool *is_light = run->fit = g_new(bool, 1);
    SlShape shape = run->node->input->info.shape;
    int64_t side = sl_divide_up(MAX(shape.x, shape.y), JUDGED_SIDE),
            slices = MIN(shape.t * shape.z, JUDGED_SLICES);
    SlExtent grid = {(int)MAX(shape.x / side, 1), (int)MAX(shape.y / side, 1), 1};
    SL_SCRATCH means = {0};
    g_autofree float *values = NULL;
    SL_TRY(sl_buffer_allocate(&means, run->device, sl_extent_pixels(grid), sizeof(float)));
    SL_TRY(SL_ALLOCATE(values, sl_extent_pixels(grid)));
    double moments[3] = {0};
    for (int64_t i = 0; i < slices; i++) {
        SL_BLOCK slice = {0};
        SL_TRY(sl_run_fetch(run, run->node->input, sl_spread_slice(shape, i, slices), &slice));
        for (int64_t c = 0; c < shape.c; c++) {
            SL_TRY(average_blocks(run, &slice, 1, c, grid, means.data));
            SL_TRY(sl_device_copy(run->device, values, means.data,
                                  sl_extent_pixels(grid) * sizeof(float)));
            SL_TRY(sl_add_detail_moments(grid, values, moments));
        }
    }
    *is_light = moments[2] * sqrt(moments[0]) < LIGHT_SKEWNESS * pow(moments[1], 1.5);
    return SL_OK;
}

static const SlOp lightness_op = {.id = "subtract-background", .fit = fit_lightness};

/* No padding, since its bytes go into the key. */
typedef struct {
    int64_t blocks[3];
    double radii[3];
    int64_t is_light, is_flat;
} Grid;

static bool prepare_grid(SlNode *node, G_GNUC_UNUSED GError **error)
{
    const Grid *grid = node->params;
    sl_node_set_grid(node, grid->blocks[0], grid->blocks[1]);
    node->info.shape.z = grid->blocks[2];
    node->reads_in_parts = true;
    return true;
}

static SlRegion region_of_grid(const SlNode *node, SlBox wanted)
{
    if (((const Grid *)node->params)->is_flat)
        return sl_region_planes(node, wanted);
    SlBox all = sl_box_whole(node->info.shape, wanted.t);
    return (SlRegion){sl_box_whole(node->input->info.shape, wanted.t), all, all};
}

/* Replaces the block means of one channel, from `first` on, by their background. */
static SlStatus estimate(SlRun *run, const SlBackgroundGrid *grid, float *first)
{
    size_t bytes = (size_t)sl_extent_pixels(grid->extent) * sizeof(float),
           stride = bytes * (size_t)run->node->info.shape.c;
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, sl_extent_voxels(grid->extent)));
    size_t slices = (size_t)grid->extent.depth;
    SL_TRY(run->device->methods->copy(run->device,
                                      &(SlCopy){values, first, bytes, slices, bytes, stride}));
    SL_TRY(sl_estimate_background(run, grid, values));
    return run->device->methods->copy(run->device,
                                      &(SlCopy){first, values, bytes, slices, stride, bytes});
}

static SlStatus run_grid(SlRun *run)
{
    const Grid *rule = run->params;
    SlShape shape = run->node->info.shape, full = run->node->input->info.shape;
    SlBox box = run->region.output;
    SlBackgroundGrid grid = {{(int)shape.x, (int)shape.y, rule->is_flat ? 1 : shape.z},
                             {rule->radii[0], rule->radii[1], rule->radii[2]},
                             rule->is_light};
    int64_t pixels = sl_plane_pixels(shape);
    for (int64_t i = 0; i < box.z.count; i++) {
        int first = sl_block_start(box.z.start + i, shape.z, full.z);
        int count = sl_block_start(box.z.start + i + 1, shape.z, full.z) - first;
        SL_BLOCK slab = {0};
        SL_TRY(sl_run_fetch(run, run->node->input, (SlBox){box.t, {first, count}, {0, full.y}},
                            &slab));
        for (int64_t c = 0; c < shape.c; c++)
            SL_TRY(average_blocks(run, &slab, count, c, grid.extent,
                                  (float *)run->output + (i * shape.c + c) * pixels));
        SL_TRY(sl_run_progress(run, (double)i / (double)box.z.count));
    }
    for (int64_t plane = 0; plane < box.z.count / grid.extent.depth * shape.c; plane++)
        SL_TRY(estimate(run, &grid, (float *)run->output + plane * pixels));
    return SL_OK;
}

static const SlOp grid_op = {
    .id = "subtract-background",
    .params_size = sizeof(Grid),
    .prepare = prepare_grid,
    .region = region_of_grid,
    .run = run_grid,
};

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    const SlNode *data = sl_blank_invalid(node->input);
    const SlNode *judged = node->original ? sl_blank_invalid(node->original->input) : data;
    bool is_light = params->background == BACKGROUND_LIGHT;
    if (params->background == BACKGROUND_AUTO &&
        !sl_node_fit(sl_node_new_helper(node, &lightness_op, NULL, judged), &is_light,
                     sizeof is_light, error))
        return false;
    SlShape shape = node->info.shape;
    SlPixelSize voxel = sl_voxel_size(&node->info);
    const int64_t lengths[] = {shape.x, shape.y, shape.z};
    const double radii[] = {params->radius, params->radius * voxel.x / voxel.y,
                            params->radius * voxel.x / voxel.z};
    Grid grid = {.is_light = is_light, .is_flat = sl_node_is_flat(node, params->axes)};
    for (int i = 0; i < 3; i++) {
        double side = fmax(floor(fmin(radii[i] / FEW_BLOCKS, USUAL_BLOCK)),
                           fmax(floor(radii[i] / MANY_BLOCKS), 1));
        grid.blocks[i] =
            i == 2 && grid.is_flat ? shape.z : (int64_t)ceil((double)lengths[i] / side);
        grid.radii[i] = radii[i] * (double)grid.blocks[i] / (double)lengths[i];
    }
    SlNode *background = sl_node_new_helper(node, &grid_op, &grid, data);
    sl_node_use_upstream(node, "coarse", background);
    node->info.black = node->info.white = 0;
    node->info.is_clipped = false;
    return sl_node_prepare_helper(background, error);
}

static SlBox background_box(const SlNode *node, SlShape shape, SlRegion region)
{
    SlSpan slices = region.output.z;
    int first = sl_blocks_about(slices.start, (int)shape.z, node->info.shape.z).first;
    int last = sl_blocks_about(sl_span_end(slices) - 1, (int)shape.z, node->info.shape.z).second;
    return (SlBox){region.output.t, {first, last - first + 1}, {0, shape.y}};
}

/* Those of the columns, then those of the rows that are wanted. */
static SlStatus upload_pairs(SlRun *run, SlShape coarse, SlBuffer *buffer)
{
    SlShape shape = run->node->info.shape;
    SlSpan rows = run->region.output.y;
    g_autofree SlBlockPair *pairs = NULL;
    SL_TRY(SL_ALLOCATE(pairs, shape.x + rows.count));
    for (int64_t x = 0; x < shape.x; x++)
        pairs[x] = sl_blocks_about(x, (int)coarse.x, shape.x);
    for (int64_t i = 0; i < rows.count; i++)
        pairs[shape.x + i] = sl_blocks_about(rows.start + i, (int)coarse.y, shape.y);
    return sl_buffer_upload(buffer, run->device, pairs, shape.x + rows.count, sizeof *pairs);
}

static SlStatus run_subtract_background(SlRun *run)
{
    const SlNode *background = sl_node_input(run->node, "coarse");
    SlShape shape = run->node->info.shape, coarse = background->info.shape;
    SlBox box = run->region.output, held = background_box(run->node, coarse, run->region);
    SL_BLOCK levels = {0};
    SL_SCRATCH pairs = {0};
    SL_TRY(sl_run_fetch(run, background, held, &levels));
    SL_TRY(upload_pairs(run, coarse, &pairs));
    SlSubtractBackground job = {.width = (int)shape.x,
                                .height = (int)box.y.count,
                                .across = pairs.data,
                                .down = (const SlBlockPair *)pairs.data + shape.x,
                                .columns = (int)coarse.x};
    for (int64_t plane = 0; plane < box.z.count * shape.c; plane++) {
        SlBlockPair slices = sl_blocks_about(box.z.start + plane / shape.c, (int)coarse.z, shape.z);
        int64_t pixels = sl_plane_pixels(coarse);
        job.source = run->input + plane * box.y.count * shape.x;
        job.result = (float *)run->output + plane * box.y.count * shape.x;
        job.first = (const float *)levels.data +
                    ((slices.first - held.z.start) * shape.c + plane % shape.c) * pixels;
        job.second = job.first + (slices.second - slices.first) * shape.c * pixels;
        job.share = slices.share;
        SL_TRY(SL_KERNEL(run, subtract_background, &job));
    }
    bool is_light = ((const Grid *)background->params)->is_light;
    run->findings->diagnostics.reading =
        g_strdup(is_light ? _("dark objects on a light background")
                          : _("bright objects on a dark background"));
    return SL_OK;
}

const SlOp sl_op_subtract_background = {
    .id = "subtract-background",
    .version = 1,
    .family = SL_FAMILY_FILTER,
    .title = N_("Subtract background"),
    .summary = N_("Removes uneven light, and keeps what is narrower than a ball"),
    .keywords = SL_KEYWORDS(
        {N_("background subtraction, rolling ball, flatten, uneven illumination, shading"), NULL}),
    .help = N_("The background is what a flat disc, or a ball in a volume, fits under, after a "
               "quadratic trend is taken out. It is found for each channel on the means of small "
               "blocks, and runs through the middle of the noise, so empty places come out as 0 on "
               "average. Dark objects on a light background come out negative.\n\n"
               "auto takes the background as light if the details are skewed towards dark. Set it "
               "for an image that is more than half covered."),
    SL_OP_PARAMS,
    .inputs = {{"coarse", background_box}},
    .nan_rule = SL_NAN_STAYS,
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.error = 1e-5},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .run = run_subtract_background,
};
