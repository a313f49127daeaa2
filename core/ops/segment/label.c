#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "core/ops/segment/label-sections.h"
#include "kernels/segment/kernels.h"

/* In one piece, for input, labels, scratch and the steps before. */
#define BYTES_PER_VOXEL 24

#define PARAMS(P)                                                                                  \
    P(INTEGER, connectivity, "connectivity", .label = N_("Connectivity"), .initial = "auto",       \
      .allows_auto = true, .min = 1, .max = 3, .slider_min = 1, .slider_max = 3,                   \
      .help = N_("1 joins pixels by their sides and 2 by their corners too; in a volume, 1 joins " \
                 "faces, 2 edges and 3 corners. auto is 1, but keeps numbered objects whole"))     \
    P(INTEGER, min_size, "min-size", .label = N_("Minimum size"), .initial = "1", .min = 0,        \
      .max = 1e15, .slider_min = 1, .slider_max = 10000, .is_logarithmic = true,                   \
      .help = N_("Objects of fewer pixels are dropped"))                                           \
    P(BOOLEAN, drops_border, "drop-border", .label = N_("Drop border objects"),                    \
      .initial = "false",                                                                          \
      .help = N_("Drops the objects that touch the edge of the image or of the mask"))             \
    SL_CLASS_PARAM(P, N_("The value or label that objects have; auto takes all but 0"))            \
    SL_VOLUME_AXES_PARAM(P)                                                                        \
    SL_MASK_PARAM(P, N_("What lies outside is background"))
SL_DECLARE_PARAMS(PARAMS);

static bool is_streamed(const SlNode *node)
{
    SlShape shape = node->info.shape;
    return shape.z > 1 && (size_t)(shape.z * sl_plane_pixels(shape)) >
                              sl_node_memory_budget(node) / BYTES_PER_VOXEL;
}

static int64_t chosen_class(const SlNode *node)
{
    int64_t chosen = sl_class_of_param(((const Params *)node->params)->object_class);
    return chosen == SL_ANY_CLASS && !sl_has_background(&node->input->info) ? SL_EVERY_CLASS
                                                                            : chosen;
}

static int connectivity_of(const SlNode *node)
{
    const Params *params = node->params;
    if (params->connectivity != SL_AUTO_INTEGER)
        return (int)params->connectivity;
    if (node->input->info.kind != SL_KIND_LABELS)
        return 1;
    return sl_node_is_flat(node, params->axes) ? 2 : 3;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (params->connectivity == 3 && sl_node_is_flat(node, params->axes))
        return sl_fail(error, SL_ERROR_DATA, _("connectivity: in a plane it is 1 or 2"));
    if (is_streamed(node))
        node->fit_key = sl_key_mix_text(node->fit_key, "sections");
    node->could_stream = true;
    node->info.has_flat_objects =
        sl_node_is_flat(node, params->axes) ||
        (node->input->info.kind == SL_KIND_LABELS && node->info.has_flat_objects);
    sl_node_forget_range(node);
    node->is_zero_outside = true;
    if (!sl_node_require_class(node, params->object_class, error))
        return false;
    bool takes_zero = chosen_class(node) != SL_ANY_CLASS;
    return (takes_zero || params->drops_border
                ? sl_node_prepare_selection
                : sl_node_prepare_foreground)(node, params->mask, error);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    return (is_streamed(node) ? sl_region_planes : sl_region_volume)(node, wanted);
}

static SlLabelObjects rule_of(const SlRun *run)
{
    const Params *params = run->params;
    return (SlLabelObjects){
        .object_class = chosen_class(run->node),
        .connectivity = connectivity_of(run->node),
        .is_flat = sl_node_is_flat(run->node, params->axes),
        .min_size = params->min_size,
        .drops_border = params->drops_border,
    };
}

static SlStatus fit_label(SlRun *run)
{
    SlLabelObjects rule = rule_of(run);
    return is_streamed(run->node) ? sl_sections_fit(run, &rule) : SL_OK;
}

static SlStatus run_label(SlRun *run)
{
    g_auto(SlSelection) input = {0};
    SL_TRY(sl_select_input(run, &input));
    SlLabelObjects job = rule_of(run);
    sl_run_hint(run, "connectivity", job.connectivity, 1, job.is_flat ? 2 : 3);
    if (is_streamed(run->node))
        return sl_sections_label(run, &job, &input);
    int64_t count;
    job.voxels = input.voxels;
    job.result = run->output;
    job.count = &count;
    SL_TRY(SL_KERNEL(run, label_objects, &job));
    sl_findings_add_value(run->findings, "count", (double)count, SL_MERGE_SUM);
    return SL_OK;
}

const SlOp sl_op_label = {
    .id = "label",
    .version = 2,
    .version_1_settings = "connectivity=1",
    .family = SL_FAMILY_SEGMENT,
    .title = N_("Label objects"),
    .summary = N_("Numbers the connected components"),
    .keywords = SL_KEYWORDS({N_("connected components, connected component labeling, connected "
                                "component labelling, CCL, count objects, remove small objects"),
                             NULL},
                            {N_("clear border, exclude on edges"), "drop-border=true"}),
    .help =
        N_("Equals scipy.ndimage.label: objects count from 1 in the order of their first "
           "pixels, with no gaps for those dropped, and the value count is their number. What "
           "lies outside the valid region is background. More than two classes have none, so each "
           "of them gives objects unless class is set. After gmm or "
           "watershed, pixels with different labels stay apart, as in skimage.measure.label."
           "\n\n"
           "A volume is labelled as a whole, whichever slices are shown or exported. One that does "
           "not fit in memory is read twice, slab by slab, with the same result; that takes up to "
           "20 bytes for each object in each slice, beside the budget. With axes=xy objects "
           "do not cross slices, but the numbers still run on. Each time point starts at 1."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .gives = SL_KIND_LABELS,
    .expects = SL_KIND_MASK,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "threshold label",
    .prepare = prepare,
    .region = region,
    .fit = fit_label,
    .run = run_label,
};
