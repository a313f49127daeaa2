#include "core/ops/reduction.h"

static bool prepare_reduce(SlNode *node, G_GNUC_UNUSED GError **error)
{
    const SlReduceParams *reduction = node->params;
    SlImageInfo *info = &node->info;
    SlShape full = info->shape;
    bool is_scan = reduction->way == SL_PREVIEW_SCAN;
    int64_t *second = is_scan && full.z > 1 ? &info->shape.z : &info->shape.y;
    *second = MAX(*second / reduction->factor, 1);
    info->shape.x = MAX(full.x / reduction->factor, 1);
    info->kind = node->input->info.kind;
    info->disc_radius /= reduction->factor;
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

static SlRegion region_of_reduce(const SlNode *node, SlBox wanted)
{
    return (SlRegion){cover_box(wanted, node->info.shape, node->input->info.shape), wanted, wanted};
}

/* Each result is the mean, or for edges the greatest, of the block between two of `starts`. */
static void merge_blocks(const float *source, int64_t width, int64_t rows, const int64_t *starts,
                         int64_t count, bool takes_greatest, float *columns, float *result)
{
    memcpy(columns, source, width * sizeof *columns);
    for (const float *row = source + width; row < source + rows * width; row += width) {
#pragma omp simd
        for (int64_t x = 0; x < width; x++)
            columns[x] = takes_greatest ? MAX(columns[x], row[x]) : columns[x] + row[x];
    }
    for (int64_t i = 0; i < count; i++) {
        float merged = columns[starts[i]];
        for (int64_t x = starts[i] + 1; x < starts[i + 1]; x++)
            merged = takes_greatest ? MAX(merged, columns[x]) : merged + columns[x];
        result[i] = takes_greatest ? merged : merged / (float)(rows * (starts[i + 1] - starts[i]));
    }
}

static SlStatus run_reduce(SlRun *run)
{
    SlPreview way = ((const SlReduceParams *)run->params)->way;
    SlShape shape = run->node->info.shape, full = run->node->input->info.shape;
    SlBox from = run->region.input, to = run->region.output;
    SlKind kind = run->node->info.kind;
    bool picks = way == SL_PREVIEW_SAMPLES || kind == SL_KIND_LABELS ||
                 (kind == SL_KIND_MASK && way != SL_PREVIEW_EDGES);
    g_autofree float *columns = g_new(float, full.x);
    g_autofree int64_t *starts = g_new0(int64_t, shape.x + 1);
    for (int64_t x = 0; x <= shape.x; x++)
        starts[x] = sl_reduced_start(x, shape.x, full.x);

    float *result = run->output;
    for (int64_t plane = 0; plane < to.z.count * shape.c; plane++) {
        int64_t z = sl_reduced_start(to.z.start + plane / shape.c, shape.z, full.z) - from.z.start;
        const float *source = run->input + (z * shape.c + plane % shape.c) * from.y.count * full.x;
        for (int64_t y = to.y.start; y < sl_span_end(to.y); y++, result += shape.x) {
            int64_t top = sl_reduced_start(y, shape.y, full.y);
            /* Angles are left out, not merged. */
            int64_t rows =
                way == SL_PREVIEW_SCAN ? 1 : sl_reduced_start(y + 1, shape.y, full.y) - top;
            const float *row = source + (top - from.y.start) * full.x;
            for (int64_t x = 0; picks && x < shape.x; x++)
                memcpy(&result[x], &row[rows / 2 * full.x + (starts[x] + starts[x + 1]) / 2],
                       sizeof *result);
            if (!picks)
                merge_blocks(row, full.x, rows, starts, shape.x, way == SL_PREVIEW_EDGES, columns,
                             result);
        }
    }
    return SL_OK;
}

const SlOp sl_op_reduce = {
    .id = "reduce",
    .prepare = prepare_reduce,
    .region = region_of_reduce,
    .run = run_reduce,
};

/* From an axis of `from` samples to one of `to`. Positions count from the first sample's centre. */
static double move(double position, int64_t from, int64_t to)
{
    return (position + 0.5) * (double)to / (double)from - 0.5;
}

const void *sl_reduce_params(SlNode *node, const SlNode *smaller_input, int factor)
{
    const SlOp *op = node->op;
    SlShape full = node->input->info.shape, shape = smaller_input->info.shape;
    char *params = sl_node_allocate(node, 1, MAX(op->params_size, 1));
    memcpy(params, node->params, op->params_size);
    for (const SlParam *param = op->params; param < op->params + op->param_count; param++) {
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

static SlRegion region_of_enlarge(G_GNUC_UNUSED const SlNode *node, SlBox wanted)
{
    return (SlRegion){{0}, wanted, wanted};
}

static void enlarge_overlays(SlRun *run, const GArray *overlays)
{
    const SlNode *node = run->node;
    for (guint i = 0; i < overlays->len; i++) {
        SlOverlay overlay = g_array_index(overlays, SlOverlay, i);
        SlShape from = (overlay.is_on_input ? node->twin->input : node->twin)->info.shape;
        SlShape to = (overlay.is_on_input ? node->input : node)->info.shape;
        overlay.x = move(overlay.x, from.x, to.x);
        overlay.y = move(overlay.y, from.y, to.y);
        overlay.size *= overlay.shape == SL_OVERLAY_LINE ? 1 : (double)to.x / (double)from.x;
        overlay.height *= (double)to.y / (double)from.y;
        sl_findings_add_overlay(run->findings, overlay);
    }
}

/* A sample of the larger axis lies `share` of the way from one of the smaller to the next. */
typedef struct {
    int64_t before, after;
    float share;
} Tap;

static Tap find_tap(int64_t index, int64_t length, int64_t smaller_length, bool blends)
{
    double position =
        CLAMP(move((double)index, length, smaller_length), 0, (double)smaller_length - 1);
    int64_t before = (int64_t)(blends ? position : position + 0.5);
    float share = blends ? (float)(position - (double)before) : 0;
    return (Tap){before, before + (share > 0), share};
}

/* Without a share it copies the bits, which may be a label's. */
static inline void blend(const float *before, const float *after, float share, int64_t count,
                         float *result)
{
    if (share == 0) {
        memcpy(result, before, count * sizeof *result);
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        result[i] = before[i] + share * (after[i] - before[i]);
}

static SlStatus run_enlarge(SlRun *run)
{
    const SlNode *twin = run->node->twin;
    SlShape shape = run->node->info.shape, small = twin->info.shape;
    SlBox to = run->region.output, from = cover_box(to, shape, small);
    from.y = sl_span_grow(from.y, 1, 1, small.y);
    SL_BLOCK block = {0};
    SL_SCRATCH widened = {0};
    SL_TRY(sl_run_fetch_labels(run, twin, from, &block));
    SL_TRY(sl_buffer_allocate(&widened, run->device, from.y.count * shape.x, sizeof(float)));
    enlarge_overlays(run, sl_run_findings_of(run, twin)->overlays);

    bool blends = twin->info.kind != SL_KIND_LABELS && twin->info.kind != SL_KIND_MASK;
    g_autofree Tap *taps = g_new0(Tap, shape.x);
    for (int64_t x = 0; x < shape.x; x++)
        taps[x] = find_tap(x, shape.x, small.x, blends);
    float *result = run->output, *rows = widened.data;
    for (int64_t plane = 0; plane < to.z.count * shape.c; plane++) {
        int64_t z = (to.z.start + plane / shape.c) * small.z / shape.z - from.z.start;
        const float *source = block.data;
        source += (z * shape.c + plane % shape.c) * from.y.count * small.x;
        for (int64_t y = 0; y < from.y.count; y++, source += small.x)
            for (int64_t x = 0; x < shape.x; x++)
                blend(&source[taps[x].before], &source[taps[x].after], taps[x].share, 1,
                      &rows[y * shape.x + x]);
        for (int64_t y = to.y.start; y < sl_span_end(to.y); y++, result += shape.x) {
            Tap tap = find_tap(y, shape.y, small.y, blends);
            blend(rows + (tap.before - from.y.start) * shape.x,
                  rows + (tap.after - from.y.start) * shape.x, tap.share, shape.x, result);
        }
    }
    return SL_OK;
}

const SlOp sl_op_enlarge = {
    .id = "enlarge",
    .region = region_of_enlarge,
    .run = run_enlarge,
};
