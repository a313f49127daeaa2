#include "core/engine/validity.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/prominence.h"
#include "core/ops/detect/edge-votes.h"
#include "core/ops/detect/hough-mapping.h"
#include "core/ops/detect/line-ends.h"
#include "kernels/detect/kernels.h"

/* The automatic number of angles is a multiple of this, so that whole degrees are among them. */
#define WHOLE_DEGREES 180
/* At this step a line's votes fall into several cells of a large image, but the fit finds it. */
#define MAX_AUTO_ANGLES 1440

#define PARAMS(P)                                                                                  \
    P(REAL, threshold, "threshold", .label = N_("Threshold"), .initial = "auto",                   \
      .allows_auto = true, .min = 0, .max = 1, .slider_min = 0, .slider_max = 1,                   \
      .help = N_("A line has more than this share of the best line's votes; auto takes those "     \
                 "with far more votes than chance gives"))                                         \
    P(INTEGER, max_peaks, "max-peaks", .label = N_("Maximum lines"), .initial = "auto",            \
      .allows_auto = true, .min = 1, .max = 1e9, .slider_min = 1, .slider_max = 200,               \
      .is_logarithmic = true, .help = N_("Keeps the strongest of each plane; auto keeps all"))     \
    P(INTEGER, min_distance, "min-distance", .label = N_("Minimum distance"), .initial = "9",      \
      .min = 0, .max = SL_MAX_SIDE, .slider_min = 1, .slider_max = 100, .is_length = true,         \
      .help = N_("Lines this close in distance and in angle count as one"))                        \
    P(INTEGER, min_angle, "min-angle", .label = N_("Minimum angle"), .initial = "10", .min = 0,    \
      .max = SL_MAX_SIDE, .slider_min = 1, .slider_max = 90,                                       \
      .help = N_("Lines this close in angle and in distance count as one; in degrees, or in "      \
                 "columns of the accumulator if angles and threshold are both set"))               \
    P(INTEGER, angles, "angles", .label = N_("Angles"), .initial = "auto", .allows_auto = true,    \
      .min = 1, .max = 36000, .slider_min = 45, .slider_max = 1440, .is_logarithmic = true,        \
      .is_advanced = true,                                                                         \
      .help = N_("The number of directions tried, from -90° up to 90°; auto is about 1.6 for "   \
                 "each pixel of the diagonal, up to 1440"))                                        \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static void begin_table(SlRun *run)
{
    const SlColumn columns[] = {
        {"angle", .unit = SL_UNIT_DEGREES},
        {"rho", .unit = SL_UNIT_PIXELS},
        {"votes", .type = SL_CELL_INTEGER},
    };
    SlColumnUnit length = run->node->input->info.pixel_size.x > 0 ? SL_UNIT_UM : SL_UNIT_PIXELS;
    const SlColumn ends[] = {
        {"x0", SL_CELL_REAL, SL_UNIT_PIXELS, .role = SL_COLUMN_X0},
        {"y0", .unit = SL_UNIT_PIXELS},
        {"x1", .unit = SL_UNIT_PIXELS},
        {"y1", .unit = SL_UNIT_PIXELS},
        {"length", SL_CELL_REAL, length, .role = SL_COLUMN_LENGTH},
        {"direction", .unit = SL_UNIT_DIRECTION},
    };
    sl_table_add_columns(sl_run_begin_table(run, columns, G_N_ELEMENTS(columns)), ends,
                         G_N_ELEMENTS(ends));
}

static bool prepare(SlNode *node, G_GNUC_UNUSED GError **error)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    int64_t diagonal = (int64_t)ceil(sqrt((double)(shape.x * shape.x + shape.y * shape.y)));
    int64_t angles = params->angles;
    if (angles == SL_AUTO_INTEGER)
        angles = MIN(WHOLE_DEGREES * (int64_t)ceil(SL_PI / 2 * (double)diagonal / WHOLE_DEGREES),
                     MAX_AUTO_ANGLES);
    if (isnan(params->threshold)) /* chance depends on the number of pixels with data */
        sl_node_blank_input(node);
    else
        sl_node_prepare_votes(node);
    sl_node_set_grid(node, angles, 2 * diagonal + 1);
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

static SlStatus record_lines(SlRun *run, int64_t z, const SlVoteLines *vote, const SlLines *lines)
{
    g_autofree SlSegment *segments = NULL;
    SL_TRY(sl_find_segments(run, vote, lines, &segments));
    SlTable *table = run->findings->results.table;
    for (int64_t i = 0; i < lines->count; i++) {
        SlLine line = lines->items[i];
        SlSegment own = segments[i];
        SL_TRY(sl_run_add_row(run, z, (double[]){line.angle, line.rho, line.votes}, 3));
        sl_table_end_row(table,
                         (double[]){own.x0, own.y0, own.x1, own.y1, own.length, own.direction}, 6);
        if (i >= SL_MAX_PEAK_OVERLAYS)
            continue;
        SL_TRY(sl_findings_add_overlay(run->findings,
                                       (SlOverlay){SL_OVERLAY_SEGMENT, true, z, own.x0, own.y0,
                                                   own.x1 - own.x0, own.y1 - own.y0}));
        SL_TRY(sl_findings_add_overlay(run->findings,
                                       (SlOverlay){SL_OVERLAY_POINT, false, z,
                                                   (line.angle + 90) / 180 * vote->angles,
                                                   line.rho + vote->offset, 0, 0}));
    }
    sl_findings_add_value(run->findings, "count", (double)lines->count, SL_MERGE_SUM);
    return SL_OK;
}

static SlStatus take_peaks(SlRun *run, const SlVoteLines *vote, SlLines *lines)
{
    const Params *params = run->params;
    int64_t columns_each = params->angles == SL_AUTO_INTEGER ? vote->angles / WHOLE_DEGREES : 1;
    SlPeakSearch search = {
        .plane = vote->votes,
        .width = vote->angles,
        .height = 2 * vote->offset + 1,
        .reach_x = (int)MIN(params->min_angle * columns_each, vote->angles),
        .reach_y = (int)MIN(params->min_distance, 2 * vote->offset + 1),
        .threshold = params->threshold,
        .max_peaks = params->max_peaks,
        .is_accumulator = true,
    };
    SL_LOCAL SlMaxima peaks = {0};
    SL_TRY(sl_find_peaks(run, &search, &peaks));
    SL_TRY(SL_LIST_RESIZE(lines, peaks.count));
    for (int64_t i = 0; i < peaks.count; i++) {
        SlMaximum peak = peaks.items[i];
        lines->items[i] = (SlLine){(180.0 * peak.x - 90.0 * vote->angles) / vote->angles,
                                   peak.y - vote->offset, peak.value};
    }
    return SL_OK;
}

static SlStatus take_significant(SlRun *run, const SlVoteLines *vote, SlLines *lines)
{
    const Params *params = run->params;
    int64_t pixels = (int64_t)vote->width * vote->height;
    SlRange range;
    SL_TRY(sl_run_find_range(run, vote->edges, pixels, &range));
    SlLineSearch search = {vote, (double)*vote->voters / (double)MAX(pixels - range.not_finite, 1),
                           (double)params->min_distance, (double)params->min_angle};
    SL_TRY(sl_find_lines(run, &search, lines));
    if (lines->count > 0)
        sl_run_hint(run, "threshold",
                    fmax(lines->items[lines->count - 1].votes - 1, 0) /
                        fmax(lines->items[0].votes, 1),
                    0, 0);
    if (params->max_peaks != SL_AUTO_INTEGER)
        lines->count = MIN(lines->count, params->max_peaks);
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
    SL_LOCAL SlLines lines = {0};
    SL_SCRATCH gray = {0};
    begin_table(run);
    for (int64_t i = 0; i < slices.count; i++) {
        const float *slice = run->input + i * input->shape.c * pixels;
        SL_TRY(sl_gray_plane(run, input, slice, &gray, &vote.edges));
        vote.votes = (float *)run->output + i * sl_plane_pixels(shape);
        SL_TRY(SL_KERNEL(run, vote_lines, &vote));
        SL_TRY(sl_check_edges(run, vote.edges, voters));
        SL_TRY((isnan(params->threshold) ? take_significant : take_peaks)(run, &vote, &lines));
        SL_TRY(record_lines(run, slices.start + i, &vote, &lines));
    }
    sl_run_hint(run, "angles", vote.angles, 0, 0);
    if (params->max_peaks == SL_AUTO_INTEGER)
        sl_run_hint(run, "max-peaks", (double)MAX(lines.count, 1), 0, 0);
    return SL_OK;
}

extern const SlOp sl_op_canny;

const SlOp sl_op_hough_lines = {
    .id = "hough-lines",
    .version = 3,
    .version_1_settings = "channel=mean angles=180 threshold=0.5",
    .family = SL_FAMILY_DETECT,
    .title = N_("Hough lines"),
    .summary = N_("Finds straight lines among edges"),
    .keywords = SL_KEYWORDS({N_("Hough transform, line detection"), NULL}),
    .help = N_("Every pixel that is not 0 votes for the lines through it, so a photograph needs "
               "canny first. The result is the accumulator, equal to skimage.transform.hough_line: "
               "a column per angle and a row per distance.\n\n"
               "The table angle,rho,votes lists the lines, in degrees. A line is the points with x "
               "cos(angle) + y sin(angle) = rho. The value count is their number.\n\n"
               "x0,y0,x1,y1 are the ends of the stretch that has the most edges over gaps, which "
               "is drawn. Its length is in micrometres where the pixel size is known, and its "
               "direction in degrees counter-clockwise from x. histogram column=direction adds up "
               "the lengths by direction.\n\n"
               "With threshold=auto, each line is fitted to its edges, between the accumulator's "
               "cells. It is kept, whatever its length, if it has far more edges than their "
               "density in the image and beside it would give, and is no tangent of a curve. With "
               "angles=180 threshold=0.5 the lines are those of hough_line_peaks."),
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
