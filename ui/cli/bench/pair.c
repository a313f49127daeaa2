/* One projection and its transpose, as a solver calls them in each iteration. */
#include "core/ops/tomography/scan.h"
#include "ui/cli/bench/trial.h"

#define MAX_ADJOINT_ERROR 1e-5

typedef struct {
    SlEvaluation evaluation;
    SlProjector projector;
    SlBuffer volume, views, transposed;
} Pair;

/* The volume is noise within the disc. */
static SlStatus fill_arrays(Pair *pair, SlDevice *device, const SlScan *scan)
{
    const SlScanGeometry *grid = &scan->geometry;
    int64_t pixels = (int64_t)grid->size * grid->size, voxels = pixels * grid->rows;
    g_autofree float *noise = NULL;
    SL_TRY(SL_ALLOCATE(noise, voxels));
    for (int64_t i = 0; i < voxels; i++)
        noise[i] = i >= pixels ? noise[i - pixels] * 0.999F
                   : sl_in_disc((int)(i % grid->size), (int)(i / grid->size), grid->size,
                                grid->size, grid->radius)
                       ? (float)sl_random_uniform(1, i)
                       : 0;
    SL_TRY(sl_projector_init(&pair->projector, device, scan->method, grid));
    SL_TRY(sl_buffer_upload(&pair->volume, device, noise, voxels, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&pair->transposed, device, voxels, sizeof(float)));
    return sl_buffer_allocate(&pair->views, device,
                              (int64_t)grid->angles.count * grid->rows * grid->bins, sizeof(float));
}

static bool succeeds(const SlBenchTrial *trial, SlStatus status, GError **error)
{
    Pair *pair = trial->state;
    const SlNode *node = sl_plan_node(pair->evaluation.plan, 0);
    return sl_evaluation_explain(&pair->evaluation, node, status) == SL_OK ||
           sl_fail(error, SL_ERROR_DATA, "%s",
                   pair->evaluation.error ? pair->evaluation.error->message : _("stopped"));
}

static bool begin(SlBenchTrial *trial, GError **error)
{
    Pair *pair = trial->state = g_new0(Pair, 1);
    sl_evaluation_begin(&pair->evaluation, trial->setup->engine, trial->input, trial->recipe, NULL);
    const SlNode *node = sl_trial_node(&pair->evaluation, 0, error);
    return node &&
           succeeds(trial, fill_arrays(pair, trial->setup->engine->device, node->prepared), error);
}

static SlStatus apply(const Pair *pair)
{
    const SlProjector *projector = &pair->projector;
    SlSinogram views = sl_projector_sinogram(projector, 0, pair->views.data);
    SL_TRY(sl_projector_forward(projector, 0, pair->volume.data, views));
    SL_TRY(sl_projector_transpose(projector, 0, views, 1, pair->transposed.data));
    return projector->device->methods->finish(projector->device);
}

static bool run(SlBenchTrial *trial, GError **error)
{
    return succeeds(trial, apply(trial->state), error);
}

static SlStatus multiply(const SlBuffer *first, const SlBuffer *second, double *product)
{
    int64_t count = (int64_t)(first->bytes / sizeof(float));
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, 2 * count));
    SL_TRY(sl_device_copy(first->device, values, first->data, first->bytes));
    SL_TRY(sl_device_copy(first->device, values + count, second->data, first->bytes));
    *product = 0;
    for (int64_t i = 0; i < count; i++)
        *product += (double)values[i] * values[count + i];
    return SL_OK;
}

/* <A x, A x> = <x, A' A x> */
static bool check(SlBenchTrial *trial, GError **error)
{
    const Pair *pair = trial->state;
    double of_views = 0, of_volumes = 0;
    if (!succeeds(trial, multiply(&pair->views, &pair->views, &of_views), error) ||
        !succeeds(trial, multiply(&pair->volume, &pair->transposed, &of_volumes), error))
        return false;
    return fabs(of_views - of_volumes) < MAX_ADJOINT_ERROR * of_views ||
           sl_fail(error, SL_ERROR_DATA,
                   _("the back-projection is not the projection's transpose"));
}

static void end(SlBenchTrial *trial)
{
    Pair *pair = trial->state;
    if (!pair)
        return;
    sl_projector_clear(&pair->projector);
    sl_buffer_release(&pair->volume);
    sl_buffer_release(&pair->views);
    sl_buffer_release(&pair->transposed);
    sl_evaluation_end(&pair->evaluation);
    g_free(pair);
}

const SlTrialClass sl_pair_trial = {3, 11, 1, 0.5, begin, run, check, end};
