#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "kernels/measure/kernels.h"

/* From here on, float32 may have rounded two labels to one. */
#define FIRST_INEXACT_LABEL (1 << 24)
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

typedef struct {
    const SlNode *mask, *intensity;
    int64_t channel;
} Setup;

/* The sums over one label in the slabs so far. */
typedef struct {
    int64_t count, first_z, last_z;
    double x, y, z, total;
    float min, max;
} Object;

/* Where an object is marked. */
typedef struct {
    int64_t t, first_z, last_z;
    double x, y;
} Marker;

typedef struct {
    int64_t count;
    Marker markers[];
} Fit;

typedef struct {
    SlBuffer objects; /* of the time point at work, on the host; label 1 comes first */
    int64_t capacity;
    GArray *markers;
} Census;

static void clear_census(Census *census)
{
    sl_buffer_release(&census->objects);
    g_array_unref(census->markers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Census, clear_census)

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    sl_node_pass_through(node);
    if (!sl_node_require_one_channel(node, error) ||
        !sl_node_open_mask(node, params->mask, &setup->mask, error))
        return false;
    setup->intensity = *params->intensity
                           ? sl_node_open_companion(node, "intensity", params->intensity, error)
                           : node->input->space;
    if (!setup->intensity)
        return false;
    int64_t channels = setup->intensity->info.shape.c;
    if (params->channel >= channels)
        return sl_fail(error, SL_ERROR_DATA, _("channel: the last one is %lld"),
                       (long long)channels - 1);
    if (params->channel != SL_AUTO_INTEGER)
        setup->channel = params->channel;
    else if (channels > 1)
        setup->intensity = sl_node_gray(node, setup->intensity, error);
    return setup->intensity != NULL;
}

static SlStatus find_last_label(SlRun *run, const SlVoxels *voxels, int64_t *last)
{
    SlSummary labels = sl_summary_empty();
    SL_TRY(sl_summarize(run, voxels, &labels));
    if (labels.fractional > 0 || labels.not_finite > 0 || labels.min < 0)
        return sl_run_fail(run, _("the values are not labels; put threshold and label first"));
    if (!voxels->holds_labels && labels.max >= FIRST_INEXACT_LABEL)
        return sl_run_fail(run, _("labels that are held as float32 must be below 2^24"));
    *last = (int64_t)fmax(labels.max, 0);
    return SL_OK;
}

static SlStatus make_room(SlRun *run, Census *census, int64_t labels)
{
    if (labels <= census->capacity)
        return SL_OK;
    SL_SCRATCH old = {0};
    SlBuffer grown = {0};
    SL_TRY(sl_buffer_allocate(&grown, sl_run_host(run), labels, sizeof(Object)));
    old = census->objects;
    memset(grown.data, 0, grown.bytes);
    if (old.data)
        memcpy(grown.data, old.data, old.bytes);
    census->objects = grown;
    census->capacity = labels;
    return SL_OK;
}

static void add_sums(Object *object, const SlObjectSums *sums, int64_t first_slice)
{
    if (object->count == 0)
        *object = (Object){
            .first_z = first_slice + (int64_t)~sums->first_z_complement, .min = NAN, .max = NAN};
    object->count += (int64_t)sums->count;
    object->last_z = first_slice + (int64_t)sums->last_z;
    object->x += (double)sums->x;
    object->y += (double)sums->y;
    object->z += (double)sums->z + (double)first_slice * (double)sums->count;
    object->total +=
        sums->not_finite > 0 ? NAN : (double)(int64_t)sums->total / sl_total_scale(sums);
    object->min = fminf(object->min, sl_object_min(sums));
    object->max = fmaxf(object->max, sl_object_max(sums));
}

static void add_row(SlRun *run, int64_t label, const Object *object, int64_t t)
{
    const SlImageInfo *info = &run->node->info;
    SlPixelSize voxel = sl_voxel_size(info);
    bool is_volume = info->shape.z > 1;
    double count = (double)object->count;
    double size = count * voxel.x * voxel.y * (is_volume ? voxel.z : 1);
    double diameter = is_volume ? cbrt(6 * size / G_PI) : sqrt(4 * size / G_PI);
    double row[] = {(double)label,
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
    sl_table_add_row(run->findings->table, row);
    if (isnan(object->total))
        sl_findings_add_note(run->findings,
                             _("some objects hold values that are not finite, and have no mean"));
}

static SlStatus close_time_point(SlRun *run, Census *census, int64_t t)
{
    SlTable *table = run->findings->table;
    for (int64_t i = 0; i < census->capacity; i++) {
        Object *object = (Object *)census->objects.data + i;
        if (object->count == 0)
            continue;
        if ((table->rows + 1) * table->columns > G_MAXINT / (int)sizeof(double))
            return sl_run_fail(run, _("too many objects for a table; raise label's min-size"));
        add_row(run, i + 1, object, t);
        Marker marker = {t, object->first_z, object->last_z, object->x / (double)object->count,
                         object->y / (double)object->count};
        g_array_append_val(census->markers, marker);
        object->count = 0;
    }
    return SL_OK;
}

static SlStatus add_slab(SlRun *run, const SlSelection *slab, void *data)
{
    const Setup *setup = run->prepared;
    SlShape shape = run->node->info.shape;
    Census *census = data;
    SlMeasureObjects job = {.voxels = slab->voxels};
    SL_TRY(find_last_label(run, &slab->voxels, &job.labels));
    SL_TRY(make_room(run, census, job.labels));
    SL_BLOCK intensity = {0};
    SL_SCRATCH sums = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sl_fetch_companion(run, setup->intensity, slab->box, &intensity, &job.intensity_stride));
    SL_TRY(sl_buffer_allocate(&sums, run->device, job.labels, sizeof(SlObjectSums)));
    job.intensity = (const float *)intensity.data + setup->channel * sl_plane_pixels(shape);
    job.sums = sums.data;
    SL_TRY(SL_KERNEL(run, measure_objects, &job));
    const SlObjectSums *found = sums.data;
    if (run->device->is_cuda) {
        SL_TRY(sl_buffer_allocate(&on_host, sl_run_host(run), job.labels, sizeof *found));
        SL_TRY(sl_device_copy(run->device, on_host.data, found, job.labels * sizeof *found));
        found = on_host.data;
    }
    for (int64_t i = 0; i < job.labels; i++)
        if (found[i].count > 0)
            add_sums((Object *)census->objects.data + i, &found[i], slab->box.z.start);
    return sl_span_end(slab->box.z) == shape.z ? close_time_point(run, census, slab->box.t) : SL_OK;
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
    const Setup *setup = run->prepared;
    g_auto(Census) census = {.markers = g_array_new(FALSE, FALSE, sizeof(Marker))};
    sl_run_begin_table(run, SL_CHOICES("label", "x", "y", "size", "diameter", "mean", "total",
                                       "min", "max", "pixels"));
    SL_TRY(sl_visit_all(run, setup->mask, add_slab, &census));

    Fit *fit = run->fit = g_malloc(sizeof *fit + census.markers->len * sizeof(Marker));
    fit->count = census.markers->len;
    for (int64_t i = 0; i < fit->count; i++)
        fit->markers[i] = g_array_index(census.markers, Marker, i);
    sl_findings_add_value(run->findings, "count", (double)fit->count, SL_MERGE_SAME);
    run->findings->reading = g_strdup(describe_units(&run->node->info));
    sl_run_note_assumed_depth(run);
    if (run->node->info.kind == SL_KIND_MASK)
        sl_findings_add_note(run->findings,
                             _("a mask is one object; put label first to measure its parts"));
    return SL_OK;
}

static SlStatus run_measure(SlRun *run)
{
    const Fit *fit = run->fit;
    SlBox box = run->region.output;
    g_autofree int *marked = g_new0(int, box.z.count);
    for (const Marker *marker = fit->markers; marker < fit->markers + fit->count; marker++) {
        int64_t end = marker->t == box.t ? MIN(marker->last_z + 1, sl_span_end(box.z)) : 0;
        for (int64_t z = MAX(marker->first_z, box.z.start); z < end; z++)
            if (marked[z - box.z.start]++ < MAX_OVERLAYS)
                sl_findings_add_overlay(run->findings, (SlOverlay){SL_OVERLAY_POINT, .z = z,
                                                                   .x = marker->x, .y = marker->y});
    }
    return sl_run_pass_through(run);
}

const SlOp sl_op_measure = {
    .id = "measure",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Measure objects"),
    .summary = N_("Lists the position, size and intensity of each labelled object"),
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
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_measure,
    .run = run_measure,
};
