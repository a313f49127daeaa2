#include "core/ops/tomography/upright.h"

#include "core/engine/run.h"
#include "kernels/tomography/kernels.h"

/* The rows that are read come in bands, so that they stay cached while the roll is dragged. */
#define BAND 16

typedef struct {
    double center, center_row, roll, aspect;
    SlKey shifts;
} Params;

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const SlScanGeometry *geometry = node->prepared;
    if (node->info.shape.z == 1)
        return sl_region_pointwise(node, wanted);
    SlSpan rows = sl_geometry_rows(geometry, wanted.y, sl_geometry_reach(geometry));
    if (geometry->roll != 0) {
        int64_t end = MIN(sl_divide_up(sl_span_end(rows), BAND) * BAND, geometry->rows);
        rows.start -= rows.start % BAND;
        rows.count = end - rows.start;
    }
    return (SlRegion){{wanted.t, wanted.z, rows}, wanted, wanted};
}

static SlStatus upload_shifts(SlRun *run, const SlShift *shifts, int64_t count, SlBuffer *uploaded)
{
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, 2 * count));
    for (int64_t i = 0; i < count; i++) {
        values[2 * i] = (float)shifts[i].x;
        values[2 * i + 1] = (float)shifts[i].y;
    }
    return sl_buffer_upload(uploaded, run->device, values, 2 * count, sizeof *values);
}

/* The result is the plane y = 0 of the volume, as a parallel view at 0 degrees sees it. */
static SlStatus run_upright(SlRun *run)
{
    const SlScanGeometry *geometry = run->prepared;
    SlViewMatrix view = sl_geometry_matrix(geometry, (SlDirection){1, 0});
    SlBox from = run->region.input, to = run->region.output;
    SlPoint corner =
        sl_view_project(&view, -geometry->center, 0, (double)to.y.start - geometry->center_row);
    SL_SCRATCH shifts = {0};
    if (geometry->shifts)
        SL_TRY(upload_shifts(run, geometry->shifts + to.z.start, to.z.count, &shifts));
    SlResampleViews job = {
        .source = run->input,
        .result = run->output,
        .views = to.z.count,
        .channels = (int)run->node->info.shape.c,
        .width = geometry->bins,
        .rows = (int)from.y.count,
        .result_rows = (int)to.y.count,
        .xx = view.m[0][0],
        .xy = view.m[0][2],
        .x0 = corner.x,
        .yx = view.m[1][0],
        .yy = view.m[1][2],
        .y0 = corner.y - (double)from.y.start,
        .shifts = shifts.data,
    };
    return SL_KERNEL(run, resample_views, &job);
}

static const SlOp upright_op = {
    .id = "roll",
    .params_size = sizeof(Params),
    .region = region,
    .run = run_upright,
};

const SlNode *sl_turn_upright(const SlNode *projections, const SlScanGeometry *geometry)
{
    if (geometry->roll == 0 && !geometry->shifts)
        return projections;
    /* Without a roll the centre does not matter, and so stays out of the key. */
    Params params = {geometry->roll != 0 ? geometry->center : 0,
                     geometry->center_row,
                     geometry->roll,
                     geometry->aspect,
                     {{0}}};
    if (geometry->shifts)
        params.shifts =
            sl_key_mix(params.shifts, geometry->shifts, geometry->angles.count * sizeof(SlShift));
    SlNode *node = sl_node_new_helper(projections, &upright_op, &params, projections);
    SlScanGeometry *own = sl_node_allocate(node, 1, sizeof *own);
    *own = *geometry;
    own->center = params.center;
    own->spread = own->tilt = 0;
    node->prepared = own;
    sl_node_prepare_helper(node, NULL);
    return node;
}
