#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "core/ops/measure/object-accumulator.h"
#include "kernels/measure/kernels.h"

/* In one slice. More would hide the picture, and slow its drawing. */
#define MAX_OVERLAYS 5000

#define PARAMS(P)                                                                                  \
    P(TEXT, intensity, "intensity", .label = N_("Intensity"), .initial = "",                       \
      .role = sl_role_image,                                                                       \
      .help = N_("The image whose values are measured; if empty, the input, or the last result "   \
                 "that moved its pixels, such as a reconstruction"))                               \
    P(INTEGER, channel, "channel", .label = N_("Channel"), .initial = "auto", .allows_auto = true, \
      .min = 0, .max = SL_MAX_SIDE, .slider_min = 0, .slider_max = 3,                              \
      .help = N_("Of that image; auto takes the luminance of colours, or the channels' mean"))     \
    SL_MASK_PARAM(P, N_("Only the parts of the objects inside are measured"))
SL_DECLARE_PARAMS(PARAMS);

/* Which objects are marked in each slice, counted through the time points: the table's rows
 * rows[starts[slice]] up to rows[starts[slice + 1]]. The fit is `starts`, then `rows`. */
typedef struct {
    SlObjectAccumulator objects; /* of the time point at work */
    SL_LIST(int64_t) starts, rows;
} Survey;

static void clear_survey(Survey *survey)
{
    sl_object_accumulator_clear(&survey->objects);
    sl_list_free(&survey->starts);
    sl_list_free(&survey->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, clear_survey)

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (!sl_node_require_one_channel(node, error) ||
        !sl_node_prepare_selection(node, params->mask, error))
        return false;
    const SlNode *intensity =
        *params->intensity ? sl_node_open_aligned(node, "intensity", params->intensity, error)
                           : sl_node_use_upstream(node, "intensity", node->input->space);
    if (!intensity)
        return false;
    int64_t channels = intensity->info.shape.c;
    if (params->channel >= channels)
        return sl_fail(error, SL_ERROR_DATA, _("channel: the last one is %lld"),
                       (long long)channels - 1);
    return params->channel != SL_AUTO_INTEGER || sl_node_make_gray(node, "intensity", error);
}

static void begin_table(SlRun *run)
{
    const SlImageInfo *info = &run->node->info;
    bool is_volume = info->shape.z > 1, is_calibrated = info->pixel_size.x > 0;
    SlColumnUnit size = is_volume ? SL_UNIT_UM3 : SL_UNIT_UM2;
    const SlColumn columns[] = {
        {"label", SL_CELL_INTEGER, .role = SL_COLUMN_LABEL},
        {"x", SL_CELL_REAL, SL_UNIT_PIXELS, .role = SL_COLUMN_X},
        {"y", SL_CELL_REAL, SL_UNIT_PIXELS, .role = SL_COLUMN_Y},
        {"size", .unit = is_calibrated ? size : SL_UNIT_PIXEL_COUNT},
        {"diameter", .unit = is_calibrated ? SL_UNIT_UM : SL_UNIT_PIXELS, SL_COLUMN_DIAMETER},
        {"mean", .unit = SL_UNIT_VALUE},
        {"total", .unit = SL_UNIT_VALUE},
        {"min", .unit = SL_UNIT_VALUE},
        {"max", .unit = SL_UNIT_VALUE},
        {"pixels", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
        {is_volume ? "z" : NULL, SL_CELL_REAL, SL_UNIT_PIXELS, .role = SL_COLUMN_Z},
        {info->shape.t > 1 ? "t" : NULL, SL_CELL_INTEGER, .role = SL_COLUMN_T},
    };
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
}

static SlStatus add_row(SlRun *run, const SlObject *object, int64_t t)
{
    const SlImageInfo *info = &run->node->info;
    SlPixelSize voxel = sl_voxel_size(info);
    bool is_volume = info->shape.z > 1;
    double count = (double)object->count;
    double size = count * voxel.x * voxel.y * (is_volume ? voxel.z : 1);
    double diameter = is_volume ? cbrt(6 * size / G_PI) : sqrt(4 * size / G_PI);
    double row[] = {object->label,
                    object->x / count,
                    object->y / count,
                    size,
                    diameter,
                    object->total / count,
                    object->total,
                    object->min,
                    object->max,
                    count,
                    is_volume ? object->z / count : (double)t,
                    (double)t};
    if (isnan(object->total))
        sl_findings_add_note(run->findings,
                             _("some objects hold values that are not finite, and have no mean"));
    return sl_table_add_row(run->findings->results.table, row);
}

/* The objects are about to become the table's next rows. */
static SlStatus choose_marks(SlRun *run, Survey *survey, const SlObject *objects, int64_t count)
{
    int64_t depth = run->node->info.shape.z, first_row = run->findings->results.table->rows;
    g_autofree int *marks = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(marks, depth));
    for (int64_t i = 0; i < count; i++)
        for (int64_t z = objects[i].first_z; z <= objects[i].last_z; z++)
            marks[z] += marks[z] < MAX_OVERLAYS;
    int64_t end = survey->rows.count;
    for (int64_t z = 0; z < depth; z++) {
        SL_TRY(SL_LIST_ADD(&survey->starts, end));
        end += marks[z];
        marks[z] = 0;
    }
    SL_TRY(SL_LIST_RESIZE(&survey->rows, end));
    const int64_t *starts = survey->starts.items + survey->starts.count - depth;
    for (int64_t i = 0; i < count; i++)
        for (int64_t z = objects[i].first_z; z <= objects[i].last_z; z++)
            if (marks[z] < MAX_OVERLAYS)
                survey->rows.items[starts[z] + marks[z]++] = first_row + i;
    return SL_OK;
}

static SlStatus close_time_point(SlRun *run, Survey *survey, int64_t t)
{
    SL_TRY(sl_object_accumulator_merge(&survey->objects));
    const SlObject *objects = survey->objects.list.items;
    int64_t count = survey->objects.list.count;
    SL_TRY(choose_marks(run, survey, objects, count));
    SL_TRY(sl_table_reserve(run->findings->results.table, count));
    for (int64_t i = 0; i < count; i++)
        SL_TRY(add_row(run, &objects[i], t));
    sl_object_accumulator_clear(&survey->objects);
    return SL_OK;
}

static SlStatus add_slab(SlRun *run, const SlSelection *slab, void *data)
{
    int64_t channel = MAX(((const Params *)run->params)->channel, 0); /* auto leaves only one */
    Survey *survey = data;
    SL_BLOCK intensity = {0};
    int64_t stride;
    SL_TRY(sl_fetch_aligned(run, "intensity", slab->box, &intensity, &stride));
    const float *plane =
        (const float *)intensity.data + channel * sl_plane_pixels(run->node->info.shape);
    return sl_object_accumulator_add(&survey->objects, run, slab, plane, stride);
}

static const char *describe_units(const SlImageInfo *info)
{
    if (info->pixel_size.x > 0)
        return info->shape.z > 1 ? _("sizes in µm³, diameters in µm")
                                 : _("sizes in µm², diameters in µm");
    return info->shape.z > 1 ? _("sizes in voxels") : _("sizes in pixels");
}

static SlStatus fit_measure(SlRun *run)
{
    g_auto(Survey) survey = {0};
    begin_table(run);
    for (int64_t t = 0; t < run->node->info.shape.t; t++) {
        SL_TRY(sl_visit_time_point(run, t, add_slab, &survey));
        SL_TRY(close_time_point(run, &survey, t));
    }
    SL_TRY(SL_LIST_ADD(&survey.starts, survey.rows.count));
    SL_TRY(SL_LIST_APPEND(&survey.starts, survey.rows.items, survey.rows.count));
    run->fit = g_steal_pointer(&survey.starts.items);

    sl_findings_add_value(run->findings, "count", (double)run->findings->results.table->rows,
                          SL_MERGE_SAME);
    run->findings->diagnostics.reading = g_strdup(describe_units(&run->node->info));
    sl_run_note_assumed_depth(run);
    if (run->node->info.kind == SL_KIND_MASK)
        sl_findings_add_note(run->findings,
                             _("a mask is one object; put label first to measure its parts"));
    return SL_OK;
}

static SlStatus run_measure(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlBox box = run->region.output;
    const int64_t *fit = run->fit, *starts = fit + box.t * shape.z,
                  *rows = fit + shape.t * shape.z + 1;
    const SlTable *table = run->fitted->results.table;
    int x = sl_table_find_role(table, SL_COLUMN_X), y = sl_table_find_role(table, SL_COLUMN_Y);
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++) {
        for (int64_t i = starts[z]; i < starts[z + 1]; i++) {
            const double *cells = sl_table_row(table, rows[i]);
            SL_TRY(
                sl_findings_add_overlay(run->findings, (SlOverlay){SL_OVERLAY_POINT, .z = z,
                                                                   .x = cells[x], .y = cells[y]}));
        }
    }
    return SL_OK;
}

const SlOp sl_op_measure = {
    .id = "measure",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Measure objects"),
    .summary = N_("Lists the position, size and intensity of each labelled object"),
    .keywords = SL_KEYWORDS({N_("regionprops, region properties, analyze particles, analyse "
                                "particles, area, volume, centroid"),
                             NULL}),
    .help = N_("The labels pass through unchanged. The table has a row for each label but 0, from "
               "all slices and time points, whichever are shown or exported; the value count is "
               "the number of rows.\n\n"
               "x, y and, in a volume, z are the centroid in pixels. size is the area or the "
               "volume, and diameter is that of a disc or a ball as large; both are in micrometres "
               "where the pixel size is known, else in pixels. mean, total, min and max are of the "
               "intensity, and pixels is the size as a count.\n\n"
               "Each object is marked at its centroid on the slices that it spans, up to 5000 in "
               "one slice."),
    SL_OP_PARAMS,
    .inputs = {{"intensity", NULL}, SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_SPREADS,
    .nan_remark = "gives an object with such a sample no mean and no total, and warns",
    .example = "threshold label measure",
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_measure,
    .run = run_measure,
};
