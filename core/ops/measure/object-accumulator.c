#include "core/ops/measure/object-accumulator.h"

#include "core/ops/common/key-sort.h"
#include "kernels/measure/kernels.h"

/* The first table has a slot for so many voxels, within these bounds. */
#define VOXELS_PER_SLOT 64
#define MIN_SLOTS 64
#define MAX_FIRST_SLOTS 65536
#define GROWTH 4
/* The first list of corners has a place for so many voxels. */
#define VOXELS_PER_CORNER 32

void sl_object_accumulator_clear(SlObjectAccumulator *objects)
{
    sl_list_free(&objects->list);
    sl_list_free(&objects->shapes);
    sl_list_free(&objects->corners);
    sl_buffer_release(&objects->last_slice);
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
    SlObject object = {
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
    double offset = sl_object_mean(&object) - sl_object_middle(sums);
    if (object.min < object.max)
        object.squares = fmax((double)sums->squares / sl_squares_scale(sums) -
                                  (double)(object.count - object.not_finite) * offset * offset,
                              0);
    return object;
}

/* Replaces a buffer on a GPU by a copy on the host. */
static SlStatus bring_to_host(SlRun *run, SlBuffer *buffer)
{
    const void *words = buffer->data;
    SL_SCRATCH copy = {0};
    SL_TRY(sl_run_bring_to_host(run, &words, (int64_t)(buffer->bytes / sizeof(uint32_t)), &copy));
    if (copy.data) {
        SlBuffer original = *buffer;
        *buffer = copy;
        copy = original;
    }
    return SL_OK;
}

static SlStatus sum_shapes(SlRun *run, SlMeasureShapes *job, SlBuffer *shapes, SlBuffer *last_slice)
{
    SlExtent extent = job->objects.voxels.extent;
    SL_TRY(sl_buffer_allocate(shapes, run->device, job->objects.slots, sizeof(SlShapeSums)));
    job->is_flat = run->node->info.shape.z == 1 || run->node->info.has_flat_objects;
    if (!job->is_flat && job->first_slice + extent.depth < run->node->info.shape.z)
        SL_TRY(sl_buffer_allocate(last_slice, run->device, sl_extent_pixels(extent),
                                  sizeof(uint32_t)));
    job->shapes = shapes->data;
    job->last = last_slice->data;
    SL_TRY(SL_KERNEL(run, measure_shapes, job));
    return bring_to_host(run, shapes);
}

static SlStatus add_corners(SlObjectAccumulator *objects, SlRun *run, SlListCorners job)
{
    SL_SCRATCH corners = {0};
    int64_t count = sl_extent_voxels(job.objects.voxels.extent) / VOXELS_PER_CORNER + 1;
    for (job.count = &count; count > job.capacity;) {
        sl_buffer_release(&corners);
        SL_TRY(sl_buffer_allocate(&corners, run->device, count, sizeof(SlCorner)));
        job.corners = corners.data;
        job.capacity = count;
        SL_TRY(SL_KERNEL(run, list_corners, &job));
    }
    SL_TRY(SL_LIST_RESERVE(&objects->corners, count));
    if (count > 0)
        SL_TRY(sl_device_copy(run->device, objects->corners.items + objects->corners.count,
                              corners.data, (size_t)count * sizeof(SlCorner)));
    objects->corners.count += count;
    return SL_OK;
}

SlStatus sl_object_accumulator_add(SlObjectAccumulator *objects, SlRun *run,
                                   const SlSelection *slab, const float *intensity, int64_t stride)
{
    if (objects->list.count > 2 * objects->merged)
        SL_TRY(sl_object_accumulator_merge(objects));
    objects->before_last = objects->list.count;
    int64_t first_slice = slab->box.z.start;
    SlMeasureObjects job = {.voxels = slab->voxels,
                            intensity,
                            stride,
                            .label_offset = run->node->info.kind == SL_KIND_CLASSES};
    SL_SCRATCH sums = {0};
    SL_SCRATCH shapes = {0};
    SL_SCRATCH last_slice = {0};
    bool has_shapes = objects->detail >= SL_DETAIL_SHAPE;
    SL_TRY(sum_objects(run, &job, &sums));
    if (has_shapes)
        SL_TRY(sum_shapes(
            run,
            &(SlMeasureShapes){job, .first_slice = first_slice, .before = objects->last_slice.data},
            &shapes, &last_slice));
    SL_TRY(bring_to_host(run, &sums));
    const SlObjectSums *found = sums.data;
    int64_t count = 0;
    for (int64_t i = 0; i < job.slots; i++)
        count += found[i].count > 0;
    SL_TRY(SL_LIST_RESERVE(&objects->list, count));
    SL_TRY(SL_LIST_RESERVE(&objects->shapes, has_shapes ? count : 0));
    if (objects->detail == SL_DETAIL_HULL)
        SL_TRY(add_corners(objects, run, (SlListCorners){job, .first_slice = first_slice}));

    for (int64_t i = 0; i < job.slots; i++) {
        if (found[i].count == 0)
            continue;
        uint32_t label = (job.is_hashed ? found[i].label : (uint32_t)i + 1) - job.label_offset;
        SL_TRY(SL_LIST_ADD(&objects->list, object_of(label, &found[i], first_slice)));
        if (has_shapes)
            SL_TRY(SL_LIST_ADD(&objects->shapes,
                               (SlObjectShape){label, ((const SlShapeSums *)shapes.data)[i]}));
    }
    SlBuffer replaced = objects->last_slice;
    objects->last_slice = last_slice;
    last_slice = replaced;
    return SL_OK;
}

/* Of an SlObject or an SlObjectShape. */
static uint32_t label_of(const void *object, G_GNUC_UNUSED const void *data)
{
    return *(const uint32_t *)object;
}

static void add_later_part(SlObject *object, const SlObject *part)
{
    double known = (double)(object->count - object->not_finite);
    double added = (double)(part->count - part->not_finite);
    if (known > 0 && added > 0) /* Chan's rule */
        object->squares +=
            pow(sl_object_mean(part) - sl_object_mean(object), 2) * known * added / (known + added);
    object->squares += part->squares;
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

static void add_shape_part(SlShapeSums *shape, const SlShapeSums *part)
{
    for (int i = 0; i < SL_SHAPE_SUMS; i++)
        shape->sums[i] += part->sums[i];
    for (int i = 0; i < SL_SHAPE_BOUNDS; i++)
        shape->bounds[i] = MAX(shape->bounds[i], part->bounds[i]);
}

/* The sort is stable, so the parts are added in the order of their slabs. */
SlStatus sl_object_accumulator_merge(SlObjectAccumulator *objects)
{
    SlObject *all = objects->list.items;
    SlObjectShape *shapes = objects->shapes.items;
    SL_TRY(sl_sort_by_key(all, objects->list.count, sizeof *all, label_of, NULL));
    SL_TRY(sl_sort_by_key(shapes, objects->shapes.count, sizeof *shapes, label_of, NULL));
    int64_t count = 0;
    for (int64_t i = 0; i < objects->list.count; i++) {
        bool is_known = count > 0 && all[count - 1].label == all[i].label;
        if (shapes && is_known)
            add_shape_part(&shapes[count - 1].sums, &shapes[i].sums);
        else if (shapes)
            shapes[count] = shapes[i];
        if (is_known)
            add_later_part(&all[count - 1], &all[i]);
        else
            all[count++] = all[i];
    }
    objects->merged = objects->list.count = count;
    objects->shapes.count = shapes ? count : 0;
    return SL_OK;
}
