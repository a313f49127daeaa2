#include "core/engine/downsampling.h"
#include "core/engine/validity.h"
#include "kernels/geometry/kernels.h"

static bool prepare_downsample(SlNode *node, G_GNUC_UNUSED GError **error)
{
    const SlDownsampleParams *params = node->params;
    SlImageInfo *info = &node->info;
    SlShape full = info->shape;
    bool is_scan = params->way == SL_PREVIEW_SCAN;
    int64_t *second = is_scan && full.z > 1 ? &info->shape.z : &info->shape.y;
    if (params->way != SL_PREVIEW_COLUMNS)
        *second = MAX(*second / params->factor, 1);
    info->shape.x = MAX(full.x / params->factor, 1);
    info->kind = node->input->info.kind;
    /* A volume's slices stay, so its voxels must be known to be wider than they are deep. */
    if (!is_scan && full.z > 1 && info->kind != SL_KIND_PROJECTIONS && !(info->pixel_size.x > 0))
        info->pixel_size = (SlPixelSize){1, 1, 1};
    if (!is_scan && full.z > 1 && !(info->pixel_size.z > 0))
        info->pixel_size.z = info->pixel_size.x;
    info->pixel_size.x *= (double)full.x / (double)info->shape.x;
    info->pixel_size.y *= (double)full.y / (double)info->shape.y;
    node->reads_labels = true;
    return true;
}

/* The samples of an axis of `to` that cover a span of an axis of `from`. */
static SlSpan cover(SlSpan span, int64_t from, int64_t to)
{
    int64_t start = span.start * to / from;
    return (SlSpan){start, (sl_span_end(span) * to + from - 1) / from - start};
}

static SlBox cover_box(SlBox box, SlShape from, SlShape to)
{
    return (SlBox){box.t, cover(box.z, from.z, to.z), cover(box.y, from.y, to.y)};
}

static SlRegion region_of_downsample(const SlNode *node, SlBox wanted)
{
    return (SlRegion){cover_box(wanted, node->info.shape, node->input->info.shape), wanted, wanted};
}

static int64_t tap_count(const SlRun *run)
{
    return run->node->info.shape.x + run->region.output.y.count + run->region.output.z.count;
}

/* From a box of an image of that shape to the run's. `taps` holds those of the columns, the rows
 * and the slices in turn, and `storage` gets its copy. */
static SlStatus describe_resize(SlRun *run, SlShape shape, SlBox box, const SlResizeTap *taps,
                                SlBuffer *storage, SlResize *job)
{
    SL_TRY(sl_buffer_upload(storage, run->device, taps, tap_count(run), sizeof *taps));
    *job = (SlResize){.source = run->input,
                      .result = run->output,
                      .width = (int)shape.x,
                      .height = (int)box.y.count,
                      .channels = (int)shape.c,
                      .result_width = (int)run->node->info.shape.x,
                      .result_height = (int)run->region.output.y.count,
                      .result_slices = (int)run->region.output.z.count,
                      .columns = storage->data};
    job->rows = job->columns + job->result_width;
    job->slices = job->rows + job->result_height;
    return SL_OK;
}

typedef enum {
    TAKE_FIRST,
    TAKE_MIDDLE,
    TAKE_ALL
} Taking;

/* For a span of an axis of `count` samples, from one of `length` that is held from `origin` on.
 * Returns the end of the taps. */
static SlResizeTap *add_downsampling_taps(SlResizeTap *taps, SlSpan span, int64_t count,
                                          int64_t length, int64_t origin, Taking taking)
{
    for (int64_t i = span.start; i < sl_span_end(span); i++) {
        int64_t start = sl_downsampled_start(i, count, length);
        int64_t run = sl_downsampled_start(i + 1, count, length) - start;
        *taps++ = (SlResizeTap){(int)(start - origin + (taking == TAKE_MIDDLE ? run / 2 : 0)),
                                taking == TAKE_ALL ? (int)run : 1, 0};
    }
    return taps;
}

static SlStatus run_downsample(SlRun *run)
{
    SlPreview way = ((const SlDownsampleParams *)run->params)->way;
    SlShape shape = run->node->info.shape, full = run->node->input->info.shape;
    SlBox from = run->region.input, to = run->region.output;
    SlKind kind = run->node->info.kind;
    bool picks = way == SL_PREVIEW_SAMPLES || sl_kind_holds_labels(kind) ||
                 (kind == SL_KIND_MASK && way != SL_PREVIEW_EDGES);
    Taking taking = picks ? TAKE_MIDDLE : TAKE_ALL;
    g_autofree SlResizeTap *taps = NULL;
    SL_TRY(SL_ALLOCATE(taps, tap_count(run)));
    SlResizeTap *next =
        add_downsampling_taps(taps, (SlSpan){0, shape.x}, shape.x, full.x, 0, taking);
    /* Angles are left out, not merged. */
    next = add_downsampling_taps(next, to.y, shape.y, full.y, from.y.start,
                                 way == SL_PREVIEW_SCAN ? TAKE_FIRST : taking);
    add_downsampling_taps(next, to.z, shape.z, full.z, from.z.start, TAKE_FIRST);

    SL_SCRATCH storage = {0};
    SlResize job;
    SL_TRY(describe_resize(run, full, from, taps, &storage, &job));
    job.takes_greatest = way == SL_PREVIEW_EDGES;
    return SL_KERNEL(run, shrink, &job);
}

static const SlNode *follow_downsample(const SlNode *leader, const SlNode *image, GError **error)
{
    SlDownsampleParams params = *(const SlDownsampleParams *)leader->params;
    if (params.way == SL_PREVIEW_SCAN && image->info.shape.z != leader->input->info.shape.z)
        params.way = SL_PREVIEW_COLUMNS;
    return sl_follow_with(leader, &params, image, error);
}

const SlOp sl_op_downsample = {
    .id = "downsample",
    .params_size = sizeof(SlDownsampleParams),
    .follow = follow_downsample,
    .prepare = prepare_downsample,
    .region = region_of_downsample,
    .run = run_downsample,
};

/* From an axis of `from` samples to one of `to`. Positions count from the first sample's centre. */
static double move(double position, int64_t from, int64_t to)
{
    return (position + 0.5) * (double)to / (double)from - 0.5;
}

const void *sl_preview_params(SlNode *node, const SlNode *smaller_input, int factor)
{
    const SlOp *op = node->op;
    SlShape full = node->input->info.shape, shape = smaller_input->info.shape;
    char *params = sl_node_allocate(node, 1, MAX(op->params_size, 1));
    memcpy(params, node->params, op->params_size);
    for (int i = 0; i < op->param_count; i++) {
        const SlParam *param = &op->params[i];
        void *field = params + param->offset;
        if (param->type == SL_PARAM_POINT) {
            SlPoint *point = field;
            *point = (SlPoint){move(point->x, full.x, shape.x), move(point->y, full.y, shape.y)};
            continue;
        }
        double value = param->is_length ? sl_param_number(param, params) : NAN;
        if (isnan(value))
            continue;
        value = param->is_position ? move(value, full.x, shape.x) : value / factor;
        if (param->type == SL_PARAM_INTEGER)
            *(int64_t *)field = llround(fmax(value, param->min));
        else
            *(double *)field = fmax(value, param->min);
    }
    return params;
}

static SlRegion region_of_upsample(G_GNUC_UNUSED const SlNode *node, SlBox wanted)
{
    return (SlRegion){{0}, wanted, wanted};
}

static SlStatus upsample_overlays(SlRun *run, const SlResults *results)
{
    const SlNode *node = run->node;
    for (int64_t i = 0; i < results->overlays.count; i++) {
        SlOverlay overlay = results->overlays.items[i];
        SlShape from =
            (overlay.is_on_input ? node->preview_node->input : node->preview_node)->info.shape;
        SlShape to = (overlay.is_on_input ? node->input : node)->info.shape;
        overlay.x = move(overlay.x, from.x, to.x);
        overlay.y = move(overlay.y, from.y, to.y);
        overlay.size *= (double)to.x / (double)from.x;
        overlay.height *= (double)to.y / (double)from.y;
        SL_TRY(sl_findings_add_overlay(run->findings, overlay));
    }
    return SL_OK;
}

/* Like add_downsampling_taps(), where `length` is the lesser. */
static SlResizeTap *add_upsampling_taps(SlResizeTap *taps, SlSpan span, int64_t count,
                                        int64_t length, int64_t origin, bool blends)
{
    for (int64_t i = span.start; i < sl_span_end(span); i++) {
        double position = CLAMP(move((double)i, count, length), 0, (double)length - 1);
        int64_t first = (int64_t)(blends ? position : position + 0.5);
        float share = blends ? (float)(position - (double)first) : 0;
        *taps++ = (SlResizeTap){(int)(first - origin), 1 + (share > 0), share};
    }
    return taps;
}

static SlStatus run_upsample(SlRun *run)
{
    const SlNode *preview = run->node->preview_node;
    SlShape shape = run->node->info.shape, small = preview->info.shape;
    SlBox to = run->region.output, from = cover_box(to, shape, small);
    from.y = sl_span_grow(from.y, 1, 1, small.y);
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_labels(run, preview, from, &block));
    SL_TRY(upsample_overlays(run, &sl_block_findings(&block)->results));

    bool blends = !sl_kind_is_segmentation(preview->info.kind);
    g_autofree SlResizeTap *taps = NULL;
    SL_TRY(SL_ALLOCATE(taps, tap_count(run)));
    SlResizeTap *next =
        add_upsampling_taps(taps, (SlSpan){0, shape.x}, shape.x, small.x, 0, blends);
    next = add_upsampling_taps(next, to.y, shape.y, small.y, from.y.start, blends);
    for (int64_t z = to.z.start; z < sl_span_end(to.z); z++)
        *next++ = (SlResizeTap){(int)(z * small.z / shape.z - from.z.start), 1, 0};

    SL_SCRATCH storage = {0};
    SlResize job;
    SL_TRY(describe_resize(run, small, from, taps, &storage, &job));
    job.source = block.data;
    return SL_KERNEL(run, enlarge, &job);
}

const SlOp sl_op_upsample = {
    .id = "upsample",
    .region = region_of_upsample,
    .run = run_upsample,
};
