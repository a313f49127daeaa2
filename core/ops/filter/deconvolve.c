/* Richardson-Lucy deconvolution: x <- x B'(y / B x) / B' 1, where the blur B reflects at the
 * borders and B' is its exact transpose. That makes it expectation maximisation up to the edges. */
#include "core/ops/common/apply-stencil.h"
#include "core/ops/common/filtering.h"
#include "core/ops/common/gaps.h"
#include "core/ops/common/planes.h"
#include "core/ops/filter/psf.h"
#include "kernels/filter/kernels.h"

/* Of the brightest sample. Added to both sides of the ratio, it covers the FFT's rounding. */
#define BACKGROUND 1e-6
#define MAX_SIGMA 100
/* Pixel sizes that differ by less than this share are one size, rounded in two ways. */
#define SAME_SIZE 0.01

static SlTextRole psf_role(const char *text)
{
    bool is_preset =
        g_ascii_strcasecmp(text, "gaussian") == 0 || g_ascii_strcasecmp(text, "airy") == 0;
    return is_preset ? SL_TEXT_LITERAL : SL_TEXT_IMAGE;
}

static bool is_gaussian(const void *params);
static bool is_airy(const void *params);
static bool is_measured(const void *params);

#define PARAMS(P)                                                                                  \
    P(TEXT, psf, "psf", .label = N_("Point spread function"), .initial = "gaussian",               \
      .choices = SL_CHOICES("gaussian", "airy"), .role = psf_role,                                 \
      .help = N_("gaussian, airy, or a plane or stack that shows how a point is blurred"))         \
    P(INTEGER, iterations, "iterations", .label = N_("Iterations"), .initial = "30", .min = 1,     \
      .max = 100000, .slider_min = 1, .slider_max = 300, .is_logarithmic = true,                   \
      .is_resumed = true, .skips_fit = true, .help = N_("More give a sharper and noisier image"))  \
    P(REAL, sigma, "sigma", .label = N_("Sigma"), .initial = "2", .min = 0, .max = MAX_SIGMA,      \
      .slider_min = 0.3, .slider_max = 12, .is_logarithmic = true, .is_length = true,              \
      .applies = is_gaussian, .help = N_("The standard deviation of the blur"))                    \
    P(REAL, sigma_z, "sigma-z", .label = N_("Sigma in depth"), .unit = N_("slices"),               \
      .initial = "auto", .allows_auto = true, .min = 0, .max = MAX_SIGMA, .slider_max = 8,         \
      .is_advanced = true, .applies = is_gaussian,                                                 \
      .help = N_("auto is as wide as sigma in a volume, and 0 in a scan; 0 takes slices alone"))   \
    P(REAL, radius, "radius", .label = N_("Radius"), .initial = "4", .min = 0.5, .max = 300,       \
      .slider_min = 1, .slider_max = 30, .is_logarithmic = true, .is_length = true,                \
      .applies = is_airy, .help = N_("Of the first dark ring: 0.61 wavelength / aperture"))        \
    P(REAL, background, "psf-background", .label = N_("Background of the PSF"), .initial = "auto", \
      .allows_auto = true, .min = -FLT_MAX, .max = FLT_MAX, .slider_max = 255,                     \
      .applies = is_measured,                                                                      \
      .help = N_("Taken from each weight; what is left below 0 counts as 0. auto takes the level " \
                 "of the rim, if that holds much of the weight"))                                  \
    P(CHOICE, origin, "psf-origin", .label = N_("Origin of the PSF"), .initial = "auto",           \
      .choices = SL_PSF_ORIGIN_NAMES, .is_advanced = true, .applies = is_measured,                 \
      .help = N_("auto takes the middle, unless the spot lies elsewhere: then its peak"))
SL_DECLARE_PARAMS(PARAMS);

static bool is_gaussian(const void *params)
{
    return g_ascii_strcasecmp(((const Params *)params)->psf, "gaussian") == 0;
}

static bool is_airy(const void *params)
{
    return g_ascii_strcasecmp(((const Params *)params)->psf, "airy") == 0;
}

static bool is_measured(const void *params)
{
    return !is_gaussian(params) && !is_airy(params);
}

typedef struct {
    const SlNode *image; /* or NULL for a preset */
    double sigma_z;
    double steps[3]; /* the size of a voxel in those of the PSF, along x, y and z */
    bool is_volume;
} Blur;

static double depth_sigma(const SlNode *node)
{
    const Params *params = node->params;
    SlPixelSize size = node->info.pixel_size;
    if (!is_gaussian(params) || node->info.shape.z == 1)
        return 0;
    if (!isnan(params->sigma_z))
        return params->sigma_z;
    if (node->info.kind == SL_KIND_PROJECTIONS)
        return 0;
    return size.x > 0 && size.z > 0 ? params->sigma * size.x / size.z : params->sigma;
}

/* A preview invents sizes where a volume has none, so its original tells which are known. */
static void find_steps(const SlNode *node, Blur *blur)
{
    const SlNode *full = node->original ? node->original : node;
    SlPixelSize own = sl_node_input(full, "psf")->info.pixel_size, data = full->info.pixel_size;
    const double steps[] = {data.x / own.x, data.y / own.y, blur->is_volume ? data.z / own.z : 1};
    for (int axis = 0; axis < 3; axis++) {
        double step = steps[axis] > 0 && isfinite(steps[axis]) ? steps[axis] : 1;
        blur->steps[axis] = fabs(step - 1) > SAME_SIZE ? step : 1;
    }
}

static bool open_psf(SlNode *node, Blur *blur, GError **error)
{
    const char *text = ((const Params *)node->params)->psf;
    if (!*text)
        return sl_fail(error, SL_ERROR_DATA, _("psf: give gaussian, airy or an image"));
    blur->image = sl_node_open_image(node, "psf", text, error);
    if (!blur->image)
        return false;
    SlShape shape = blur->image->info.shape;
    g_autofree char *size = sl_shape_describe(shape);
    if (shape.t > 1 || sl_plane_pixels(shape) * shape.z > SL_PSF_MAX_WEIGHTS)
        return sl_fail(error, SL_ERROR_DATA, _("psf: %s is %s; crop it to one spot"), text, size);
    if (shape.z > 1 && node->info.shape.z == 1)
        return sl_fail(error, SL_ERROR_DATA, _("psf: %s is a stack, but the data are one plane"),
                       text);
    blur->is_volume = shape.z > 1;
    find_steps(node, blur);
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    Blur *blur = sl_node_allocate(node, 1, sizeof *blur);
    node->prepared = blur;
    if (!sl_node_open_mask(node, "", error))
        return false;
    if (is_measured(params))
        return open_psf(node, blur, error);
    blur->sigma_z = depth_sigma(node);
    if (blur->sigma_z > MAX_SIGMA ||
        (blur->sigma_z > 0 &&
         pow(8 * params->sigma + 2, 2) * (8 * blur->sigma_z + 2) > SL_PSF_MAX_WEIGHTS))
        return sl_fail(error, SL_ERROR_DATA, _("sigma: the blur is too wide for a volume"));
    blur->is_volume = sl_gaussian_radius(blur->sigma_z) > 0;
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    if (((const Blur *)node->prepared)->is_volume)
        wanted.z = (SlSpan){0, node->info.shape.z};
    return sl_region_planes(node, wanted);
}

/* The fit is the PSF. */
static SlStatus fit(SlRun *run)
{
    const Params *params = run->params;
    const Blur *blur = run->prepared;
    if (!blur->image) {
        run->fit = is_airy(params) ? sl_psf_airy(params->radius)
                                   : sl_psf_gaussian(params->sigma, blur->sigma_z);
        sl_run_hint(run, "sigma-z", blur->sigma_z, 0, 0);
        return run->fit ? SL_OK : SL_OUT_OF_MEMORY;
    }
    g_autofree SlPsf *psf = NULL;
    SL_TRY(sl_psf_measure(run, blur->image, params->background, params->origin, &psf));
    static const char *const names[] = {"psf_x", "psf_y", "psf_z"};
    for (int axis = 0; axis < (blur->is_volume ? 3 : 2); axis++)
        sl_findings_add_value(run->findings, names[axis], psf->origin[axis], SL_MERGE_SAME);
    for (int axis = 0; axis < 3; axis++)
        if (blur->steps[axis] != 1)
            SL_TRY(sl_psf_resample(run, axis, blur->steps[axis], &psf));
    run->fit = g_steal_pointer(&psf);
    return SL_OK;
}

/* B, or B' without its last step, which folds the borders back. */
typedef struct {
    SlVolumeFilter filter;
    float *weights;
    SlStencil *stencil; /* for a plane */
    SlBuffer response;
} LinearMap;

/* Solves one slice, or the whole volume, with all its channels. */
typedef struct {
    SlRun *run;
    LinearMap blur, transpose;
    int64_t count;
    int64_t run_length; /* of the samples that follow each other in one channel */
    float *brightest;   /* in each channel of the part at hand */
    SlBuffer residuals, corrections, coverage;
} Solver;

static void clear_map(LinearMap *map)
{
    g_free(map->weights);
    g_free(map->stencil);
    sl_buffer_release(&map->response);
}

static void clear_solver(Solver *solver)
{
    clear_map(&solver->blur);
    clear_map(&solver->transpose);
    g_free(solver->brightest);
    sl_buffer_release(&solver->residuals);
    sl_buffer_release(&solver->corrections);
    sl_buffer_release(&solver->coverage);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solver, clear_solver)

static SlStatus describe_map(LinearMap *map, const SlPsf *psf, SlShape shape, bool is_transpose)
{
    int count = sl_psf_count(psf);
    const int lengths[] = {(int)shape.x, (int)shape.y, (int)shape.z};
    SlFilterAxis axes[3];
    for (int i = 0; i < 3; i++) {
        int taps = psf->size[i];
        axes[i] = is_transpose
                      ? (SlFilterAxis){lengths[i], lengths[i] + taps - 1, taps, taps - 1}
                      : (SlFilterAxis){lengths[i], lengths[i], taps, taps - 1 - psf->origin[i]};
    }
    SL_TRY(SL_ALLOCATE(map->weights, count));
    for (int i = 0; i < count; i++)
        map->weights[i] = psf->weights[is_transpose ? i : count - 1 - i];
    map->filter = (SlVolumeFilter){NULL,
                                   NULL,
                                   (int)shape.c,
                                   axes[0],
                                   axes[1],
                                   axes[2],
                                   is_transpose ? SL_BORDER_CONSTANT : SL_BORDER_REFLECT,
                                   map->weights,
                                   &map->response};
    if (psf->size[2] > 1)
        return SL_OK;
    map->stencil = sl_stencil_new(psf->size[0], psf->size[1]);
    if (!map->stencil)
        return SL_OUT_OF_MEMORY;
    for (int i = 0; i < count; i++)
        map->stencil->weights[i] = map->weights[count - 1 - i];
    return SL_OK;
}

static SlStatus apply(SlRun *run, const LinearMap *map, const float *source, float *result)
{
    SlVolumeFilter job = map->filter;
    job.source = source;
    job.result = result;
    if (!map->stencil)
        return SL_KERNEL(run, filter_volume, &job);
    return sl_convolve(run, map->stencil,
                       (SlFilter){source, result, job.channels, job.x, job.y, job.border, NULL});
}

static SlStatus fill(Solver *solver, float value, int64_t count, void *result)
{
    SlRun *run = solver->run;
    int width = solver->blur.filter.x.length;
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, width));
    for (int x = 0; x < width; x++)
        values[x] = value;
    SL_SCRATCH row = {0};
    SL_TRY(sl_buffer_upload(&row, run->device, values, width, sizeof *values));
    return SL_KERNEL(run, filter_columns,
                     &(SlColumnFilter){row.data,
                                       result,
                                       width,
                                       {1, (int)(count / width), 1, 0},
                                       SL_BORDER_NEAREST,
                                       (const float[]){1}});
}

static SlStatus set_up(Solver *solver, SlShape shape)
{
    SlRun *run = solver->run;
    SL_TRY(describe_map(&solver->blur, run->fit, shape, false));
    SL_TRY(describe_map(&solver->transpose, run->fit, shape, true));
    SlVolumeFilter wide = solver->transpose.filter;
    int64_t extended = shape.c * wide.x.result_length * wide.y.result_length * wide.z.result_length;
    solver->count = shape.z * shape.c * sl_plane_pixels(shape);
    solver->run_length = shape.c > 1 ? sl_plane_pixels(shape) : solver->count;
    SL_TRY(SL_ALLOCATE(solver->brightest, shape.c));
    SL_TRY(sl_buffer_allocate(&solver->residuals, run->device, solver->count, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&solver->corrections, run->device, extended, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&solver->coverage, run->device, extended, sizeof(float)));
    SL_TRY(fill(solver, 1, solver->count, solver->residuals.data));
    return apply(run, &solver->transpose, solver->residuals.data, solver->coverage.data);
}

static float brightest_at(const Solver *solver, int64_t index)
{
    return solver->brightest[index / solver->run_length % solver->blur.filter.channels];
}

/* With r = y / B x - 1, the step is x <- x (1 + B' r / B' 1), which rounds less. */
static SlStatus iterate(Solver *solver, const float *measured, float *estimate)
{
    SlRun *run = solver->run;
    const SlVolumeFilter *blur = &solver->blur.filter;
    SL_TRY(apply(run, &solver->blur, estimate, solver->residuals.data));
    for (int64_t i = 0; i < solver->count; i += solver->run_length) {
        float background = (float)fmax(BACKGROUND * brightest_at(solver, i), FLT_MIN);
        SL_TRY(SL_KERNEL(run, blur_residual,
                         &(SlBlurResidual){measured + i, (float *)solver->residuals.data + i,
                                           solver->run_length, background}));
    }
    SL_TRY(apply(run, &solver->transpose, solver->residuals.data, solver->corrections.data));
    SL_TRY(SL_KERNEL(run, blur_update,
                     &(SlBlurUpdate){estimate, solver->corrections.data, solver->coverage.data,
                                     blur->channels, blur->x, blur->y, blur->z}));
    return run->device->methods->finish(run->device); /* so that progress is the device's */
}

static SlStatus find_brightest(Solver *solver, int64_t part, const float *measured)
{
    SlRun *run = solver->run;
    SlBox box = run->region.input;
    box.z.count = solver->blur.filter.z.length;
    box.z.start += part * box.z.count;
    for (int channel = 0; channel < solver->blur.filter.channels; channel++) {
        SlRange range;
        SL_TRY(sl_find_channel_range(run, box, measured, channel, &range));
        if (range.not_finite > 0)
            sl_findings_add_note(run->findings, _("values that are not finite were left out"));
        if (range.min < -0.05 * fmax(range.max, 0))
            sl_findings_add_note(run->findings, _("negative values were taken as 0"));
        solver->brightest[channel] = MAX(range.max, 0);
    }
    return SL_OK;
}

static SlStatus solve(Solver *solver, int64_t part, int64_t parts)
{
    SlRun *run = solver->run;
    const float *measured = run->input + part * solver->count;
    float *estimate = (float *)run->output + part * solver->count;
    SL_TRY(find_brightest(solver, part, measured));
    for (int64_t i = 0; !run->earlier.pixels && i < solver->count; i += solver->run_length)
        SL_TRY(fill(solver, brightest_at(solver, i), solver->run_length, estimate + i));

    int64_t iterations = ((const Params *)run->params)->iterations;
    for (int64_t done = run->earlier.pixels ? run->earlier.iterations : 0; done < iterations;) {
        SL_TRY(iterate(solver, measured, estimate));
        SL_TRY(sl_run_progress(run, (double)(part * iterations + ++done) /
                                        (double)(parts * iterations)));
        if (parts == 1 && done < iterations && sl_run_should_publish(run))
            SL_TRY(sl_run_publish(run));
    }
    return SL_OK;
}

static SlStatus run_deconvolve(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    shape.z = ((const Blur *)run->prepared)->is_volume ? shape.z : 1;
    int64_t parts = run->region.output.z.count / shape.z;
    g_auto(Solver) solver = {.run = run};
    SL_TRY(set_up(&solver, shape));
    if (run->earlier.pixels)
        SL_TRY(sl_device_copy(run->device, run->output, run->earlier.pixels,
                              parts * solver.count * sizeof(float)));
    for (int64_t part = 0; part < parts; part++)
        SL_TRY(solve(&solver, part, parts));
    return SL_OK;
}

const SlOp sl_op_deconvolve = {
    .id = "deconvolve",
    .version = 2,
    .version_1_settings = "psf-background=0",
    .family = SL_FAMILY_FILTER,
    .title = N_("Deconvolve"),
    .summary = N_("Undoes a known blur"),
    .keywords = SL_KEYWORDS(
        {N_("Richardson-Lucy, Lucy-Richardson, RL, deconvolution, deblur, restoration, PSF"), NULL},
        {N_("Airy"), "psf=airy"}),
    .help = N_(
        "Richardson-Lucy iteration on each channel, from a uniform image. The image is taken to "
        "continue beyond its borders as its mirror image, so they stay free of artefacts. "
        "Values keep their units and are never negative: negative input counts as 0, and "
        "input that is not finite is left out. Raising the iterations continues from the "
        "last result.\n\n"
        "A measured PSF is resampled to the voxels of the image along each axis on which both "
        "sizes are known, and scaled to sum to 1. Its origin is its middle, the sample at size / 2 "
        "as for convolve. If the middle is dark and the spot lies more than a pixel to one "
        "side, the origin is the peak. The values psf_x, psf_y and psf_z give the "
        "sample used. A stack as PSF, or a Gaussian in a volume, works on the whole volume "
        "at once; otherwise each slice is solved alone."),
    SL_OP_PARAMS,
    .inputs = {{"psf", NULL}, SL_MASK_INPUT},
    .nan_rule = SL_NAN_REPLACED,
    .example = "deconvolve iterations=4",
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.error = 1e-4},
    .hooks.iterations_key = "iterations",
    .prepare = prepare,
    .region = region,
    .fit = fit,
    .run = run_deconvolve,
};
