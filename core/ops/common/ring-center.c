#include "core/ops/common/ring-center.h"

#include "core/engine/plan.h"
#include "core/ops/common/gaps.h"
#include "core/ops/common/pieces.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/ring-fit.h"

/* A stack is judged by the mean of so many slices. */
#define MAX_SLICES 8

double sl_pixel_aspect(const SlImageInfo *info)
{
    SlPixelSize size = info->pixel_size;
    return size.x > 0 && size.y > 0 && !info->is_spectrum ? size.y / size.x : 1;
}

static SlStatus add_slice(SlRun *run, SlBox box, float *sums)
{
    const SlImageInfo *info = &run->node->input->info;
    SL_BLOCK slice = {0};
    SL_SCRATCH gray = {0};
    SL_SCRATCH blanked = {0};
    SL_SCRATCH on_host = {0};
    const float *plane;
    SL_TRY(sl_run_fetch(run, run->node->input, box, &slice));
    SL_TRY(sl_gray_plane(run, info, slice.data, &gray, &plane));
    SL_TRY(sl_blank_outside_mask(run, box, 1, &blanked, &plane));
    const void *values = plane;
    SL_TRY(sl_run_bring_to_host(run, &values, sl_plane_pixels(info->shape), &on_host));
    for (int64_t i = 0; i < sl_plane_pixels(info->shape); i++)
        sums[i] += ((const float *)values)[i];
    return SL_OK;
}

/* The centre is NaN if there are no rings. */
static SlStatus fit_rings(SlRun *run)
{
    const SlImageInfo *info = &run->node->input->info;
    SlRingGeometry *geometry = run->fit = g_new(SlRingGeometry, 1);
    g_autofree float *sums = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(sums, sl_plane_pixels(info->shape)));
    int64_t slices = MIN(info->shape.t * info->shape.z, MAX_SLICES);
    for (int64_t i = 0; i < slices; i++)
        SL_TRY(add_slice(run, sl_spread_slice(info->shape, i, slices), sums));
    return sl_fit_rings(
        sl_run_host(run),
        &(SlRingImage){sums, (int)info->shape.x, (int)info->shape.y, sl_pixel_aspect(info)},
        geometry);
}

static const SlOp rings_op = {.id = "center",
                              .params_size = sizeof(int64_t),
                              .inputs = {SL_FIT_MASK_INPUT},
                              .fit = fit_rings};

static bool find_rings(const SlNode *step, SlRingGeometry *geometry, GError **error)
{
    SlNode *helper = sl_node_new_helper(step, &rings_op, &step->channel, step->input);
    const SlNode *mask = sl_node_has_mask(step) ? sl_node_input(step, "mask") : step->input->valid;
    helper->channel = step->channel;
    if (mask)
        sl_node_use_upstream(helper, "mask", mask);
    return sl_node_fit(helper, geometry, sizeof *geometry, error) &&
           (!isnan(geometry->center.x) ||
            sl_fail(error, SL_ERROR_DATA, _("center: no rings were found; give it as X,Y")));
}

static SlPoint center_param(const SlNode *node)
{
    const SlParam *param = sl_op_find_param(node->op, "center", NULL);
    return param && param->method ? sl_param_point(param, node->params) : (SlPoint){NAN, NAN};
}

bool sl_node_resolve_center(SlNode *node, SlRingGeometry *geometry, bool *is_found, GError **error)
{
    *geometry = (SlRingGeometry){.center = center_param(node)};
    const SlNode *finder = sl_point_is_found(geometry->center) ? node : NULL;
    for (int step = node->step - 1; !finder && isnan(geometry->center.x) && step >= 0; step--) {
        const SlNode *other = sl_plan_node(node->plan, step);
        if (other && other->op && other->input->space == node->input->space &&
            sl_point_is_found(center_param(other)))
            finder = other;
    }
    *is_found = finder != NULL;
    if (finder && !find_rings(finder, geometry, error))
        return false;
    if (finder)
        node->key = sl_key_mix(node->key, geometry, sizeof *geometry);
    return true;
}

void sl_run_report_center(SlRun *run, SlPoint center)
{
    sl_findings_add_value(run->findings, "center_x", center.x, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "center_y", center.y, SL_MERGE_SAME);
}
