#include "core/ops/segment/label-sections.h"

#include "core/ops/common/planes.h"
#include "kernels/segment/kernels.h"

/* Sections count from 1 in raster order through all slices and time points, so the lowest in an
 * object holds its first voxel. The fit is an array of uint32: for each slice the number of
 * sections before it, then their total, then each section's label from section 1 on. */
typedef struct {
    const SlLabelObjects *rule;
    uint32_t count;
    SL_LIST(uint32_t) before;  /* for each slice */
    SL_LIST(uint32_t) parents; /* for each section, as are the next two */
    SL_LIST(uint64_t) sizes;   /* empty unless objects are filtered */
    SL_LIST(uint32_t) keys;    /* empty unless labels stay apart */
    SlBuffer last_plane;       /* the sections of the slice before */
} Survey;

static void clear_survey(Survey *survey)
{
    sl_list_free(&survey->before);
    sl_list_free(&survey->parents);
    sl_list_free(&survey->sizes);
    sl_list_free(&survey->keys);
    sl_buffer_release(&survey->last_plane);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, clear_survey)

static SlLabelObjects job_for(const SlLabelObjects *rule, const SlSelection *slab)
{
    SlLabelObjects job = *rule;
    job.voxels = slab->voxels;
    return job;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes both */
static SlStatus find_sections(SlRun *run, SlLabelObjects job, uint32_t *sections, int64_t *count)
{
    job.is_flat = true;
    job.min_size = 0;
    job.drops_border = false;
    job.result = sections;
    job.count = count;
    return SL_KERNEL(run, label_objects, &job);
}

static SlStatus add_sections(SlRun *run, Survey *survey, const SlLabelObjects *job, int64_t count)
{
    int64_t end = survey->count + count + 1;
    if (end > UINT32_MAX)
        return sl_run_fail(run, _("the slices have more than 2^32 objects in all"));
    SL_TRY(SL_LIST_RESIZE(&survey->parents, end));
    if (sl_filters_objects(job))
        SL_TRY(SL_LIST_RESIZE(&survey->sizes, end));
    if (sl_labels_stay_apart(job))
        SL_TRY(SL_LIST_RESIZE(&survey->keys, end));
    for (int64_t section = survey->count + 1; section < end; section++) {
        survey->parents.items[section] = (uint32_t)section;
        if (survey->sizes.items)
            survey->sizes.items[section] = 0;
    }
    return SL_OK;
}

static void add_size(uint64_t *size, uint64_t more)
{
    *size = MIN(*size + more, SL_SIZE_DROPPED);
}

/* The pixels from x = first to last in row y. */
typedef struct {
    int y, first, last;
    uint32_t section;
} Stretch;

static void join_with_last_plane(Survey *survey, SlExtent extent, Stretch stretch)
{
    uint32_t seen = 0;
    for (int y = MAX(stretch.y - 1, 0); y <= MIN(stretch.y + 1, extent.height - 1); y++) {
        int spare_axes = survey->rule->connectivity - 1 - (y != stretch.y);
        int reach = spare_axes > 0, last = MIN(stretch.last + reach, extent.width - 1);
        const uint32_t *row = (uint32_t *)survey->last_plane.data + (int64_t)y * extent.width;
        for (int x = MAX(stretch.first - reach, 0); spare_axes >= 0 && x <= last; x++) {
            if (row[x] == 0 || row[x] == seen)
                continue;
            seen = row[x];
            if (!survey->keys.items ||
                survey->keys.items[seen] == survey->keys.items[stretch.section])
                sl_union_find_join(survey->parents.items, seen, stretch.section);
        }
    }
}

/* A slab on the host. */
typedef struct {
    SlBox box;
    const uint32_t *sections, *values;
    uint32_t sections_before;
    SlLabelObjects frame; /* has the mask, and a slice more at each end that is not the volume's */
    int64_t frame_start;
} Slab;

static void survey_slice(Survey *survey, const Slab *slab, int64_t z)
{
    SlExtent extent = slab->frame.voxels.extent;
    int64_t pixels = sl_extent_pixels(extent), start = (z - slab->box.z.start) * pixels;
    for (int y = 0; y < extent.height; y++) {
        int64_t row_start = start + (int64_t)y * extent.width;
        const uint32_t *row = slab->sections + row_start;
        for (int x = 0; x < extent.width; x++) {
            if (row[x] == 0)
                continue;
            Stretch stretch = {y, x, x, slab->sections_before + row[x]};
            while (x + 1 < extent.width && row[x + 1] == row[x])
                stretch.last = ++x;
            survey->count = MAX(survey->count, stretch.section);
            if (survey->keys.items)
                survey->keys.items[stretch.section] = slab->values[row_start + x];
            SlWordPlace place = {.z = z - slab->frame_start, .y = y};
            if (survey->sizes.items)
                add_size(&survey->sizes.items[stretch.section],
                         survey->rule->drops_border &&
                                 sl_touches_border(&slab->frame, place, stretch.first, x)
                             ? SL_SIZE_DROPPED
                             : (uint64_t)(x + 1 - stretch.first));
            if (z > 0 && !survey->rule->is_flat)
                join_with_last_plane(survey, extent, stretch);
        }
    }
    uint32_t *kept = survey->last_plane.data;
    for (int64_t i = 0; i < pixels; i++)
        kept[i] = slab->sections[start + i] ? slab->sections[start + i] + slab->sections_before : 0;
}

static SlStatus survey_slab(SlRun *run, const SlSelection *selection, void *data)
{
    Survey *survey = data;
    SlShape shape = run->node->info.shape;
    SlLabelObjects job = job_for(survey->rule, selection);
    int64_t voxels = sl_extent_voxels(job.voxels.extent), count;
    SL_SCRATCH found = {0};
    SL_TRY(sl_buffer_allocate(&found, run->device, voxels, sizeof(uint32_t)));
    SL_TRY(find_sections(run, job, found.data, &count));

    SlBox box = selection->box, frame = box;
    frame.z = sl_span_grow(box.z, 1, 1, shape.z);
    SL_BLOCK mask = {0};
    int64_t mask_stride = 0;
    if (job.drops_border)
        SL_TRY(sl_fetch_mask(run, frame, &mask, &mask_stride));
    const void *sections = found.data, *inside = mask.data;
    const void *values = sl_labels_stay_apart(&job) ? job.voxels.values : NULL;
    SL_SCRATCH sections_copy = {0};
    SL_SCRATCH values_copy = {0};
    SL_SCRATCH mask_copy = {0};
    SL_TRY(sl_run_bring_to_host(run, &sections, voxels, &sections_copy));
    SL_TRY(sl_run_bring_to_host(run, &values, voxels, &values_copy));
    SL_TRY(sl_run_bring_to_host(
        run, &inside, (frame.z.count - 1) * mask_stride + sl_plane_pixels(shape), &mask_copy));
    SL_TRY(add_sections(run, survey, &job, count));

    job.voxels.extent.depth = frame.z.count;
    job.voxels.mask = inside;
    job.voxels.mask_stride = mask_stride;
    Slab slab = {box, sections, values, survey->count, job, frame.z.start};
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++) {
        survey_slice(survey, &slab, z);
        survey->before.items[box.t * shape.z + z + 1] = survey->count;
    }
    return SL_OK;
}

/* Replaces the parents of one time point's sections by their labels, and counts its objects. */
static uint32_t number_objects(Survey *survey, uint32_t first, uint32_t last)
{
    uint32_t *parents = survey->parents.items, objects = 0;
    uint64_t *sizes = survey->sizes.items;
    for (uint32_t section = last; sizes && section >= first; section--)
        if (parents[section] != section)
            add_size(&sizes[parents[section]], sizes[section]);
    for (uint32_t section = first; section <= last; section++) {
        if (parents[section] != section)
            parents[section] = parents[parents[section]];
        else if (!sizes || (sizes[section] >= (uint64_t)survey->rule->min_size &&
                            sizes[section] < SL_SIZE_DROPPED))
            parents[section] = ++objects;
        else
            parents[section] = 0;
    }
    return objects;
}

SlStatus sl_sections_fit(SlRun *run, const SlLabelObjects *rule)
{
    SlShape shape = run->node->info.shape;
    int64_t slices = shape.t * shape.z;
    g_auto(Survey) survey = {.rule = rule};
    SL_TRY(SL_LIST_ADD(&survey.before, 0));
    SL_TRY(SL_LIST_RESIZE(&survey.before, slices + 1));
    SL_TRY(sl_buffer_allocate(&survey.last_plane, sl_run_host(run), sl_plane_pixels(shape),
                              sizeof(uint32_t)));
    SL_TRY(sl_visit_all(run, survey_slab, &survey));

    double objects = 0;
    for (const uint32_t *at = survey.before.items; at < survey.before.items + slices; at += shape.z)
        objects += number_objects(&survey, at[0] + 1, at[shape.z]);
    sl_list_free(&survey.sizes);
    /* The labels stay in their list, since a copy would double the peak of memory. */
    SL_TRY(SL_LIST_RESIZE(&survey.parents, slices + 1 + survey.count));
    uint32_t *fit = run->fit = g_steal_pointer(&survey.parents.items);
    memmove(fit + slices + 1, fit + 1, survey.count * sizeof *fit);
    memcpy(fit, survey.before.items, (size_t)(slices + 1) * sizeof *fit);
    sl_findings_add_value(run->findings, "count", objects, SL_MERGE_SAME);
    return SL_OK;
}

SlStatus sl_sections_label(SlRun *run, const SlLabelObjects *rule, const SlSelection *planes)
{
    SlShape shape = run->node->info.shape;
    const uint32_t *fit = run->fit, *before = fit + planes->box.t * shape.z + planes->box.z.start;
    const uint32_t *labels = fit + shape.t * shape.z + *before;
    int64_t voxels = sl_extent_voxels(planes->voxels.extent), count;
    SL_TRY(find_sections(run, job_for(rule, planes), run->output, &count));

    SL_SCRATCH copy = {0};
    const void *on_host = run->output;
    SL_TRY(sl_run_bring_to_host(run, &on_host, voxels, &copy));
    uint32_t *result = copy.data ? copy.data : run->output;
    int64_t pixels = sl_plane_pixels(shape);
    uint32_t highest = 0;
    for (int64_t z = 0; z < planes->box.z.count; z++) {
        uint32_t *plane = result + z * pixels;
        for (int64_t i = 0; i < pixels; i++)
            highest = MAX(highest, plane[i]);
        /* An FFT over a halo, as in paganin, rounds differently in another slab. */
        if (highest != before[z + 1] - *before)
            return sl_run_fail(run, _("its input differs between the two passes; write that to a "
                                      "file, and label the file"));
        for (int64_t i = 0; i < pixels; i++)
            plane[i] = plane[i] ? labels[plane[i]] : 0;
    }
    return copy.data ? sl_device_copy(run->device, run->output, result, copy.bytes) : SL_OK;
}
