#include "core/ops/tomography/scan.h"
#include "core/ops/tomography/sinogram-mapping.h"
#include "kernels/point/kernels.h"
#include "kernels/tomography/kernels.h"

#define PARAMS(P)                                                                                  \
    P(INTEGER, iterations, "iterations", .label = N_("Iterations"), .initial = "30", .min = 1,     \
      .max = 100000, .slider_min = 1, .slider_max = 300, .is_logarithmic = true,                   \
      .is_resumed = true, .skips_fit = true,                                                       \
      .help = N_("Passes over all angles; more give a sharper and noisier slice"))                 \
    SL_CENTER_PARAM(P)                                                                             \
    P(INTEGER, subsets, "subsets", .label = N_("Subsets"), .initial = "1", .min = 1, .max = 4096,  \
      .slider_min = 1, .slider_max = 32, .skips_fit = true,                                        \
      .help = N_("Updates per pass, each from a part of the angles; 1 is MLEM, more is OSEM"))     \
    SL_ANGLES_PARAM(P)                                                                             \
    P(CHOICE, projector, "projector", .label = N_("Projector"), .initial = "auto",                 \
      .choices = SL_PROJECTOR_NAMES, .is_advanced = true, .skips_fit = true,                       \
      .help = SL_PROJECTOR_HELP)                                                                   \
    P(REAL, epsilon, "epsilon", .label = N_("Background"), .initial = "0.01", .min = 1e-9,         \
      .max = 10, .slider_min = 1e-3, .slider_max = 1, .is_logarithmic = true, .is_advanced = true, \
      .skips_fit = true,                                                                           \
      .help = N_("A share of the sinogram's maximum that is added to both sides of the ratio; "    \
                 "below 0.001 noise in air can make the fast projectors diverge"))                 \
    SL_WIDTH_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"iteration", SL_CELL_INTEGER, .role = SL_COLUMN_ITERATION, SL_PLOT_X},
    {"log_likelihood", .plot = SL_PLOT_Y},
};

typedef struct {
    SlRun *run;
    const SlScan *scan;
    int subsets;
    int64_t channels, pixels;
    SlDirection *host_directions; /* subset after subset */
    float *backgrounds;           /* of the slice at work, one per channel */
    double *host_likelihoods;
    SlBuffer directions, estimate, correction, likelihoods;
} Solver;

static void clear_solver(Solver *solver)
{
    g_free(solver->host_directions);
    g_free(solver->backgrounds);
    g_free(solver->host_likelihoods);
    sl_buffer_release(&solver->directions);
    sl_buffer_release(&solver->estimate);
    sl_buffer_release(&solver->correction);
    sl_buffer_release(&solver->likelihoods);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solver, clear_solver)

/* A preview leaves angles out, and updates from too few of them would leave streaks. */
static int count_subsets(const SlNode *node, const SlScan *scan)
{
    const int min_angles = 4, subsets = (int)((const Params *)node->params)->subsets;
    return node->original ? CLAMP(scan->angles.count / min_angles, 1, subsets) : subsets;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlScan *scan = sl_scan_prepare(node, params->angles, params->center, params->width, error);
    if (!scan)
        return false;
    int subsets = count_subsets(node, scan);
    if (subsets > scan->angles.count)
        return sl_fail(error, SL_ERROR_DATA, _("subsets: there are only %d angles"),
                       scan->angles.count);
    node->info.is_clipped = true;
    scan->projector = params->projector;
    return sl_projector_resolve(&scan->projector, "projector", &scan->angles, subsets, scan->size,
                                error);
}

/* Subset m holds the rows m, m + subsets, ... This counts the rows of the subsets before it. */
static int subset_start(const Solver *solver, int subset)
{
    int rows = solver->scan->angles.count;
    return subset * (rows / solver->subsets) + MIN(subset, rows % solver->subsets);
}

static SlStatus set_up(Solver *solver)
{
    SlDevice *device = solver->run->device;
    const SlAngles *angles = &solver->scan->angles;
    SL_TRY(SL_ALLOCATE(solver->host_directions, angles->count));
    SL_TRY(SL_ALLOCATE_ZEROED(solver->backgrounds, solver->channels));
    SL_TRY(SL_ALLOCATE(solver->host_likelihoods, solver->channels * angles->count));
    for (int row = 0; row < angles->count; row++)
        solver
            ->host_directions[subset_start(solver, row % solver->subsets) + row / solver->subsets] =
            angles->directions[row];
    SL_TRY(sl_buffer_upload(&solver->directions, device, solver->host_directions, angles->count,
                            sizeof(SlDirection)));
    SL_TRY(sl_buffer_allocate(&solver->estimate, device,
                              (int64_t)subset_start(solver, 1) * solver->scan->bins,
                              sizeof(float)));
    SL_TRY(sl_buffer_allocate(&solver->correction, device, solver->pixels, sizeof(float)));
    return sl_buffer_allocate(&solver->likelihoods, device, solver->channels * angles->count,
                              sizeof(double));
}

static SlProjection projection_of(const Solver *solver, int64_t slice, int64_t channel)
{
    return (SlProjection){
        .image =
            (float *)solver->run->output + (slice * solver->channels + channel) * solver->pixels,
        .width = solver->scan->size,
        .height = solver->scan->size,
        .disc_radius = (int)solver->run->node->info.disc_radius,
        .directions = solver->directions.data,
        .host_directions = solver->host_directions,
        .center = sl_scan_center(solver->run),
        .scale = (float)solver->scan->path_length,
        .is_fine = true,
    };
}

/* Back-projects one row of ones that is wider than the disc. */
static SlStatus fill_disc(SlRun *run, SlProjection job, double level)
{
    int bins = job.width + 4;
    g_autofree float *ones = NULL;
    SL_TRY(SL_ALLOCATE(ones, bins));
    for (int i = 0; i < bins; i++)
        ones[i] = 1;
    SL_SCRATCH row = {0};
    SL_TRY(sl_buffer_upload(&row, run->device, ones, bins, sizeof(float)));
    job.sinogram = (SlSinogram){row.data, bins, 1, bins};
    job.center = (bins - 1) / 2.0;
    job.scale = (float)level;
    return SL_KERNEL(run, backproject_direct, &job);
}

/* The first estimate is the even disc whose longest ray is as strong as the data's strongest. */
static SlStatus start_channel(Solver *solver, int64_t slice, int64_t channel)
{
    SlRun *run = solver->run;
    const Params *params = run->params;
    SlSinogram data = sl_scan_sinogram(run, slice, channel);
    SlRange range;
    SL_TRY(SL_KERNEL(run, find_range,
                     &(SlFindRange){data.data, data.bins, data.rows, data.stride, &range}));
    if (range.not_finite > 0)
        sl_findings_add_note(run->findings, _("values that are not finite were left out"));
    if (range.min < -0.25 * fmax(range.max, 0))
        sl_findings_add_note(run->findings, _("strongly negative values were taken as 0"));
    double strongest = fmax(range.max, 0);
    solver->backgrounds[channel] = (float)(params->epsilon * strongest);
    if (run->earlier.pixels)
        return SL_OK;
    return fill_disc(run, projection_of(solver, slice, channel),
                     strongest / (solver->scan->size * solver->scan->path_length));
}

/* x <- x (1 + B(ratio - 1) / angles). Where every angle sees a pixel that is the textbook update,
 * and elsewhere a shorter step towards the same solution. */
static SlStatus update(Solver *solver, int64_t slice, int64_t channel, int subset)
{
    SlRun *run = solver->run;
    int start = subset_start(solver, subset), rows = subset_start(solver, subset + 1) - start;
    SlSinogram measured = sl_scan_sinogram(run, slice, channel);
    measured = (SlSinogram){measured.data + subset * measured.stride, measured.bins, rows,
                            measured.stride * solver->subsets};
    SlProjection job = projection_of(solver, slice, channel);
    job.sinogram = (SlSinogram){solver->estimate.data, measured.bins, rows, measured.bins};
    job.directions += start;
    job.host_directions += start;
    SL_TRY(sl_project(run, solver->scan->projector, &job));

    double *likelihoods =
        (double *)solver->likelihoods.data + channel * solver->scan->angles.count + start;
    SL_TRY(SL_KERNEL(
        run, em_residual,
        &(SlEmResidual){measured, job.sinogram, solver->backgrounds[channel], likelihoods}));
    SlEmUpdate step = {job.image, solver->correction.data, solver->pixels};
    job.image = solver->correction.data;
    job.scale = 1.0F / (float)rows;
    SL_TRY(sl_backproject(run, solver->scan->projector, &job));
    return SL_KERNEL(run, em_update, &step);
}

static unsigned reverse_bits(unsigned value, unsigned bits)
{
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < bits; bit++)
        reversed = reversed << 1 | (value >> bit & 1);
    return reversed;
}

/* In bit-reversed order, each subset looks from far between the last ones. */
static SlStatus iterate(Solver *solver, int64_t slice, double *likelihood)
{
    unsigned bits = g_bit_storage(solver->subsets - 1);
    for (unsigned turn = 0; turn < 1U << bits; turn++) {
        int subset = (int)reverse_bits(turn, bits);
        for (int64_t channel = 0; subset < solver->subsets && channel < solver->channels; channel++)
            SL_TRY(update(solver, slice, channel, subset));
        if (sl_device_is_cancelled(solver->run->device))
            return SL_CANCELLED;
    }
    int64_t rows = solver->channels * solver->scan->angles.count;
    SL_TRY(sl_device_copy(solver->run->device, solver->host_likelihoods, solver->likelihoods.data,
                          rows * sizeof(double)));
    *likelihood = 0;
    for (int64_t row = 0; row < rows; row++)
        *likelihood += solver->host_likelihoods[row];
    return SL_OK;
}

static SlStatus solve_slice(Solver *solver, int64_t slice)
{
    SlRun *run = solver->run;
    int64_t iterations = ((const Params *)run->params)->iterations;
    int64_t done = run->earlier.pixels ? run->earlier.iterations : 0;
    SlSpan slices = run->region.output.z;
    for (int64_t channel = 0; channel < solver->channels; channel++)
        SL_TRY(start_channel(solver, slice, channel));
    if (done > 0)
        SL_TRY(
            sl_table_append(run->findings->results.table, run->earlier.table, slice * done, done));
    while (done < iterations) {
        double row[] = {(double)++done, 0};
        SL_TRY(iterate(solver, slice, &row[1]));
        SL_TRY(sl_run_add_row(run, slices.start + slice, row, 2));
        SL_TRY(sl_run_progress(run, (double)(slice * iterations + done) /
                                        (double)(slices.count * iterations)));
        if (slices.count == 1 && done < iterations && sl_run_should_publish(run))
            SL_TRY(sl_run_publish(run));
    }
    return SL_OK;
}

static SlStatus run_em(SlRun *run)
{
    const SlScan *scan = run->prepared;
    g_auto(Solver) solver = {
        .run = run,
        .scan = scan,
        .subsets = count_subsets(run->node, scan),
        .channels = run->node->info.shape.c,
        .pixels = (int64_t)scan->size * scan->size,
    };
    SL_TRY(set_up(&solver));
    int64_t slices = run->region.output.z.count;
    if (run->earlier.pixels)
        SL_TRY(sl_device_copy(run->device, run->output, run->earlier.pixels,
                              slices * solver.channels * solver.pixels * sizeof(float)));
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t slice = 0; slice < slices; slice++)
        SL_TRY(solve_slice(&solver, slice));
    return SL_OK;
}

const SlOp sl_op_em = {
    .id = "em",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("EM reconstruction"),
    .summary = N_("Makes slices by iteration, for noisy scans or few angles"),
    .keywords = SL_KEYWORDS(
        {N_("iterative reconstruction, expectation maximization, expectation maximisation"), NULL},
        {N_("MLEM, maximum likelihood"), "subsets=1"},
        {N_("OSEM, ordered subsets"), "subsets=10 iterations=3"}),
    .help = N_("Maximum-likelihood expectation maximisation, with the geometry and the units of "
               "reconstruct. Each update multiplies the slice by the back-projection of (y + e) / "
               "(p + e), where y is measured, p is projected and e is the background. Raising the "
               "iterations continues from the last result.\n\n"
               "Negative input counts as 0, so the slice is never negative and noise in air lifts "
               "it slightly. Input that is not finite is left out.\n\n"
               "The table iteration,log_likelihood holds the sum of (y + e) ln(p + e) - (p + e) as "
               "computed during each pass. The value center is the axis that was used."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_REPLACED,
    .example = "em iterations=4",
    .preview = SL_PREVIEW_SCAN,
    .expects = SL_KIND_PROJECTIONS,
    .tolerance = {.error = 1e-3},
    .hooks = {.mapping = sl_reconstruction_mapping, .iterations_key = "iterations"},
    .prepare = prepare,
    .region = sl_scan_region,
    .fit = sl_scan_fit,
    .run = run_em,
};
