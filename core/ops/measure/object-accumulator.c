#include "core/ops/measure/object-accumulator.h"

#include "core/ops/common/key-sort.h"
#include "kernels/measure/kernels.h"

/* The first table has a slot for so many voxels, within these bounds. */
#define VOXELS_PER_SLOT 64
#define MIN_SLOTS 64
#define MAX_FIRST_SLOTS 65536
#define GROWTH 4

void sl_object_accumulator_clear(SlObjectAccumulator *objects)
{
    sl_list_free(&objects->list);
    objects->merged = 0;
}

static SlStatus find_last_label(SlRun *run, const SlVoxels *voxels, int64_t *last)
{
    SlSummary labels = sl_summary_empty();
    SL_TRY(sl_summarize(run, voxels, &labels));
    *last = (int64_t)fmax(labels.max, 0);
    return SL_OK;
}

/* A hash table grows until the objects fit, or until a slot for every label is no larger. */
static SlStatus sum_objects(SlRun *run, SlMeasureObjects *job, SlBuffer *sums)
{
    int64_t last_label = 0, slots = MIN_SLOTS;
    SL_TRY(find_last_label(run, &job->voxels, &last_label));
    last_label += job->label_offset;
    while (slots < MIN(sl_extent_voxels(job->voxels.extent) / VOXELS_PER_SLOT, MAX_FIRST_SLOTS))
        slots *= 2;
    for (;; slots *= GROWTH) {
        job->is_hashed = slots < last_label;
        job->slots = job->is_hashed ? slots + 1 : last_label;
        sl_buffer_release(sums);
        SL_TRY(sl_buffer_allocate(sums, run->device, job->slots, sizeof(SlObjectSums)));
        job->sums = sums->data;
        SL_TRY(SL_KERNEL(run, measure_objects, job));
        SlObjectSums overflow = {0};
        if (job->is_hashed)
            SL_TRY(sl_device_copy(run->device, &overflow, job->sums + slots, sizeof overflow));
        if (overflow.count == 0)
            return SL_OK;
    }
}

static SlObject object_of(uint32_t label, const SlObjectSums *sums, int64_t first_slice)
{
    return (SlObject){
        .label = label,
        .min = sl_object_min(sums),
        .max = sl_object_max(sums),
        .count = (int64_t)sums->count,
        .not_finite = (int64_t)sums->not_finite,
        .first_z = first_slice + (int64_t)~sums->first_z_complement,
        .last_z = first_slice + (int64_t)sums->last_z,
        .x = (double)sums->x,
        .y = (double)sums->y,
        .z = (double)sums->z + (double)first_slice * (double)sums->count,
        .total = (double)(int64_t)sums->total / sl_total_scale(sums),
    };
}

SlStatus sl_object_accumulator_add(SlObjectAccumulator *objects, SlRun *run,
                                   const SlSelection *slab, const float *intensity, int64_t stride)
{
    if (objects->list.count > 2 * objects->merged)
        SL_TRY(sl_object_accumulator_merge(objects));
    objects->before_last = objects->list.count;
    SlMeasureObjects job = {.voxels = slab->voxels,
                            intensity,
                            stride,
                            .label_offset = run->node->info.kind == SL_KIND_CLASSES};
    SL_SCRATCH sums = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sum_objects(run, &job, &sums));
    const void *words = sums.data;
    SL_TRY(sl_run_bring_to_host(run, &words, (int64_t)(sums.bytes / sizeof(uint32_t)), &on_host));
    const SlObjectSums *found = words;
    int64_t count = 0;
    for (int64_t i = 0; i < job.slots; i++)
        count += found[i].count > 0;
    SL_TRY(SL_LIST_RESERVE(&objects->list, count));
    for (int64_t i = 0; i < job.slots; i++)
        if (found[i].count > 0)
            SL_TRY(SL_LIST_ADD(
                &objects->list,
                object_of((job.is_hashed ? found[i].label : (uint32_t)i + 1) - job.label_offset,
                          &found[i], slab->box.z.start)));
    return SL_OK;
}

static uint32_t label_of(const void *object, G_GNUC_UNUSED const void *data)
{
    return ((const SlObject *)object)->label;
}

static void add_later_part(SlObject *object, const SlObject *part)
{
    object->min = fminf(object->min, part->min);
    object->max = fmaxf(object->max, part->max);
    object->count += part->count;
    object->not_finite += part->not_finite;
    object->last_z = part->last_z;
    object->x += part->x;
    object->y += part->y;
    object->z += part->z;
    object->total += part->total;
}

/* The sort is stable, so the parts are added in the order of their slabs. */
SlStatus sl_object_accumulator_merge(SlObjectAccumulator *objects)
{
    SlObject *all = objects->list.items;
    SL_TRY(sl_sort_by_key(all, objects->list.count, sizeof *all, label_of, NULL));
    int64_t count = 0;
    for (int64_t i = 0; i < objects->list.count; i++) {
        if (count > 0 && all[count - 1].label == all[i].label)
            add_later_part(&all[count - 1], &all[i]);
        else
            all[count++] = all[i];
    }
    objects->merged = objects->list.count = count;
    return SL_OK;
}
