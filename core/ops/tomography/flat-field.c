#include "core/ops/common/planes.h"
#include "core/ops/tomography/frame-mean.h"
#include "core/ops/tomography/scan.h"
#include "kernels/filter/kernels.h"
#include "kernels/point/kernels.h"
#include "kernels/tomography/kernels.h"

static bool parse_columns(const char *text, SlSpan *columns)
{
    g_auto(GStrv) ends = g_strsplit(text, ":", 0);
    gint64 start = 0, end = 0;
    bool is_valid =
        g_strv_length(ends) == 2 &&
        g_ascii_string_to_signed(g_strstrip(ends[0]), 10, 0, SL_MAX_SIDE, &start, NULL) &&
        g_ascii_string_to_signed(g_strstrip(ends[1]), 10, start + 1, INT32_MAX, &end, NULL);
    *columns = (SlSpan){start, end - start};
    return is_valid;
}

static bool check_air(const char *text, GError **error)
{
    SlSpan columns;
    if (*text && !parse_columns(text, &columns))
        return sl_fail(error, SL_ERROR_USAGE, _("air: '%s' is not a range of columns, as 0:30"),
                       text);
    return true;
}

#define PARAMS(P)                                                                                  \
    P(TEXT, flat, "flat", .label = N_("Flat field"), .initial = "",                                \
      .placeholder = N_("From the file"), .role = sl_role_image,                                   \
      .help = N_("Frames of the beam with no sample; by default the scan's own"))                  \
    P(TEXT, dark, "dark", .label = N_("Dark field"), .initial = "",                                \
      .placeholder = N_("From the file, or 0"), .role = sl_role_image,                             \
      .help = N_("Frames with no beam; by default the scan's own, or else 0"))                     \
    P(TEXT, air, "air", .label = N_("Air columns"), .initial = "", .check = check_air,             \
      .help = N_("In place of a flat field: columns A:B (B left out) that the sample never "       \
                 "covers"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    const SlNode *flat, *dark; /* means; either may be NULL */
    SlSpan air;
} Fields;

/* A field is as large as a projection. For a sinogram it may be a single detector row. */
static bool open_field(SlNode *node, const char *key, const char *text, SlSource *own,
                       const SlNode **field, GError **error)
{
    if (!*text && !own)
        return true;
    const SlNode *frames =
        *text ? sl_node_open_image(node, key, text, error) : sl_node_open_source(node, key, own);
    if (!frames)
        return false;
    SlShape given = frames->info.shape, needed = node->info.shape;
    bool is_row = given.y == 1 && needed.z == 1;
    if (given.x != needed.x || given.c != needed.c || (given.y != needed.y && !is_row)) {
        given.t = given.z = needed.t = needed.z = 1;
        g_autofree char *given_size = sl_shape_describe(given);
        g_autofree char *needed_size = sl_shape_describe(needed);
        return sl_fail(error, SL_ERROR_DATA, _("%s: its frames are %s, but the data's are %s"), key,
                       given_size, needed_size);
    }
    int64_t split = !*text && own == node->info.flats ? node->info.flat_drift.early_frames : 0;
    *field = sl_node_use_upstream(node, key, sl_frame_mean(frames, split));
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    Fields *fields = sl_node_allocate(node, 1, sizeof *fields);
    node->prepared = fields;
    bool has_air = parse_columns(params->air, &fields->air);
    if (has_air && *params->flat)
        return sl_fail(error, SL_ERROR_DATA, _("give either flat or air, not both"));
    if (has_air && sl_span_end(fields->air) > node->info.shape.x)
        return sl_fail(error, SL_ERROR_DATA, _("air: %s reaches past the %d columns"), params->air,
                       (int)node->info.shape.x);
    if (!has_air && !*params->flat && !node->info.flats)
        return sl_fail(error, SL_ERROR_DATA,
                       _("the data have no flat field; give a file as flat, or empty columns as "
                         "air"));
    if ((!has_air &&
         !open_field(node, "flat", params->flat, node->info.flats, &fields->flat, error)) ||
        !open_field(node, "dark", params->dark, node->info.darks, &fields->dark, error))
        return false;
    node->info.flats = node->info.darks = NULL;
    node->info.flat_drift = (SlFlatDrift){0};
    sl_node_forget_range(node);
    return true;
}

/* Writes `count` copies of `length` values. */
static SlStatus repeat(SlRun *run, const float *values, int64_t length, int64_t count, void *result)
{
    SlColumnFilter job = {
        values, result, length, {1, (int)count, 1, 0}, SL_BORDER_NEAREST, (const float[]){1}};
    return SL_KERNEL(run, filter_columns, &job);
}

static SlBox field_region(const SlNode *node, SlShape shape, SlRegion region)
{
    return (SlBox){
        0, {0, shape.z}, shape.y == node->info.shape.y ? region.output.y : (SlSpan){0, 1}};
}

/* Writes the field under one slice of the region. A drifting one has an early and a late `set`. */
static SlStatus lay_out_field(SlRun *run, const SlNode *field, int64_t set, float *result)
{
    SlShape shape = run->node->info.shape;
    SlSpan rows = run->region.output.y;
    int64_t plane = rows.count * shape.x;
    if (!field)
        return SL_KERNEL(run, mix_planes, &(SlMixPlanes){result, result, shape.c * plane, 0, NULL});
    bool is_row = field->info.shape.y != shape.y;
    SL_BLOCK block = {0};
    SlBox box = field_region(run->node, field->info.shape, run->region);
    box.z = (SlSpan){set, 1};
    SL_TRY(sl_run_fetch(run, field, box, &block));
    if (!is_row)
        return sl_device_copy(run->device, result, block.data, shape.c * plane * sizeof(float));
    for (int64_t channel = 0; channel < shape.c; channel++)
        SL_TRY(repeat(run, (const float *)block.data + channel * shape.x, shape.x, rows.count,
                      result + channel * plane));
    return SL_OK;
}

/* Fills each row of the region with its mean over the air columns. */
static SlStatus spread_air_level(SlRun *run, const float *source, void *result)
{
    SlSpan air = ((const Fields *)run->prepared)->air;
    SlShape shape = run->node->info.shape;
    int rows = (int)run->region.output.y.count;
    int64_t planes = run->region.output.z.count * shape.c;
    g_autofree float *weights = NULL;
    SL_TRY(SL_ALLOCATE(weights, air.count + 1));
    for (int64_t i = 0; i <= air.count; i++)
        weights[i] = i < air.count ? 1.0F / (float)air.count : 1;
    SL_SCRATCH levels = {0};
    SL_TRY(sl_buffer_allocate(&levels, run->device, planes * rows, sizeof(float)));
    SlFilterAxis same = {rows, rows, 1, 0};
    SlFilterAxis average = {(int)shape.x, 1, (int)air.count, (int)-air.start};
    SL_TRY(SL_KERNEL(
        run, filter_separable,
        &(SlFilter){source, levels.data, planes, average, same, SL_BORDER_NEAREST, weights}));
    SlFilterAxis widen = {1, (int)shape.x, 1, 0};
    return SL_KERNEL(run, filter_separable,
                     &(SlFilter){levels.data, result, planes, widen, same, SL_BORDER_NEAREST,
                                 (const float[]){1, 1}});
}

/* Each row has a flat field of its own: dark + the mean over the air of (counts - dark). */
static SlStatus use_air_as_flat(SlRun *run, SlBuffer *storage, SlFlatField *job)
{
    int64_t count = job->rows * job->width;
    SL_TRY(sl_buffer_allocate(storage, run->device, 3 * count, sizeof(float)));
    float *flat = storage->data, *dark_level = flat + count, *dark = dark_level + count;
    SL_TRY(repeat(run, job->dark, job->field_rows * job->width, job->rows / job->field_rows, dark));
    SL_TRY(spread_air_level(run, run->input, flat));
    SL_TRY(spread_air_level(run, dark, dark_level));
    job->flat = flat;
    job->dark = dark;
    job->field_rows = job->rows;
    return SL_KERNEL(run, mix_planes,
                     &(SlMixPlanes){flat, flat, count, 3, (const float[]){1, -1, 1}});
}

static SlStatus follow_drift(SlRun *run, const SlFlatField *corrected)
{
    SlFlatDrift drift = run->node->input->info.flat_drift;
    SlFollowDrift job = {.transmission = corrected->result,
                         .early = corrected->flat,
                         .dark = corrected->dark,
                         .frames = run->region.output.z.count,
                         .frame_pixels = corrected->field_rows * corrected->width,
                         .first_frame = run->region.output.z.start,
                         .start = drift.start,
                         .step = drift.step};
    SL_SCRATCH late = {0};
    SL_TRY(sl_buffer_allocate(&late, run->device, job.frame_pixels, sizeof(float)));
    SL_TRY(lay_out_field(run, ((const Fields *)run->prepared)->flat, 1, late.data));
    job.late = late.data;
    return SL_KERNEL(run, follow_drift, &job);
}

static SlStatus run_flat_field(SlRun *run)
{
    const Fields *fields = run->prepared;
    SlShape shape = run->node->info.shape;
    int64_t field_rows = shape.c * run->region.output.y.count, counts[2] = {0};
    SL_SCRATCH frames = {0};
    SL_SCRATCH from_air = {0};
    SL_TRY(sl_buffer_allocate(&frames, run->device, 2 * field_rows * shape.x, sizeof(float)));
    float *flat = frames.data, *dark = flat + field_rows * shape.x;
    SlFlatField job = {
        .source = run->input,
        .flat = flat,
        .dark = dark,
        .result = run->output,
        .width = (int)shape.x,
        .rows = run->region.output.z.count * field_rows,
        .field_rows = field_rows,
        .counts = counts,
    };
    SL_TRY(lay_out_field(run, fields->dark, 0, dark));
    SL_TRY(fields->flat ? lay_out_field(run, fields->flat, 0, flat)
                        : use_air_as_flat(run, &from_air, &job));
    SL_TRY(SL_KERNEL(run, flat_field, &job));
    if (fields->flat && fields->flat->info.shape.z > 1)
        SL_TRY(follow_drift(run, &job));

    int64_t bad = counts[0] + counts[1];
    sl_findings_add_named(run->findings, (SlNamedValue){"bad_pixels", (double)bad, SL_MERGE_SUM,
                                                        fields->flat ? (double)counts[0] : 0});
    if (4 * counts[0] > job.field_rows * job.width)
        sl_findings_add_note(run->findings,
                             _("much of the flat field is no brighter than the dark field"));
    return SL_OK;
}

const SlOp sl_op_flat_field = {
    .id = "flat-field",
    .version = 3,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Flat field"),
    .summary = N_("Turns detector counts into transmission"),
    .keywords = SL_KEYWORDS({N_("flat-field correction, normalize, normalise, normalization, dark "
                                "field, white field, shading correction"),
                             NULL}),
    .help = N_("Gives (counts - dark) / (flat - dark), with each field averaged over its frames. "
               "Where the scan has flat fields from before and after it, each projection takes "
               "the mixture that suits its time. "
               "With air, each row of each projection is divided by its own mean over those "
               "columns, which also evens out a drifting beam.\n\n"
               "A pixel whose flat is not above its dark, or a sample that is below the dark, "
               "alone at the dark level or not finite, takes the mean of its nearest good "
               "neighbours in the row. The value "
               "bad_pixels counts them."),
    SL_OP_PARAMS,
    .inputs = {{"flat", field_region}, {"dark", field_region}},
    .nan_rule = SL_NAN_REPLACED,
    .example = "flat-field air=0:4",
    SL_TAKES_SCAN,
    .scan_order = 2,
    .tolerance = {.error = 1e-6},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .run = run_flat_field,
};
