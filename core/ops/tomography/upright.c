#include "core/ops/tomography/upright.h"

#include "core/engine/run.h"
#include "core/ops/tomography/geometry.h"
#include "kernels/tomography/kernels.h"

typedef struct {
    double center, roll;
} Params;

static SlScanGeometry geometry_of(const SlNode *node)
{
    const Params *params = node->params;
    return (SlScanGeometry){.bins = (int)node->info.shape.x,
                            .rows = (int)node->info.shape.y,
                            .center = params->center,
                            .roll = params->roll};
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    SlScanGeometry geometry = geometry_of(node);
    return (SlRegion){{wanted.t, wanted.z, sl_geometry_rows(&geometry, wanted.y)}, wanted, wanted};
}

/* The result is the plane y = 0 of the volume, as the view at 0 degrees sees it. */
static SlStatus run_upright(SlRun *run)
{
    SlScanGeometry geometry = geometry_of(run->node);
    SlViewMatrix view = sl_geometry_matrix(&geometry, (SlDirection){1, 0});
    SlBox from = run->region.input, to = run->region.output;
    SlPoint corner =
        sl_view_project(&view, -geometry.center, 0, (geometry.rows - 1) / 2.0 - (double)to.y.start);
    SlResampleViews job = {
        .source = run->input,
        .result = run->output,
        .views = to.z.count,
        .channels = (int)run->node->info.shape.c,
        .width = geometry.bins,
        .rows = (int)from.y.count,
        .result_rows = (int)to.y.count,
        .xx = view.m[0][0],
        .xy = -view.m[0][2],
        .x0 = corner.x,
        .yx = view.m[1][0],
        .yy = -view.m[1][2],
        .y0 = corner.y - (double)from.y.start,
    };
    return SL_KERNEL(run, resample_views, &job);
}

static const SlOp upright_op = {
    .id = "roll",
    .params_size = sizeof(Params),
    .region = region,
    .run = run_upright,
};

const SlNode *sl_turn_upright(const SlNode *projections, double center, double roll)
{
    SlNode *node =
        sl_node_new_helper(projections, &upright_op, &(Params){center, roll}, projections);
    sl_node_prepare_helper(node, NULL);
    return node;
}
