#include "core/engine/validity.h"
#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"
#include "kernels/geometry/kernels.h"

#define BATCH_SAMPLES (1 << 24)
/* A batch takes at most this share of the memory budget. */
#define BUDGET_DIVISOR 16

enum {
    METHOD_MAX,
    METHOD_MEAN,
    METHOD_SUM,
    METHOD_MIN
};

#define PARAMS(P)                                                                                  \
    P(CHOICE, method, "method", .label = N_("Method"), .initial = "max",                           \
      .choices = SL_CHOICES("max", "mean", "sum", "min"),                                          \
      .help = N_("What is taken of each pixel's values"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    int method = ((const Params *)node->params)->method;
    SlImageInfo *info = &node->info;
    if (info->shape.z > 1) {
        info->kind = SL_KIND_INTENSITY;
        info->angles = NULL;
        info->beam = (SlBeam){0};
    } else {
        info->shape.t = 1;
        info->time_step = 0;
    }
    info->shape.z = 1;
    info->pixel_size.z = 0;
    if (method == METHOD_MAX || method == METHOD_MIN)
        sl_node_keep_segmentation(node);
    if (method == METHOD_SUM)
        sl_node_forget_range(node);
    return true;
}

/* A pixel holds data if it does in all slices. What is 0 outside needs only one for its maximum. */
static const SlNode *follow(const SlNode *leader, const SlNode *image, GError **error)
{
    Params params = *(const Params *)leader->params;
    if (image->is_valid_region && !(params.method == METHOD_MAX && leader->input->is_zero_outside &&
                                    leader->info.kind == SL_KIND_MASK))
        params.method = METHOD_MIN;
    return sl_follow_with(leader, &params, image, error);
}

/* run() fetches the slices a batch at a time, so a volume need not fit in memory. */
static SlRegion region(G_GNUC_UNUSED const SlNode *node, SlBox wanted)
{
    return (SlRegion){.output = wanted, .valid = wanted};
}

static SlStatus fold_in(SlRun *run, SlBox box, SlReduceSlices *job)
{
    SL_BLOCK block = {0};
    if (sl_kind_holds_labels(run->node->info.kind)) {
        SL_TRY(sl_run_fetch_labels(run, run->node->input, box, &block));
        SL_TRY(
            sl_run_check_label_order(run, block.data, sl_box_samples(box, run->node->info.shape)));
    } else {
        SL_TRY(sl_run_fetch(run, run->node->input, box, &block));
    }
    job->source = block.data;
    job->slices = box.z.count;
    SL_TRY(SL_KERNEL(run, reduce_slices, job));
    job->starts = false;
    return SL_OK;
}

static SlStatus run_project(SlRun *run)
{
    static const SlReduction reductions[] = {SL_REDUCE_MAX, SL_REDUCE_SUM, SL_REDUCE_SUM,
                                             SL_REDUCE_MIN};
    int method = ((const Params *)run->params)->method;
    SlShape shape = run->node->input->info.shape;
    SlBox wanted = run->region.output;
    int64_t count = sl_box_samples(wanted, shape), length = shape.z > 1 ? shape.z : shape.t;
    SL_SCRATCH totals = {0};
    SL_TRY(sl_buffer_allocate(&totals, run->device, count, sizeof(double)));
    SlReduceSlices job = {
        .count = count,
        .reduction = reductions[method],
        .totals = totals.data,
        .starts = true,
        .result = run->output,
        .divisor = method == METHOD_MEAN ? (double)length : 1,
    };
    int64_t room = (int64_t)(run->device->memory_budget / BUDGET_DIVISOR / sizeof(float));
    int64_t batch = CLAMP(MIN(BATCH_SAMPLES, room) / count, 1, shape.z);
    for (int64_t i = 0; i < length; i += batch) {
        SlBox box = shape.z > 1 ? (SlBox){wanted.t, {i, MIN(batch, length - i)}, wanted.y}
                                : (SlBox){i, {0, 1}, wanted.y};
        SL_TRY(fold_in(run, box, &job));
        SL_TRY(sl_run_progress(run, (double)i / (double)length));
    }
    return SL_OK;
}

const SlOp sl_op_project = {
    .id = "project",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Project"),
    .summary = N_("Flattens a stack into one plane"),
    .keywords =
        SL_KEYWORDS({N_("Z project, Z projection"), NULL},
                    {N_("MIP, maximum intensity projection, max projection"), "method=max"},
                    {N_("average intensity projection, mean projection, AIP"), "method=mean"},
                    {N_("sum slices, sum projection"), "method=sum"},
                    {N_("MinIP, minimum intensity projection"), "method=min"}),
    .help = N_("Each channel is flattened along the slices, or along time if there is a single "
               "slice. Sums are kept in double. A NaN in any slice gives NaN, as in NumPy."),
    SL_OP_PARAMS,
    .suits_objects = true,
    .nan_rule = SL_NAN_SPREADS,
    .prepare = prepare,
    .region = region,
    .follow = follow,
    .run = run_project,
};
