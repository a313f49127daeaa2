#include "core/io/text/text.h"
#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "core/ops/segment/mixture-start.h"
#include "kernels/segment/kernels.h"

/* Air that is clipped at 0 is far narrower than its artefacts. A class that shrank onto it would
 * leave those to its neighbour. */
#define CLIPPED_FLOOR 0.03

static bool starts_afresh(const void *params);

#define PARAMS(P)                                                                                  \
    P(INTEGER, classes, "classes", .label = N_("Classes"), .initial = "3", .min = 1,               \
      .max = SL_MIXTURE_MAX_CLASSES, .slider_min = 2, .slider_max = 12, .applies = starts_afresh,  \
      .help = N_("The number of materials or colours to tell apart"))                              \
    P(CHOICE, output, "output", .label = N_("Output"), .initial = "labels",                        \
      .choices = SL_CHOICES("labels", "mean-color", "posterior", "score"), .skips_fit = true,      \
      .help = N_("Each pixel's class, that class's mean, the probability of each class, or -ln "   \
                 "of the density, which is high for unusual pixels"))                              \
    P(CHOICE, is_full, "covariance", .label = N_("Covariance"), .initial = "diag",                 \
      .choices = SL_CHOICES("diag", "full"),                                                       \
      .help = N_("full lets the channels of a class vary together"))                               \
    P(INTEGER, iterations, "iterations", .label = N_("Maximum iterations"), .initial = "100",      \
      .min = 0, .max = 100000, .slider_min = 0, .slider_max = 200, .is_advanced = true,            \
      .help = N_("With 0, the starting classes are applied as they are"))                          \
    P(REAL, tolerance, "tolerance", .label = N_("Tolerance"), .initial = "0.001", .min = 0,        \
      .max = 1000, .slider_min = 1e-6, .slider_max = 0.1, .is_logarithmic = true,                  \
      .is_advanced = true,                                                                         \
      .help = N_("The fit stops when the mean log-likelihood changes by less"))                    \
    P(REAL, floor, "floor", .label = N_("Variance floor"), .initial = "auto", .allows_auto = true, \
      .min = 0, .max = 1, .slider_min = 0, .slider_max = 0.2, .is_advanced = true,                 \
      .help = N_(                                                                                  \
          "The minimum variance of a class, as a share of the data's; auto is 0, or 0.03 after "   \
          "em, which clips air at 0"))                                                             \
    P(INTEGER, samples, "samples", .label = N_("Samples"), .initial = "262144", .min = 0,          \
      .max = INT32_MAX, .slider_min = 1000, .slider_max = 1e7, .is_logarithmic = true,             \
      .is_advanced = true, .help = N_("The number of pixels to fit to; 0 takes all"))              \
    P(INTEGER, seed, "seed", .label = N_("Seed"), .initial = "0", .min = 0, .max = UINT32_MAX,     \
      .slider_min = 0, .slider_max = 100, .is_advanced = true,                                     \
      .help = N_("Chooses the samples and the start"))                                             \
    P(TEXT, init, "init", .label = N_("Start from"), .initial = "", .role = sl_role_file,          \
      .is_advanced = true, .help = N_("A table that this step saved; it sets the classes"))        \
    SL_MASK_PARAM(P, N_("Only the pixels inside are fitted to"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    int classes;
    const SlMixtureModel *start; /* or NULL */
} Setup;

static bool starts_afresh(const void *params)
{
    return !*((const Params *)params)->init;
}

static bool read_start(SlNode *node, Setup *setup, GError **error)
{
    const Params *params = node->params;
    const char *text = sl_node_read_text(node, "init", params->init, error);
    g_autofree char *subject = g_strdup_printf("init: %s", params->init);
    g_autoptr(SlTable) table = text ? sl_table_parse(text, subject, error) : NULL;
    if (!table)
        return false;
    SlMixtureModel *start = sl_mixture_model_from_table(table, (int)node->info.shape.c,
                                                        params->is_full, subject, error);
    if (!start)
        return false;
    setup->start = sl_node_keep(node, start, g_free);
    setup->classes = start->count;
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (node->info.shape.c > SL_MIXTURE_MAX_CHANNELS)
        return sl_fail(error, SL_ERROR_DATA, _("the image has more than %d channels"),
                       SL_MIXTURE_MAX_CHANNELS);
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    setup->classes = (int)params->classes;
    if (*params->init && !read_start(node, setup, error))
        return false;
    if (!sl_node_open_mask(node, params->mask, error))
        return false;

    if (params->output != SL_MIXTURE_MEAN_COLOR)
        sl_node_set_channels(node, params->output == SL_MIXTURE_POSTERIOR ? setup->classes : 1);
    node->valid = sl_valid_where_finite(node->valid, node->input, SL_MIXED_CHANNELS);
    if (params->output == SL_MIXTURE_LABELS) {
        node->info.kind = SL_KIND_CLASSES;
        node->info.class_count = setup->classes;
    }
    if (params->output == SL_MIXTURE_POSTERIOR)
        node->info.white = 1;
    return true;
}

/* The E step, and the M step if asked for. `likelihood` is that of the model before. */
static SlStatus step(SlRun *run, const SlSamples *samples, SlMixtureModel *model, bool updates,
                     double *likelihood)
{
    SlMixture mixture = sl_mixture_model_terms(model);
    g_autofree float *terms = (float *)mixture.terms;
    g_autofree double *sums =
        g_new(double, model->count *sl_mixture_terms(model->channels, model->is_full) + 1);
    SL_TRY(SL_KERNEL(run, mixture_moments,
                     &(SlMixtureMoments){mixture, samples->data, samples->count, sums}));
    *likelihood = sl_mixture_log_likelihood(model, sums);
    if (!isfinite(*likelihood))
        return sl_run_fail(run, _("the classes lie too far from the data to be fitted"));
    if (updates)
        sl_mixture_model_update(model, terms, sums);
    return SL_OK;
}

static SlStatus maximize(SlRun *run, const SlSamples *samples, SlMixtureModel *model)
{
    const Params *params = run->params;
    double likelihood = -INFINITY, change = INFINITY;
    int64_t done = 0;
    for (; done < params->iterations && change >= params->tolerance; done++) {
        double before = likelihood;
        SL_TRY(step(run, samples, model, true, &likelihood));
        SL_TRY(sl_run_progress(run, (double)done / (double)params->iterations));
        change = fabs(likelihood - before);
    }
    if (done > 1 && params->tolerance > 0 && change >= params->tolerance)
        sl_findings_add_note(run->findings, _("the fit has not converged; raise iterations"));
    SL_TRY(step(run, samples, model, false, &likelihood));
    sl_findings_add_value(run->findings, "iterations", (double)done, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "log_likelihood", likelihood, SL_MERGE_SAME);
    return SL_OK;
}

static SlStatus fit_gmm(SlRun *run)
{
    const Params *params = run->params;
    const Setup *setup = run->prepared;
    g_auto(SlSamples) samples = {0};
    SL_TRY(sl_samples_draw(run, params->samples, params->seed, &samples));
    SlMixtureModel *model = run->fit =
        sl_mixture_model_new(setup->classes, samples.channels, params->is_full);
    double usual_floor = run->node->input->info.is_clipped ? CLIPPED_FLOOR : 0;
    double floor_share = isnan(params->floor) ? usual_floor : params->floor;
    sl_run_hint(run, "floor", floor_share, 0, 0);
    sl_mixture_set_floors(model, &samples, floor_share);
    if (setup->start)
        memcpy(model->classes, setup->start->classes, model->count * sizeof(SlClass));
    else
        sl_mixture_start(model, &samples, params->seed);
    SL_TRY(maximize(run, &samples, model));
    sl_mixture_model_sort(model);
    run->findings->results.table = sl_mixture_model_to_table(model);
    return run->findings->results.table ? SL_OK : SL_OUT_OF_MEMORY;
}

static SlStatus run_gmm(SlRun *run)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    int64_t pixels = run->region.output.y.count * shape.x;
    SlRange range = {0};
    if (params->output == SL_MIXTURE_LABELS)
        SL_TRY(sl_run_find_range(run, run->input,
                                 sl_box_samples(run->region.input, run->node->input->info.shape),
                                 &range));
    if (range.not_finite > 0)
        sl_findings_add_note(run->findings, _("pixels that are not finite get label 0"));
    SlMixtureApply job = {sl_mixture_model_terms(run->fit), NULL, pixels, params->output, NULL};
    SlStatus status = SL_OK;
    for (int64_t z = 0; z < run->region.output.z.count && status == SL_OK; z++) {
        job.samples = run->input + z * job.mixture.channels * pixels;
        job.result = (float *)run->output + z * shape.c * pixels;
        status = SL_KERNEL(run, mixture_apply, &job);
    }
    g_free((float *)job.mixture.terms);
    return status;
}

static SlGaussians *list_components(const SlNode *node, const SlFindings *findings)
{
    int channels = (int)node->input->info.shape.c;
    return findings->results.table
               ? sl_mixture_table_to_gaussians(findings->results.table, channels)
               : NULL;
}

const SlOp sl_op_gmm = {
    .id = "gmm",
    .version = 1,
    .family = SL_FAMILY_SEGMENT,
    .title = N_("Gaussian mixture"),
    .summary = N_("Sorts pixels into classes by their value or colour"),
    .keywords = SL_KEYWORDS(
        {N_("Gaussian mixture model, clustering, expectation maximization, phase segmentation"),
         NULL},
        {N_("colour quantization, color quantization, posterize"), "output=mean-color"},
        {N_("posterior probability, probability map"), "output=posterior"},
        {N_("anomaly detection"), "output=score"}),
    .help = N_("Fits a mixture of Gaussians to the pixels' channels by expectation maximisation, "
               "as scikit-learn's GaussianMixture does, from a seeded k-means start. Classes count "
               "from 0 by rising mean. A millionth of the data's variance is added to each "
               "class's.\n\n"
               "One fit serves all slices; a large stack is sampled on 5 to 16 of them unless "
               "samples=0. Pixels outside the mask or outside a reconstruction's circle stay out "
               "of the fit, but are classified. A pixel that is not finite gets label 0.\n\n"
               "The table has class, weight, mean_0..., variance_0... and, if full, "
               "covariance_0_1... The values are iterations and log_likelihood, the mean per "
               "fitted pixel."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_LEFT_OUT,
    .nan_remark = "gives the sample label 0, and warns",
    .preview = SL_PREVIEW_SAMPLES,
    .tolerance = {.error = 1e-3, .flipped = 1e-3},
    .hooks = {.mixture = list_components, .iterations_key = "iterations"},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_gmm,
    .run = run_gmm,
};
