#include "core/ops/common/gaps.h"
#include "core/ops/common/histogram-bins.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "kernels/point/kernels.h"

enum {
    CHANNELS_AUTO,
    CHANNELS_APART,
    CHANNELS_TOGETHER
};

#define PARAMS(P)                                                                                  \
    P(INTEGER, bins, "bins", .label = N_("Bins"), .initial = "256", .min = 2,                      \
      .max = SL_MAX_CONTRAST_BINS, .slider_min = 4, .slider_max = 4096, .is_logarithmic = true,    \
      .help = N_("Of the histogram; 16-bit data with a few bright pixels need more"))              \
    P(CHOICE, channels, "channels", .label = N_("Channels"), .initial = "auto",                    \
      .choices = SL_CHOICES("auto", "apart", "together"), .is_advanced = true,                     \
      .help = N_("Whether each channel has its own histogram; with auto it has, unless the "       \
                 "channels are red, green and blue, whose hues that would change"))
SL_DECLARE_PARAMS(PARAMS);

/* The fit has a range for each curve, then all their levels. */
static int64_t count_curves(const SlNode *node)
{
    int choice = ((const Params *)node->params)->channels;
    bool is_shared =
        choice == CHANNELS_TOGETHER || (choice == CHANNELS_AUTO && node->info.is_color);
    return is_shared ? 1 : node->info.shape.c;
}

static float *levels_of(const SlRun *run, int64_t curve)
{
    return (float *)((SlRange *)run->fit + count_curves(run->node)) +
           curve * ((const Params *)run->params)->bins;
}

static SlStatus make_bins(SlRun *run, int64_t curve, SlBuffer *edges, SlBins *bins)
{
    return sl_bins_make(run, ((const SlRange *)run->fit)[curve],
                        (int)((const Params *)run->params)->bins, edges, bins);
}

static bool prepare(SlNode *node, GError **error)
{
    node->info.black = 0;
    node->info.white = 1;
    return sl_node_open_mask(node, "", error);
}

static SlStatus widen_ranges(SlRun *run, const SlSelection *slab, void *data)
{
    SL_BLOCK values = {0};
    SL_TRY(sl_run_fetch(run, run->node->input, slab->box, &values));
    for (int64_t channel = 0; channel < run->node->info.shape.c; channel++) {
        SlRange *all = (SlRange *)data + channel % count_curves(run->node), range;
        SL_TRY(sl_find_channel_range(run, slab->box, values.data, channel, &range));
        all->min = fminf(all->min, range.min);
        all->max = fmaxf(all->max, range.max);
    }
    return SL_OK;
}

/* `data` has the counts of all curves, on the host. */
static SlStatus count_slab(SlRun *run, const SlSelection *slab, void *data)
{
    SlShape shape = run->node->info.shape;
    int64_t curves = count_curves(run->node), bins = ((const Params *)run->params)->bins;
    SL_BLOCK block = {0};
    SL_SCRATCH blanked = {0};
    SL_SCRATCH counts = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sl_run_fetch(run, run->node->input, slab->box, &block));
    const float *values = block.data;
    SL_TRY(sl_blank_outside_mask(run, slab->box, shape.c, &blanked, &values));
    SL_TRY(sl_allocate_counts(run, curves * bins, &counts));
    for (int64_t curve = 0; curve < curves; curve++) {
        SlCountTiles job = {.counts = (uint64_t *)counts.data + curve * bins};
        job.width = job.tile_width = (int)shape.x;
        job.height = job.tile_height = (int)shape.y;
        SL_SCRATCH edges = {0};
        SL_TRY(make_bins(run, curve, &edges, &job.bins));
        for (int64_t plane = curve; plane < slab->box.z.count * shape.c; plane += curves) {
            job.source = values + plane * sl_plane_pixels(shape);
            SL_TRY(SL_KERNEL(run, count_tiles, &job));
        }
    }
    const void *counted = counts.data;
    SL_TRY(sl_run_bring_to_host(run, &counted, 2 * curves * bins, &on_host));
    for (int64_t i = 0; i < curves * bins; i++)
        ((uint64_t *)data)[i] += ((const uint64_t *)counted)[i];
    return SL_OK;
}

static SlStatus tabulate(SlRun *run, int64_t curve, uint64_t *sums)
{
    int bins = (int)((const Params *)run->params)->bins;
    SlBins span = sl_bins_over(((const SlRange *)run->fit)[curve], bins);
    for (int i = 1; i < bins; i++)
        sums[i] += sums[i - 1];
    for (int i = 0; i < bins; i++) {
        double row[] = {span.low + ((double)span.high - span.low) * (i + 0.5) / bins,
                        (double)sums[i] / (double)MAX(sums[bins - 1], 1), (double)curve};
        SL_TRY(sl_table_add_row(run->findings->results.table, row));
        levels_of(run, curve)[i] = (float)row[1];
    }
    return SL_OK;
}

static SlStatus fit_equalize(SlRun *run)
{
    int64_t curves = count_curves(run->node), bins = ((const Params *)run->params)->bins;
    SL_TRY(sl_allocate(&run->fit, curves, sizeof(SlRange) + bins * sizeof(float), false));
    SlRange *ranges = run->fit;
    for (int64_t curve = 0; curve < curves; curve++)
        ranges[curve] = (SlRange){INFINITY, -INFINITY, 0};
    SL_TRY(sl_visit_all(run, widen_ranges, ranges));
    bool has_values = false;
    for (int64_t curve = 0; curve < curves; curve++)
        has_values |= ranges[curve].min <= ranges[curve].max;
    if (!has_values)
        return sl_run_fail_as_empty(run);

    g_autofree uint64_t *counts = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(counts, curves * bins));
    SL_TRY(sl_visit_all(run, count_slab, counts));
    const SlColumn columns[] = {
        {"value", .unit = SL_UNIT_VALUE, .plot = curves > 1 ? SL_PLOT_NONE : SL_PLOT_X},
        {"cumulative", .plot = curves > 1 ? SL_PLOT_NONE : SL_PLOT_Y},
        {curves > 1 ? "channel" : NULL, SL_CELL_INTEGER, .role = SL_COLUMN_CHANNEL},
    };
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t curve = 0; curve < curves; curve++)
        SL_TRY(tabulate(run, curve, counts + curve * bins));
    return SL_OK;
}

static SlStatus run_equalize(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    int64_t curves = count_curves(run->node), all = sl_box_samples(run->region.output, shape);
    for (int64_t curve = 0; curve < curves; curve++) {
        SlApplyCurve job = {.count = curves > 1 ? run->region.output.y.count * shape.x : all};
        SL_SCRATCH edges = {0};
        SL_SCRATCH levels = {0};
        SL_TRY(make_bins(run, curve, &edges, &job.bins));
        SL_TRY(sl_buffer_upload(&levels, run->device, levels_of(run, curve), job.bins.count,
                                sizeof(float)));
        job.levels = levels.data;
        for (int64_t start = curve * job.count; start < all; start += curves * job.count) {
            job.source = run->input + start;
            job.result = (float *)run->output + start;
            SL_TRY(SL_KERNEL(run, apply_curve, &job));
        }
    }
    return SL_OK;
}

const SlOp sl_op_equalize = {
    .id = "equalize",
    .version = 2,
    .version_1_settings = "channels=together",
    .family = SL_FAMILY_FILTER,
    .title = N_("Equalize"),
    .summary = N_("Spreads the values evenly from 0 to 1"),
    .keywords = SL_KEYWORDS(
        {N_("histogram equalization, histogram equalisation, equalize_hist, enhance contrast"),
         NULL}),
    .help = N_("Equals skimage.exposure.equalize_hist on float input. A histogram covers all "
               "slices and time points, without the pixels that hold no data. The table "
               "value,cumulative is the curve that is applied, with the column channel if each "
               "has its own. NaN stays NaN."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_STAYS,
    .tolerance = {.error = 1e-5},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_equalize,
    .run = run_equalize,
};
