#include "core/ops/common/planes.h"
#include "core/ops/tomography/scan.h"
#include "core/ops/tomography/survey.h"
#include "core/ops/tomography/view-shifts.h"
#include "kernels/tomography/kernels.h"

#define PARAMS(P) SL_ANGLES_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

#define MIN_VIEWS 4
/* The views are binned until no side is longer, and all of them hold no more pixels. */
#define MAX_SIDE 256
#define MAX_PIXELS (1 << 24)

typedef struct {
    int64_t reach;  /* rows that the largest shift spans */
    float shifts[]; /* x and y of each view, for each time point */
} Fit;

typedef struct {
    SlAngles angles;
    int64_t reach;
} Setup;

/* A sinogram's rows are views of one row each. */
static SlShape shape_of_views(const SlNode *node)
{
    SlShape shape = node->info.shape;
    return shape.z > 1 ? shape : (SlShape){shape.t, shape.y, shape.c, 1, shape.x};
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (shape_of_views(node).z < MIN_VIEWS)
        return sl_fail(error, SL_ERROR_DATA, _("it needs at least %d projections"), MIN_VIEWS);
    if (node->info.flats)
        return sl_fail(error, SL_ERROR_DATA, _("these are raw counts; put flat-field first"));
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    if (node->info.beam.source_axis_mm > 0 || node->info.beam.tilt != 0)
        return sl_fail(error, SL_ERROR_DATA,
                       _("it needs a parallel beam; give a reconstruction the shifts instead"));
    SlScanGeometry geometry = {.center_row = (double)(shape_of_views(node).y - 1) / 2};
    if (!sl_survey_angles(node, params->angles, &geometry, error))
        return false;
    setup->angles = geometry.angles;
    node->info.beam.shifts = NULL; /* they are found anew */
    sl_node_leave_frame(node);
    node->info.kind = node->info.shape.z > 1 ? SL_KIND_PROJECTIONS : SL_KIND_SINOGRAM;
    if (!sl_angles_are_auto(params->angles))
        node->info.angles = setup->angles.degrees;
    return sl_node_fit(node, &setup->reach, sizeof setup->reach, error);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    int64_t reach = ((const Setup *)node->prepared)->reach;
    SlSpan rows = sl_span_grow(wanted.y, reach, reach, node->info.shape.y);
    return (SlRegion){{wanted.t, wanted.z, rows}, wanted, wanted};
}

typedef struct {
    int factor_x, factor_y, width, height;
} Binning;

static Binning choose_binning(SlShape shape)
{
    int64_t side = MIN(MAX_SIDE, MAX((int64_t)sqrt((double)MAX_PIXELS / (double)shape.z), 32));
    Binning binning = {(int)sl_divide_up(shape.x, side), (int)sl_divide_up(shape.y, side), 0, 0};
    binning.width = (int)shape.x / binning.factor_x;
    binning.height = (int)shape.y / binning.factor_y;
    return binning;
}

/* The mean of each block and all channels. A value that is not finite counts as the one before it.
 */
static SlStatus read_binned(SlRun *run, int64_t t, int64_t z, Binning binning, float *frame)
{
    SlShape shape = shape_of_views(run->node);
    SlBox box =
        run->node->info.shape.z > 1 ? sl_box_slice(shape, t, z) : (SlBox){t, {0, 1}, {z, 1}};
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, run->node->input, box, &block));
    float value = 0, weight = 1 / (float)(shape.c * binning.factor_x * binning.factor_y);
    for (int64_t line = 0; line < shape.c * shape.y; line++) {
        const float *values = (const float *)block.data + line * shape.x;
        int64_t y = line % shape.y / binning.factor_y;
        for (int x = 0; y < binning.height && x < binning.width * binning.factor_x; x++) {
            value = sl_is_finite(values[x]) ? values[x] : value;
            frame[y * binning.width + x / binning.factor_x] += weight * value;
        }
    }
    return SL_OK;
}

static SlStatus find_shifts(SlRun *run, int64_t t, float *shifts)
{
    SlShape shape = shape_of_views(run->node);
    Binning binning = choose_binning(shape);
    int64_t pixels = (int64_t)binning.width * binning.height;
    g_autofree float *frames = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(frames, shape.z * pixels));
    for (int64_t z = 0; z < shape.z; z++)
        SL_TRY(read_binned(run, t, z, binning, frames + z * pixels));
    float largest = FLT_MIN; /* correlations square the unit */
    for (int64_t i = 0; i < shape.z * pixels; i++)
        largest = sl_maxf(fabsf(frames[i]), largest);
    for (int64_t i = 0; i < shape.z * pixels; i++)
        frames[i] /= largest;
    SL_TRY(sl_find_view_shifts(run, frames, binning.width, binning.height,
                               &((const Setup *)run->prepared)->angles, shifts));
    for (int64_t i = 0; i < 2 * shape.z; i++)
        shifts[i] *= (float)(i % 2 ? (shape.y > 1) * binning.factor_y : binning.factor_x);
    return SL_OK;
}

static SlStatus fit_shifts(SlRun *run)
{
    SlShape shape = shape_of_views(run->node);
    const SlColumn columns[] = {
        {"z", SL_CELL_INTEGER, SL_UNIT_PIXELS,
         run->node->info.shape.z > 1 ? SL_COLUMN_Z : SL_COLUMN_PLAIN, SL_PLOT_X},
        {"dx", .unit = SL_UNIT_PIXELS, .plot = SL_PLOT_Y},
        {"dy", .unit = SL_UNIT_PIXELS},
        {shape.t > 1 ? "t" : NULL, SL_CELL_INTEGER, .role = SL_COLUMN_T},
    };
    Fit *fit = NULL;
    SL_TRY(SL_ALLOCATE_WITH_ARRAY(fit, shifts, 2 * shape.t * shape.z));
    run->fit = fit;
    SlTable *table = sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t t = 0; t < shape.t; t++) {
        float *shifts = fit->shifts + 2 * t * shape.z;
        SL_TRY(find_shifts(run, t, shifts));
        for (int64_t z = 0; z < shape.z; z++) {
            double row[] = {(double)z, shifts[2 * z], shifts[2 * z + 1], (double)t};
            SL_TRY(sl_table_add_row(table, row));
            fit->reach = MAX(fit->reach, (int64_t)ceil(fabs(row[2])));
        }
    }
    sl_angles_describe(&((const Setup *)run->prepared)->angles, run);
    return SL_OK;
}

static SlStatus run_align(SlRun *run)
{
    SlShape shape = shape_of_views(run->node);
    SlBox from = run->region.input, to = run->region.output;
    bool is_stack = run->node->info.shape.z > 1;
    if (!is_stack)
        from = to = (SlBox){to.t, to.y, {0, 1}};
    const float *shifts = ((const Fit *)run->fit)->shifts + 2 * (to.t * shape.z + to.z.start);
    SL_SCRATCH uploaded = {0};
    SL_TRY(sl_buffer_upload(&uploaded, run->device, shifts, 2 * to.z.count, sizeof *shifts));
    SlResampleViews job = {
        .source = run->input,
        .result = run->output,
        .views = to.z.count,
        .channels = is_stack ? (int)shape.c : 1,
        .width = (int)shape.x,
        .rows = (int)from.y.count,
        .result_rows = (int)to.y.count,
        .xx = 1,
        .yy = 1,
        .y0 = (double)(to.y.start - from.y.start),
        .shifts = uploaded.data,
    };
    for (int64_t channel = 0; channel < shape.c / job.channels; channel++) {
        job.source = run->input + channel * job.views * shape.x;
        job.result = (float *)run->output + channel * job.views * shape.x;
        SL_TRY(SL_KERNEL(run, resample_views, &job));
    }
    return SL_OK;
}

const SlOp sl_op_align_projections = {
    .id = "align-projections",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Align projections"),
    .summary = N_("Steadies a tilt series whose views have slipped"),
    .keywords = SL_KEYWORDS(
        {N_("tilt series alignment, projection matching, jitter, drift correction"), NULL}),
    .help = N_("Shifts each projection until it matches the projection of what the others show. "
               "It needs no markers, and belongs after minus-log. The edges are repeated into "
               "what a shift uncovers. The shifts are found on views binned to at most 256 pixels "
               "a side.\n\n"
               "The table z,dx,dy holds how far each view had slipped. It leaves out what would "
               "only move the sample or the axis: the mean of dy, and from dx a constant and a "
               "sine of the angle. Later steps get the angles that were typed here."),
    SL_OP_PARAMS,
    SL_TAKES_SCAN,
    .scan_order = 7,
    .nan_rule = SL_NAN_SPREADS,
    .tolerance = {.error = 1e-5},
    .prepare = prepare,
    .region = region,
    .fit = fit_shifts,
    .run = run_align,
};
