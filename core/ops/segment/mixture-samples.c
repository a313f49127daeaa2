#include "core/ops/segment/mixture-samples.h"

#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "kernels/segment/kernels.h"

#define PILOT_SAMPLES 2048
/* A data set up to this size is sampled on every slice, and a larger one on a few. */
#define SMALL_PIXELS (1 << 22)
#define MIN_SLICES 5
#define MAX_SLICES 16
/* How much more is drawn when the mask leaves too little. */
#define GROWTH 4

typedef struct {
    uint64_t seed;
    int64_t slices, per_slice; /* slices count through the time points too */
} Draw;

void sl_samples_clear(SlSamples *samples)
{
    g_clear_pointer(&samples->pilot, g_array_unref);
    sl_buffer_release(&samples->buffer);
    sl_block_release(&samples->block);
}

static SlStatus gather_slice(SlRun *run, const Draw *draw, int64_t index, SlSamples *samples)
{
    const SlImageInfo *info = &run->node->input->info;
    SlShape shape = info->shape;
    int64_t slice = (2 * index + 1) * (shape.t * shape.z) / (2 * draw->slices);
    int64_t t = slice / shape.z, z = slice % shape.z;
    SL_BLOCK pixels = {0};
    SL_BLOCK mask = {0};
    int64_t mask_stride;
    SL_TRY(sl_fetch_mask(run, sl_box_slice(shape, t, z), &mask, &mask_stride));
    SL_TRY(sl_run_fetch(run, run->node->input, sl_box_slice(shape, t, z), &pixels));
    SlGatherSamples job = {
        .source = pixels.data,
        .mask = mask.data,
        .width = (int)shape.x,
        .height = (int)shape.y,
        .channels = samples->channels,
        .seed = sl_random_bits(draw->seed, (uint64_t)slice),
        .count = draw->per_slice,
        .result = (float *)samples->buffer.data + index * draw->per_slice,
        .result_stride = samples->count,
    };
    return SL_KERNEL(run, gather_samples, &job);
}

static SlStatus gather(SlRun *run, const Draw *draw, SlSamples *samples)
{
    const SlImageInfo *info = &run->node->input->info;
    SlShape shape = info->shape;
    int64_t pixels = sl_plane_pixels(shape);
    samples->count = draw->slices * draw->per_slice;
    if (samples->count > INT32_MAX)
        return sl_run_fail(run, _("samples: at most 2^31 pixels can be fitted; draw fewer"));
    sl_samples_clear(samples);
    /* One box spares the steps before from reading their halo again for each slice. */
    if (shape.t == 1 && draw->slices == shape.z &&
        (shape.z == 1 || shape.z * pixels <= SMALL_PIXELS))
        SL_TRY(sl_run_fetch(run, run->node->input, sl_box_whole(shape, 0), &samples->block));
    samples->data = samples->block.data;
    if (shape.t * shape.z == 1 && draw->per_slice == pixels && !sl_node_has_mask(run->node))
        return SL_OK;

    SL_TRY(sl_buffer_allocate(&samples->buffer, run->device, samples->count * samples->channels,
                              sizeof(float)));
    samples->data = samples->buffer.data;
    for (int64_t i = 0; i < draw->slices; i++) {
        SL_TRY(gather_slice(run, draw, i, samples));
        SL_TRY(sl_run_progress(run, 0));
    }
    return SL_OK;
}

/* `kept` is an upper bound where the channels are missing at different pixels. */
static SlStatus survey(SlRun *run, SlSamples *samples, int64_t *kept)
{
    *kept = samples->count;
    for (int channel = 0; channel < samples->channels; channel++) {
        SlRange *range = &samples->ranges[channel];
        SL_TRY(sl_run_find_range(run, samples->data + channel * samples->count, samples->count,
                                 range));
        *kept = MIN(*kept, samples->count - range->not_finite);
    }
    return SL_OK;
}

static SlStatus draw_pilot(SlRun *run, int64_t count, uint64_t seed, SlSamples *samples)
{
    int channels = samples->channels;
    SL_SCRATCH drawn = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sl_buffer_allocate(&drawn, run->device, count * channels, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&on_host, sl_run_host(run), count * channels, sizeof(float)));
    SlGatherSamples job = {
        .source = samples->data,
        .width = (int)samples->count,
        .height = 1,
        .channels = channels,
        .seed = seed,
        .count = count,
        .result = drawn.data,
        .result_stride = count,
    };
    SL_TRY(SL_KERNEL(run, gather_samples, &job));
    SL_TRY(sl_device_copy(run->device, on_host.data, drawn.data, drawn.bytes));

    samples->pilot = g_array_new(FALSE, FALSE, sizeof(float));
    for (int64_t i = 0; i < count; i++) {
        float sample[SL_MIXTURE_MAX_CHANNELS];
        bool is_finite = true;
        for (int channel = 0; channel < channels; channel++) {
            sample[channel] = ((const float *)on_host.data)[channel * count + i];
            is_finite &= sl_is_finite(sample[channel]);
        }
        if (is_finite)
            g_array_append_vals(samples->pilot, sample, channels);
    }
    return SL_OK;
}

SlStatus sl_samples_draw(SlRun *run, int64_t wanted, uint64_t seed, SlSamples *samples)
{
    SlShape shape = run->node->input->info.shape;
    int64_t pixels = sl_plane_pixels(shape), slices = shape.t * shape.z, kept = 0;
    Draw draw = {seed, slices, pixels};
    if (wanted > 0 && slices * pixels > SMALL_PIXELS) {
        int64_t usual = CLAMP(4 * (int64_t)SMALL_PIXELS / pixels, MIN_SLICES, MAX_SLICES);
        draw.slices = MIN(slices, MAX(usual, sl_divide_up(wanted, pixels)));
    }
    if (wanted > 0)
        draw.per_slice = MIN(pixels, sl_divide_up(wanted, draw.slices));
    samples->channels = (int)shape.c;
    for (;;) {
        SL_TRY(gather(run, &draw, samples));
        SL_TRY(survey(run, samples, &kept));
        if (kept * GROWTH >= wanted || samples->count == slices * pixels ||
            (kept > 0 && samples->count >= 4 * (int64_t)SMALL_PIXELS))
            break;
        if (kept > 0 && draw.per_slice < pixels)
            draw.per_slice = MIN(pixels, draw.per_slice * GROWTH);
        else if (draw.slices < slices)
            draw.slices = MIN(slices, draw.slices * GROWTH);
        else
            draw.per_slice = pixels;
    }
    if (kept > 0)
        SL_TRY(draw_pilot(run, MIN(samples->count, PILOT_SAMPLES * samples->count / kept), seed,
                          samples));
    if (!samples->pilot || samples->pilot->len == 0)
        return sl_run_fail_as_empty(run);
    return SL_OK;
}
