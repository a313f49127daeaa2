#include "core/ops/common/gaps.h"
#include "core/ops/common/key-sort.h"
#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/prominence.h"
#include "kernels/detect/kernels.h"
#include "kernels/filter/kernels.h"

/* With more detections than one in so many cells, or than this, the search is repeated. */
#define CELLS_PER_DETECTION 8
#define MAX_FIRST_CAPACITY (1 << 20)

/* Of the largest value: how far below 0 a filter's rounding may take a power. */
#define ROUNDING 1e-5

enum {
    METHOD_CA,
    METHOD_OS
};

static bool has_rows(const void *params);
static bool has_rank(const void *params);

#define PARAMS(P)                                                                                  \
    P(REAL, pfa, "pfa", .label = N_("False-alarm rate"), .initial = "1e-4", .min = 1e-30,          \
      .max = 0.5, .slider_min = 1e-9, .slider_max = 0.1, .is_logarithmic = true,                   \
      .help = N_("The chance that a cell of noise passes its threshold"))                          \
    P(CHOICE, method, "method", .label = N_("Method"), .initial = "ca",                            \
      .choices = SL_CHOICES("ca", "os"),                                                           \
      .help = N_("ca takes the training cells' mean; os takes one by rank, so that a second "      \
                 "target among them does no harm"))                                                \
    P(CHOICE, window, "window", .label = N_("Window"), .initial = "row",                           \
      .choices = SL_CHOICES("row", "cross", "box"), .help = N_("Where the training cells lie"))    \
    P(INTEGER, guard, "guard", .label = N_("Guard cells"), .initial = "2", .min = 0, .max = 128,   \
      .slider_min = 0, .slider_max = 8, .help = N_("Skipped on each side of the cell"))            \
    P(INTEGER, training, "training", .label = N_("Training cells"), .initial = "8", .min = 0,      \
      .max = 128, .slider_min = 1, .slider_max = 24, .help = N_("On each side, beyond the guard")) \
    P(INTEGER, guard_y, "guard-y", .label = N_("Guard cells in y"), .initial = "auto",             \
      .allows_auto = true, .min = 0, .max = 128, .slider_min = 0, .slider_max = 8,                 \
      .applies = has_rows, .is_advanced = true, .help = N_("auto is as in x"))                     \
    P(INTEGER, training_y, "training-y", .label = N_("Training cells in y"), .initial = "auto",    \
      .allows_auto = true, .min = 0, .max = 128, .slider_min = 0, .slider_max = 24,                \
      .applies = has_rows, .is_advanced = true, .help = N_("auto is as in x"))                     \
    P(INTEGER, rank, "rank", .label = N_("Rank"), .initial = "auto", .allows_auto = true,          \
      .min = 1, .max = 1e6, .slider_min = 1, .slider_max = 16, .applies = has_rank,                \
      .help = N_("From 1 for the smallest training cell; auto is three quarters of them"))         \
    P(BOOLEAN, local_max, "local-max", .label = N_("Local maxima only"), .initial = "true",        \
      .help = N_("Tests only cells that no neighbour exceeds, so a target counts once"))           \
    SL_MASK_PARAM(P, N_("Cells outside are neither tested nor trained on"), .is_advanced = true)   \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"x", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_X},
    {"y", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_Y},
    {"value", .unit = SL_UNIT_VALUE},
    {"threshold", .unit = SL_UNIT_VALUE},
};

typedef struct {
    SlCfar job;
    int rank;
} Setup;

static bool has_rows(const void *params)
{
    return ((const Params *)params)->window != SL_CFAR_ROW;
}

static bool has_rank(const void *params)
{
    return ((const Params *)params)->method == METHOD_OS;
}

static int given_or(int64_t given, int64_t fallback)
{
    return (int)(given == SL_AUTO_INTEGER ? fallback : given);
}

static int count_cells(const SlCfar *job)
{
    if (job->window != SL_CFAR_BOX)
        return 2 * (job->reach_x - job->guard_x + job->reach_y - job->guard_y);
    return (2 * job->reach_x + 1) * (2 * job->reach_y + 1) -
           (2 * job->guard_x + 1) * (2 * job->guard_y + 1);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    SlCfar *job = &setup->job;
    *job = (SlCfar){
        .width = (int)node->info.shape.x,
        .height = (int)node->info.shape.y,
        .window = params->window,
        .guard_x = (int)params->guard,
        .reach_x = (int)(params->guard + params->training),
        .wants_maximum = params->local_max,
        .is_ordered = has_rank(params),
    };
    if (has_rows(params)) {
        job->guard_y = given_or(params->guard_y, params->guard);
        job->reach_y = job->guard_y + given_or(params->training_y, params->training);
    }
    job->all_cells = count_cells(job);
    setup->rank = given_or(params->rank, MAX(job->all_cells * 3 / 4, 1));
    if (job->all_cells == 0)
        return sl_fail(error, SL_ERROR_DATA, _("training: the window has no cells"));
    if (job->is_ordered && setup->rank > job->all_cells)
        return sl_fail(error, SL_ERROR_DATA, _("rank: there are only %d training cells"),
                       job->all_cells);
    if (job->reach_x >= job->width || job->reach_y >= job->height)
        return sl_fail(error, SL_ERROR_DATA,
                       _("training: the window reaches further than the image"));
    sl_node_set_channels(node, 1);
    node->info.white = 1;
    return sl_node_open_mask(node, params->mask, error);
}

/* Solves pfa = the product over i < rank of (cells - i) / (cells - i + margin). In logarithms that
 * is concave, so Newton's steps rise to it from 0. */
static double ordered_margin(int cells, int rank, double pfa)
{
    double margin = 0;
    for (int round = 0; round < 100; round++) {
        double shortfall = -log(pfa), slope = 0;
        for (int i = 0; i < rank; i++) {
            shortfall -= log1p(margin / (cells - i));
            slope += 1 / (cells - i + margin);
        }
        margin += shortfall / slope;
        if (shortfall < 1e-9)
            break;
    }
    return margin;
}

/* With fewer cells, the rank keeps its share of them. */
static SlCfarRule rule_for(const SlRun *run, int cells)
{
    const Setup *setup = run->prepared;
    double pfa = ((const Params *)run->params)->pfa;
    if (!setup->job.is_ordered)
        return (SlCfarRule){(float)(cells * expm1(-log(pfa) / cells)), 0};
    int rank = MAX((int)lround((double)setup->rank * cells / setup->job.all_cells), 1);
    return (SlCfarRule){(float)ordered_margin(cells, rank, pfa), rank};
}

static SlStatus check_values(SlRun *run, bool *has_gaps)
{
    const SlNode *node = run->node;
    *has_gaps = sl_node_has_mask(node);
    for (int64_t channel = 0; channel < node->input->info.shape.c; channel++) {
        if (node->channel != SL_MIXED_CHANNELS && channel != node->channel)
            continue;
        SlRange range;
        SL_TRY(sl_find_channel_range(run, run->region.input, run->input, channel, &range));
        if (range.min < -ROUNDING * fmax(range.max, 0))
            return sl_run_fail(run, _("values are negative, but pfa holds only for power; convert "
                                      "decibels with expression formula=pow(10,v/10), and "
                                      "amplitudes with formula=v*v"));
        *has_gaps |= range.not_finite > 0;
    }
    return SL_OK;
}

static SlStatus upload_rules(SlRun *run, bool has_gaps, SlBuffer *buffer)
{
    const Setup *setup = run->prepared;
    g_autofree SlCfarRule *rules = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(rules, setup->job.all_cells + 1));
    for (int cells = has_gaps ? 1 : setup->job.all_cells; cells <= setup->job.all_cells; cells++) {
        rules[cells] = rule_for(run, cells);
        SL_TRY(sl_run_progress(run, 0));
    }
    sl_findings_add_value(run->findings, "margin", rules[setup->job.all_cells].margin,
                          SL_MERGE_SAME);
    return sl_buffer_upload(buffer, run->device, rules, setup->job.all_cells + 1, sizeof *rules);
}

/* A box's training cells are two separable parts: the rows beyond the guard, and the cells beside
 * it. Subtracting the guard instead would lose the noise beside a strong target. */
static SlStatus sum_boxes(SlRun *run, const SlCfar *job, const float *plane, SlBuffer *parts)
{
    int64_t pixels = (int64_t)job->width * job->height;
    if (!parts->data)
        SL_TRY(sl_buffer_allocate(parts, run->device, 2 * pixels, sizeof(float)));
    g_autofree float *weights = g_new(float, 2 * (job->reach_x + job->reach_y + 1));
    for (int part = 0; part < 2; part++) {
        bool is_beside = part == 1;
        int reach_y = is_beside ? job->guard_y : job->reach_y, count = 0;
        for (int dx = -job->reach_x; dx <= job->reach_x; dx++)
            weights[count++] = !is_beside || abs(dx) > job->guard_x;
        for (int dy = -reach_y; dy <= reach_y; dy++)
            weights[count++] = is_beside || abs(dy) > job->guard_y;
        SlFilter filter = {.source = plane,
                           .result = (float *)parts->data + part * pixels,
                           .planes = 1,
                           .x = {job->width, job->width, 2 * job->reach_x + 1, job->reach_x},
                           .y = {job->height, job->height, 2 * reach_y + 1, reach_y},
                           .border = SL_BORDER_MIRROR,
                           .weights = weights};
        SL_TRY(SL_KERNEL(run, filter_separable, &filter));
    }
    return SL_OK;
}

static SlStatus sum_training_cells(SlRun *run, SlCfar *job, bool has_gaps, SlBuffer *sums,
                                   SlBuffer *counts)
{
    int64_t pixels = (int64_t)job->width * job->height;
    SL_SCRATCH weights = {0};
    if (has_gaps) {
        SL_TRY(sl_buffer_allocate(&weights, run->device, pixels, sizeof(float)));
        SL_TRY(
            SL_KERNEL(run, weigh_cells,
                      &(SlWeighCells){job->source, job->mask, job->result, weights.data, pixels}));
        SL_TRY(sum_boxes(run, job, weights.data, counts));
    }
    SL_TRY(sum_boxes(run, job, has_gaps ? job->result : job->source, sums));
    job->sums = sums->data;
    job->counts = counts->data;
    return SL_OK;
}

static uint32_t raster_position(const void *item, const void *job)
{
    const SlDetection *found = item;
    return (uint32_t)(found->y * ((const SlCfar *)job)->width + found->x);
}

static SlStatus detect(SlRun *run, int64_t z, SlCfar job)
{
    int64_t count = MIN(job.width * job.height / CELLS_PER_DETECTION + 1, MAX_FIRST_CAPACITY);
    job.count = &count;
    SL_SCRATCH list = {0};
    do {
        sl_buffer_release(&list);
        SL_TRY(sl_buffer_allocate(&list, sl_run_host(run), count, sizeof(SlDetection)));
        job.detections = list.data;
        job.capacity = count;
        SL_TRY(SL_KERNEL(run, cfar, &job));
    } while (count > job.capacity);
    SL_TRY(sl_sort_by_key(list.data, count, sizeof(SlDetection), raster_position, &job));
    for (int64_t i = 0; i < count; i++) {
        SlDetection found = job.detections[i];
        SL_TRY(
            sl_run_add_row(run, z, (double[]){found.x, found.y, found.value, found.threshold}, 4));
        if (i < SL_MAX_PEAK_OVERLAYS)
            SL_TRY(sl_findings_add_overlay(
                run->findings, (SlOverlay){SL_OVERLAY_POINT, true, z, .x = found.x, .y = found.y}));
    }
    if (count > SL_MAX_PEAK_OVERLAYS)
        sl_findings_add_note(
            run->findings,
            _("only the first %d detections of a plane are marked; the table has all"),
            SL_MAX_PEAK_OVERLAYS);
    sl_findings_add_value(run->findings, "count", (double)count, SL_MERGE_SUM);
    return SL_OK;
}

static SlStatus run_cfar(SlRun *run)
{
    const Setup *setup = run->prepared;
    const SlImageInfo *input = &run->node->input->info;
    int64_t pixels = sl_plane_pixels(input->shape), mask_stride;
    SlCfar job = setup->job;
    SL_SCRATCH rules = {0};
    SL_SCRATCH gray = {0};
    SL_BLOCK mask = {0};
    SL_SCRATCH sums = {0};
    SL_SCRATCH counts = {0};
    bool has_gaps = false;
    SL_TRY(check_values(run, &has_gaps));
    SL_TRY(upload_rules(run, has_gaps, &rules));
    SL_TRY(sl_fetch_mask(run, run->region.input, &mask, &mask_stride));
    job.rules = rules.data;
    sl_run_hint(run, "rank", setup->rank, 1, setup->job.all_cells);
    sl_run_hint(run, "guard-y", job.guard_y, 0, 0);
    sl_run_hint(run, "training-y", job.reach_y - job.guard_y, 0, 0);
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t i = 0; i < run->region.output.z.count; i++) {
        SL_TRY(sl_gray_plane(run, input, run->input + i * input->shape.c * pixels, &gray,
                             &job.source));
        job.mask = mask.data ? (const float *)mask.data + i * mask_stride : NULL;
        job.result = (float *)run->output + i * pixels;
        if (job.window == SL_CFAR_BOX && !job.is_ordered)
            SL_TRY(sum_training_cells(run, &job, has_gaps, &sums, &counts));
        SL_TRY(detect(run, run->region.output.z.start + i, job));
    }
    return SL_OK;
}

const SlOp sl_op_cfar = {
    .id = "cfar",
    .version = 2,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_DETECT,
    .title = N_("CFAR detection"),
    .summary = N_("Finds cells that stand out from the noise around them"),
    .keywords = SL_KEYWORDS({N_("constant false alarm rate, radar, target detection"), NULL},
                            {N_("CA-CFAR, cell averaging"), "method=ca"},
                            {N_("OS-CFAR, ordered statistic"), "method=os"}),
    .help = N_("A cell is detected when it exceeds a margin times the level of its training cells. "
               "The margin gives the rate pfa on exponential noise, which is what power has; local "
               "maxima alone pass a little less often. Borders mirror, so cells count twice there "
               "and the rate is less exact. Where cells are masked or not finite, margin and rank "
               "follow the number that is left.\n\n"
               "The result is 1 at detections. The table is x,y,value,threshold, and the values "
               "are margin and count."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .gives = SL_KIND_MASK,
    .nan_rule = SL_NAN_LEFT_OUT,
    .preview = SL_PREVIEW_SAMPLES,
    .draws_on_input = true,
    .tolerance = {.error = 1e-5, .flipped = 1e-5},
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_cfar,
};
