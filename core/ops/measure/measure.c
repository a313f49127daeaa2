#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "core/ops/measure/object-columns.h"
#include "kernels/measure/kernels.h"

/* In one slice. More would hide the picture, and slow its drawing. */
#define MAX_OVERLAYS 5000

#define PARAMS(P)                                                                                  \
    P(TEXT, intensity, "intensity", .label = N_("Intensity"), .initial = "",                       \
      .placeholder = N_("The raw values"), .role = sl_role_image,                                  \
      .help = N_(                                                                                  \
          "The image whose values are measured; if empty, the raw input or the reconstruction. "   \
          "Objects that were found once are measured at each of its time points"))                 \
    P(TEXT, channel, "channel", .label = N_("Channel"), .initial = "auto", .is_channel = true,     \
      .is_of_raw = true, .is_advanced = true, .choices = SL_CHOICES("auto", "mean"),               \
      .check = sl_channel_check,                                                                   \
      .help = N_("Of that image: a number from 0, or mean; auto is the one that the objects were " \
                 "found in"))                                                                      \
    SL_MASK_PARAM(P, N_("Only the parts of the objects inside are measured"))
SL_DECLARE_PARAMS(PARAMS);

/* The fit says which objects are marked in each slice, counted through the time points: the table's
 * rows fit[fit[slice]] up to fit[fit[slice + 1]]. */
typedef struct {
    /* Of the time point at work: for the chosen intensity, then for each of several channels. */
    SlObjectAccumulator *objects;
    int64_t channels, t;
    SL_LIST(uint32_t) fit;
} Survey;

static void clear_survey(Survey *survey)
{
    for (int64_t i = 0; survey->objects && i <= survey->channels; i++)
        sl_object_accumulator_clear(&survey->objects[i]);
    g_free(survey->objects);
    sl_list_free(&survey->fit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, clear_survey)

/* A mask is measured by its connected components. */
static bool take_labels(SlNode *node, GError **error)
{
    extern const SlOp sl_op_label;
    if (!sl_node_require_objects(node, error))
        return false;
    if (node->input->info.kind != SL_KIND_MASK)
        return true;
    SlNode *labels = sl_node_new_helper(node, &sl_op_label, NULL, node->input);
    if (!sl_node_prepare_helper(labels, error))
        return false;
    node->input = labels;
    node->info = labels->info;
    return true;
}

/* A series, moved onto objects that have one time point by all steps but the one that merged time.
 */
static const SlNode *bring_series(const SlNode *series, const SlNode *target, GError **error)
{
    const SlNode *step = target->space;
    while (step->input && step->input->info.shape.t == 1)
        step = step->input->space;
    if (!step->input || step->input->info.shape.z > 1)
        return series;
    series = sl_bring_along(series, step->input, error);
    if (!series || series->space != step->input->space)
        return series;
    for (const SlNode *next; series && step != target->space; step = next) {
        for (next = target->space; next->input->space != step;)
            next = next->input->space;
        if (!next->op->follow || next->preview_node)
            break;
        series = next->op->follow(next, series, error);
    }
    return series;
}

static const SlNode *open_given(SlNode *node, const char *text, GError **error)
{
    const SlNode *image = sl_node_open_image(node, "intensity", text, error);
    SlShape shape = node->info.shape;
    if (image && image->info.shape.t > 1 && shape.t == 1) {
        image = bring_series(image, node->input, error);
        SlShape own = image ? image->info.shape : (SlShape){0};
        if (own.x == shape.x && own.y == shape.y && (own.z == 1 || own.z == shape.z))
            return image;
    }
    return image ? sl_node_open_moved(node, "intensity", text, error) : NULL;
}

static bool open_intensity(SlNode *node, GError **error)
{
    const Params *params = node->params;
    const SlNode *raw = sl_raw_intensities(node->input, error), *image = raw;
    if (raw && *params->intensity)
        image = open_given(node, params->intensity, error);
    if (!image || !sl_channel_resolve(sl_op_channel_param(node->op), params, &image->info,
                                      &node->channel, error))
        return false;
    int64_t channels = image->info.shape.c;
    if (g_ascii_strcasecmp(params->channel, "auto") == 0 && channels > 1 &&
        channels == raw->info.shape.c && node->raw_channel < channels)
        node->channel = node->raw_channel;
    sl_node_use_upstream(node, "intensity", image);
    sl_node_use_upstream(node, "mixture", image);
    return node->channel != SL_MIXED_CHANNELS || sl_node_make_gray(node, "mixture", error);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (!take_labels(node, error) || !open_intensity(node, error) ||
        (!node->info.has_flat_objects && !sl_node_require_slice_spacing(node, error)))
        return false;
    SlObjectDetail *detail = sl_node_allocate(node, 1, sizeof *detail);
    *detail = node->prepared ? *(const SlObjectDetail *)node->prepared : sl_wanted_detail(node);
    node->prepared = detail;
    node->key = sl_key_mix(node->key, detail, sizeof *detail);
    node->fit_key = sl_key_mix(node->fit_key, detail, sizeof *detail);
    return (node->info.kind == SL_KIND_CLASSES
                ? sl_node_prepare_selection
                : sl_node_prepare_foreground)(node, params->mask, error);
}

static const SlImageInfo *intensity_info(const SlRun *run)
{
    return &sl_node_input(run->node, "intensity")->info;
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
    int64_t end = survey->fit.count;
    for (int64_t z = 0; z < depth; z++) {
        survey->fit.items[survey->t * depth + z] = (uint32_t)end;
        end += marks[z];
        marks[z] = 0;
    }
    if (MAX(end, first_row + count) > UINT32_MAX)
        return sl_run_fail(run, _("the slices have more than 2^32 objects in all"));
    SL_TRY(SL_LIST_RESIZE(&survey->fit, end));
    uint32_t *fit = survey->fit.items, *starts = fit + survey->t * depth;
    starts[depth] = (uint32_t)end;
    for (int64_t i = 0; i < count; i++)
        for (int64_t z = objects[i].first_z; z <= objects[i].last_z; z++)
            if (marks[z] < MAX_OVERLAYS)
                fit[starts[z] + marks[z]++] = (uint32_t)(first_row + i);
    return SL_OK;
}

static SlStatus close_time_point(SlRun *run, Survey *survey, const SlShapeScale *scale)
{
    for (int64_t k = 0; k <= survey->channels; k++)
        SL_TRY(sl_object_accumulator_merge(&survey->objects[k]));
    if (survey->t < run->node->info.shape.t)
        SL_TRY(choose_marks(run, survey, survey->objects[0].list.items,
                            survey->objects[0].list.count));
    SL_TRY(sl_add_object_rows(run, survey->objects, scale, survey->t));
    for (int64_t k = 0; k <= survey->channels; k++)
        sl_object_accumulator_clear(&survey->objects[k]);
    return SL_OK;
}

static SlStatus add_channel(SlRun *run, const SlSelection *slab, SlBox box, int64_t channel,
                            SlObjectAccumulator *objects)
{
    SL_BLOCK block = {0};
    int64_t stride;
    SL_TRY(sl_fetch_aligned(run, channel == SL_MIXED_CHANNELS ? "mixture" : "intensity", box,
                            &block, &stride));
    const float *plane =
        (const float *)block.data + MAX(channel, 0) * sl_plane_pixels(run->node->info.shape);
    return sl_object_accumulator_add(objects, run, slab, plane, stride);
}

/* A slab that fails is tried again, so what it has added to other channels is taken back. */
static SlStatus add_slab(SlRun *run, const SlSelection *slab, void *data)
{
    Survey *survey = data;
    SlBox box = {survey->t, slab->box.z, slab->box.y};
    for (int64_t k = survey->channels; k >= 0; k--) {
        SlStatus status =
            add_channel(run, slab, box, k == 0 ? run->node->channel : k - 1, &survey->objects[k]);
        while (status != SL_OK && ++k <= survey->channels)
            sl_object_accumulator_undo(&survey->objects[k]);
        SL_TRY(status);
    }
    return SL_OK;
}

static const char *describe_units(const SlImageInfo *info)
{
    bool is_solid = info->shape.z > 1 && !info->has_flat_objects;
    if (info->pixel_size.x > 0)
        return is_solid ? _("sizes in µm³, diameters in µm") : _("sizes in µm², diameters in µm");
    return is_solid ? _("sizes in voxels") : _("sizes in pixels");
}

static SlStatus fit_measure(SlRun *run)
{
    g_auto(Survey) survey = {0};
    survey.channels = intensity_info(run)->shape.c > 1 ? intensity_info(run)->shape.c : 0;
    SL_TRY(SL_ALLOCATE_ZEROED(survey.objects, survey.channels + 1));
    const SlImageInfo *info = &run->node->info;
    SlObjectDetail detail = survey.objects[0].detail = *(const SlObjectDetail *)run->prepared;
    SlShapeScale scale = detail > SL_DETAIL_BASIC ? sl_shape_scale(info) : (SlShapeScale){0};
    int64_t times = MAX(info->shape.t, intensity_info(run)->shape.t);
    SL_TRY(sl_begin_object_table(run, detail));
    SL_TRY(SL_LIST_RESIZE(&survey.fit, info->shape.t * info->shape.z + 1));
    for (; survey.t < times; survey.t++) {
        SL_TRY(sl_visit_time_point(run, survey.t % info->shape.t, add_slab, &survey));
        SL_TRY(close_time_point(run, &survey, &scale));
    }
    run->fit = g_steal_pointer(&survey.fit.items);

    int64_t count = run->findings->results.table->rows / (times / info->shape.t);
    sl_findings_add_value(run->findings, "count", (double)count, SL_MERGE_SAME);
    run->findings->diagnostics.reading = g_strdup(describe_units(&run->node->info));
    sl_findings_add_channel(run->findings, intensity_info(run), run->node->channel);
    return SL_OK;
}

static SlStatus run_measure(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlBox box = run->region.output;
    const uint32_t *fit = run->fit, *starts = fit + box.t * shape.z;
    const SlTable *table = run->fitted->results.table;
    int x = sl_table_find_role(table, SL_COLUMN_X), y = sl_table_find_role(table, SL_COLUMN_Y);
    SL_TRY(SL_LIST_RESERVE(&run->findings->results.overlays,
                           starts[sl_span_end(box.z)] - starts[box.z.start]));
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++) {
        for (int64_t i = starts[z]; i < starts[z + 1]; i++) {
            const double *cells = sl_table_row(table, fit[i]);
            SL_TRY(
                sl_findings_add_overlay(run->findings, (SlOverlay){SL_OVERLAY_POINT, .z = z,
                                                                   .x = cells[x], .y = cells[y]}));
        }
    }
    return SL_OK;
}

const SlOp sl_op_measure = {
    .id = "measure",
    .version = 2,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Measure objects"),
    .summary = N_("Lists the position, size, shape and intensity of each labelled object"),
    .keywords = SL_KEYWORDS({N_("regionprops, region properties, analyze particles, analyse "
                                "particles, area, volume, centroid, shape descriptors, perimeter, "
                                "surface area, circularity, sphericity, solidity, Feret diameter, "
                                "bounding box, orientation, multi measure"),
                             NULL}),
    .help =
        N_("The labels pass through unchanged. The table has a row for each label but 0, each "
           "class, or each connected component of a mask, from "
           "all slices and time points, whichever are shown or exported; the value count is "
           "the number of rows.\n\n"
           "x, y and, in a volume, z are the centroid in pixels. size is the area or the "
           "volume, and diameter is that of a disc or a ball as large; both are in micrometres "
           "where the pixel size is known, else in pixels. mean, total, min and max are of the "
           "intensity, and pixels is the size as a count. Objects that were labelled slice by "
           "slice have areas.\n\n"
           "The intensity is that of the input as it was read, or of the reconstruction, moved by "
           "every crop, bin, transform and registration since. With several channels, mean_K and "
           "total_K "
           "follow for each channel K, and then std. Objects that were found once, as in a "
           "projection over time, get a row for each time point of a series that is given as the "
           "intensity, and count is then the number of objects.\n\n"
           "The shape follows: the bounding box x_min to z_max in pixels, ends included; the axes "
           "major, middle and minor of the ellipse or ellipsoid with the same second moments; the "
           "major axis's orientation, counter-clockwise from x, and its elevation towards z; "
           "perimeter and circularity, or surface and sphericity, by Crofton's formula; solidity, "
           "the share of the convex hull that is filled; and feret, the greatest width. They are "
           "computed when they are shown, exported or named by a later step.\n\n"
           "Each object is marked at its centroid on the slices that it spans, up to 5000 in "
           "one slice."),
    SL_OP_PARAMS,
    .inputs = {{"intensity", NULL}, {"mixture", NULL}, SL_FIT_MASK_INPUT},
    .expects = SL_KIND_MASK,
    .lists_objects = true,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_LEFT_OUT,
    .nan_remark = "still counts the pixel in its object's size",
    .example = "threshold label measure",
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_measure,
    .run = run_measure,
};
