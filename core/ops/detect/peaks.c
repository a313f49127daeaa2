#include "core/ops/common/planes.h"
#include "core/ops/common/prominence.h"
#include "core/ops/common/selection.h"
#include "kernels/detect/maxima.h"

#define PARAMS(P)                                                                                  \
    P(REAL, threshold, "threshold", .label = N_("Threshold"), .initial = "0.5", .min = 0,          \
      .max = 1, .slider_min = 0, .slider_max = 1,                                                  \
      .help = N_("A peak is higher than this share of the plane's maximum"))                       \
    P(INTEGER, reach_x, "min-x-distance", .label = N_("Distance in x"), .initial = "9", .min = 0,  \
      .max = SL_MAX_SIDE, .slider_min = 1, .slider_max = 100, .is_length = true,                   \
      .help = N_("Nothing within this many columns is higher than a peak"))                        \
    P(INTEGER, reach_y, "min-y-distance", .label = N_("Distance in y"), .initial = "9", .min = 0,  \
      .max = SL_MAX_SIDE, .slider_min = 1, .slider_max = 100, .is_length = true,                   \
      .help = N_("Nothing within this many rows is higher than a peak"))                           \
    P(INTEGER, most, "max-peaks", .label = N_("Most peaks"), .initial = "auto",                    \
      .allows_auto = true, .min = 1, .max = 1e9, .slider_min = 1, .slider_max = 1000,              \
      .is_logarithmic = true, .help = N_("Keeps the strongest of each plane; auto keeps all"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    sl_node_keep_kind(node);
    return true;
}

static void record_peaks(SlRun *run, int64_t z, const GArray *peaks)
{
    const SlMaximum *all = (const SlMaximum *)(void *)peaks->data;
    double *cells = sl_run_add_rows(run, z, peaks->len, 3);
    sl_tabulate_maxima(sl_run_host(run), all, peaks->len, cells, run->findings->table->columns);
    for (guint i = 0; i < MIN(peaks->len, SL_MAX_PEAK_OVERLAYS); i++)
        sl_findings_add_overlay(run->findings,
                                (SlOverlay){SL_OVERLAY_POINT, false, z, all[i].x, all[i].y, 0, 0});
    sl_findings_add_value(run->findings, "count", peaks->len, SL_MERGE_SUM);
}

static SlStatus run_peaks(SlRun *run)
{
    const Params *params = run->params;
    const SlImageInfo *info = &run->node->info;
    SlSpan slices = run->region.output.z;
    int64_t samples = info->shape.c * sl_plane_pixels(info->shape);
    SlPeakSearch search = {
        .width = (int)info->shape.x,
        .height = (int)info->shape.y,
        .reach_x = (int)MIN(params->reach_x, info->shape.x),
        .reach_y = (int)MIN(params->reach_y, info->shape.y),
        .threshold = params->threshold,
        .most = params->most,
    };
    g_autoptr(GArray) peaks = g_array_new(FALSE, FALSE, sizeof(SlMaximum));
    SL_SCRATCH gray = {0};
    sl_run_begin_table(run, SL_CHOICES("x", "y", "value"));
    for (int64_t i = 0; i < slices.count; i++) {
        SL_TRY(sl_gray_plane(run, info, run->input + i * samples, &gray, &search.plane));
        SL_TRY(sl_find_peaks(run, &search, peaks));
        record_peaks(run, slices.start + i, peaks);
    }
    sl_hint_peak_limit(run, &search, peaks);
    return sl_run_pass_through(run);
}

const SlOp sl_op_peaks = {
    .id = "peaks",
    .version = 1,
    .family = SL_FAMILY_DETECT,
    .title = N_("Peaks"),
    .summary = N_("Marks and lists the prominent maxima of an image"),
    .help = N_("The image passes through unchanged. The table x,y,value lists each plane's peaks, "
               "strongest first, and the value count is their number. Touching pixels of equal "
               "height are one peak at their centroid. A plane with no value above 0 has no "
               "peaks. A colour image is searched by its luminance, and other channels by their "
               "mean."),
    SL_OP_PARAMS,
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_peaks,
};
