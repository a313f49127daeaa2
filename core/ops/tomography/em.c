#include "core/ops/tomography/sinogram-mapping.h"
#include "core/ops/tomography/solver.h"
#include "kernels/tomography/kernels.h"

#define PARAMS(P)                                                                                  \
    P(REAL, strength, "strength", .label = N_("Strength"), .initial = "1", .min = 0, .max = 1000,  \
      .slider_min = 0, .slider_max = 5, .skips_fit = true,                                         \
      .help = N_("Of the prior that holds the noise down and keeps edges; 0 is plain MLEM or "     \
                 "OSEM"))                                                                          \
    P(INTEGER, iterations, "iterations", .label = N_("Iterations"), .initial = "20", .min = 1,     \
      .max = 100000, .slider_min = 1, .slider_max = 300, .is_logarithmic = true,                   \
      .is_resumed = true, .skips_fit = true,                                                       \
      .help = N_("Passes over all angles; at strength 0, more give a sharper and noisier slice"))  \
    SL_AXIS_PARAMS(P)                                                                              \
    P(INTEGER, subsets, "subsets", .label = N_("Subsets"), .initial = "auto", .allows_auto = true, \
      .min = 1, .max = 4096, .slider_min = 1, .slider_max = 32, .skips_fit = true,                 \
      .help = N_("Updates per pass, each from a part of the angles; 1 is MLEM, more is OSEM"))     \
    SL_ANGLES_PARAM(P)                                                                             \
    SL_PROJECTOR_PARAM(P)                                                                          \
    P(REAL, epsilon, "epsilon", .label = N_("Background"), .initial = "0.01", .min = 1e-9,         \
      .max = 10, .slider_min = 1e-3, .slider_max = 1, .is_logarithmic = true, .is_advanced = true, \
      .skips_fit = true, .applies = is_plain,                                                      \
      .help = N_("A share of the sinogram's maximum that is added to both sides of the ratio; "    \
                 "below 0.001 noise in air can make the fast projectors diverge"))                 \
    SL_ADVANCED_SCAN_PARAMS(P)

static bool is_plain(const void *params);
SL_DECLARE_PARAMS(PARAMS);

/* With subsets=auto, the first passes have this many subsets. The later ones have one, and so
 * converge where subsets would circle. */
#define EARLY_SUBSETS 4
#define EARLY_PASSES 12
#define MIN_SUBSET_VIEWS 6
#define MAX_MOMENTUM 0.8
/* The prior's weight in deviations of the likelihood's gradient, and the deviation that is added to
 * the data's for the errors of the model, as a share of their level. */
#define PRIOR_WEIGHT 1.4
#define MODEL_ERROR 0.004
/* The data may fall this share of their shift below 0. */
#define DEPTH 0.9

typedef struct {
    SlSolver base;
    float background, lowest; /* of the sinogram */
    SlTvStep prior;
} Em;

static bool is_plain(const void *params)
{
    return ((const Params *)params)->strength == 0;
}

static int count_subsets(const SlNode *node, int64_t pass)
{
    const Params *params = node->params;
    int views = ((const SlScan *)node->prepared)->geometry.angles.count;
    if (params->subsets == SL_AUTO_INTEGER)
        return is_plain(params) || pass >= EARLY_PASSES
                   ? 1
                   : CLAMP(views / MIN_SUBSET_VIEWS, 1, EARLY_SUBSETS);
    /* A preview leaves angles out, and updates from too few of them would leave streaks. */
    return (int)(node->original ? CLAMP(views / 4, 1, params->subsets) : params->subsets);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlScan *scan = sl_solver_prepare(node, SL_SCAN_SETTINGS(params), error);
    if (!scan)
        return false;
    int subsets = count_subsets(node, 0);
    if (subsets > scan->geometry.angles.count)
        return sl_fail(error, SL_ERROR_DATA, _("subsets: there are only %d angles"),
                       scan->geometry.angles.count);
    node->info.is_clipped = true; /* the prior gathers empty space as closely */
    scan->method = params->projector;
    return sl_projector_resolve(&scan->method, "projector", &scan->geometry, subsets, error);
}

static SlStatus invert_column_sums(SlSolver *solver, double least)
{
    SlMapDisc gains =
        sl_solver_map(solver, sl_solver_array(solver, SL_SOLVER_GAINS), SL_SOLVER_GAINS);
    gains.low = (float)least;
    gains.inverts = true;
    SL_TRY(sl_projector_column_sums(&solver->projector, gains.result));
    return sl_solver_apply_map(solver, gains, false);
}

/* The first estimate is the even disc whose longest ray is as strong as the data's strongest. */
static SlStatus start_plain(Em *em)
{
    SlSolver *solver = &em->base;
    double strongest = fmax(solver->range.max, 0);
    if (solver->range.min < -0.25 * strongest)
        sl_findings_add_note(solver->run->findings, _("strongly negative values were taken as 0"));
    em->background = (float)(((const Params *)solver->run->params)->epsilon * strongest);
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_IMAGE, sl_solver_pixels(solver), false));
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_ASCENT, sl_solver_pixels(solver), false));
    SlMapDisc disc = sl_solver_map(solver, NULL, SL_SOLVER_IMAGE);
    disc.scale = (float)(strongest / disc.size);
    SL_TRY(sl_solver_apply_map(solver, disc, false));
    /* The sums of the FFT projectors are even. Joseph's method sees a pixel on the axis an eighth
     * more than the others, so it would run ahead. */
    if (solver->projector.method != SL_METHOD_DIRECT)
        return SL_OK;
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_GAINS, sl_solver_pixels(solver), false));
    return invert_column_sums(solver, solver->measured.rows);
}

/* Data and model are shifted by e, so that noise below 0 counts like any other. The update scales
 * with the image plus the even disc that would project to e. The image may fall below 0 only as far
 * as that noise asks, since positivity removes most streaks of few views. */
static SlStatus start_with_prior(Em *em)
{
    SlSolver *solver = &em->base;
    SlRun *run = solver->run;
    const SlScanGeometry *grid = &solver->projector.geometry;
    SlSinogramStatistics data;
    SL_TRY(sl_sinogram_statistics(run, grid, solver->measured, &data));
    SL_TRY(sl_solver_begin_from_fbp(solver, &data, SL_RAMP));
    double shift = fmax(4 * data.negative, 2 * data.level), views = grid->angles.count;
    double offset = shift / (2 * grid->radius), depth = DEPTH * 4 * data.negative;
    double deviation = hypot(data.noise, MODEL_ERROR * data.level);
    em->background = (float)shift;
    em->lowest = (float)(-DEPTH * shift);
    em->prior = (SlTvStep){
        .is_multiplicative = true,
        .offset = (float)offset,
        .weight = (float)(((const Params *)run->params)->strength * PRIOR_WEIGHT * sqrt(views) *
                          (shift > 0 ? deviation / (data.level + shift) : 0)),
        .low = (float)(-depth / (2 * grid->radius)),
        .high = INFINITY,
    };
    SlMapDisc bounded =
        sl_solver_map(solver, sl_solver_array(solver, SL_SOLVER_IMAGE), SL_SOLVER_IMAGE);
    bounded.low = em->prior.low;
    SL_TRY(sl_solver_apply_map(solver, bounded, false));

    /* A pixel that few views see may be in only some subsets, which would overshoot. */
    return invert_column_sums(solver, views / 5);
}

static SlStatus start(SlSolver *solver)
{
    return (is_plain(solver->run->params) ? start_plain : start_with_prior)((Em *)solver);
}

/* The plain update is x <- x (1 + B(ratio - 1) / views). Where every view sees a pixel that is the
 * textbook's, and elsewhere a shorter step towards the same solution. */
static SlStatus update(Em *em, int subset)
{
    SlSolver *solver = &em->base;
    const SlProjector *projector = &solver->projector;
    SlEmResidual residual = {
        sl_projector_subset_rows(projector, subset, solver->measured),
        sl_projector_sinogram(projector, subset, sl_solver_array(solver, SL_SOLVER_SINOGRAM)),
        em->background,
        (double *)solver->buffers[SL_SOLVER_ROW_SUMS].data +
            sl_projector_subset_start(projector, subset),
        em->lowest};
    SlEmUpdate step = {sl_solver_array(solver, SL_SOLVER_IMAGE),
                       sl_solver_array(solver, SL_SOLVER_ASCENT), sl_solver_pixels(solver),
                       sl_solver_array(solver, SL_SOLVER_GAINS)};
    bool has_prior = !is_plain(solver->run->params);
    double scale = (step.gains ? solver->measured.rows : 1.0) / residual.estimate.rows;
    SL_TRY(sl_projector_forward(projector, subset, step.image, residual.estimate));
    SL_TRY(SL_KERNEL(solver->run, em_residual, &residual));
    SL_TRY(sl_projector_transpose(projector, subset, residual.estimate, scale,
                                  sl_solver_array(solver, SL_SOLVER_ASCENT)));
    return has_prior ? sl_solver_step(solver, em->prior, SL_SOLVER_IMAGE, 1)
                     : SL_KERNEL(solver->run, em_update, &step);
}

/* Nesterov's momentum, from pass to pass. Many subsets take long strides already. */
static SlStatus extrapolate(Em *em, int64_t pass)
{
    SlSolver *solver = &em->base;
    double most = MAX_MOMENTUM * fmin((double)EARLY_SUBSETS / solver->projector.subsets, 1);
    SlExtrapolate job = {sl_solver_array(solver, SL_SOLVER_IMAGE),
                         sl_solver_array(solver, SL_SOLVER_PREVIOUS),
                         sl_solver_pixels(solver),
                         (float)CLAMP((double)(pass - 1) / (double)(pass + 2), 0, most),
                         -em->prior.offset,
                         0.5F};
    return SL_KERNEL(solver->run, extrapolate, &job);
}

static unsigned reverse_bits(unsigned value, unsigned bits)
{
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < bits; bit++)
        reversed = reversed << 1 | (value >> bit & 1);
    return reversed;
}

/* In bit-reversed order, each subset looks from far between the last ones. */
static SlStatus iterate(SlSolver *solver, int64_t pass)
{
    int subsets = count_subsets(solver->run->node, pass);
    SL_TRY(sl_projector_split(&solver->projector, subsets));
    if (!is_plain(solver->run->params))
        SL_TRY(extrapolate((Em *)solver, pass));
    unsigned bits = g_bit_storage(subsets - 1);
    for (unsigned turn = 0; turn < 1U << bits; turn++) {
        int subset = (int)reverse_bits(turn, bits);
        if (subset < subsets)
            SL_TRY(update((Em *)solver, subset));
        if (sl_device_is_cancelled(solver->run->device))
            return SL_CANCELLED;
    }
    return SL_OK;
}

static SlStatus run_em(SlRun *run)
{
    static const SlSolverClass class = {sizeof(Em), "log_likelihood", start, iterate};
    sl_run_hint(run, "subsets", count_subsets(run->node, 0), 0, 0);
    return sl_solve(run, &class, ((const Params *)run->params)->iterations);
}

const SlOp sl_op_em = {
    .id = "em",
    .version = 2,
    .version_1_settings = "strength=0 iterations=30 subsets=1 roll=0",
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("EM reconstruction"),
    .summary = N_("Makes slices by iteration, for noisy scans or few angles"),
    .keywords = SL_KEYWORDS(
        {N_("iterative reconstruction, expectation maximization, expectation maximisation"), NULL},
        {N_("MLEM, maximum likelihood"), "strength=0 subsets=1"},
        {N_("OSEM, ordered subsets"), "strength=0 subsets=10 iterations=3"}),
    .help = N_("Expectation maximisation for Poisson noise, with the geometry and the units of "
               "reconstruct. Each update multiplies the slice by the back-projection of (y + e) / "
               "(p + e), where y is measured, p is projected and e is a background. Raising the "
               "iterations continues from the last result. Input that is not finite is left "
               "out.\n\n"
               "A prior of total variation, weighted by the noise in the data, keeps the slice "
               "from fitting that noise. A sample wider than the view is solved on a larger grid. "
               "The slice can be negative only if the data are. strength=0 is plain MLEM or OSEM "
               "from an even disc, where negative input counts as 0.\n\n"
               "The table iteration,log_likelihood holds the sum of (y + e) ln(p + e) - (p + e) as "
               "computed during each pass. The values center and roll give the axis that was "
               "used."),
    SL_OP_PARAMS,
    SL_RECONSTRUCTION,
    .example = "em iterations=4",
    .tolerance = {.error = 1e-3},
    .hooks.mapping = sl_reconstruction_mapping,
    .hooks.iterations_key = "iterations",
    .prepare = prepare,
    .region = sl_solver_region,
    .run = run_em,
};
