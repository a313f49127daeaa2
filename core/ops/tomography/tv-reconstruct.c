/* Minimises |A x - y|^2 / 2 + lambda TV(x) within bounds, by primal-dual iterations (Chambolle and
 * Pock 2011) whose dual step S is a ramp filter:
 *
 *     u <- u + S / (1 + S) (A (2 x - previous x) - y - u)
 *     x <- the proximal point of tau lambda TV at x - tau A' u
 *
 * A' S A is then nearly even over all frequencies, so that fine detail converges as soon as coarse.
 * S changes the path only: at the fixed point u = A x - y. */
#include "core/data/outline.h"
#include "core/ops/common/mask.h"
#include "core/ops/common/quantile.h"
#include "core/ops/tomography/sinogram-mapping.h"
#include "core/ops/tomography/solver.h"
#include "kernels/point/kernels.h"
#include "kernels/runtime/plan-cache.h"
#include "kernels/tomography/kernels.h"

#define PARAMS(P)                                                                                  \
    P(REAL, strength, "strength", .label = N_("Strength"), .initial = "1", .min = 0, .max = 1000,  \
      .slider_min = 0.05, .slider_max = 20, .is_logarithmic = true, .skips_fit = true,             \
      .help = N_("More removes more noise and streaks, and then fine detail; 1 follows the noise " \
                 "in the data"))                                                                   \
    P(INTEGER, iterations, "iterations", .label = N_("Iterations"), .initial = "auto",             \
      .allows_auto = true, .min = 1, .max = 100000, .slider_min = 1, .slider_max = 300,            \
      .is_logarithmic = true, .is_resumed = true, .skips_fit = true,                               \
      .help = N_("auto is 20, and more for few angles or a missing wedge"))                        \
    SL_AXIS_PARAMS(P)                                                                              \
    P(REAL, min, "min", .label = N_("Minimum"), .initial = "0", .allows_auto = true, .min = -1e30, \
      .max = 1e30, .slider_min = -1, .slider_max = 1, .skips_fit = true,                           \
      .help = N_("The lowest value that the slice may take; auto sets no bound"))                  \
    P(REAL, max, "max", .label = N_("Maximum"), .initial = "auto", .allows_auto = true,            \
      .min = -1e30, .max = 1e30, .slider_min = 0, .slider_max = 1, .skips_fit = true,              \
      .help = N_("The highest value, such as that of the densest material; auto sets no bound"))   \
    P(TEXT, mask, "mask", .label = N_("Support"), .initial = "", .role = sl_mask_role,             \
      .check = sl_mask_check, .skips_fit = true,                                                   \
      .help = N_("A mask of the slice's size, or a shape such as ellipse:X,Y,RX,RY, outside "      \
                 "which the slice is 0"))                                                          \
    SL_ANGLES_PARAM(P)                                                                             \
    SL_PROJECTOR_PARAM(P)                                                                          \
    SL_ADVANCED_SCAN_PARAMS(P)
SL_DECLARE_PARAMS(PARAMS);

#define USUAL_ITERATIONS 20
/* The errors of the model count as noise of this share of a path through one dense pixel. */
#define MODEL_ERROR 0.3
#define PROX_ROUNDS 2
#define POWER_ITERATIONS 12
/* Of the longest stable dual step. Power iteration approaches the norm from below. */
#define STEP_SHARE 0.85

typedef struct {
    SlSolver base;
    SlSinogramFilter filter;
    SlTvStep prior;
} Tv;

static SlBox mask_region(G_GNUC_UNUSED const SlNode *node, SlShape shape, SlRegion region)
{
    return sl_input_aligned(node, shape, (SlRegion){.input = region.output});
}

/* Unlike other masks it lies on the result. */
static bool open_support(SlNode *node, const char *text, GError **error)
{
    SlShape full = (node->original ? node->original : node)->info.shape, shape = node->info.shape;
    const SlNode *mask = NULL;
    if (sl_outline_is_meant(text)) {
        g_autofree SlOutline *outline = sl_outline_parse(text, error);
        g_autoptr(SlSource) source = outline ? sl_outline_source(outline, full.x, full.y) : NULL;
        mask = source ? sl_node_open_source(node, "mask", source) : NULL;
    } else {
        mask = sl_node_open_image(node, "mask", text, error);
    }
    if (!mask)
        return false;
    SlShape own = mask->info.shape;
    if (own.x == shape.x && own.y == shape.y && (own.z == 1 || own.z == shape.z) &&
        (own.t == 1 || own.t == shape.t))
        return sl_node_make_gray(node, "mask", error);
    own.c = shape.c = 1;
    g_autofree char *own_size = sl_shape_describe(own);
    g_autofree char *size = sl_shape_describe(shape);
    return sl_fail(error, SL_ERROR_DATA, _("mask: %s is %s, but the slices are %s"), text, own_size,
                   size);
}

/* Only the prior fills in what no view has seen, and that is slow. */
static int64_t count_iterations(const SlNode *node)
{
    int64_t typed = ((const Params *)node->params)->iterations;
    if (typed != SL_AUTO_INTEGER)
        return typed;
    const SlScanGeometry *geometry = &((const SlScan *)node->prepared)->geometry;
    const SlArc *arc = &geometry->angles.half_turn;
    bool is_sparse = arc->step * geometry->size > 4 * 180;
    return (int64_t)USUAL_ITERATIONS * (!arc->is_closed ? 5 : is_sparse ? 2 : 1);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (params->min > params->max)
        return sl_fail(error, SL_ERROR_DATA, _("min: it is above max"));
    SlScan *scan = sl_solver_prepare(node, SL_SCAN_SETTINGS(params), error);
    if (!scan || (*params->mask && !open_support(node, params->mask, error)))
        return false;
    node->iterations = count_iterations(node);
    node->info.is_clipped = true; /* without a bound, the prior gathers empty space as closely */
    scan->method = params->projector;
    return sl_projector_resolve(&scan->method, "projector", &scan->geometry, 1, error);
}

/* S is `step` times the ramp. Above the frequency where neighbouring views part, each view stands
 * alone, so there it is flat. The filter is S itself, or S / (1 + S). */
static SlStatus design_filter(Tv *tv, double step, bool is_implicit)
{
    SlSolver *solver = &tv->base;
    const SlScanGeometry *grid = &solver->projector.geometry;
    int bins = grid->bins, views = grid->angles.count;
    int length = sl_fft_length(bins + bins / 4), gains = length / 2 + 1;
    double gap = fmax(grid->angles.half_turn.step, 180.0 / views) * SL_PI / 180;
    double lowest = 0.1 / grid->radius, highest = fmax(1 / (gap * grid->radius), lowest);
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, gains + bins));
    for (int i = 0; i < gains + bins; i++) {
        double gain = step * CLAMP((double)i / length, lowest, highest);
        values[i] = i < gains ? (float)(gain / (is_implicit ? 1 + gain : 1) / length) : 1;
    }
    SlBuffer *tables = &solver->buffers[SL_SOLVER_TABLES];
    sl_buffer_release(tables);
    SL_TRY(sl_buffer_upload(tables, solver->run->device, values, gains + bins, sizeof(float)));
    const float *response = tables->data;
    tv->filter = (SlSinogramFilter){
        sl_projector_lines(&solver->projector, sl_solver_array(solver, SL_SOLVER_SINOGRAM)),
        sl_projector_lines(&solver->projector, sl_solver_array(solver, SL_SOLVER_FILTERED)),
        .length = length,
        .response = response,
        .column_weights = response + gains,
    };
    return SL_OK;
}

static SlSinogram views_in(const Tv *tv, SlSolverBuffer buffer)
{
    return sl_projector_sinogram(&tv->base.projector, 0, sl_solver_array(&tv->base, buffer));
}

static SlStatus sum_squares(Tv *tv, const float *image, const float *zeros, double *sum)
{
    SlRun *run = tv->base.run;
    int size = tv->base.projector.geometry.size;
    int count = size * sl_geometry_depth(&tv->base.projector.geometry);
    SL_SCRATCH squares = {0};
    g_autofree double *rows = NULL;
    SL_TRY(sl_buffer_allocate(&squares, run->device, count, sizeof(double)));
    SL_TRY(SL_ALLOCATE(rows, count));
    SlMisfit job = {
        {(float *)zeros, size, count, 0}, {(float *)image, size, count, size}, NULL, squares.data};
    SL_TRY(SL_KERNEL(run, misfit, &job));
    SL_TRY(sl_device_copy(run->device, rows, squares.data, (size_t)count * sizeof(double)));
    *sum = 0;
    for (int i = 0; i < count; i++)
        *sum += rows[i];
    return SL_OK;
}

/* Sets the values of missing measurements to 0. */
static SlStatus clear_gaps(const SlSolver *solver, float *values)
{
    if (solver->range.not_finite == 0)
        return SL_OK;
    SlRun *run = solver->run;
    int64_t count = (int64_t)solver->measured.rows * solver->measured.bins;
    SL_SCRATCH kept = {0};
    SL_TRY(sl_buffer_allocate(&kept, run->device, count, sizeof(float)));
    SL_TRY(SL_KERNEL(run, mix_planes, &(SlMixPlanes){kept.data, kept.data, count, 0, NULL}));
    SL_TRY(SL_KERNEL(run, add_measured, &(SlAddMeasured){solver->measured, values, kept.data}));
    return sl_device_copy(run->device, values, kept.data, (size_t)count * sizeof(float));
}

/* The norm of A' ramp A / views, by power iteration. It starts from fixed noise on an even disc:
 * where a gap or the detector's end cuts the disc's shadow, the ramp makes that the largest mode.
 */
static SlStatus measure_norm(Tv *tv, double center, double *norm)
{
    SlSolver *solver = &tv->base;
    SlScanGeometry grid = solver->projector.geometry;
    grid.center = center;
    g_auto(SlProjector) moved = {0};
    SL_TRY(sl_projector_init(&moved, solver->run->device, solver->projector.method, &grid));
    int64_t pixels = sl_solver_pixels(solver);
    g_autofree float *noise = NULL;
    SL_TRY(SL_ALLOCATE(noise, pixels));
    for (int64_t i = 0; i < pixels; i++)
        noise[i] = (float)(sl_random_uniform(1, (uint64_t)i) - 0.35);
    float *image = sl_solver_array(solver, SL_SOLVER_ASCENT);
    SL_TRY(sl_device_copy(moved.device, image, noise, (size_t)pixels * sizeof(float)));
    SlMapDisc disc = sl_solver_map(solver, image, SL_SOLVER_ASCENT);
    SL_TRY(sl_solver_apply_map(solver, disc, false));
    SL_TRY(design_filter(tv, 1, false));
    *norm = 1;
    for (int turn = 0; turn<POWER_ITERATIONS && * norm> 0; turn++) {
        SL_TRY(sl_projector_forward(&moved, 0, image, views_in(tv, SL_SOLVER_SINOGRAM)));
        SL_TRY(clear_gaps(solver, tv->filter.source.data));
        SL_TRY(SL_KERNEL(solver->run, filter_sinogram, &tv->filter));
        SL_TRY(clear_gaps(solver, tv->filter.result.data));
        SL_TRY(sl_projector_transpose(&moved, 0, views_in(tv, SL_SOLVER_FILTERED),
                                      1 / (*norm * solver->measured.rows), image));
        SL_TRY(sum_squares(tv, image, sl_solver_array(solver, SL_SOLVER_DUAL), norm));
        *norm = sqrt(*norm);
    }
    return SL_OK;
}

static SlStatus build_nothing(G_GNUC_UNUSED SlDevice *device, G_GNUC_UNUSED SlDevicePlan *plan)
{
    return SL_OK;
}

/* Without gaps it depends only on the geometry, so it is kept among the device's plans. It grows
 * with the axis's offset, which is rounded up so that a dragged centre seldom asks again. */
static SlStatus recall_norm(Tv *tv, double *norm)
{
    static const SlPlanType type = {sizeof(double), build_nothing, NULL};
    const SlProjector *projector = &tv->base.projector;
    const SlScanGeometry *grid = &projector->geometry;
    if (tv->base.range.not_finite > 0)
        return measure_norm(tv, grid->center, norm);
    double middle = (grid->bins - 1) / 2.0, step = grid->bins / 32.0;
    int offset = (int)ceil(fabs(grid->center - middle) / step);
    const double beam[] = {grid->spread,     grid->tilt, grid->aspect,
                           grid->center_row, grid->rows, grid->margin};
    int digest = 0;
    SlKey of_beam = sl_key_mix((SlKey){0}, beam, sl_geometry_is_planar(grid) ? 0 : sizeof beam);
    memcpy(&digest, &of_beam, sizeof digest);
    SlPlanKey key = {{grid->size, grid->radius, grid->bins, (int)projector->method, offset, digest},
                     grid->angles.directions,
                     grid->angles.count};
    SL_HELD_PLAN plan = NULL;
    SL_TRY(sl_plan_acquire(&plan, projector->device, &type, &key));
    *norm = *(double *)plan->state;
    if (*norm == 0)
        SL_TRY(measure_norm(tv, fmin(middle + offset * step, 2 * middle), norm));
    *(double *)plan->state = *norm;
    return SL_OK;
}

/* The value of the sample's dense parts, from the first image. */
static SlStatus find_dense_value(const SlSolver *solver, double *value)
{
    int size = solver->projector.geometry.size;
    int seen = MIN(size, 2 * ((const SlScan *)solver->run->prepared)->geometry.radius);
    float *corner =
        sl_solver_array(solver, SL_SOLVER_IMAGE) + (int64_t)(size - seen) / 2 * (size + 1);
    int rows = seen + (sl_geometry_depth(&solver->projector.geometry) - 1) * size;
    SlSinogram sample;
    SlStatus status =
        sl_sample_rows(solver->run->device, (SlSinogram){corner, seen, rows, size}, &sample);
    int64_t count = status == SL_OK ? (int64_t)sample.rows * sample.bins : 0;
    for (int64_t i = 0; i < count; i++)
        sample.data[i] = sl_is_finite(sample.data[i]) ? fabsf(sample.data[i]) : 0;
    *value = sl_quantile(sample.data, count, 0.995);
    g_free(sample.data);
    return status;
}

/* Writes the primal step tau = 1 / views on the support, and brings the image into bounds. */
static SlStatus apply_support(Tv *tv)
{
    SlSolver *solver = &tv->base;
    SlRun *run = solver->run;
    const SlNode *support = sl_node_input(run->node, "mask");
    SL_BLOCK mask = {0};
    bool has_slices = false;
    if (support) {
        SlShape shape = support->info.shape;
        SlBox box = sl_box_slice(shape, run->region.output.t % shape.t, solver->z % shape.z);
        has_slices = shape.z > 1 && sl_geometry_depth(&solver->projector.geometry) > 1;
        box.z.count = has_slices ? shape.z : 1;
        SL_TRY(sl_run_fetch(run, support, box, &mask));
    }
    SlMapDisc gains = sl_solver_map(solver, NULL, SL_SOLVER_GAINS);
    SlMapDisc bounded =
        sl_solver_map(solver, sl_solver_array(solver, SL_SOLVER_IMAGE), SL_SOLVER_IMAGE);
    gains.scale = 1.0F / (float)solver->measured.rows;
    gains.mask = bounded.mask = mask.data;
    bounded.low = tv->prior.low;
    bounded.high = tv->prior.high;
    SL_TRY(sl_solver_apply_map(solver, gains, has_slices));
    return sl_solver_apply_map(solver, bounded, has_slices);
}

static SlStatus start(SlSolver *solver)
{
    Tv *tv = (Tv *)solver;
    SlRun *run = solver->run;
    const Params *params = run->params;
    const SlScanGeometry *grid = &solver->projector.geometry;
    SlSinogramStatistics data;
    SL_TRY(sl_sinogram_statistics(run, grid, solver->measured, &data));
    if (*params->mask) /* it says that the sample is no wider */
        data = (SlSinogramStatistics){.noise = data.noise, .radius = grid->radius};
    int64_t samples = (int64_t)solver->measured.rows * solver->measured.bins;
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_MULTIPLIERS, samples, true));
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_FILTERED, samples, false));
    SL_TRY(sl_solver_begin_from_fbp(solver, &data, SL_RAMP_HANN));
    double dense, norm;
    SL_TRY(find_dense_value(solver, &dense));
    SL_TRY(recall_norm(tv, &norm));
    SL_TRY(design_filter(tv, norm > 0 ? STEP_SHARE / norm : 0, true));
    tv->prior = (SlTvStep){
        .weight = (float)(params->strength * sqrt(solver->measured.rows) *
                          hypot(data.noise, MODEL_ERROR * dense)),
        .low = isnan(params->min) ? -INFINITY : (float)(params->min * grid->path_length),
        .high = isnan(params->max) ? INFINITY : (float)(params->max * grid->path_length),
    };
    if (solver->z == run->region.output.z.start) {
        double top = 2 * dense / grid->path_length;
        sl_run_hint(run, "min", params->min, -top, top);
        sl_run_hint(run, "max", params->max, 0, top);
    }
    return apply_support(tv);
}

static SlStatus iterate(SlSolver *solver, int64_t index)
{
    const Tv *tv = (const Tv *)solver;
    SlRun *run = solver->run;
    float *image = sl_solver_array(solver, SL_SOLVER_IMAGE);
    float *multipliers = sl_solver_array(solver, SL_SOLVER_MULTIPLIERS);
    SL_TRY(SL_KERNEL(run, extrapolate,
                     &(SlExtrapolate){image, sl_solver_array(solver, SL_SOLVER_PREVIOUS),
                                      sl_solver_pixels(solver), index > 0, -FLT_MAX, 0}));
    SL_TRY(sl_projector_forward(&solver->projector, 0, image, views_in(tv, SL_SOLVER_SINOGRAM)));
    SL_TRY(SL_KERNEL(run, misfit,
                     &(SlMisfit){solver->measured, views_in(tv, SL_SOLVER_SINOGRAM), multipliers,
                                 solver->buffers[SL_SOLVER_ROW_SUMS].data}));
    SL_TRY(SL_KERNEL(run, filter_sinogram, &tv->filter));
    SL_TRY(SL_KERNEL(run, add_measured,
                     &(SlAddMeasured){solver->measured, tv->filter.result.data, multipliers}));
    SL_TRY(sl_projector_transpose(&solver->projector, 0, views_in(tv, SL_SOLVER_MULTIPLIERS), -1,
                                  sl_solver_array(solver, SL_SOLVER_ASCENT)));
    return sl_solver_step(solver, tv->prior, SL_SOLVER_PREVIOUS, PROX_ROUNDS);
}

static SlStatus run_tv(SlRun *run)
{
    static const SlSolverClass class = {sizeof(Tv), "squared_misfit", start, iterate};
    int64_t iterations = count_iterations(run->node);
    sl_run_hint(run, "iterations", (double)iterations, 0, 0);
    sl_findings_add_value(run->findings, "iterations", (double)iterations, SL_MERGE_SAME);
    return sl_solve(run, &class, iterations);
}

const SlOp sl_op_tv_reconstruct = {
    .id = "tv-reconstruct",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("TV reconstruction"),
    .summary = N_("Makes slices of a few materials from few or noisy angles"),
    .keywords = SL_KEYWORDS({N_("total variation, regularised reconstruction, compressed sensing, "
                                "sparse views, limited angle, Chambolle-Pock"),
                             NULL}),
    .help = N_("Finds the slice x within min, max and the mask that minimises |A x - y|² / 2 + "
               "λ TV(x), where y is measured, A projects, and TV sums the gradient's length over "
               "the pixels. λ is the strength times a weight that follows the noise and the unit "
               "of the data. The geometry and the units are those of reconstruct. Raising the "
               "iterations continues from the last result. Input that is not finite is left "
               "out.\n\n"
               "The table iteration,squared_misfit holds |A x - y|² as computed during each "
               "iteration. The values center and roll give the axis that was used."),
    SL_OP_PARAMS,
    SL_RECONSTRUCTION,
    .inputs = {{"mask", mask_region}},
    .example = "tv-reconstruct iterations=4",
    .tolerance = {.error = 1e-3},
    .hooks.mapping = sl_reconstruction_mapping,
    .hooks.iterations_key = "iterations",
    .prepare = prepare,
    .region = sl_solver_region,
    .run = run_tv,
};
