#include "core/ops/detect/edge-votes.h"

#include "core/engine/validity.h"
#include "core/ops/common/planes.h"

void sl_node_prepare_votes(SlNode *node)
{
    if (!node->input->is_zero_outside)
        sl_node_blank_input(node);
}

/* A constant plane shows no picture that could be mistaken for edges. A preview's are thickened. */
SlStatus sl_check_edges(SlRun *run, const float *plane, int64_t voters)
{
    int64_t pixels = sl_plane_pixels(run->node->input->info.shape);
    if (2 * voters <= pixels || run->node->original)
        return SL_OK;
    SlRange range;
    SL_TRY(sl_run_find_range(run, plane, pixels, &range));
    if (range.min == range.max)
        return SL_OK;
    return sl_run_fail(run, _("most pixels are not 0 and would count as edges; put canny before "
                              "this step"));
}
