#include "core/ops/common/planes.h"
#include "core/ops/common/prominence.h"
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
    P(INTEGER, max_peaks, "max-peaks", .label = N_("Maximum peaks"), .initial = "auto",            \
      .allows_auto = true, .min = 1, .max = 1e9, .slider_min = 1, .slider_max = 1000,              \
      .is_logarithmic = true, .help = N_("Keeps the strongest of each plane; auto keeps all"))     \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"x", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_X},
    {"y", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_Y},
    {"value", .unit = SL_UNIT_VALUE},
};

static SlStatus record_peaks(SlRun *run, int64_t z, const SlMaxima *peaks)
{
    const SlMaximum *all = peaks->items;
    double *cells;
    SL_TRY(sl_run_add_rows(run, z, peaks->count, 3, &cells));
    sl_tabulate_maxima(sl_run_host(run), all, peaks->count, cells,
                       run->findings->results.table->columns);
    for (int64_t i = 0; i < MIN(peaks->count, SL_MAX_PEAK_OVERLAYS); i++)
        SL_TRY(sl_findings_add_overlay(
            run->findings, (SlOverlay){SL_OVERLAY_POINT, false, z, all[i].x, all[i].y, 0, 0}));
    sl_findings_add_value(run->findings, "count", (double)peaks->count, SL_MERGE_SUM);
    return SL_OK;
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
        .max_peaks = params->max_peaks,
    };
    SL_LOCAL SlMaxima peaks = {0};
    SL_SCRATCH gray = {0};
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t i = 0; i < slices.count; i++) {
        SL_TRY(sl_gray_plane(run, info, run->input + i * samples, &gray, &search.plane));
        SL_TRY(sl_find_peaks(run, &search, &peaks));
        SL_TRY(record_peaks(run, slices.start + i, &peaks));
    }
    sl_hint_peak_limit(run, &search, &peaks);
    return SL_OK;
}

const SlOp sl_op_peaks = {
    .id = "peaks",
    .version = 2,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_DETECT,
    .title = N_("Peaks"),
    .summary = N_("Marks and lists the prominent maxima of an image"),
    .keywords =
        SL_KEYWORDS({N_("find maxima, local maxima, peak_local_max, spot detection"), NULL}),
    .help = N_("The image passes through unchanged. The table x,y,value lists each plane's peaks, "
               "strongest first, and the value count is their number. Touching pixels of equal "
               "height are one peak at their centroid. A plane with no value above 0 has no "
               "peaks. A colour image is searched by its luminance, and other channels by their "
               "mean."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_COMPARED,
    .passes_image = true,
    .region = sl_region_planes,
    .run = run_peaks,
};
