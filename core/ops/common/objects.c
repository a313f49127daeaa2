#include "core/ops/common/objects.h"

#include "core/data/label-evidence.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "kernels/point/kernels.h"

/* Larger data sets are judged by some of their slices. */
#define MAX_JUDGED_PIXELS ((int64_t)1 << 26)
#define MIN_JUDGED_SLICES 16
/* From here on, float32 may have rounded two labels to one. */
#define FIRST_INEXACT_LABEL (1 << 24)

SlStatus sl_add_to_summary(SlRun *run, const SlSelection *slab, void *summary)
{
    return sl_summarize(run, &slab->voxels, summary);
}

static SlStatus add_to_evidence(SlRun *run, const SlSelection *slab, void *evidence)
{
    SlExtent extent = slab->voxels.extent;
    const void *samples = slab->voxels.values;
    SL_SCRATCH copy = {0};
    SL_TRY(sl_run_bring_to_host(run, &samples, sl_extent_voxels(extent), &copy));
    sl_label_evidence_add(evidence, samples, extent.depth * extent.height, extent.width);
    return SL_OK;
}

bool sl_is_two_valued(const SlSummary *values)
{
    double other = values->max > 0 ? values->max : values->min;
    return values->count == 0 ||
           (values->min * values->max >= 0 &&
            fabs(values->sum - (double)values->of_class * other) <= 1e-10 * fabs(values->sum));
}

static SlStatus fit_kind(SlRun *run)
{
    SlKind *kind = run->fit = g_new(SlKind, 1);
    int64_t slices =
        MAX(MAX_JUDGED_PIXELS / sl_plane_pixels(run->node->info.shape), MIN_JUDGED_SLICES);
    SlSummary values = sl_summary_empty();
    SL_TRY(sl_visit_some(run, slices, sl_add_to_summary, &values));
    *kind = sl_is_two_valued(&values) ? SL_KIND_MASK : SL_KIND_INTENSITY;
    if (*kind == SL_KIND_MASK || values.fractional > 0 || values.min < 0 ||
        values.max >= FIRST_INEXACT_LABEL)
        return SL_OK;
    SlLabelEvidence evidence = {0};
    SL_TRY(sl_visit_some(run, slices, add_to_evidence, &evidence));
    *kind = sl_label_evidence_holds(evidence) ? SL_KIND_LABELS : SL_KIND_INTENSITY;
    return SL_OK;
}

static bool prepare_recognition(SlNode *node, GError **error)
{
    if (!sl_node_open_mask(node, "", error) ||
        !sl_node_fit(node, &node->info.kind, sizeof(SlKind), error))
        return false;
    node->passes_image = node->info.kind != SL_KIND_LABELS;
    node->valid = sl_valid_where_finite(node->valid, node->input, 0);
    node->is_zero_outside = !node->input->valid; /* NaN is background too */
    return true;
}

static SlStatus run_recognition(SlRun *run)
{
    int64_t count = sl_box_samples(run->region.output, run->node->info.shape);
    return run->node->passes_image ? SL_OK
                                   : SL_KERNEL(run, float_to_labels,
                                               &(SlFloatToLabels){run->input, run->output, count});
}

static const SlOp recognition_op = {
    .id = "objects",
    .inputs = {SL_FIT_MASK_INPUT},
    .prepare = prepare_recognition,
    .region = sl_region_pointwise,
    .fit = fit_kind,
    .run = run_recognition,
};

bool sl_node_require_objects(SlNode *node, GError **error)
{
    if (!sl_node_require_one_channel(node, error))
        return false;
    if (sl_kind_is_segmentation(node->input->info.kind))
        return true;
    SlNode *objects = sl_node_new_helper(node, &recognition_op, NULL, node->input);
    if (!sl_node_prepare_helper(objects, error))
        return false;
    if (!sl_kind_is_segmentation(objects->info.kind))
        return sl_fail(error, SL_ERROR_DATA,
                       _("a grey image has no objects yet; put threshold or gmm first, or open a "
                         "file of labels with --kind labels"));
    if (node->passes_image)
        node->info.kind = objects->info.kind;
    node->input = objects;
    return true;
}

bool sl_node_require_class(SlNode *node, int64_t object_class, GError **error)
{
    return object_class == SL_AUTO_INTEGER ? sl_node_require_objects(node, error)
                                           : sl_node_require_one_channel(node, error);
}

bool sl_node_require_foreground(SlNode *node, GError **error)
{
    if (!sl_has_background(&node->input->info))
        return sl_fail(
            error, SL_ERROR_DATA,
            _("classes have no background; choose the objects' class, as with label class=1"));
    return sl_node_require_objects(node, error);
}

void sl_node_keep_segmentation(SlNode *node)
{
    if (sl_kind_is_segmentation(node->input->info.kind))
        node->info.kind = node->input->info.kind;
    node->reads_labels = true;
}

SlStatus sl_run_check_label_order(SlRun *run, const float *bits, int64_t count)
{
    if (!sl_kind_holds_labels(run->node->input->info.kind))
        return SL_OK;
    SlRange range;
    SL_TRY(sl_run_find_range(run, bits, count, &range));
    if (range.not_finite > 0 || range.min < 0)
        return sl_run_fail(run,
                           _("labels from 2139095040 on are too large for it; put label first"));
    return SL_OK;
}
