#include "core/io/text/text.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/prominence.h"
#include "core/ops/common/selection.h"
#include "kernels/detect/kernels.h"

#define MAX_CELLS (1 << 26)
#define LEADING_COLUMNS "box", "channel"

static SlTextRole boxes_role(const char *text)
{
    return *text == '@' ? SL_TEXT_IMAGE : sl_role_file(text);
}

#define PARAMS(P)                                                                                  \
    P(TEXT, boxes, "boxes", .label = N_("Boxes"), .initial = "", .role = boxes_role,               \
      .help = N_("A table x,y,width,height, from the top left pixel: a file, or @NAME for that "   \
                 "of an earlier step"))                                                            \
    P(INTEGER, grid, "grid", .label = N_("Grid"), .initial = "3", .min = 1, .max = 64,             \
      .slider_min = 1, .slider_max = 9, .skips_fit = true,                                         \
      .help = N_("The cells along each side of a box"))                                            \
    P(BOOLEAN, is_sensitive, "position-sensitive", .label = N_("Position-sensitive"),              \
      .initial = "false", .skips_fit = true,                                                       \
      .help = N_("Cell (i, j) of channel c is taken from the channel (c grid + i) grid + j"))
SL_DECLARE_PARAMS(PARAMS);

/* One of them is set. */
typedef struct {
    const char *text;
    const SlNode *step;
} Origin;

typedef struct {
    SlRoi roi;
    double z, t; /* NaN for all */
} Box;

typedef struct {
    int64_t count;
    Box boxes[];
} BoxList;

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (!*params->boxes)
        return sl_fail(error, SL_ERROR_DATA, _("boxes: give a table of boxes"));
    if (params->is_sensitive && node->info.shape.c % (params->grid * params->grid) != 0)
        return sl_fail(
            error, SL_ERROR_DATA,
            _("position-sensitive: it needs a multiple of %d channels, and there are %d"),
            (int)(params->grid * params->grid), (int)node->info.shape.c);
    sl_node_keep_kind(node);
    Origin *origin = sl_node_allocate(node, 1, sizeof *origin);
    node->prepared = origin;
    if (*params->boxes == '@')
        origin->step = sl_node_open_image(node, "boxes", params->boxes, error);
    else
        origin->text = sl_node_read_text(node, "boxes", params->boxes, error);
    return origin->step || origin->text;
}

/* A table with no header has its first four columns taken in this order. */
static SlStatus list_boxes(SlRun *run, const SlTable *table, void **result)
{
    static const char *const names[] = {"x", "y", "width", "height", "z", "t"};
    int columns[G_N_ELEMENTS(names)];
    for (int i = 0; i < (int)G_N_ELEMENTS(names); i++) {
        columns[i] =
            !*table->names[0] && table->columns == 4 && i < 4 ? i : sl_table_find(table, names[i]);
        if (i < 4 && columns[i] < 0)
            return sl_run_fail(run, _("boxes: there is no column %s"), names[i]);
    }
    BoxList *list = *result = g_malloc(sizeof *list + table->rows * sizeof(Box));
    list->count = table->rows;
    for (int64_t row = 0; row < table->rows; row++) {
        const double *cells = sl_table_row(table, row);
        SlRoi roi = {cells[columns[0]], cells[columns[1]], cells[columns[2]], cells[columns[3]]};
        if (!(roi.width > 0 && roi.height > 0 && isfinite(roi.x + roi.y + roi.width + roi.height)))
            return sl_run_fail(run, _("boxes: box %lld lacks a place or a size"), (long long)row);
        list->boxes[row] = (Box){roi, columns[4] < 0 ? NAN : cells[columns[4]],
                                 columns[5] < 0 ? NAN : cells[columns[5]]};
    }
    return SL_OK;
}

static SlStatus fit_roi_pool(SlRun *run)
{
    const Origin *origin = run->prepared;
    if (!origin->text)
        return SL_OK;
    g_autoptr(GError) error = NULL;
    g_autoptr(SlTable) table =
        sl_table_parse(origin->text, ((const Params *)run->params)->boxes, &error);
    return table ? list_boxes(run, table, &run->fit)
                 : sl_run_fail(run, "boxes: %s", error->message);
}

static void begin_table(SlRun *run, int grid)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, LEADING_COLUMNS, NULL);
    for (int cell = 0; cell < grid * grid; cell++) {
        g_autofree char *name = g_strdup_printf("mean_%d_%d", cell / grid, cell % grid);
        g_strv_builder_add(builder, name);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    sl_run_begin_table(run, (const char *const *)names);
}

static SlStatus pool_boxes(SlRun *run, int64_t z, SlPoolRois job, const GArray *rois,
                           const GArray *numbers)
{
    job.roi_count = (int)rois->len;
    if (sl_cell_count(&job) > MAX_CELLS)
        return sl_run_fail(run, _("grid: the table would have more than 2^26 cells"));
    SL_SCRATCH on_device = {0};
    SL_SCRATCH means = {0};
    SL_TRY(sl_buffer_upload(&on_device, run->device, rois->data, rois->len, sizeof(SlRoi)));
    SL_TRY(sl_buffer_allocate(&means, run->device, sl_cell_count(&job), sizeof(float)));
    job.rois = on_device.data;
    job.means = means.data;
    SL_TRY(SL_KERNEL(run, pool_rois, &job));
    g_autofree float *values = g_malloc(means.bytes);
    SL_TRY(sl_device_copy(run->device, values, means.data, means.bytes));

    int cells = job.grid * job.grid;
    g_autofree double *row = g_new(double, cells + 2);
    for (int64_t i = 0; i < (int64_t)job.roi_count * job.channels; i++) {
        row[0] = g_array_index(numbers, double, i / job.channels);
        row[1] = (double)(i % job.channels);
        for (int cell = 0; cell < cells; cell++)
            row[2 + cell] = values[i * cells + cell];
        sl_run_add_row(run, z, row, cells + 2);
    }
    return SL_OK;
}

static SlStatus pool_slice(SlRun *run, int64_t z, SlPoolRois job, const BoxList *list)
{
    g_autoptr(GArray) rois = g_array_new(FALSE, FALSE, sizeof(SlRoi));
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    g_assert(list);
    for (int64_t i = 0; i < list->count; i++) {
        Box box = list->boxes[i];
        if (fabs(box.z - (double)z) > 0 || fabs(box.t - (double)run->region.input.t) > 0)
            continue;
        if (rois->len < SL_MAX_PEAK_OVERLAYS)
            sl_findings_add_overlay(run->findings,
                                    (SlOverlay){SL_OVERLAY_BOX, false, z, box.roi.x, box.roi.y,
                                                box.roi.width, box.roi.height});
        g_array_append_val(rois, box.roi);
        g_array_append_vals(numbers, &(double){(double)i}, 1);
    }
    return rois->len > 0 ? pool_boxes(run, z, job, rois, numbers) : SL_OK;
}

static SlStatus pool_from_step(SlRun *run, int64_t z, SlPoolRois job)
{
    const SlNode *step = ((const Origin *)run->prepared)->step;
    SlShape shape = step->info.shape;
    g_autoptr(SlTable) table = NULL;
    SL_TRY(sl_run_fetch_table(
        run, step, sl_box_slice(shape, MIN(run->region.input.t, shape.t - 1), MIN(z, shape.z - 1)),
        &table));
    if (!table)
        return sl_run_fail(run, _("boxes: %s has no table"), ((const Params *)run->params)->boxes);
    g_autofree void *list = NULL;
    SL_TRY(list_boxes(run, table, &list));
    return pool_slice(run, z, job, list);
}

static SlStatus run_roi_pool(SlRun *run)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    SlSpan slices = run->region.output.z;
    int64_t samples = shape.c * sl_plane_pixels(shape);
    SlPoolRois job = {
        .width = (int)shape.x,
        .height = (int)shape.y,
        .channels = (int)(shape.c / (params->is_sensitive ? params->grid * params->grid : 1)),
        .grid = (int)params->grid,
        .is_sensitive = params->is_sensitive,
    };
    begin_table(run, job.grid);
    for (int64_t i = 0; i < slices.count; i++) {
        job.source = run->input + i * samples;
        SL_TRY(run->fit ? pool_slice(run, slices.start + i, job, run->fit)
                        : pool_from_step(run, slices.start + i, job));
    }
    return sl_run_pass_through(run);
}

const SlOp sl_op_roi_pool = {
    .id = "roi-pool",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Pool boxes"),
    .summary = N_("Averages a grid of cells in each box of a table"),
    .help = N_("The image passes through unchanged. The table has a row for each box, counted from "
               "0, and channel: box, channel and mean_I_J for the cell in row I and column J. A "
               "cell takes every finite pixel that it touches, and is empty if there is none. In "
               "a stack, a box serves every slice unless its table has a column z."),
    SL_OP_PARAMS,
    .tolerance = {.error = 1e-6},
    .prepare = prepare,
    .region = sl_region_planes,
    .fit = fit_roi_pool,
    .run = run_roi_pool,
};
