#include "core/ops/tomography/frame-mean.h"

#include "core/engine/run.h"

#define BATCH_SAMPLES (1 << 22)

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    node->info.shape.t = node->info.shape.z = 1;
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

static SlStatus run_frame_mean(SlRun *run)
{
    SlShape frames = run->node->input->info.shape;
    int64_t samples = sl_box_samples(run->region.output, run->node->info.shape);
    int64_t batch = MAX(BATCH_SAMPLES / samples, 1);
    g_autofree double *sums = NULL;
    g_autofree float *means = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(sums, samples));
    SL_TRY(SL_ALLOCATE(means, samples));
    for (int64_t t = 0; t < frames.t; t++) {
        for (int64_t z = 0; z < frames.z; z += batch) {
            SlBox box = {t, {z, MIN(batch, frames.z - z)}, run->region.output.y};
            SL_TRY(add_frames(run, box, samples, sums));
        }
    }
    for (int64_t i = 0; i < samples; i++)
        means[i] = (float)(sums[i] / (double)(frames.t * frames.z));
    return sl_device_copy(run->device, run->output, means, samples * sizeof(float));
}

static const SlOp frame_mean = {
    .id = "flat-field",
    .prepare = prepare,
    .region = region,
    .run = run_frame_mean,
};

const SlNode *sl_node_frame_mean(SlNode *node, const char *key, GError **error)
{
    const SlNode *frames = sl_node_input(node, key);
    SlShape shape = frames->info.shape;
    return shape.t * shape.z == 1 ? frames : sl_node_derive(node, key, &frame_mean, error);
}
