#include "core/ops/common/planes.h"
#include "core/ops/common/prominence.h"
#include "core/ops/detect/hough-mapping.h"
#include "kernels/detect/kernels.h"

#define PARAMS(P)                                                                                  \
    P(REAL, threshold, "threshold", .label = N_("Threshold"), .initial = "0.5", .min = 0,          \
      .max = 1, .slider_min = 0, .slider_max = 1,                                                  \
      .help = N_("A line has more than this share of the best line's votes"))                      \
    P(INTEGER, max_peaks, "max-peaks", .label = N_("Maximum lines"), .initial = "auto",            \
      .allows_auto = true, .min = 1, .max = 1e9, .slider_min = 1, .slider_max = 200,               \
      .is_logarithmic = true, .help = N_("Keeps the strongest of each plane; auto keeps all"))     \
    P(INTEGER, min_distance, "min-distance", .label = N_("Minimum distance"), .initial = "9",      \
      .min = 0, .max = SL_MAX_SIDE, .slider_min = 1, .slider_max = 100, .is_length = true,         \
      .help = N_("Lines this close in distance and in angle count as one"))                        \
    P(INTEGER, min_angle, "min-angle", .label = N_("Minimum angle"), .initial = "10", .min = 0,    \
      .max = SL_MAX_SIDE, .slider_min = 1, .slider_max = 90,                                       \
      .help = N_("Lines this close in angle and in distance count as one; in columns of the "      \
                 "accumulator"))                                                                   \
    P(INTEGER, angles, "angles", .label = N_("Angles"), .initial = "180", .min = 1, .max = 36000,  \
      .slider_min = 45, .slider_max = 1440, .is_logarithmic = true, .is_advanced = true,           \
      .help = N_("The number of directions tried, from -90° up to 90°"))                           \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"angle", SL_CELL_REAL, SL_UNIT_DEGREES, .role = SL_COLUMN_ANGLE},
    {"rho", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_RHO},
    {"votes", .type = SL_CELL_INTEGER},
};

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    int64_t diagonal = (int64_t)ceil(sqrt((double)(shape.x * shape.x + shape.y * shape.y)));
    sl_node_set_grid(node, params->angles, 2 * diagonal + 1);
    sl_node_set_channels(node, 1);
    return true;
}

/* Rounded step by step as numpy.linspace does, since the last bit decides some votes. */
static SlDirection *list_directions(int count)
{
    SlDirection *directions = g_new(SlDirection, count);
    for (int i = 0; i < count; i++) {
        volatile double from_start = i * (SL_PI / count);
        double angle = from_start - SL_PI / 2;
        directions[i] = (SlDirection){cos(angle), sin(angle)};
    }
    return directions;
}

static SlStatus record_lines(SlRun *run, int64_t z, const SlVoteLines *vote, const SlMaxima *peaks)
{
    for (int64_t i = 0; i < peaks->count; i++) {
        SlMaximum peak = peaks->items[i];
        double angle = (180.0 * peak.x - 90.0 * vote->angles) / vote->angles;
        double rho = peak.y - vote->offset;
        SL_TRY(sl_run_add_row(run, z, (double[]){angle, rho, peak.value}, 3));
        if (i >= SL_MAX_PEAK_OVERLAYS)
            continue;
        SlDirection normal = vote->directions[peak.x];
        SL_TRY(sl_findings_add_overlay(run->findings,
                                       (SlOverlay){SL_OVERLAY_LINE, true, z, rho * normal.cosine,
                                                   rho * normal.sine, angle, 0}));
        SL_TRY(sl_findings_add_overlay(
            run->findings, (SlOverlay){SL_OVERLAY_POINT, false, z, peak.x, peak.y, 0, 0}));
    }
    sl_findings_add_value(run->findings, "count", (double)peaks->count, SL_MERGE_SUM);
    return SL_OK;
}

static SlStatus run_hough_lines(SlRun *run)
{
    const Params *params = run->params;
    const SlImageInfo *input = &run->node->input->info;
    SlShape shape = run->node->info.shape;
    SlSpan slices = run->region.output.z;
    int64_t pixels = sl_plane_pixels(input->shape), voters = 0;
    g_autofree SlDirection *directions = list_directions((int)shape.x);
    SlVoteLines vote = {
        .width = (int)input->shape.x,
        .height = (int)input->shape.y,
        .directions = directions,
        .angles = (int)shape.x,
        .offset = (int)shape.y / 2,
        .voters = &voters,
    };
    SlPeakSearch search = {
        .width = (int)shape.x,
        .height = (int)shape.y,
        .reach_x = (int)MIN(params->min_angle, shape.x),
        .reach_y = (int)MIN(params->min_distance, shape.y),
        .threshold = params->threshold,
        .max_peaks = params->max_peaks,
        .is_accumulator = true,
    };
    SL_LOCAL SlMaxima peaks = {0};
    SL_SCRATCH gray = {0};
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t i = 0; i < slices.count; i++) {
        const float *slice = run->input + i * input->shape.c * pixels;
        SL_TRY(sl_gray_plane(run, input, slice, &gray, &vote.edges));
        search.plane = vote.votes = (float *)run->output + i * sl_plane_pixels(shape);
        SL_TRY(SL_KERNEL(run, vote_lines, &vote));
        if (2 * voters > pixels)
            sl_findings_add_note(run->findings, _("most pixels are not 0 and count as edges; put "
                                                  "canny before this step"));
        SL_TRY(sl_find_peaks(run, &search, &peaks));
        SL_TRY(record_lines(run, slices.start + i, &vote, &peaks));
    }
    sl_hint_peak_limit(run, &search, &peaks);
    return SL_OK;
}

extern const SlOp sl_op_canny;

const SlOp sl_op_hough_lines = {
    .id = "hough-lines",
    .version = 2,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_DETECT,
    .title = N_("Hough lines"),
    .summary = N_("Finds straight lines among edges"),
    .keywords = SL_KEYWORDS({N_("Hough transform, line detection"), NULL}),
    .help = N_("Every pixel that is not 0 votes for the lines through it, so a photograph needs "
               "canny first. The result is the accumulator, equal to skimage.transform.hough_line: "
               "a column per angle and a row per distance.\n\n"
               "The table angle,rho,votes equals hough_line_peaks, in degrees. A line is the "
               "points with x cos(angle) + y sin(angle) = rho. The value count is the number of "
               "lines."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "canny hough-lines",
    .preview = SL_PREVIEW_EDGES,
    .expects = SL_KIND_MASK,
    .needs = &sl_op_canny,
    .draws_on_input = true,
    .hooks.mapping = sl_hough_mapping,
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_hough_lines,
};
