#include "core/ops/segment/mixture-samples.h"

#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "kernels/segment/kernels.h"

/* How much more is drawn when the mask leaves too little, and up to how many samples. */
#define GROWTH 4
#define MAX_GROWN_SAMPLES (1 << 24)

SlStatus sl_points_allocate(SlPoints *points, int channels, int64_t count)
{
    sl_points_clear(points);
    *points = (SlPoints){.count = count, .channels = channels};
    return SL_ALLOCATE(points->data, (channels + 2) * MAX(count, 1));
}

void sl_points_clear(SlPoints *points)
{
    g_clear_pointer(&points->data, g_free);
}

void sl_samples_clear(SlSamples *samples)
{
    sl_buffer_release(&samples->buffer);
    sl_block_release(&samples->block);
}

typedef struct {
    SlPieceVisitor visit;
    void *data;
    bool has_depth;
} Walk;

static SlStatus visit_box(SlRun *run, SlBox box, int64_t first_index, const Walk *walk)
{
    SlShape shape = run->node->input->info.shape;
    SL_BLOCK pixels = {0};
    SL_BLOCK mask = {0};
    int64_t mask_stride;
    SlBox read = {box.t, sl_span_grow(box.z, walk->has_depth, walk->has_depth, shape.z), box.y};
    SL_TRY(sl_fetch_mask(run, read, &mask, &mask_stride));
    SL_TRY(sl_run_fetch(run, run->node->input, read, &pixels));
    for (int64_t i = 0; i < box.z.count; i++) {
        int64_t z = box.z.start - read.z.start + i;
        SlSampledPlane plane = {
            .values = (const float *)pixels.data + z * shape.c * box.y.count * shape.x,
            .mask = mask.data ? (const float *)mask.data + z * mask_stride : NULL,
            .width = (int)shape.x,
            .height = (int)box.y.count,
            .channels = (int)shape.c,
            .has_before = walk->has_depth && z > 0,
            .has_after = walk->has_depth && z + 1 < read.z.count,
            .mask_stride = mask_stride,
        };
        SL_TRY(walk->visit(run, plane, first_index + i, walk->data));
    }
    return SL_OK;
}

static SlStatus visit_slab(SlRun *run, const SlSelection *slab, void *walk)
{
    int64_t depth = run->node->input->info.shape.z;
    return visit_box(run, slab->box, slab->box.t * depth + slab->box.z.start, walk);
}

SlStatus sl_samples_visit_pieces(SlRun *run, const SlSamples *samples, SlPieceVisitor visit,
                                 void *data)
{
    SlShape shape = run->node->input->info.shape;
    Walk walk = {visit, data, samples->has_depth};
    if (sl_pieces_cover(&samples->pieces, shape))
        return sl_visit_all(run, visit_slab, &walk);
    for (int64_t i = 0; i < sl_pieces_count(&samples->pieces); i++) {
        SL_TRY(visit_box(run, sl_piece_box(&samples->pieces, shape, i), i, &walk));
        SL_TRY(sl_run_progress(run, 0));
    }
    return SL_OK;
}

typedef struct {
    SlSamples *samples;
    uint64_t seed;
    int64_t per_piece;
} Draw;

/* Those drawn from the first `count` pieces. A layer gives them in proportion to its rows. */
static int64_t count_samples(const Draw *draw, int64_t count)
{
    const SlPieces *pieces = &draw->samples->pieces;
    return draw->per_piece * sl_pieces_rows(pieces, count) / pieces->rows;
}

static SlStatus gather_piece(SlRun *run, SlSampledPlane plane, int64_t index, void *data)
{
    const Draw *draw = data;
    int64_t first = count_samples(draw, index);
    SlGatherSamples job = {
        .plane = plane,
        .seed = sl_random_bits(draw->seed, (uint64_t)index),
        .count = count_samples(draw, index + 1) - first,
        .result = (float *)draw->samples->buffer.data + first,
        .result_stride = draw->samples->count,
        .adds_steepness = draw->samples->has_steepness,
    };
    return job.count > 0 ? SL_KERNEL(run, gather_samples, &job) : SL_OK;
}

static SlStatus gather(SlRun *run, Draw *draw)
{
    SlSamples *samples = draw->samples;
    SlShape shape = run->node->input->info.shape;
    samples->count = count_samples(draw, sl_pieces_count(&samples->pieces));
    if (samples->count > INT32_MAX)
        return sl_run_fail(run, _("samples: at most 2^31 pixels can be fitted; draw fewer"));
    sl_samples_clear(samples);
    if (shape.t * shape.z == 1 && samples->count == sl_plane_pixels(shape) &&
        !sl_node_has_mask(run->node) && !samples->is_copied && !samples->has_steepness) {
        SL_TRY(sl_run_fetch(run, run->node->input, sl_box_whole(shape, 0), &samples->block));
        samples->data = samples->block.data;
        return SL_OK;
    }
    SL_TRY(sl_buffer_allocate(&samples->buffer, run->device,
                              samples->count * (samples->channels + samples->has_steepness),
                              sizeof(float)));
    samples->data = samples->buffer.data;
    return sl_samples_visit_pieces(run, samples, gather_piece, draw);
}

static SlStatus find_ranges(SlRun *run, SlSamples *samples)
{
    samples->kept = samples->count;
    for (int channel = 0; channel < samples->channels; channel++) {
        SlRange *range = &samples->ranges[channel];
        SL_TRY(sl_run_find_range(run, samples->data + channel * samples->count, samples->count,
                                 range));
        samples->kept = MIN(samples->kept, samples->count - range->not_finite);
    }
    return SL_OK;
}

SlStatus sl_samples_draw(SlRun *run, int64_t wanted, uint64_t seed, SlSamples *samples)
{
    SlShape shape = run->node->input->info.shape;
    int64_t slices = shape.t * shape.z;
    SlPieces *pieces = &samples->pieces;
    *pieces = sl_whole_slices(shape, slices);
    if (wanted > 0)
        SL_TRY(sl_choose_pieces(run, wanted, pieces));
    samples->has_depth = samples->has_steepness && !sl_node_is_flat(run->node, SL_AXES_AUTO);
    Draw draw = {samples, seed, pieces->rows * shape.x};
    if (wanted > 0)
        draw.per_piece = MIN(draw.per_piece, sl_divide_up(wanted, pieces->slices));
    samples->channels = (int)shape.c;
    for (;;) {
        SL_TRY(gather(run, &draw));
        SL_TRY(find_ranges(run, samples));
        int64_t kept = samples->kept, pixels = pieces->rows * shape.x;
        if (kept * GROWTH >= wanted || samples->count == slices * sl_plane_pixels(shape) ||
            (kept > 0 && samples->count >= MAX_GROWN_SAMPLES))
            return kept > 0 ? SL_OK : sl_run_fail_as_empty(run);
        if (kept > 0 && draw.per_piece < pixels)
            draw.per_piece = MIN(pixels, draw.per_piece * GROWTH);
        else if (pieces->slices < slices)
            *pieces = (SlPieces){MIN(slices, pieces->slices * GROWTH), .rows = pieces->rows};
        else if (pieces->rows < shape.y)
            pieces->rows = shape.y;
        else
            draw.per_piece = pixels;
    }
}

/* `drawn` has a run of `count` for each of the samples' channels. */
static SlStatus keep_finite(const SlSamples *samples, const float *drawn, int64_t count,
                            SlPoints *points)
{
    g_autofree int32_t *places = NULL;
    SL_TRY(SL_ALLOCATE(places, count));
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        bool is_finite = true;
        for (int channel = 0; channel < samples->channels; channel++)
            is_finite &= sl_is_finite(drawn[channel * count + i]);
        places[kept] = (int32_t)i;
        kept += is_finite;
    }
    SL_TRY(sl_points_allocate(points, samples->channels, kept));
    for (int64_t i = 0; i < kept; i++) {
        sl_points_steepness(points)[i] = 0;
        sl_points_weights(points)[i] = (float)((double)samples->count / (double)count);
    }
    for (int channel = 0; channel < samples->channels + samples->has_steepness; channel++)
        for (int64_t i = 0; i < kept; i++)
            points->data[channel * kept + i] = drawn[channel * count + places[i]];
    return SL_OK;
}

SlStatus sl_samples_bring_to_host(SlRun *run, const SlSamples *samples, int64_t wanted,
                                  uint64_t seed, SlPoints *points)
{
    int channels = samples->channels + samples->has_steepness;
    int64_t count = MIN(samples->count, wanted * samples->count / samples->kept);
    SL_SCRATCH drawn = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sl_buffer_allocate(&drawn, run->device, count * channels, sizeof(float)));
    SlGatherSamples job = {
        .plane = {samples->data, NULL, (int)samples->count, 1, .channels = channels},
        .seed = seed,
        .count = count,
        .result = drawn.data,
        .result_stride = count,
    };
    SL_TRY(SL_KERNEL(run, gather_samples, &job));
    const void *values = drawn.data;
    SL_TRY(sl_run_bring_to_host(run, &values, count * channels, &on_host));
    SL_TRY(keep_finite(samples, values, count, points));
    return points->count > 0 ? SL_OK : sl_run_fail_as_empty(run);
}
