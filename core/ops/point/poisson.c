#include "core/ops/common/planes.h"
#include "kernels/point/kernels.h"

#define PARAMS(P)                                                                                  \
    P(REAL, factor, "factor", .label = N_("Factor"), .initial = "1", .min = 1e-30, .max = 1e30,    \
      .slider_min = 0.001, .slider_max = 1000, .is_logarithmic = true,                             \
      .help = N_("Counts expected per unit of the values"))                                        \
    P(INTEGER, seed, "seed", .label = N_("Seed"), .initial = "0", .min = 0, .max = UINT32_MAX,     \
      .slider_min = 0, .slider_max = 100, .help = N_("One seed always gives the same noise"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    double factor = ((const Params *)node->params)->factor;
    node->info.black *= factor;
    node->info.white *= factor;
    return true;
}

static SlStatus draw(SlRun *run, SlBox box, const float *means, float *counts, int64_t *negatives)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    SlPoisson job = {
        .source = means,
        .count = sl_box_samples(box, shape),
        .first = ((box.t * shape.z + box.z.start) * shape.c * shape.y + box.y.start) * shape.x,
        .run_length = box.y.count * shape.x,
        .run_stride = sl_plane_pixels(shape),
        .factor = params->factor,
        .seed = params->seed,
    };
    job.result = counts;
    job.negatives = negatives;
    return SL_KERNEL(run, poisson, &job);
}

/* The message counts all of the image, not the part that happened to be asked for. */
static SlStatus refuse_negatives(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SL_SCRATCH unused = {0};
    SL_TRY(
        sl_buffer_allocate(&unused, run->device, shape.c * sl_plane_pixels(shape), sizeof(float)));
    int64_t all = 0, negatives = 0;
    for (int64_t slice = 0; slice < shape.t * shape.z; slice++, all += negatives) {
        SlBox box = sl_box_slice(shape, slice / shape.z, slice % shape.z);
        SL_BLOCK means = {0};
        SL_TRY(sl_run_fetch(run, run->node->input, box, &means));
        SL_TRY(draw(run, box, means.data, unused.data, &negatives));
    }
    return sl_run_fail(
        run,
        g_dngettext(GETTEXT_PACKAGE,
                    "%lld mean is negative; put expression 'formula=max(v,0)' first",
                    "%lld means are negative; put expression 'formula=max(v,0)' first", all),
        (long long)all);
}

static SlStatus run_poisson(SlRun *run)
{
    int64_t negatives = 0;
    SL_TRY(draw(run, run->region.output, run->input, run->output, &negatives));
    return negatives > 0 ? refuse_negatives(run) : SL_OK;
}

const SlOp sl_op_poisson = {
    .id = "poisson",
    .version = 1,
    .family = SL_FAMILY_FILTER,
    .title = N_("Poisson noise"),
    .summary = N_("Draws the counts that a detector would record"),
    .keywords = SL_KEYWORDS({N_("add noise, shot noise, photon noise, random noise"), NULL}),
    .help =
        N_("Each sample becomes a count with the mean value x factor. Its random numbers depend "
           "only on the seed and its position, so threads and slabs change nothing. Negative "
           "means are an error, and NaN stays NaN. Counts above 2^24 are rounded to float32."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_STAYS,
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.flipped = 1e-6},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .run = run_poisson,
};
