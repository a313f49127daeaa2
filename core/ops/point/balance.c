#include "core/ops/common/planes.h"
#include "kernels/point/kernels.h"

#define PARAMS(P)                                                                                  \
    P(INTEGER, iterations, "iterations", .label = N_("Iterations"), .initial = "50", .min = 0,     \
      .max = 100000, .slider_min = 0, .slider_max = 100,                                           \
      .help = N_("Each divides either the rows or the columns"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    sl_node_forget_range(node);
    return true;
}

static SlStatus run_balance(SlRun *run)
{
    int64_t passes = ((const Params *)run->params)->iterations;
    SlShape shape = run->node->info.shape;
    int64_t pixels = sl_plane_pixels(shape), planes = run->region.output.z.count * shape.c;
    int max_passes = sl_most_balance_passes((int)shape.x, (int)shape.y);
    SlRange range;
    SL_TRY(sl_run_find_range(run, run->input, planes * pixels, &range));
    if (range.min < 0)
        return sl_run_fail(run, _("the image has negative values"));
    for (int64_t plane = 0; plane < planes; plane++) {
        SlBalance job = {run->input + plane * pixels, (float *)run->output + plane * pixels,
                         (int)shape.x, (int)shape.y, 0};
        for (int64_t done = 0; done == 0 || done < passes; done += max_passes) {
            job.passes = (int)MIN(passes - done, max_passes);
            SL_TRY(SL_KERNEL(run, balance, &job));
            SL_TRY(sl_run_progress(run, (double)(plane * passes + done) /
                                            (double)MAX(planes * passes, 1)));
            job.source = job.result;
        }
    }
    return SL_OK;
}

const SlOp sl_op_balance = {
    .id = "balance",
    .version = 1,
    .family = SL_FAMILY_FILTER,
    .title = N_("Balance"),
    .summary = N_("Evens out the sums of rows and columns, as for a contact map"),
    .keywords = SL_KEYWORDS({N_("Sinkhorn-Knopp, matrix balancing, Hi-C normalization"), NULL}),
    .help = N_("Divides each row by its sum, then each column, and so on in turn, so after an odd "
               "number of iterations the rows sum to 1 and after an even number the columns. Empty "
               "rows and columns stay 0. Values that are not finite are left out of the sums, and "
               "negative ones are an error."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_STAYS,
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.error = 1e-6},
    .hooks.iterations_key = "iterations",
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_balance,
};
