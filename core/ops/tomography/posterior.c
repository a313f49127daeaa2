/* With y = A x + noise and a Gaussian prior of precision Q, the posterior is Gaussian with the
 * precision H = A'A / noise^2 + Q. For standard normal e and f, the solution of
 *
 *     H x = A' (y / noise + e) / noise + Q^(1/2) f
 *
 * is an exact sample of it (Papandreou and Yuille 2010). Without e and f it is the mean, and
 * without y a sample less the mean. Conjugate gradients solve it, with all values in units of the
 * noise. */
#include "core/ops/tomography/prior-fit.h"
#include "core/ops/tomography/sinogram-mapping.h"
#include "core/ops/tomography/solver.h"
#include "kernels/simulation/kernels.h"
#include "kernels/tomography/gridding.h"

enum {
    OUTPUT_STD,
    OUTPUT_MEAN,
    OUTPUT_SAMPLE
};

static bool gives_std(const void *params);
static bool is_random(const void *params);

#define PARAMS(P)                                                                                  \
    P(CHOICE, output, "output", .label = N_("Output"), .initial = "std",                           \
      .choices = SL_CHOICES("std", "mean", "sample"), .skips_fit = true,                           \
      .help = N_("The standard deviation of each pixel, the mean, or one slice that the data and " \
                 "the prior allow"))                                                               \
    P(INTEGER, samples, "samples", .label = N_("Samples"), .initial = "32", .min = 1,              \
      .max = 100000, .slider_min = 1, .slider_max = 256, .is_logarithmic = true,                   \
      .is_resumed = true, .skips_fit = true, .applies = gives_std,                                 \
      .help = N_("With n of them, the standard deviation is itself uncertain by 1 / √(2 n)"))      \
    P(INTEGER, seed, "seed", .label = N_("Seed"), .initial = "0", .min = 0, .max = UINT32_MAX,     \
      .slider_min = 0, .slider_max = 100, .skips_fit = true, .applies = is_random,                 \
      .help = N_("Each seed gives independent samples"))                                           \
    P(REAL, length, "length", .label = N_("Correlation length"), .unit = "px", .initial = "auto",  \
      .allows_auto = true, .min = 0.5, .max = 1e5, .slider_min = 1, .slider_max = 1000,            \
      .is_logarithmic = true, .is_length = true, .skips_fit = true,                                \
      .help = N_("The distance over which the prior's correlation falls to 1 / e"))                \
    P(REAL, amplitude, "amplitude", .label = N_("Amplitude"), .initial = "auto",                   \
      .allows_auto = true, .min = 1e-30, .max = 1e30, .slider_min = 1e-3, .slider_max = 1e3,       \
      .is_logarithmic = true, .skips_fit = true,                                                   \
      .help = N_("The prior's standard deviation, in the unit of the slice"))                      \
    P(REAL, noise, "noise", .label = N_("Noise"), .initial = "auto", .allows_auto = true,          \
      .min = 1e-30, .max = 1e30, .slider_min = 1e-3, .slider_max = 1e3, .is_logarithmic = true,    \
      .skips_fit = true, .help = N_("The standard deviation of a measurement"))                    \
    SL_AXIS_PARAMS(P)                                                                              \
    SL_ANGLES_PARAM(P)                                                                             \
    P(INTEGER, iterations, "iterations", .label = N_("Iteration limit"), .initial = "auto",        \
      .allows_auto = true, .min = 1, .max = 10000, .slider_min = 1, .slider_max = 100,             \
      .is_logarithmic = true, .is_advanced = true, .skips_fit = true,                              \
      .help = N_("For each solve; auto goes on until it has converged, and fails after 1000"))     \
    SL_PROJECTOR_PARAM(P)                                                                          \
    SL_ADVANCED_SCAN_PARAMS(P)
SL_DECLARE_PARAMS(PARAMS);

static bool gives_std(const void *params)
{
    return ((const Params *)params)->output == OUTPUT_STD;
}

static bool is_random(const void *params)
{
    return ((const Params *)params)->output != OUTPUT_MEAN;
}

/* The root mean square of the residual at which a solve ends, in standard deviations of the
 * posterior as the preconditioner estimates them. */
#define TOLERANCE 0.01
#define MAX_ITERATIONS 1000
#define PREVIEW_TOLERANCE 0.1
#define PREVIEW_ITERATIONS 20
#define PREVIEW_SAMPLES 4
/* Pixels between the slice and its periodic copies. The precision's kernel falls as r^-5. */
#define CLEARANCE 16
/* Of the amplitude to the noise. Beyond it float32 resolves only the larger. */
#define MAX_RATIO 1e4
#define MIN_RATIO 1e-9

/* The solver's buffers, by what they hold here. */
#define SQUARES SL_SOLVER_DUAL
#define SOLUTION SL_SOLVER_NEXT_IMAGE
#define RESIDUAL SL_SOLVER_ASCENT
#define DIRECTION SL_SOLVER_GAINS
#define PRODUCT SL_SOLVER_NEXT_DUAL

typedef struct {
    SlSolver base;
    SlPrior prior;
    int side; /* of the periodic square */
} Posterior;

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlScan *scan = sl_solver_prepare(node, SL_SCAN_SETTINGS(params), error);
    if (!scan)
        return false;
    node->iterations = !gives_std(params) ? 1
                       : node->original   ? MIN(params->samples, PREVIEW_SAMPLES)
                                          : params->samples;
    scan->method = params->projector;
    if (scan->method == SL_METHOD_LOG_POLAR)
        return sl_fail(error, SL_ERROR_DATA,
                       _("projector: log-polar has no exact transpose; use gridding or auto"));
    return sl_projector_resolve(&scan->method, "projector", &scan->geometry, 1, error);
}

static int compare_floats(const void *first, const void *second)
{
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

static SlStatus design_gains(Posterior *posterior)
{
    SlSolver *solver = &posterior->base;
    const SlScanGeometry *grid = &solver->projector.geometry;
    int views = grid->angles.count;
    g_autofree float *angles = NULL;
    SL_TRY(SL_ALLOCATE(angles, views + 2));
    for (int i = 0; i < views; i++)
        angles[i + 1] = (float)(fmod(fmod(grid->angles.degrees[i], 180) + 180, 180) * SL_PI / 180);
    qsort(angles + 1, (size_t)views, sizeof *angles, compare_floats);
    angles[0] = angles[views] - (float)SL_PI;
    angles[views + 1] = angles[1] + (float)SL_PI;
    SL_SCRATCH sorted = {0};
    SL_TRY(sl_buffer_upload(&sorted, solver->run->device, angles, views + 2, sizeof *angles));

    const SlArc *arc = &grid->angles.half_turn;
    posterior->side = sl_fft_length(grid->size + CLEARANCE);
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_TABLES,
                              SL_GAIN_COUNT * sl_field_frequencies(posterior->side), false));
    SlFieldGains job = {
        .gains = sl_solver_array(solver, SL_SOLVER_TABLES),
        .side = posterior->side,
        .amplitude = (float)(posterior->prior.amplitude / posterior->prior.noise),
        .length = (float)posterior->prior.length,
        .angles = sorted.data,
        .views = views,
        .step = (float)((arc->step > 0 ? arc->span + arc->step : 180) / views * SL_PI / 180),
        .radius = (float)grid->radius,
        .cut_from = solver->projector.method == SL_METHOD_GRIDDING ? SL_GRIDDING_FADE_START : 0,
    };
    return SL_KERNEL(solver->run, field_gains, &job);
}

static void report_prior(const Posterior *posterior)
{
    SlRun *run = posterior->base.run;
    const SlScanGeometry *grid = &posterior->base.projector.geometry;
    const struct {
        const char *key;
        double value;
    } values[] = {{"length", posterior->prior.length},
                  {"amplitude", posterior->prior.amplitude / grid->path_length},
                  {"noise", posterior->prior.noise}};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        sl_findings_add_value(run->findings, values[i].key, values[i].value, SL_MERGE_SAME);
        if (posterior->base.z != run->region.output.z.start || posterior->base.channel > 0)
            continue;
        /* Whole decades, so that a slider keeps its range while it is dragged. */
        double decade = pow(10, round(log10(CLAMP(values[i].value, 1e-27, 1e27))));
        sl_run_hint(run, values[i].key, values[i].value, i == 0 ? 1 : decade / 30,
                    i == 0 ? MAX(grid->bins, 2) : decade * 30);
    }
}

static SlStatus start(SlSolver *solver)
{
    Posterior *posterior = (Posterior *)solver;
    SlRun *run = solver->run;
    const Params *params = run->params;
    const SlScanGeometry *grid = &solver->projector.geometry;
    SlSinogramStatistics statistics;
    SlPrior *prior = &posterior->prior;
    *prior = (SlPrior){params->noise, params->amplitude * grid->path_length, params->length};
    SL_TRY(sl_sinogram_statistics(run, grid, solver->measured, &statistics));
    SL_TRY(sl_prior_fit(run, grid, solver->measured, &statistics, prior));
    if (prior->amplitude > MAX_RATIO * prior->noise ||
        (prior->amplitude > 0 && prior->amplitude < MIN_RATIO * prior->noise))
        return sl_run_fail(run, _("noise and amplitude are too far apart for these data; set one "
                                  "or both to auto"));
    report_prior(posterior);
    sl_solver_widen(solver, statistics.radius);
    const SlSolverBuffer images[] = {SL_SOLVER_IMAGE, SOLUTION, RESIDUAL, DIRECTION, PRODUCT};
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++)
        SL_TRY(sl_solver_allocate(solver, images[i], sl_solver_pixels(solver), i == 0));
    if (gives_std(params))
        SL_TRY(sl_solver_allocate(solver, SQUARES, sl_solver_pixels(solver), true));
    return prior->amplitude > 0 ? design_gains(posterior) : SL_OK;
}

/* Completes the job, and runs it on each slice: the prior does not join them. */
static SlStatus filter(const Posterior *posterior, SlFieldGain gain, SlFilterField job)
{
    const SlSolver *solver = &posterior->base;
    const SlScanGeometry *grid = &solver->projector.geometry;
    job.gains =
        sl_solver_array(solver, SL_SOLVER_TABLES) + gain * sl_field_frequencies(posterior->side);
    job.side = posterior->side;
    job.size = grid->size;
    job.radius = grid->radius;
    int64_t pixels = (int64_t)grid->size * grid->size;
    for (int z = 0; z < sl_geometry_depth(grid); z++) {
        SlFilterField slice = job;
        slice.source = job.source ? job.source + z * pixels : NULL;
        slice.result += z * pixels;
        slice.seed = sl_random_bits(job.seed, (uint64_t)z);
        SL_TRY(SL_KERNEL(solver->run, filter_field, &slice));
    }
    return SL_OK;
}

static SlStatus add_scaled(const SlSolver *solver, SlSolverBuffer result, const float *first,
                           double factor, SlSolverBuffer second)
{
    SlAddScaled job = {sl_solver_array(solver, result), first, sl_solver_array(solver, second),
                       (float)factor, sl_solver_pixels(solver)};
    return SL_KERNEL(solver->run, add_scaled, &job);
}

static SlPerturbData describe_data(const SlSolver *solver)
{
    SlSinogram measured = solver->measured;
    return (SlPerturbData){measured.data, measured.bins, measured.rows, measured.stride,
                           .result = sl_solver_array(solver, SL_SOLVER_SINOGRAM)};
}

static SlSinogram views_of(const SlSolver *solver)
{
    return sl_projector_sinogram(&solver->projector, 0,
                                 sl_solver_array(solver, SL_SOLVER_SINOGRAM));
}

/* Writes the right-hand side into the residual. */
static SlStatus perturb(const Posterior *posterior, int64_t index)
{
    const SlSolver *solver = &posterior->base;
    SlRun *run = solver->run;
    const Params *params = run->params;
    uint64_t seed = (uint64_t)params->seed;
    const int64_t place[] = {run->region.output.t, solver->z, solver->channel, index};
    for (size_t i = 0; i < G_N_ELEMENTS(place); i++)
        seed = sl_random_bits(seed, (uint64_t)place[i]);
    SlPerturbData data = describe_data(solver);
    data.scale = gives_std(params) ? 0 : 1 / posterior->prior.noise;
    data.has_noise = is_random(params);
    data.seed = sl_random_bits(seed, 0);
    float *residual = sl_solver_array(solver, RESIDUAL);
    SL_TRY(SL_KERNEL(run, perturb_data, &data));
    SL_TRY(sl_projector_transpose(&solver->projector, 0, views_of(solver), 1, residual));
    SlFilterField field = {.seed = sl_random_bits(seed, 1), .result = residual, .adds = true};
    return is_random(params) ? filter(posterior, SL_GAIN_ROOT, field) : SL_OK;
}

/* The product gets H times the direction, and `curvature` their inner product. */
static SlStatus apply_precision(const Posterior *posterior, double *curvature)
{
    const SlSolver *solver = &posterior->base;
    SlFilterField field = {sl_solver_array(solver, DIRECTION),
                           .result = sl_solver_array(solver, PRODUCT), .adds = true};
    field.product = curvature;
    SlPerturbData gaps = describe_data(solver);
    gaps.is_kept = true;
    SL_TRY(sl_projector_forward(&solver->projector, 0, field.source, views_of(solver)));
    if (solver->range.not_finite > 0)
        SL_TRY(SL_KERNEL(solver->run, perturb_data, &gaps));
    SL_TRY(sl_projector_transpose(&solver->projector, 0, views_of(solver), 1, field.result));
    return filter(posterior, SL_GAIN_PRECISION, field);
}

static SlStatus solve(const Posterior *posterior)
{
    const SlSolver *solver = &posterior->base;
    SlRun *run = solver->run;
    const SlScanGeometry *grid = &solver->projector.geometry;
    bool is_preview = run->node->original != NULL;
    double unknowns = SL_PI * grid->radius * grid->radius * sl_geometry_depth(grid);
    double goal = unknowns * pow(is_preview ? PREVIEW_TOLERANCE : TOLERANCE, 2), before = 0;
    float *solution = sl_solver_array(solver, SOLUTION),
          *product = sl_solver_array(solver, PRODUCT);
    float *residual = sl_solver_array(solver, RESIDUAL);
    int64_t typed = ((const Params *)run->params)->iterations;
    int64_t limit = typed != SL_AUTO_INTEGER ? typed : MAX_ITERATIONS;
    SL_TRY(add_scaled(solver, SOLUTION, NULL, 0, RESIDUAL));
    for (int step = 0; step < (is_preview ? MIN(limit, PREVIEW_ITERATIONS) : limit); step++) {
        double energy = 0, curvature = 0;
        SL_TRY(filter(posterior, SL_GAIN_PRECONDITIONER,
                      (SlFilterField){residual, .result = product, .product = &energy}));
        if (step > 0 ? energy <= goal : energy == 0)
            return SL_OK;
        SL_TRY(step > 0 ? add_scaled(solver, DIRECTION, product, energy / before, DIRECTION)
                        : add_scaled(solver, DIRECTION, NULL, 1, PRODUCT));
        SL_TRY(apply_precision(posterior, &curvature));
        if (!(curvature > 0 && isfinite(energy / curvature)))
            break;
        SL_TRY(add_scaled(solver, SOLUTION, solution, energy / curvature, DIRECTION));
        SL_TRY(add_scaled(solver, RESIDUAL, residual, -energy / curvature, PRODUCT));
        before = energy;
        if (sl_device_is_cancelled(run->device))
            return SL_CANCELLED;
    }
    if (typed == SL_AUTO_INTEGER && !is_preview)
        return sl_run_fail(run, _("the solve does not converge, since the noise is too low for "
                                  "these angles; raise noise or iterations"));
    sl_findings_add_note(run->findings, _("the iteration limit ended a solve before it converged"));
    return SL_OK;
}

static SlStatus draw(SlSolver *solver, int64_t index)
{
    const Posterior *posterior = (const Posterior *)solver;
    if (posterior->prior.amplitude == 0)
        return SL_OK;
    SL_TRY(perturb(posterior, index));
    SL_TRY(solve(posterior));
    if (!gives_std(solver->run->params))
        return add_scaled(solver, SL_SOLVER_IMAGE, NULL, posterior->prior.noise, SOLUTION);
    SlAddSquares job = {sl_solver_array(solver, SOLUTION), sl_solver_array(solver, SQUARES),
                        sl_solver_array(solver, SL_SOLVER_IMAGE),
                        (float)(posterior->prior.noise / sqrt((double)index + 1)),
                        sl_solver_pixels(solver)};
    return SL_KERNEL(solver->run, add_squares, &job);
}

static SlStatus run_posterior(SlRun *run)
{
    static const SlSolverClass class = {sizeof(Posterior), NULL, start, draw};
    return sl_solve(run, &class, run->node->iterations);
}

const SlOp sl_op_posterior = {
    .id = "posterior",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Bayesian reconstruction"),
    .summary = N_("Gives slices with error bars, under a random-field prior"),
    .keywords = SL_KEYWORDS(
        {N_("uncertainty, error bars, posterior standard deviation, Gaussian process"), NULL},
        {N_("posterior mean, maximum a posteriori"), "output=mean"},
        {N_("posterior sample, conditional simulation"), "output=sample"}),
    .help = N_("Models each slice as a Gaussian random field with the covariance amplitude² "
               "exp(-r / length) that is 0 outside its disc, and the noise as white and Gaussian. "
               "Each sample perturbs the data and the prior and solves again, which is exact. The "
               "geometry and the units are those of reconstruct. Input that is not finite is left "
               "out.\n\n"
               "The error bars hold under this prior. They are too narrow at sharp edges, too "
               "wide in flat regions, and know nothing of a wrong centre, rings or beam hardening. "
               "For the error of a measurement, sweep seed with output=sample.\n\n"
               "The values noise, amplitude and length are fitted to each slice's data unless "
               "set. The fitted noise includes detail that is finer than a pixel. Raising the "
               "samples continues from the last result."),
    SL_OP_PARAMS,
    SL_RECONSTRUCTION,
    .example = "posterior samples=1 iterations=1",
    /* A solve may end an iteration sooner or later. */
    .tolerance = {.error = 2e-2, .flipped = 1e-2},
    .hooks.mapping = sl_reconstruction_mapping,
    .hooks.iterations_key = "samples",
    .prepare = prepare,
    .region = sl_solver_region,
    .run = run_posterior,
};
