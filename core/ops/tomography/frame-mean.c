#include "core/ops/tomography/frame-mean.h"

#include "core/engine/run.h"

#define BATCH_SAMPLES (1 << 22)

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    node->info.shape.t = 1;
    node->info.shape.z = *(const int64_t *)node->params > 0 ? 2 : 1;
    return true;
}

/* run() fetches the frames a batch at a time. */
static SlRegion region(G_GNUC_UNUSED const SlNode *node, SlBox wanted)
{
    return (SlRegion){.output = wanted, .valid = wanted};
}

/* The frames are added one by one on the host, so that a pixel's mean depends neither on the
 * batches nor on the back end. */
static SlStatus add_frames(SlRun *run, SlBox box, int64_t samples, double *sums)
{
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, run->node->input, box, &block));
    const float *frame = block.data;
    for (int64_t z = 0; z < box.z.count; z++, frame += samples)
        for (int64_t i = 0; i < samples; i++)
            sums[i] += frame[i];
    return SL_OK;
}

static SlStatus average(SlRun *run, SlSpan chosen, int64_t samples, float *result)
{
    SlShape frames = run->node->input->info.shape;
    int64_t batch = MAX(BATCH_SAMPLES / samples, 1);
    g_autofree double *sums = NULL;
    g_autofree float *means = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(sums, samples));
    SL_TRY(SL_ALLOCATE(means, samples));
    for (int64_t t = 0; t < frames.t; t++) {
        for (int64_t z = chosen.start; z < sl_span_end(chosen); z += batch) {
            SlBox box = {t, {z, MIN(batch, sl_span_end(chosen) - z)}, run->region.output.y};
            SL_TRY(add_frames(run, box, samples, sums));
        }
    }
    for (int64_t i = 0; i < samples; i++)
        means[i] = (float)(sums[i] / (double)(frames.t * chosen.count));
    return sl_device_copy(run->device, result, means, samples * sizeof(float));
}

static SlStatus run_frame_mean(SlRun *run)
{
    int64_t split = *(const int64_t *)run->params, frames = run->node->input->info.shape.z;
    SlSpan sets = run->region.output.z;
    int64_t samples = sl_box_samples(run->region.output, run->node->info.shape) / sets.count;
    for (int64_t i = 0; i < sets.count; i++) {
        bool is_early = split > 0 && sets.start + i == 0;
        SL_TRY(average(run, is_early ? (SlSpan){0, split} : (SlSpan){split, frames - split},
                       samples, (float *)run->output + i * samples));
    }
    return SL_OK;
}

static const SlOp frame_mean = {
    .id = "flat-field",
    .params_size = sizeof(int64_t),
    .prepare = prepare,
    .region = region,
    .run = run_frame_mean,
};

const SlNode *sl_frame_mean(const SlNode *frames, int64_t split)
{
    SlShape shape = frames->info.shape;
    if (shape.t * shape.z == 1)
        return frames;
    SlNode *mean = sl_node_new_helper(frames, &frame_mean, &split, frames);
    sl_node_prepare_helper(mean, NULL);
    return mean;
}
