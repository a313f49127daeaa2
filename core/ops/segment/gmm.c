#include "core/io/text/text.h"
#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "core/ops/segment/class-smoothing.h"
#include "core/ops/segment/mixture-fit.h"
#include "core/ops/segment/mixture-seeds.h"
#include "core/ops/segment/mixture-start.h"
#include "core/ops/segment/partial-volume.h"
#include "kernels/segment/kernels.h"

/* Air that is clipped at 0 is far narrower than its artefacts. A class that shrank onto it would
 * leave those to its neighbour. */
#define CLIPPED_FLOOR 0.03

/* For smoothing, an edge is a step of so many standard deviations within classes, after this blur.
 */
#define EDGE_STEP 0.3
#define EDGE_SIGMA 0.7

#define K_MEANS_POINTS 2048
#define K_MEANS_TRIALS 3
#define PILOT_POINTS 768
#define TIED_ITERATIONS 30
#define RARE_POINTS 256
/* Up to so many points, an iteration on the host takes no longer than a launch on a GPU. */
#define MAX_HOST_POINTS 16384
/* Of the points halfway between two classes. Above the first share the edges are blurred, and above
 * the second a wide class is no more than such edges. */
#define BLURRED_SLOPED_SHARE 0.2
#define FINE_SLOPED_SHARE 0.75

enum {
    START_SEARCH,
    START_K_MEANS
};

static bool starts_afresh(const void *params);
static bool classifies(const void *params);

#define PARAMS(P)                                                                                  \
    P(INTEGER, classes, "classes", .label = N_("Classes"), .initial = "3", .min = 1,               \
      .max = SL_MIXTURE_MAX_CLASSES, .slider_min = 2, .slider_max = 12, .applies = starts_afresh,  \
      .help = N_("The number of materials or colours to tell apart"))                              \
    P(CHOICE, output, "output", .label = N_("Output"), .initial = "labels",                        \
      .choices = SL_CHOICES("labels", "mean-color", "posterior", "score"), .skips_fit = true,      \
      .help = N_("Each pixel's class, that class's mean, the probability of each class, or -ln "   \
                 "of the density, which is high for unusual pixels"))                              \
    SL_SMOOTH_PARAM(P, "0", .applies = classifies)                                                 \
    P(CHOICE, is_full, "covariance", .label = N_("Covariance"), .initial = "diag",                 \
      .choices = SL_CHOICES("diag", "full"),                                                       \
      .help = N_("full lets the channels of a class vary together"))                               \
    P(BOOLEAN, partial_volume, "partial-volume", .label = N_("Share blurred edges"),               \
      .initial = "true", .applies = classifies,                                                    \
      .help = N_("Gives each class its part of the pixels on blurred edges, if there are any"))    \
    P(CHOICE, start, "start", .label = N_("Start"), .initial = "search",                           \
      .choices = SL_CHOICES("search", "k-means"), .is_advanced = true, .applies = starts_afresh,   \
      .help = N_("search takes the likeliest of 8 starts, which finds rare classes; k-means "      \
                 "starts as scikit-learn does"))                                                   \
    P(INTEGER, iterations, "iterations", .label = N_("Maximum iterations"), .initial = "1000",     \
      .min = 0, .max = 100000, .slider_min = 0, .slider_max = 200, .is_advanced = true,            \
      .help = N_("With 0, the starting classes are applied as they are"))                          \
    P(REAL, tolerance, "tolerance", .label = N_("Tolerance"), .initial = "auto",                   \
      .allows_auto = true, .min = 0, .max = 1000, .slider_min = 1e-6, .slider_max = 0.1,           \
      .is_logarithmic = true, .is_advanced = true,                                                 \
      .help = N_("The fit stops when the mean log-likelihood changes by less; auto runs "          \
                 "accelerated iterations until it has converged"))                                 \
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
    P(TEXT, seeds, "seeds", .label = N_("Seeds"), .initial = "", .check = sl_seeds_check,          \
      .help =                                                                                      \
          N_("Values or colours, as 200,40,40;90,90,90, at each of which a class's mean is held")) \
    P(TEXT, init, "init", .label = N_("Start from"), .initial = "", .role = sl_role_file,          \
      .is_advanced = true, .help = N_("A table that this step saved; it sets the classes"))        \
    SL_MASK_PARAM(P, N_("Only the pixels inside are fitted to"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    int classes;
    const SlMixtureModel *start; /* or NULL */
    const SlTable *seeds;        /* or NULL */
    bool keeps_start, shares_edges;
} Setup;

static bool starts_afresh(const void *params)
{
    return !*((const Params *)params)->init;
}

/* The score is a density of all pixels, mixed ones too. */
static bool classifies(const void *params)
{
    return ((const Params *)params)->output != SL_MIXTURE_SCORE;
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
    if (*params->seeds &&
        !(setup->seeds = sl_node_open_seeds(node, params->seeds, setup->classes, error)))
        return false;
    if (!sl_node_open_mask(node, params->mask, error))
        return false;
    setup->keeps_start = setup->start && params->iterations == 0;
    setup->shares_edges = params->partial_volume && classifies(params) && setup->classes > 1 &&
                          !setup->keeps_start && !setup->seeds;
    node->fit_key = sl_key_mix(node->fit_key, &setup->shares_edges, sizeof setup->shares_edges);

    if (params->output != SL_MIXTURE_MEAN_COLOR)
        sl_node_set_channels(node, params->output == SL_MIXTURE_POSTERIOR ? setup->classes : 1);
    node->valid = sl_valid_where_finite(node->valid, node->input, SL_MIXED_CHANNELS);
    if (params->output == SL_MIXTURE_LABELS) {
        node->info.kind = SL_KIND_CLASSES;
        node->info.class_count = setup->classes;
        node->info.classes = NULL;
    }
    if (params->output == SL_MIXTURE_POSTERIOR)
        node->info.white = 1;
    return true;
}

static void set_floors(SlRun *run, const SlSamples *samples, const SlPoints *points)
{
    const Params *params = run->params;
    double usual = run->node->input->info.is_clipped ? CLIPPED_FLOOR : 0;
    double share = isnan(params->floor) ? usual : params->floor;
    sl_run_hint(run, "floor", share, 0, 0);
    sl_mixture_set_floors(run->fit, samples, points, share);
}

/* Only a search needs the survey. */
static SlStatus choose_start(SlRun *run, const SlSamples *samples, const SlSurvey *survey,
                             const SlPurity *purity, const SlPoints *pilot)
{
    const Params *params = run->params;
    const Setup *setup = run->prepared;
    SlMixtureModel *model = run->fit;
    if (setup->start) {
        memcpy(model->classes, setup->start->classes, model->count * sizeof(SlClass));
        model->has_biases = setup->keeps_start && setup->start->has_biases;
    } else if (params->start == START_K_MEANS) {
        sl_mixture_start(
            model, &(SlKMeans){samples, pilot, params->seed, K_MEANS_TRIALS, .is_weighted = true});
    } else {
        return sl_mixture_search(
            run, &(SlMixtureSearch){samples, survey, purity, pilot, params->seed}, model);
    }
    return SL_OK;
}

static SlStatus maximize(SlRun *run, const SlSamples *samples, const SlPoints *points)
{
    const Params *params = run->params;
    SlMixtureOutcome outcome;
    sl_mixture_plant_seeds(run->fit, ((const Setup *)run->prepared)->seeds);
    SL_TRY(sl_mixture_fit(&(SlMixtureData){run, samples, points}, params->iterations,
                          params->tolerance, run->fit, &outcome));
    if (outcome.iterations > 1 && params->tolerance != 0 && !outcome.has_converged)
        sl_findings_add_note(run->findings, _("the fit has not converged; raise iterations"));
    sl_findings_add_value(run->findings, "iterations", (double)outcome.iterations, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "log_likelihood", outcome.likelihood, SL_MERGE_SAME);
    return SL_OK;
}

static SlStatus fit_plainly(SlRun *run, const SlSamples *samples)
{
    g_auto(SlPoints) pilot = {0};
    SL_TRY(sl_samples_bring_to_host(run, samples, K_MEANS_POINTS,
                                    ((const Params *)run->params)->seed, &pilot));
    set_floors(run, samples, &pilot);
    SL_TRY(choose_start(run, samples, NULL, NULL, &pilot));
    return maximize(run, samples, NULL);
}

/* The classes start from the pure points. They may end with a tied covariance. */
static SlStatus judge_edges(SlRun *run, const SlSurvey *survey, const SlPoints *pure,
                            bool *is_blurred)
{
    SlMixtureModel *model = run->fit;
    double share = 0;
    if (sl_has_swallowing_class(model)) {
        g_autofree SlMixtureModel *tied = g_memdup2(model, sl_mixture_model_size(model));
        SlMixtureData data = {run, .points = pure};
        SlMixtureOutcome outcome;
        tied->is_tied = true;
        SL_TRY(sl_mixture_fit(&data, 1, 0, tied, &outcome)); /* which alone loses likelihood */
        SL_TRY(sl_mixture_fit(&data, TIED_ITERATIONS, NAN, tied, &outcome));
        SL_TRY(sl_find_sloped_share(survey, tied, &share));
        if (share > FINE_SLOPED_SHARE)
            memcpy(model, tied, sl_mixture_model_size(model));
    }
    if (!model->is_tied)
        SL_TRY(sl_find_sloped_share(survey, model, &share));
    *is_blurred = share > BLURRED_SLOPED_SHARE;
    return SL_OK;
}

/* Starts from the pure points if the edges are blurred, and else from all. */
static SlStatus start_on_survey(SlRun *run, const SlSamples *samples, const SlSurvey *survey,
                                SlPurity *purity, bool *is_blurred)
{
    g_auto(SlPoints) pilot = {0};
    g_auto(SlPoints) pure = {0};
    SL_TRY(sl_survey_thin(survey, 0, NULL, PILOT_POINTS, &pilot));
    set_floors(run, samples, &pilot);
    *is_blurred = false;
    if (samples->has_steepness)
        SL_TRY(sl_find_purity(survey, purity, is_blurred));
    if (*is_blurred) {
        SL_TRY(sl_survey_thin(survey, 0, purity, PILOT_POINTS, &pure));
        SL_TRY(choose_start(run, samples, survey, purity, &pure));
        SL_TRY(judge_edges(run, survey, &pure, is_blurred));
    }
    return *is_blurred ? SL_OK : choose_start(run, samples, survey, NULL, &pilot);
}

static SlStatus fit_with_survey(SlRun *run, SlSamples *samples)
{
    g_auto(SlSurvey) survey = {0};
    g_auto(SlPoints) points = {0};
    SlPurity purity = {0};
    bool is_blurred;
    SL_TRY(sl_survey_take(run, samples, ((const Params *)run->params)->seed, &survey));
    SL_TRY(start_on_survey(run, samples, &survey, &purity, &is_blurred));
    const SlPurity *fitted = is_blurred ? &purity : NULL;
    if (survey.is_whole && survey.points.count <= MAX_HOST_POINTS) {
        SL_TRY(sl_survey_thin(&survey, 0, fitted, MAX_HOST_POINTS, &points));
        SL_TRY(maximize(run, NULL, &points));
    } else {
        SL_TRY(sl_survey_thin(&survey, survey.common, fitted, RARE_POINTS, &points));
        SL_TRY(sl_survey_sift(run, &survey, fitted, samples));
        SL_TRY(maximize(run, samples, &points));
    }
    sl_mixture_model_sort(run->fit);
    return is_blurred ? sl_share_edges(&survey, purity, run->fit) : SL_OK;
}

static SlStatus fit_gmm(SlRun *run)
{
    const Params *params = run->params;
    const Setup *setup = run->prepared;
    bool surveys = setup->shares_edges || (params->start == START_SEARCH && !setup->keeps_start);
    g_auto(SlSamples) samples = {.is_copied = surveys, .has_steepness = setup->shares_edges};
    SL_TRY(sl_samples_draw(run, params->samples, params->seed, &samples));
    SlMixtureModel *model = run->fit =
        sl_mixture_model_new(setup->classes, samples.channels, params->is_full);
    SL_TRY(surveys ? fit_with_survey(run, &samples) : fit_plainly(run, &samples));
    sl_mixture_model_sort(model);
    run->findings->results.table = sl_mixture_model_to_table(model);
    return run->findings->results.table ? SL_OK : SL_OUT_OF_MEMORY;
}

static bool smooths(const Params *params)
{
    return params->smooth > 0 && classifies(params);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    return smooths(params) ? sl_class_smoothing_region(node, wanted, params->smooth,
                                                       sl_voxel_aspect(node, SL_AXES_AUTO))
                           : sl_region_pointwise(node, wanted);
}

static SlStatus apply_smoothly(SlRun *run, SlMixture mixture)
{
    static const SlClassOutput outputs[] = {[SL_MIXTURE_LABELS] = SL_CLASSES_LABELS,
                                            [SL_MIXTURE_MEAN_COLOR] = SL_CLASSES_COLOR,
                                            [SL_MIXTURE_POSTERIOR] = SL_CLASSES_PROBABILITY};
    const Params *params = run->params;
    const SlMixtureModel *model = run->fit;
    SlClassSmoothing method = {.strength = params->smooth,
                               .depth = sl_voxel_aspect(run->node, SL_AXES_AUTO),
                               .mixture = mixture,
                               .scoring.classes = model->count,
                               .choice.output = outputs[params->output],
                               .edge_channels = model->channels,
                               .edge_sigma = EDGE_SIGMA};
    for (int k = 0; k < model->count; k++) {
        method.scoring.ends[k] = k + 1;
        method.choice.numbers[k] = k;
    }
    for (int i = 0; i < model->channels; i++) {
        double variance = 0;
        for (int k = 0; k < model->count; k++)
            variance +=
                model->classes[k].weight * model->classes[k].covariance[sl_triangle_index(i, i)];
        method.edge_gains[i] = (float)(1 / (EDGE_STEP * sqrt(variance)));
    }
    return sl_smooth_classes(run, &method, run->input, run->region.input.z);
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
    const SlMixtureModel *model = run->fit;
    SlMixtureApply job = {model->has_biases && classifies(params)
                              ? sl_mixture_model_pooled_terms(model)
                              : sl_mixture_model_terms(model, 0),
                          NULL, pixels, params->output, NULL};
    G_GNUC_UNUSED g_autofree float *terms = (float *)job.mixture.terms;
    if (smooths(params))
        return apply_smoothly(run, job.mixture);
    for (int64_t z = 0; z < run->region.output.z.count; z++) {
        job.samples = run->input + z * job.mixture.channels * pixels;
        job.result = (float *)run->output + z * shape.c * pixels;
        SL_TRY(SL_KERNEL(run, mixture_apply, &job));
    }
    return SL_OK;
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
    .version = 2,
    .version_1_settings = "partial-volume=false start=k-means iterations=100 tolerance=0.001",
    .family = SL_FAMILY_SEGMENT,
    .title = N_("Gaussian mixture"),
    .summary = N_("Sorts pixels into classes by their value or colour"),
    .keywords = SL_KEYWORDS(
        {N_("Gaussian mixture model, clustering, expectation maximization, phase segmentation"),
         NULL},
        {N_("colour quantization, color quantization, posterize"), "output=mean-color"},
        {N_("posterior probability, probability map"), "output=posterior"},
        {N_("anomaly detection"), "output=score"}),
    .help = N_(
        "Fits a mixture of Gaussians to the pixels' channels by expectation maximisation. Classes "
        "count from 0 by rising mean. A millionth of the data's variance is added to each class's. "
        "With start=k-means partial-volume=false tolerance=0.001 it works as scikit-learn's "
        "GaussianMixture does.\n\n"
        "One fit serves all slices. It takes its samples evenly from all of them, and adds the "
        "pixels whose values are too rare to be sampled. Above 2^26 pixels it reads a band of "
        "rows in each slice, or after a step that needs whole slices at least 16 of those "
        "and the thin layers between them; samples=0 takes all. Up to three wild values at each "
        "end of a channel, such as hot "
        "pixels, stay out of the fit. So do pixels outside the mask or the valid region.\n\n"
        "Where the values between two classes lie on slopes, the edges are "
        "blurred. The classes are then fitted to the pixels off those slopes, and their boundaries "
        "are put where each class gets its share of the mixed pixels. A class that lies between "
        "two others also takes part of their common edge.\n\n"
        "The table has class, weight, mean_0..., variance_0... and, if full, covariance_0_1... "
        "After blurred edges it also has bias: pixels are classified with the pooled covariance, "
        "and with bias as the logarithm of the weight. The values are iterations and "
        "log_likelihood, the mean per fitted pixel."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_LEFT_OUT,
    .nan_remark = "gives the sample label 0, and warns",
    .tolerance = {.error = 1e-3, .flipped = 1e-3},
    .hooks = {.mixture = list_components,
              .seeds_key = "seeds",
              .classes_key = "classes",
              .iterations_key = "iterations"},
    .prepare = prepare,
    .region = region,
    .fit = fit_gmm,
    .run = run_gmm,
};
