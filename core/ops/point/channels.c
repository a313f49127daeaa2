/* gray and channel, which each make one channel of several. */
#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"

#define PARAMS(P)                                                                                  \
    P(INTEGER, index, "index", .label = N_("Channel"), .initial = "0", .min = 0,                   \
      .max = SL_MAX_SIDE, .slider_min = 0, .slider_max = 3, .help = N_("Counted from 0"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare_gray(SlNode *node, G_GNUC_UNUSED GError **error)
{
    node->passes_image = node->info.shape.c == 1;
    if (node->passes_image)
        node->info.kind = node->input->info.kind;
    else
        node->raw_channel = SL_MIXED_CHANNELS;
    node->info.shape.c = 1;
    node->info.is_color = false;
    return true;
}

static SlStatus run_gray(SlRun *run)
{
    const SlImageInfo *input = &run->node->input->info;
    int64_t pixels = run->region.output.y.count * input->shape.x;
    for (int64_t z = 0; run->output && z < run->region.output.z.count; z++)
        SL_TRY(sl_mix_to_gray(run, input, run->input + z * input->shape.c * pixels, pixels,
                              (float *)run->output + z * pixels));
    return SL_OK;
}

static bool prepare_channel(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (params->index >= node->info.shape.c)
        return sl_fail(error, SL_ERROR_DATA, _("index: the last channel is %d"),
                       (int)node->info.shape.c - 1);
    const SlChannel *channels = node->info.channels;
    prepare_gray(node, error);
    if (node->passes_image)
        return true;
    sl_node_reads_only(node, (SlSpan){params->index, 1}, (SlSpan){0, node->info.shape.x});
    sl_node_keep_segmentation(node);
    node->raw_channel = params->index;
    if (channels)
        node->info.channels =
            sl_node_keep(node, g_memdup2(channels + params->index, sizeof *channels), g_free);
    return true;
}

static SlStatus run_channel(SlRun *run)
{
    const Params *params = run->params;
    SlShape shape = run->node->input->info.shape;
    int64_t pixels = run->region.output.y.count * shape.x;
    size_t bytes = pixels * sizeof(float);
    sl_run_hint(run, "index", (double)params->index, 0, (double)MAX(shape.c - 1, 1));
    SlCopy copy = {run->output, run->input + params->index * pixels,
                   bytes,       run->region.output.z.count,
                   bytes,       shape.c * bytes};
    return run->output ? run->device->methods->copy(run->device, &copy) : SL_OK;
}

const SlOp sl_op_gray = {
    .id = "gray",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Grey"),
    .summary = N_("Merges the channels into one"),
    .keywords = SL_KEYWORDS({N_("greyscale, grayscale, rgb2gray, luminance, desaturate"), NULL}),
    .help = N_("A colour image becomes 0.2125 red + 0.7154 green + 0.0721 blue, as in "
               "skimage.color.rgb2gray but in the data's own units. Other channels are averaged."),
    .nan_rule = SL_NAN_SPREADS,
    .tolerance = {.error = 1e-6},
    .prepare = prepare_gray,
    .region = sl_region_pointwise,
    .run = run_gray,
};

const SlOp sl_op_channel = {
    .id = "channel",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Channel"),
    .summary = N_("Picks one channel"),
    .keywords = SL_KEYWORDS({N_("split channels, extract channel, select channel"), NULL}),
    .help = N_("Of a colour image, 0 is red, 1 green and 2 blue."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_SPREADS,
    .hooks.channel_key = "index",
    .prepare = prepare_channel,
    .region = sl_region_pointwise,
    .run = run_channel,
};
