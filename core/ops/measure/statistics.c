#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "kernels/measure/kernels.h"

#define PARAMS(P) SL_MASK_PARAM(P, N_("Only the pixels inside are counted"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    return sl_node_prepare_selection(node, ((const Params *)node->params)->mask, error);
}

static void begin_table(SlRun *run)
{
    const SlImageInfo *info = &run->node->info;
    SlShape shape = info->shape;
    bool is_timed = shape.t > 1 && info->time_step > 0;
    const SlColumn columns[] = {
        {shape.t > 1 ? "t" : NULL, SL_CELL_INTEGER, .role = SL_COLUMN_T,
         .plot = is_timed ? SL_PLOT_NONE : SL_PLOT_X},
        {is_timed ? "time" : NULL, .unit = SL_UNIT_SECONDS, .plot = SL_PLOT_X},
        {shape.z > 1 ? "z" : NULL, SL_CELL_INTEGER, SL_UNIT_PIXELS, SL_COLUMN_Z,
         .plot = shape.t > 1 ? SL_PLOT_NONE : SL_PLOT_X},
        {shape.c > 1 ? "channel" : NULL, SL_CELL_INTEGER, .role = SL_COLUMN_CHANNEL},
        {"count", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
        {"sum", .unit = SL_UNIT_VALUE},
        {"mean", .unit = SL_UNIT_VALUE, .plot = SL_PLOT_Y},
        {"std", .unit = SL_UNIT_VALUE},
        {"min", .unit = SL_UNIT_VALUE},
        {"max", .unit = SL_UNIT_VALUE},
    };
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
}

/* Returns the end of the row. */
static double *fill_row(const SlImageInfo *info, int64_t t, int64_t z, int64_t channel,
                        const SlSummary *own, double *cells)
{
    if (info->shape.t > 1)
        *cells++ = (double)t;
    if (info->shape.t > 1 && info->time_step > 0)
        *cells++ = (double)t * info->time_step;
    if (info->shape.z > 1)
        *cells++ = (double)z;
    if (info->shape.c > 1)
        *cells++ = (double)channel;
    double count = *cells++ = (double)own->count;
    *cells++ = own->sum;
    *cells++ = count > 0 ? own->sum / count : NAN;
    *cells++ = count > 0 ? sqrt(own->squares / count) : NAN;
    *cells++ = count > 0 ? own->min : NAN;
    *cells++ = count > 0 ? own->max : NAN;
    return cells;
}

static SlStatus add_slab(SlRun *run, const SlSelection *slab, void *all)
{
    const SlImageInfo *info = &run->node->info;
    int64_t depth = slab->box.z.count, channels = info->shape.c;
    g_autofree SlSummary *planes = NULL; /* channel after channel */
    SL_TRY(SL_ALLOCATE(planes, channels * depth));
    SlVoxels channel = slab->voxels;
    for (int64_t c = 0; c < channels; c++) {
        channel.values = (const float *)slab->voxels.values + c * sl_plane_pixels(info->shape);
        SL_TRY(SL_KERNEL(run, summarize_slices,
                         &(SlSummarize){channel, SL_ANY_CLASS, planes + c * depth}));
    }
    double *cells;
    SL_TRY(sl_table_add_rows(run->findings->results.table, channels * depth, &cells));
    for (int64_t i = 0; i < channels * depth; i++) {
        cells = fill_row(info, slab->box.t, slab->box.z.start + i / channels, i % channels,
                         &planes[i % channels * depth + i / channels], cells);
        sl_summary_merge(all, &planes[i]);
    }
    return SL_OK;
}

static SlStatus fit_statistics(SlRun *run)
{
    SlSummary all = sl_summary_empty();
    begin_table(run);
    SL_TRY(sl_visit_all(run, add_slab, &all));
    if (all.count == 0)
        return sl_run_fail_as_empty(run);
    double count = (double)all.count;
    sl_findings_add_value(run->findings, "count", count, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "sum", all.sum, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "mean", all.sum / count, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "std", sqrt(all.squares / count), SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "min", all.min, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "max", all.max, SL_MERGE_SAME);
    sl_run_note_not_finite(run, all.not_finite);
    sl_run_read_as_whole(run);
    return SL_OK;
}

const SlOp sl_op_statistics = {
    .id = "statistics",
    .version = 2,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Statistics"),
    .summary = N_("Gives the count, sum, mean, standard deviation and range of the values"),
    .keywords = SL_KEYWORDS({N_("mean, standard deviation, minimum, maximum, sum, intensity over "
                                "time, time trace, z-axis profile, bleaching"),
                             NULL}),
    .help =
        N_("The image passes through unchanged. The values count, sum, mean, std, min and max "
           "cover all channels, slices and time points, whichever are shown or exported; crop "
           "first for a part. They are added up in double precision, and std divides by the "
           "count, as NumPy's does. Values that are not finite are left out, with a warning.\n\n"
           "The table has the same for each time point, slice and channel, after the columns t, "
           "time in seconds, z and channel, as far as the image has those. The mean is plotted "
           "over time, or else over the slices."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_LEFT_OUT,
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_statistics,
};
