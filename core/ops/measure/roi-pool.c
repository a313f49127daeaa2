#include "core/engine/validity.h"
#include "core/io/text/text.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/prominence.h"
#include "kernels/detect/kernels.h"

#define MAX_CELLS (1 << 26)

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
    double z, t; /* 0 where the table has no such column */
    int64_t number;
} Box;

/* In the order of compare_boxes(). */
typedef struct {
    int64_t count;
    bool has_z, has_t;
    Box boxes[];
} BoxList;

static const SlColumn box_columns[] = {
    {"x", .role = SL_COLUMN_X},         {"y", .role = SL_COLUMN_Y},
    {"width", .role = SL_COLUMN_WIDTH}, {"height", .role = SL_COLUMN_HEIGHT},
    {"z", .role = SL_COLUMN_Z},         {"t", .role = SL_COLUMN_T},
};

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
    sl_node_use_upstream(node, "data", sl_blank_invalid(node->input));
    Origin *origin = sl_node_allocate(node, 1, sizeof *origin);
    node->prepared = origin;
    if (*params->boxes == '@')
        origin->step = sl_node_open_image(node, "boxes", params->boxes, error);
    else
        origin->text = sl_node_read_text(node, "boxes", params->boxes, error);
    return origin->step || origin->text;
}

static int compare_boxes(const void *first, const void *second)
{
    const Box *a = first, *b = second;
    if (a->t != b->t)
        return a->t < b->t ? -1 : 1;
    if (a->z != b->z)
        return a->z < b->z ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* A step's columns have roles, and a file's have names. With no header, four are taken in order. */
static int find_column(const SlTable *table, int index)
{
    int column = sl_table_find_role(table, box_columns[index].role);
    if (!*table->names[0] && table->columns == 4 && index < 4)
        return index;
    return column >= 0 ? column : sl_table_find(table, box_columns[index].name);
}

static SlStatus list_boxes(SlRun *run, const SlTable *table, void **result)
{
    int columns[G_N_ELEMENTS(box_columns)];
    for (int i = 0; i < (int)G_N_ELEMENTS(box_columns); i++) {
        columns[i] = find_column(table, i);
        if (i < 4 && columns[i] < 0)
            return sl_run_fail(run, _("boxes: there is no column %s"), box_columns[i].name);
    }
    BoxList *list = NULL;
    SL_TRY(SL_ALLOCATE_WITH_ARRAY(list, boxes, table->rows));
    *result = list;
    *list = (BoxList){table->rows, columns[4] >= 0, columns[5] >= 0};
    for (int64_t row = 0; row < table->rows; row++) {
        const double *cells = sl_table_row(table, row);
        SlRoi roi = {cells[columns[0]], cells[columns[1]], cells[columns[2]], cells[columns[3]]};
        if (!(roi.width > 0 && roi.height > 0 && isfinite(roi.x + roi.y + roi.width + roi.height)))
            return sl_run_fail(run, _("boxes: box %lld lacks a position or a size"),
                               (long long)row);
        list->boxes[row] = (Box){roi, list->has_z ? cells[columns[4]] : 0,
                                 list->has_t ? cells[columns[5]] : 0, row};
    }
    qsort(list->boxes, (size_t)list->count, sizeof(Box), compare_boxes);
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
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree SlColumn *columns = g_new(SlColumn, 2 + grid * grid);
    columns[0] = (SlColumn){"box", .type = SL_CELL_INTEGER};
    columns[1] = (SlColumn){"channel", SL_CELL_INTEGER, .role = SL_COLUMN_CHANNEL};
    for (int cell = 0; cell < grid * grid; cell++) {
        g_ptr_array_add(names, g_strdup_printf("mean_%d_%d", cell / grid, cell % grid));
        columns[2 + cell] = (SlColumn){names->pdata[cell], .unit = SL_UNIT_VALUE};
    }
    sl_run_begin_table(run, columns, 2 + grid * grid);
}

static SlStatus pool_boxes(SlRun *run, int64_t z, SlPoolRois job, const Box *boxes, int64_t count)
{
    job.roi_count = (int)count;
    if (sl_cell_count(&job) > MAX_CELLS)
        return sl_run_fail(run, _("grid: the table would have more than 2^26 cells"));
    g_autofree SlRoi *rois = NULL;
    SL_TRY(SL_ALLOCATE(rois, count));
    for (int64_t i = 0; i < count; i++)
        rois[i] = boxes[i].roi;
    SL_SCRATCH on_device = {0};
    SL_SCRATCH means = {0};
    SL_TRY(sl_buffer_upload(&on_device, run->device, rois, count, sizeof *rois));
    SL_TRY(sl_buffer_allocate(&means, run->device, sl_cell_count(&job), sizeof(float)));
    job.rois = on_device.data;
    job.means = means.data;
    SL_TRY(SL_KERNEL(run, pool_rois, &job));
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, sl_cell_count(&job)));
    SL_TRY(sl_device_copy(run->device, values, means.data, means.bytes));

    int cells = job.grid * job.grid;
    g_autofree double *row = g_new(double, cells + 2);
    for (int64_t i = 0; i < (int64_t)job.roi_count * job.channels; i++) {
        int64_t box = i / job.channels;
        row[0] = (double)boxes[box].number;
        row[1] = (double)(i % job.channels);
        for (int cell = 0; cell < cells; cell++)
            row[2 + cell] = values[i * cells + cell];
        SL_TRY(sl_run_add_row(run, z, row, cells + 2));
    }
    return SL_OK;
}

/* The number of boxes that come before `place`. */
static int64_t rank_of(const BoxList *list, Box place)
{
    int64_t low = 0, high = list->count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (compare_boxes(&list->boxes[middle], &place) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static SlStatus pool_slice(SlRun *run, int64_t z, SlPoolRois job, const BoxList *list)
{
    g_assert(list);
    Box place = {.z = list->has_z ? (double)z : 0,
                 .t = list->has_t ? (double)run->region.input.t : 0};
    int64_t first = rank_of(list, place);
    place.number = list->count;
    int64_t count = rank_of(list, place) - first;
    for (int64_t i = 0; i < MIN(count, SL_MAX_PEAK_OVERLAYS); i++) {
        SlRoi roi = list->boxes[first + i].roi;
        SL_TRY(sl_findings_add_overlay(run->findings, (SlOverlay){SL_OVERLAY_BOX, false, z, roi.x,
                                                                  roi.y, roi.width, roi.height}));
    }
    return count > 0 ? pool_boxes(run, z, job, list->boxes + first, count) : SL_OK;
}

/* A step with fewer slices or time points gives those of its last. */
static SlBox boxes_region(G_GNUC_UNUSED const SlNode *node, SlShape shape, SlRegion region)
{
    int64_t first = MIN(region.input.z.start, shape.z - 1),
            end = MIN(sl_span_end(region.input.z), shape.z);
    return (SlBox){MIN(region.input.t, shape.t - 1), {first, end - first}, {0, shape.y}};
}

static SlStatus pool_from_step(SlRun *run, int64_t z, SlPoolRois job)
{
    const SlNode *step = ((const Origin *)run->prepared)->step;
    SlRegion slice = {.input = sl_box_slice(run->node->info.shape, run->region.input.t, z)};
    g_autoptr(SlTable) table = NULL;
    SL_TRY(sl_run_fetch_table(run, step, boxes_region(run->node, step->info.shape, slice), &table));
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
    SL_BLOCK data = {0};
    SL_TRY(sl_run_fetch(run, sl_node_input(run->node, "data"), run->region.input, &data));
    for (int64_t i = 0; i < slices.count; i++) {
        job.source = (const float *)data.data + i * samples;
        SL_TRY(run->fit ? pool_slice(run, slices.start + i, job, run->fit)
                        : pool_from_step(run, slices.start + i, job));
    }
    return SL_OK;
}

const SlOp sl_op_roi_pool = {
    .id = "roi-pool",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Pool boxes"),
    .summary = N_("Averages a grid of cells in each box of a table"),
    .keywords =
        SL_KEYWORDS({N_("ROI pooling, region of interest pooling"), NULL},
                    {N_("position-sensitive ROI pooling, PSROI"), "position-sensitive=true"}),
    .help = N_("The image passes through unchanged. The table has a row for each box, counted from "
               "0, and channel: box, channel and mean_I_J for the cell in row I and column J. A "
               "cell takes every finite pixel that it touches, and is empty if there is none. In "
               "a stack, a box serves every slice unless its table has a column z."),
    SL_OP_PARAMS,
    .inputs = {{"boxes", boxes_region}, {"data", sl_input_aligned}},
    .nan_rule = SL_NAN_LEFT_OUT,
    .example = "match-template template=rect:2,3,7,6 threshold=0.99 as=found roi-pool from=input "
               "boxes=@found",
    .tolerance = {.error = 1e-6},
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_planes,
    .fit = fit_roi_pool,
    .run = run_roi_pool,
};
