#include "core/ops/common/gaps.h"
#include "core/ops/common/histogram-bins.h"
#include "core/ops/common/planes.h"
#include "kernels/point/kernels.h"

#define USUAL_TILES 8

#define PARAMS(P)                                                                                  \
    P(INTEGER, size, "size", .label = N_("Tile size"), .initial = "auto", .allows_auto = true,     \
      .min = 4, .max = SL_MAX_SIDE, .slider_min = 16, .slider_max = 1024, .is_logarithmic = true,  \
      .is_length = true, .help = N_("The side of a tile; auto is an eighth of each side"))         \
    P(REAL, clip, "clip", .label = N_("Clip limit"), .initial = "0.01", .min = 0, .max = 1,        \
      .slider_min = 0.004, .slider_max = 0.2, .is_logarithmic = true,                              \
      .help = N_("The share of a tile that one bin may hold; more gives more contrast and noise")) \
    P(INTEGER, bins, "bins", .label = N_("Bins"), .initial = "256", .min = 2,                      \
      .max = SL_MAX_CONTRAST_BINS, .slider_min = 16, .slider_max = 1024, .is_logarithmic = true,   \
      .is_advanced = true, .help = N_("Of each tile's histogram"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    node->info.black = 0;
    node->info.white = 1;
    return sl_node_open_mask(node, "", error);
}

/* Tiles are evened out, so that the last is no sliver. */
static int tile_length(int64_t size, int64_t length)
{
    int64_t tiles = size == SL_AUTO_INTEGER ? USUAL_TILES : MAX((length + size / 2) / size, 1);
    return (int)sl_divide_up(length, tiles);
}

/* `slice` is the box of the job's plane. */
static SlStatus equalize_plane(SlRun *run, SlBox slice, SlBlendTiles job)
{
    SlCountTiles *counted = &job.counted;
    const float *plane = counted->source;
    SlRange range;
    SL_SCRATCH blanked = {0};
    SL_SCRATCH edges = {0};
    SL_SCRATCH counts = {0};
    SL_TRY(sl_blank_outside_mask(run, slice, 1, &blanked, &counted->source));
    SL_TRY(sl_run_find_range(run, counted->source, sl_plane_pixels(run->node->info.shape), &range));
    SL_TRY(
        sl_bins_make(run, range, (int)((const Params *)run->params)->bins, &edges, &counted->bins));
    SL_TRY(sl_allocate_counts(run, sl_tile_count(counted) * counted->bins.count, &counts));
    counted->counts = counts.data;
    SL_TRY(SL_KERNEL(run, count_tiles, counted));
    counted->source = plane;
    return SL_KERNEL(run, blend_tiles, &job);
}

static SlStatus run_clahe(SlRun *run)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    int64_t pixels = sl_plane_pixels(shape);
    SlBlendTiles job = {
        .counted = {.source = run->input,
                    .width = (int)shape.x,
                    .height = (int)shape.y,
                    .tile_width = tile_length(params->size, shape.x),
                    .tile_height = tile_length(params->size, shape.y)},
        .clip = (float)params->clip,
        .result = run->output,
    };
    if (params->size == SL_AUTO_INTEGER)
        sl_run_hint(run, "size", MAX(job.counted.tile_width, 4), 0, 0);
    SlBox box = run->region.output;
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++)
        for (int64_t c = 0; c < shape.c; c++, job.counted.source += pixels, job.result += pixels)
            SL_TRY(equalize_plane(run, sl_box_slice(shape, box.t, z), job));
    return SL_OK;
}

const SlOp sl_op_clahe = {
    .id = "clahe",
    .version = 2,
    .family = SL_FAMILY_FILTER,
    .title = N_("Local contrast (CLAHE)"),
    .summary = N_("Equalizes tile by tile, with a limit on the contrast"),
    .keywords = SL_KEYWORDS(
        {N_("adaptive histogram equalization, equalize_adapthist, enhance local contrast"), NULL}),
    .help =
        N_("Each tile's histogram, over its plane's range, is clipped, and the excess is spread "
           "over all bins. A pixel gets a blend of the four nearest tiles' cumulative "
           "distributions, from 0 to 1. Channels are treated one by one, and pixels without data "
           "are not counted. The result is for "
           "looking at: equal values no longer stay equal."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .nan_rule = SL_NAN_STAYS,
    .preview = SL_PREVIEW_SAMPLES,
    .tolerance = {.error = 1e-5},
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_clahe,
};
