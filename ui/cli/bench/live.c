/* A chain as the window runs it: through a worker, from a change to a surface. */
#include "core/session/worker.h"
#include "ui/cli/bench/check.h"

#define FULL_SIDE 4096

typedef struct {
    SlWorker *worker;
    SlFrame *frame; /* the latest */
    GError *error;
    int moves; /* of the camera */
} Viewer;

static void on_ready(G_GNUC_UNUSED const SlDeviceStatus *device, const GError *error, void *data)
{
    ((Viewer *)data)->error = error ? g_error_copy(error) : NULL;
}

static void on_frame(SlFrame *frame, void *data)
{
    Viewer *viewer = data;
    g_clear_pointer(&viewer->frame, sl_frame_free);
    viewer->frame = frame;
}

static bool start_worker(SlBenchTrial *trial, G_GNUC_UNUSED GError **error)
{
    Viewer *viewer = trial->state = g_new0(Viewer, 1);
    SlEngineOptions options = trial->setup->engine->options;
    options.backend = trial->setup->engine->device->is_cuda ? SL_BACKEND_CUDA : SL_BACKEND_CPU;
    viewer->worker =
        sl_worker_new(&options, &(SlWorkerCallbacks){.ready = on_ready, .frame = on_frame}, viewer);
    return true;
}

static void stop_worker(SlBenchTrial *trial)
{
    Viewer *viewer = trial->state;
    if (!viewer)
        return;
    sl_worker_free(viewer->worker);
    g_clear_pointer(&viewer->frame, sl_frame_free);
    g_clear_error(&viewer->error);
    g_free(viewer);
}

static SlRequest request_of(const SlBenchTrial *trial)
{
    SlVolumeView volume = sl_volume_view_initial();
    int moves = ((const Viewer *)trial->state)->moves;
    volume.mode = trial->bench.view;
    volume.camera.orientation =
        (SlOrientation){SL_INITIAL_AZIMUTH + 7.0 * moves, 80 * sin(0.3 + 0.11 * moves)};
    /* The picture of a volume keeps its share of a pixel for each voxel, whatever the size. */
    int side = volume.mode == SL_MODE_SLICE ? FULL_SIDE : trial->setup->side;
    return (SlRequest){
        .marks_invalid = true,
        .input = trial->input,
        .recipe = trial->recipe,
        .view = {.content.step = sl_recipe_length(trial->recipe) - 1,
                 .content.z = SL_MIDDLE_SLICE,
                 .content.overlays = true,
                 .volume = volume},
        .viewport = {.width = 1920 * side / FULL_SIDE, .height = 1080 * side / FULL_SIDE},
    };
}

static bool await_frame(SlBenchTrial *trial, GError **error)
{
    Viewer *viewer = trial->state;
    viewer->moves += !trial->bench.moving;
    SlRequest request = request_of(trial);
    uint64_t generation = sl_worker_request(viewer->worker, &request);
    while (!viewer->error && (!viewer->frame || viewer->frame->generation != generation ||
                              (viewer->frame->is_partial && trial->bench.mode == SL_BENCH_LIVE)))
        g_main_context_iteration(NULL, TRUE);
    const char *failure = viewer->error ? viewer->error->message : viewer->frame->error;
    return !failure || sl_fail(error, SL_ERROR_DATA, "%s", failure);
}

static bool check_frame(SlBenchTrial *trial, GError **error)
{
    SlRequest request = request_of(trial);
    return !trial->setup->reference ||
           sl_trial_check_frame(trial, &request, ((Viewer *)trial->state)->frame, error);
}

const SlTrialClass sl_live_trial = {3,           200,         5,          0.95, start_worker,
                                    await_frame, check_frame, stop_worker};
const SlTrialClass sl_preview_trial = {3,           20,   2,          0.95, start_worker,
                                       await_frame, NULL, stop_worker};
