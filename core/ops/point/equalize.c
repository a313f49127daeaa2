#include "core/ops/common/histogram-bins.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "kernels/point/kernels.h"

#define PARAMS(P)                                                                                  \
    P(INTEGER, bins, "bins", .label = N_("Bins"), .initial = "256", .min = 2,                      \
      .max = SL_MAX_CONTRAST_BINS, .slider_min = 4, .slider_max = 4096, .is_logarithmic = true,    \
      .help = N_("Of the histogram; 16-bit data with a few bright pixels need more"))
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"value", .unit = SL_UNIT_VALUE, .plot = SL_PLOT_X},
    {"cumulative", .plot = SL_PLOT_Y},
};

typedef struct {
    SlRange range;
    float levels[];
} Curve;

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    node->info.black = 0;
    node->info.white = 1;
    return true;
}

static SlStatus widen_range(SlRun *run, const SlSelection *slab, void *data)
{
    SlRange *all = data, range;
    SL_BLOCK values = {0};
    SL_TRY(sl_run_fetch(run, run->node->input, slab->box, &values));
    SL_TRY(sl_run_find_range(run, values.data, sl_box_samples(slab->box, run->node->info.shape),
                             &range));
    all->min = fminf(all->min, range.min);
    all->max = fmaxf(all->max, range.max);
    return SL_OK;
}

static SlStatus count_slab(SlRun *run, const SlSelection *slab, void *data)
{
    SlCountTiles job = *(const SlCountTiles *)data;
    SlShape shape = run->node->info.shape;
    SL_BLOCK values = {0};
    SL_TRY(sl_run_fetch(run, run->node->input, slab->box, &values));
    for (int64_t plane = 0; plane < slab->box.z.count * shape.c; plane++) {
        job.source = (const float *)values.data + plane * sl_plane_pixels(shape);
        SL_TRY(SL_KERNEL(run, count_tiles, &job));
    }
    return SL_OK;
}

static SlStatus fit_equalize(SlRun *run)
{
    int bins = (int)((const Params *)run->params)->bins;
    Curve *curve = run->fit = g_malloc(sizeof *curve + bins * sizeof(float));
    curve->range = (SlRange){INFINITY, -INFINITY, 0};
    SL_TRY(sl_visit_all(run, widen_range, &curve->range));
    if (curve->range.min > curve->range.max)
        return sl_run_fail_as_empty(run);

    SlCountTiles job = {0};
    job.width = job.tile_width = (int)run->node->info.shape.x;
    job.height = job.tile_height = (int)run->node->info.shape.y;
    SL_SCRATCH edges = {0};
    SL_SCRATCH counts = {0};
    SL_TRY(sl_bins_make(run, curve->range, bins, &edges, &job.bins));
    SL_TRY(sl_allocate_counts(run, bins, &counts));
    job.counts = counts.data;
    SL_TRY(sl_visit_all(run, count_slab, &job));
    g_autofree uint64_t *sums = g_new(uint64_t, bins);
    SL_TRY(sl_device_copy(run->device, sums, counts.data, counts.bytes));
    for (int i = 1; i < bins; i++)
        sums[i] += sums[i - 1];

    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int i = 0; i < bins; i++) {
        double row[] = {job.bins.low + ((double)job.bins.high - job.bins.low) * (i + 0.5) / bins,
                        (double)sums[i] / (double)sums[bins - 1]};
        SL_TRY(sl_table_add_row(run->findings->results.table, row));
        curve->levels[i] = (float)row[1];
    }
    return SL_OK;
}

static SlStatus run_equalize(SlRun *run)
{
    const Curve *curve = run->fit;
    int bins = (int)((const Params *)run->params)->bins;
    SlApplyCurve job = {.source = run->input,
                        .result = run->output,
                        .count = sl_box_samples(run->region.output, run->node->info.shape)};
    SL_SCRATCH edges = {0};
    SL_SCRATCH levels = {0};
    SL_TRY(sl_bins_make(run, curve->range, bins, &edges, &job.bins));
    SL_TRY(sl_buffer_upload(&levels, run->device, curve->levels, bins, sizeof(float)));
    job.levels = levels.data;
    return SL_KERNEL(run, apply_curve, &job);
}

const SlOp sl_op_equalize = {
    .id = "equalize",
    .version = 1,
    .family = SL_FAMILY_FILTER,
    .title = N_("Equalize"),
    .summary = N_("Spreads the values evenly from 0 to 1"),
    .keywords = SL_KEYWORDS(
        {N_("histogram equalization, histogram equalisation, equalize_hist, enhance contrast"),
         NULL}),
    .help = N_("Equals skimage.exposure.equalize_hist on float input. One histogram covers all "
               "channels, slices and time points. The table value,cumulative is the curve that is "
               "applied. NaN stays NaN."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_STAYS,
    .tolerance = {.error = 1e-5},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_equalize,
    .run = run_equalize,
};
