#include "core/ops/measure/truth.h"

#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"

bool sl_node_prepare_truth(SlNode *node, const char *truth, GError **error)
{
    if (!*truth)
        return sl_fail(error, SL_ERROR_DATA, _("truth: give an image to compare with"));
    if (!sl_node_open_aligned(node, "truth", truth, error) ||
        !sl_node_make_gray(node, "truth", error) || !sl_node_require_one_channel(node, error))
        return false;
    const SlNode *valid = node->input->valid, *known = sl_node_input(node, "truth")->valid;
    if (valid || known)
        sl_node_use_upstream(node, "mask", known ? sl_valid_within(valid, known) : valid);
    return true;
}

typedef struct {
    SlTrialVisitor visit;
    void *data;
} Walk;

static SlStatus visit_slab(SlRun *run, const SlSelection *slab, void *data)
{
    const Walk *walk = data;
    SlShape shape = run->node->info.shape;
    SL_BLOCK result = {0};
    SL_BLOCK truth = {0};
    int64_t stride, count = sl_box_samples(slab->box, shape);
    SL_TRY(sl_run_fetch(run, run->node->input, slab->box, &result));
    SL_TRY(sl_fetch_aligned(run, "truth", slab->box, &truth, &stride));
    int64_t pixels = sl_plane_pixels(shape);
    SlTrial trial = {result.data,
                     truth.data,
                     count,
                     stride > 0 ? count : pixels,
                     slab->voxels.mask,
                     slab->voxels.mask_stride > 0 ? count : pixels};
    return walk->visit(run, trial, walk->data);
}

SlStatus sl_visit_trials(SlRun *run, SlTrialVisitor visit, void *data)
{
    sl_run_read_as_whole(run);
    return sl_visit_all(run, visit_slab, &(Walk){visit, data});
}

const char *sl_roc_rate_name(int index)
{
    static const char *const names[SL_ROC_RATES] = {"tpr_1e-1", "tpr_1e-2", "tpr_1e-3",
                                                    "tpr_1e-4", "tpr_1e-5", "tpr_1e-6"};
    return names[index];
}
